"""Each step equals its definition, and is learnt inside the folds."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

import literal
from literal import close
from plsframe import PLS, InputError, cross_validate, preprocessing


def run(step, X, axis=None):
    names = None if axis is None else [str(value) for value in axis]
    steps = sum(preprocessing.prepare([step], names, X.shape[1]), ())
    return preprocessing.learn(steps, X, np.ones(len(X)))[1]


def msc(X, reference):
    lines = (np.polyfit(reference, x, 1) for x in X)
    return np.array([(x - a) / b for x, (b, a) in zip(X, lines, strict=True)])


@pytest.mark.parametrize(
    ("step", "definition"),
    [
        ("snv", lambda X: stats.zscore(X, axis=1, ddof=1)),
        ("msc", lambda X: msc(X, X.mean(axis=0))),
        ("detrend", signal.detrend),
        ("normalise", lambda X: X / np.linalg.norm(X, axis=1)[:, None]),
        ("normalise:norm=l1", lambda X: X / X.sum(axis=1)[:, None]),
        ("normalize:norm=max", lambda X: X / X.max(axis=1)[:, None]),
        ("log", np.log10),
        ("log:base=2,offset=1", lambda X: np.log2(X + 1)),
        ("absorbance:full=100", lambda X: -np.log10(X / 100)),
    ],
)
def test_definitions(meat, step, definition):
    X = meat[0].to_numpy()
    close(run(step, X), definition(X))


@given(
    half=st.integers(2, 12),
    order=st.integers(2, 4),
    deriv=st.integers(0, 2),
    p=st.integers(25, 120),
)
def test_savgol_is_scipys(half, order, deriv, p):
    X, window = np.random.default_rng(p).normal(size=(3, p)), 2 * half + 1
    ours = run(f"savgol:window={window},order={order},deriv={deriv}", X)
    close(ours, signal.savgol_filter(X, window, order, deriv))


def test_derivatives_stop_at_a_gap_and_baselines_follow_the_axis(random):
    X, axis = random.normal(size=(3, 50)), np.r_[900:940:2, 1000:1060:2]
    parts = [signal.savgol_filter(part, 7, 2, 1) for part in (X[:, :20], X[:, 20:])]
    close(run("savgol:window=7,deriv=1", X, axis), np.hstack(parts))
    close(run("detrend:order=2", X + 1e-3 * axis**2, axis), run("detrend:order=2", X, axis))
    with pytest.raises(InputError, match="wider than the 20 columns from 900 to 938"):
        run("savgol:window=21", X, axis)


def test_learnt_steps_are_refitted_in_each_fold(meat):
    X, Y = meat[0].to_numpy()[:40], meat[1].to_numpy()[:40]
    model = PLS(4, preprocess=["log+msc", "savgol:deriv=1"])
    predictions = cross_validate(model, X, Y, cv="blocks:2").predictions
    E = signal.savgol_filter(msc(np.log10(X), np.log10(X[:20]).mean(axis=0)), 11, 2, 1)
    expected = literal.predict(E[:20], Y[:20], E[20:], 4)
    close(predictions[:, 20:], expected)
    fitted = model.fit(X[:20], Y[:20])
    close(fitted.predict(X[20:]), expected[4])
    close(E[20:] @ fitted.coef_.T + fitted.intercept_, expected[4])


@pytest.mark.parametrize("steps", [["log"], ["msc", "log"]])
def test_a_row_that_a_step_cannot_take_is_named(meat, steps):
    X, y = meat[0].copy(), meat[1].fat
    model = PLS(2, preprocess=steps).fit(X, y)
    X.iloc[150, 3] = -50
    for call in (model.predict, lambda X: model.fit(X, y), lambda X: cross_validate(model, X, y)):
        with pytest.raises(InputError, match=r"row 150 .*'log' gives NaN"):
            call(X)


def test_bad_options_are_refused():
    X = pd.DataFrame(np.eye(30))
    for step, message in (("savgol:window=4", "must be odd"), ("snv:x=1", "no option 'x'")):
        with pytest.raises(InputError, match=message):
            PLS(2, preprocess=[step]).fit(X, X[0])
