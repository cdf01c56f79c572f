"""Refusing a job that will not fit in memory, before it starts."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

import psutil

from ..errors import SettingsError

_NOT_WORTH_ASKING = 2**20  # Asking the system takes as long as a tenth of a small run.


@cache
def group_limit(root: Path = Path("/")) -> float:
    """The tightest limit in bytes on this process's cgroups, as a container or SLURM sets it."""
    limits = [float("inf")]
    for file in _limit_files(root):
        with suppress(OSError, ValueError):  # It is absent, or says "max".
            limits.append(int(file.read_text()))
    return min(limits)


def _limit_files(root: Path) -> Iterator[Path]:
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            own = PurePosixPath(path.lstrip("/"))
            for group in (own, *own.parents):
                if not controllers:
                    yield root / "sys/fs/cgroup" / group / "memory.max"
                elif "memory" in controllers.split(","):  # Version 1.
                    yield root / "sys/fs/cgroup/memory" / group / "memory.limit_in_bytes"


def free_bytes() -> float:
    """Memory that this process can still take."""
    allowed = group_limit() - psutil.Process().memory_info().rss
    return float(min(psutil.virtual_memory().available, allowed))


def require_memory(floats: float, what: str, lower: str) -> None:
    """Raise unless ``floats`` float64 values fit in the memory that is free."""
    if floats > _NOT_WORTH_ASKING and 8 * floats > (free := free_bytes()):
        raise SettingsError(
            f"{what} needs about {8 * floats / 1e9:,.3g} GB of memory, and {free / 1e9:.3g} GB "
            f"is free; lower {lower}"
        )
