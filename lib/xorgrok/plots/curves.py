"""Curves over training, with their spread over runs."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from ..errors import SettingsError
from .style import GUIDE, TEST, TRAIN, axes_or_new, styled

STEP_LABEL = "step $t$ + 1"


@styled
def spread(values: xr.DataArray, ax: Axes | None = None, **line: Any) -> Axes:
    """The median over ``run`` along the one other dim, in a band from the 10th to 90th percentile.

    Steps are drawn at t + 1 on a log axis, as in the paper, so that step 0 shows. Other keywords
    go to the line.
    """
    ax = axes_or_new(ax)
    others = [dim for dim in values.dims if dim != "run"]
    if len(others) != 1:
        raise SettingsError(f"cannot draw dims {values.dims}; select one curve a run with .sel")
    values = values.transpose("run", ...).dropna(others[0], how="all")
    x = values[others[0]].values + (others[0] == "step")
    low, middle, high = np.nanquantile(values.values, [0.1, 0.5, 0.9], axis=0).reshape(3, -1)
    line.setdefault("marker", "o" if len(x) == 1 else None)
    (drawn,) = ax.plot(x, middle, **line)
    band = f"_{line.get('label', values.name)}, 10th to 90th percentile"
    ax.fill_between(x, low, high, color=drawn.get_color(), alpha=0.18, linewidth=0, label=band)
    if others[0] == "step":
        ax.set(xscale="log", xlabel=STEP_LABEL)
    return ax


@styled
def accuracy(result: xr.Dataset, ax: Axes | None = None, legend: bool = True) -> Axes:
    """Train and test accuracy as in Figure 1, with chance and the best possible accuracy marked.

    ``result`` comes from :func:`xorgrok.simulate`, or is the ``history`` of a fitted network.

    >>> import xorgrok as xg
    >>> result = xg.simulate(xg.Config(n=40, width=50), steps=10, runs=3)
    >>> xg.plots.accuracy(result).get_ylabel()
    'accuracy'
    """
    from ..controls import bayes_error
    from ..results import config_of

    ax = axes_or_new(ax)
    runs = result if "run" in result.dims else result.expand_dims("run")
    lowest = 0.35
    for name, look in (("train", TRAIN), ("test", TEST)):
        if (values := runs.get(f"{name}_accuracy")) is not None:
            spread(values, ax, label=name, zorder=3 + (name == "train"), **look)
            lowest = min(lowest, float(values.quantile(0.1, "run").min()) - 0.02)
    ax.axhline(0.5, label="chance", **GUIDE)
    if "config" in result.attrs:
        best = 1 - bayes_error(config_of(result))
        ax.axhline(best, label="best possible", color=GUIDE["color"], linewidth=0.7)
    ax.set(ylabel="accuracy", ylim=(lowest, 1.03))
    if legend:
        ax.legend(loc="lower right", ncols=2, columnspacing=1, borderaxespad=0.1)
    return ax
