"""Many runs of one experiment, gathered in a Dataset."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from .config import Config, check_config
from .data import CLUSTERS, Array, sample, stored_dimension
from .engines import ENGINES
from .errors import ResultWarning
from .limits import require_memory
from .measures import DESCRIPTIONS, on_training_set, share
from .network import Network, Probe
from .parallel import gather, worker_count
from .results import cautions, stamp
from .runs import Run, require_run
from .schedule import recorded_steps
from .settings import read

if TYPE_CHECKING:
    import xarray as xr

_BATCH_FLOATS = 12e6  # Networks wait in batches of this size, so test points are seldom redrawn.
_OTHER_DIMS = {
    "test_accuracy_by_cluster": ("step", "cluster"),
    "cluster_count": ("cluster",),
    "flip_count": ("cluster",),
    "positive_neurons": (),
    "engine_steps": ("engine",),
    "margin": ("step", "point"),
    "point_cluster": ("point",),
    "point_flipped": ("point",),
    "projection": ("step", "neuron", "mean"),
    "neuron_sign": ("neuron",),
}


def dims_of(name: str) -> tuple[str, ...]:
    """The dims of a measured variable, after ``run``."""
    return _OTHER_DIMS.get(name, ("step",))


@dataclass(frozen=True)
class Plan:
    """Everything that fixes the numbers of a run but its index. Build it with :func:`make_plan`."""

    config: Config
    steps: int
    record: tuple[int, ...]
    seed: int
    n_test: int
    engine: str
    sampling: str
    keep: tuple[str, ...]

    @property
    def _network_floats(self) -> float:
        c = self.config
        return c.width * (c.n + max(c.n, stored_dimension(c, self.sampling)))

    @property
    def batch(self) -> int:
        """How many networks meet the test points together."""
        wanted = _BATCH_FLOATS / self._network_floats if self.n_test > 200 else 1
        return int(min(max(wanted, 1), 1000, len(self.record)))

    def working_floats(self) -> float:
        """The float64 values that one worker holds; refuses a run that cannot fit."""
        return require_run(self.config, self.engine, self.sampling) + (
            self.batch * self._network_floats
        )

    def coords(self, runs: int) -> dict[str, Any]:
        """The coordinates of a Dataset of that many runs."""
        coords: dict[str, Any] = {"run": np.arange(runs), "step": list(self.record)}
        coords |= {"cluster": list(CLUSTERS), "engine": list(ENGINES)}
        if "projections" in self.keep:
            coords["mean"] = ["mu1", "mu2"]
        return coords

    def result_floats(self) -> float:
        """The float64 values that one finished run takes up, with its bookkeeping."""
        points = self.config.n * ("margins" in self.keep)
        neurons = 2 * self.config.width * ("projections" in self.keep)
        return 400 + len(self.record) * (16.0 + points + neurons)


def make_plan(
    config: Config,
    steps: Any = 100,
    seed: Any = 0,
    record: Any = None,
    n_test: Any = 200,
    engine: Any = "auto",
    sampling: Any = "reduced",
    keep: Any = (),
) -> Plan:
    """Read and check the arguments of :func:`simulate` that concern a single run."""
    return Plan(
        check_config(config),
        read("steps", steps),
        tuple(recorded_steps(steps, record)),
        read("seed", seed),
        read("n_test", n_test),
        read("engine", engine),
        read("sampling", sampling),
        tuple(sorted(set(read("keep", keep)))),
    )


def _on_training_points(run: Run, net: Network, keep: Sequence[str]) -> dict[str, Any]:
    data = run.data
    margins = data.y * net.train_outputs
    row: dict[str, Any] = on_training_set(net, data.y, data.a)
    row["train_accuracy_clean"] = share(margins[~data.flipped] > 0)
    row["train_accuracy_flipped"] = share(margins[data.flipped] > 0)
    if "margins" in keep:
        row |= {"margin": margins, "weight_norm": run.weight_norm(net)}
    if "projections" in keep:
        row["projection"] = run.projections(net)
    return row


class _TestSet:
    """A run's test points: a single chunk is kept, and more are redrawn for each batch."""

    def __init__(self, run: Run, n_test: int) -> None:
        self._run, self._n_test = run, n_test
        self._kept = list(self._chunks(reuse=True)) if n_test <= 200 else None

    def _chunks(self, reuse: bool) -> Any:
        chunks = self._run.held_out(self._n_test)
        return ((Probe(test.x, test.remainder, reuse), test.y, test.cluster) for test in chunks)

    def measure(self, nets: list[Network]) -> list[dict[str, Any]]:
        right, seen = np.zeros((len(nets), 4)), np.zeros(4)
        ties, total = np.zeros(len(nets)), np.zeros(len(nets))
        for probe, y, cluster in self._kept or self._chunks(reuse=False):
            seen += np.bincount(cluster, minlength=4)
            for index, net in enumerate(nets):
                margins = y * probe.outputs(net)
                right[index] += np.bincount(cluster[margins > 0], minlength=4)
                ties[index] += np.count_nonzero(margins == 0)
                total[index] += (margins / self._n_test).sum()
        return [
            {
                "test_accuracy": right[index].sum() / self._n_test,
                "test_accuracy_by_cluster": right[index] / np.where(seen, seen, np.nan),
                "test_ties": ties[index] / self._n_test,
                "test_margin": total[index],
            }
            for index in range(len(nets))
        ]


