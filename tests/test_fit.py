"""`fit` on a user's own arrays."""

import numpy as np
import pytest

import xorgrok as xg


@pytest.fixture
def arrays():
    rng = np.random.default_rng(0)
    x, w0, a = rng.normal(size=(10, 30)), rng.normal(size=(6, 30)), rng.normal(size=6)
    return {"x": x, "y": np.tile([1.0, -1.0], 5), "w0": w0, "a": a}


@pytest.mark.parametrize(
    ("name", "spoil", "words"),
    [
        ("x", lambda v: v[0], r"x has shape \(30,\)"),
        ("x", lambda v: v[:0], "x has shape"),
        ("x", lambda v: [[1, 2], [3]], "x has rows of unequal length"),
        ("x", lambda v: v * 1j, "x holds complex"),
        ("x", lambda v: np.ma.masked_less(v, 0), "x has masked"),
        ("x", lambda v: np.where(v == v[2, 3], np.nan, v), r"x\[2, 3\] is nan"),
        ("y", lambda v: v[:, None], r"y has shape \(10, 1\)"),
        ("y", lambda v: v > 0, r"y\[1\] is 0.*2 \* y - 1"),
        ("y", lambda v: 3 * v, r"y\[0\] is 3"),
        ("w0", lambda v: v.T, r"w0 has shape \(30, 6\).*\(width, 30\)"),
        ("a", lambda v: v[1:], r"a has shape \(5,\)"),
        ("a", lambda v: v * np.inf, r"a\[0\] is -?inf"),
    ],
)
def test_the_argument_at_fault_is_named(arrays, name, spoil, words):
    with pytest.raises(xg.SettingsError, match=words):
        xg.fit(**arrays | {name: spoil(arrays[name])})


@pytest.mark.parametrize(("engine", "lr"), [("dense", 0.1), ("gram", 0.1), ("sparse", 1e-12)])
def test_any_kind_of_array_is_taken_and_left_alone(arrays, engine, lr):
    single = {name: value.astype(np.float32) for name, value in arrays.items()}
    wanted = xg.fit(**{k: v.astype(float) for k, v in single.items()}, lr=lr, engine=engine)
    frozen = {name: np.asfortranarray(value, dtype=float) for name, value in single.items()}
    for value in frozen.values():
        value.flags.writeable = False
    for given in (single, frozen, {name: value.tolist() for name, value in single.items()}):
        assert np.array_equal(xg.fit(**given, lr=lr, engine=engine).weights, wanted.weights)
    before = {name: value.copy() for name, value in arrays.items()}
    net = xg.fit(**arrays, lr=lr, engine=engine, train_outer=engine != "sparse")
    assert all(np.array_equal(arrays[name], before[name]) for name in arrays)
    outputs = net.predict(before["x"])
    for value in arrays.values():
        value[:] = 0
    assert np.array_equal(net.predict(before["x"]), outputs)


def test_curves_on_the_users_test_set(arrays):
    x_test = np.random.default_rng(1).normal(size=(200, 30))
    y_test = np.sign(x_test[:, 0])
    net = xg.fit(**arrays, lr=0.5, steps=9, x_test=x_test, y_test=y_test, record=[0, 4])
    assert net.step == 9
    for step in (0, 4):
        then = xg.fit(**arrays, lr=0.5, steps=step)
        outputs = np.maximum(x_test @ then.weights.T, 0) @ then.outer
        assert net.history["test_accuracy"].sel(step=step) == np.mean(y_test * outputs > 0)
    assert len(xg.plots.accuracy(net.history, xg.plots.panels()[1]).lines) == 3
    with pytest.raises(xg.SettingsError, match="x_test and y_test go together"):
        xg.fit(**arrays, x_test=x_test)
    with pytest.raises(xg.SettingsError, match=r"\(count, 30\)"):
        net.predict(x_test[:, :5])
