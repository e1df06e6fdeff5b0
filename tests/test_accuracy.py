"""Digits, on data that is hard for floating point."""

from functools import cache

import numpy as np
import pytest

import literal
from literal import SOLVERS, close, sample
from plsframe import PLS, cross_validate

pytestmark = pytest.mark.usefixtures("route")


@cache
def ill_conditioned(condition, q, A, noise, simpls):
    random = np.random.default_rng(q)
    U = np.linalg.qr(literal.standardised(random.normal(size=(60, 30)))).Q
    X = U * np.geomspace(1, 1 / condition, 30) @ np.linalg.qr(random.normal(size=(30, 30))).Q
    Y = X @ random.normal(size=(30, q)) + noise * random.normal(size=(60, q))
    return X, Y, literal.precise(X, Y, A, simpls)


@pytest.mark.parametrize("noise", [0, 1e-3])
@pytest.mark.parametrize(("q", "A"), [(1, 15), (1, 25), (1, 30), (3, 25), (3, 30)])
@pytest.mark.parametrize(("condition", "tolerance"), [(1e4, 1e-9), (1e8, 1e-7)])
@pytest.mark.parametrize("solver", SOLVERS)
def test_against_60_digits(solver, condition, tolerance, q, A, noise, order):
    X, Y, truth = ill_conditioned(condition, q, A, noise, solver == "simpls" and q > 1)
    X = np.asarray(X, order=order)
    close(PLS(A, solver=solver, scale=False).fit(X, Y).coef_, truth, tolerance)
    if A == 30:  # least squares, which no scaling changes
        close(PLS(A, solver=solver).fit(X, Y).coef_, truth, tolerance)


@pytest.mark.parametrize("shape", [(50, 10, 1), (50, 10, 2), (2000, 90, 1)])
def test_offsets_of_a_million_spreads(shape, order):
    X, Y = (np.round(M * 256) / 256 for M in sample(*shape))  # so that the sums are exact
    far = np.asarray(X + 2.0**23, order=order), Y + 2.0**23
    close(PLS(5).fit(*far).coef_, PLS(5).fit(X, Y).coef_, 1e-11)
    close(cross_validate(PLS(5), *far, cv=5).press, cross_validate(PLS(5), X, Y, cv=5).press, 1e-8)


@pytest.mark.parametrize("seed", range(40))
def test_never_passes_the_rank(seed, order):
    random = np.random.default_rng(seed)
    n, p, q = random.integers(8, 60), random.integers(6, 60), random.integers(1, 4)
    rank = random.integers(1, 6)
    X = random.normal(size=(n, rank)) @ random.normal(size=(rank, p))
    X = X * 10.0 ** random.uniform(-2, 2, p) + random.choice([0, 1, 1000]) * random.normal(size=p)
    X = X.astype(np.float32 if seed % 4 == 0 else float, order)
    Y = random.normal(size=(n, q))
    model = PLS(20, solver=SOLVERS[seed % 3], scale=bool(seed % 2)).fit(X, Y)
    assert model.n_components_ <= rank
    assert model.n_components_ == rank or X.dtype == np.float32


@pytest.mark.parametrize("seed", [29, 35, 49, 50])
def test_never_passes_the_rank_of_a_few_very_long_rows(seed):
    random, n = np.random.default_rng(seed), 3 + seed % 4
    X, Y = random.normal(size=(n, 76_007)), random.normal(size=(n, 1 + seed % 3))
    model = PLS(9, scale=False).fit(X, Y)
    assert model.n_components_ == n - 1
    close(model.coef_, (np.linalg.pinv(X - X.mean(axis=0), 1e-9) @ Y).T)


@pytest.mark.parametrize("size", [1e9, 1e10, 1e12])
def test_an_unscaled_column_that_dwarfs_the_rest(size, order, random):
    """It is the first component, so the others are a fit to what it leaves."""
    X = random.normal(size=(203, 801))
    Y, first = X @ random.normal(size=(801, 1)), np.column_stack([np.ones(203), X[:, 0]])
    E, F = (M - first @ np.linalg.lstsq(first, M)[0] for M in (X[:, 1:], Y))
    X[:, 0] *= size
    model = PLS(6, scale=False).fit(np.asarray(X, order=order), Y)
    close(Y - model.predict(X), F - literal.predict(E, F, E, 5, scale=False)[5])


def test_a_direction_hidden_below_the_rounding_of_the_moments(random):
    U, V = (np.linalg.qr(literal.standardised(random.normal(size=(m, 4)))).Q for m in (3000, 5))
    X = (U * [1, 0.8, 0.6, 1e-8] @ V.T)[:, :4]
    close(PLS(4, scale=False).fit(X, X @ [1, 2, 3, 4]).coef_, [[1, 2, 3, 4]], 1e-6)


@pytest.mark.parametrize("cv", ["interleaved:5", "loo"])
@pytest.mark.parametrize("rows", [[3], [0], [0, 20]])
@pytest.mark.parametrize("size", [1e9, 1e160, 1e300])
@pytest.mark.parametrize("scale", [True, False])
def test_a_held_out_outlier_leaves_its_fold_alone(rows, cv, size, scale):
    X, Y = sample(40, 5, 2)
    spoilt_x, spoilt_y = X.copy(), Y.copy()
    spoilt_x[rows, 2], spoilt_y[rows, 0] = size, -size
    fold = np.arange(40) % 5 if cv != "loo" else np.arange(40)
    fold[[*rows, 7]] = fold[rows[0]]
    model = PLS(4, scale=scale)
    before = cross_validate(model, X, Y, cv=fold).predictions[:, 7]
    close(cross_validate(model, spoilt_x, spoilt_y, cv=fold).predictions[:, 7], before, 1e-11)
