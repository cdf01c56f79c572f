"""A sweep's numbers in memory: filled a run at a time, and turned into a Dataset."""

import itertools
import math
from collections import Counter, defaultdict
from typing import Any

import numpy as np
import xarray as xr

from .._runtime.memory import require_memory
from ..core.arrays import Array
from ..errors import SettingsError
from ..experiment import cost
from ..experiment.plan import Plan
from ..results.attributes import as_attributes, stamp
from ..results.cautions import NEEDED, cautions
from ..results.layout import dim_sizes, laid_out
from ..results.origins import origin_variable
from ..results.variables import LOSS_AS_AXIS
from ..settings import Config
from .grid import Axes, Point, changing, label, ordered, side_effects

Cell = tuple[Point, int]
"""A point of the grid, and a run there."""
Found = dict[str, Array]
"""The variables of one run."""
_MARKS = {
    "done": "whether the run has been computed; if not, its numbers are NaN",
    "diverged": "whether the run overflowed float64; from then on its numbers are NaN",
}


class Table:
    """The runs found so far, and the settings of every point that is asked for or stored."""

    def __init__(self, plan: Plan, names: list[str], configs: dict[Point, Config], runs: int):
        self.plan, self.names, self.configs, self.runs = plan, names, configs, runs
        self.found: dict[Cell, dict[str, Array]] = {}
        self._shapes: dict[str, dict[Point, tuple[int, ...]]] = defaultdict(dict)
        self.header: dict[str, Any] = plan.attributes() | {
            "keep": " ".join(plan.keep),
            "measure": " ".join(sorted(plan.measures)),
        }
        self.require_room()

    def axes(self, configs: dict[Point, Config]) -> Axes:
        """The least grid that holds these points."""
        return {name: ordered(name, (p[i] for p in configs)) for i, name in enumerate(self.names)}

    def require_room(self) -> None:
        """Refuse a result that would not fit in memory."""
        count = self.runs * math.prod(map(len, self.axes(self.configs).values()))
        what = f"keeping {count:,} runs at {len(self.plan.record)} recorded steps"
        each = cost.kept_floats(self.plan, self.configs.values())
        require_memory(3 * count * each, what, "runs, record, keep or the grid's size")

    def put(self, cell: Cell, found: dict[str, Array]) -> None:
        """Keep one run. A measure may differ in length from point to point, as n does."""
        if not self.found:
            cost.require_room_for_measures(self.plan, found, self.runs * len(self.configs))
        for name in self.plan.measures.keys() & found.keys():
            shapes, shape = self._shapes[name], found[name].shape[1:]
            here, first = shapes.setdefault(cell[0], shape), next(iter(shapes.values()))
            if shape != here or len(shape) != len(first):
                raise SettingsError(
                    f"measure {name!r} changes its shape, from {first if shape == here else here} "
                    f"to {shape} at {label(self.names, cell[0])}; only its lengths may differ, and "
                    "only from point to point"
                )
        self.found[cell] = found

    def dataset(self, base: Config, configs: dict[Point, Config], runs: int) -> xr.Dataset:
        """Some points' first runs. What varies over them is a coordinate, the rest an attribute."""
        axes, plan = self.axes(configs), self.plan
        grid, dims = tuple(map(len, axes.values())), (*axes, "run")
        points = dict(zip(itertools.product(*axes.values()), np.ndindex(grid), strict=True))
        cells = {(p, k): (*points[p], k) for p, k in self.found if p in configs and k < runs}

        sizes, arrays = dim_sizes(configs.values(), plan.record), {}
        marks = {name: np.zeros((*grid, runs), dtype=bool) for name in _MARKS}
        rows, asked = np.full((*grid, runs), -1), [point for point in points if point in configs]
        row_of = {point: row for row, point in enumerate(asked)}
        for cell, index in cells.items():
            diverged = bool(self.found[cell]["diverged"])
            marks["done"][index], marks["diverged"][index] = True, diverged
            rows[index] = row_of[cell[0]]
        for name in (*plan.variables, *plan.measures):
            parts = {i: self.found[c][name] for c, i in cells.items() if name in self.found[c]}
            if name in plan.variables:
                shape = tuple(sizes[dim] for dim in plan.variables[name].dims)
            else:
                own = zip(*(part.shape[1:] for part in parts.values()), strict=True)
                shape = (sizes["step"], *map(max, own))
            # What is short, for a smaller n or an early end, stays padded with NaN.
            arrays[name] = np.full((*grid, runs, *shape), np.nan)
            for index, part in parts.items():
                where = index if part.shape == shape else (*index, *map(slice, part.shape))
                arrays[name][where] = part
        variables, coords = laid_out(arrays, dims, plan.record, plan.measures)
        variables |= {k: (dims, marks[k], {"description": says}) for k, says in _MARKS.items()}
        origins = [plan.origin(configs[point]) for point in asked]
        variables |= origin_variable(dims, origins, rows, np.arange(runs))

        summaries = {point: plan.summary(configs[point]) for point in asked}
        labels = {k: [np.nan if v is None else v for v in axis] for k, axis in axes.items()}
        coords = labels | coords
        first = summaries[asked[0]]
        for name in changing(list(summaries.values())):
            kind, absent = (object, "") if isinstance(first.get(name), str) else (float, None)
            values = np.array([summaries.get(p, {}).get(name, absent) for p in points], dtype=kind)
            coords.setdefault(name, (dims[:-1], values.reshape(grid)))
        if "loss" in coords:
            variables = {LOSS_AS_AXIS if k == "loss" else k: v for k, v in variables.items()}

        attrs = stamp("sweep") | {"config": base.model_dump_json()}
        attrs |= as_attributes({k: v for k, v in first.items() if k not in coords}) | self.header
        attrs |= {"axes": " ".join(axes), "also_changes": side_effects(axes, [*summaries.values()])}
        samplings = {origin.sampling for origin in origins}
        attrs["sampling"] = samplings.pop() if len(samplings) == 1 else "auto"
        attrs |= {"runs": runs, "diverged_runs": int(marks["diverged"].sum())}
        attrs["warnings"] = "\n".join(self._cautions(sorted(cells, key=cells.__getitem__)))
        return xr.Dataset(variables, coords, attrs)

    def _cautions(self, cells: list[Cell]) -> list[str]:
        """Each kind of caution once: at its first point, with a count of the others."""
        by_point = defaultdict(list)
        for cell in cells:
            by_point[cell[0]].append(self.found[cell])
        first: dict[str, str] = {}
        counts: Counter[str] = Counter()
        for point, runs in by_point.items():
            found, finite = {}, [run for run in runs if not run["diverged"]]
            if failed := len(runs) - len(finite):
                says = f"Training overflowed in {failed} runs, which are marked as diverged."
                found["overflow"] = says
            if finite:
                arrays = {k: np.array([run[k] for run in finite]) for k in NEEDED if k in finite[0]}
                found |= cautions(arrays, self.configs[point])
            for kind, sentence in found.items():
                if kind not in first:
                    clause = sentence[0].lower() + sentence[1:]
                    first[kind] = f"At {label(self.names, point)}, {clause}"
                counts[kind] += 1
        more = {
            k: f" Likewise at {n - 1:,} more of the points." for k, n in counts.items() if n > 1
        }
        return [text + more.get(kind, "") for kind, text in first.items()]
