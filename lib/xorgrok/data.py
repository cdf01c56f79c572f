"""XOR cluster data (Definition 2.1) and the initial network.

Reduced sampling draws the points in their own basis: two coordinates for the plane of the means,
then a triangular block (Bartlett's decomposition). Noise and initial weights are rotation
invariant, so this is exact in law, and its cost does not depend on p.
"""

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .config import Config, check_config
from .limits import require_memory
from .settings import read

Array = NDArray[Any]

CLUSTERS = ("+mu1", "-mu1", "+mu2", "-mu2")
CLEAN_LABELS = np.array([1.0, 1.0, -1.0, -1.0])
TEST_CHUNK = 200
"""Test points are drawn this many at a time, so that point i never depends on ``n_test``."""


class _Stream(IntEnum):
    """Independent random streams. The numbers are part of what a stored seed means."""

    CLUSTERS = 0
    NOISE = 1
    FLIPS = 2
    WEIGHTS = 3
    OUTER = 4
    REMAINDER = 5
    TEST = 6


def _generator(seed: int, run: int, stream: _Stream, chunk: int = 0) -> np.random.Generator:
    sequence = np.random.SeedSequence(seed, spawn_key=(run, int(stream), chunk))
    return np.random.Generator(np.random.PCG64(sequence))


def _chi(rng: np.random.Generator, degrees: Array) -> Array:
    if degrees.size == 0 or degrees.min() < 1e10:
        return np.sqrt(rng.chisquare(degrees))
    # NumPy's rejection test cancels away its digits up here. Wilson and Hilferty's cube of a
    # normal does not, and is off by only about 1/degrees.
    variance = 2 / (9 * degrees)
    cube_root = 1 - variance + np.sqrt(variance) * rng.standard_normal(degrees.shape)
    return np.sqrt(degrees * cube_root**3)


def _bartlett(rng: np.random.Generator, count: int, dimension: float) -> Array:
    """``count`` standard normal vectors of R^dimension, in their own Gram-Schmidt basis."""
    rank = int(min(count, dimension))
    block = np.tril(rng.standard_normal((count, rank)), -1)
    block[np.arange(rank), np.arange(rank)] = _chi(rng, dimension - np.arange(rank))
    return block


def centres(config: Config) -> Array:
    """The four cluster means in the first two coordinates, shape (4, 2), ordered as CLUSTERS."""
    tilt = math.radians(90 - config.angle)
    mu1, mu2 = np.array([1.0, 0.0]), np.array([math.sin(tilt), math.cos(tilt)])
    return config.mu * np.stack([mu1, -mu1, mu2, -mu2])


def _clusters_and_flips(config: Config, seed: int, run: int) -> tuple[Array, Array]:
    rng, n = _generator(seed, run, _Stream.CLUSTERS), config.n
    luck = _generator(seed, run, _Stream.FLIPS).random(n)
    if config.imbalance is None:
        return rng.integers(4, size=n), luck < config.label_noise

    def share_out(total: int) -> Array:
        return total // 4 + (np.arange(4) < total % 4)

    sizes = share_out(n) + config.imbalance * np.array([1, -1, 0, 0])
    cluster = rng.permutation(np.repeat(np.arange(4), sizes))
    flipped = np.zeros(n, dtype=bool)
    for index, flips in enumerate(share_out(round(config.label_noise * n))):
        members = np.flatnonzero(cluster == index)
        flipped[members[np.argsort(luck[members])[:flips]]] = True
    return cluster, flipped


def stored_dimension(config: Config, sampling: str) -> float:
    """How many coordinates of a training point are held in memory."""
    return config.p if sampling == "explicit" else min(config.p, config.n + 2)


@dataclass(frozen=True)
class HeldOut:
    """Clean test points.

    Attributes:
        x: Shape (count, d), in the training points' coordinates.
        cluster: Shape (count,), indices into CLUSTERS.
        remainder: Shape (width, count): what the other p - d coordinates add to each initial
            pre-activation. No gradient has a component there.
    """

    x: Array
    cluster: Array
    remainder: Array

    @property
    def y(self) -> Array:
        """The clean labels."""
        return CLEAN_LABELS[self.cluster]


