"""The dense kernels against NumPy, at sizes that leave every kind of remainder."""

import threading
import time
from dataclasses import dataclass
from unittest import mock

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import literal
import plsframe
from literal import SOLVERS, close, sample
from plsframe import PLS
from plsframe.engine import costs, dense, sweeps, threads
from plsframe.engine.dense import Dense
from plsframe.engine.moments import Moments
from plsframe.engine.problem import Data
from plsframe.engine.strided import Strided

sizes = st.integers(1, 30) | st.sampled_from([63, 65, 131, 481, 1003])
forms = st.sampled_from(["C", "F", "C float32", "F int16", "C uint8", "C framed", "F gappy"])


@pytest.fixture(autouse=True, scope="module")
def small_arrays_are_shared_as_they_lie():
    """Among five threads, on however many cores."""
    with (
        mock.patch.object(dense, "_SMALL", 0),
        mock.patch.object(sweeps, "_WORTH_A_HELPER", 1),
        mock.patch.multiple(threads, _WAKING=1, _WORTH_A_THREAD=500, _allowed=lambda *_: 5),
        threads.cores(None),
    ):
        yield


def stored(n, p, form):
    """A Matrix of whole numbers. Any cells around them are NaN."""
    X = np.random.default_rng(n * p).integers(0, 200, (n, p)).astype(float)
    order, kind = [*form.split(), "float64"][:2]
    if kind not in ("framed", "gappy"):
        return Dense(np.asarray(X - 100 * (kind == "int16"), kind, order=order))
    step = 1 + (kind == "gappy")
    view = np.full((step * n + 8, step * p + 8), np.nan, order=order)[4:-4:step, 4:-4:step]
    view[:] = X
    return Strided(view)


def whole(*shape):
    """Sums of these are exact, in any order."""
    return np.random.default_rng(shape).integers(-9, 10, shape).astype(float)


@given(sizes, sizes, st.integers(1, 13) | st.just(dense.FEW + 1), forms, st.booleans())
@example(1003, 131, 1, "C", False)
@example(131, 1003, 1, "F", False)
@example(481, 481, 11, "C framed", False)
@example(481, 481, 7, "F", True)
def test_a_components_pass(n, p, B, form, shifted):
    matrix = stored(n, p, form)
    shift, weights, V, T = (
        whole(p) * shifted,
        abs(whole(B, n)),
        whole(B, p + 1),
        np.zeros((B, 3, n)),
    )
    D = np.column_stack([matrix.X - shift, np.ones(n)])
    multiply = matrix.multiplier(shift if shifted else None, weights, V, T)
    for a in range(3):  # forwards and backwards
        V += a
        expected = V @ D.T
        np.testing.assert_array_equal(multiply(a), expected * weights @ D)
        np.testing.assert_array_equal(T[:, a], expected)


@given(sizes, sizes, st.integers(1, 3), st.integers(2, 9), forms)
@example(1003, 481, 1, 2, "F")
@example(481, 1003, 2, 5, "C")
@example(481, 1003, 2, 5, "F")
def test_sums_and_scores(n, p, B, m, form):
    matrix = stored(n, p, form)
    shift, V, R, rows = whole(p), whole(B, m, n), whole(m, p), np.arange(n)[::-2].copy()
    D = matrix.X - shift
    products, squares = matrix.sums(V, shift)
    np.testing.assert_array_equal(products, V @ D)
    np.testing.assert_array_equal(squares, V[:, 0] @ D**2)
    np.testing.assert_array_equal(matrix.cross(V[0], None), V[0] @ matrix.X)
    np.testing.assert_array_equal(matrix.times(R, shift), R @ D.T)
    np.testing.assert_array_equal(matrix.times(R, shift, rows), R @ D[rows].T)
    np.testing.assert_array_equal(matrix.take(rows, shift), D[rows])


@given(sizes, sizes, st.integers(1, 4), forms, st.booleans())
@example(9000, 131, 2, "F", True)
def test_moments_of_parts(n, p, q, form, weighted):
    matrix = stored(n, p, form)
    Y, weights, part = whole(n, q), whole(n) ** 2, np.arange(n) % 3
    found = Moments.of(Data(matrix, Y, weights if weighted else None), part, 3)
    for k in range(3):
        D = (np.column_stack([matrix.X, np.ones(n), Y]) - found.shift[k])[part == k]
        np.testing.assert_array_equal(found.M[k], D.T * weights[part == k] ** weighted @ D)


