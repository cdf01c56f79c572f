"""Which steps of a run are recorded."""

import math
from typing import Any

import numpy as np

from .settings import read, refuse


def recorded_steps(steps: Any, record: Any = None) -> list[int]:
    """``record`` in order and without repeats; by default ten steps a decade, from 0 to the last.

    >>> recorded_steps(15)
    [0, 1, 2, 3, 4, 5, 6, 8, 10, 12, 15]
    """
    steps, record = read("steps", steps), read("record", record)
    if record is None:
        if steps == 0:
            return [0]
        spaced = np.geomspace(1, steps, math.ceil(10 * math.log10(steps)) + 1)
        record = [0, *np.rint(spaced).astype(int).tolist()]
    if max(record) > steps:
        raise refuse("record", max(record), f"is past steps={steps}; raise steps or drop it")
    return sorted(set(record))
