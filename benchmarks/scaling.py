"""Time and memory at ten times the usual size: ``python -m benchmarks.scaling``."""

from typing import Any

from .measure import in_fresh_process, machine

USUAL = {"steps": 100, "runs": 4}
CASES: dict[str, tuple[dict[str, Any], dict[str, Any], float]] = {
    # Settings, options, and how much larger the job is (n^2 x width x steps x runs).
    "usual": ({}, {}, 1),
    "n = 2,000": ({"n": 2000}, {}, 100),
    "width = 10,000": ({"width": 10_000}, {}, 10),
    "steps = 1,000": ({}, {"steps": 1000}, 10),
    "runs = 40": ({}, {"runs": 40}, 10),
}


def main() -> None:
    """Print a Markdown table."""
    print(f"{machine()}\n\n| Case | Job | Time | Peak memory |\n|---|---|---|---|")
    usual = None
    for name, (settings, options, size) in CASES.items():
        seconds, megabytes = in_fresh_process(settings, **USUAL | options)
        usual = usual or seconds
        print(f"| {name} | {size:g} | {seconds / usual:.1f} | {megabytes:.0f} MB |", flush=True)
    seconds, megabytes = in_fresh_process({}, steps=15, runs=1, record=[15], n_test=1_000_000)
    print(f"\nA million test points at one step: {seconds:.0f} s, {megabytes:.0f} MB.")


if __name__ == "__main__":
    main()
