"""Curves over training, with their spread over runs."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal

import numpy as np
import xarray as xr
from matplotlib import rcParams, rcsetup
from matplotlib.axes import Axes

from ..controls import BAYES, bayes_error
from ..core.arrays import Array
from ..errors import ResultWarning, SettingsError, refuse
from ..results.origins import configs, origins
from ..results.selection import check_result, overflowed, pooled, unstacked
from ..results.summaries import over_runs
from ..settings.values import WORD, reader
from ..stats import median
from .scales import place, value_names
from .steps import step_axis
from .style import GUIDE, TEST, TRAIN, as_text, axes_or_new, styled

_BANDS = {"percentile": "10th to 90th percentile", "confidence": "95% interval of the median"}
_read_band = reader(Annotated[Literal["percentile", "confidence"], WORD])


def _one_curve_a_run(values: xr.DataArray) -> xr.DataArray:
    """``values`` with dims (run, x), in the order of x, and without steps at which all are NaN."""
    if not isinstance(values, xr.DataArray):
        raise SettingsError(f"cannot draw this {type(values).__name__}; pass one of its variables")
    values = unstacked(values)
    others = [dim for dim in values.dims if dim != "run"]
    along = [dim for dim in others if values.sizes[dim] != 1] or others[-1:]
    if len(along) != 1:
        raise SettingsError(f"cannot draw dims {values.dims}; select one curve a run with .sel")
    values = values.squeeze([dim for dim in others if dim not in along])
    values = values if "run" in values.dims else values.expand_dims("run")
    values = values.assign_coords({along[0]: values[along[0]]})
    if values[along[0]].dtype.kind in "fiu":
        values = values.sortby(along[0])
    values = values.transpose("run", ...)
    return values.dropna("step", how="all") if along == ["step"] else values


def note_overflow(results: Iterable[xr.Dataset], ax: Axes) -> None:
    """Say so on the axes if some runs overflowed, since what is drawn then leaves them out."""
    if lost := sum(int(overflowed(result).sum()) for result in results):
        says = f"leaves out {lost:,} run{'s' * (lost > 1)} after overflow"
        ax.text(0.02, 0.97, says, fontsize=8, va="top", transform=ax.transAxes)


def _mark_infinite(ax: Axes, x: Any, value: Array, low: Array, high: Array, **look: Any) -> None:
    """An arrow to the edge for each infinite end, and a triangle there for each infinite value."""
    arrow, to_edge = {"arrowstyle": "->", "shrinkA": 0, **look}, ("data", "axes fraction")
    for at, *estimate in zip(x, value, low, high, strict=True):
        finite = [each for each in estimate if np.isfinite(each)]
        for edge, end, marker in ((0, -np.inf, "v"), (1, np.inf, "^")):
            if end == estimate[0]:
                where: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "clip_on": False}
                ax.plot([at], [edge], marker, label="_infinite", scaley=False, **where | look)
            if end in estimate and (finite or -end in estimate):
                start, units = ((at, finite[0]), "data") if finite else ((at, 0.5), to_edge)
                ax.annotate("", (at, edge), start, to_edge, units, arrowprops=arrow)
                ax.update_datalim([(ax.convert_xunits(at), each) for each in finite])
                ax.margins(y=0.15)


@styled
def spread(
    values: xr.DataArray, ax: Axes | None = None, band: str = "percentile", **line: Any
) -> Axes:
    """The median over ``run`` along the one other dim, in a band.

    The ``percentile`` band runs from the 10th to the 90th percentile of the runs, and shows how
    they differ. The ``confidence`` band is an exact 95% interval of the median, and shows how well
    they fix it. So that step 0 shows on a log axis, step t is drawn at the coordinate t + 1, and
    the ticks give t. A cross marks each step by which a run has ended early. An arrow to the edge
    marks an infinite end of the band. Other keywords go to the line.
    """
    band, values = _read_band("band", band), _one_curve_a_run(values)
    ax, along = axes_or_new(ax), values.dims[1]
    x = (
        values["step"].values + 1
        if along == "step"
        else place(ax.xaxis, along, values[along].values)
    )
    method: Any = "nearest" if np.isinf(values).any() else "linear"
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # At an x with no run.
        levels = np.nanquantile(values.values * 1.0, [0.1, 0.5, 0.9], axis=0, method=method)
    low, middle, high = levels.reshape(3, -1)
    if band == "confidence" and values.size:
        _, low, high = over_runs(median, values * 1.0).values.T
        if (runs := int(values.count("run").min())) < 6:
            says = f"A 95% interval of a median takes six runs, so {runs} get no band. Raise runs."
            warnings.warn(says, ResultWarning, stacklevel=3)
    there = np.pad(np.isfinite(middle), 1)  # A point with no neighbour makes no line.
    line.setdefault("marker", "o" if (there[1:-1] & ~there[2:] & ~there[:-2]).any() else None)
    colour = ax.plot(x, middle, **line)[0].get_color()
    label = f"_{line.get('label', values.name)}, {_BANDS[band]}"
    lower, upper = (np.where(np.isinf(end), middle, end) for end in (low, high))
    ax.fill_between(x, lower, upper, color=colour, alpha=0.18, linewidth=0, label=label)
    some = slice(None, None, -1 - len(x) // 5 * (along == "step"))  # Steps are too close for all.
    _mark_infinite(ax, x[some], middle[some], low[some], high[some], color=colour, alpha=0.5)
    if along == "step":
        present = values.notnull().values
        ended = (np.logical_or.accumulate(present, axis=1) & ~present).any(axis=0)
        if ended.any():
            ax.scatter(x[ended], middle[ended], marker="x", color=colour, label="_fewer runs")
        step_axis(ax)
    return ax


@styled
def estimates(x: Any, values: Iterable[Any], ax: Axes | None = None, **look: Any) -> Axes:
    """Estimates from :mod:`xorgrok.stats` against x, each with its interval as an error bar.

    An arrow to the edge marks an infinite end, and a triangle at the edge an infinite estimate.
    """
    ax = axes_or_new(ax)
    value, low, high = np.array(list(values), dtype=float).reshape(-1, 3).T
    with np.errstate(invalid="ignore"):
        lengths = np.nan_to_num(np.abs([value - low, high - value]), posinf=0)
    style: dict[str, Any] = {"marker": "o", "capsize": 2} | look
    bars = ax.errorbar(x, np.where(np.isinf(value), np.nan, value), lengths, **style)
    _mark_infinite(ax, np.atleast_1d(x), value, low, high, color=bars[0].get_color())
    return ax


def _chance(result: xr.Dataset) -> float | None:
    """The accuracy of always predicting the commoner class, unless the result has lost it."""
    if "chance" in result:
        return float(result["chance"].mean())
    is_own = result.attrs.get("data_source") == "own" or result.attrs.get("format") == "xorgrok-fit"
    return None if is_own or origins(result)["data"].any() else 0.5


@styled
def accuracy(result: xr.Dataset, ax: Axes | None = None, legend: bool = True) -> Axes:
    """Train and test accuracy as in Figure 1, with chance marked.

    ``result`` comes from :func:`xorgrok.simulate`, or is one point of a sweep, or the ``history``
    of a fitted network. Chance is the accuracy of always predicting the commoner class. The best
    possible accuracy is marked too where it is known.

    >>> import xorgrok as xg
    >>> result = xg.simulate(xg.Config(n=40, width=50), steps=10, runs=3)
    >>> xg.plots.accuracy(result).get_ylabel()
    'accuracy'
    """
    result, looks = check_result(result), {"train": TRAIN, "test": TEST}
    names = [name for name in looks if f"{name}_accuracy" in result] or ["test"]
    curves = {k: _one_curve_a_run(pooled(result, f"{k}_accuracy", ("step",))) for k in names}
    ax, lowest = axes_or_new(ax), 0.35
    for name, values in curves.items():
        spread(values, ax, label=name, zorder=3 + (name == "train"), **looks[name])
        lowest = min(lowest, np.nanquantile(values, 0.1, axis=0).min(initial=1) - 0.02)
    note_overflow([result], ax)
    if (chance := _chance(result)) is not None:
        ax.axhline(chance, label="chance", **GUIDE)
    errors = {np.nan if BAYES.lacks(each) else bayes_error(each) for each in configs(result)}
    if len(errors) == 1 and np.nan not in errors and not origins(result)["data"].any():
        ax.axhline(1 - errors.pop(), label="best possible", color=GUIDE["color"], linewidth=0.7)
    ax.set(ylabel="accuracy", ylim=(lowest, 1.03))
    if legend:
        ax.legend(loc="lower right", ncols=2, columnspacing=1, borderaxespad=0.1)
    return ax


@styled
def compare(
    results: Mapping[Any, xr.Dataset] | Sequence[xr.Dataset],
    ax: Axes | None = None,
    variable: str = "test_accuracy",
    band: str = "percentile",
) -> Axes:
    """One variable of several results against the step, each as :func:`spread` draws it.

    ``results`` maps a label to each result, point of a sweep or history. A list is numbered.

    >>> import xorgrok as xg
    >>> small = xg.Config(n=40, width=50)
    >>> results = {leak: xg.simulate(small.replace(leak=leak), 9, 6) for leak in (0, 0.5)}
    >>> [line.get_label() for line in compare(results, band="confidence").lines]
    ['0', '0.5']
    """
    if isinstance(results, list | tuple):
        results = dict(enumerate(results, start=1))
    if isinstance(results, xr.Dataset) or not isinstance(results, Mapping) or not results:
        raise refuse("results", results, "must map a label to each result, as in {'ReLU': result}")
    band = _read_band("band", band)
    curves = {k: _one_curve_a_run(pooled(each, variable, ("step",))) for k, each in results.items()}
    ax = axes_or_new(ax)
    looks = rcsetup.cycler(linestyle=["-", "--", ":"]) * rcParams["axes.prop_cycle"]
    names = value_names("", np.fromiter(curves, object))
    for name, values, look in zip(names, curves.values(), looks(), strict=False):
        spread(values, ax, band, label=name, **look)
    note_overflow(results.values(), ax)
    counts = sorted(
        {int(values.notnull().any(values.dims[1:]).sum()) for values in curves.values()}
    )
    runs = f"{counts[0]} to {counts[-1]}" if counts[1:] else counts[0]
    ax.set_ylabel(as_text(variable).replace("_", " "))
    title = None if counts == [1] else f"median of {runs} runs, and {_BANDS[band]}"
    above: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1)}
    ax.legend(title=title, title_fontsize=8, ncols=min(len(curves), 3), **above)
    return ax
