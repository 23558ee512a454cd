"""scikit-learn's R², for outputs that may have gaps, or more than two axes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.metrics import r2_score

from ._sources import PANDAS, Array, as_frame, numbers


def lined_up(y: Any, predicted: Any) -> tuple[Array, Array] | None:
    """Both with a row for each pair, if each value of `y` stands where its prediction does."""
    if isinstance(y, Mapping) or isinstance(predicted, Mapping):
        if not (isinstance(y, Mapping) and isinstance(predicted, Mapping) and y.keys() == predicted.keys()):
            return None
        pairs = [pair for key in y if (pair := lined_up(y[key], predicted[key]))]
        return (
            (np.hstack([own[0] for own in pairs]), np.hstack([own[1] for own in pairs]))
            if len(pairs) == len(y)
            else None
        )
    if np.squeeze(np.asarray(y)).shape != np.squeeze(np.asarray(predicted)).shape or len(y) != len(predicted):
        return None
    if isinstance(y, PANDAS) and isinstance(predicted, PANDAS):
        y, predicted = as_frame(y), as_frame(predicted)
        for axis in range(1 + (y.shape[1] > 1)):
            own, wanted = y.axes[axis], predicted.axes[axis]
            if not own.equals(wanted):
                if not (own.is_unique and wanted.is_unique and own.isin(wanted).all()):
                    return None
                y = y.reindex(wanted, axis=axis)
    y = as_frame(y).to_numpy(float, na_value=np.nan) if isinstance(y, PANDAS) else y
    return numbers(y).reshape(len(y), -1), np.asarray(predicted).reshape(len(y), -1)


def r2(y: Array, predicted: Array, weights: Any) -> float:
    """The mean over the columns that have two values or more."""
    is_known = ~np.isnan(y + predicted)
    if is_known.all():
        return float(r2_score(y, predicted, sample_weight=weights))
    weights = np.ones(len(y)) if weights is None else np.asarray(weights)
    columns = [(rows, column) for column, rows in enumerate(is_known.T) if rows.sum() > 1]
    return float(
        np.mean([r2_score(y[rows, at], predicted[rows, at], sample_weight=weights[rows]) for rows, at in columns])
    )
