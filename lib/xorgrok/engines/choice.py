"""Choosing an engine, and what it will cost."""

from ..errors import SettingsError
from ..settings import Config
from . import sparse
from .base import Engine, Problem
from .dense import Dense
from .gram import Gram
from .product import MOST_POINTS


def check_engine(engine: str, config: Config) -> None:
    """Refuse an engine that cannot do the job. ``dense`` and ``gram`` can do any."""
    if engine == "sparse" and (beyond := sparse.unsupported(config)):
        named = ", ".join(f"{name}={value!r}" for name, value in beyond.items())
        raise SettingsError(f"engine='sparse' does not support {named}; use 'auto' or 'gram'")


def _is_dense(engine: str, n: int, d: float) -> bool:
    # Per neuron, a dense step costs 4nd operations. A Gram step costs 2n^2, or half for small n.
    return engine == "dense" or (engine == "auto" and (4 if n <= MOST_POINTS else 2) * d <= n)


def floats_needed(engine: str, n: int, d: float, width: int) -> float:
    """A bound on the float64 values that training holds at once, its inputs included."""
    inputs = (n + width) * float(d)
    if _is_dense(engine, n, d):
        return 4 * inputs + 5.0 * n * width
    return 2 * inputs + 4.0 * n * n + (13.0 if n <= MOST_POINTS else 9.0) * (n + 16) * width


def start(problem: Problem, engine: str) -> Engine:
    """The named engine at step 0. Where sparse steps would not be accurate, Gram steps serve."""
    check_engine(engine, problem.config)
    if _is_dense(engine, *problem.x.shape):
        return Dense(problem)
    if engine == "gram" or sparse.unsupported(problem.config):
        return Gram(problem)
    return sparse.choose(problem) or Gram(problem)
