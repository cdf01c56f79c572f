"""Networks on any number of a run's test points, which may be more than its Sample holds."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from .._runtime.threads import checkpoint
from ..core.arrays import Array
from ..core.data import TEST_CHUNK
from ..core.network import Network
from ..core.sample import HeldOut, Sample


def _on_chunk(x: Array, untrained: Any, net: Network, weights: Array, scale: Any) -> Array:
    with np.errstate(all="ignore"):
        return weights @ x.T + net.biases[:, None] + scale * untrained


def beyond_sample(
    data: Sample, nets: Sequence[Network], n_test: int
) -> Iterator[tuple[HeldOut, Iterator[Array]]]:
    """Each chunk of the test points that ``data`` lacks, with each network's pre-activations.

    In reduced coordinates, their x has only the columns that the training points span.
    """
    if n_test <= (held := len(data.y_test)):
        return
    chunks = range(held // TEST_CHUNK, -(-n_test // TEST_CHUNK))
    span = data.spanned if data.partial else None
    layers = [net.weights_along(slice(span)) for net in nets]
    scales = [
        data.untrained_scale(net.weights_along(slice(span + TEST_CHUNK)))[:, None] if span else 0.0
        for net in nets
    ]
    for chunk, (test, draws) in zip(chunks, data.further(chunks), strict=True):
        checkpoint(1)
        rows = slice(max(held - chunk * TEST_CHUNK, 0), n_test - chunk * TEST_CHUNK)
        x = test.x[rows] if span else np.hstack([test.x[rows], draws.outside[rows]])
        at = partial(_on_chunk, x, draws.weights @ draws.outside[rows].T if span else 0.0)
        yield HeldOut(x, test.y[rows], test.cluster[rows]), map(at, nets, layers, scales)


def preactivations(data: Sample, net: Network, n_test: int) -> Iterator[tuple[HeldOut, Array]]:
    """The first ``n_test`` test points, a chunk at a time, with one network's pre-activations."""
    data.require_network(net)
    for first in range(0, held := min(n_test, len(data.y_test)), TEST_CHUNK):
        test = data.held_out(first // TEST_CHUNK, min(TEST_CHUNK, held - first))
        with np.errstate(all="ignore"):
            z = net.preactivations_at(test.x)
        yield test, z
    yield from ((test, next(z)) for test, z in beyond_sample(data, [net], n_test))
