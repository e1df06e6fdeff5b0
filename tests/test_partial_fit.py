"""Batches of any sizes give the model of one fit."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cross_decomposition import PLSRegression

from plsframe import PLS, PLSDA
from plsframe.errors import InputError


def in_batches(model, X, y, cuts, **options):
    for lo, hi in pairwise([0, *cuts, len(X)]):
        model.partial_fit(X[lo:hi], y[lo:hi], **options)
    return model


def error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.fixture
def data(random):
    X = random.normal(size=(80, 6))
    return X, X @ random.normal(size=6) + random.normal(size=80)


@given(
    cuts=st.sets(st.integers(1, 49), max_size=12),
    offset=st.sampled_from([0, 1e6]),
    scale=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_any_batches_equal_scikit_learn(cuts, offset, scale, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(50, 7)) + offset
    y = (X - offset) @ random.normal(size=7) + random.normal(size=50) + offset
    found = in_batches(PLS(4, scale=scale), X, y, sorted(cuts))
    assert error(found.coef_, PLSRegression(4, scale=scale).fit(X - offset, y).coef_) < 1e-9


@pytest.mark.parametrize(
    "options",
    [
        {"center": False},
        {"solver": "sparse:keep=3"},
        {"deflation": "canonical"},
        {"deflation": "simpls", "scale": "pareto"},
        {"preprocess": "snv"},
    ],
    ids=str,
)
def test_methods_and_weights(data, random, options):
    X, Y, weights = data[0], random.normal(size=(80, 3)), random.integers(1, 4, 80)
    model = PLS(3, **options)
    for rows in np.split(np.arange(80), [1, 30]):
        model.partial_fit(X[rows], Y[rows], sample_weight=weights[rows])
    expected = PLS(3, **options).fit(X.repeat(weights, 0), Y.repeat(weights, 0))
    assert error(model.predict(X), expected.predict(X)) < 1e-9


def test_row_by_row_with_a_constant_column():
    X, y = np.array([[1, 2, 0.1], [2, 1, 0.1], [3, 5, 0.1], [4, 3, 0.1]]), np.array([9, 8, 22, 18])
    model = in_batches(PLS(3), X * 1e150, y * 1e-20, [1, 2, 3])
    assert_allclose(model.coef_ * 1e170, [[2, 3, 0]])


@pytest.mark.parametrize("unit", [1e-200, 1e200])
@pytest.mark.parametrize("scale", [True, False])
def test_extreme_values_after_a_first_batch_of_zeros(data, unit, scale):
    X, y = data
    X[:5] = 0
    model = in_batches(PLS(3, scale=scale), X * unit, y, [5, 6, 40])
    assert error(model.coef_ * unit, PLSRegression(3, scale=scale).fit(X, y).coef_) < 1e-9


def test_meat_streams_to_15_components(meat):
    X, y = meat[0], meat[1]["fat"]
    model = in_batches(PLS(15), X, y, range(10, 172, 10))
    assert model.n_components_ == 15 and not model.notes_
    assert error(model.coef_, PLSRegression(15).fit(X, y).coef_) < 1e-6


def test_it_stops_and_says_so_when_digits_run_out(meat):
    X, y = meat[0], meat[1]["fat"]
    model = in_batches(PLS(60), X, y, [100])
    assert 15 <= model.n_components_ < 60 and "lost in rounding" in model.notes_[0]
    assert error(model.coef_, PLSRegression(model.n_components_).fit(X, y).coef_) < 2.5e-6


def test_columns_are_realigned(meat):
    X, Y = meat
    model = PLS(4).partial_fit(X[:90], Y[:90]).partial_fit(X.iloc[90:, ::-1], Y.iloc[90:, ::-1])
    assert error(model.coef_, PLS(4).fit(X, Y).coef_) < 1e-9


def test_classes(data):
    X, labels = data[0], np.sort(np.array(list("abc"))[np.arange(80) % 3])
    model = in_batches(PLSDA(3), X, labels, [5, 40], classes=list("abc"))
    assert error(model.coef_, PLSDA(3).fit(X, labels).coef_) < 1e-9
    with pytest.raises(InputError, match="'d' is none of the classes"):
        model.partial_fit(X[:1], ["d"])


def test_a_refused_batch_leaves_no_trace(data):
    X, y = data
    model = PLS(3).partial_fit(X[:40], y[:40])
    with pytest.raises(InputError, match=r"row 0 .* NaN"):
        model.partial_fit(X[40:] * np.nan, y[40:])
    assert_array_equal(
        model.partial_fit(X[40:], y[40:]).coef_, in_batches(PLS(3), X, y, [40]).coef_
    )


def test_a_batch_without_weight_adds_nothing(data):
    X, y = data
    model = PLS(3).partial_fit(X[:40], y[:40])
    model.partial_fit(X[40:], y[40:], sample_weight=np.zeros(40))
    assert error(model.coef_, PLS(3).fit(X[:40], y[:40]).coef_) < 1e-9


def test_what_it_cannot_serve(data):
    assert not hasattr(PLS(), "partial_fit")
    with pytest.raises(InputError, match=r"'pcr' needs all rows .* partial_fit"):
        PLS(2, solver="pcr").partial_fit(*data)
    with pytest.raises(InputError, match="the moments of 1000001 columns would take"):
        PLS(2).partial_fit(np.eye(2, 1_000_000), [1, 2])
    with pytest.warns(UserWarning, match="starts afresh"):
        PLS(2).fit(*data).partial_fit(*data)
