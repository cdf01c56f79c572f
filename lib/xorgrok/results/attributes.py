"""The attributes of a result, which describe it as it was computed."""

from typing import Any

from ..settings import DERIVED, Config
from ..version import __version__

FORMAT_VERSION = 4


def stamp(kind: str) -> dict[str, Any]:
    """The attributes that every saved Dataset starts with."""
    version = {"format_version": FORMAT_VERSION, "xorgrok_version": __version__}
    return {"format": f"xorgrok-{kind}"} | version


def as_attributes(settings: dict[str, Any]) -> dict[str, Any]:
    """Settings as netCDF can hold them: it has no None and no booleans."""
    return {k: int(v) if isinstance(v, bool) else v for k, v in settings.items() if v is not None}


def without_clusters(config: Config) -> dict[str, Any]:
    """:meth:`Config.summary` for a reader's own data, without what assumes the clusters."""
    chosen = config.model_dump(exclude_defaults=True)
    unused = {"mu_norm", "angle", "task", "imbalance"} - chosen.keys()
    return {k: v for k, v in config.summary().items() if k not in {*unused, *DERIVED}}
