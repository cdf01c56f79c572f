"""A sweep's numbers in memory: filled a run at a time, and turned into a Dataset."""

import itertools
import json
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..config import Config
from ..data import CLUSTERS, Array
from ..engines import ENGINES
from ..limits import require_memory
from ..measures import DESCRIPTIONS
from ..results import cautions, stamp
from ..simulation import Plan, dims_of
from .grid import Axes, Point, changing, label, side_effects

if TYPE_CHECKING:
    import xarray as xr

_MARKS = {
    "done": "whether the run has been computed; if not, its numbers are NaN",
    "diverged": "whether the run overflowed float64; from then on its numbers are NaN",
}
_OPTIONAL = {
    "margins": {"margin", "weight_norm", "point_cluster", "point_flipped"},
    "projections": {"projection", "neuron_sign"},
}


def variable_names(keep: tuple[str, ...]) -> list[str]:
    """What a run measures. It is known beforehand, since a run that diverges may report nothing."""
    left_out = {name for kind, names in _OPTIONAL.items() if kind not in keep for name in names}
    return [name for name in DESCRIPTIONS if name not in left_out]


def header(plan: Plan, axes: Axes) -> dict[str, Any]:
    """What all the runs of one file have in common, as attributes."""
    shared = {name: getattr(plan, name) for name in ("steps", "seed", "n_test", "engine")}
    return shared | {"sampling": plan.sampling, "keep": " ".join(plan.keep), "axes": " ".join(axes)}


def stored_points(result: "xr.Dataset", names: list[str]) -> Iterator[tuple[Any, Point, Config]]:
    """The index, values and settings of each point at which a sweep has a run."""
    values = [[None if v != v else v for v in result[name].values.tolist()] for name in names]
    configs = result["point_config"].transpose(*names).values
    for index in np.argwhere(result["done"].any("run").transpose(*names).values):
        point = tuple(axis[i] for axis, i in zip(values, index, strict=True))
        yield tuple(index), point, Config(**json.loads(configs[tuple(index)]))


