"""Benign overfitting and grokking in two-layer ReLU networks on XOR cluster data.

The public API is ``__all__``. Names load on first use, so the numerical core never pulls in
matplotlib or ipywidgets, and the command line refuses bad input without waiting for imports.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import DivergedError, ResultFileError, ResultWarning, SettingsError, XorgrokError
from .version import __version__

if TYPE_CHECKING:
    from . import controls, explore, notebook, plots, stats, theory
    from .config import Config
    from .data import Sample, sample
    from .network import Network
    from .results import config_of
    from .runs import Run, replay
    from .simulation import simulate
    from .storage import load, save
    from .sweeps import summarise, sweep, to_csv
    from .theory import assumptions, claims, theorem_regime
    from .training import fit

_HOMES = {
    "Config": "config",
    "Network": "network",
    "Run": "runs",
    "Sample": "data",
    "config_of": "results",
    "fit": "training",
    "load": "storage",
    "replay": "runs",
    "sample": "data",
    "save": "storage",
    "simulate": "simulation",
    "assumptions": "theory",
    "claims": "theory",
    "theorem_regime": "theory",
    "sweep": "sweeps",
    "summarise": "sweeps",
    "to_csv": "sweeps",
}
_MODULES = ("controls", "explore", "notebook", "plots", "stats", "theory")

__all__ = [
    "Config",
    "DivergedError",
    "Network",
    "ResultFileError",
    "ResultWarning",
    "Run",
    "Sample",
    "SettingsError",
    "XorgrokError",
    "__version__",
    "assumptions",
    "claims",
    "config_of",
    "controls",
    "explore",
    "fit",
    "load",
    "notebook",
    "plots",
    "replay",
    "sample",
    "save",
    "simulate",
    "stats",
    "summarise",
    "sweep",
    "theorem_regime",
    "theory",
    "to_csv",
]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f".{name}", __name__)
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    raise AttributeError(f"module 'xorgrok' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
