"""What every engine is given, and what it has to do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data import Array
from ..network import Network, Span
from ..parallel import checkpoint


@dataclass(frozen=True)
class Problem:
    """Points (n, d), labels (n,), first layer (width, d), second layer (width,), and optimiser."""

    x: Array
    y: Array
    w0: Array
    a: Array
    lr: float
    train_outer: bool = False
    weight_decay: float = 0.0

    @cached_property
    def gram(self) -> Array:
        """K = X X^T."""
        return self.x @ self.x.T


class Engine(ABC):
    """Gradient descent on one problem. It never writes to the problem's arrays."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.step = 0
        self.taken = {"dense": 0, "gram": 0, "sparse": 0}
        self.outer_change = np.zeros_like(problem.a)

    @abstractmethod
    def _advance(self, most: int) -> None:
        """Take from 1 to ``most`` steps, in well under a second if it can, and count them."""

    @abstractmethod
    def _state(self) -> tuple[Array | Span, Array]:
        """The first layer and the pre-activations on the training points; views will do."""

    def _count(self, **steps: int) -> None:
        for name, count in steps.items():
            self.taken[name] += count
            self.step += count

    def network(self, step: int, borrow: bool = False) -> Network:
        """Train on until ``step``, and return the network there. Looking changes no later step.

        With ``borrow`` its arrays are not copied, and it is only good until training goes on.
        """
        with np.errstate(all="ignore"):
            checkpoint()
            while self.step < step:
                self._advance(step - self.step)
                checkpoint()
            layer, z = self._state()
        if not borrow:
            layer, z = layer.copy(), z.copy()
        change, share = self.outer_change.copy(), (1 - self.problem.weight_decay) ** step
        net = Network(step, self.problem.a + change, change, z, share, dict(self.taken), layer)
        _ = net.train_outputs  # Raises if the last step overflowed.
        return net
