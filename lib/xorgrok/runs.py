"""One run, replayed: its data, and its network at any step."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from .config import Config
from .data import TEST_CHUNK, Array, HeldOut, Sample, sample, stored_dimension
from .engines import Engine, Problem, check_engine, floats_needed, start
from .limits import require_memory
from .measures import norm
from .network import Network, Probe, as_array
from .parallel import checkpoint
from .results import config_of
from .settings import read, refuse

if TYPE_CHECKING:
    import xarray as xr


def run_floats(config: Config, engine: str = "auto", sampling: str = "reduced") -> float:
    """A bound on the float64 values that one run holds, one chunk of test points included."""
    d = stored_dimension(config, sampling)
    testing = TEST_CHUNK * (4.0 * config.width + config.n + d)
    return floats_needed(engine, config.n, d, config.width) + testing


def require_run(config: Config, engine: str = "auto", sampling: str = "reduced") -> float:
    """Refuse a run that its engine cannot do or that will not fit; else return its size."""
    check_engine(engine, config.train_outer, config.weight_decay)
    floats = run_floats(config, engine, sampling)
    what = f"one run with n={config.n}, p={config.p:g} and width={config.width}"
    require_memory(floats, what, "n, p or width" if sampling == "explicit" else "n or width")
    return floats


class Run:
    """One run of an experiment, from :func:`replay`.

    Attributes:
        data: Its training set and initial network, as a :class:`Sample`.
        config: Its settings.
    """

    def __init__(self, data: Sample, engine: str = "auto") -> None:
        self.data, self.config = data, data.config
        self._engine_name = engine
        self._engine: Engine | None = None

    def __repr__(self) -> str:
        return f"<Run {self.data.run} of seed {self.data.seed}, {self.config}>"

    def network(self, step: int) -> Network:
        """The network after ``step`` steps. Training goes on from the last step asked for."""
        return self._network(read("steps", step), borrow=False)

    def _network(self, step: int, borrow: bool) -> Network:
        # Put back only on success: an interrupted engine may have stopped halfway through a step.
        engine, self._engine = self._engine, None
        if engine is None or engine.step > step:
            d, c = self.data, self.config
            problem = Problem(d.x, d.y, d.w0, d.a, c.lr, c.train_outer, c.weight_decay)
            engine = start(problem, self._engine_name)
        net = engine.network(step, borrow)
        self._engine = engine
        return net

    def held_out(self, n_test: int = 200) -> Iterator[HeldOut]:
        """The run's first ``n_test`` clean test points, in chunks of 200."""
        n_test = read("n_test", n_test)
        for chunk, first in enumerate(range(0, n_test, TEST_CHUNK)):
            checkpoint()
            yield self.data.held_out(chunk, min(TEST_CHUNK, n_test - first))

    def test_outputs(self, net: Network, n_test: int = 200) -> tuple[Array, Array]:
        """``f(x)`` on the run's test points and their clean labels, each of shape (n_test,)."""
        pairs = [(Probe(t.x, t.remainder).outputs(net), t.y) for t in self.held_out(n_test)]
        return np.concatenate([f for f, _ in pairs]), np.concatenate([y for _, y in pairs])

    def projections(self, net: Network) -> Array:
        """``<w_j, mu1>`` and ``<w_j, mu2>``, shape (width, 2)."""
        return net.plane_weights @ self.data.centres[::2].T

    def weight_norm(self, net: Network) -> float:
        """The Frobenius norm of the first layer, in all p coordinates."""
        return float(
            np.hypot(norm(net.weights), net.init_share * norm(self.data.remainder_norms()))
        )

    def positive_share(self, net: Network, points: Iterable[Any], n_test: int = 200) -> Array:
        """P(f > 0) at points (count, 2) of the means' plane, under the noise off that plane.

        The noise is that of the run's first ``n_test`` test points.
        """
        from .readout import count_positive

        plane = as_array("points", points, (None, 2), "(count, 2)")
        counts, in_plane = np.zeros(len(plane)), np.ascontiguousarray(net.plane_weights.T)
        for test in self.held_out(n_test):
            test.x[:, :2] = 0
            noise = Probe(test.x, test.remainder).preactivations(net)
            count_positive(plane, in_plane, noise, net.outer, counts)
        return counts / read("n_test", n_test)


def replay(
    source: "xr.Dataset | Config", run: int = 0, seed: int | None = None, engine: str | None = None
) -> Run:
    """Run number ``run`` alone, of a result or of a Config and a seed (by default 0).

    ``engine`` is by default the result's, or ``auto``.

    >>> import xorgrok as xg
    >>> result = xg.simulate(xg.Config(n=40, width=50), steps=5, runs=3)
    >>> run = xg.replay(result, 2)
    >>> outputs, labels = run.test_outputs(run.network(5))
    >>> bool((outputs * labels > 0).mean() == result["test_accuracy"].sel(run=2, step=5))
    True
    """
    run = read("run", run)
    attrs: dict[str, Any]
    if isinstance(source, Config):
        config, attrs = source, {"seed": 0, "engine": "auto", "sampling": "reduced"}
    else:
        config, attrs = config_of(source), source.attrs
        if seed is not None:
            raise refuse("seed", seed, "a result has its own seed; leave it out, or pass a Config")
        if "run" in source.coords and run not in source["run"].values:
            raise refuse("run", run, f"the result's last run is {int(source['run'].max())}")
    engine, sampling = read("engine", engine or attrs["engine"]), attrs["sampling"]
    require_run(config, engine, sampling)
    return Run(sample(config, attrs["seed"] if seed is None else seed, run, sampling), engine)