@dataclass(frozen=True, repr=False)
class Sample:
    """The training set and the initial network of one run.

    Attributes:
        x: Training points, shape (n, d). The means lie in the first two coordinates. d is p for
            explicit sampling and ``min(p, n + 2)`` for reduced sampling.
        y: Training labels, +1 or -1, after flipping.
        cluster: Each point's index into ``("+mu1", "-mu1", "+mu2", "-mu2")``.
        flipped: Whether each label was flipped.
        w0: Initial first layer, shape (width, d).
        a: Second layer, shape (width,), each entry ``+-1 / sqrt(width)``.
    """

    config: Config
    seed: int
    run: int
    x: Array
    y: Array
    cluster: Array
    flipped: Array
    w0: Array
    a: Array

    def __repr__(self) -> str:
        return f"<Sample of {self.config}, seed {self.seed}, run {self.run}>"

    @property
    def centres(self) -> Array:
        """The four cluster means in the first two coordinates, shape (4, 2)."""
        return centres(self.config)

    @property
    def cluster_counts(self) -> Array:
        """Points in each cluster, shape (4,)."""
        return np.bincount(self.cluster, minlength=4)

    @property
    def flip_counts(self) -> Array:
        """Flipped labels in each cluster, shape (4,)."""
        return np.bincount(self.cluster[self.flipped], minlength=4)

    @property
    def _hidden(self) -> float:
        return self.config.p - self.x.shape[1]

    def _remainder_weights(self) -> Array:
        rng = _generator(self.seed, self.run, _Stream.REMAINDER)
        return rng.standard_normal((self.config.width, int(self._hidden)))

    def remainder_norms(self) -> Array:
        """The norm of each initial neuron in the p - d coordinates not stored, shape (width,)."""
        if self._hidden <= TEST_CHUNK:
            return self.config.init_scale * np.linalg.norm(self._remainder_weights(), axis=1)
        rng = _generator(self.seed, self.run, _Stream.REMAINDER)
        return self.config.init_scale * _chi(rng, np.full(self.config.width, self._hidden))

    def held_out(self, chunk: int = 0, count: int = TEST_CHUNK) -> HeldOut:
        """The first ``count`` of the 200 test points in one chunk.

        A short remainder of the initial weights is drawn once, so all chunks meet one network.
        A long one would need width^2 memory: it is drawn in each chunk's own basis, which is
        exact within a chunk and independent between chunks.
        """
        rng = _generator(self.seed, self.run, _Stream.TEST, chunk)
        cluster = rng.integers(4, size=TEST_CHUNK)
        x = rng.standard_normal((TEST_CHUNK, self.x.shape[1]))
        x[:, :2] += self.centres[cluster]
        if self._hidden <= TEST_CHUNK:
            noise = rng.standard_normal((TEST_CHUNK, int(self._hidden)))
            weights = self._remainder_weights()
        else:
            noise = _bartlett(rng, TEST_CHUNK, self._hidden)
            weights = rng.standard_normal((self.config.width, TEST_CHUNK))
        remainder = weights @ (self.config.init_scale * noise[:count].T)
        return HeldOut(x[:count], cluster[:count], remainder)


def sample(config: Config, seed: int = 0, run: int = 0, sampling: str = "reduced") -> Sample:
    """Draw the data and the initial network of run ``run`` of seed ``seed``.

    ``sampling`` is ``"reduced"``, or ``"explicit"`` for all p coordinates. Changing the label
    noise, signal, angle, step size or initial scale keeps the underlying draws.

    >>> sample(Config()).x.shape, sample(Config(p=500), sampling="explicit").x.shape
    ((200, 202), (200, 500))
    """
    check_config(config)
    seed, run, sampling = read("seed", seed), read("run", run), read("sampling", sampling)
    n, width, d = config.n, config.width, stored_dimension(config, sampling)
    require_memory((3.0 * n + width) * d, f"n={n}, p={config.p:g}, width={width}", "n, p or width")
    cluster, flipped = _clusters_and_flips(config, seed, run)
    rng = _generator(seed, run, _Stream.NOISE)
    plane = centres(config)[cluster] + rng.standard_normal((n, 2))
    if sampling == "explicit":
        noise = rng.standard_normal((n, int(d) - 2))
    else:
        noise = _bartlett(rng, n, config.p - 2)
    w0 = _generator(seed, run, _Stream.WEIGHTS).standard_normal((width, int(d)))
    w0 *= config.init_scale
    signs = np.where(_generator(seed, run, _Stream.OUTER).random(width) < 0.5, 1.0, -1.0)
    y = np.where(flipped, -1.0, 1.0) * CLEAN_LABELS[cluster]
    x = np.hstack([plane, noise])
    return Sample(config, seed, run, x, y, cluster, flipped, w0, signs / math.sqrt(width))
