"""The kernel behind the heat map of P(f > 0) on the plane of the means."""

import numpy as np

from ..data import Array
from .compiled import kernel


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
