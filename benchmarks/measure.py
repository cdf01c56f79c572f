"""Timing side by side, and peak memory in a fresh process."""

import json
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import psutil


def medians(jobs: Mapping[str, Callable[[], Any]], rounds: int = 3) -> dict[str, float]:
    """Median seconds of each job. They take turns, so that a busy spell slows all alike."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            began = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - began)
    return {name: statistics.median(values) for name, values in times.items()}


def in_turns(slow: Iterable[Any], quick: Callable[[], Any], every: int) -> tuple[float, float]:
    """Seconds of one long job, and mean seconds of a short one that is run between its steps."""
    began, times = time.perf_counter(), []
    for step, _ in enumerate(slow):
        if step % every == 0:
            times.append(medians({"quick": quick}, rounds=1)["quick"])
    return time.perf_counter() - began - sum(times), statistics.mean(times)


_CHILD = """
import json, resource, sys, time, xorgrok as xg
settings, options = json.loads(sys.argv[1])
config = xg.Config(**settings)
xg.simulate(config.rescale(n=20, width=30), 3, 1, progress=False)
began = time.perf_counter()
xg.simulate(config, jobs=1, progress=False, **options)
unit = 1 if sys.platform == "darwin" else 1024
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
print(json.dumps([time.perf_counter() - began, peak]))
"""


def in_fresh_process(settings: dict[str, Any], **options: Any) -> tuple[float, float]:
    """Seconds of one ``simulate`` call on one core, and the whole process's peak memory in MB."""
    command = [sys.executable, "-W", "ignore", "-c", _CHILD, json.dumps([settings, options])]
    seconds, megabytes = json.loads(subprocess.check_output(command))
    return seconds, megabytes


def machine() -> str:
    """One line on the hardware."""
    memory = psutil.virtual_memory().total / 2**30
    return f"{platform.machine()}, {psutil.cpu_count()} cores, {memory:.0f} GiB"
