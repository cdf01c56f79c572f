"""A reader's own distribution or data set, in place of the clusters."""

import hashlib
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ..core.arrays import Array
from ..core.data import TEST_CHUNK, flip_luck, initial_network
from ..core.randomness import Stream, generator
from ..core.sample import MORE_TEST_POINTS, Sample
from ..errors import SettingsError, refuse
from ..settings import Config
from .callbacks import name_of, require_function
from .tables import Columns, as_points, columns_of, in_order

_KEYWORDS = ("config", "task_rng", "is_test")


class OwnSample(Sample):
    """A Sample of a reader's points. It has no clusters, and no test points but those it holds."""

    _stream = Stream.ADDED_TEST_NOISE  # A reader's function is given Stream.TEST.

    @property
    def task(self) -> NoReturn:
        raise SettingsError("this run has data of its own, so it has no clusters and no means")

    means = task

    def further(self, chunks: Iterable[int]) -> NoReturn:
        raise SettingsError(f"this run has {len(self.y_test):,} test points; {MORE_TEST_POINTS}")


class Split(NamedTuple):
    """One run's training and test points, with their clean labels."""

    x: Array
    y: Array
    x_test: Array
    y_test: Array
    columns: Columns

    @classmethod
    def of(cls, x: Array, y: Array, rows: Array, n: int, columns: Columns) -> "Split":
        """The first n of these rows for training, and the others for testing."""
        return cls(x[rows[:n]], y[rows[:n]], x[rows[n:]], y[rows[n:]], columns)

    def unseen(self, run: int) -> "Split":
        """Without the test points that equal a training point."""
        seen = {row.tobytes() for row in self.x + 0.0}  # Adding 0 turns -0.0 into 0.0.
        new = np.array([row.tobytes() not in seen for row in self.x_test + 0.0])
        if not new.any():
            raise SettingsError(
                f"every test point of run {run} is one of its training points; lower n, or split "
                "the points yourself in draw(rng, count, is_test)"
            )
        if new.all():  # As is usual, and it spares a copy of the points.
            return self
        return self._replace(x_test=self.x_test[new], y_test=self.y_test[new])

    def labelled(
        self, config: Config, seed: int, run: int, w0: Array, a: Array, spanned: int | None = None
    ) -> OwnSample:
        """As a Sample, with the training labels flipped."""
        flipped = flip_luck(config, seed, run) < config.label_noise
        train = self.x, np.where(flipped, -self.y, self.y), np.zeros(config.n, dtype=int), flipped
        test = self.x_test, self.y_test, np.zeros(len(self.y_test), dtype=int)
        return OwnSample(config, seed, run, *train, w0, a, *test, None, spanned, self.columns)


class OwnData(ABC):
    """Where the points of each run come from.

    Attributes:
        kind: What a run's origin says of its data.
        takes: Which of ``_KEYWORDS`` a function has.
        can_reduce: Whether reduced sampling is possible.
    """

    kind: str
    takes: tuple[str, ...] = ()
    can_reduce = False

    @abstractmethod
    def split(self, config: Config, seed: int, run: int, n_test: int) -> Split:
        """A run's n training points and its ``n_test`` test points."""

    def check(self, config: Config, n_test: int) -> None:
        """Refuse settings that these data cannot follow."""
        unused = ("imbalance",) if "config" in self.takes else ("imbalance", "task", "angle")
        for name in config.departures.keys() & unused:
            fix = "describes the library's own clusters, which data= replaces; leave it out"
            raise refuse(name, getattr(config, name), fix)

    def sample(self, config: Config, seed: int, run: int, n_test: int, reduced: bool) -> OwnSample:
        """One run's points with the training labels flipped, and its initial network."""
        return self._without_noise(self.split(config, seed, run, n_test), config, seed, run)

    def _without_noise(self, split: Split, config: Config, seed: int, run: int) -> OwnSample:
        if split.x.shape[1] != config.p:
            raise SettingsError(
                f"data's x has {split.x.shape[1]} columns, but the Config has p={config.p:g}; give "
                f"x that many, or set p={split.x.shape[1]}"
            )
        split = split if "is_test" in self.takes else split.unseen(run)
        return split.labelled(config, seed, run, *initial_network(config, int(config.p), seed, run))


