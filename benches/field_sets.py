"""Simulated operators on images, volumes and meshes. Each set gives noise-free pairs, and the files that place them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import Any

import numpy as np
import scipy.sparse.linalg
import scipy.spatial
from peers import Array
from scipy import sparse

Matrix = Any
Rng = np.random.Generator


@dataclass
class Pairs:
    x: Array
    y: Array
    # For each option of `fit`, the array in its file.
    files: dict[str, Array] = field(default_factory=dict)


def centres(shape: tuple[int, ...]) -> list[Array]:
    return list(np.meshgrid(*[(np.arange(n) + 0.5) / n for n in shape], indexing="ij"))


def forcings(rng: Rng, count: int, points: list[Array], kind: str = "pinned", exponent: float = 2) -> Array:
    """Matérn fields with τ = 10 that vanish on the unit cube's boundary, are periodic, or are part of a wider one."""
    k = np.arange(1, 65 if len(points) < 3 else 17)
    frequencies = {"pinned": np.pi * k, "periodic": 2 * np.pi * (k // 2), "free": np.pi * k / 1.5}[kind]
    phases = {"pinned": 0 * k, "periodic": np.pi / 2 * (k % 2), "free": frequencies / 4}[kind]
    squares = reduce(np.add.outer, [frequencies**2] * len(points))
    weights = rng.standard_normal((count, squares.size)) * (squares.ravel() + 100) ** (-exponent / 2)
    waves = [np.sin(np.outer(frequencies, axis) + phases[:, None]) for axis in points]
    products = reduce(lambda a, b: (a[:, None] * b).reshape(-1, b.shape[1]), waves)
    return np.asarray((weights @ products).reshape(count, *points[0].shape))


def along(shape: tuple[int, ...], axis: int, matrix: Matrix) -> Matrix:
    return reduce(sparse.kron, [matrix if at == axis else sparse.identity(n) for at, n in enumerate(shape)])


def diffusion(shape: tuple[int, ...], coefficient: Callable[..., Any], walls: str = "00 00 00") -> Matrix:
    """-div(a grad u) by finite volumes. At each end of each axis u is zero (0), free (f) or periodic (p)."""
    total = 0
    for axis, (n, ends) in enumerate(zip(shape, walls.split(), strict=False)):
        step = sparse.lil_matrix(sparse.eye(n + 1, n) - sparse.eye(n + 1, n, -1))
        step[0, -1] = -(ends == "pp")
        factors = np.r_[{"0": 2, "f": 0, "p": 1}[ends[0]], np.ones(n - 1), 2 * (ends[1] == "0")]
        lines = [np.arange(n + 1) / n if at == axis else (np.arange(m) + 0.5) / m for at, m in enumerate(shape)]
        faces, slope = np.meshgrid(*lines, indexing="ij"), along(shape, axis, step * n)
        weights = coefficient(*faces) * factors[np.rint(faces[axis] * n).astype(int)]
        total += slope.T @ sparse.diags(weights.ravel()) @ slope
    return total


def transport(shape: tuple[int, ...], velocity: tuple[Array, ...], periodic: bool = False) -> Matrix:
    def slope(n: int) -> Matrix:
        forward = sparse.eye(n, k=1) + periodic * sparse.eye(n, k=1 - n)
        return (forward - forward.T) * n / 2

    return sum(sparse.diags(v.ravel()) @ along(shape, axis, slope(shape[axis])) for axis, v in enumerate(velocity))


def solved(matrix: Matrix, x: Array) -> Array:
    return np.asarray(scipy.sparse.linalg.splu(matrix.tocsc()).solve(x.reshape(len(x), -1).T).T.reshape(x.shape))


def evolved(matrix: Matrix, x: Array) -> Array:
    return np.asarray(scipy.sparse.linalg.expm_multiply(-matrix.tocsc(), x.reshape(len(x), -1).T).T.reshape(x.shape))


def rock(a: Array, b: Array, c: Array | float = 0) -> Array:
    return np.asarray(np.exp(np.sin(4 * a + 1) * np.cos(3 * b) + 0.8 * a - c))


def square(name: str, rng: Rng, count: int, side: int = 32) -> Pairs:
    shape = (side, side)
    (a, b), plain = centres(shape), diffusion(shape, lambda *_: 1)
    x, swirl = (
        forcings(rng, count, [a, b]),
        (np.sin(np.pi * a) * np.cos(np.pi * b), -np.cos(np.pi * a) * np.sin(np.pi * b)),
    )
    apply, matrix = {
        "poisson": (solved, plain),
        "darcy": (solved, diffusion(shape, rock)),
        "inclusion": (solved, diffusion(shape, lambda a, b: 1 + 3.0 * ((a - 0.4) ** 2 + (b - 0.6) ** 2 < 0.06))),
        "swirl": (evolved, 0.08 * (0.01 * plain + transport(shape, swirl))),
        "defocus": (evolved, diffusion(shape, lambda a, b: 2e-4 + 4e-3 * ((a - 0.5) ** 2 + (b - 0.4) ** 2))),
    }[name]
    return Pairs(x, apply(matrix, x))


def plate(rng: Rng, count: int, side: int = 31, hole: str = "zero", cells: bool = True) -> Pairs:
    """Linear elements on the unit square with a hole, twice as fine on the left."""
    line, centre, radius = np.linspace(0, 1, side), np.array([0.4, 0.5]), 0.15
    nodes = np.stack(np.meshgrid(line, line, indexing="ij"), -1).reshape(-1, 2)
    held = (nodes % 1 == 0).any(1)
    nodes[~held] += np.random.default_rng(0).uniform(-0.25, 0.25, ((~held).sum(), 2)) * line[1]
    nodes[:, 0] = (2 * nodes[:, 0] + nodes[:, 0] ** 2) / 3
    kept = np.linalg.norm(nodes - centre, axis=1) > radius + 0.43 * line[1]
    angles = np.linspace(0, 2 * np.pi, round(1.07 * side), endpoint=False)
    nodes = np.r_[nodes[kept], centre + radius * np.c_[np.cos(angles), np.sin(angles)]]
    held, triangles = np.r_[held[kept], np.full(len(angles), hole == "zero")], scipy.spatial.Delaunay(nodes).simplices
    triangles = triangles[(triangles < kept.sum()).any(1)]

    corners = nodes[triangles]
    sides, (a, b) = np.roll(corners, 1, 1) - np.roll(corners, -1, 1), corners.mean(1).T
    areas = abs(np.linalg.det(sides[:, :2])) / 2
    local = sides @ sides.swapaxes(1, 2) * (np.exp(np.sin(4 * a) * b) / (4 * areas))[:, None, None]
    stiffness = sparse.csc_matrix((local.ravel(), (triangles.repeat(3, 1).ravel(), np.tile(triangles, 3).ravel())))
    x = forcings(rng, count, list(nodes.T))
    y = np.zeros_like(x)
    y[:, ~held] = solved(
        stiffness[~held][:, ~held], (x * np.bincount(triangles.ravel(), areas.repeat(3) / 3))[:, ~held]
    )
    return Pairs(x, y, {"--points": nodes} | ({"--cells": triangles} if cells else {}))


def box(rng: Rng, count: int) -> Pairs:
    x = forcings(rng, count, centres(shape := (12, 14, 10)), "free")
    return Pairs(x, solved(diffusion(shape, rock, "00 ff 0f"), x))


def channel(rng: Rng, count: int) -> Pairs:
    """A tracer in a shear flow between two walls, periodic along the flow."""
    a, b = centres(shape := (48, 20))
    x = forcings(rng, count, [a, b / 2], "periodic")
    flow = transport(shape, (4 * b * (1 - b), 0 * b), periodic=True)
    return Pairs(x, evolved(0.05 * (flow + diffusion(shape, lambda *_: 0.02, "pp ff")), x))


def torus(rng: Rng, count: int) -> Pairs:
    x = forcings(rng, count, centres(shape := (32, 32)), "periodic")
    matrix = diffusion(shape, lambda a, b: np.exp(np.sin(2 * np.pi * a) * np.cos(2 * np.pi * b)), "pp pp")
    return Pairs(x, solved(matrix + 30 * sparse.identity(32**2), x))


def nodes(rng: Rng, count: int) -> Pairs:
    """A reaction that varies, by differences on a grid with its end points: zero at two sides, and free at two."""
    n, shape = 33, (33, 33)
    a, b = np.meshgrid(*[np.linspace(0, 1, n)] * 2, indexing="ij")
    second = sparse.lil_matrix(2 * sparse.eye(n) - sparse.eye(n, k=1) - sparse.eye(n, k=-1))
    second[0, 1] = second[-1, -2] = -2
    matrix = (along(shape, 0, second) + along(shape, 1, second)) * (n - 1) ** 2 + sparse.diags(20 * rock(a, b).ravel())
    x, inside = forcings(rng, count, [a, b], "free"), (a % 1 > 0).ravel()
    y = np.zeros_like(x)
    y[:, 1:-1] = solved(matrix.tocsr()[inside][:, inside], x[:, 1:-1])
    return Pairs(x, y)


def sea(rng: Rng, count: int) -> Pairs:
    """Nothing crosses the coast, and nothing is measured on land."""
    a, b = centres(shape := (32, 32))
    wet = (a + 0.1 * np.sin(9 * b) > 0.2) & ((a - 0.6) ** 2 + (b - 0.4) ** 2 > 0.03)
    matrix = diffusion(shape, rock, "ff ff").tocsr()[wet.ravel()][:, wet.ravel()]
    x = np.where(wet, forcings(rng, count, [a, b], "free"), np.nan)
    y = x.copy()
    y[:, wet] = solved(matrix + sparse.diags(30 - np.ravel(matrix.sum(1))), x[:, wet])
    return Pairs(x, y)


def flux(rng: Rng, count: int) -> Pairs:
    """One component of the pressure's gradient, whose ends are not those of the forcing."""
    x = forcings(rng, count, centres(shape := (32, 32)), "free")
    return Pairs(x, np.gradient(solved(diffusion(shape, rock), x), axis=1))


def wall(rng: Rng, count: int) -> Pairs:
    """From the flux through one side, a curve, to the field inside."""
    x, sources = forcings(rng, count, centres((32,)), "free", 1), np.zeros((count, 32, 32))
    sources[:, 0] = x
    return Pairs(x, solved(diffusion((32, 32), rock, "f0 00"), sources))


def stencil(rng: Rng, count: int) -> Pairs:
    """White noise under a short blur, with a gain of its own at each pixel."""
    x, gains = rng.standard_normal((count, 32, 32)), np.exp(0.3 * rng.standard_normal((32, 32)))
    return Pairs(x, gains * evolved(diffusion((32, 32), lambda *_: 3e-4), x))


Maker = Callable[[Rng, int], Pairs]
# The prior was designed on these.
FIRST: dict[str, Maker] = {
    name: partial(square, name) for name in ("poisson", "darcy", "inclusion", "swirl", "defocus")
}
FIRST["plate"] = plate
OTHERS: dict[str, Maker] = {own.__name__: own for own in (box, channel, torus, nodes, sea, flux, wall, stencil)}
OTHERS |= {"free hole": partial(plate, hole="free"), "cloud": partial(plate, cells=False)}