class Table:
    """One float array for each variable, NaN until a run is put there."""

    def __init__(self, plan: Plan, axes: Axes, configs: dict[Point, Config], runs: int) -> None:
        self.plan, self.axes, self.configs = plan, axes, configs
        self._places = [{value: i for i, value in enumerate(axis)} for axis in axes.values()]
        shape = (*map(len, axes.values()), runs)
        n, width = (max(getattr(c, name) for c in configs.values()) for name in ("n", "width"))
        each = replace(plan, config=Config(n=n, width=width)).result_floats()
        what = f"keeping {math.prod(shape):,} runs at {len(plan.record)} recorded steps"
        require_memory(3 * math.prod(shape) * each, what, "runs, record, keep or the grid's size")
        sizes = {"step": len(plan.record), "point": n, "neuron": width, "mean": 2}
        sizes |= {"cluster": len(CLUSTERS), "engine": len(ENGINES)}
        self.done, self.diverged = np.zeros(shape, dtype=bool), np.zeros(shape, dtype=bool)
        self._arrays = {
            name: np.full((*shape, *(sizes[dim] for dim in dims_of(name))), np.nan)
            for name in variable_names(plan.keep)
        }

    def index(self, point: Point) -> tuple[int, ...]:
        """Where a point lies along each axis."""
        return tuple(places[value] for places, value in zip(self._places, point, strict=True))

    def put(self, point: Point, run: int, found: dict[str, Array]) -> None:
        """Keep one run. Arrays that are short, for a smaller n or an early end, stay NaN-padded."""
        where = (*self.index(point), run)
        for name in found.keys() & self._arrays.keys():
            filled: Any = (*where, *map(slice, np.shape(found[name])))
            self._arrays[name][filled] = found[name]
        self.done[where], self.diverged[where] = True, found["diverged"]

    def absorb(self, result: "xr.Dataset") -> None:
        """Keep every run of an earlier sweep."""
        names = list(self.axes)
        arrays = {
            str(name): values.transpose(*names, "run", ...).values
            for name, values in result.data_vars.items()
            if name in DESCRIPTIONS or name in _MARKS
        }
        for index, point, _ in stored_points(result, names):
            for at in np.flatnonzero(arrays["done"][index]):
                found = {name: values[index][at] for name, values in arrays.items()}
                self.put(point, int(result["run"].values[at]), found)

    def part(self, axes: Axes, configs: dict[Point, Config], runs: int) -> "Table":
        """The first ``runs`` runs on a grid inside this one."""
        if axes == self.axes and runs == self.done.shape[-1]:
            return self
        part = Table(self.plan, axes, configs, runs)
        places = zip(self._places, axes.values(), strict=True)
        where = np.ix_(*([place[value] for value in axis] for place, axis in places), range(runs))
        part.done, part.diverged = self.done[where], self.diverged[where]
        for name, values in self._arrays.items():
            target = part._arrays[name]
            target[...] = values[where][tuple(map(slice, target.shape))]
        return part

    def dataset(self, base: Config) -> "xr.Dataset":
        """The sweep. What varies over the grid is a coordinate, and the rest an attribute."""
        import xarray as xr

        dims, shape = (*self.axes, "run"), self.done.shape[:-1]
        variables = {
            name: ((*dims, *dims_of(name)), values, {"description": DESCRIPTIONS[name]})
            for name, values in self._arrays.items()
        }
        variables |= {k: (dims, getattr(self, k), {"description": d}) for k, d in _MARKS.items()}
        coords: dict[str, Any] = {
            name: [np.nan if value is None else value for value in axis]
            for name, axis in self.axes.items()
        }
        coords |= self.plan.coords(self.done.shape[-1])

        points = list(itertools.product(*self.axes.values()))
        summaries = {point: config.summary() for point, config in self.configs.items()}
        texts = [self.configs[p].model_dump_json() if p in self.configs else "" for p in points]
        coords["point_config"] = dims[:-1], np.array(texts, dtype=object).reshape(shape)
        for name in changing(list(summaries.values())):
            values = np.array([summaries.get(p, {}).get(name) for p in points], dtype=float)
            coords.setdefault(name, (dims[:-1], values.reshape(shape)))
        fixed = {
            name: int(value) if isinstance(value, bool) else value  # netCDF has no booleans.
            for name, value in summaries[min(summaries, key=self.index)].items()
            if name not in coords and value is not None
        }
        attrs = stamp("sweep", base) | fixed | header(self.plan, self.axes)
        attrs["also_changes"] = side_effects(self.axes, self.configs.values())
        result = xr.Dataset(variables, coords, attrs)
        result.attrs["warnings"] = "\n".join(self._cautions(result))
        return result

    def _cautions(self, result: "xr.Dataset") -> list[str]:
        """Each kind of caution once: at its first point, with a count of the others."""
        first: dict[str, str] = {}
        counts: Counter[str] = Counter()
        bare = result.reset_coords(drop=True)
        for point in sorted(self.configs, key=self.index):
            index, found = self.index(point), []
            if failed := int(self.diverged[index].sum()):
                found.append(f"Training overflowed in {failed} runs, which are marked as diverged.")
            if (finite := np.flatnonzero(self.done[index] & ~self.diverged[index])).size:
                runs = bare.isel(dict(zip(self.axes, index, strict=True)) | {"run": finite})
                found += cautions(runs, self.configs[point])
            for caution in found:
                kind = " ".join(caution.split()[:2])
                first.setdefault(kind, f"At {label(self.axes, point)}: {caution}")
                counts[kind] += 1
        more = {
            k: f" Likewise at {n - 1:,} more of the points." for k, n in counts.items() if n > 1
        }
        return [text + more.get(kind, "") for kind, text in first.items()]
