"""Results on disk: netCDF-4 files that plain xarray opens."""

import io
import os
from pathlib import Path

import xarray as xr

from .errors import ResultFileError, SettingsError
from .files import write_atomically
from .results import FORMAT_VERSION, config_of

_KINDS = ("xorgrok-run", "xorgrok-sweep")


def save(result: xr.Dataset, path: str | os.PathLike[str]) -> None:
    """Write a result or a sweep to ``path``, atomically."""
    if not isinstance(result, xr.Dataset) or result.attrs.get("format") not in _KINDS:
        kind = type(result).__name__
        raise SettingsError(f"cannot save this {kind}; pass a result of simulate, sweep or load")
    # Built in memory, because HDF5 can crash the process when a disk fills under it.
    buffer = io.BytesIO()
    result.drop_encoding().to_netcdf(buffer, engine="h5netcdf")  # type: ignore[call-overload]
    write_atomically(path, buffer.getbuffer())


def load(path: str | os.PathLike[str]) -> xr.Dataset:
    """Read a result or a sweep into memory. No pickle is involved.

    >>> import tempfile, xorgrok as xg
    >>> result = xg.simulate(xg.Config(n=40, width=50), steps=2, runs=2)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     xg.save(result, f"{folder}/runs.nc")
    ...     xg.load(f"{folder}/runs.nc").equals(result)
    True
    """
    try:
        file = Path(path).expanduser().open("rb")
    except OSError as error:
        raise ResultFileError(f"cannot read {path}: {error.strerror}; check the path") from None
    with file:
        if file.read(4) != b"\x89HDF":
            raise ResultFileError(f"{path} is not an xorgrok result (nor any netCDF-4 file)")
        file.seek(0)
        try:
            with xr.open_dataset(file, engine="h5netcdf", phony_dims="sort") as opened:
                _check_header(opened, path)
                return opened.load()
        except ResultFileError:
            raise
        except (OSError, KeyError, ValueError, RuntimeError, TypeError) as error:
            raise ResultFileError(
                f"{path} is truncated or damaged ({error}); restore it or compute it again"
            ) from None


def _check_header(result: xr.Dataset, path: str | os.PathLike[str]) -> None:
    if not str(result.attrs.get("format")).startswith("xorgrok-"):
        raise ResultFileError(f"{path} is not an xorgrok result; open it with xarray instead")
    if (version := int(result.attrs["format_version"])) > FORMAT_VERSION:
        raise ResultFileError(
            f"{path} has format version {version}, newer than this release's {FORMAT_VERSION}; "
            "upgrade xorgrok"
        )
    config_of(result)
