"""The statements about training: every neuron against every point, at every step."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from ..controls import linear
from ..core.arrays import Array, norm
from ..core.network import Network
from ..experiment.run import Run
from .counts import OPPOSITE, Counts
from .reading import Reading, Readings, every
from .regime import horizon, require_papers_model
from .start import slope_excess

CURVES = ("slope_excess", "increment_on_points", "increment_on_means", "growth", "forgetting")
"""What a report keeps of every step."""


def normalised_margins(run: Run, net: Network) -> Array:
    """``y E[f(x)] / |W|_F`` in each of the four clusters, in closed form (Lemma A.9).

    >>> import xorgrok as xg
    >>> run = xg.replay(xg.Config(n=40, width=50))
    >>> normalised_margins(run, run.network(5)).shape
    (4,)
    """
    require_papers_model(run.config)
    run.data.require_network(net)
    whole = norm(lengths := run.data.neuron_norms(net.weights))
    spread = lengths[:, None] / whole
    mean = net.plane_weights / whole @ run.data.centres.T
    ratio = np.divide(mean, spread, out=np.zeros_like(mean), where=spread > 0)
    relu = mean * ndtr(ratio) + spread * np.exp(-(ratio**2) / 2) / math.sqrt(2 * math.pi)
    return run.data.task.labels * (net.outer @ relu)


class _State(NamedTuple):
    """One step. Inner products are in units of lr |mu|^2 / (2 n sqrt(width))."""

    on_points: Array  # (width, n)
    on_means: Array  # (width, 4)
    active: Array
    lead: Array


class Trajectory:
    """Follows one run, and keeps the worst case of each inequality at each step.

    The paper argues for +mu1 and appeals to symmetry, so aligned neurons are pooled over the four
    clusters. A *learner* (J1) has the sign of its cluster's label, and a *forgetter* (J2) has not.
    """

    def __init__(self, run: Run, counts: Counts, C: float, epsilon: float) -> None:
        self._run, self._counts, self._C = run, counts, C
        data, aligned = run.data, counts.aligned(20 * epsilon)
        self._learners = np.nonzero(aligned & counts.agrees)
        self._forgetters = np.nonzero(aligned & ~counts.agrees)
        self._friends = data.a[:, None] * data.y > 0
        self._lead_sum = np.zeros(len(self._forgetters[0]))
        self._before: _State | None = None
        self._linear_error = np.nan
        self.next_step = 0
        self.curves: dict[str, list[float]] = defaultdict(list)

    def observe(self, net: Network) -> None:
        """Take in the network of the next step, starting from step 0."""
        data, c = self._run.data, self._run.config
        push = c.lr * c.mu**2 / (2 * c.n * math.sqrt(c.width))
        active, margins = net.preactivations > 0, data.y * net.train_outputs
        on_means = net.plane_weights @ data.centres.T
        now = _State(net.preactivations / push, on_means / push, active, self._counts.lead(active))
        row = {
            "wrong": np.count_nonzero(margins <= 0),
            "slope_excess": abs(slope_excess(margins)).max(),
        }
        row |= self._change(self._before or now, now) | self._aligned(now, net.step)
        for name, value in row.items():
            self.curves[name].append(float(value))
        if net.step == 0:
            self.curves["increment_on_points"][0] = self.curves["increment_on_means"][0] = np.nan
        if net.step == 1:
            self._linear_error = float(np.median(abs(net.train_outputs / linear(data, data.x) - 1)))
        self._before, self.next_step = now, net.step + 1

    def _change(self, before: _State, now: _State) -> dict[str, float]:
        data, c = self._run.data, self._run.config
        signs, own = np.sign(data.a), c.p / c.mu**2
        shared = signs[:, None] * data.task.labels * before.lead
        noise = 10 * math.sqrt(math.log(c.n)) * c.n**1.99 / (3 * self._C)
        # By (A.29), a neuron moves on a point by ``shared``, and by ``own`` too if it is active.
        push, friends = before.active * own, self._friends
        expected = shared[:, data.cluster] + np.where(friends, push, -push)
        error = abs(now.on_points - before.on_points - expected) / (push + noise)
        moved = now.on_means - before.on_means
        return {
            "increment_on_points": error.max() * c.n**1.5 / 8,
            "increment_on_means": abs(moved - shared).max() * math.sqrt(c.n) / 10,
            "highest_foe": now.on_points[~friends].max(initial=-np.inf) / (2 * c.n),
            "friends_lost": (friends & before.active & ~now.active).sum(),
            "foes_kept": (~friends & before.active & (now.on_points >= 0)).sum(),
            "spare_speed": (moved - before.lead / 2)[self._learners].min(initial=np.inf),
        }

    def _aligned(self, now: _State, step: int) -> dict[str, float]:
        data, counts, n = self._run.data, self._counts, self._run.config.n
        j, nu = self._learners
        ours, theirs = data.cluster == nu[:, None], data.cluster == OPPOSITE[nu, None]
        expected = ~data.flipped & (ours | counts.active[j])
        misplaced = (now.active[j] != expected) & (theirs | (ours & ~data.flipped))
        opposite = counts.net(counts.active[j])[np.arange(len(j)), OPPOSITE[nu]]
        floor = (counts.clean - counts.noisy)[nu] - opposite
        row = {
            "misplaced": misplaced.sum(),
            "spare_lead": (now.lead[j, nu] - floor).min(initial=np.inf),
            "growth": now.on_means[j, nu].mean() / (2 * n) if j.size else np.nan,
        }
        j, nu = self._forgetters
        self._lead_sum += now.lead[j, nu]
        flipped = data.flipped & (data.cluster // 2 == nu[:, None] // 2)
        drift = abs(counts.noisy - counts.noisy[OPPOSITE])[nu] + math.sqrt(n)
        return row | {
            "asleep": (flipped & ~now.active[j]).sum(),
            "lead_sum": (abs(self._lead_sum) / (n + drift * (step - 2))).max(initial=0),
            "forgetting": abs(now.on_means[j, nu]).mean() / (2 * n) if j.size else np.nan,
        }

    def readings(self) -> Readings:
        """Each statement over those of the observed steps of which it speaks."""
        c, curves = self._run.config, {k: np.array(v) for k, v in self.curves.items()}
        t, last = np.arange(len(curves["wrong"])), horizon(c)
        learners, forgetters = (
            (len(self._learners[0]), "neurons"),
            (len(self._forgetters[0]), "neurons"),
        )
        friends, foes = (int(self._friends.sum()), "pairs"), (int((~self._friends).sum()), "pairs")

        def over(
            quantity: str,
            name: str,
            relation: str,
            bound: float,
            first: int,
            last: float = last,
            among: tuple[int, str] = (c.n, "points"),
        ) -> Reading:
            reading = every(quantity, curves[name][(first <= t) & (t <= last)], relation, bound, "")
            return reading._replace(size=among[0] if reading.size else 0, over=among[1])

        claimed = np.floor(max(last, 0))
        checked = f"in {min(t[-1], claimed):,.0f} of its {claimed:,.7g} steps"
        small, neurons = 2 / c.n**1.5, (c.width, "neurons")
        return {
            "Lemma A.3": [
                over("|g - 1/2|", "slope_excess", "<=", small, 0)._replace(trivial=small >= 0.5)
            ],
            "Lemma A.4": [
                over(
                    "error in (A.29) / its bound",
                    "increment_on_points",
                    "<=",
                    1,
                    1,
                    last + 1,
                    neurons,
                ),
                over(
                    "error in (A.30) / its bound",
                    "increment_on_means",
                    "<=",
                    1,
                    1,
                    last + 1,
                    neurons,
                ),
            ],
            "E1": [over("activations lost in a step", "friends_lost", "<=", 0, 1, among=friends)],
            "E2": [over("pre-activation / its bound", "highest_foe", "<=", 1, 0, among=foes)],
            "E3": [over("activations kept in a step", "foes_kept", "<=", 0, 1, among=foes)],
            "F1": [
                over("points in the wrong set", "misplaced", "<=", 0, 1, among=learners),
                over("D minus its lower bound", "spare_lead", ">", 0, 1, among=learners),
            ],
            "F2": [
                over(
                    "step along the mean minus its bound", "spare_speed", ">=", 0, 1, among=learners
                )
            ],
            "Lemma A.7": [
                over("flipped points inactive", "asleep", "<=", 0, 2, among=forgetters),
                over("|sum of D| / its bound", "lead_sum", "<=", 1, 2, among=forgetters),
            ],
            "Lemma 4.6": self._rates(curves["growth"], curves["forgetting"]),
            "Equation 4.3": [
                Reading(
                    "median relative error",
                    self._linear_error,
                    size=c.n * (len(t) > 1),
                    over="points",
                )
            ],
            "Theorem A.8": [over(f"labels not fitted, {checked}", "wrong", "<=", 0, 1)],
            "Theorem 3.1a": [over("labels not fitted", "wrong", "<=", 0, 1, math.isqrt(c.n))],
        }

    def _rates(self, growth: Array, forgetting: Array) -> list[Reading]:
        """Lemma 4.6. The curves are in units of lr |mu|^2 / sqrt(width)."""
        n = self._run.config.n
        t = np.arange(1, min(len(growth) - 1, math.isqrt(n)) + 1)
        learners, forgetters = (
            len(j) * (len(t) > 1) for j, _ in (self._learners, self._forgetters)
        )
        slope = np.polyfit(t, growth[t], 1)[0] if learners and np.isfinite(growth).all() else np.nan
        constant = (forgetting[t] / (1 + t * math.sqrt(math.log(n) / n))).max(initial=0)
        return [
            Reading("slope of J1's growth", slope, size=learners, over="neurons"),
            Reading("constant of J2's bound", constant, size=forgetters, over="neurons"),
        ]
