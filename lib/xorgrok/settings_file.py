"""Settings files: YAML or JSON, as any editor saves them.

Scalars are left as text for :mod:`xorgrok.settings` to read. YAML 1.1's own rules would make
``1e-12`` a string, ``010`` eight and ``1:30`` ninety, and would let a repeated key win silently.
"""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from .errors import SettingsError

MAX_BYTES = 256 * 1024
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*"?)|(?<!:)//[^\n]*|/\*.*?(?:\*/|\Z)', re.S)


def _decode(raw: bytes) -> str:
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return raw.decode("utf-16", errors="replace")
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")


def _tidy(content: str) -> str:
    content = re.sub(r"\r\n?", "\n", content).replace("\t", "  ").replace("\xa0", " ")
    if content.lstrip().startswith(("{", "//", "/*")):
        return _STRING_OR_COMMENT.sub(lambda m: m[1] or "\n" * m[0].count("\n"), content)
    return content


def _value(event: Any, events: Iterator[Any], depth: int) -> Any:
    line = f"line {event.start_mark.line + 1}"
    if isinstance(event, yaml.ScalarEvent):
        return None if not event.style and event.value in {"", "~"} else event.value
    if isinstance(event, yaml.AliasEvent):
        raise SettingsError(f"{line}: aliases are not read; write the value out")
    if isinstance(event, yaml.SequenceStartEvent):
        if depth < 0:
            raise SettingsError(f"{line}: nested too deeply; a list holds plain values")
        items = []
        while not isinstance(item := next(events), yaml.SequenceEndEvent):
            items.append(_value(item, events, -1))
        return items
    if depth < 1:
        raise SettingsError(f"{line}: nested too deeply; write one 'name: value' a line")
    mapping: dict[str, Any] = {}
    while not isinstance(key := next(events), yaml.MappingEndEvent):
        name = str(_value(key, events, -1)).strip()
        if re.fullmatch(r"[0-9]+", name):  # What is left of {"p": 40,000}.
            raise SettingsError(f"line {key.start_mark.line + 1}: a number takes no comma; drop it")
        if name in mapping:
            raise SettingsError(f"line {key.start_mark.line + 1}: {name!r} is repeated; keep one")
        mapping[name] = _value(next(events), events, depth - 1)
    return mapping


def read_file(path: str | Path, depth: int = 1) -> dict[str, Any]:
    """The mapping in a file, with mappings nested at most ``depth`` deep and scalars as text."""
    try:
        with Path(path).expanduser().open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise SettingsError(f"larger than {MAX_BYTES // 1024} KiB; shorten it")
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        events = iter(yaml.parse(_tidy(_decode(raw)), Loader=loader))
        starts = (event for event in events if isinstance(event, yaml.DocumentStartEvent))
        documents = [d for _ in starts if (d := _value(next(events), events, depth)) is not None]
        if len(documents) != 1 or not isinstance(documents[0], dict):
            raise SettingsError("must hold one mapping, with lines such as 'n: 200'")
    except OSError as error:
        raise SettingsError(f"cannot read {path}: {error.strerror}; check the path") from None
    except yaml.YAMLError as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise SettingsError(
            f"{path} is neither YAML nor JSON ({cause}); write unindented lines such as 'n: 200'"
        ) from None
    except SettingsError as error:
        raise SettingsError(f"{path}: {error}") from None
    return documents[0]
