"""The kernel of the stream engine: all neurons advance together, so g is known at every step.

The pre-activations ``z`` move by rows of a table made with an older g, so they are slightly off,
by at most ``|rate_j| * drift * off_diagonal_k``. Any that lies nearer to zero than that is
recomputed from the exact coefficients. Every activation is therefore the one that a Gram step
would have found.

An active point is *steady* if it should stay active, and its row is then part of ``velocity``.
The others are *kicks*: they push the neuron away and switch off, so their row is added just once.
"""

import numpy as np

from ..data import Array
from .compiled import (
    LANES,
    above,
    add,
    add_scaled,
    kernel,
    load,
    lowest_bit,
    magnitude,
    positive,
    prefetch,
    splat,
    store,
)
from .gram import loss_slopes

_PANEL_BYTES = 350_000  # The part of the table that is swept at a time should stay in L2.


@kernel
def _resolve(z: Array, z0: Array, c: Array, gram: Array, error: float, slack: Array) -> None:
    """Recompute those of one neuron's pre-activations whose sign is in doubt."""
    for i in range(len(z0)):
        if abs(z[i]) < error * slack[i]:
            z[i] = z0[i] + np.dot(c[: len(z0)], gram[i])


@kernel
def stream_steps(
    steps: int,
    gram: Array,
    y: Array,
    a: Array,
    z0: Array,
    table: Array,
    table_pull: Array,
    diagonal: Array,
    off_diagonal: Array,
    rate: Array,
    most_rows: int,
    z: Array,
    c: Array,
    velocity: Array,
    steady: Array,
    rows: Array,
    drift: Array,
) -> int:
    """Take ``steps`` steps in place, or fewer if one would add over ``most_rows`` rows."""
    width, padded = z.shape
    tiles, n = table.shape[:2]
    panel = max(1, _PANEL_BYTES // (8 * LANES * n))
    outputs, pull, own_push = np.zeros(padded), np.zeros(padded), np.zeros(padded)
    table_push = table_pull * diagonal
    active_words = np.zeros(steady.shape[1], np.int64)
    active = active_words.view(np.uint16)
    # Neuron j's rows are rows[starts[j] : starts[j + 1]]: kicks, then points that become steady
    # from joins[j], then those that cease to be from leaves[j].
    starts = np.zeros(width + 1, np.int64)
    joins, leaves = np.zeros(width, np.int64), np.zeros(width, np.int64)
    joining, leaving = np.empty(n, np.int32), np.empty(n, np.int32)
    zero = splat(0.0)
    for step in range(steps):
        outputs[:] = 0
        count = 0
        for j in range(width):
            error, weight, unsure = splat(abs(rate[j]) * drift[0]), splat(a[j]), 0
            for tile in range(tiles):
                k = tile * LANES
                value = load(z, j * padded + k)
                unsure |= above(add_scaled(zero, error, load(off_diagonal, k)), magnitude(value))
                store(outputs, k, add_scaled(load(outputs, k), weight, positive(value, value)))
                active[tile] = above(value, zero)
            if unsure:
                _resolve(z[j], z0[j], c[j], gram, abs(rate[j]) * drift[0], off_diagonal)
                for tile in range(tiles):
                    active[tile] = above(load(z, j * padded + tile * LANES), zero)
            joined = left = 0
            for word in range(len(active_words)):
                was = steady[j, word]
                bits, now = active_words[word] ^ was, was
                while bits:
                    lane = lowest_bit(bits)
                    bits &= bits - 1
                    i = np.uint64(64 * word + lane)
                    leaves_now = was >> lane & 1
                    stays = (1 - leaves_now) & (z[j, i] + rate[j] * table_push[i] > 0)
                    rows[count] = joining[joined] = leaving[left] = i * np.uint64(LANES)
                    count += 1 - leaves_now - stays
                    joined += stays
                    left += leaves_now
                    now ^= (leaves_now | stays) << lane
                steady[j, word] = now
            joins[j], leaves[j] = count, count + joined
            for r in range(joined):
                rows[count + r] = joining[r]
            for r in range(left):
                rows[count + joined + r] = leaving[r]
            count += joined + left
            starts[j + 1] = count
            if count > most_rows:
                return step

        loss_slopes(outputs, y, pull)
        largest = 0.0
        for k in range(n):
            largest = max(largest, abs(pull[k] - table_pull[k]))
            own_push[k] = pull[k] * diagonal[k]
        drift[0] += largest

        for first in range(0, tiles, panel):
            for j in range(width):
                scale = splat(rate[j])
                for tile in range(first, min(first + panel, tiles)):
                    k, column = tile * LANES, tile * n * LANES
                    at = j * padded + k
                    move, value, coefficient = load(velocity, at), load(z, at), load(c, at)
                    if panel < tiles:  # Then memory is read in strides, which hardware misses.
                        prefetch(z, at + 2 * padded)
                        prefetch(c, at + 2 * padded)
                        prefetch(velocity, at + 2 * padded)
                    kicks = zero
                    for r in range(starts[j], joins[j]):
                        kicks = add(kicks, load(table, column + rows[np.uint64(r)]))
                    if joins[j] < starts[j + 1]:
                        for r in range(joins[j], leaves[j]):
                            move = add(move, load(table, column + rows[np.uint64(r)]))
                        for r in range(leaves[j], starts[j + 1]):
                            row = load(table, column + rows[np.uint64(r)])
                            move = add_scaled(move, splat(-1.0), row)
                        store(velocity, at, move)
                    move = add(add(move, kicks), positive(value, load(own_push, k)))
                    store(z, at, add_scaled(value, scale, move))
                    pulls = positive(value, load(pull, k))
                    store(c, at, add_scaled(coefficient, scale, pulls))
    return steps
