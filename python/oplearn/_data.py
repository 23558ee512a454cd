"""X and y as channels and covariates, in the terms of the command line's options."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from . import _sources
from ._native import Source
from ._sources import PANDAS, Table, as_frame, source

if TYPE_CHECKING:
    from ._native import _Channel

_SIDES = {False: (False, False), True: (True, True), "x": (True, False), "y": (False, True)}


@dataclass
class Data:
    """What `src/data.rs` reads. A pair has a value for the inputs and one for the outputs."""

    inputs: list[Source]
    outputs: list[Source]
    scalars: Source | None
    points: list[list[Source]]
    cells: list[Source]
    groups: Source | None
    long: tuple[bool, bool]
    channel_axis: object
    time: str | None
    resample: bool
    # The first table among the inputs. The library keeps to the order of its rows.
    first: "Table | None"


def read(
    X: Any,
    y: Any,
    known: "list[_Channel]",
    *,
    series: bool = False,
    scalars: Any = None,
    long: bool | str = False,
    channel_axis: object = None,
    time: object = None,
    points: Sequence[Any] = (None, None),
    cells: Any = None,
    groups: Any = None,
    resample: bool = False,
) -> Data:
    """A model's `known` inputs say which of X are covariates. The other keywords are the estimator's."""
    sides, is_long = [channels(X, "X"), {} if y is None else channels(y, "y")], long_sides(long)
    covariates, are_labelled = _covariates(sides[0], scalars, known, is_long[0])
    inputs, outputs = _signals(sides) if series else map(_functions, sides, is_long)
    tables = (own for own in [*sides[0].values(), covariates if are_labelled else None] if isinstance(own, PANDAS))
    # One array for both sides is one mesh.
    keys = ["points"] * 2 if points[0] is points[1] or y is None else ["x_points", "y_points"]
    return Data(
        inputs=inputs,
        outputs=outputs,
        scalars=None
        if covariates is None
        else source("scalars", covariates, has_labels=are_labelled, is_covariate=True),
        points=list(map(_points, keys, points, sides)),
        cells=[] if cells is None else [_sources.points(*named) for named in _named(cells, "cells").items()],
        groups=None if groups is None else _sources.groups(groups, has_labels=not series),
        long=is_long,
        channel_axis=channel_axis,
        time=None if time is None else str(time),
        resample=resample,
        first=next(tables, None),
    )


def given(data: Any) -> Any:
    """Tables and dicts as they are, and all else as an array."""
    # One of SciPy's sparse formats is a dict.
    if isinstance(data, PANDAS) or isinstance(data, Mapping) and not hasattr(data, "toarray"):
        return data
    return _sources.numbers(data)


def long_sides(long: bool | str) -> tuple[bool, bool]:
    if not isinstance(long, bool | np.bool_ | str) or long not in _SIDES:
        raise ValueError(f"long: {long!r} is none of True, False, 'x', 'y'")
    return _SIDES[long]


def channels(data: Any, name: str) -> dict[str, Any]:
    """The entries of a dict, the upper level of a table's columns, or else all the data under this `name`."""
    if isinstance(data, pd.DataFrame) and isinstance(data.columns, pd.MultiIndex):
        upper, lower = data.columns.get_level_values(0), data.columns.droplevel(0)
        own = {str(key): data.loc[:, upper == key].set_axis(lower[upper == key], axis=1) for key in upper.unique()}
        # A column that was added as frame["age"] has no lower name.
        return {key: table[""].rename(key) if list(table.columns) == [""] else table for key, table in own.items()}
    return _named(data, data.name if isinstance(data, pd.Series) and isinstance(data.name, str) else name)


def _named(data: Any, name: str) -> dict[str, Any]:
    if isinstance(data, Mapping) and not data:
        raise ValueError(f"{name}: the dict is empty")
    return {str(key): values for key, values in data.items()} if isinstance(data, Mapping) else {name: data}


