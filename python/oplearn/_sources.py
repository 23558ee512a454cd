"""One array or pandas table as a source, which the library reads as it does a file."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_array

from ._native import Source

Array: TypeAlias = NDArray[np.float64]
Table: TypeAlias = "pd.DataFrame | pd.Series[Any]"
Cells: TypeAlias = Array | tuple[list[str], bool]

PANDAS = (pd.DataFrame, pd.Series)
# Beyond this a double skips whole numbers, and ids would merge.
_EXACT = 2**53


def numbers(values: object) -> Array:
    """Anything that scikit-learn takes as an array. What is masked is a gap."""
    if values is None or np.isscalar(values):
        raise ValueError(f"{values!r} is no array or table")
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(float), np.nan)
    array = check_array(values, dtype=np.float64, ensure_all_finite=False, ensure_2d=False, allow_nd=True)
    return _aligned(array)


def _aligned(array: Array) -> Array:
    """Rust cannot view a field of packed records."""
    return array if array.flags.aligned else array.copy()


def texts(values: "pd.Index[Any] | pd.Series[Any]") -> list[str]:
    """As in a CSV file, with a missing one empty."""
    index = pd.Index(values).to_flat_index()
    return [("" if is_gap else str(text)) for text, is_gap in zip(index.astype(str), index.isna(), strict=True)]


def _cells(values: "pd.Index[Any] | pd.Series[Any]", is_covariate: bool) -> Cells:
    values = values.infer_objects()
    is_factor = isinstance(values.dtype, pd.CategoricalDtype) or is_covariate and values.dtype.kind == "b"
    if not is_factor and values.dtype.kind in "fiub":
        floats = values.to_numpy(dtype=np.float64, na_value=np.nan)
        if values.dtype.kind == "f" or not (np.abs(floats) > _EXACT).any():
            return _aligned(floats)
    # A week is spelt as a range of dates.
    return texts(
        pd.PeriodIndex(values).to_timestamp() if isinstance(values.dtype, pd.PeriodDtype) else values
    ), is_factor


def _columns(table: pd.DataFrame, is_covariate: bool) -> Iterator[Cells]:
    if all(isinstance(dtype, np.dtype) and dtype.kind == "f" for dtype in set(table.dtypes)):
        return iter(_aligned(table.to_numpy(dtype=np.float64)).T)
    return (_cells(column, is_covariate) for _, column in table.items())


def as_frame(table: Table) -> pd.DataFrame:
    return table if isinstance(table, pd.DataFrame) else table.to_frame("value" if table.name is None else table.name)


def source(name: str, values: object, *, has_labels: bool = True, is_covariate: bool = False) -> Source:
    """The index of a table becomes its labels, if it `has_labels`."""
    if not isinstance(values, PANDAS):
        return Source.array(name, numbers(values))
    table = as_frame(values)
    levels = [table.index.get_level_values(level) for level in range(table.index.nlevels if has_labels else 0)]
    labels = [("" if level.name is None else str(level.name), _cells(level, False)) for level in levels]
    columns = zip(texts(table.columns), _columns(table, is_covariate), strict=True)
    return Source.frame(name, [*labels, *columns], len(labels))


def points(name: str, values: Any) -> Source:
    """Coordinates, which may be dates, or the corners of cells."""
    return source(name, pd.Series(pd.Index(values), name=name) if np.ndim(values) == 1 else values, has_labels=False)


def groups(values: Any, *, has_labels: bool) -> Source:
    """A name for each row. Those of a Series are matched by its index."""
    if np.ndim(values) != 1:
        raise ValueError(f"groups: they have the shape {np.shape(values)}; give one for each row")
    names = pd.Series(values).rename("groups")
    return source("groups", names, has_labels=has_labels and isinstance(values, pd.Series))