@given(st.integers(1, 3), st.integers(1, 30) | st.just(257), sizes)
def test_gram(B, q, p):
    S = whole(B, q, p)
    np.testing.assert_array_equal(plsframe.gram(S), S @ S.mT)
    np.testing.assert_array_equal(plsframe.gram(S.mT.astype(np.int8)), S.mT @ S)


@pytest.fixture
def orders(monkeypatch):
    """Keeps to passes over X, and lists them."""
    seen, crew = [], sweeps.crew

    def watched(*job):
        sweep = crew(*job)
        return lambda order: (seen.append(order), sweep(order))

    monkeypatch.setattr(sweeps, "crew", watched)
    monkeypatch.setattr(costs, "choose", lambda *_: costs.Route.ROWS)
    return seen


@pytest.mark.parametrize("center", [True, False])
@pytest.mark.parametrize("scale", [True, "pareto", False])
@pytest.mark.parametrize("shape", [(203, 151), (50, 301)])
def test_fortran_order_takes_one_sweep_a_component(orders, shape, scale, center):
    X, Y = sample(*shape, 1)
    counts = np.arange(len(X)) % 3
    model = PLS(6, scale=scale, center=center).fit(np.asfortranarray(X), Y, sample_weight=counts)
    assert len(orders) == 6 + 1
    expected = literal.predict(X.repeat(counts, 0), Y.repeat(counts, 0), X, 6, scale, center)
    close(model.predict(X), expected[-1], 1e-11)
    close(model.x_scores_, model.transform(X), 1e-12)


@pytest.mark.parametrize("size", [1e4, 1e8, 1e12])
def test_scores_keep_their_digits_beside_a_huge_column(orders, random, size):
    X = np.asfortranarray(random.normal(size=(103, 401)))
    y = X @ random.normal(size=401)
    X[:, 0] *= size
    model = PLS(10, scale=False).fit(X, y)
    expected = model.transform(X)
    close(model.x_scores_ / expected.std(axis=0), expected / expected.std(axis=0), 1e-11)


def test_part_of_a_boolean_file(tmp_path, random):
    X, y = random.random((60, 30)) > 0.5, random.random((60, 1))
    np.save(tmp_path / "X.npy", X)
    model, part = PLS(3).fit(np.load(tmp_path / "X.npy", mmap_mode="r")[:, :20], y), 1.0 * X[:, :20]
    close(model.predict(part), literal.predict(part, y, part, 3)[3])


@dataclass(frozen=True)
class Boastful:
    """Claims to be exact, and is not."""

    exact = True

    def __call__(self, S):
        return S[0] * (1 + 1e-9 * np.arange(S.shape[1]))


@pytest.mark.parametrize("solver", [*SOLVERS, "sparse:keep=9", Boastful()])
@pytest.mark.parametrize("q", [1, 3])
def test_the_order_in_memory_changes_no_solvers_model(orders, solver, q):
    X, Y = sample(120, 90, q)
    X[:, 5] = 0.1
    by_row, by_column = (PLS(8, solver=solver).fit(np.asarray(X, order=o), Y) for o in "CF")
    for name in ("x_weights_", "x_loadings_", "x_scores_", "coef_"):
        close(getattr(by_column, name), getattr(by_row, name), 1e-11)
    assert not by_column.coef_[:, 5].any()


@dataclass(frozen=True)
class Slow:
    """Helpers give up waiting for it."""

    def __call__(self, S):
        time.sleep(0.02)
        return S[0]


def test_the_result_does_not_depend_on_who_does_the_work(orders, order):
    X, Y = sample(300, 200, 1)
    X = np.asarray(X, order=order)
    first, *others = (PLS(4, solver=lambda S: S[0]).fit(X, Y).coef_ for _ in range(20))
    others.append(PLS(4, solver=Slow()).fit(X, Y).coef_)
    with mock.patch.object(threads, "lend"):  # no helper ever comes
        others.append(PLS(4, solver=lambda S: S[0]).fit(X, Y).coef_)
    np.testing.assert_array_equal(others, [first] * len(others))


def test_helpers_join_a_fit_and_come_back():
    X, Y = sample(2000, 300, 1)
    entered, kernel = set(), sweeps._of_one

    def watched(*arguments):
        entered.add(threading.current_thread().name)
        return kernel(*arguments)

    with mock.patch.object(sweeps, "_of_one", watched):
        PLS(10).fit(X, Y)
        everyone = threading.Barrier(5, timeout=30)
        assert sorted(threads.spread(lambda i: everyone.wait(), 5)) == list(range(5))
    assert entered == {"MainThread", "plsframe"}