def _covariates(
    inputs: dict[str, Any], scalars: Any, known: "list[_Channel]", is_long: bool
) -> tuple[pd.DataFrame | None, bool]:
    """Takes the channels and columns that `scalars` names, or that a model has `known`, out of the `inputs`.

    Returns them as one table, and whether its index came from any of them.
    """
    is_flag = isinstance(scalars, bool | np.bool_ | None)
    are_all = bool(scalars) if is_flag and not known else bool(known) and all(own["is_covariate"] for own in known)
    named = set() if is_flag else set(map(str, [scalars] if np.isscalar(scalars) else scalars))
    wanted = named | {own["name"] for own in known if own["is_covariate"]}
    tables, index = [], None
    for key, values in list(inputs.items()):
        is_whole = are_all or key in wanted
        if not is_whole and not (wanted and np.ndim(values) == 2):
            continue
        table = pd.DataFrame({key: values} if np.ndim(values) == 1 else values)
        columns = _sources.texts(table.columns)
        is_wanted = np.isin(columns, list(wanted)) | is_whole
        named -= {key, *columns}
        own, rest = table.loc[:, is_wanted], table.loc[:, ~is_wanted]
        if is_wanted.all():
            del inputs[key]
        elif not is_wanted.any():
            continue
        else:
            inputs[key] = rest if isinstance(values, PANDAS) else rest.to_numpy()
            # The id of each visit's subject is among the other columns.
            own = own.set_axis(pd.MultiIndex.from_frame(_visits(rest))) if is_long else own
        tables.append((own, isinstance(values, PANDAS)))
        index = own.index if index is None and isinstance(values, PANDAS) else index
    if named and not known:
        raise ValueError(f"scalars: X has no column or channel named {sorted(named)[0]!r}")
    placed = [own if is_labelled or index is None else own.set_axis(index) for own, is_labelled in tables]
    return pd.concat(placed, axis=1) if placed else None, index is not None


def _visits(values: Any) -> Any:
    """A long table may have its ids and times in its index."""
    if not isinstance(values, PANDAS):
        return values
    return as_frame(values).reset_index(drop=values.index.names == [None])


def _functions(side: dict[str, Any], is_long: bool) -> list[Source]:
    return [source(key, _visits(own) if is_long else own, has_labels=not is_long) for key, own in side.items()]


def _signals(sides: list[dict[str, Any]]) -> list[list[Source]]:
    """An index is the time. Tables of one index share the times of the first, which may be one of its columns."""
    seen: list[pd.Index[Any]] = []

    def is_numbered(index: "pd.Index[Any]") -> bool:
        return index.name is None and index.dtype.kind in "iu"

    def of(key: str, values: Any) -> Source:
        if not isinstance(values, PANDAS):
            return source(key, values)
        table = values.to_frame(key) if isinstance(values, pd.Series) else values
        # Row numbers are no times that the library could compare with those of a column.
        if seen and is_numbered(seen[0]) and is_numbered(table.index):
            table = table.reindex(seen[0])
        is_default = is_numbered(table.index) and table.index.equals(pd.RangeIndex(len(table)))
        is_shared = bool(seen) and table.index.equals(seen[0])
        seen.append(table.index)
        return source(key, table, has_labels=not (is_default or is_shared))

    return [[of(key, own) for key, own in side.items()] for side in sides]


def _points(key: str, points: Any, side: dict[str, Any]) -> list[Source]:
    """Coordinates for all the channels of a `side`, or a dict with those of each."""
    if not isinstance(points, Mapping):
        return [] if points is None else [_sources.points(key, points)]
    named = _named(points, key)
    if named.keys() != side.keys():
        raise ValueError(f"{key}: give those of each of {list(side)}, and not of {list(named)}")
    # Channels with the very same coordinates share one mesh.
    first = {id(named[name]): name for name in reversed(side)}
    return [_sources.points(f"{key} of {first[id(named[name])]}", named[name]) for name in side]
