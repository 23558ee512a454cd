"""The accuracy, bands, forecasts and speed of `oplearn fit`, beside RidgeCV and FPLS on the same splits.

usage: benches/run fit [standard] [other] [unstructured] [held-out] [forecast] [large] [FOLDER...]

A folder holds real pairs as x.csv and y.csv. An error is the squared error over that of the training mean.
"""

import json
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import peers
import sets
from peers import Array, Predictor
from product import Run, oplearn, row, table
from sets import Split

# FPLS forms matrices of points × points, and takes hours past this.
FPLS_POINTS = 1000


def fit(x: Array, y: Array, folder: Path) -> Run:
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", y)
    return oplearn("fit x.npy y.npy --out fit", folder)


def predict(x: Array, options: str, folder: Path) -> list[Array]:
    np.save(folder / "new.npy", x)
    oplearn(f"predict fit/model.npz new.npy --out mean.npy --lower lower.npy --upper upper.npy {options}", folder)
    return [np.load(folder / f"{name}.npy") for name in ("mean", "lower", "upper")]


def timed(peer: Callable[[Array, Array], Predictor], x: Array, y: Array) -> tuple[Predictor, float]:
    start = time.perf_counter()
    return peer(x, y), time.perf_counter() - start


def score(splits: list[Split], band: str, with_fpls: bool, folder: Path) -> dict[str, float]:
    sums: Counter[str] = Counter()
    for split in splits:
        run, truth = fit(split.x, split.y, folder), split.new_y
        mean, lower, upper = predict(split.new_x, f"--band {band}", folder)
        _, low, high = predict(split.new_x, f"--band {band} --whole-curve", folder)
        found = {
            "error": ((mean - truth) ** 2).sum(),
            "baseline": ((split.y.mean(0) - truth) ** 2).sum(),
            "width": ((upper - mean) ** 2).sum() / 1.96**2,
            "covered": ((lower <= truth) & (truth <= upper)).mean(1).sum(),
            "whole": ((low <= truth) & (truth <= high)).all(1).sum(),
            "curves": len(truth),
            "seconds": run.seconds / len(splits),
            "megabytes": run.megabytes / len(splits),
        }
        for peer in [peers.ridge, peers.fpls][: 1 + with_fpls]:
            predictor, seconds = timed(peer, split.x, split.y)
            found[peer.__name__] = ((predictor(split.new_x) - truth) ** 2).sum()
            found[f"{peer.__name__} seconds"] = seconds / len(splits)
        sums.update(found)
    return {key: float(value) for key, value in sums.items()}


def held_out(folder: Path) -> None:
    """The error that a fit reports over its error on 500 fresh pairs. No constant was chosen on these seeds."""
    ratios: dict[int, list[float]] = {20: [], 40: [], 100: []}
    for seed in (41, 42):
        for split, measured in sets.growing(seed, 100):
            for count, own in ratios.items():
                fit(split.x[:count], split.y[:count], folder)
                with np.load(folder / "fit/model.npz") as model:
                    reported = float(model["models/0/plan/held_out"])
                own.append(reported / ((predict(split.new_x, "", folder)[0] - measured) ** 2).mean())
    table("Pairs", "reported / fresh", "standard error", "least")
    for count, own in ratios.items():
        row(count, np.exp(np.mean(np.log(own))), np.std(np.log(own), ddof=1) / len(own) ** 0.5, min(own))


