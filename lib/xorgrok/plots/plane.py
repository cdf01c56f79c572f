"""Data, decisions and neurons in the plane of the two means."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from ..data import Array, Sample
from ..errors import SettingsError
from ..network import Network
from ..runs import Run
from .style import (
    CLUSTER_COLOURS,
    CLUSTER_LABELS,
    NEGATIVE,
    POSITIVE,
    SIGN_MAP,
    axes_or_new,
    styled,
)


def _reach(data: Sample) -> float:
    return 1.3 * data.config.mu + 3


@styled
def clusters(data: Sample, ax: Axes | None = None) -> Axes:
    """The training points in the plane of the means, with a cross on each flipped label."""
    ax = axes_or_new(ax)
    for index, (colour, label) in enumerate(zip(CLUSTER_COLOURS, CLUSTER_LABELS, strict=True)):
        along, across = data.x[data.cluster == index, :2].T
        ax.scatter(along, across, s=9, color=colour, lw=0, label=label)
    along, across = data.x[data.flipped, :2].T
    ax.scatter(along, across, s=12, color="k", marker="x", lw=0.7, label="flipped")
    limits = (-_reach(data), _reach(data))
    ax.set(xlim=limits, ylim=limits, aspect="equal", xlabel="$x_1$", ylabel="$x_2$")
    return ax


@styled
def decision(run: Run, net: Network, ax: Axes | None = None, cells: int = 41) -> Axes:
    """The data over a heat map of P(f > 0) under the noise off the plane, blue where it is 1.

    The black line is the boundary without that noise, which alone would mislead.
    """
    ax = axes_or_new(ax)
    side = np.linspace(-1, 1, cells) * _reach(run.data)
    grid = np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2)
    share = run.positive_share(net, grid).reshape(cells, cells)
    ax.pcolormesh(
        side, side, share, cmap=SIGN_MAP, vmin=0, vmax=1, rasterized=True, label="_P(f > 0)"
    )
    weights = net.plane_weights
    noiseless = np.array(
        [np.maximum(row @ weights.T, 0) @ net.outer for row in np.split(grid, cells)]
    )
    if noiseless.min() < 0 < noiseless.max():
        scaled = noiseless / abs(noiseless).max()
        ax.contour(side, side, scaled, levels=[0], colors="k", linewidths=1)
    return clusters(run.data, ax)


def _unit(values: Array) -> tuple[float, str]:
    exponent = int(np.floor(np.log10(abs(values).max() or 1.0)))
    return 10.0**exponent, f" / $10^{{{exponent}}}$" if exponent else ""


@styled
def neurons(run: Run, net: Network, ax: Axes | None = None) -> Axes:
    """Each neuron's inner products with the two means, coloured by the sign of its a_j."""
    ax = axes_or_new(ax)
    projections = run.projections(net)
    unit, suffix = _unit(projections)
    for sign, colour, label in ((1, POSITIVE, "$a_j > 0$"), (-1, NEGATIVE, "$a_j < 0$")):
        points = projections[sign * run.data.a > 0] / unit
        ax.scatter(points[:, 0], points[:, 1], s=6, color=colour, alpha=0.5, lw=0, label=label)
    reach = 1.1 * (abs(projections).max() / unit or 1.0)
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    ax.set_xlabel(rf"$\langle w_j, \mu_1\rangle${suffix}")
    ax.set_ylabel(rf"$\langle w_j, \mu_2\rangle${suffix}")
    return ax


@styled
def histogram(result: xr.Dataset, step: int, mean: str = "mu1", ax: Axes | None = None) -> Axes:
    """Positive neurons' inner products with ``mu1`` or ``mu2``, pooled over runs (Figures 3, 4).

    Both means get the same bins at one step, so that their histograms can be compared.
    """
    if "projection" not in result:
        raise SettingsError("this result has no projections; simulate with keep='projections'")
    ax = axes_or_new(ax)
    both = result["projection"].sel(step=step)
    unit, suffix = _unit(both.values)
    pooled = both.sel(mean=mean).values[result["neuron_sign"].values > 0] / unit
    bins = np.linspace(-1, 1, 62) * (float(abs(both).max()) / unit or 1.0)
    counts = np.histogram(pooled, bins)[0] / max(pooled.size, 1)
    ax.stairs(counts, bins, fill=True, color=POSITIVE if mean == "mu1" else NEGATIVE, label=mean)
    ax.set_xlabel(rf"$\langle w_j, \mu_{mean[-1]}\rangle${suffix}")
    return ax
