"""Sparse, narrow-typed and memory-mapped X give the dense fit, without a dense float64 copy."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.cross_decomposition import PLSRegression

from plsframe import PLS, PLSDA, bootstrap, cross_validate, permutation_test
from plsframe.errors import InputError


def assert_near(found, expected, tolerance=1e-9):
    assert_allclose(found, expected, rtol=0, atol=tolerance * np.nanmax(np.abs(expected)))


def peak_of(function):
    """The most bytes that a call allocates, once its kernels are compiled."""
    function()
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.fixture(autouse=True)
def small_bands(request, monkeypatch):
    if "data" in request.fixturenames:
        monkeypatch.setattr("plsframe.engine.sparse._BAND", 300)
        monkeypatch.setattr("plsframe.engine.sparse._STRIP", 2000)


@pytest.fixture
def data(random):
    """With an empty row, and columns that are empty, constant, far from 0 and mostly stored."""
    X = random.normal(size=(150, 40)) * (random.random((150, 40)) < 0.15)
    X[:, 3], X[:, 4], X[7] = 0, random.normal(size=150) * (random.random(150) < 0.8), 0
    Y = X @ random.normal(size=(40, 2)) + 0.3 * random.normal(size=(150, 2))
    return np.column_stack([X, np.full(150, 0.1), 1e6 + Y[:, 0] + random.normal(size=150)]), Y


@pytest.mark.parametrize(
    "kind",
    [sparse.csr_array, sparse.csc_matrix, sparse.coo_array, sparse.lil_matrix, sparse.dok_array],
)
def test_every_format_equals_scikit_learn(data, kind):
    X, y = np.delete(data[0], 40, axis=1), data[1][:, 0]  # it would scale a constant's rounding
    expected = PLSRegression(6).fit(X, y)
    model = PLS(6).fit(kind(X), y)
    assert_near(model.coef_, expected.coef_)
    assert_near(model.predict(kind(X)), expected.predict(X))
    assert_near(abs(model.transform(kind(X))), abs(expected.transform(X)))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scale": "pareto", "cv": "loo"},
        {"solver": "sparse:keep=10", "cv": "repeated:5x2"},
        {"deflation": "simpls", "cv": "forward:4", "selector": "randomization"},
        {"selector": "simca", "max_components": 4},
        {"n_components": 0, "cv": 5},
    ],
    ids=str,
)
def test_the_default_fit_equals_the_dense_one(data, random, options):
    (X, Y), weights = data, random.integers(0, 4, 150)
    S, Y[20] = sparse.csr_array(X), Y[20] + 40
    weights[20] = 1
    found, expected = (PLS(**options).fit(each, Y, sample_weight=weights) for each in (S, X))
    assert found.n_components_ == expected.n_components_
    assert [s.detail for s in found.suspects_] == [s.detail for s in expected.suspects_]
    assert_near(found.coef_, expected.coef_)
    assert_near(found.cv_results_.predictions, expected.cv_results_.predictions)
    assert_near(found.predict_interval(S), expected.predict_interval(X))
    assert_near(found.transform(S), expected.transform(X))
    assert_near(found.contributions(S), expected.contributions(X))
    for name, value in vars(expected.diagnose(X)).items():
        assert_near(np.float64(getattr(found.diagnose(S), name)), np.float64(value))


def test_resampling_and_classes(data):
    X, Y = data
    S, labels = sparse.csc_array(X), np.where(Y[:, 0] > 0, "high", "low")
    for figure in (
        lambda X: bootstrap(PLS(3), X, Y, n_draws=20).se,
        lambda X: permutation_test(PLS(3), X, Y, n_permutations=9).null_scores,
        lambda X: PLSDA().fit(X, labels).decision_function(X),
        lambda X: PLS(3).partial_fit(X[:60], Y[:60]).partial_fit(X[60:], Y[60:]).coef_,
    ):
        assert_near(figure(S), figure(X))


def test_row_wise_preprocessing(data):
    X, Y = data[0][:, :-1], data[1]
    found, expected = (PLS(preprocess="snv").fit(each, Y) for each in (sparse.csr_array(X), X))
    assert_near(found.predict_interval(sparse.csr_array(X)), expected.predict_interval(X))


@given(
    n=st.integers(4, 30),
    p=st.integers(1, 12),
    density=st.sampled_from([0.0, 0.2, 0.5, 0.9, 1.0]),
    center=st.booleans(),
    unit=st.sampled_from([1.0, 1e150, 1e-150]),
    seed=st.integers(0, 1000),
)
def test_any_pattern_cross_validates_as_dense(n, p, density, center, unit, seed):
    random = np.random.default_rng(seed)
    X = unit * random.normal(1, 1, (n, p)) * (random.random((n, p)) < density)
    y, model = random.normal(size=n), PLS(2, center=center, cv=3)
    found, expected = (cross_validate(model, each, y) for each in (sparse.csr_array(X), X))
    assert_near(found.predictions, expected.predictions)


def test_a_zero_among_values_far_from_it(data):
    X, Y = data
    X[0, -1] = X[149, -2] = 0
    found, expected = (cross_validate(PLS(4), each, Y, cv=5) for each in (sparse.csr_array(X), X))
    assert_near(found.predictions[:, 1:], expected.predictions[:, 1:])
    assert_near(found.predictions[:, 0], expected.predictions[:, 0])


@pytest.mark.parametrize("zeros", [1, 100])
def test_zeros_in_rows_without_weight_cost_no_digits(data, zeros):
    X, Y = data
    X[:zeros, -1], weights = 0, np.arange(150) >= zeros
    found = PLS(5).fit(sparse.csr_array(X), Y, sample_weight=weights)
    assert_near(found.coef_, PLS(5).fit(X[zeros:], Y[zeros:]).coef_)


def test_components_that_exhaust_x_leave_no_q(data):
    S = sparse.csr_array(data[0][:, :3])
    found = PLS(3, cv=5).fit(S, data[1]).diagnose(S)
    assert found.q.max() < 1e-24 and not (found.q > found.q_limit).any()


def test_duplicates_are_summed_and_the_input_is_left_alone():
    S = sparse.csr_array(
        ([1.0, 1, 1, 2, 1, 3, 5, 4, 3], [1, 0, 1, 0, 1, 0, 1, 0, 1], [0, 3, 5, 7, 9])
    )
    assert_allclose(PLS(2).fit(S, [9, 8, 22, 18]).coef_, [[2, 3]])
    assert_array_equal(S.indices, [1, 0, 1, 0, 1, 0, 1, 0, 1])


@pytest.mark.parametrize("dtype", [np.float32, np.int8, bool, np.longdouble])
def test_types(random, dtype):
    X, y = random.poisson(0.3, (60, 8)).astype(dtype), random.normal(size=60)
    assert_near(PLS(3).fit(sparse.csr_array(X), y).coef_, PLS(3).fit(X.astype(float), y).coef_)


@pytest.mark.parametrize("value, word", [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_bad_cell_is_named(data, value, word):
    X, Y = data
    model = PLS(2).fit(X, Y)
    X[90, 11] = value
    for call in (lambda S: PLS().fit(S, Y), lambda S: PLS(2).fit(S, Y), model.predict):
        with pytest.raises(InputError, match=f"row 90 .* {word} in column 11"):
            call(sparse.csc_array(X))


@pytest.mark.parametrize("options", [{"solver": "pcr"}, {"preprocess": ["snv", "msc"]}])
def test_what_needs_dense_rows_is_refused(data, options):
    with pytest.raises(InputError, match=r"'(pcr|msc)' needs all rows .* a sparse matrix"):
        PLS(2, **options).fit(sparse.csr_array(data[0]), data[1])


def test_a_result_beyond_memory_is_refused(random):
    model = PLS(1).fit(random.normal(size=(3, 100_000)), [1, 2, 4])
    with pytest.raises(InputError, match=r"would take 16,000\.0 GB"):
        model.contributions(sparse.csr_array((10_000_000, 100_000)))


def test_sparse_x_is_never_dense(random):
    S = sparse.random_array((5000, 8000), density=0.002, format="csr", rng=random)
    y = S @ random.normal(size=8000)
    peak = peak_of(lambda: PLS(max_components=3).fit(S, y).predict_interval(S))
    assert peak < 8 * 5000 * 8000 / 8


@pytest.mark.parametrize(
    "dtype, beside", [(np.float64, 0), (np.float32, 0), (np.int16, 0), (np.float64, 2)]
)
def test_mapped_and_narrow_x_is_not_copied(random, tmp_path, dtype, beside):
    X = random.integers(-99, 99, (20_000, 300)).astype(dtype)
    y = X @ random.normal(size=300) + 100 * random.normal(size=20_000)
    np.save(tmp_path / "X.npy", np.hstack([X[:, :beside], X]))
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")[:, beside:]
    assert peak_of(lambda: PLS(3).fit(mapped, y).predict(mapped)) < 8 * X.size / 4
    assert peak_of(lambda: PLS(3, cv=3).fit(mapped, y).diagnose(mapped)) < 8 * X.size / 2
    assert_near(PLS(3).fit(mapped, y).coef_, PLSRegression(3).fit(X.astype(float), y).coef_)
