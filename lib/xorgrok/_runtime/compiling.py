"""Compiling kernels with numba, with a cache on disk that is never stale and never fatal."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

from .sources import NUMERICAL

Function = Callable[..., Any]
# No kernel is called from C, and an entry point for that takes time to compile.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


class _Cache(FunctionCache):
    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # numba would end the run on a full disk.
            super().save_overload(sig, data)


@cache
def _make_callable_from_kernels(function: Function) -> None:
    register_jitable(forceinline=True, **_OPTIONS)(function)


def kernel(function: Function, *parts: Function, allocates: bool = True) -> Any:
    """Compile without the GIL. ``parts`` are plain functions that it calls, as from a closure.

    One that allocates no array need not count references, and so compiles sooner.
    """
    for part in parts:
        _make_callable_from_kernels(part)
    # numba names a cache file after its function, and notices edits to that function's file alone.
    function.__qualname__ = "_".join([*(f.__name__ for f in (function, *parts)), NUMERICAL])
    options: dict[str, Any] = {**_OPTIONS, "nogil": True, "_nrt": allocates}
    compiled: Any = numba.njit(**options)(function)
    if all(part.__module__.startswith("xorgrok.") for part in parts):
        with suppress(RuntimeError, OSError):  # There is nowhere to write.
            compiled._cache = _Cache(function)  # noqa: SLF001  (numba has no public way to set it)
    return compiled
