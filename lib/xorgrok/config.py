"""The settings of one experiment."""

import math
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from .errors import SettingsError
from .settings import read_all, refuse

DERIVED = {"snr": "mu_norm", "first_step_margin": "lr", "laziness": "init_scale"}
"""Each derived quantity that can be set, and the field that is changed to set it."""


class Config(BaseModel):
    """Data, network and optimiser. The defaults are the left panel of the paper's Figure 1.

    Attributes:
        n: Number of training points.
        p: Dimension. A float, since it may exceed int64.
        mu_norm: Norm of each cluster mean. None means the paper's ``2.5 * sqrt(p / n)``, and
            keeps following n and p; :attr:`mu` is the value in force.
        label_noise: Probability that a training label is flipped (the paper's eta).
        width: Number of neurons (m).
        init_scale: Standard deviation of each initial weight (omega_init).
        lr: Step size (alpha).
        train_outer: Whether the second layer is trained too.
        weight_decay: Fraction of every trained weight that is lost per step.
        angle: Degrees between the two means.
        imbalance: None draws clusters and flips at random. A number fixes both exactly: equal
            clusters with equal flips, and then that many points moved from -mu1 to +mu1.

    >>> Config(n="2e3").mu ** 2  # doctest: +ELLIPSIS
    125.0...
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    n: int = 200
    p: float = 40_000.0
    mu_norm: float | None = None
    label_noise: float = 0.05
    width: int = 1000
    init_scale: float = 1e-15
    lr: float = 1e-12
    train_outer: bool = False
    weight_decay: float = 0.0
    angle: float = 90.0
    imbalance: int | None = None

    def __init__(self, **settings: Any) -> None:
        super().__init__(**read_all(settings, type(self).model_fields))
        if self.imbalance is not None and self.imbalance > self.n // 4:
            fix = f"a cluster has only n/4 = {self.n // 4} points to give; lower it"
            raise refuse("imbalance", self.imbalance, fix)

    @property
    def mu(self) -> float:
        """The norm of each cluster mean."""
        return 2.5 * math.sqrt(self.p / self.n) if self.mu_norm is None else self.mu_norm

    @property
    def snr(self) -> float:
        """``n * mu**4 / p``, the squared signal-to-noise ratio of a test point's output."""
        return self.n * self.mu**4 / self.p

    @property
    def first_step_margin(self) -> float:
        """``lr * p / (8 n)``. Far below 1 the loss is linear; far above, one step saturates it."""
        return self.lr * self.p / (8 * self.n)

    @property
    def laziness(self) -> float:
        """``init_scale * sqrt(p * width) / (lr * mu**2)``, which sets the delay."""
        return self.init_scale / self.lr * math.sqrt(self.p * self.width) / self.mu**2

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed, and all others as they are.

        ``snr``, ``first_step_margin`` and ``laziness`` may be given too. They are met, in that
        order, by changing ``mu_norm``, ``lr`` and ``init_scale``.

        >>> Config().replace(laziness=50).init_scale  # doctest: +ELLIPSIS
        9.88...e-12
        """
        changes = read_all(changes, [*FIELDS, *DERIVED])
        targets = {name: changes.pop(name) for name in DERIVED if name in changes}
        config = type(self)(**{**self.model_dump(), **changes})
        for name, target in targets.items():
            field = DERIVED[name]
            if field in changes:
                raise SettingsError(f"{name} is set by changing {field}: give only one of them")
            ratio = target / getattr(config, name)
            value = config.mu * ratio**0.25 if name == "snr" else getattr(config, field) * ratio
            config = config.replace(**{field: value})
        return config

    def rescale(self, **changes: Any) -> Self:
        """Like :meth:`replace`, but holding the first-step margin and the laziness.

        This is the fair way to change p, n, the signal or the width. Giving ``lr`` or
        ``init_scale`` releases the quantity that it would have held.

        >>> big = Config().rescale(p=4e12)
        >>> f"{big.lr:.0e}, {big.first_step_margin:.1e}, {big.laziness:.3f}"
        '1e-20, 2.5e-11, 0.005'
        """
        held = ("first_step_margin", "laziness")
        targets = {name: getattr(self, name) for name in held if DERIVED[name] not in changes}
        return self.replace(**{**targets, **changes})

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Pydantic's copy, with the validation that it would skip."""
        return self.replace(**(update or {}))

    def summary(self) -> dict[str, Any]:
        """Every field, with the value of ``mu_norm`` filled in, and the derived quantities."""
        derived = {name: getattr(self, name) for name in DERIVED}
        return {**self.model_dump(), "mu_norm": self.mu, **derived}

    def __repr__(self) -> str:
        shown = self.model_dump(include=set(FIELDS[:7])) | self.model_dump(exclude_defaults=True)
        if self.p < 1e15:
            shown["p"] = int(self.p)
        return f"Config({', '.join(f'{name}={value!r}' for name, value in shown.items())})"

    __str__ = __repr__


FIELDS = tuple(Config.model_fields)


def check_config(config: Any) -> Config:
    """Refuse anything but a Config."""
    if not isinstance(config, Config):
        raise refuse("config", config, "must be a Config, as in xorgrok.Config(n=200)")
    return config
