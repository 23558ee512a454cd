"""Predictions in the form that the data had: as an array, a table with its labels, or a dict."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._data import Data, channels
from ._native import Models, Source
from ._sources import PANDAS, Array, as_frame, points, texts

if TYPE_CHECKING:
    from ._native import _Channel

    Labels = pd.Index[Any]


@dataclass(frozen=True)
class Form:
    """One array or table that holds some channels."""

    names: list[str]
    # A label for each point of all the channels. Images have none.
    columns: Labels | None
    # Whether its only column is no axis of it.
    is_vector: bool = False
    # The axis that counts the channels, if they do not stand side by side.
    axis: int | None = None
    # The place of each column among those side by side, if the channels' columns are mixed.
    order: NDArray[np.intp] | None = None

    def of(self, arrays: Sequence[Array], index: Labels | None, at: list[Labels] | None = None) -> Any:
        """It is a table if there is an `index`. `at` labels each channel's points, if they are not the model's."""
        if self.axis is not None:
            return np.stack(arrays, self.axis)
        if self.columns is None:
            return arrays[0]
        if len(arrays) == 1:
            values, columns = arrays[0] if arrays[0].ndim > 1 else arrays[0][:, None], at[0] if at else self.columns
        elif at:
            labels = [(name, label) for name, own in zip(self.names, at, strict=True) for label in own]
            values, columns = np.column_stack(arrays), pd.MultiIndex.from_tuples(labels)
        else:
            values, columns = np.column_stack(arrays), self.columns
            values = values if self.order is None else values[:, self.order]
        if self.is_vector and not at:
            return values[:, 0] if index is None else pd.Series(values[:, 0], index, name=columns[0], copy=False)
        return values if index is None else pd.DataFrame(values, index, columns, copy=False)


@dataclass(frozen=True)
class Keyed:
    """A dict with an entry for each channel."""

    forms: list[Form]

    def of(self, arrays: Sequence[Array], index: Labels | None, at: list[Labels] | None = None) -> Any:
        return {form.names[0]: form.of([arrays[own]], index, at and [at[own]]) for own, form in enumerate(self.forms)}


def form(known: list[_Channel], given: Any = None, axis: int | None = None) -> Form | Keyed:
    """For the channels of one side of a model. They were `given` so, with a channel `axis`, or are only `known`."""
    names, is_series = [own["name"] for own in known], not known[0]["shape"]
    parts = {} if given is None or is_series else channels(given, names[0])
    alone = [_alone(own, parts.get(own["name"])) for own in known]
    if isinstance(given, Mapping):
        return Keyed(alone)
    if is_series:
        # A table of signals may have had its times among its columns.
        labels = as_frame(given).columns if isinstance(given, PANDAS) else pd.Index([])
        is_vector = len(known) == 1 and (given is None or np.ndim(given) == 1)
        return Form(names, labels if len(labels) == len(names) else pd.Index(names), is_vector)
    if isinstance(given, pd.DataFrame) and isinstance(given.columns, pd.MultiIndex):
        upper = pd.factorize(given.columns.get_level_values(0))[0]
        return Form(names, given.columns, order=np.argsort(np.argsort(upper, kind="stable")))
    is_stacked = len(known) > 1 if given is None else np.ndim(given) == len(known[0]["shape"]) + 2
    if axis is not None and is_stacked:
        return Form(names, None, axis=axis)
    return alone[0] if len(known) == 1 else Keyed(alone)


def _alone(channel: _Channel, given: Any) -> Form:
    """A channel by itself: as it was `given`, or else as the model knows it."""
    name, shape, coordinates = channel["name"], channel["shape"], channel["coordinates"]
    if len(shape) > 1:
        return Form([name], None)
    if shape and isinstance(given, PANDAS):
        # Any columns before these held ids.
        columns = pd.Index([given.name]) if isinstance(given, pd.Series) else given.columns[-shape[0] :]
        return Form([name], columns, isinstance(given, pd.Series))
    if shape in ([], [1]):
        return Form([name], pd.Index([name]), given is None or np.ndim(given) == 1)
    return Form(
        [name], _labels(channel, coordinates) if coordinates else pd.Index(channel["titles"] or range(shape[0]))
    )


def _labels(channel: _Channel, coordinates: list[float]) -> Labels:
    """A date is kept as days in UTC, which are exact to well within a millisecond."""
    if channel["is_dated"]:
        return pd.DatetimeIndex(
            np.round(np.multiply(coordinates, 86_400_000)).astype("datetime64[ms]"), name=channel["axis"]
        )
    return pd.Index(coordinates, name=channel["axis"])


def place(at: Any) -> Source | tuple[int, ...]:
    """Where to predict, as the library takes it: a shape, or coordinates."""
    shape = at if isinstance(at, tuple) else (at,)
    if all(isinstance(length, int | np.integer) and length >= 0 for length in shape):
        return shape
    return points("at", [at] if np.isscalar(at) else at)


def labels_at(at: Any, models: Models, count: int) -> list[Labels]:
    """For each output, those of the `count` points that `at` asks for."""
    outputs = models.channels()[1]
    if not isinstance(place(at), tuple):
        return [pd.Index([at] if np.isscalar(at) else at) if np.ndim(at) < 2 else pd.RangeIndex(count)] * len(outputs)
    grids = zip(outputs, models.coordinates_of(count), strict=True)
    return [_labels(own, grid) if grid else pd.RangeIndex(count) for own, grid in grids]


def index(data: Data, labels: list[list[str]], count: int) -> Labels | None:
    """That of `count` predictions, if the inputs had a table. A long one has its ids, spelt as the `labels`."""
    if data.first is None:
        return None
    if not data.long[0]:
        if len(data.first) != count:
            raise ValueError("a Series is a column of many functions; give one function as a table of one row")
        return data.first.index
    for name, column in as_frame(data.first).reset_index(allow_duplicates=True).items():
        own = pd.Index(column.dropna().unique(), name=name)
        if len(own) == count and [text.removesuffix(".0") for text in texts(own)] == labels[0]:
            return cast("Labels", own)
    return pd.Index(labels[0])
