"""`oplearn fit` on images, volumes and meshes, beside RidgeCV and a Fourier neural operator.

usage: benches/run fields [first] [others] [large] [network]

An error is the squared error on noise-free test pairs, over their variance. `network` needs PyTorch and neuraloperator
in target/peers, and ten minutes.
"""

import resource
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import field_sets
import numpy as np
import peers
from field_sets import Pairs
from peers import Array
from product import Run, oplearn, row, table

NEW, NOISE = 200, 0.05


class Trial:
    """The first pairs with noise, and the others without."""

    def __init__(self, pairs: Pairs, count: int, rng: np.random.Generator) -> None:
        self.x, self.new_x, self.new_y, self.files = pairs.x[:count], pairs.x[count:], pairs.y[count:], pairs.files
        self.y = pairs.y[:count] + NOISE * np.nanstd(pairs.y) * rng.standard_normal(pairs.y[:count].shape)
        self.inside = ~np.isnan(self.y[0])

    def error(self, guess: Array) -> float:
        return float(((guess - self.new_y)[:, self.inside] ** 2).mean() / self.new_y[:, self.inside].var(0).mean())

    def ours(self, folder: Path) -> tuple[float, float, Run, float]:
        """The error, the share in the band for the mean, the fit's run, and its processor time."""
        for name, values in {"x": self.x, "y": self.y, "new": self.new_x, **self.files}.items():
            np.save(folder / f"{name.strip('-')}.npy", values)
        options = "".join(f" {option} {option.strip('-')}.npy" for option in self.files)
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        run = oplearn(f"fit x.npy y.npy --out fit{options}", folder)
        busy = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        oplearn("predict fit/model.npz new.npy --out mean.npy --upper upper.npy --band mean", folder)
        mean, upper = np.load(folder / "mean.npy"), np.load(folder / "upper.npy")
        return self.error(mean), 100 * (abs(mean - self.new_y) <= upper - mean)[:, self.inside].mean(), run, busy

    def ridge(self) -> tuple[float, float]:
        start = time.perf_counter()
        predict = peers.ridge(np.nan_to_num(self.x), np.nan_to_num(self.y))
        seconds = time.perf_counter() - start
        return self.error(predict(np.nan_to_num(self.new_x))), seconds


def trial(make: field_sets.Maker, count: int, new: int = NEW) -> Trial:
    rng = np.random.default_rng(count)
    return Trial(make(rng, count + new), count, rng)


def accuracy(sets: dict[str, field_sets.Maker], folder: Path) -> None:
    table("Set", *[f"{count}: {what}" for count in (20, 100) for what in ("error", "RidgeCV / ours", "covered %", "s")])
    gains = []
    for name, make in sets.items():
        cells = []
        for own in (trial(make, 20), trial(make, 100)):
            error, covered, run, _ = own.ours(folder)
            gains.append(own.ridge()[0] / error)
            cells += [error, gains[-1], covered, run.seconds]
        row(name, *cells)
    print(f"\nRidgeCV / ours in geometric mean: {np.exp(np.log(gains).mean()):.0f}")


def large(folder: Path) -> None:
    table("Data", "error", "RidgeCV / ours", "s", "MB", "RidgeCV s")
    for count, side in ((100, 64), (200, 128)):
        own = trial(partial(field_sets.square, "darcy", side=side), count, 40)
        (error, _, run, _), (other, seconds) = own.ours(folder), own.ridge()
        row(f"{count} images of {side} × {side}", error, other / error, run.seconds, run.megabytes, seconds)
    for count, side in ((100, 104), (50, 328)):
        own = trial(partial(field_sets.plate, side=side), count, 40)
        error, _, run, _ = own.ours(folder)
        row(f"{count} on a mesh of {own.x.shape[1]:,} nodes", error, "–", run.seconds, run.megabytes, "–")


def network(folder: Path) -> None:
    table("Set", "error", "network / ours", "processor s", "network / ours")
    for name in ("darcy", "swirl"):
        own = trial(field_sets.FIRST[name], 100)
        (error, _, _, busy), (guesses, seconds) = own.ours(folder), peers.network(own.x, own.y, own.new_x)
        row(name, error, min(map(own.error, guesses)) / error, busy, seconds / busy)


def main() -> None:
    jobs: dict[str, Callable[[Path], None]] = {
        "first": partial(accuracy, field_sets.FIRST),
        "others": partial(accuracy, field_sets.OTHERS),
        "large": large,
        "network": network,
    }
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or ["first", "others", "large"]:
            jobs[name](Path(folder))


if __name__ == "__main__":
    main()
