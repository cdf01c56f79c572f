"""Exact steps without p: W = W0 + C X, so pre-activations move by dC K, where K = X X^T."""

import numpy as np

from ..compiled import kernel
from ..data import Array
from ..errors import DivergedError
from ..network import Span
from .base import Engine, Problem

SLICE = 2e9
"""Multiply-adds in one call of a kernel. Ctrl-C is only noticed between calls."""


@kernel
def loss_slopes(outputs: Array, y: Array, pull: Array) -> bool:
    """Set ``pull = g * y`` from the network's outputs; False if one of them has overflowed."""
    for i in range(len(y)):
        if not np.isfinite(outputs[i]):
            return False
        pull[i] = y[i] / (1 + np.exp(y[i] * outputs[i]))
    return True


@kernel
def _gram_steps(
    steps: int,
    gram: Array,
    y: Array,
    a0: Array,
    rate: float,
    decay: float,
    train_outer: bool,
    z: Array,
    c: Array,
    outer_change: Array,
    dc: Array,
    dz: Array,
) -> int:
    """Take ``steps`` steps in place; return how many were taken before any overflow."""
    width, n = z.shape
    outputs, pull, keep = np.zeros(n), np.empty(n), 1 - decay
    for j in range(width):
        a = a0[j] + outer_change[j]
        for i in range(n):
            outputs[i] += a * (0.0 if z[j, i] <= 0 else z[j, i])
    for step in range(steps):
        if not loss_slopes(outputs, y, pull):
            return step
        for j in range(width):
            a = a0[j] + outer_change[j]
            for i in range(n):
                move = rate * a * pull[i] if z[j, i] > 0 else 0.0
                dc[j, i] = move
                c[j, i] = keep * c[j, i] + move
            if train_outer:
                total = 0.0
                for i in range(n):
                    total += pull[i] * max(z[j, i], 0.0)
                outer_change[j] += rate * total - decay * a
        np.dot(dc, gram, dz)
        outputs[:] = 0
        for j in range(width):
            a = a0[j] + outer_change[j]
            for i in range(n):
                value = keep * z[j, i] + dz[j, i]
                z[j, i] = value
                outputs[i] += a * (0.0 if value <= 0 else value)
    return steps


class Gram(Engine):
    """2 n^2 width operations a step, at any step size."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._z = problem.w0 @ problem.x.T
        self._c = np.zeros_like(self._z)
        self._scratch = np.empty_like(self._z), np.empty_like(self._z)

    def _advance(self, most: int) -> None:
        p, n = self.problem, len(self.problem.y)
        steps = min(most, 1 + int(SLICE / ((n + 100) * self._z.size)))
        fixed = p.gram, p.y, p.a, p.lr / n, p.weight_decay, p.train_outer
        taken = _gram_steps(steps, *fixed, self._z, self._c, self.outer_change, *self._scratch)
        self._count(gram=taken)
        if taken < steps:
            raise DivergedError(self.step)

    def _state(self) -> tuple[Span, Array]:
        return Span(self.problem.w0, self._c, self.problem.x), self._z