def forecast(folder: Path) -> None:
    """How often ranges from a few pairs hold the errors of fits to more. No constant was chosen on these seeds."""
    found: dict[tuple[int, int], list[list[float]]] = {}
    bounds: dict[int, list[float]] = {8: [], 25: []}
    for seed in (31, 32, 33, 34):
        for split, measured in sets.growing(seed, 400):
            actual, curves = {}, {}
            for count in (8, 25, 32, 100, 128, 400):
                fit(split.x[:count], split.y[:count], folder)
                if count in bounds:
                    most = json.loads((folder / "fit/results.json").read_text())["noise"]["std"]
                    bounds[count].append(most / (measured - split.new_y).std())
                curves[count] = json.loads(oplearn("plan fit/model.npz --json", folder).printed)["curve"]
                mean, baseline = predict(split.new_x, "", folder)[0], ((split.y[:count].mean(0) - measured) ** 2).sum()
                actual[count] = [((mean - truth) ** 2).sum() / baseline for truth in (split.new_y, measured)]
            for point, count in ((curves[count][doublings], count) for count in (8, 25) for doublings in (0, 2, 4)):
                ranges = zip(actual[point["n"]], (point["noise_free_range"], point["error_range"]), strict=True)
                results = [figure for error, (low, high) in ranges for figure in (low <= error <= high, high / low)]
                found.setdefault((count, point["n"]), []).append(results)
    table("From", "for", "noise-free: held %", "width", "new measurements: held %", "width")
    for (count, more), results in found.items():
        held, widths = 100 * np.mean(results, 0), np.median(results, 0)
        row(f"{count} pairs", more, held[0], widths[1], held[2], widths[3])
    table("From", "noise under its bound %", "median bound / noise", "least")
    for count, ratios in bounds.items():
        row(f"{count} pairs", 100 * np.mean(np.array(ratios) >= 1), np.median(ratios), min(ratios))


def simulated(group: str, folder: Path) -> None:
    bands = ("covered %", "width / error", "whole curves %")
    table("Set, pairs", "error", "RidgeCV / ours", *bands, "s", "RidgeCV s")
    gains, costs = [], []
    for name, split in sets.simulated(group):
        s = score([split], "mean", False, folder)
        error = s["error"] / s["baseline"]
        gains.append(s["ridge"] / s["error"])
        if len(split.x) == 100:
            costs.append(s["seconds"] / s["ridge seconds"])
        cover = 100 * s["covered"] / s["curves"], (s["width"] / s["error"]) ** 0.5, 100 * s["whole"] / s["curves"]
        row(name, error, gains[-1], *cover, s["seconds"], s["ridge seconds"])
    print(f"\nRidgeCV / ours in geometric mean: {np.exp(np.mean(np.log(gains))):.3g}")
    print(f"Our time / RidgeCV's on 100 pairs: {np.exp(np.mean(np.log(costs))):.3g}, and at most {max(costs):.3g}")


def real(paths: list[Path], folder: Path) -> None:
    table(
        "Set",
        "error",
        "RidgeCV",
        "FPLS",
        "covered %",
        "whole curves %",
        "s",
        "MB",
        "RidgeCV s",
        "FPLS s",
        "FPLS / ours",
    )
    for path in paths:
        splits = sets.real(path)
        s = score(splits, "observation", splits[0].x.shape[1] <= FPLS_POINTS, folder)
        errors = [s[key] / s["baseline"] if key in s else "–" for key in ("error", "ridge", "fpls")]
        cover = [100 * s[key] / s["curves"] for key in ("covered", "whole")]
        against = (s["fpls seconds"], s["fpls seconds"] / s["seconds"]) if "fpls" in s else ("–", "–")
        row(path.name, *errors, *cover, s["seconds"], s["megabytes"], s["ridge seconds"], *against)


def large(folder: Path) -> None:
    table("Data", "fit s", "MB", "over the data", "predict with bands s", "MB", "RidgeCV s")
    rng = np.random.default_rng(0)
    for count, points in (
        (300, 256),
        (1_000, 256),
        (3_000, 256),
        (10_000, 256),
        (100_000, 256),
        (10_000, 1024),
        (100, 65_536),
    ):
        x, y = sets.blurred(rng, count, points)
        run = fit(x, y, folder)
        applied = oplearn("predict fit/model.npz x.npy --out mean.npy --lower lower.npy --upper upper.npy", folder)
        # RidgeCV's matrix of points × points would take 34 GB.
        ridge = timed(peers.ridge, x, y)[1] if points < 10_000 else "–"
        over = 1e6 * run.megabytes / (x.nbytes + y.nbytes)
        row(f"{count} × {points}", run.seconds, run.megabytes, over, applied.seconds, applied.megabytes, ridge)


def main() -> None:
    groups = ["standard", "other", "unstructured", "held-out", "forecast", "large"]
    wanted = sys.argv[1:] or groups
    with tempfile.TemporaryDirectory() as name:
        for group in (group for group in groups if group in wanted):
            special = {"held-out": held_out, "forecast": forecast, "large": large}
            special[group](Path(name)) if group in special else simulated(group, Path(name))
        if paths := [Path(path) for path in wanted if path not in groups]:
            real(paths, Path(name))


if __name__ == "__main__":
    main()
