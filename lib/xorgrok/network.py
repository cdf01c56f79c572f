"""The network (2.1) at one step of training, and its loss."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from .data import Array
from .errors import DivergedError, SettingsError


def as_array(name: str, value: Any, shape: tuple[int | None, ...], meaning: str) -> Array:
    """A user's array as finite float64 of a given shape, in which None is any positive length."""
    try:
        array = np.asarray(value)
    except ValueError:
        raise SettingsError(f"{name} has rows of unequal length; it must be {meaning}") from None
    if array.dtype.kind not in "fiub":
        raise SettingsError(f"{name} holds {array.dtype} values; give real numbers")
    if np.ma.is_masked(value):
        raise SettingsError(f"{name} has masked values; fill or drop them")
    lengths = zip(array.shape, shape, strict=False)
    if array.ndim != len(shape) or array.size == 0 or any(w not in (None, g) for g, w in lengths):
        raise SettingsError(f"{name} has shape {array.shape}; it must be {meaning}")
    array = np.ascontiguousarray(array, dtype=np.float64)
    if not np.isfinite(array).all():
        where = tuple(int(i) for i in np.argwhere(~np.isfinite(array))[0])
        raise SettingsError(f"{name}{list(where)} is {array[where]}; replace NaN and infinities")
    return array


def loss(margins: Array) -> float:
    """The mean logistic loss."""
    return float(np.logaddexp(0, -margins).mean())


def loss_drop(margins: Array) -> float:
    """``log 2 - loss``, with all its digits even where the loss rounds to log 2."""
    near = -np.log1p(np.expm1(-np.clip(margins, -1, 1)) / 2)
    return float(np.where(abs(margins) < 1, near, math.log(2) - np.logaddexp(0, -margins)).mean())


@dataclass(frozen=True)
class Span:
    """A first layer held as ``init_share * w0 + coefficients @ x``, and not multiplied out."""

    w0: Array
    coefficients: Array
    x: Array

    def copy(self) -> "Span":
        """The same layer, safe from further training."""
        return Span(self.w0, self.coefficients.copy(), self.x)


@dataclass(frozen=True, repr=False)
class Network:
    """The network ``f(x) = sum_j a_j relu(<w_j, x>)`` after ``step`` steps.

    Attributes:
        step: Steps of gradient descent taken.
        outer: The second layer, shape (width,).
        outer_change: ``outer`` less its initial value, with digits that ``outer`` would lose.
        preactivations: ``<w_j, x_i>`` on the training points, shape (width, n).
        init_share: What weight decay has left of the initial weights: 1 without it.
        engine_steps: How many of the steps each engine took.
        history: From :func:`fit`, a Dataset of loss and accuracies along ``step``.
    """

    step: int
    outer: Array
    outer_change: Array
    preactivations: Array
    init_share: float
    engine_steps: dict[str, int]
    _layer: Array | Span
    history: Any = field(default=None)

    def __repr__(self) -> str:
        return f"<Network of width {len(self.outer)} at step {self.step}>"

    @cached_property
    def weights(self) -> Array:
        """The first layer, shape (width, p) like ``w0``."""
        return self._columns(slice(None))

    @property
    def plane_weights(self) -> Array:
        """The first two columns of ``weights``. For XOR data, they are the plane of the means."""
        return self._columns(slice(2))

    def _columns(self, columns: slice) -> Array:
        layer = self._layer
        if not isinstance(layer, Span):
            return layer[:, columns]
        return self.init_share * layer.w0[:, columns] + layer.coefficients @ layer.x[:, columns]

    @cached_property
    def train_outputs(self) -> Array:
        """``f(x_i)`` on the training points, shape (n,)."""
        return self._readout(self.preactivations)

    def predict(self, x: Any) -> Array:
        """The outputs ``f(x)``, shape (count,), at x of shape (count, p). The class is the sign."""
        p = self.weights.shape[1]
        x = as_array("x", x, (None, p), f"(count, {p}): one row for each point")
        rows = max(1, 2**22 // len(self.outer))
        return np.concatenate(
            [Probe(x[i : i + rows]).outputs(self) for i in range(0, len(x), rows)]
        )

    def _readout(self, z: Array, offset: Array | None = None) -> Array:
        from .readout import add_outputs  # Loads numba, which a refusal should not wait for.

        add_outputs(z, offset, self.outer, outputs := np.zeros(z.shape[1]))
        if not np.isfinite(outputs).all():
            raise DivergedError(self.step)
        return outputs


class Probe:
    """Fixed points at which to evaluate many networks of one run, one matrix product each.

    ``remainder`` is :attr:`HeldOut.remainder`. Give ``reuse`` when the probe will meet many
    networks: its products with the training set are then worth keeping.
    """

    def __init__(self, x: Array, remainder: Array | None = None, reuse: bool = False) -> None:
        self._x, self._remainder, self._reuse = x, remainder, reuse
        self._products: tuple[Array, Array] | None = None

    def _parts(self, net: Network) -> tuple[Array, Array | None]:
        """Two terms whose sum is the pre-activations. The second may be None, for zero."""
        layer, initial = net._layer, self._remainder
        with np.errstate(all="ignore"):
            if isinstance(layer, Span) and self._reuse:
                if self._products is None:
                    start = layer.w0 @ self._x.T
                    start += 0 if initial is None else initial
                    self._products = layer.x @ self._x.T, start
                kernel, initial = self._products
                if net.step == 0:
                    return initial, None
                z = layer.coefficients @ kernel
            else:
                z = net.weights @ self._x.T
            if initial is not None and net.init_share != 1:
                initial = net.init_share * initial
        return z, initial

    def preactivations(self, net: Network) -> Array:
        """``<w_j, x>``, shape (width, count)."""
        z, offset = self._parts(net)
        return z + (0 if offset is None else offset)

    def outputs(self, net: Network) -> Array:
        """``f(x)``, shape (count,)."""
        return net._readout(*self._parts(net))
