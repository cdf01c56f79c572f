"""Spreading work over cores, and stopping it promptly.

Workers are threads: the kernels, BLAS and NumPy's generators all release the GIL, and threads
need no start-up, no pickling and no ``__main__`` guard, and cannot outlive a killed process.
"""

import os
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from functools import cache
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from .limits import free_bytes

T = TypeVar("T")
R = TypeVar("R")

_worker = threading.local()


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  (loads the BLAS that numba calls, so that it is limited too)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def checkpoint() -> None:
    """Called between slices of long work: ends a worker whose job has been abandoned."""
    stop = getattr(_worker, "stop", None)
    if stop is not None and stop.is_set():
        raise CancelledError


def shows_progress(progress: bool) -> bool:
    """Whether to report progress: if it is asked for, and TQDM_DISABLE is not set."""
    return bool(progress) and not os.environ.get("TQDM_DISABLE")


def worker_count(jobs: int | None, floats_each: float) -> int:
    """``jobs`` (by default every core), or as many fewer as fit in the memory that is free."""
    from joblib import cpu_count

    return max(1, min(jobs or cpu_count(), int(free_bytes() / (8 * floats_each + 1))))


def spread(
    function: Callable[[T], R], items: Sequence[T], workers: int, progress: bool, unit: str = "run"
) -> Generator[tuple[int, R], None, None]:
    """Yield ``(index, function(items[index]))`` as each finishes, one BLAS thread to a worker.

    An exception, Ctrl-C or closing the generator stops all workers at their next checkpoint.
    The bar appears on stderr once the work has lasted a second, unless TQDM_DISABLE is set.
    """
    from tqdm.auto import tqdm

    # Freeing one large block teaches glibc to keep freed memory. Otherwise it returns each run's
    # arrays to the system, and faulting them in again takes a fifth of a short run.
    np.empty(30 * 2**20, dtype=np.uint8)
    stop = threading.Event()
    pool = ThreadPoolExecutor(workers, initializer=lambda: setattr(_worker, "stop", stop))
    waiting = enumerate(items)
    running: dict[Future[R], int] = {}
    quiet = not shows_progress(progress)
    bar = tqdm(total=len(items), unit=unit, disable=quiet, delay=1, leave=False, miniters=0)
    with _blas().limit(limits=1), bar:
        try:
            while True:
                for index, item in islice(waiting, 2 * workers - len(running)):
                    running[pool.submit(function, item)] = index
                if not running:
                    return
                done, _ = wait(running, timeout=0.5, return_when=FIRST_COMPLETED)
                bar.update(len(done))
                for future in done:
                    yield running.pop(future), future.result()
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


def gather(
    function: Callable[[T], R], items: Sequence[T], workers: int, progress: bool, unit: str = "run"
) -> list[R]:
    """The results of :func:`spread`, in the order of ``items``."""
    found = dict(spread(function, items, workers, progress, unit))
    return [found[index] for index in range(len(items))]
