"""Results kept on disk between notebooks, under a key that no change to the code survives."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock

PACKAGE = Path(__file__).parent.parent


def digest(files: Iterable[Path], *parts: Any) -> str:
    """A short hash of some files' contents and of the reprs of ``parts``."""
    total = hashlib.sha256(repr(parts).encode())
    for file in sorted(files):
        total.update(hashlib.sha256(file.name.encode() + file.read_bytes()).digest())
    return total.hexdigest()[:20]


@contextmanager
def cache_slot(name: str, key: Any, package: str = "") -> Iterator[Path | None]:
    """The file in which to keep a result, locked; or None unless XORGROK_CACHE names a folder.

    Its name depends on ``repr(key)``, the numerical core, and the subpackage ``package``.
    """
    if not (folder := os.environ.get("XORGROK_CACHE")):
        yield None
        return
    files = {file for part in ("", "engines", package) for file in (PACKAGE / part).glob("*.py")}
    Path(folder).mkdir(parents=True, exist_ok=True)
    versions = [version(library) for library in ("numpy", "scipy", "numba")]
    stem = digest(files, key, versions)
    with FileLock(Path(folder) / f"{stem}.busy"):
        yield Path(folder) / f"{stem}-{name}"
