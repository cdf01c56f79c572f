"""Computing the runs of a grid that are not stored yet."""

import os
import sys
import warnings
from collections.abc import Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from ..config import Config
from ..data import Array
from ..engines import check_engine
from ..errors import DivergedError, ResultWarning
from ..files import check_writable
from ..parallel import shows_progress, spread, worker_count
from ..runs import run_floats
from ..settings import boolean, optional, read, text
from ..simulation import Plan, make_plan, measure_run
from .cluster import spread_on_cluster
from .grid import Axes, Point, Source, check_size, config_at, grid, naming, read_axes, side_effects
from .table import Table

if TYPE_CHECKING:
    import xarray as xr


def _measure(task: tuple[Plan, int]) -> dict[str, Array]:
    """One run. If it overflows, it is marked, and measured at the recorded steps before that."""
    plan, run = task
    diverged = False
    while plan.record:
        try:
            return measure_run(plan, run) | {"diverged": np.array(diverged)}
        except DivergedError as error:
            before = tuple(step for step in plan.record[:-1] if step < error.step)
            plan, diverged = replace(plan, record=before), True
    return {"diverged": np.array(True)}


def _working_floats(plans: dict[Point, Plan], axes: Axes) -> float:
    """What a worker holds at the largest point; refuses any point that cannot be run."""
    sizes = {}
    for point, plan in plans.items():
        with naming(axes, point):
            check_engine(plan.engine, plan.config.train_outer, plan.config.weight_decay)
        sizes[point] = run_floats(plan.config, plan.engine, plan.sampling)
    with naming(axes, largest := max(sizes, key=sizes.__getitem__)):
        return plans[largest].working_floats()


def sweep(
    config: Source,
    vary: Mapping[str, Any],
    steps: int = 100,
    runs: int = 100,
    seed: int = 0,
    record: Sequence[int] | None = None,
    n_test: int = 200,
    engine: str = "auto",
    jobs: int | None = None,
    *,
    hold: bool = False,
    keep: Sequence[str] | str = (),
    sampling: str = "reduced",
    out: str | os.PathLike[str] | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> "xr.Dataset":
    """:func:`simulate` at every point of a grid, with the same seed at each.

    Args:
        config: The settings that the axes change; or a function that takes a point's values as
            keywords and returns its Config, in which case an axis may have any name.
        vary: Each axis and its values: a field of Config, ``snr``, ``first_step_margin`` or
            ``laziness``. Values are sorted. A grid has at most 10,000 points and 1e6 runs.
        hold: Whether to hold the first-step margin and the laziness, by :meth:`Config.rescale`.
        out: A netCDF file that keeps every finished run. The same call resumes after any
            interruption, and more runs or values compute only what is new. Other settings are
            refused. The file keeps all that it ever held, whatever part is asked for.
        scheduler: The address of a Dask scheduler, to use in place of the local cores.

    The other arguments are those of :func:`simulate`.

    Returns:
        The variables of :func:`simulate` as floats, with dims ``(*axes, run, step)``, and
        ``diverged`` with dims ``(*axes, run)``. Whatever else changes over the grid is a
        coordinate, and is listed in the attribute ``also_changes``.

    >>> import xorgrok as xg
    >>> small = xg.Config(n=40, width=50)
    >>> result = xg.sweep(small, {"p": [1e4, 1e6]}, steps=5, runs=3, hold=True, progress=False)
    >>> result["test_accuracy"].dims
    ('p', 'run', 'step')
    >>> result["lr"].values
    array([4.e-12, 4.e-14])
    """
    axes = read_axes(vary, any_name=callable(config))
    runs, jobs, hold = read("runs", runs), read("jobs", jobs), boolean("hold", hold)
    scheduler = optional(text)("scheduler", scheduler)
    check_size(axes, runs)
    plan = make_plan(Config(), steps, seed, record, n_test, engine, sampling, keep)
    if out is not None:
        check_writable(out)
    configs = grid(config, hold, axes)
    plans = {point: replace(plan, config=each) for point, each in configs.items()}
    workers = worker_count(jobs, _working_floats(plans, axes))
    table = Table(plan, axes, configs, runs)  # Refuses a result that would not fit in memory.
    base = config if isinstance(config, Config) else next(iter(configs.values()))

    from .store import opened  # Loads xarray, so it comes after every quick refusal.

    with nullcontext() if out is None else opened(out, plan, axes) as store:
        if store:
            table = store.table(configs, runs, lambda point: config_at(config, hold, axes, point))
        done = {point: table.done[table.index(point)] for point in configs}
        # Run by run, not point by point, so that the time estimate meets every cost early.
        todo = [(point, run) for run in range(runs) for point in configs if not done[point][run]]
        if shows_progress(progress):
            counts = f"Computing {len(todo):,} of {len(configs) * runs:,} runs."
            print(side_effects(axes, configs.values()), counts, file=sys.stderr)
        tasks = [(plans[point], run) for point, run in todo]
        if scheduler and tasks:
            finished = spread_on_cluster(_measure, tasks, scheduler, progress)
        else:
            finished = spread(_measure, tasks, workers, progress)
        with closing(finished):
            for index, found in finished:
                point, run = todo[index]
                table.put(point, run, found)
                if store:
                    store.add(point, configs[point], run, found)
        dataset = cache(lambda of: of.dataset(base))
        if store:
            store.finish(lambda: dataset(table))
    result = dataset(table.part(axes, configs, runs))
    for caution in result.attrs["warnings"].splitlines():
        warnings.warn(caution, ResultWarning, stacklevel=2)
    return result
