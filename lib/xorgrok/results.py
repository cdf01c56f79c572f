"""A result's metadata: its settings, and the reasons why it might mislead."""

import json
import math
from typing import TYPE_CHECKING, Any

from .config import Config
from .errors import SettingsError
from .version import __version__

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 1


def stamp(kind: str, config: Config) -> dict[str, Any]:
    """The attributes that every saved Dataset starts with. ``kind`` is "run" or "sweep"."""
    return {
        "format": f"xorgrok-{kind}",
        "format_version": FORMAT_VERSION,
        "xorgrok_version": __version__,
        "config": config.model_dump_json(),
    }


def config_of(result: "xr.Dataset") -> Config:
    """The settings that a result was computed with.

    >>> import xorgrok as xg
    >>> xg.config_of(xg.simulate(xg.Config(n=8, width=20), steps=0, runs=1)).n
    8
    """
    if "config" not in getattr(result, "attrs", {}):
        kind = type(result).__name__
        raise SettingsError(f"this {kind} holds no settings; pass a result of simulate or load")
    return Config(**json.loads(result.attrs["config"]))


def cautions(result: "xr.Dataset", config: Config) -> list[str]:
    """Each reason why these valid numbers are easy to misread, as a sentence."""
    found, runs = [], result.sizes["run"]
    start = config.init_scale * math.sqrt((config.p + config.mu**2) / 2)
    if config.first_step_margin > 1:
        found.append(
            f"The loss saturates: the first-step margin is {config.first_step_margin:.3g}, so "
            "fitted points stop pulling and learning can freeze. Lower lr, or change p with "
            "Config.rescale, which holds this margin."
        )
    elif start > 10:
        found.append(
            f"The loss is saturated from the start: initial outputs are of size {start:.3g}. "
            "Lower init_scale."
        )
    elif vanished := int((result["loss"].min("step") < 1e-6).sum()):
        found.append(
            f"The loss is saturated (below 1e-6) in {vanished} of {runs} runs, so their later "
            "steps change almost nothing."
        )
    if (ties := float(max(result["train_ties"].max(), result["test_ties"].max()))) > 0.05:
        found.append(
            f"Up to {ties:.0%} of outputs are tied at exactly 0, because no neuron is active "
            "there, and count as wrong. Raise the width."
        )
    if empty := int((result["cluster_count"] == 0).any("cluster").sum()):
        found.append(
            f"A cluster is empty in {empty} of {runs} training sets, so it cannot be learnt. "
            "Raise n."
        )
    if alike := int((result["positive_neurons"] % config.width == 0).sum()):
        found.append(
            f"The neurons are all of one sign in {alike} of {runs} runs, so those networks "
            "start out able to predict only one class. Raise the width."
        )
    return found
