import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest

from oplearn import OperatorRegressor

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(sysconfig.get_path("scripts")) / "oplearn"


def oplearn(line):
    """What the installed command prints."""
    done = subprocess.run([COMMAND, *line.split()], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def curves(count, points, rng):
    waves = np.sin(np.pi * np.outer(np.arange(1, points + 1), np.arange(1, points + 1)) / (points + 1))
    return rng.normal(size=(count, points)) / np.arange(1, points + 1) @ waves


def blur(x):
    at = np.arange(x.shape[-1])
    return x @ np.exp(-(np.subtract.outer(at, at) ** 2) / 8) / 5


def pairs(count=40, points=16, seed=0, noise=0.02):
    rng = np.random.default_rng(seed)
    x = curves(count, points, rng)
    return x, blur(x) + noise * rng.normal(size=x.shape)


def same(own, other):
    """Two routes to one result may differ by rounding alone."""
    assert np.shape(own) == np.shape(other)
    np.testing.assert_allclose(np.asarray(own, float), np.asarray(other, float), rtol=1e-9, atol=1e-11)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def model():
    return OperatorRegressor().fit(*pairs())
