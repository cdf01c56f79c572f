"""Refusing a job that will not fit in memory, before it starts."""

from contextlib import suppress
from pathlib import Path

import psutil

from .errors import SettingsError


def free_bytes() -> float:
    """Memory that this process can still take, within its container's limit if it has one."""
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):
        limit = int(Path("/sys/fs/cgroup/memory.max").read_text())
        free = min(free, limit - psutil.Process().memory_info().rss)
    return float(free)


def require_memory(floats: float, what: str, lower: str) -> None:
    """Raise unless ``floats`` float64 values fit in the memory that is free."""
    if 8 * floats > (free := free_bytes()):
        raise SettingsError(
            f"{what} needs about {8 * floats / 1e9:,.3g} GB of memory, and {free / 1e9:.3g} GB "
            f"is free; lower {lower}"
        )
