"""``xorgrok sweep``: a grid of experiments."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..errors import SettingsError
from ..files import check_writable
from ..settings import refuse
from .options import (
    CONFIG_FLAGS,
    RUN_FLAGS,
    Flag,
    Settings,
    command,
    path_flag,
    switch,
    take_config,
)

if TYPE_CHECKING:
    import xarray as xr

_MOST_ROWS = 60


def _read_vary(name: str, value: Any) -> dict[str, Any]:
    """Axes from ``p=1e3,1e4``, from a list of those, or from a settings file's mapping."""
    if isinstance(value, Mapping):
        return dict(value)
    axes: dict[str, Any] = {}
    for item in value if isinstance(value, list) else [value]:
        if not isinstance(item, str) or item.count("=") != 1:
            raise refuse(name, item, "must be one name and its values, as in p=1e3,1e4")
        axis, values = item.split("=")
        if (axis := axis.strip().replace("-", "_")) in axes:
            raise refuse(name, item, f"{axis} is varied twice; list its values once")
        axes[axis] = values
    return axes


_FLAGS = {
    "vary": Flag(
        "An axis: a setting, snr, first_step_margin or laziness. Repeat it for a grid.",
        _read_vary,
        metavar="p=1e3,1e4",
        repeats=True,
    ),
    "hold": switch("Hold the first-step margin and the laziness, by changing lr and init_scale."),
    "keep": Flag("Also keep margins, projections or both.", metavar="NAMES"),
    "out": path_flag("Where runs are kept. The same command resumes or extends it.", "FILE.nc"),
    "csv": path_flag("Also write a row for each grid point, run and step.", "FILE.csv"),
    "scheduler": path_flag("Run on the Dask cluster with this scheduler.", "ADDRESS"),
}


def _summary(result: "xr.Dataset") -> str:
    from ..sweeps import summarise
    from ..sweeps.export import summary_frame

    summary = summarise(result)
    last = result[["train_accuracy", "test_accuracy"]].isel(step=-1, drop=True)
    summary = summary.assign(train=last["train_accuracy"].mean("run"))
    summary = summary.assign(test=last["test_accuracy"].mean("run"))
    shown = ["train", "test", "time_to_fit", "time_to_generalise", "stall_share", "diverged"]
    frame = summary_frame(summary)[[*result.attrs["axes"].split(), *shown]]
    return (
        f"{result.sizes['run']} runs a point. Mean accuracies at step {int(result['step'][-1])}, "
        "and median steps from which every label\nstays fitted and test accuracy stays at 90% or "
        "more (inf is never).\n\n"
        + frame.to_string(index=False, float_format="{:.4g}".format, max_rows=_MOST_ROWS)
    )


@command(CONFIG_FLAGS | RUN_FLAGS | _FLAGS)
def sweep(settings: Settings) -> None:
    """Train at every point of a grid of settings. After an interruption, run it again to resume."""
    from .. import sweeps
    from ..sweeps.grid import read_axes

    csv = settings.pop("csv", None)
    if not settings.get("vary"):
        raise SettingsError("--vary is missing; give an axis, as in --vary p=1e3,1e4")
    vary = read_axes(settings.pop("vary"))
    if not (out := settings.get("out")):
        raise SettingsError("--out is missing; name the file that keeps the runs, as in sweep.nc")
    if csv and check_writable(csv) == check_writable(out):
        raise SettingsError(f"--out and --csv are both {out}; give each its own file")
    if "n" in vary and not settings.get("hold"):
        settings["n"] = vary["n"][-1]  # Or --imbalance would be judged against an n never used.
    try:
        result = sweeps.sweep(take_config(settings), vary, **settings)
    except KeyboardInterrupt:
        print("Interrupted. Finished runs are kept; the same command resumes.", file=sys.stderr)
        raise
    print(_summary(result))
    if csv:
        sweeps.to_csv(result, csv)
