"""Three ways to take the same gradient steps, and the choice between them."""

from ..errors import SettingsError
from .base import Engine, Problem

ENGINES = ("dense", "gram", "sparse")


def check_engine(engine: str, train_outer: bool, weight_decay: float) -> None:
    """Refuse an engine that cannot do the job."""
    if engine == "sparse" and (train_outer or weight_decay):
        name = "train_outer" if train_outer else "weight_decay"
        raise SettingsError(f"engine='sparse' does not support {name}; use 'auto' or 'gram'")


def _is_dense(engine: str, n: int, d: float) -> bool:
    # Per neuron, a dense step costs 4nd operations and a Gram step 2n^2.
    return engine == "dense" or (engine == "auto" and 2 * d <= n)


def floats_needed(engine: str, n: int, d: float, width: int) -> float:
    """A bound on the float64 values that training holds at once, its inputs included."""
    inputs = (n + width) * float(d)
    if _is_dense(engine, n, d):
        return 4 * inputs + 5.0 * n * width
    return 2 * inputs + 4.0 * n * n + 9.0 * (n + 16) * width


def start(problem: Problem, engine: str) -> Engine:
    """The named engine at step 0. Where sparse steps would not be accurate, Gram steps serve."""
    check_engine(engine, problem.train_outer, problem.weight_decay)
    # Imported late: loading SciPy and numba takes longer than refusing a bad setting should.
    if _is_dense(engine, *problem.x.shape):
        from .dense import Dense

        return Dense(problem)
    from .gram import Gram
    from .sparse import choose_sparse

    return Gram(problem) if engine == "gram" else choose_sparse(problem, engine == "sparse")
