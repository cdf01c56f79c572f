"""Spreading runs over cores, and stopping them promptly.

Workers are threads: the kernels, BLAS and NumPy's generators all release the GIL, and threads
need no start-up, no pickling and no ``__main__`` guard, and cannot outlive a killed process.
"""

import atexit
import sys
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import numpy as np
import scipy.linalg  # noqa: F401  (loads the BLAS that numba calls, so that it is limited too)
from joblib import Parallel, cpu_count, delayed
from joblib.parallel import ThreadingBackend
from threadpoolctl import ThreadpoolController

from .memory import free_bytes
from .output import progress_bar

T = TypeVar("T")
R = TypeVar("R")

_PATIENCE = 0.3
"""Seconds to wait for abandoned workers. One inside a large matrix product ends by itself later."""
_report: ContextVar[Callable[[float], None]] = ContextVar("report", default=lambda work: None)
_blas = cache(ThreadpoolController)


class _Threads(ThreadingBackend):
    """Given one job, joblib would use the main thread, where a long product holds up Ctrl-C."""

    def configure(self, n_jobs: int = 1, parallel: Any = None, **_: Any) -> int:
        super().configure(2, parallel)
        self._n_jobs = n_jobs
        return max(n_jobs, 2)


def checkpoint(work: float = 0) -> None:
    """Called between slices of a run: counts the work just done, and ends an abandoned worker."""
    _report.get()(work)


def one_blas_thread() -> Any:
    """Limit BLAS, so that sums are taken in one order. As a context, it is undone at the end."""
    return _blas().limit(limits=1)


def worker_count(jobs: int | None, floats_each: float) -> int:
    """``jobs`` (by default every core), or as many fewer as fit in the memory that is free."""
    return max(1, min(jobs or cpu_count(), int(free_bytes() / (8 * floats_each + 1))))


def as_finished(
    function: Callable[[T], R], items: Sequence[T], workers: int, progress: bool, work: float = 1
) -> Generator[tuple[int, R], None, None]:
    """Yield ``(index, function(items[index]))`` as each finishes.

    ``work`` is what one call reports to :func:`checkpoint` in all, and moves the progress bar. An
    exception, Ctrl-C or closing the generator stops all workers at their next checkpoint.
    """
    # Freeing one large block teaches glibc to keep freed memory. Otherwise it returns each run's
    # arrays to the system, and faulting them in again takes a fifth of a short run.
    np.empty(30 * 2**20, dtype=np.uint8)
    stop, seats, counting = threading.Event(), threading.Semaphore(workers), threading.Lock()
    worker = threading.local()

    def task(index: int) -> tuple[int, R]:
        left = work

        def report(done: float) -> None:
            nonlocal left
            if stop.is_set():
                raise CancelledError
            if not bar.disable:
                done = min(done, left)
                left -= done
                with counting:
                    bar.update(min(done / work, bar.total - bar.n))

        with seats:
            _report.set(report)
            report(0)
            if not hasattr(worker, "limit"):
                worker.limit = one_blas_thread()  # OpenMP has one for each thread.
            found = function(items[index])
            report(left)
        return index, found

    pool = Parallel(workers, _Threads(nesting_level=0), "generator_unordered")
    with one_blas_thread(), progress_bar(len(items), progress) as bar:
        finished = pool(delayed(task)(index) for index in range(len(items)))
        try:
            for each in finished:  # noqa: UP028  (``yield from`` would close it, and joblib warn)
                yield each
        finally:
            stop.set()
            with suppress(CancelledError):
                finished.throw(CancelledError())
            if not _wait_until_empty(seats, workers, _PATIENCE):
                atexit.register(_outlast, seats, workers)


def _wait_until_empty(seats: threading.Semaphore, count: int, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    taken = [seats.acquire(timeout=max(0, deadline - time.monotonic())) for _ in range(count)]
    for _ in filter(None, taken):
        seats.release()
    return all(taken)


def _outlast(seats: threading.Semaphore, count: int) -> None:
    """BLAS crashes if it is unloaded under a worker. An uncaught Ctrl-C does not unload it."""
    if not isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
        _wait_until_empty(seats, count, 600)


def in_parallel(
    function: Callable[[T], R], items: Sequence[T], workers: int, progress: bool, work: float = 1
) -> list[R]:
    """The results of :func:`as_finished`, in the order of ``items``."""
    found = dict(as_finished(function, items, workers, progress, work))
    return [found[index] for index in range(len(items))]
