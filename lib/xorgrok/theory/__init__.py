"""The paper's assumptions, lemmas and theorems, as measurements."""

from .counts import Counts
from .regime import EPSILON, assumptions, horizon, theorem_regime
from .report import Report, claims, describe
from .trajectory import normalised_margins

__all__ = [
    "EPSILON",
    "Counts",
    "Report",
    "assumptions",
    "claims",
    "describe",
    "horizon",
    "normalised_margins",
    "theorem_regime",
]
