"""Everything that fixes the numbers of a run but its index, read and checked before any work."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..core.randomness import streams_fingerprint
from ..core.run import MOST_PROBED
from ..core.sample import Sample, draw_sample
from ..errors import refuse
from ..results.attributes import without_clusters
from ..results.layout import RESERVED
from ..results.origins import Origin
from ..results.variables import Variable, variables_with
from ..settings import Config, check_config, read, recorded_steps
from .callbacks import name_of, require_function
from .own_data import Data, OwnData, read_data
from .own_loop import LoopRun, Train
from .own_measures import Measures, read_measures
from .run import Run
from .sampling import choose_sampling


@dataclass(frozen=True)
class Plan:
    """The arguments of :func:`simulate` that concern one run. :func:`make_plan` reads them."""

    config: Config
    steps: int
    record: tuple[int, ...]
    seed: int
    n_test: int
    engine: str
    sampling: str
    keep: tuple[str, ...]
    data: OwnData | None = None
    measures: Measures = field(default_factory=dict)
    train: Train | None = None
    streams: str = field(default_factory=streams_fingerprint)

    @cached_property
    def variables(self) -> dict[str, Variable]:
        """The library's own variables that a run has."""
        source, model = "own_data" if self.data else "clusters", "" if self.train else "network"
        return variables_with(["test", "sample", source, model, *self.keep])

    @property
    def held(self) -> int:
        """How many test points a run's Sample holds. Further ones are drawn a chunk at a time."""
        return self.n_test if self.data or self.train else min(self.n_test, MOST_PROBED)

    def draw(self, run: int) -> Sample:
        """One run's data and initial network."""
        reduced = choose_sampling(self.config, self.sampling) == "reduced"
        draw = self.data.sample if self.data else draw_sample
        return draw(self.config, self.seed, run, self.held, reduced)

    def run_of(self, data: Sample, cautions: bool = True) -> Run:
        """A Sample of this plan, as a reader is handed it."""
        if self.train:
            return LoopRun(data, self.train)
        return Run(data, self.engine, None if self.data else self.n_test, cautions=cautions)

    def origin(self, config: Config) -> Origin:
        """Where the runs with these settings come from."""
        sampling = choose_sampling(config, self.sampling)
        data = self.data.kind if self.data else ""
        train = name_of(self.train) if self.train else ""
        return Origin(config.to_json(), self.seed, sampling, self.streams, data, self.n_test, train)

    def summary(self, config: Config) -> dict[str, Any]:
        """The settings and derived quantities that a result reports."""
        return without_clusters(config) if self.data else config.summary()

    def attributes(self) -> dict[str, Any]:
        """How the runs were made."""
        how = {k: getattr(self, k) for k in ("steps", "seed", "n_test", "engine")}
        how["sampling"] = choose_sampling(self.config, self.sampling)
        how |= {"streams": self.streams, "train": "own" if self.train else "library"}
        return {"data_source": "own" if self.data else "clusters", **how}


def make_plan(
    config: Config,
    steps: Any = 100,
    seed: Any = 0,
    record: Any = None,
    n_test: Any = 200,
    engine: Any = "auto",
    sampling: Any = "auto",
    keep: Any = (),
    data: Data | None = None,
    measure: Measures | None = None,
    train: Train | None = None,
) -> Plan:
    """Read and check the arguments of :func:`simulate` that concern a single run."""
    own, keep = read_data(data), tuple(sorted(set(read("keep", keep))))
    engine, sampling = read("engine", engine), read("sampling", sampling)
    if train is not None:
        require_function("train", train, "rng, sample")
        if engine != "auto":
            raise refuse("engine", engine, "is for the library's loop, not train=; leave it out")
    if (own or train) and "projections" in keep:
        fix = "needs the library's own clusters and network; use measure="
        raise refuse("keep", "projections", fix)
    needs_every_column = own and not own.can_reduce
    if needs_every_column and sampling == "reduced":
        fix = (
            "cannot be done for this data=; draw only the signal, and pass xorgrok.with_noise(...)"
        )
        raise refuse("sampling", sampling, fix)
    if sampling == "auto" and (train or needs_every_column):
        sampling = "explicit"
    taken = {
        *RESERVED,
        *variables_with(["test", "sample", "clusters", "own_data", "network", *keep]),
    }
    return Plan(
        check_config(config),
        read("steps", steps),
        tuple(recorded_steps(steps, record)),
        read("seed", seed),
        read("n_test", n_test),
        engine,
        sampling,
        keep,
        own,
        read_measures(measure, taken),
        train,
    )
