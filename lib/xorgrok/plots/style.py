"""One look for each concept, in colours that colour-blind readers can tell apart."""

import io
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

P = ParamSpec("P")
R = TypeVar("R")

STYLE = Path(__file__).with_name("xorgrok.mplstyle")
CLUSTER_COLOURS = ("#0072B2", "#56B4E9", "#D55E00", "#E69F00")
CLUSTER_LABELS = (r"$+\mu_1$", r"$-\mu_1$", r"$+\mu_2$", r"$-\mu_2$")
POSITIVE, NEGATIVE = CLUSTER_COLOURS[0], CLUSTER_COLOURS[2]
TRAIN: dict[str, Any] = {"color": "#009E73", "linestyle": "--"}
TEST: dict[str, Any] = {"color": "#AA3377", "linestyle": "-"}
GUIDE: dict[str, Any] = {"color": "0.45", "linestyle": ":", "linewidth": 1.2}
"""For bounds, chance levels and predictions."""
SIGN_MAP = LinearSegmentedColormap.from_list("sign", ["#EDB183", "#FFFFFF", "#8CBFDC"])


def styled(function: Callable[P, R]) -> Callable[P, R]:
    """Run a drawing function in the project's style, and leave the user's own as it was."""

    @wraps(function)
    def in_style(*args: P.args, **kwargs: P.kwargs) -> R:
        with mpl.rc_context(fname=STYLE):
            return function(*args, **kwargs)

    return in_style


@styled
def panels(
    columns: int = 1, rows: int = 1, height: float = 3.1, **options: Any
) -> tuple[Figure, Any]:
    """A page-wide figure that pyplot does not track, and its axes. ``height`` is of one row."""
    figure = Figure(figsize=(6.0 if columns == 1 else 8.6, height * rows))
    return figure, figure.subplots(rows, columns, **options)


def shades(count: int) -> Any:
    """Colours for the ordered values of a setting, dark to light."""
    return mpl.colormaps["viridis"](np.linspace(0, 0.85, count))


def axes_or_new(ax: Axes | None) -> Axes:
    """``ax``, or the axes of a new pyplot figure."""
    if ax is None:
        from matplotlib import pyplot

        return pyplot.subplots(figsize=(6, 3.4))[1]
    return ax


@styled
def render(figure: Figure, kind: str = "png", dpi: float = 150) -> bytes:
    """The bytes of a figure's file."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=dpi)
    return buffer.getvalue()
