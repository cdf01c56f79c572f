"""Reading a user's points and labels, from arrays, lists, tables or sparse matrices."""

import numbers
import reprlib
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
import xarray as xr

from .._runtime.memory import require_memory
from ..core.arrays import Array
from ..errors import SettingsError

Columns = tuple[Any, ...] | None
"""The names of a table's columns, or None for an array."""


def _as_pandas(name: str, value: Any) -> Any:
    """A table of Arrow, polars or xarray, or NumPy's records, as one of pandas.

    Any other kind of table is refused. Arrays and lists are left as they are.
    """
    library, kind = type(value).__module__.partition(".")[0], type(value).__name__
    if library == "pyarrow":
        return value.to_pandas()  # A stored pandas index becomes an index again, not a column.
    if (library, kind) == ("polars", "DataFrame"):
        return pd.DataFrame({column.name: column.to_numpy() for column in value})
    if isinstance(value, xr.DataArray):
        is_table = value.ndim == 2 and value.dims[1] in value.indexes
        return value.to_pandas() if is_table else value.values
    if isinstance(value, np.ndarray) and value.dtype.names:
        return pd.DataFrame({k: value[k] for k in value.dtype.names})  # What is masked is NaN.
    if hasattr(type(value), "columns") and not isinstance(value, pd.DataFrame):
        fix = "collect or compute it, and pass a table of pandas, polars or Arrow"
        raise SettingsError(f"{name} is a {library} {kind}, which cannot be read; {fix}")
    return value


def _row_labels(value: Any) -> list[Any]:
    """The index of the rows, if their owner gave them one."""
    if isinstance(value, xr.DataArray):
        return list(value.indexes.get(value.dims[0], ()))
    if getattr(getattr(value, "schema", None), "pandas_metadata", None):
        value = value.to_pandas()
    return list(value.index) if isinstance(value, pd.DataFrame | pd.Series) else []


def columns_of(value: Any, name: str = "x") -> Columns:
    """The names of the columns, if ``value`` is a table."""
    table = _as_pandas(name, value)
    return tuple(table.columns) if isinstance(table, pd.DataFrame) else None


def in_order(name: str, value: Any, columns: Columns) -> Any:
    """A table with its columns in the order of the training table's. Arrays go by position."""
    if columns is None or (given := columns_of(value, name)) is None or given == columns:
        return value
    if len(set(columns)) < len(columns) or len(set(given)) < len(given):
        raise SettingsError(f"{name} cannot be matched with x, since a column name is repeated")
    if set(given) != set(columns):
        lacks = [k for k in columns if k not in given]
        extra = [k for k in given if k not in columns]
        raise SettingsError(
            f"{name} has other columns than the training points: it lacks {reprlib.repr(lacks)} "
            f"and adds {reprlib.repr(extra)}; rename them, or pass .to_numpy() to go by position"
        )
    return _as_pandas(name, value)[list(columns)]


def _plain(name: str, value: Any) -> Any:
    if scipy.sparse.issparse(value):
        require_memory(np.prod(value.shape, dtype=float), f"{name} as a dense array", "its size")
        return value.toarray()
    if not isinstance(value, pd.DataFrame | pd.Series):
        return value
    value = value.infer_objects()
    for column, values in pd.DataFrame(value).items():
        kind = getattr(values.dtype, "categories", values).dtype.kind
        if kind not in "fiub":
            where = f"{name}'s column {column!r}" if value.ndim == 2 else name
            raise SettingsError(f"{where} holds {values.dtype} values; give real numbers")
    return value.astype(float).to_numpy()


def as_array(name: str, value: Any, shape: tuple[int | None, ...], meaning: str) -> Array:
    """Finite float64 of a given shape, in which None is any positive length."""
    columns = columns_of(value := _as_pandas(name, value))
    value = _plain(name, value)
    try:
        array = np.asarray(value)
    except ValueError:
        raise SettingsError(f"{name} has rows of unequal length; it must be {meaning}") from None
    if array.dtype == object and all(isinstance(v, numbers.Real | np.bool_) for v in array.flat):
        array = array.astype(float)  # As .to_numpy() leaves a table of floats and booleans.
    if array.dtype.kind not in "fiub":
        raise SettingsError(f"{name} holds {array.dtype} values; give real numbers")
    if np.ma.is_masked(value):
        raise SettingsError(f"{name} has masked values; fill or drop them")
    lengths = zip(array.shape, shape, strict=False)
    if array.ndim != len(shape) or array.size == 0 or any(w not in (None, g) for g, w in lengths):
        raise SettingsError(f"{name} has shape {array.shape}; it must be {meaning}")
    array = np.ascontiguousarray(array, dtype=np.float64)
    if not np.isfinite(array).all():
        where = [int(i) for i in np.argwhere(~np.isfinite(array))[0]]
        column = f", in column {columns[where[1]]!r}" if columns else ""
        found = array[tuple(where)]
        raise SettingsError(f"{name}{where} is {found}{column}; replace NaN and infinities")
    return array


def as_labels(name: str, value: Any, points: Any, count: int) -> Array:
    """A label of +1 or -1 for each of the ``count`` rows of ``points``. 0 and False mean -1."""
    y = as_array(name, value, (count,), f"({count},): one label for each point")
    ours, theirs = _row_labels(value), _row_labels(points)
    if ours and ours != theirs and set(ours) == set(theirs):
        raise SettingsError(
            f"{name} has the rows of its points in another order; align them with .loc, or pass "
            ".to_numpy() to go by position"
        )
    if np.isin(y, (0, 1)).all():
        return 2 * y - 1
    if (wrong := np.flatnonzero(abs(y) != 1)).size:
        message = f"{name}[{wrong[0]}] is {y[wrong[0]]:g}; labels are +1 and -1, or 1 and 0"
        if len(kinds := np.unique(y)) <= 2:
            message += f"; pass np.equal({name.split()[-1]}, {kinds[-1]:g})"
        raise SettingsError(message)
    return y


def as_points(name: str, x: Any, y: Any, p: int | None) -> tuple[Array, Array]:
    """Points of ``p`` coordinates and their labels. ``name`` has a ``{}`` for "x" or "y"."""
    points = as_array(
        name.format("x"), x, (None, p), f"(count, {p or 'p'}): one row for each point"
    )
    return points, as_labels(name.format("y"), y, x, len(points))
