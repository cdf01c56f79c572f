"""The paper's update (2.2), literally. The other engines are tested against it."""

import numpy as np

from .._runtime.arrays import Array
from ..errors import DivergedError
from ..model.activation import RELU, Activation
from ..model.loss import LOGISTIC, Loss
from .base import Engine, Problem


def descent_directions(
    x: Array, y: Array, w: Array, a: Array, phi: Activation = RELU, loss: Loss = LOGISTIC
) -> tuple[Array, Array]:
    """Minus the gradient of the mean loss, for the first layer and for the second."""
    z = w @ x.T  # <w_j, x_i>, shape (width, n)
    hidden = phi(z)
    g = loss.g(y * (a @ hidden))  # -l'(y_i f(x_i))
    pull = g * y / len(y)
    return (a[:, None] * phi.derivative(z) * pull) @ x, hidden @ pull


class Dense(Engine):
    """Holds the weights themselves: 4 n p width operations a step."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._w = problem.w0.copy()
        self._reach = float(np.linalg.norm(problem.x, ord=1, axis=1).max())

    def _advance(self, most: int) -> None:
        p, config = self.problem, self.problem.config
        a = p.a + self.outer_change
        # Outputs are only worth checking once the weights are large enough to overflow them.
        bound = max(self._w.max(), -self._w.min()) * self._reach * abs(a).sum()
        if not bound < 1e300 and not np.isfinite(a @ p.activation(self._w @ p.x.T)).all():
            raise DivergedError(self.step)
        first, second = descent_directions(p.x, p.y, self._w, a, p.activation, p.loss)
        self._w *= 1 - config.weight_decay
        self._w += config.lr * first
        if config.train_outer:
            self.outer_change += config.lr * second - config.weight_decay * a
        self._count(dense=1)

    def _layer(self) -> Array:
        return self._w

    def _preactivations(self) -> Array:
        return self._w @ self.problem.x.T
