"""Kernels that turn pre-activations into outputs."""

import numpy as np

from .compiled import kernel
from .data import Array


@kernel
def add_outputs(z: Array, offset: Array | None, a: Array, outputs: Array) -> None:
    """Add ``a @ relu(z + offset)`` to ``outputs``, in one pass. NaN is passed on."""
    for j in range(len(a)):
        row, weight = np.ascontiguousarray(z[j]), a[j]
        for k in range(len(outputs)):
            value = row[k] if offset is None else row[k] + offset[j, k]
            outputs[k] += weight * (0.0 if value <= 0 else value)


@kernel
def count_positive(points: Array, weights: Array, noise: Array, a: Array, counts: Array) -> None:
    """Add to ``counts[i]`` how many columns of ``noise`` make the output at ``points[i]`` positive.

    ``weights`` is (2, width) and ``noise`` is (width, draws): the off-plane pre-activations.
    """
    outputs = np.empty(noise.shape[1])
    for i in range(len(points)):
        outputs[:] = 0
        for j in range(len(a)):
            centre, weight = points[i, 0] * weights[0, j] + points[i, 1] * weights[1, j], a[j]
            for k in range(len(outputs)):
                z = centre + noise[j, k]
                outputs[k] += weight * (z if z > 0 else 0.0)
        counts[i] += (outputs > 0).sum()
