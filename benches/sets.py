"""Data sets for the fit benchmark: simulated operators on (0, 1), and folders of real pairs."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.linalg
from peers import Array

POINTS = 256
GRID = (np.arange(POINTS) + 0.5) / POINTS
LAG = GRID[:, None] - GRID


@dataclass
class Split:
    x: Array
    y: Array
    new_x: Array
    new_y: Array


def inputs(rng: np.random.Generator, kind: str, count: int, exponent: float) -> Array:
    """Matérn fields with τ = 15 that vanish at the ends, are periodic, or are a stretch of a longer one."""
    if kind == "pinned":
        k = np.arange(1, POINTS)
        sd = 15 ** (exponent - 0.5) * ((k * np.pi) ** 2 + 15**2) ** (-exponent / 2)
        return np.asarray((rng.standard_normal((count, len(k))) * sd) @ (2**0.5 * np.sin(np.pi * np.outer(k, GRID))))
    length = 1 if kind == "periodic" else 3
    k = np.arange(length * POINTS // 2 + 1)
    sd = 15 ** (exponent - 0.5) * ((2 * np.pi * k / length) ** 2 + 15**2) ** (-exponent / 2)
    white = rng.standard_normal((count, length * POINTS))
    return np.asarray(np.fft.irfft(np.fft.rfft(white) * sd * POINTS**0.5)[:, :POINTS])


def diffusion(coefficient: Array) -> Array:
    """-(a u')' by finite volumes with u = 0 at both ends, from a at the cells' faces."""
    main = coefficient[:-1] + coefficient[1:]
    main[[0, -1]] += coefficient[[0, -1]]
    return np.asarray((np.diag(main) - np.diag(coefficient[1:-1], 1) - np.diag(coefficient[1:-1], -1)) * POINTS**2)


def operators(group: str) -> dict[str, tuple[Array, str, float]]:
    """Each operator's matrix, with the kind and the smoothness of its inputs."""
    faces, rng = np.arange(POINTS + 1) / POINTS, np.random.default_rng(7)
    laplacian, identity = diffusion(np.ones_like(faces)), np.eye(POINTS)
    slope = (np.eye(POINTS, k=1) - np.eye(POINTS, k=-1)) * POINTS / 2
    taps = np.exp(-np.arange(POINTS) / 3) * np.cos(np.arange(POINTS) / 2)
    transport = 0.005 * diffusion(1 + faces) + (1 + GRID)[:, None] * slope
    return {
        "standard": {
            "heat": (scipy.linalg.expm(-1e-4 * laplacian), "pinned", 1.0),
            "darcy": (np.linalg.inv(diffusion(1 + 0.6 * np.sin(5 * faces) + faces)), "pinned", 1.0),
            "elliptic": (diffusion(np.exp(-3 * faces)), "pinned", 3.5),
            "advection": (scipy.linalg.expm(-0.02 * transport), "pinned", 1.0),
            "blur": (scipy.linalg.circulant(taps / taps.sum()), "periodic", 1.0),
            "volterra": (np.tril(np.ones((POINTS, POINTS))) / POINTS, "pinned", 1.0),
        },
        "other": {
            "helmholtz": (np.linalg.inv(laplacian - np.diag(400 * (1 + 0.3 * GRID))), "pinned", 1.0),
            "causal filter": ((LAG >= 0) * np.exp(-15 * abs(LAG)) * np.sin(60 * LAG), "free", 1.0),
            "varying blur": (np.exp(-((LAG / (0.01 + 0.03 * GRID[:, None])) ** 2)), "free", 1.0),
            "multiplier": (np.diag(1 + np.sin(9 * GRID) ** 2), "free", 1.0),
            "warp": (np.exp(-(((GRID[:, None] ** 1.5 - GRID) * POINTS) ** 2)), "free", 1.5),
            "smooth kernel": (np.sin(7 * np.outer(GRID, GRID)) + np.exp(-8 * (LAG + 0.3) ** 2), "free", 1.0),
        },
        "unstructured": {
            "random": (rng.standard_normal((POINTS, POINTS)), "pinned", 1.0),
            "random, smooth inputs": (rng.standard_normal((POINTS, POINTS)), "free", 2.0),
            "permutation": (rng.permutation(identity), "periodic", 0.5),
        },
    }[group]


def simulated(group: str) -> Iterator[tuple[str, Split]]:
    """32 and 100 pairs with 5% white noise, and 500 test pairs without."""
    for name, (matrix, kind, exponent) in operators(group).items():
        for count in (32, 100):
            rng = np.random.default_rng(0)
            x = inputs(rng, kind, count + 500, exponent)
            y = x @ matrix.T
            noisy = y[:count] + 0.05 * y.std() * rng.standard_normal(y[:count].shape)
            yield f"{name}, {count}", Split(x[:count], noisy, x[count:], y[count:])


def growing(seed: int, count: int) -> Iterator[tuple[Split, Array]]:
    """For every operator, `count` noisy pairs, and 500 test pairs both without and with noise."""
    for group in ("standard", "other", "unstructured"):
        for matrix, kind, exponent in operators(group).values():
            rng = np.random.default_rng(seed)
            x = inputs(rng, kind, count + 500, exponent)
            y = x @ matrix.T
            noisy = y + 0.05 * y.std() * rng.standard_normal(y.shape)
            yield Split(x[:count], noisy[:count], x[count:], y[count:]), noisy[count:]


def blurred(rng: np.random.Generator, count: int, points: int) -> tuple[Array, Array]:
    """Pairs of any size: a one-sided blur whose gain doubles along the curve, with 5% noise."""
    k = np.arange(points // 2 + 1)
    spectra = np.fft.rfft(rng.standard_normal((count, points))) / (1 + k / 10)
    y = np.fft.irfft(spectra / (1 + 1j * k / 30)) * np.linspace(1, 2, points)
    return np.fft.irfft(spectra), y + 0.05 * y.std() * rng.standard_normal(y.shape)


def real(folder: Path) -> list[Split]:
    """The five splits of x.csv and y.csv in which row i is held out by split i mod 5."""
    x, y = (np.loadtxt(folder / name, delimiter=",", ndmin=2) for name in ("x.csv", "y.csv"))
    held = [np.arange(len(x)) % 5 == fold for fold in range(5)]
    return [Split(x[~rows], y[~rows], x[rows], y[rows]) for rows in held]
