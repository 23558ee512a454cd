"""Learning curves for a known operator."""

import json
import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from . import _native, results
from ._sources import numbers

# The keys whose value is a sequence or a matrix, which may be long.
_SEQUENCES = {"eigenvalues", "singular_values", "entries", "variances"}
# The keys of a table that is such a value itself.
_FORMS = {"matern", "file", "paper"}


class Study:
    """An experiment with a known operator. The keywords are the keys of a study file, and a dict is one of its tables.

    A table's main key may stand for the table: `prior="j^-2"` is `prior={"variances": "j^-2"}`. So may that of
    `inputs` and of `noise`, and the name, the eigenvalues or the matrix of the `operator`. A sequence may be an array.
    """

    def __init__(self, *, operator: Any, prior: Any, inputs: Any, noise: Any, **keys: Any) -> None:
        if isinstance(operator, str):
            kind = "name" if re.fullmatch(r"[a-z]{4,}(-[a-z]+)*", operator) else "eigenvalues"
        else:
            kind = "entries" if np.ndim(operator) == 2 else "eigenvalues"
        tables = {
            "operator": _table(operator, kind),
            "prior": _table(prior, "variances"),
            "inputs": _table(inputs, "variances"),
            "noise": _table(noise, "std"),
        }
        self.__setstate__(_plain("", tables | keys))

    @classmethod
    def from_file(cls, path: str | PathLike[str]) -> "Study":
        """Reads a study file, and the files that it names."""
        study = cls.__new__(cls)
        study.__setstate__(Path(path).absolute())
        return study

    def run(self, seed: int | None = None) -> "Outcome":
        """Computes the learning curves. A `seed` takes the place of the study's."""
        return Outcome(*self._study.run(seed))

    def plan(self, error: float) -> results.Plan:
        """How many pairs bring the relative squared error down to `error`."""
        return results.plan(self._study.plan(error))

    def __repr__(self) -> str:
        if isinstance(self._origin, Path):
            return f"Study.from_file({str(self._origin)!r})"
        return f"Study({', '.join(f'{key}={value!r}' for key, value in self._origin.items())})"

    def __getstate__(self) -> Path | dict[str, Any]:
        return self._origin

    def __setstate__(self, origin: Path | dict[str, Any]) -> None:
        self._study = _native.Study.read(origin) if isinstance(origin, Path) else _native.Study(origin)
        self._origin: Path | dict[str, Any] = origin


class Outcome:
    """The results of a study. `curves` and `rates` are its report's `curve.csv` and `rates.csv`."""

    def __init__(self, report: _native.Report, text: str) -> None:
        found = json.loads(text)
        self.curves: pd.DataFrame = results.table(found["curves"]).astype({"n": int, "replicates": int})
        self.rates: pd.DataFrame = results.table(found["rates"])
        self._report, self._summary, self._figure = report, str(found["summary"]), str(found["figure"])
        results.warn(found["warnings"])

    def figures(self) -> list[str]:
        """The learning curves, or the rates of a sweep, as SVG documents."""
        return [self._figure]

    def report(self, folder: str | PathLike[str]) -> Path:
        """Writes what `oplearn study` does, and returns the path of the HTML page."""
        return self._report.write(folder)

    def __repr__(self) -> str:
        return self._summary.rstrip()

    def _repr_html_(self) -> str:
        return results.page(self._summary, self.figures())


def _table(value: Any, main: str) -> Any:
    return value if isinstance(value, Mapping) and not _FORMS & value.keys() else {main: value}


def _plain(key: str, value: Any) -> Any:
    """In the types that TOML has, or as an array. `None` leaves a key out."""
    if isinstance(value, Mapping):
        return {name: _plain(name, own) for name, own in value.items() if own is not None}
    if isinstance(value, str | PathLike):
        return str(value)
    if not np.iterable(value):
        return value.item() if isinstance(value, np.generic) else value
    is_array = not isinstance(value, list | tuple) or any(
        np.iterable(own) and not isinstance(own, str) for own in value
    )
    return numbers(value) if key in _SEQUENCES and is_array else [_plain("", own) for own in value]
