"""Training on arrays that the caller brings."""

from dataclasses import replace
from typing import Any

import numpy as np

from .data import Array
from .engines import Problem, check_engine, floats_needed, start
from .errors import SettingsError
from .limits import require_memory
from .measures import on_training_set, share
from .network import Network, as_array
from .schedule import recorded_steps
from .settings import read


def _labels(name: str, value: Any, count: int) -> Array:
    y = as_array(name, value, (count,), f"({count},): one label for each point")
    if (wrong := np.flatnonzero(abs(y) != 1)).size:
        hint = f"; for labels 0 and 1, pass 2 * {name} - 1" if np.isin(y, (0, 1)).all() else ""
        raise SettingsError(f"{name}[{wrong[0]}] is {y[wrong[0]]:g}; labels are +1 or -1{hint}")
    return y


def fit(
    x: Any,
    y: Any,
    w0: Any,
    a: Any,
    lr: float = 1e-12,
    steps: int = 15,
    train_outer: bool = False,
    engine: str = "auto",
    *,
    weight_decay: float = 0.0,
    x_test: Any = None,
    y_test: Any = None,
    record: Any = None,
) -> Network:
    """Run gradient descent (2.2) on your own arrays, which are never changed.

    Args:
        x: Points, shape (n, p).
        y: Labels, +1 or -1, shape (n,).
        w0: Initial first layer, shape (width, p).
        a: Second layer, shape (width,).
        lr: Step size.
        steps: Number of steps.
        train_outer: Whether to train the second layer too.
        engine: ``auto``, ``dense``, ``gram`` or ``sparse``.
        weight_decay: Fraction of every trained weight that is lost per step.
        x_test: Test points, shape (count, p), for a test accuracy curve.
        y_test: Their labels.
        record: Steps to measure; by default they are evenly spaced on a log axis.

    Returns:
        The trained network. Its ``history`` holds the loss and accuracy curves.

    >>> import xorgrok as xg
    >>> data = xg.sample(xg.Config(n=40, p=2000, width=100), sampling="explicit")
    >>> net = xg.fit(data.x, data.y, data.w0, data.a, lr=1e-12, steps=3)
    >>> net.weights.shape, net.predict(data.x).shape, net.history["step"].values.tolist()
    ((100, 2000), (40,), [0, 1, 2, 3])
    """
    lr, steps, engine = read("lr", lr), read("steps", steps), read("engine", engine)
    train_outer, weight_decay = read("train_outer", train_outer), read("weight_decay", weight_decay)
    check_engine(engine, train_outer, weight_decay)
    record = recorded_steps(steps, record)
    x = as_array("x", x, (None, None), "(n, p): one row for each point")
    n, p = x.shape
    y = _labels("y", y, n)
    w0 = as_array("w0", w0, (None, p), f"(width, {p}): one row for each neuron, as long as x's")
    a = as_array("a", a, (len(w0),), f"({len(w0)},): one weight for each row of w0")
    if (x_test is None) != (y_test is None):
        raise SettingsError("x_test and y_test go together; give both or neither")
    if x_test is not None:
        x_test = as_array("x_test", x_test, (None, p), f"(count, {p}), like x")
        y_test = _labels("y_test", y_test, len(x_test))
    needed = floats_needed(engine, n, p, len(a))
    require_memory(needed, f"x of shape {x.shape} at width {len(a)}", "the rows of x or of w0")

    import xarray as xr

    trainer = start(Problem(x, y.copy(), w0, a.copy(), lr, train_outer, weight_decay), engine)
    rows = []
    for step in record:
        net = trainer.network(step)
        rows.append(on_training_set(net, y, a))
        if x_test is not None:
            margins = y_test * net.predict(x_test)
            rows[-1] |= {"test_accuracy": share(margins > 0), "test_ties": share(margins == 0)}
    curves = {name: ("step", [row[name] for row in rows]) for name in rows[0]}
    net = trainer.network(steps)
    # Multiplied out now, so that the network does not depend on the caller's arrays any more.
    return replace(net, _layer=net.weights, history=xr.Dataset(curves, {"step": record}))
