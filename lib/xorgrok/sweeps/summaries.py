"""What papers report of a set of runs: when they fit, when they generalise, how many stall."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data import Array
from ..errors import SettingsError
from ..settings import Number, boolean

if TYPE_CHECKING:
    import xarray as xr

_LEVEL = Number(0, 1, why="it is an accuracy")
_DESCRIPTIONS = {
    "fit_step": "each run's time to fit; inf if it never does",
    "generalise_step": "each run's time to generalise; inf if it never does",
    "delay_steps": "their difference; inf if the run never generalises, else -inf if it never fits",
    "time_to_fit": "median of fit_step",
    "time_to_generalise": "median of generalise_step",
    "delay": "median of delay_steps",
    "stall_share": "share of runs that end below the test level, or diverge",
    "runs": "runs computed",
    "never_fit": "runs whose fit_step is inf",
    "never_generalise": "runs whose generalise_step is inf",
    "diverged": "runs that overflowed",
}


def check_result(result: Any, variable: str = "test_accuracy") -> None:
    """Refuse anything but a Dataset in which ``variable`` has runs and steps."""
    found = getattr(result, "data_vars", {}).get(variable)
    if found is None or not {"run", "step"} <= set(found.dims):
        raise SettingsError(
            f"this {type(result).__name__} has no {variable!r} along run and step; pass a result "
            "of simulate, sweep or load"
        )


def _arrival(accuracy: "xr.DataArray", level: float, lasting: bool) -> "xr.DataArray":
    there = accuracy >= level
    if lasting:
        last_miss = accuracy["step"].where(~there, -1).max("step")
        there = accuracy["step"] > last_miss
    return accuracy["step"].where(there, np.inf).min("step").transpose(..., "run")


def _median(values: Array) -> Array:
    """The lower median and its distribution-free 95% interval. Order statistics allow for inf."""
    from scipy.special import bdtr

    count = len(values)
    outside = int((bdtr(np.arange(count), count, 0.5) <= 0.025).sum())
    ranked = np.concatenate([[-np.inf], np.sort(values), [np.inf]])
    return ranked[[(count + 1) // 2, outside, count + 1 - outside]]


def _over_runs(statistic: Callable[[Array], Any], values: "xr.DataArray") -> "xr.DataArray":
    import xarray as xr

    def of_those_done(row: Array) -> Array:
        row = row[~np.isnan(row)]
        return np.array(statistic(row)) if row.size else np.full(3, np.nan)

    dims: dict[str, Any] = {"input_core_dims": [["run"]], "output_core_dims": [["bound"]]}
    return xr.apply_ufunc(of_those_done, values, vectorize=True, **dims)


def summarise(
    result: "xr.Dataset", fit: float = 1.0, generalise: float = 0.9, lasting: bool = True
) -> "xr.Dataset":
    """Times to fit and to generalise, the delay between them, and the share of runs that stall.

    A run's time to fit is the first recorded step from which its train accuracy stays at ``fit``
    or above, and likewise for test accuracy and ``generalise``. With ``lasting=False`` it is the
    first at which it gets there, even if it dips again. A run that never does has time inf, and
    stays in the median, which is therefore inf if more than half of the runs never arrive.

    Returns:
        At each grid point: ``time_to_fit``, ``time_to_generalise``, ``delay`` and ``stall_share``,
        each along ``bound`` (estimate, and low and high of a 95% interval; a median needs six runs
        for a finite one). The counts ``runs``, ``never_fit``, ``never_generalise`` and
        ``diverged``. Along ``run``: ``fit_step``, ``generalise_step`` and ``delay_steps``.

    >>> import xorgrok as xg
    >>> summary = xg.summarise(xg.simulate(xg.Config(), steps=15, runs=6))
    >>> summary["time_to_fit"].values
    array([1., 1., 1.])
    """
    import xarray as xr

    from ..stats import proportion

    check_result(result)
    fit, generalise = _LEVEL("fit", fit), _LEVEL("generalise", generalise)
    lasting = boolean("lasting", lasting)
    test = result["test_accuracy"].sortby("step")
    last = test.isel(step=-1, drop=True)
    done = result.get("done", xr.ones_like(last, dtype=bool))
    fitted = _arrival(result["train_accuracy"], fit, lasting).where(done)
    general = _arrival(test, generalise, lasting).where(done)
    delay = general - fitted.where(np.isfinite(general), 0)
    found = {
        "fit_step": fitted,
        "generalise_step": general,
        "delay_steps": delay,
        "time_to_fit": _over_runs(_median, fitted).clip(min=0),
        "time_to_generalise": _over_runs(_median, general).clip(min=0),
        "delay": _over_runs(_median, delay),
        "stall_share": _over_runs(proportion, (~(last >= generalise)).where(done)),
        "runs": done.sum("run"),
        "never_fit": (fitted == np.inf).sum("run"),
        "never_generalise": (general == np.inf).sum("run"),
        "diverged": result.get("diverged", xr.zeros_like(done)).sum("run"),
    }
    for name, values in found.items():
        values.attrs = {"description": _DESCRIPTIONS[name]}
    attrs = {"fit": fit, "generalise": generalise, "lasting": int(lasting)}
    return xr.Dataset(found, {"bound": ["estimate", "low", "high"]}, attrs)