class Distribution(OwnData):
    """``draw(rng, count)``, which may also have parameters named in ``_KEYWORDS``."""

    def __init__(self, draw: Callable[..., Any]) -> None:
        self._draw, self.kind = draw, name_of(draw)
        self.takes = tuple(name for name in _KEYWORDS if name in inspect.signature(draw).parameters)
        require_function("data", draw, "rng, count", **dict.fromkeys(self.takes))

    def split(self, config: Config, seed: int, run: int, n_test: int) -> Split:
        def call(
            rng: np.random.Generator, count: int, is_test: bool, columns: Columns = None
        ) -> tuple[Array, Array, Columns]:
            task_rng = generator(seed, run, Stream.TASK)
            known = {"config": config, "task_rng": task_rng, "is_test": is_test}
            pair = self._draw(rng, count, **{name: known[name] for name in self.takes})
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise SettingsError(f"data returned {type(pair).__name__}; it must return (x, y)")
            points = in_order("data's x", pair[0], columns)
            x, y = as_points("data's {}", points, pair[1], p if is_test else None)
            if len(x) != count:
                raise SettingsError(
                    f"data's x has shape {x.shape}; it must have count={count} rows"
                )
            return x, y, columns_of(points)

        # The points are shuffled, since a function may list one class before the other.
        rng = generator(seed, run, Stream.NOISE)
        if not {"task_rng", "is_test"} & {*self.takes}:
            x, y, columns = call(rng, config.n + n_test, False)
            return Split.of(x, y, rng.permutation(len(y)), config.n, columns)
        x, y, columns = call(rng, config.n, False)
        x, p, chunks = x.copy(), x.shape[1], []
        for chunk in range(-(-n_test // TEST_CHUNK)):
            rng = generator(seed, run, Stream.TEST, chunk)
            points, labels, _ = call(rng, TEST_CHUNK, True, columns)
            order = rng.permutation(TEST_CHUNK)[: n_test - chunk * TEST_CHUNK]
            chunks.append((points[order], labels[order]))
        x_test, y_test = map(np.concatenate, zip(*chunks, strict=True))
        return Split(x, y, x_test, y_test, columns)


class DataSet(OwnData):
    """Fixed points. Each run shuffles them, trains on the first n, and tests on those after."""

    def __init__(self, x: Any, y: Any) -> None:
        (self._x, self._y), self._columns = as_points("data's {}", x, y, None), columns_of(x)
        rows = np.column_stack([self._x + 0.0, self._y]).astype("<f8", copy=False)
        self.kind = f"arrays {hashlib.sha256(rows.tobytes()).hexdigest()[:12]}"

    def split(self, config: Config, seed: int, run: int, n_test: int) -> Split:
        rows = generator(seed, run, Stream.NOISE).permutation(len(self._y))[: config.n + n_test]
        return Split.of(self._x, self._y, rows, config.n, self._columns)

    def check(self, config: Config, n_test: int) -> None:
        super().check(config, n_test)
        if config.n + n_test > len(self._y):
            raise SettingsError(
                f"data has {len(self._y):,} points, and training and testing on different ones "
                f"takes {config.n + n_test:,}; lower n or n_test"
            )


Data = Callable[..., Any] | tuple[Any, Any] | OwnData
"""``draw(rng, count)``, the points of a whole data set, or what :func:`with_noise` returns."""


def read_data(data: Data | None) -> OwnData | None:
    """The argument ``data`` of ``simulate``, ``sweep`` and ``replay``."""
    if data is None or isinstance(data, OwnData):
        return data
    if callable(data):
        return Distribution(data)
    if not isinstance(data, tuple | list) or len(data) != 2:
        raise refuse("data", data, "must be a function draw(rng, count), or a pair (x, y)")
    return DataSet(*data)
