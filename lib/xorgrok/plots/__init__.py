"""Drawing. Each function takes what was computed and an optional ``ax``, and returns the axes."""

from .comparisons import against_linear, agreement, cosines
from .curves import accuracy, spread
from .plane import clusters, decision, histogram, neurons
from .style import (
    CLUSTER_COLOURS,
    CLUSTER_LABELS,
    GUIDE,
    NEGATIVE,
    POSITIVE,
    TEST,
    TRAIN,
    panels,
    shades,
)

__all__ = [
    "CLUSTER_COLOURS",
    "CLUSTER_LABELS",
    "GUIDE",
    "NEGATIVE",
    "POSITIVE",
    "TEST",
    "TRAIN",
    "accuracy",
    "against_linear",
    "agreement",
    "clusters",
    "cosines",
    "decision",
    "histogram",
    "neurons",
    "panels",
    "shades",
    "spread",
]
