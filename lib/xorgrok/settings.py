"""The one reader of settings, whether typed in Python, flags, files or papermill parameters."""

import difflib
import math
import numbers
import re
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import Any

import numpy as np

from .errors import SettingsError

Reader = Callable[[str, Any], Any]
"""Takes a setting's name and its value as given; returns the value meant, or raises."""

MAX_LIST = 100_001
_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_NUMBER = re.compile(rf"[+-]?(?:{_DIGITS}\.?(?:{_DIGITS})?|\.{_DIGITS})(?:[eE][+-]?[0-9]{{1,4}})?")
_OTHER_NAMES = {
    "m": "width",
    "eta": "label_noise",
    "noise": "label_noise",
    "alpha": "lr",
    "learning_rate": "lr",
    "step_size": "lr",
    "omega": "init_scale",
    "omega_init": "init_scale",
    "mu": "mu_norm",
    "t": "steps",
}


def refuse(name: str, value: Any, fix: str) -> SettingsError:
    """The error for one bad value, shortened if it is long."""
    if isinstance(value, np.generic):
        value = value.item()
    huge = isinstance(value, int) and value.bit_length() > 1000
    return SettingsError(f"{name}={'a huge number' if huge else reprlib.repr(value)}: {fix}")


def _parse_number(name: str, value: str, whole: bool) -> Decimal:
    text = value.strip().replace("\N{MINUS SIGN}", "-")
    if "," in text:
        raise refuse(name, value, "a number takes no comma; write as in 40000, 40_000 or 0.05")
    if text.endswith("%"):
        raise refuse(name, value, "write a fraction, without %: 0.05 for 5%")
    if whole and re.fullmatch(r"[1-9][0-9]{0,2}(\.[0-9]{3})+", text):
        raise refuse(name, value, "the point may separate thousands or decimals; leave it out")
    if len(text) > 100 or not _NUMBER.fullmatch(text):
        raise refuse(name, value, "must be a finite number, such as 200, 4e4 or 1e-12")
    return Decimal(text.replace("_", ""))


@dataclass(frozen=True)
class Number:
    """Reads a finite number from ``low`` to ``high``, or to just under it if ``open_above``."""

    low: float
    high: float
    whole: bool = False
    open_above: bool = False
    why: str = ""

    def __call__(self, name: str, value: Any) -> Any:
        if isinstance(value, str):
            exact = _parse_number(name, value, self.whole)
        elif isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise refuse(name, value, "must be one number, such as 200, 4e4 or 1e-12")
        elif isinstance(value, numbers.Integral):
            exact = Decimal(int(value))
        elif math.isfinite(value):
            exact = Decimal(float(value))
        else:
            raise refuse(name, value, "must be a finite number")
        if self.whole and exact != exact.to_integral_value():
            raise refuse(name, value, "must be a whole number")
        number = float(exact)
        if not self.low <= number <= self.high or (self.open_above and number == self.high):
            raise refuse(name, value, self._advice(number))
        return int(exact) if self.whole else number

    def _advice(self, number: float) -> str:
        def show(limit: float) -> str:
            return f"{limit:,.0f}" if self.whole and abs(limit) < 1e10 else f"{limit:g}"

        if number < self.low:
            advice = f"must be at least {show(self.low)}; raise it"
        else:
            advice = f"must be {'below' if self.open_above else 'at most'} {show(self.high)}"
            advice += "; lower it"
        return f"{advice} ({self.why})" if self.why else advice


def boolean(name: str, value: Any) -> bool:
    """Reads true or false, in any of the usual spellings."""
    text = str(value).strip().lower()
    if text not in {"true", "yes", "on", "1", "false", "no", "off", "0"}:
        raise refuse(name, value, "must be true or false")
    return text in {"true", "yes", "on", "1"}


def text(name: str, value: Any) -> str:
    """Reads a path or an address."""
    if not isinstance(value, str) or not value.strip():
        raise refuse(name, value, "must be text, and not empty")
    return value


def choice(*options: str) -> Reader:
    """A reader of one of a few words."""

    def read_choice(name: str, value: Any) -> str:
        if not isinstance(value, str) or value.strip().lower() not in options:
            raise refuse(name, value, f"must be one of {', '.join(options)}")
        return value.strip().lower()

    return read_choice


