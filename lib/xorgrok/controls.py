"""Classifiers to compare the network with, on the same data."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtr

from .config import Config, check_config
from .data import Array, Sample
from .limits import require_memory
from .settings import read, refuse

if TYPE_CHECKING:
    import pandas as pd

    from .runs import Run


def linear(data: Sample, x: Any) -> Array:
    """The linear classifier (4.3) at x, shape (count, d): ``lr/(8n) <sum_i y_i x_i, x>``."""
    return x @ (data.y @ data.x) * (data.config.lr / (8 * data.config.n))


def tangent_kernel(data: Sample, x: Any, remainder: Array | None = None) -> Array:
    """The first layer's tangent kernel at initialisation, between x and the training points.

    Entry (k, i) of the result, of shape (count, n), is the inner product of the gradients of f at
    x_k and x_i: ``<x_k, x_i>`` times the share of neurons that both activate. For test points of
    a reduced sample, pass their ``remainder`` too.

    >>> import xorgrok as xg
    >>> data = xg.sample(Config(n=8, width=20))
    >>> tangent_kernel(data, data.x[:3]).shape
    (3, 8)
    """
    active = data.w0 @ np.transpose(x) + (0 if remainder is None else remainder) > 0
    return (x @ data.x.T) * ((active.T * data.a**2) @ (data.w0 @ data.x.T > 0))


def bayes(data: Sample, x: Any) -> Array:
    """The best rule at x, shape (count, d): ``|<x, mu1>| - |<x, mu2>|``, whose sign is the class.

    >>> import xorgrok as xg
    >>> data = xg.sample(Config(n=8, width=20))
    >>> np.sign(bayes(data, data.centres))
    array([ 1.,  1., -1., -1.])
    """
    along = abs(np.asarray(x)[:, :2] @ data.centres[::2].T)
    return along[:, 0] - along[:, 1]


def bayes_error(config: Config) -> float:
    """The least clean test error that any classifier can have.

    The best rule predicts the sign of ``<x, mu1 + mu2> <x, mu1 - mu2>``. Those two directions
    are orthogonal at any angle, so the rule errs when noise flips exactly one of the factors.

    >>> f"{bayes_error(Config(mu_norm=2)):.4f}"
    '0.1449'
    """
    half = math.radians(check_config(config).angle) / 2
    q, r = ndtr(-config.mu * math.cos(half)), ndtr(-config.mu * math.sin(half))
    return float(q * (1 - r) + r * (1 - q))


def score(run: "Run", n_test: int = 200) -> "pd.DataFrame":
    """Train and test accuracy of each control, on the very points that ``run`` uses.

    The rows are ``linear``, ``tangent_kernel`` and ``bayes``. The kernel's classifier is the
    least-squares fit of least norm to the training labels.

    >>> import xorgrok as xg
    >>> table = score(xg.replay(Config()))
    >>> float(table.loc["linear", "train_accuracy"]), float(table.loc["bayes", "test_accuracy"])
    (1.0, 1.0)
    """
    import pandas as pd

    if not isinstance(data := getattr(run, "data", None), Sample):
        raise refuse("run", run, "must be a Run, as in xorgrok.replay(config)")
    require_memory(6.0 * len(data.y) ** 2, f"the tangent kernel of n={len(data.y)} points", "n")
    dual = np.linalg.lstsq(tangent_kernel(data, data.x), data.y)[0]

    def hits(x: Array, y: Array, remainder: Array | None = None) -> Array:
        outputs = linear(data, x), tangent_kernel(data, x, remainder) @ dual, bayes(data, x)
        return (y * np.stack(outputs) > 0).sum(axis=1)

    n_test = read("n_test", n_test)
    test = sum(hits(t.x, t.y, t.remainder) for t in run.held_out(n_test))
    columns = {"train_accuracy": hits(data.x, data.y) / len(data.y), "test_accuracy": test / n_test}
    return pd.DataFrame(columns, index=["linear", "tangent_kernel", "bayes"])
