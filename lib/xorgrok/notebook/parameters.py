"""Reading a notebook's papermill parameters."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..errors import SettingsError, refuse
from ..settings import FIELDS, READERS, check_names
from ..settings.values import Reader, listed

Kind = str | list[str] | Reader
"""How to read a parameter: as the named setting, as a list of those, or by a function."""

_NOUNS = {"dimension": "p", "size": "n", "tests": "n_test", "margin": "first_step_margin"}
_NOUNS |= {"horizon": "steps"}
PLAIN = (type(None), bool, int, float, str, list, tuple, range, np.generic)


def _kind_by_name(name: str) -> Kind | None:
    """How to read a parameter that ends in a setting's name, or in a plural of one for a list.

    >>> _kind_by_name("slow_lr"), _kind_by_name("widths"), _kind_by_name("colour")
    ('lr', ['width'], None)
    """
    nouns = {setting: setting for setting in READERS} | _NOUNS
    for noun in sorted(nouns, key=len, reverse=True):
        for ending in ("", "s", "es"):
            if f"_{name}".endswith(f"_{noun}{ending}"):
                return [nouns[noun]] if ending else nouns[noun]
    return None


def _is_setting(name: str, value: Any) -> bool:
    """Whether a variable has a setting's very name. A ``loss`` of 0.3 is the reader's own."""
    if name in FIELDS and isinstance(FIELDS[name].default, str | bool):
        return isinstance(value, str | bool) or (type(value) is int and value in (0, 1))
    settings = (*FIELDS, "steps", "runs", "seed", "record", "n_test")
    return name in settings and isinstance(value, PLAIN)


def _injected(history: list[str]) -> list[str]:
    """What papermill set, other than its own names. Its cell is the one before the running one."""
    if len(history) < 2 or not history[-2].startswith("# Parameters\n"):
        return []
    found = re.findall(r"^(\w+) = ", history[-2], re.M)
    return [name for name in found if not name.startswith("PAPERMILL_")]


def find_parameters(
    namespace: Mapping[str, Any], names: str | None, like: Mapping[str, Kind], history: list[str]
) -> dict[str, Kind]:
    """How to read each parameter. One that papermill injected and no cell mentions is an error."""
    injected = _injected(history)
    if names is None:
        found = [name for name, value in namespace.items() if _is_setting(name, value)]
        found += [k for k in injected if isinstance(namespace.get(k), str) and _kind_by_name(k)]
    else:
        found = names.split()
    kinds = {}
    for name in dict.fromkeys([*found, *like]):
        if (kind := like.get(name) or _kind_by_name(name)) is None:
            raise refuse(
                "names", name, f"ends in no setting's name; say how to read it, as in {name}='lr'"
            )
        kinds[name] = kind
    declared = re.findall(r"^(\w+)\s*[=:]", "\n".join(history[:-2]), re.M)
    declared = [name for name in injected if name in declared]
    check_names(injected, [*declared, *kinds])
    return kinds


def read_parameter(namespace: Mapping[str, Any], name: str, kind: Kind) -> Any:
    """The value meant by one variable of a notebook."""
    if name not in namespace:
        raise SettingsError(f"{name} is not set; run the parameters cell first")
    if isinstance(kind, list):
        kind = listed(READERS[kind[0]])
    return (READERS[kind] if isinstance(kind, str) else kind)(name, namespace[name])