def optional(reader: Reader) -> Reader:
    """A reader that also takes None, ``none`` and ``null``."""

    def read_optional(name: str, value: Any) -> Any:
        if value is None or (isinstance(value, str) and value.strip().lower() in {"none", "null"}):
            return None
        return reader(name, value)

    return read_optional


def listed(reader: Reader, *, empty: bool = False) -> Reader:
    """A reader of a list, given as one, as ``"0,1,15"``, as ``"[0, 1, 15]"`` or as a lone item."""

    def read_list(name: str, value: Any) -> list[Any]:
        if isinstance(value, str):
            inner = re.sub(r"^\[(.*)\]$|^\((.*)\)$", r"\1\2", value.strip(), flags=re.S)
            inner = inner.strip().removesuffix(",")
            items: list[Any] = [i.strip().strip("'\"") for i in inner.split(",")] if inner else []
        elif isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0:
            plain = np.asarray(value) if hasattr(value, "__array__") else value
            items = list(islice(plain, MAX_LIST + 1))
        else:
            items = [value]
        if isinstance(value, Mapping) or not (items or empty):
            raise refuse(name, value, "must be a list with at least one value, as in 0,1,15")
        if len(items) > MAX_LIST:
            raise refuse(name, value, f"may list at most {MAX_LIST:,} values; shorten it")
        if any(isinstance(item, str) and re.fullmatch(r"0[0-9]{2}", item) for item in items):
            raise refuse(name, value, "a comma separates values here; write 1000, not 1,000")
        return [reader(name, item) for item in items]

    return read_list


_SCALE = Number(1e-200, 1e308, why="it has to be positive, and within the range of float64")
_STEP = Number(0, 1e8, whole=True)

READERS: dict[str, Reader] = {
    "n": Number(1, 1e6, whole=True),
    "p": Number(2, 1e24, whole=True, why="the means need 2 dimensions; past 1e24 rounding wins"),
    "mu_norm": optional(Number(1e-50, 1e50)),
    "label_noise": Number(0, 0.5, open_above=True, why="it is the share of labels flipped"),
    "width": Number(1, 1e7, whole=True),
    "init_scale": _SCALE,
    "lr": _SCALE,
    "train_outer": boolean,
    "weight_decay": Number(0, 1, open_above=True, why="it is the fraction lost per step"),
    "angle": Number(1e-6, 180, open_above=True, why="it is in degrees, between the two means"),
    "imbalance": optional(Number(0, 1e6, whole=True)),
    "snr": _SCALE,
    "first_step_margin": _SCALE,
    "laziness": _SCALE,
    "steps": _STEP,
    "runs": Number(1, 1e6, whole=True),
    "run": Number(0, 1e6, whole=True, open_above=True),
    "seed": Number(0, 9e18, whole=True),
    "record": optional(listed(_STEP)),
    "n_test": Number(1, 1e8, whole=True),
    "engine": choice("auto", "dense", "gram", "sparse"),
    "sampling": choice("reduced", "explicit"),
    "keep": listed(choice("margins", "projections"), empty=True),
    "jobs": optional(Number(1, 4096, whole=True)),
}


def read(name: str, value: Any) -> Any:
    """The value of one setting.

    >>> read("lr", " 1E-12"), read("n", "4e2"), read("record", "[0, 1, 15]")
    (1e-12, 400, [0, 1, 15])
    """
    return READERS[name](name, value)


def check_names(names: Iterable[Any], known: Collection[str]) -> None:
    """Refuse the first name that is not in ``known``, and say which was probably meant."""
    for name in names:
        if name in known:
            continue
        plain = str(name)[:100].strip().lower().replace("-", "_")
        by_lower = {candidate.lower(): candidate for candidate in known}
        close = [_OTHER_NAMES.get(plain), plain, *difflib.get_close_matches(plain, by_lower, 1)]
        meant = next((by_lower[guess] for guess in close if guess in by_lower), None)
        fix = f"use {meant!r}" if meant else f"the names are {', '.join(known)}"
        raise SettingsError(f"unknown setting {reprlib.repr(name)}: {fix}")


def read_all(values: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    """Read a mapping whose names all have to be in ``known``."""
    check_names(values, known)
    return {name: read(name, value) for name, value in values.items()}
