"""What the runs of a Plan will cost, in memory and in progress, and refusing what will not fit."""

import math
from collections.abc import Iterable, Mapping

from .._runtime.memory import require_memory
from ..core.arrays import Array
from ..core.data import TEST_CHUNK
from ..results.layout import dim_sizes, result_floats
from ..settings import Config
from .engines import training_floats
from .plan import Plan
from .recording import networks_at_once
from .sampling import choose_sampling, column_count, require_room, sample_floats


def _batch(plan: Plan) -> tuple[int, float]:
    """How many networks wait for further test points together, and the values that each holds."""
    c = plan.config
    d = c.p if choose_sampling(c, plan.sampling) == "explicit" else min(c.p, c.n + 2)
    count = networks_at_once(c.n, d, c.width) if plan.n_test > plan.held else 1
    return min(count, len(plan.record)), c.width * (c.n + max(c.n, d))


def run_floats(plan: Plan) -> float:
    """A bound on the float64 values that one worker holds. It refuses a run that cannot be made."""
    config, sampling = plan.config, choose_sampling(plan.config, plan.sampling)
    if plan.data:
        plan.data.check(config, plan.n_test)
    d = column_count(config, sampling, plan.held)
    floats = training_floats(plan.engine, config, config.n, d, plan.held)
    copies = 2 if plan.train else 1  # A reader's loop gets a Sample of its own.
    floats += copies * sample_floats(config, d, plan.held) + math.prod(_batch(plan))
    require_room(floats, config, sampling)
    return floats


def work(plan: Plan) -> float:
    """What one run reports to the progress bar: its steps, and its further test chunks."""
    passes = math.ceil(len(plan.record) / _batch(plan)[0])
    return plan.record[-1] + passes * math.ceil((plan.n_test - plan.held) / TEST_CHUNK) or 1


def kept_floats(plan: Plan, configs: Iterable[Config]) -> float:
    """The float64 values that one finished run takes up, without its measures."""
    return result_floats(plan.variables, dim_sizes(configs, plan.record))


def require_room_for_measures(plan: Plan, first: Mapping[str, Array], runs: int) -> None:
    """Refuse measures that will not fit. Their size is known only after the ``first`` run."""
    if size := sum(first[name].size for name in plan.measures if name in first):
        require_memory(2.0 * runs * size, f"keeping measure for {runs:,} runs", "runs or record")
