"""The ``xorgrok`` command."""

import sys
import warnings
from typing import Annotated, Any

import typer

from ..errors import XorgrokError
from ..version import __version__
from .claims import claims
from .run import run
from .sweep import sweep

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
# Unknown flags are let through, so that the settings reader can say which name was meant.
_LENIENT = {"ignore_unknown_options": True, "allow_extra_args": True}
for _command in (run, claims, sweep):
    app.command(context_settings=_LENIENT)(_command)


@app.callback(invoke_without_command=True)
def _xorgrok(version: Annotated[bool, typer.Option("--version", help="Print it.")] = False) -> None:
    """Benign overfitting and grokking in ReLU networks on XOR cluster data."""
    if version:
        print(f"xorgrok {__version__}")
        raise typer.Exit


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"warning: {message}", file=sys.stderr)


def main() -> None:
    """Exit with 2 on bad input, 1 if the disk or memory fails, and 130 on Ctrl-C."""
    warnings.showwarning = _show_warning
    try:
        app(prog_name="xorgrok")
    except (XorgrokError, OSError, MemoryError) as error:
        print(f"error: {str(error) or 'out of memory; lower n, width or jobs'}", file=sys.stderr)
        sys.exit(2 if isinstance(error, XorgrokError) else 1)
