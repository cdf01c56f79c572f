"""Writing files whole or not at all."""

import os
import tempfile
import uuid
from pathlib import Path

from .errors import SettingsError


def check_writable(path: str | os.PathLike[str]) -> Path:
    """Refuse a path that cannot be written, so that no work is wasted on it."""
    try:
        target = Path(os.path.realpath(Path(path).expanduser()))
        if target.exists() and not target.is_file():
            raise SettingsError(f"cannot write {path}: it is a folder or device; name a file")
        if not target.parent.is_dir():
            raise SettingsError(f"cannot write {path}: there is no folder {target.parent}; make it")
        if target.exists() and not os.access(target, os.W_OK):
            raise SettingsError(f"cannot write {path}: it is read-only; choose another path")
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise SettingsError(f"cannot write {path}: {error.strerror}; choose another path") from None
    return target


def write_atomically(path: str | os.PathLike[str], content: bytes | memoryview) -> None:
    """Replace the file at ``path`` in one step. On any failure the old one stays as it was."""
    target = check_writable(path)
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
