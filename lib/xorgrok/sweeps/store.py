"""A sweep's file: what it holds already, and whether that may be added to."""

import json
import os
import reprlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from ..config import FIELDS, Config
from ..data import Array
from ..errors import ResultFileError, SettingsError
from ..files import check_writable
from ..simulation import Plan
from ..storage import load, save
from .grid import Axes, Point, check_size, label, ordered, same
from .journal import Journal
from .table import Table, header, stored_points, variable_names


class Store:
    """The netCDF file and the journal beside it. Open it with :func:`opened`."""

    def __init__(self, path: Path, journal: Journal, plan: Plan, axes: Axes) -> None:
        self._path, self._journal, self._plan, self._axes = path, journal, plan, axes
        self._header = header(plan, axes) | {"record": list(plan.record)}
        self._header["axes"] = sorted(axes)

    def _refuse(self, path: Path, difference: str) -> SettingsError:
        return SettingsError(
            f"{path} holds a sweep with other settings ({difference}); write to another file, or "
            "delete that one to start again"
        )

    def _check_header(self, path: Path, stored: dict[str, Any]) -> None:
        for name, value in self._header.items():
            if (found := np.asarray(stored.get(name)).tolist()) != value:
                then, now = reprlib.repr(found), reprlib.repr(value)
                raise self._refuse(path, f"{name} was {then}, and is now {now}")

    def _check_point(
        self, path: Path, point: Point, stored: Config, rebuild: Callable[[Point], Config]
    ) -> None:
        where = f"at {label(self._axes, point)}"
        try:
            config = rebuild(point)
        except (SettingsError, LookupError):
            raise self._refuse(path, f"it has runs {where}, which now has no Config") from None
        for name in FIELDS:
            if not same(then := getattr(stored, name), now := getattr(config, name)):
                raise self._refuse(path, f"{where}, {name} was {then}, and is now {now}")

    def _earlier(self) -> Any:
        if not self._path.exists() or not self._path.stat().st_size:
            return None
        result = load(self._path)
        if result.attrs["format"] != "xorgrok-sweep":
            raise ResultFileError(f"{self._path} holds a run, not a sweep; write to another file")
        names = result.attrs.get("axes", "").split()
        needed = {"done", "diverged", "point_config", *variable_names(self._plan.keep)}
        shape = {"axes": sorted(names), "record": result["step"].values.ravel().tolist()}
        self._check_header(self._path, result.attrs | shape)
        if not ({*names, "run", "step"} <= set(result.dims) and needed <= set(result.variables)):
            raise ResultFileError(f"{self._path} is only part of a sweep; write to another file")
        return result

    def table(
        self, configs: dict[Point, Config], runs: int, rebuild: Callable[[Point], Config]
    ) -> Table:
        """A table wide enough for what is asked and what is stored, with the latter filled in.

        ``rebuild`` gives a point's settings now. It has to agree at every stored point, asked for
        or not, or one file would mix two experiments.
        """
        names, stored = list(self._axes), {}
        if (earlier := self._earlier()) is not None:
            runs = max(runs, int(earlier["run"].max()) + 1)
            for _, point, config in stored_points(earlier, names):
                self._check_point(self._path, point, config, rebuild)
                stored[point] = config
        rows = []
        for row in self._journal.labels():
            self._check_header(self._journal.path, row["header"])
            rows.append((point := tuple(row["point"][name] for name in names), row["run"]))
            runs = max(runs, row["run"] + 1)
            if point not in stored:
                stored[point] = Config(**json.loads(row["config"]))
                self._check_point(self._journal.path, point, stored[point], rebuild)
        configs = stored | configs
        axes = {name: ordered(name, (p[i] for p in configs)) for i, name in enumerate(names)}
        check_size(axes, runs, f"with what {self._path} holds, the grid")
        table = Table(self._plan, axes, configs, runs)
        if earlier is not None:
            table.absorb(earlier)
        for (point, run), found in zip(rows, self._journal.arrays(), strict=True):
            table.put(point, run, found)
        return table

    def add(self, point: Point, config: Config, run: int, found: dict[str, Array]) -> None:
        """Keep a run that has just finished."""
        values = dict(zip(self._axes, point, strict=True))
        row = {"header": self._header, "point": values, "config": config.model_dump_json()}
        self._journal.add(row | {"run": run}, found)

    def finish(self, whole: Callable[[], Any]) -> None:
        """Move the journal's runs into the file, which is left alone if there are none."""
        if self._journal.path.exists():
            self._journal.close()
            try:
                save(whole(), self._path)
            except OSError as error:
                raise OSError(
                    f"cannot write {self._path}: {error.strerror}. All runs are kept in "
                    f"{self._journal.path.name}; make room, and the same command finishes"
                ) from None
            self._journal.delete()


@contextmanager
def opened(out: str | os.PathLike[str], plan: Plan, axes: Axes) -> Iterator[Store]:
    """The store at ``out``, which no other sweep can open meanwhile."""
    path = check_writable(out)
    lock = FileLock(check_writable(f"{path}.lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise SettingsError(f"another sweep is writing {out}; wait, or use another file") from None
    try:
        with closing(Journal(check_writable(f"{path}.journal"))) as journal:
            yield Store(path, journal, plan, axes)
    finally:
        lock.release()
