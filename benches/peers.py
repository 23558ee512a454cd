"""What a user of NumPy, SciPy, scikit-learn, scikit-fda or neuraloperator would run instead of oplearn."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg
from numpy.typing import NDArray
from sklearn.linear_model import RidgeCV

Array = NDArray[np.float64]
Predictor = Callable[[Array], Array]

# One cell of the paper's Table 1, as in examples/studies/table1_cell.toml.
MODES, SIZES, REPLICATES, NOISE = 2**16, 2 ** np.arange(4, 15), 250, 0.1
DRAWN_ENTRIES = MODES * float(SIZES.sum()) * REPLICATES


def matern(modes: int, exponent: float, tau: float) -> Array:
    return np.asarray(tau ** (2 * exponent - 1) * ((np.arange(1.0, modes + 1) * np.pi) ** 2 + tau**2) ** -exponent)


TRUTH = (np.arange(1.0, MODES + 1) * np.pi) ** 2
INPUTS = matern(MODES, 4.5, 15)


def direct() -> float:
    """Seconds for each entry when every input and noise is drawn, in blocks that fit the cache."""
    rng, side, blocks = np.random.default_rng(0), 512, 64
    start = time.perf_counter()
    for _ in range(blocks):
        x = np.sqrt(INPUTS[:side, None]) * rng.standard_normal((side, side))
        y = TRUTH[:side, None] * x + NOISE * rng.standard_normal((side, side))
        np.einsum("jn,jn->j", x, y), np.einsum("jn,jn->j", x, x)
    return (time.perf_counter() - start) / (blocks * side**2)


def statistics() -> float:
    """Seconds for the whole cell when the sufficient statistics are drawn, vectorised over the modes."""
    rng, penalty = np.random.default_rng(0), NOISE**2 / matern(MODES, -2, 1)
    start = time.perf_counter()
    for n in np.repeat(SIZES, REPLICATES):
        energy = INPUTS * rng.chisquare(n, MODES)
        error = (NOISE * np.sqrt(energy) * rng.standard_normal(MODES) - penalty * TRUTH) / (energy + penalty)
        INPUTS @ error**2
    return time.perf_counter() - start


def rows() -> float:
    """Seconds for (4.3) at J = 1024, N = 2048 by one Cholesky solve a row, scaled up from 32 rows."""
    rng, modes, sampled = np.random.default_rng(0), 1024, 32
    x = np.sqrt(matern(modes, 4.5, 15))[:, None] * rng.standard_normal((modes, 2048))
    gram, k = x @ x.T, np.arange(1.0, modes + 1)
    start = time.perf_counter()
    for j in np.linspace(1, modes, sampled).round():
        system = gram.copy(order="F")
        system[np.diag_indices(modes)] += (NOISE / (j * k) * (1 + (j - k) ** 2) / (1 + (k / j) ** 2)) ** 2
        factor = scipy.linalg.cho_factor(system, overwrite_a=True, check_finite=False)
        scipy.linalg.cho_solve(factor, gram[0], check_finite=False)
    return (time.perf_counter() - start) * modes / sampled


def ridge(x: Array, y: Array) -> Predictor:
    """scikit-learn's ridge regression, tuned by leaving one out over 13 decades."""
    x = x.reshape(len(x), -1)
    penalties = np.linalg.norm(x - x.mean(0), 2) ** 2 * np.logspace(-10, 3, 53)
    model = RidgeCV(alphas=penalties).fit(x, y.reshape(len(y), -1))
    return lambda new: np.asarray(model.predict(new.reshape(len(new), -1))).reshape(len(new), *y.shape[1:])


def fpls(x: Array, y: Array) -> Predictor:
    """scikit-fda's functional partial least squares, with its number of components by 5-fold cross-validation."""
    from skfda import FDataGrid
    from skfda.ml.regression import FPLSRegression

    def train(x: Array, y: Array, components: int) -> Predictor:
        model: Any = FPLSRegression(n_components=components).fit(FDataGrid(x), FDataGrid(y))
        return lambda new: np.asarray(model.predict(FDataGrid(new)).data_matrix[..., 0])

    def held_out_error(components: int) -> float:
        parts = [np.arange(len(x)) % 5 == fold for fold in range(5)]
        return sum(float(((train(x[~p], y[~p], components)(x[p]) - y[p]) ** 2).sum()) for p in parts)

    most = min(np.linalg.matrix_rank(x - x.mean(0)), len(x) * 4 // 5 - 2)
    return train(x, y, min((count for count in (1, 2, 3, 5, 8, 12, 15) if count <= most), key=held_out_error))


def network(x: Array, y: Array, new_x: Array) -> tuple[list[Array], float]:
    """A Fourier neural operator in one untuned configuration: its predictions at 12 stages, and its processor time."""
    import torch
    from neuralop.models import FNO

    steps, batch, spread = 3000, 10, y.std()
    scaled = (x / x.std(), y / spread, new_x / x.std())
    inputs, outputs, new = (torch.tensor(own, dtype=torch.float32)[:, None] for own in scaled)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    model = FNO(n_modes=(16, 16), in_channels=1, out_channels=1, hidden_channels=32, domain_padding=0.125)
    optimiser = torch.optim.AdamW(model.parameters(), lr=5e-3, weight_decay=1e-4)
    schedule, stages, seconds = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps), [], 0.0
    for step in range(1, steps + 1):
        start, rows = time.process_time(), torch.randperm(len(x))[:batch]
        optimiser.zero_grad()
        (model(inputs[rows]) - outputs[rows]).flatten(1).norm(dim=1).mean().backward()
        optimiser.step()
        schedule.step()
        seconds += time.process_time() - start
        if step % 250 == 0:
            with torch.no_grad():
                stages.append(model(new)[:, 0].numpy() * spread)
    return stages, seconds
