import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from plsframe import PLS, PLSDA, cross_validate, load
from plsframe_builtin.solvers.sparse import Sparse


def literal(X, Y, A, keep):
    """Alternates between the blocks themselves, and deflates both. Gives W and the fitted Y."""
    E, F, W = (X - X.mean(0)) / X.std(0, ddof=1), (Y - Y.mean(0)) / Y.std(0, ddof=1), []
    for _ in range(A):
        c = np.linalg.svd(F.T @ E).U[:, 0]
        for _ in range(1000):
            w = E.T @ (F @ c)
            w = np.sign(w) * np.maximum(abs(w) - np.sort(abs(w))[-keep - 1], 0)
            t = E @ (w := w / np.linalg.norm(w))
            c = F.T @ t / np.linalg.norm(F.T @ t)
        E, F = E - np.outer(t, t @ E) / (t @ t), F - np.outer(t, t @ F) / (t @ t)
        W.append(w * np.sign(w[abs(w).argmax()]))
    return np.array(W), Y - F * Y.std(0, ddof=1)


@pytest.mark.parametrize("q", [1, 3])
@pytest.mark.parametrize("keep", [1, 5, 29])
def test_it_equals_a_literal_implementation(random, route, q, keep):
    X = random.normal(size=(50, 30))
    Y = X[:, :6] @ random.normal(size=(6, q)) + random.normal(size=(50, q))
    W, fitted = literal(X, Y, 3, keep)
    model = PLS(3, solver=f"sparse:keep={keep}").fit(X, Y)
    assert_allclose(model.x_weights_.T, W, atol=1e-9)
    assert_allclose(model.predict(X), fitted, atol=1e-9)
    assert np.count_nonzero(model.x_weights_, axis=0).tolist() == [keep] * 3
    assert (model.coef_.any(axis=0) == W.any(axis=0)).all()


@given(st.integers(0, 999), st.integers(1, 4), st.integers(1, 12), st.integers(1, 15))
def test_it_keeps_exactly_that_many_even_among_copies(seed, q, p, keep):
    S = np.random.default_rng(seed).normal(size=(q, p))
    S = np.hstack([S, -S[:, ::2]])
    assert np.count_nonzero(Sparse(keep)(S)) == min(keep, S.shape[1])


def test_rounding_does_not_break_a_tie():
    for last in (1 - 1e-15, 1, 1 + 1e-15):
        assert_allclose(Sparse(2)(np.array([[3, 1, 0.5, last]])), [2.5, 0.5, 0, 0])


def test_keeping_all_is_ordinary_pls(meat):
    X, Y = meat
    assert_allclose(PLS(5, solver="sparse:keep=100").fit(X, Y).coef_, PLS(5).fit(X, Y).coef_)


def test_pure_noise_cross_validates_at_chance(random):
    honest, leaky, y = [], [], np.arange(40) % 2
    for _ in range(20):
        X, model = random.normal(size=(40, 500)), PLSDA(2, solver="sparse:keep=10", cv=5)
        chosen = model.fit(X, y).coef_.any(axis=0)
        for shares, found in (
            (honest, model.cv_results_),
            (leaky, cross_validate(PLSDA(2), X[:, chosen], y, cv=5)),
        ):
            shares.append(np.mean(found.predictions[2].argmax(axis=1) == y))
    assert 0.42 < np.mean(honest) < 0.58  # three standard errors of 20 such runs
    assert np.mean(leaky) > 0.9  # what choosing the variables first would have claimed


def test_it_finds_the_variables_that_matter_and_saves(random, tmp_path):
    X, y = random.normal(size=(100, 300)), np.arange(100) % 2
    X[:, [7, 70, 170]] += 2 * y[:, None]
    PLSDA(1, solver="sparse:keep=3").fit(X, y).save(tmp_path / "model.pls")
    loaded = load(tmp_path / "model.pls")
    assert np.flatnonzero(loaded.coef_[1]).tolist() == [7, 70, 170]
    assert (loaded.solver, loaded.score(X, y) > 0.9) == ("sparse:keep=3", True)
