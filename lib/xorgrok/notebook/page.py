"""What a notebook needs in order to be rerun with other parameters and still tell the truth."""

import inspect
import os
import re
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import matplotlib.style
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from ..config import FIELDS, Config
from ..errors import ResultWarning, SettingsError
from ..files import write_atomically
from ..plots.numbers import plotted_numbers
from ..plots.style import STYLE, render
from ..schedule import recorded_steps
from ..simulation import simulate
from ..storage import load, save
from ..sweeps import sweep
from ..theory import Report, claims
from .cache import cache_slot
from .parameters import Kind, read_parameters

_PAPER_RUNS = 100
_LANDMARKS = (2, 15, 50, 3000)


def _publish(data: dict[str, Any], metadata: dict[str, Any] | None = None) -> None:
    from IPython.display import display

    display(data, metadata=metadata, raw=True)


def _cell(value: Any) -> str:
    text = str(value)
    if isinstance(value, float):
        text = f"{value:,.0f}" if 999.5 <= abs(value) < 1e6 else f"{value:.3g}"
    text = text.replace("<=", "≤").replace(">=", "≥")
    return " ".join(text.replace("<", "&lt;").replace("|", r"\|").split())


class Page:
    """One notebook's parameters, figures and claims. Make it in the cell after ``parameters``.

    Every parameter is read as the library reads settings and written back to ``namespace``, so
    ``"1e-12"`` becomes a number. A parameter that papermill injected under another name stops
    the run. The page says so if the run is smaller than the paper's.

    Args:
        namespace: The notebook's ``globals()``.
        names: The parameters named like a setting, separated by spaces.
        like: Each other parameter, and the setting that it is read as; ``["width"]`` is a list
            of widths.

    Attributes:
        config: A Config of those parameters that are its fields.

    Three environment variables serve builds: XORGROK_FIGURES is the folder for figures (by
    default ``figures``), XORGROK_CACHE a folder in which results are shared, and XORGROK_STRICT
    makes a failed :meth:`check` an error.
    """

    def __init__(self, namespace: dict[str, Any], names: str, **like: Kind) -> None:
        self.kinds: dict[str, Kind] = {**{name: name for name in names.split()}, **like}
        values = read_parameters(namespace, self.kinds)
        self.config = Config(**{name: values[name] for name in FIELDS if name in values})
        namespace.update(values)
        matplotlib.style.use(STYLE)
        # Shown with the results instead, and without the path of the file that raised them.
        warnings.filterwarnings("ignore", category=ResultWarning)
        self._cautioned: set[str] = set()
        self._say_size(values)

    def _say_size(self, values: dict[str, Any]) -> None:
        paper = Config()
        sizes = [k for k in ("n", "p", "width") if getattr(self.config, k) != getattr(paper, k)]
        few = [k for k, kind in self.kinds.items() if kind == "runs" and values[k] < _PAPER_RUNS]
        for names, lead in (
            (sizes, "Not the paper's size"),
            (few, "Fewer runs than the paper's 100"),
        ):
            if names:
                self.say(f"*{lead}:* {', '.join(f'`{k} = {values[k]:g}`' for k in names)}.")

    @staticmethod
    def require(condition: bool, reason: str) -> None:
        """Refuse parameters at which the notebook makes no sense. Call it in the same cell."""
        if not condition:
            raise SettingsError(reason)

    def simulate(
        self, config: Config, steps: int, runs: int, seed: int, **options: Any
    ) -> xr.Dataset:
        """:func:`xorgrok.simulate`, computed once for all notebooks that make the same call.

        Unless ``record`` is given, steps 2, 15, 50 and 3,000 join the default ones.
        """
        landmarks = [step for step in _LANDMARKS if step <= steps]
        options.setdefault("record", sorted({*recorded_steps(steps), *landmarks}))
        with cache_slot("runs.nc", (config, steps, runs, seed, _key(options))) as path:
            if path and path.exists():
                result = load(path)
            else:
                result = simulate(config, steps, runs, seed, **options)
                if path:
                    save(result, path)
        return self._with_cautions(result)

    def _with_cautions(self, result: xr.Dataset) -> xr.Dataset:
        for caution in sorted(set(result.attrs["warnings"].splitlines()) - self._cautioned):
            self._cautioned.add(caution)
            self.say(f"*Caution.* {caution}")
        return result

    def sweep(
        self, config: Config, vary: dict[str, Any], steps: int, runs: int, seed: int, **options: Any
    ) -> xr.Dataset:
        """:func:`xorgrok.sweep`, into a file from which an interrupted build resumes."""
        axes = [(name, _list_or(values)) for name, values in vary.items()]
        with cache_slot("sweep.nc", (config, axes, steps, seed, _key(options)), "sweeps") as path:
            return self._with_cautions(sweep(config, vary, steps, runs, seed, out=path, **options))

    @staticmethod
    def claims(config: Config, **options: Any) -> Report:
        """:func:`xorgrok.claims`, computed once for all notebooks that make the same call."""
        with cache_slot("claims.json", (config, _key(options)), "theory") as path:
            if path and path.exists():
                return Report.from_json(path.read_text(encoding="utf-8"))
            report = claims(config, **options)
            if path:
                write_atomically(path, report.to_json().encode())
            return report

    @staticmethod
    def say(text: str) -> None:
        """Show Markdown: the way to put a measured number into prose."""
        text = inspect.cleandoc(text)
        _publish({"text/markdown": text, "text/plain": text})

    def table(self, rows: Iterable[dict[str, Any]] | pd.DataFrame) -> None:
        """Show rows as a table. Floats get at least three digits, and ``$maths$`` is set."""
        records = rows.to_dict("records") if isinstance(rows, pd.DataFrame) else list(rows)
        if records:
            lines = [records[0], ["---"] * len(records[0]), *(row.values() for row in records)]
            self.say("\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines))

    def source(self, function: Callable[..., Any]) -> None:
        """Show a function's code, from the library itself."""
        self.say(f"```python\n{inspect.getsource(function)}```")

    def figure(self, figure: Figure, name: str, caption: str, alt: str) -> None:
        """Show a figure and its caption, and save it as PNG and PDF beside its numbers as CSV."""
        folder = Path(os.environ.get("XORGROK_FIGURES", "figures"))
        folder.mkdir(parents=True, exist_ok=True)
        png = render(figure)
        write_atomically(folder / f"{name}.png", png)
        write_atomically(folder / f"{name}.pdf", render(figure, "pdf"))
        write_atomically(
            folder / f"{name}.csv", plotted_numbers(figure).to_csv(index=False).encode()
        )
        alt, width = " ".join(alt.split()), round(100 * figure.get_figwidth())
        _publish({"image/png": png, "text/plain": alt}, {"image/png": {"alt": alt, "width": width}})
        number = re.fullmatch(r"figure-(\d)", name)
        lead = f"**Figure {number[1]} of the paper, recomputed.** " if number else ""
        self.say(lead + " ".join(caption.split()))

    def check(self, holds: Any, claim: str) -> None:
        """Tie a qualitative claim of the prose to this run.

        If it fails, a strict build stops. With a reader's own parameters the page only says so.
        """
        if bool(holds):
            return
        if os.environ.get("XORGROK_STRICT"):
            raise AssertionError(f"the text claims that {claim}, and this run disagrees")
        self.say(f"*With these parameters, unlike in the text, it is not so that {claim}.*")


def _key(options: dict[str, Any]) -> list[tuple[str, Any]]:
    return sorted((name, _list_or(value)) for name, value in options.items())


def _list_or(value: Any) -> Any:
    """A sequence or array as a list, whose repr is never abridged; anything else unchanged."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else value
