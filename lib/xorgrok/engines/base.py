"""What every engine is given, and what it has to do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._runtime.arrays import Array
from .._runtime.threads import checkpoint
from ..model.activation import Activation
from ..model.loss import LOSSES, Loss
from ..model.network import Network, Span
from ..settings import Config
from .layout import zeros
from .readout import read_out

ENGINES = ("dense", "gram", "sparse")


def inner_products(x: Array, most: float = 2e10) -> Array:
    """``x @ x.T``, in bands of at most ``most`` multiply-adds, between which Ctrl-C is noticed."""
    if (rows := max(1, int(most / x.size))) >= len(x):
        return x @ x.T
    products = np.empty((len(x), len(x)))
    for first in range(0, len(x), rows):
        band = slice(first, first + rows)
        products[band, band] = x[band] @ x[band].T
        products[band, :first] = x[band] @ x[:first].T
        products[:first, band] = products[band, :first].T
        checkpoint()
    return products


@dataclass(frozen=True)
class Problem:
    """Points (n, d), labels (n,), first layer (width, d) and second layer (width,).

    Of ``config``, only the settings of the network and of its training are read.
    """

    x: Array
    y: Array
    w0: Array
    a: Array
    config: Config

    @cached_property
    def activation(self) -> Activation:
        """phi and its slope."""
        return Activation(self.config.leak)

    @property
    def loss(self) -> Loss:
        """The loss and its g."""
        return LOSSES[self.config.loss]

    @cached_property
    def gram(self) -> Array:
        """K = X X^T."""
        return inner_products(self.x)


class Engine(ABC):
    """Gradient descent on one problem. It never writes to the problem's arrays."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.step = 0
        self.taken = dict.fromkeys(ENGINES, 0)
        self.outer_change = np.zeros_like(problem.a)

    @abstractmethod
    def _advance(self, most: int) -> None:
        """Take from 1 to ``most`` steps, in well under a second if it can, and count them."""

    @abstractmethod
    def _layer(self) -> Array | Span:
        """The first layer. Here and below, a view will do."""

    @abstractmethod
    def _preactivations(self) -> Array:
        """Those on the training points, shape (width, n), perhaps with padding after that."""

    def _outputs(self) -> Array | None:
        """The outputs on the training points, if they are at hand."""
        return None

    def _count(self, **steps: int) -> None:
        for name, count in steps.items():
            self.taken[name] += count
            self.step += count

    def network(self, step: int, borrow: bool = False) -> Network:
        """Train on until ``step``, and return the network there. Looking changes no later step.

        With ``borrow`` it may lack its pre-activations, and is only good until training goes on.
        """
        with np.errstate(all="ignore"):
            checkpoint()
            while (before := self.step) < step:
                self._advance(step - before)
                checkpoint(self.step - before)
            layer, outputs = self._layer(), self._outputs()
            rows = np.empty((0, 0)) if borrow and outputs is not None else self._preactivations()
        p, change = self.problem, self.outer_change.copy()
        z = rows[:, : (n := len(p.y))]
        if not borrow:
            layer, z = layer.copy(), z.copy()
        share, taken = (1 - p.config.weight_decay) ** step, dict(self.taken)
        net = Network(step, p.a + change, change, z, share, taken, layer, activation=p.activation)
        # Fills the cached property, more quickly. It raises if the last step overflowed.
        vars(net)["train_outputs"] = read_out(net, rows)[:n] if outputs is None else outputs
        return net


class InSpan(Engine):
    """An engine that holds W = W0 + C X as C. The rows of C and of z are padded for the kernels."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._n = n = len(problem.y)
        self._z, self._c = zeros(2, len(problem.a), n)
        np.matmul(problem.w0, problem.x.T, out=self._z[:, :n])

    def _layer(self) -> Span:
        return Span(self.problem.w0, self._c, self.problem.x)

    def _preactivations(self) -> Array:
        return self._z
