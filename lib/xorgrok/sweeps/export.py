"""Tidy tables of results and of their summaries."""

import os
from typing import TYPE_CHECKING

from ..files import write_atomically
from .summaries import check_result

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr


def _frame(result: "xr.Dataset", dims: tuple[object, ...]) -> "pd.DataFrame":
    """A row for each position along ``dims``: coordinates first, then what has no other dim."""
    flat = result.drop_dims([dim for dim in result.dims if dim not in dims])
    flat = flat.drop_vars("point_config", errors="ignore")
    frame = (
        flat.to_dataframe(list(dims)).reset_index() if dims else flat.expand_dims("_").to_pandas()
    )
    settings = [name for name in flat.coords if name not in dims]
    return frame[[*dims, *settings, *flat.data_vars]]


def summary_frame(summary: "xr.Dataset") -> "pd.DataFrame":
    """A row for each grid point, with the bounds of ``name`` as ``name_low`` and ``name_high``."""
    columns = {}
    for name, values in summary.data_vars.items():
        if "bound" in values.dims:
            for bound, suffix in (("estimate", ""), ("low", "_low"), ("high", "_high")):
                columns[f"{name}{suffix}"] = values.sel(bound=bound, drop=True)
        else:
            columns[str(name)] = values
    return _frame(type(summary)(columns), summary["runs"].dims)


def to_csv(result: "xr.Dataset", path: str | os.PathLike[str]) -> None:
    """Write a tidy CSV file, atomically.

    A result of :func:`sweep` or :func:`simulate` gives a row for each grid point, run and step,
    and leaves out variables along clusters, training points or neurons. A result of
    :func:`summarise` gives a row for each grid point.

    >>> import tempfile, pandas, xorgrok as xg
    >>> result = xg.sweep(xg.Config(width=20), {"n": [20, 40]}, steps=2, runs=2, progress=False)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     xg.to_csv(result, f"{folder}/sweep.csv")
    ...     table = pandas.read_csv(f"{folder}/sweep.csv")
    >>> len(table), list(table.columns[:3])
    (12, ['n', 'run', 'step'])
    """
    if "stall_share" in getattr(result, "data_vars", {}):
        frame = summary_frame(result)
    else:
        check_result(result)
        frame = _frame(result, result["test_accuracy"].dims)
        if "done" in frame:
            frame = frame[frame.pop("done")]
    write_atomically(path, frame.to_csv(index=False, lineterminator="\n").encode())
