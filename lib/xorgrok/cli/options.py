"""The flags that all commands share, and how they merge with a ``--config`` file.

Every flag arrives as text and goes through :mod:`xorgrok.settings`, like a value from a file.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from ..config import FIELDS, Config
from ..errors import SettingsError
from ..settings import READERS, Reader, boolean, check_names, optional, text
from ..settings_file import read_file


@dataclass(frozen=True)
class Flag:
    """A flag's help, its reader if it is not a library setting, and whether it may repeat."""

    help: str
    reader: Reader | None = None
    metavar: str = "NUMBER"
    repeats: bool = False


def switch(help: str) -> Flag:
    """A flag that takes no value."""
    return Flag(help, boolean)


def path_flag(help: str, metavar: str) -> Flag:
    """A flag that names a file or an address."""
    return Flag(help, optional(text), metavar)


CONFIG_FLAGS = {
    "n": Flag("Training points (200)."),
    "p": Flag("Dimension (40000)."),
    "mu_norm": Flag("Norm of the cluster means (2.5 sqrt(p/n))."),
    "label_noise": Flag("Share of training labels flipped (0.05)."),
    "width": Flag("Neurons (1000)."),
    "init_scale": Flag("Standard deviation of the initial weights (1e-15)."),
    "lr": Flag("Step size (1e-12)."),
    "train_outer": switch("Train the second layer too."),
    "weight_decay": Flag("Fraction of each weight lost per step (0)."),
    "angle": Flag("Degrees between the two means (90)."),
    "imbalance": Flag("Fix cluster sizes and flips, and move this many points from -mu1 to +mu1."),
}
RUN_FLAGS = {
    "steps": Flag("Gradient steps (100)."),
    "runs": Flag("Independent runs (100)."),
    "seed": Flag("Seed (0)."),
    "record": Flag("Steps to measure (evenly spaced on a log axis).", metavar="0,1,15"),
    "n_test": Flag("Clean test points a run (200)."),
    "engine": Flag("auto, dense, gram or sparse (auto).", metavar="NAME"),
    "jobs": Flag("Cores to use (all)."),
}
JSON_FLAG = {"json": switch("Print one JSON object in place of the summary.")}

Settings = dict[str, Any]


def _dashed(name: str) -> str:
    return "--" + name.replace("_", "-")


def _parameter(name: str, flag: Flag) -> inspect.Parameter:
    kind: Any
    if flag.reader is boolean:
        both = f"{_dashed(name)}/{_dashed('no_' + name)}"
        kind = Annotated[bool | None, typer.Option(both, help=flag.help, show_default=False)]
    else:
        option = typer.Option(_dashed(name), help=flag.help, metavar=flag.metavar)
        kind = Annotated[list[str] | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)


def _merge(given: Settings, flags: Mapping[str, Flag]) -> Settings:
    values = {name: value for name, value in given.items() if value not in (None, [])}
    for name, value in values.items():
        if isinstance(value, list) and not (name in flags and flags[name].repeats):
            if len(set(value)) > 1:
                raise SettingsError(f"{_dashed(name)} is repeated ({', '.join(value)}); keep one")
            values[name] = value[0]

    def read_each(source: Settings) -> Settings:
        check_names(source, flags)
        return {k: (flags[k].reader or READERS[k])(k, value) for k, value in source.items()}

    path, from_file = values.pop("config", None), {}
    if path is not None:
        written = read_file(path)
        try:
            from_file = read_each({k: v for k, v in written.items() if k not in values})
        except SettingsError as error:
            raise SettingsError(f"{path}: {error}") from None
    return from_file | read_each(values)


def command(flags: Mapping[str, Flag]) -> Callable[[Callable[[Settings], None]], Any]:
    """Make a typer command of a function of the settings that were given, already read."""

    def decorate(function: Callable[[Settings], None]) -> Any:
        def invoke(context: typer.Context, **given: Any) -> None:
            for extra in context.args:
                if extra.startswith("-"):
                    check_names([extra.split("=")[0].lstrip("-")], flags)
                raise SettingsError(f"unexpected {extra!r}; give each setting as --name value")
            function(_merge(given, flags))

        config = Flag("YAML or JSON file of these settings; flags win.", metavar="FILE")
        first = inspect.Parameter(
            "context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context
        )
        parameters = [first, *(_parameter(k, f) for k, f in {"config": config, **flags}.items())]
        invoke.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        invoke.__annotations__ = {each.name: each.annotation for each in parameters}
        invoke.__name__, invoke.__doc__ = function.__name__, function.__doc__
        return invoke

    return decorate


def take_config(settings: Settings) -> Config:
    """Remove a Config's fields from ``settings``, and return the Config."""
    return Config(**{name: settings.pop(name) for name in FIELDS if name in settings})
