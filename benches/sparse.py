"""`oplearn fit` on long tables of a few noisy visits each, beside interpolation with RidgeCV.

usage: benches/run sparse

An error is the squared error on the noise-free outputs of new subjects, over their variance.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import peers
from peers import Array
from product import oplearn, row, table

MODES, VISITS, NOISE, NEW = np.arange(20), 8, 0.2, 1000
GRID = (np.arange(50) + 0.5) / 50
# The kernel Σ response_k(t) cosine_k(s), whose terms fade over the first few modes.
GAINS = np.exp(-((MODES / 3) ** 2))


def cosines(points: Array) -> Array:
    return np.asarray(np.cos(np.pi * points[..., None] * MODES) * np.where(MODES > 0, 2**0.5, 1))


def responses(points: Array) -> Array:
    return np.asarray(GAINS * np.cos(MODES * (np.pi * points[..., None] + 1)))


class Visits:
    """Each subject's points in rising order, and its noisy values there."""

    def __init__(self, rng: np.random.Generator, subjects: Array, is_input: bool, is_sparse: bool) -> None:
        count, self.is_sparse = len(subjects), is_sparse
        self.points = np.sort(rng.uniform(0, 1, (count, VISITS))) if is_sparse else np.tile(GRID, (count, 1))
        values = np.einsum("nk,npk->np", subjects, (cosines if is_input else responses)(self.points))
        self.values = values + (NOISE if is_sparse or not is_input else 0) * rng.standard_normal(values.shape)

    def save(self, path: Path) -> None:
        ids = np.indices(self.points.shape)[0] + 1
        cells = np.stack([ids, self.points, self.values], -1).reshape(-1, 3)
        np.savetxt(path, cells, fmt="%.7g", delimiter=",", header="id,time,value", comments="")

    def interpolated(self) -> Array:
        return np.array([np.interp(GRID, *own) for own in zip(self.points, self.values, strict=True)])


def measure(seed: int, count: int, sides: tuple[bool, bool], folder: Path) -> list[float]:
    rng = np.random.default_rng(seed)
    old, new = (rng.standard_normal((size, len(MODES))) / (1 + MODES) for size in (count, NEW))
    x, y, new_x = Visits(rng, old, True, sides[0]), Visits(rng, old, False, sides[1]), Visits(rng, new, True, sides[0])
    truth = new @ responses(GRID).T
    for name, visits in {"x": x, "y": y, "new": new_x}.items():
        visits.save(folder / f"{name}.csv")
    np.save(folder / "at.npy", GRID)
    run = oplearn("fit x.csv y.csv --long --out fit", folder)
    oplearn("predict fit/model.npz new.csv --long --at at.npy --out mean.npy --upper upper.npy --band mean", folder)
    oplearn("kernel fit/model.npz --out kernel.npz", folder)
    mean, upper, kernel = (np.load(folder / name) for name in ("mean.npy", "upper.npy", "kernel.npz"))
    beta = responses(kernel["output_points"]) @ cosines(kernel["input_points"]).T
    miss = kernel["kernel"] - beta

    start = time.perf_counter()
    ridge = peers.ridge(x.interpolated(), y.interpolated())
    seconds = time.perf_counter() - start
    errors = [((guess - truth) ** 2).mean() / truth.var(0).mean() for guess in (mean, ridge(new_x.interpolated()))]
    covered = [100 * (abs(mean - truth) <= upper - mean).mean(), 100 * (abs(miss) <= 1.96 * kernel["sd"]).mean()]
    return [*errors, covered[0], 100 * np.linalg.norm(miss) / np.linalg.norm(beta), covered[1], run.seconds, seconds]


def main() -> None:
    table("Sparse side", "subjects", "error", "RidgeCV", "covered %", "β: error %", "covered %", "s", "RidgeCV s")
    with tempfile.TemporaryDirectory() as folder:
        for name, sides in {"outputs": (False, True), "inputs": (True, False), "both": (True, True)}.items():
            for count in (100, 10_000, 100_000)[: 2 + all(sides)]:
                row(name, f"{count:,}", *np.mean([measure(seed, count, sides, Path(folder)) for seed in range(5)], 0))


if __name__ == "__main__":
    main()
