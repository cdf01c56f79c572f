"""Classifiers to compare the network with, on the same data."""

import math
from typing import Any

from scipy.special import ndtr

from .config import Config, check_config
from .data import Array, Sample


def linear(data: Sample, x: Any) -> Array:
    """The linear classifier (4.3) at x, shape (count, d): ``lr/(8n) <sum_i y_i x_i, x>``."""
    return x @ (data.y @ data.x) * (data.config.lr / (8 * data.config.n))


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
