"""One quantity measured in one run, beside the bound that the paper gives it."""

import operator
from typing import Any, NamedTuple

import numpy as np

RELATIONS = {"<=": operator.le, "<": operator.lt, ">=": operator.ge, ">": operator.gt}


class Reading(NamedTuple):
    """``measured relation bound``, or only ``measured`` where the paper hides a constant.

    Attributes:
        size: How many things (``over``) the quantity ranges over. With none, nothing is claimed.
        trivial: Whether every possible value would meet the bound.
        limit: "<" or ">" if the test points only show that the value is below or above this one.
    """

    quantity: str
    measured: float
    relation: str = ""
    bound: float = np.nan
    size: int = 1
    over: str = ""
    trivial: bool = False
    limit: str = ""

    @property
    def vacuous(self) -> bool:
        """Whether the statement says nothing about this run."""
        return self.size == 0 or self.trivial

    @property
    def holds(self) -> bool:
        """Whether the run does not contradict it."""
        if self.vacuous or not self.relation:
            return True
        return bool(RELATIONS[self.relation](self.measured, self.bound))

    @property
    def slack(self) -> float:
        """How far inside its bound the value is, from -1 to 1; without a bound, the value."""
        if not self.relation:
            return self.measured
        room = (self.measured - self.bound) * (1 if ">" in self.relation else -1)
        return room / (abs(self.measured) + abs(self.bound) or 1.0)


Readings = dict[str, list[Reading]]
"""For each statement's id, one reading for each of its inequalities."""


def every(
    quantity: str, values: Any, relation: str, bound: float, over: str, trivial: bool = False
) -> Reading:
    """The reading of "all ``values`` meet the bound": the worst of them."""
    values = np.asarray(values, dtype=float)
    worst = (values.min() if ">" in relation else values.max()) if values.size else np.nan
    return Reading(quantity, float(worst), relation, float(bound), values.size, over, trivial)
