"""The time of a call through the Python package, over that of the same call in Rust.

usage: benches/run python
"""

import statistics
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from product import ROOT, row, table

from oplearn import Notice, OperatorRegressor

SHAPES = [(40, 64), (100, 256), (10_000, 256), (200, 32, 32)]
# The two sides take turns, so that both meet the same state of the machine. A turn lasts about so many seconds.
ROUNDS, TURN = 15, 0.2


def seconds(call: Callable[[], object], count: int) -> float:
    times = []
    for _ in range(count):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def compare(shape: tuple[int, ...], folder: str) -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(size=shape).cumsum(axis=-1)
    y = x.cumsum(axis=1) / shape[1] + 0.05 * rng.normal(size=shape)
    np.save(f"{folder}/x.npy", x)
    np.save(f"{folder}/y.npy", y)
    model = OperatorRegressor().fit(x, y)
    calls: list[tuple[str, str, Callable[[], object]]] = [
        ("fit", "fit", lambda: OperatorRegressor().fit(x, y)),
        ("predict", "predict", lambda: model.predict(x)),
        ("bands", "bands", lambda: model.predict_interval(x)),
        ("predict, over Rust's without the check", "unchecked", lambda: model.predict(x)),
    ]
    if len(shape) == 2:
        tables = pd.DataFrame(x), pd.DataFrame(y)
        labelled = OperatorRegressor().fit(*tables)
        calls += [
            ("fit, DataFrames", "fit", lambda: OperatorRegressor().fit(*tables)),
            ("predict, DataFrame", "predict", lambda: labelled.predict(tables[0])),
        ]
    command = ["cargo", "bench", "-q", "--bench", "calls", "--", f"{folder}/x.npy", f"{folder}/y.npy"]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as rust:
        assert rust.stdin and rust.stdout
        for title, name, call in calls:
            count, turns = max(1, int(TURN / seconds(call, 1))), []
            for _ in range(ROUNDS):
                print(name, count, file=rust.stdin, flush=True)
                turns.append((float(rust.stdout.readline()), seconds(call, count)))
            low, middle, high = statistics.quantiles([python / library for library, python in turns])
            library = 1e3 * statistics.median(library for library, _ in turns)
            row(" × ".join(map(str, shape)), title, library, f"{middle:.2f}", f"{low:.2f} to {high:.2f}")


def main() -> None:
    warnings.simplefilter("ignore", Notice)
    table("Data", "Call", "Rust, ms", "Python / Rust", "its quartiles")
    with tempfile.TemporaryDirectory() as folder:
        for shape in SHAPES:
            compare(shape, folder)


if __name__ == "__main__":
    main()
