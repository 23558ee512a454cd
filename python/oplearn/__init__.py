"""Learn linear operators from noisy input/output pairs, with error bands and nothing to tune.

`OperatorRegressor` fits your own data, as a scikit-learn estimator. `Study` simulates learning a known operator.
"""

import importlib
from typing import TYPE_CHECKING

from ._native import VERSION as __version__

if TYPE_CHECKING:
    from .regressor import OperatorRegressor, load
    from .results import Kernel, Notice, Plan
    from .study import Outcome, Study

__all__ = ["Kernel", "Notice", "OperatorRegressor", "Outcome", "Plan", "Study", "__version__", "load"]

# Importing scikit-learn takes a second, which the `oplearn` command should not wait for.
_HOMES = {
    "Kernel": "results",
    "Notice": "results",
    "OperatorRegressor": "regressor",
    "Outcome": "study",
    "Plan": "results",
    "Study": "study",
    "load": "regressor",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)

    def __dir__() -> list[str]:
        return __all__
