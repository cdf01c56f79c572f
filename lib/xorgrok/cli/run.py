"""``xorgrok run``: one experiment."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import SettingsError
from ..files import check_writable, write_atomically
from ..results import config_of
from ..settings import refuse
from .options import (
    CONFIG_FLAGS,
    JSON_FLAG,
    RUN_FLAGS,
    Flag,
    Settings,
    command,
    path_flag,
    take_config,
)

if TYPE_CHECKING:
    import xarray as xr

_FLAGS = {
    "keep": Flag("Also keep margins, projections or both, for --out.", metavar="NAMES"),
    "out": path_flag("Save every run as netCDF.", "FILE.nc"),
    "plot": path_flag("Draw the accuracy curves, as PNG, PDF or SVG.", "FILE.png"),
}


def _as_json(result: "xr.Dataset") -> dict[str, Any]:
    config, attrs = config_of(result), result.attrs
    return {
        "config": config.model_dump() | {"mu_norm": config.mu},
        "recorded_steps": result["step"].values.tolist(),
        "train_accuracy": result["train_accuracy"].values.tolist(),
        "test_accuracy": result["test_accuracy"].values.tolist(),
        "engine_steps": result["engine_steps"].sum("run").to_series().to_dict(),
        "warnings": attrs["warnings"].splitlines(),
        **{k: attrs[k] for k in ("seed", "n_test", "first_step_margin", "laziness", "snr")},
        "xorgrok_version": attrs["xorgrok_version"],
    }


def _summary(result: "xr.Dataset") -> str:
    from ..stats import error_text

    def quantiles(name: str, step: int) -> str:
        middle, low, high = np.quantile(result[name].sel(step=step), [0.5, 0.1, 0.9])
        return f"{middle:.3f} [{low:.3f}, {high:.3f}]"

    config, runs, n_test = config_of(result), result.sizes["run"], result.attrs["n_test"]
    taken = result["engine_steps"].sum("run").to_series()
    last = result.isel(step=-1)
    error = error_text(1 - float(last["test_accuracy"].mean()), runs * n_test)
    lines = [
        repr(config),
        f"|mu| = {config.mu:.4g}, first-step margin {config.first_step_margin:.3g}, "
        f"laziness {config.laziness:.3g}, n|mu|^4/p = {config.snr:.4g}",
        f"{runs} runs of seed {result.attrs['seed']}, {n_test:,} clean test points each. "
        "Median [10th, 90th percentile]:",
        "",
        f"{'step':>9}  {'train accuracy':<20}  test accuracy",
        *(
            f"{t:>9}  {quantiles('train_accuracy', t)}  {quantiles('test_accuracy', t)}"
            for t in result["step"].values
        ),
        "",
        f"At step {int(last['step'])}: {int((last['train_accuracy'] == 1).sum())} of {runs} runs "
        f"fit every label, {int((last['test_accuracy'] < 0.9).sum())} test below 90%, and the "
        f"mean test error is {error}.",
        "Steps by engine: " + ", ".join(f"{name} {count:,}" for name, count in taken.items()),
    ]
    return "\n".join(lines)


def _draw(result: "xr.Dataset", path: str) -> None:
    from ..plots import accuracy, panels
    from ..plots.style import render

    figure, ax = panels(height=3.6)
    accuracy(result, ax)
    c, runs = config_of(result), result.sizes["run"]
    settings = f"n={c.n}, p={c.p:g}, width {c.width}, lr {c.lr:g}, initial scale {c.init_scale:g}"
    ax.set_title(f"{settings}\nmedian and 10th to 90th percentile of {runs} runs", fontsize=9)
    write_atomically(path, render(figure, Path(path).suffix[1:].lower()))


@command(CONFIG_FLAGS | RUN_FLAGS | JSON_FLAG | _FLAGS)
def run(settings: Settings) -> None:
    """Train networks on XOR cluster data. The defaults are the left panel of Figure 1."""
    config = take_config(settings)
    as_json, out, plot = (settings.pop(name, None) for name in ("json", "out", "plot"))
    if plot and Path(plot).suffix.lower() not in {".png", ".pdf", ".svg"}:
        raise refuse("plot", plot, "must end in .png, .pdf or .svg")
    targets = [check_writable(path) for path in (out, plot) if path]
    if len(set(targets)) < len(targets):
        raise SettingsError(f"--out and --plot are both {out}; give each its own file")

    from ..simulation import simulate

    result = simulate(config, **settings)
    try:
        if out:
            from ..storage import save

            save(result, out)
        if plot:
            _draw(result, plot)
    finally:  # Whatever happens to the files, the numbers are not lost.
        print(json.dumps(_as_json(result)) if as_json else _summary(result))
