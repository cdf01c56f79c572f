"""Tidy tables of results and of their summaries."""

from typing import Any

import pandas as pd
import xarray as xr

from .._runtime.writing import PathLike, check_suffix, write_atomically
from ..errors import SettingsError
from ..settings import FIELDS
from .origins import labelled
from .saving import check_replaceable
from .selection import check_result
from .variables import LOSS_AS_AXIS, VARIABLES

_MARKS = ("done", "diverged")
_CURVES = {LOSS_AS_AXIS, *(name for name, each in VARIABLES.items() if each.dims == ("step",))}
_MAY_BE_NONE = [name for name, field in FIELDS.items() if field.default is None]


def _frame(result: xr.Dataset, dims: list[Any]) -> pd.DataFrame:
    """A row for each position along ``dims``: coordinates first, then what has no other dim."""
    flat = result.drop_dims([dim for dim in result.dims if dim not in dims])
    frame = (flat if dims else flat.expand_dims("_")).to_dataframe(dims or None).reset_index()
    settings = [name for name in flat.coords if name not in dims]
    for name in {*dims, *settings} & {*dims, *_MAY_BE_NONE}:
        frame[name] = frame[name].astype(object).fillna("none")  # A result holds None as NaN.
    return frame[[*dims, *settings, *flat.data_vars]]


def summary_frame(summary: xr.Dataset) -> pd.DataFrame:
    """A row for each grid point, with the bounds of ``name`` as ``name_low`` and ``name_high``."""
    summary, columns = labelled(summary).drop_dims("run", errors="ignore"), {}
    for name, values in summary.data_vars.items():
        if "bound" not in values.dims:
            columns[str(name)] = values
        for bound in values["bound"].values if "bound" in values.dims else ():
            suffix = "" if bound == "estimate" else f"_{bound}"
            columns[f"{name}{suffix}"] = values.sel(bound=bound, drop=True)
    table = xr.Dataset(columns)
    return _frame(table, list(table.dims))


def _runs_frame(result: xr.Dataset) -> pd.DataFrame:
    result = labelled(result)
    along_steps = [values for values in result.values() if "step" in values.dims]
    if not result.data_vars:
        raise SettingsError("this result has no variables; select some")
    least = min(along_steps or result.values(), key=lambda values: values.ndim)
    # A join may have given a dim to only some of the curves, and each of them gets its rows.
    curves = [values for name, values in result.items() if name in _CURVES]
    dims = dict.fromkeys(dim for values in (*curves, least) for dim in values.dims)
    frame = _frame(result, list(dims))
    if measured := [k for k, v in result.items() if set(v.dims) == set(dims) and k not in _MARKS]:
        # A run that was masked or never computed has no row, and one that diverged has.
        frame = frame[frame[measured].notna().any(axis=1) | (frame.get("diverged", 0) == 1)]
    return frame.drop(columns="done", errors="ignore")


def _inert(value: Any) -> Any:
    """Text as a spreadsheet will show it, and not run it."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def write_csv(frame: pd.DataFrame, path: PathLike) -> None:
    """Write a table atomically, in a form that Excel opens too."""
    text = frame.select_dtypes(exclude=["number", "bool"]).astype(object)
    frame = frame.copy()
    frame[text.columns] = text.map(_inert)
    content = frame.rename(columns=_inert).to_csv(index=False, lineterminator="\n")
    check_replaceable(path)
    check_suffix(path, "CSV")
    # Excel takes a file for UTF-8 only after a byte-order mark, which trips Python's csv module.
    write_atomically(path, content.encode("ascii" if content.isascii() else "utf-8-sig"))


def to_csv(result: xr.Dataset, path: PathLike) -> None:
    """Write a tidy CSV file, atomically.

    A result of :func:`sweep` or :func:`simulate` gives a row for each grid point, run and step. It
    leaves out variables with further dims, unless only those are selected: ``result[["margin"]]``
    gives a row for each training point too. A summary gives a row for each grid point. In a
    joined result, a setting or seed in which the runs differ gets a column.

    >>> import tempfile, pandas, xorgrok as xg
    >>> result = xg.sweep(xg.Config(width=20), {"n": [20, 40]}, steps=2, runs=2, progress=False)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     xg.to_csv(result, f"{folder}/sweep.csv")
    ...     table = pandas.read_csv(f"{folder}/sweep.csv")
    >>> len(table), list(table.columns[:3])
    (12, ['n', 'run', 'step'])
    """
    result = check_result(result)
    write_csv(summary_frame(result) if "bound" in result.dims else _runs_frame(result), path)
