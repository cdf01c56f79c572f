"""``xorgrok claims``: the paper's statements, measured."""

from .. import theory
from ..config import FIELDS, Config
from ..settings import refuse
from .options import (
    CONFIG_FLAGS,
    JSON_FLAG,
    RUN_FLAGS,
    Flag,
    Settings,
    command,
    switch,
    take_config,
)

_FLAGS = {
    "steps": Flag("Gradient steps to check (sqrt(n))."),
    "runs": Flag("Independent runs (20)."),
    "record": Flag("Steps, up to sqrt(n), at which to measure test error.", metavar="1,2,14"),
    "theorem_regime": switch("Choose p, the signal, lr and the initial scale to meet A1 to A6."),
    "C": Flag("The paper's large constant (1).", theory.read_constant),
    "epsilon": Flag(f"The paper's small constant ({theory.EPSILON:g}).", theory.read_epsilon),
}


def _take_regime(settings: Settings) -> Config:
    given = {name: settings.pop(name) for name in FIELDS if name in settings}
    for name in ("p", "mu_norm", "lr", "init_scale"):
        if (value := given.pop(name, None)) is not None:
            raise refuse(name, value, "--theorem-regime chooses it; leave out one of the two")
    free = {name: given.pop(name) for name in ("n", "width", "label_noise") if name in given}
    return theory.theorem_regime(C=settings.get("C", 1.0), **free).replace(**given)


@command(CONFIG_FLAGS | RUN_FLAGS | _FLAGS | JSON_FLAG)
def claims(settings: Settings) -> None:
    """Measure each assumption, lemma and theorem of the paper, at any settings."""
    as_json, inside = (settings.pop(name, False) for name in ("json", "theorem_regime"))
    config = _take_regime(settings) if inside else take_config(settings)
    report = theory.claims(config, **settings)
    print(report.to_json() if as_json else report)