def measure_run(plan: Plan, index: int) -> dict[str, Array]:
    """Train run ``index`` to its last recorded step; return each variable without the run axis."""
    data = sample(plan.config, plan.seed, index, plan.sampling)
    run = Run(data, plan.engine)
    test_set, rows = _TestSet(run, plan.n_test), []
    for first in range(0, len(plan.record), plan.batch):
        steps = plan.record[first : first + plan.batch]
        nets = [run._network(step, borrow=len(steps) == 1) for step in steps]
        for net, tested in zip(nets, test_set.measure(nets), strict=True):
            rows.append(_on_training_points(run, net, plan.keep) | tested)
    found = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    found |= {
        "cluster_count": data.cluster_counts,
        "flip_count": data.flip_counts,
        "positive_neurons": (data.a > 0).sum(),
        "engine_steps": np.array([net.engine_steps[name] for name in ENGINES]),
    }
    if "margins" in plan.keep:
        found |= {"point_cluster": data.cluster.astype(np.int8), "point_flipped": data.flipped}
    if "projections" in plan.keep:
        found["neuron_sign"] = np.sign(data.a).astype(np.int8)
    return found


def assemble(plan: Plan, runs: Sequence[dict[str, Array]]) -> "xr.Dataset":
    """The Dataset of runs 0, 1, ... from what :func:`measure_run` returned for each."""
    import xarray as xr

    variables = {
        name: (
            ("run", *dims_of(name)),
            np.stack([run[name] for run in runs]),
            {"description": DESCRIPTIONS[name]},
        )
        for name in DESCRIPTIONS
        if name in runs[0]
    }
    coords = plan.coords(len(runs))
    shown = {k: v for k, v in plan.config.summary().items() if v is not None}
    shown["train_outer"] = int(shown["train_outer"])  # netCDF has no booleans.
    how = {name: getattr(plan, name) for name in ("steps", "seed", "n_test", "engine", "sampling")}
    result = xr.Dataset(variables, coords, stamp("run", plan.config) | shown | how)
    result.attrs["warnings"] = "\n".join(cautions(result, plan.config))
    return result


def simulate(
    config: Config,
    steps: int = 100,
    runs: int = 100,
    seed: int = 0,
    record: Sequence[int] | None = None,
    n_test: int = 200,
    engine: str = "auto",
    jobs: int | None = None,
    *,
    keep: Sequence[str] | str = (),
    sampling: str = "reduced",
    progress: bool = True,
) -> "xr.Dataset":
    """Train ``runs`` independent networks on fresh data, and keep every run's curves.

    Run k of a seed is the same, to rounding, whatever ``runs``, ``record``, ``n_test``,
    ``engine`` and ``jobs`` are.

    Args:
        config: The experiment.
        steps: Number of gradient steps. None are taken past the last recorded one.
        runs: Number of runs.
        seed: Seed of all randomness.
        record: Steps to measure; by default they are evenly spaced on a log axis.
        n_test: Clean test points a run, the same at every step. Memory does not grow with it.
        engine: ``auto``, ``dense``, ``gram`` or ``sparse``.
        jobs: Cores to use; by default all.
        keep: ``"margins"`` adds each training point's margin, and ``"projections"`` each
            neuron's inner products with the two means.
        sampling: ``reduced``, or ``explicit`` to draw all p coordinates.
        progress: Whether to show a progress bar on stderr.

    Returns:
        An xarray Dataset. ``train_accuracy`` and ``test_accuracy`` have dims (run, step), and
        each variable's ``description`` attribute says what it is.

    >>> import xorgrok as xg
    >>> result = xg.simulate(xg.Config(), steps=15, runs=5, record=[1, 15])
    >>> result["train_accuracy"].median("run").values
    array([1., 1.])
    >>> result["test_accuracy"].median("run").round(1).values
    array([0.5, 1. ])
    """
    plan = make_plan(config, steps, seed, record, n_test, engine, sampling, keep)
    runs, jobs = read("runs", runs), read("jobs", jobs)
    working = plan.working_floats()
    what = f"keeping runs={runs} at {len(plan.record)} recorded steps"
    require_memory(working + 2 * runs * plan.result_floats(), what, "runs, record or keep")
    workers = worker_count(jobs, working)
    result = assemble(plan, gather(lambda k: measure_run(plan, k), range(runs), workers, progress))
    for caution in result.attrs["warnings"].splitlines():
        warnings.warn(caution, ResultWarning, stacklevel=2)
    return result
