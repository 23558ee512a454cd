"""`oplearn fit --series` beside subspace identification (nfoursid) and pastas.

usage: benches/run series [simulated] [long] [FOLDER...]

A folder holds record.csv, with columns u… and y…; or rain.csv, evap.csv and head.csv, each with a column of dates. The
first half of the outputs is fitted. An error is that of a simulation of the rest, over that of the training mean.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pastas
from nfoursid.nfoursid import NFourSID
from peers import Array
from product import median, oplearn, row, table
from scipy import signal

ORDERS, BLOCK_ROWS, NEW = (2, 4, 6, 8, 12, 16, 20), 20, 3000
System = Callable[[np.random.Generator, int], tuple[Array, Array, Array]]


def persistent(rng: np.random.Generator, shape: tuple[int, int], correlation: float) -> Array:
    return np.asarray(
        signal.lfilter([(1 - correlation**2) ** 0.5], [1, -correlation], rng.standard_normal(shape), axis=0)
    )


def ringing(frequency: float, damping: float) -> list[float]:
    radius = np.exp(-damping * frequency)
    return [1, -2 * radius * np.cos(frequency), radius**2]


def path(inputs: Array, delay: int, denominator: list[float]) -> Array:
    """A response of variance 1."""
    response = signal.lfilter([0] * delay + [1], denominator, inputs)
    return np.asarray(response / response.std())


def rig(rng: np.random.Generator, steps: int) -> tuple[Array, Array, Array]:
    """The inputs, the noise-free outputs, and their noise. Three inputs, two of them correlated, reach two outputs."""
    u = persistent(rng, (steps, 3), 0.7) @ [[1, 0.4, 0], [0, 1, 0], [0, 0, 1]]
    first = path(u[:, 0], 1, ringing(0.3, 0.1)) + path(u[:, 1], 4, [1, -0.93]) + path(u[:, 2], 1, [1, -0.97])
    second = path(u[:, 0], 3, ringing(0.75, 0.15)) + path(u[:, 1], 1, [1, -0.8]) - path(u[:, 2], 6, [1, -0.9])
    return u, np.stack([first, second], 1), 0.1 * persistent(rng, (steps, 2), 0)


def drifting(rng: np.random.Generator, steps: int) -> tuple[Array, Array, Array]:
    """The rig with a noise that persists."""
    return *rig(rng, steps)[:2], 0.1 * persistent(rng, (steps, 2), 0.9)


def beam(rng: np.random.Generator, steps: int) -> tuple[Array, Array, Array]:
    u = persistent(rng, (steps, 1), 0)
    return (
        u,
        np.sum([path(u.T, 1, ringing(at, 0.01)).T for at in (0.15, 0.45, 1.0, 1.9)], 0),
        0.1 * persistent(rng, (steps, 1), 0),
    )


def oven(rng: np.random.Generator, steps: int) -> tuple[Array, Array, Array]:
    """Set points that are held, a long dead time, and a drift."""
    u = np.repeat(rng.standard_normal((steps // 40 + 1, 1)), 40, 0)[:steps]
    return u, path(u.T, 45, list(np.poly([0.985, 0.9]))).T, 0.2 * persistent(rng, (steps, 1), 0.95)


def soil(rng: np.random.Generator, steps: int) -> tuple[Array, Array, Array]:
    """Diffusion, which no few poles describe."""
    u, lags = persistent(rng, (steps, 1), 0.5), np.arange(1, 400)
    return u, signal.lfilter(lags**-0.5 * np.exp(-lags / 80), 1, u, axis=0), 0.1 * persistent(rng, (steps, 1), 0)


def error(guess: Array, truth: Array, known: Array) -> float:
    return float(np.mean(((guess - truth) ** 2).sum(0) / ((truth - known.mean(0)) ** 2).sum(0)))


def subspace(inputs: Array, outputs: Array) -> tuple[Array, float]:
    """The simulation by the order that simulates the training steps best, and the time for a single order."""
    steps, count = len(outputs), inputs.shape[1]
    inputs = (inputs - inputs[:steps].mean(0)) / inputs[:steps].std(0)
    frame = pd.DataFrame(np.c_[inputs[:steps], (outputs - outputs.mean(0)) / outputs.std(0)]).rename(columns=str)
    simulations, seconds = [], []
    for order in ORDERS:
        start = time.perf_counter()
        peer = NFourSID(frame, list(frame)[count:], list(frame)[:count], BLOCK_ROWS)
        peer.subspace_identification()
        model, _ = peer.system_identification(rank=order)
        seconds.append(time.perf_counter() - start)
        with np.errstate(all="ignore"):
            simulated = signal.dlsim((model.a, model.b, model.c, model.d, 1), inputs)[1] * outputs.std(
                0
            ) + outputs.mean(0)
            simulations.append((np.nan_to_num(error(simulated[:steps], outputs, outputs), nan=np.inf), simulated))
    return min(simulations, key=lambda own: own[0])[1], min(seconds)


def compare(name: str, inputs: Array, outputs: Array, truth: Array, folder: Path, band: str) -> None:
    """`outputs` has the first steps, and `truth` the rest."""
    steps = len(outputs)
    for file, side, values in (("u", "u", inputs[:steps]), ("y", "y", outputs), ("all", "u", inputs)):
        pd.DataFrame(values).add_prefix(side).to_csv(folder / f"{file}.csv", index=False, float_format="%.7g")
    run = median("fit u.csv y.csv --series --out fit", folder, 3 if steps < 100_000 else 1)
    bands = oplearn(
        f"predict fit/model.npz all.csv --out mean.npy --lower low.npy --upper high.npy --band {band}", folder
    )
    mean, low, high = (np.load(folder / f"{file}.npy")[steps:] for file in ("mean", "low", "high"))
    ours = error(mean, truth, outputs), 100 * float(((low <= truth) & (truth <= high)).mean()), run.seconds
    if steps > 10_000:
        row(name, *ours, run.megabytes, bands.seconds)
    else:
        simulated, seconds = subspace(inputs, outputs)
        row(name, *ours, error(simulated[steps:], truth, outputs), seconds, seconds / run.seconds)


def simulate(system: System, steps: int, folder: Path) -> None:
    """The first 1000 steps are dropped, so that it does not start at rest."""
    inputs, clean, noise = (part[1000:] for part in system(np.random.default_rng(0), 1000 + steps + NEW))
    compare(
        f"{system.__name__}, {steps}", inputs, (clean + clean.std(0) * noise)[:steps], clean[steps:], folder, "mean"
    )


def well(source: Path, folder: Path) -> None:
    rain, evap, head = (
        pd.read_csv(source / f"{name}.csv", index_col=0, parse_dates=True)[name] for name in ("rain", "evap", "head")
    )
    first, second = head[: len(head) // 2], head[len(head) // 2 :]
    first.to_csv(folder / "head.csv")
    weather = f"-x {source}/rain.csv -x {source}/evap.csv"
    run = median(f"fit {weather} -y head.csv --series --out fit", folder, 3)
    oplearn(f"predict fit/model.npz {weather} --out mean.csv", folder)
    ours = pd.read_csv(folder / "mean.csv", index_col=0, parse_dates=True)["head"]
    pastas.set_log_level("ERROR")
    for _ in range(2):  # The first run compiles.
        start, model = time.perf_counter(), pastas.Model(first)
        pastas.RechargeModel(model, rain.asfreq("D").fillna(rain.mean()), evap, pastas.Gamma(), name="recharge")
        model.solve(report=False)
        seconds = time.perf_counter() - start
    theirs = model.simulate(tmin=second.index[0], tmax=second.index[-1])
    errors = [error(own[second.index].to_numpy(), second.to_numpy(), first.to_numpy()) for own in (ours, theirs)]
    table("Well", "error", "s", "pastas", "its s")
    row(source.name, errors[0], run.seconds, errors[1], seconds)


def main() -> None:
    asked = sys.argv[1:] or ["simulated", "long"]
    sources = [Path(word).resolve() for word in asked if word not in ("simulated", "long")]
    with tempfile.TemporaryDirectory() as name:
        folder, header = Path(name), ("error", "covered %", "s")
        if "simulated" in asked:
            table("System, steps", *header, "nfoursid", "its s", "its s / ours")
            for system, steps in (
                (rig, 1000),
                (rig, 5000),
                (rig, 10_000),
                (drifting, 5000),
                (beam, 5000),
                (oven, 5000),
                (soil, 5000),
            ):
                simulate(system, steps, folder)
        if "long" in asked:
            table("System, steps", *header, "MB", "predict with bands s")
            for steps in (100_000, 300_000, 1_000_000):
                simulate(rig, steps, folder)
        records = [source for source in sources if (source / "record.csv").exists()]
        if records:
            table("Recording", *header, "nfoursid", "its s", "its s / ours")
        for source in records:
            frame = pd.read_csv(source / "record.csv")
            inputs, outputs = (frame.filter(regex=f"^{side}").to_numpy(float) for side in "uy")
            half = len(frame) // 2
            compare(source.name, inputs, outputs[:half], outputs[half:], folder, "observation")
        for source in sources:
            if source not in records:
                well(source, folder)


if __name__ == "__main__":
    main()
