"""Evaluating many networks of one run at the same points, which is much of a short run's time."""

from functools import cache
from typing import Any

import numpy as np

from .._runtime.arrays import Array
from .._runtime.compiling import Function, kernel
from ..errors import DivergedError
from ..model.activation import Activation
from ..model.network import Network, Span
from .layout import zeros
from .product import Product


@cache
def _compiled(phi: Function) -> tuple[Any, Any]:
    def add_up(z: Array, a: Array, leak: float, outputs: Array) -> None:
        for j in range(len(a)):
            weight = a[j]
            for k in range(len(outputs)):
                outputs[k] += weight * phi(z[j, k], leak)

    def count_positive(centres: Array, noise: Array, a: Array, leak: float) -> Array:
        counts, outputs = np.zeros(len(centres)), np.empty(noise.shape[1])
        for i in range(len(centres)):
            outputs[:] = 0
            for j in range(len(a)):
                centre, weight = centres[i, j], a[j]
                for k in range(len(outputs)):
                    outputs[k] += weight * phi(centre + noise[j, k], leak)
            counts[i] = (outputs > 0).sum()
        return counts

    return kernel(add_up, phi), kernel(count_positive, phi)


def add_up(z: Array, a: Array, phi: Activation) -> Array:
    """``a @ phi(z)``, in one pass over memory."""
    outputs = np.zeros(z.shape[1])
    _compiled(phi.value)[0](np.ascontiguousarray(z), a, phi.leak, outputs)
    return outputs


def read_out(net: Network, z: Array) -> Array:
    """``net.read_out(z)``, more quickly."""
    if not np.isfinite(outputs := add_up(z, net.outer, net.activation)).all():
        raise DivergedError(net.step)
    return outputs


class Probe:
    """Fixed points at which to evaluate a run's networks.

    ``remainder`` is :attr:`HeldOut.remainder`. Give ``reuse`` when the probe will meet many
    networks in turn: each then costs only the product of its change from the last.
    """

    def __init__(self, x: Array, remainder: Array, reuse: bool = False) -> None:
        self._x, self._remainder, self._reuse = x, remainder, reuse
        self._product: Product | None = None

    def _preactivations(self, net: Network) -> Array:
        """Shape (width, count), perhaps with padding after that."""
        layer, count = net.layer, len(self._x)
        with np.errstate(all="ignore"):
            if not (isinstance(layer, Span) and self._reuse):
                z = net.weights @ self._x.T
                z += self._remainder if net.init_share == 1 else net.init_share * self._remainder
                return z
            if self._product is None:
                start = zeros(len(net.outer), count)
                np.matmul(layer.w0, self._x.T, out=start[:, :count])
                start[:, :count] += self._remainder
                self._product = Product(start, layer.x @ self._x.T, net.outer)
            return self._product.at(layer.coefficients, net.init_share)

    def outputs(self, net: Network) -> Array:
        """``f(x)``, shape (count,)."""
        return read_out(net, self._preactivations(net))[: len(self._x)]

    def count_positive(self, net: Network, shifts: Array) -> Array:
        """For each shift (count, 2) within the plane, how many of the points then have f > 0."""
        _, count = _compiled(net.activation.value)
        noise = np.ascontiguousarray(self._preactivations(net)[:, : len(self._x)])
        batches = np.array_split(shifts, 1 + len(shifts) * len(net.outer) // 2**20)
        fixed, plane = (noise, net.outer, net.activation.leak), net.plane_weights.T
        return np.concatenate([count(batch @ plane, *fixed) for batch in batches])
