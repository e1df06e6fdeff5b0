"""Each published form of PLS, written out literally, equals the product."""

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSCanonical, PLSRegression

import literal
from literal import SOLVERS, close, sample, standardised
from plsframe import PLS, cross_validate, registry

EXACT = ["eigen", "nipals", "steepest-descent"]
pytestmark = pytest.mark.usefixtures("route")


@pytest.mark.parametrize("solver", SOLVERS)
def test_textbook_form(solver):
    X, Y = sample(40, 8, 1)
    x, y = standardised(X), Y[:, 0]
    fitted = np.full(40, y.mean())
    for _ in range(4):
        z = sum((x[:, j] @ y) * x[:, j] for j in range(8))
        fitted += (z @ y) / (z @ z) * z
        x = x - np.outer(z, z @ x / (z @ z))
    close(PLS(4, solver=solver).fit(X, y).predict(X), fitted)


@pytest.mark.parametrize("center", [True, False])
@pytest.mark.parametrize("solver", SOLVERS)
def test_pseudocode_form(solver, center):
    X, Y = sample(40, 8, 1)
    E, y, found = X - center * X.mean(axis=0), Y[:, 0] - center * Y.mean(), []
    w = E.T @ y / np.linalg.norm(E.T @ y)
    for _ in range(5):
        t = E @ w
        s = t @ t
        t = t / s
        found.append((w, E.T @ t, y @ t))
        E = E - s * np.outer(t, found[-1][1])
        w = E.T @ y
    W, P, q = (np.array(part).T for part in zip(*found, strict=True))
    B = W @ np.linalg.solve(P.T @ W, q)
    model = PLS(5, solver=solver, scale=False, center=center).fit(X, Y)
    close(model.coef_[0], B)
    assert model.intercept_[0] == pytest.approx(center * (Y.mean() - X.mean(axis=0) @ B))


@pytest.mark.parametrize("solver", SOLVERS)
def test_all_components_are_least_squares(solver):
    X, Y = sample(40, 8, 3)
    B = np.linalg.lstsq(np.column_stack([X, np.ones(40)]), Y)[0]
    model = PLS(8, solver=solver).fit(X, Y)
    close(np.column_stack([model.coef_, model.intercept_]), B.T)


@pytest.mark.parametrize("shape", [(40, 8, 3), (15, 60, 4), (50, 4, 9), (30, 120, 100)])
@pytest.mark.parametrize("deflation", ["regression", "x-only"])
@pytest.mark.parametrize("solver", EXACT)
def test_eigenvector_and_simplified_forms(solver, deflation, shape):
    X, Y = sample(*shape)
    E, F = standardised(X), standardised(Y)
    W, T, P, C = literal.eigenvector_form(E, F, 4, deflate_y=deflation == "regression")
    model = PLS(4, solver=solver, deflation=deflation).fit(X, Y)
    close(model.x_weights_, W)
    close(model.x_scores_, T)
    close(model.transform(X), T)
    close(model.x_loadings_, P)
    close(model.y_loadings_, C)
    close(model.x_explained_variance_ratio_, (T**2).sum(0) * (P**2).sum(0) / (E**2).sum())
    close(model.y_explained_variance_ratio_, (T**2).sum(0) * (C**2).sum(0) / (F**2).sum())


@pytest.mark.parametrize("solver", SOLVERS)
def test_simpls_deflation(solver):
    X, Y = sample(40, 8, 3)
    B = literal.simpls(X - X.mean(axis=0), Y - Y.mean(axis=0), 5)
    close(PLS(5, solver=solver, deflation="simpls", scale=False).fit(X, Y).coef_, B.T)
    assert abs(PLS(5, scale=False).fit(X, Y).coef_ - B.T).max() > 1e-5


@pytest.mark.parametrize("q", [1, 3])
def test_steepest_descent_form(q):
    def descend(x, Q, b):
        g = Q * x - b
        return x - (g @ g) / (g @ (Q * g)) * g if g.any() else x

    X, Y = sample(40, 8, q)
    E0, F0 = E, F = X - X.mean(axis=0), Y - Y.mean(axis=0)
    T, U = np.empty((2, 40, 4))
    for a in range(4):
        w, c = np.ones(8), np.ones(q)
        for _ in range(2000):
            u = F @ c / np.linalg.norm(F @ c)
            w = descend(w, u @ u, E.T @ u)
            t = E @ w / np.linalg.norm(E @ w)
            c = descend(c, t @ t, F.T @ t)
        T[:, a], U[:, a] = t, u
        E, F = E - np.outer(t, t @ E), F - np.outer(t, t @ F)
    B = E0.T @ U @ np.linalg.solve(T.T @ E0 @ E0.T @ U, T.T @ F0)
    close(PLS(4, solver="steepest-descent", scale=False).fit(X, Y).coef_, B.T)


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("solver", EXACT)
@pytest.mark.parametrize(
    ("deflation", "peer"), [("regression", PLSRegression), ("canonical", PLSCanonical)]
)
def test_attributes_are_scikit_learns(deflation, peer, solver, scale):
    X, Y = sample(40, 8, 4)
    theirs = peer(4, scale=scale, tol=1e-26, max_iter=20000).fit(X, Y)
    ours = PLS(4, solver=solver, deflation=deflation, scale=scale).fit(X, Y)
    for name in ("x_weights", "y_weights", "x_loadings", "y_loadings", "x_rotations"):
        close(getattr(ours, f"{name}_"), getattr(theirs, f"{name}_"))
    close(ours.x_scores_, theirs._x_scores)
    close(ours.y_scores_, theirs._y_scores)
    close(ours.transform(X, Y)[1], theirs._y_scores)


def test_canonical_stops_at_the_rank_of_y_and_predicts_by_least_squares():
    X, Y = sample(40, 8, 2)
    Y = np.column_stack([Y, Y @ [1, 2]])
    model = PLS(6, deflation="canonical").fit(X, Y)
    assert model.n_components_ == 2
    T = np.column_stack([model.x_scores_, np.ones(40)])
    close(model.predict(X), T @ np.linalg.lstsq(T, Y)[0])


@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize("solver", SOLVERS)
def test_the_papers_experiment_stands_still_past_the_rank(solver, noise, random):
    base = random.normal(size=(100, 5))
    X = np.column_stack([base, base @ random.normal(size=(5, 4))])
    y = X @ [5, 1, 7, 2, 0.5, 3, 1, 0.7, 3] + noise * random.normal(size=100)
    models = [PLS(a, solver=solver, scale=False).fit(X[:50], y[:50]) for a in range(5, 10)]
    sse = {((model.predict(X[50:]) - y[50:]) ** 2).sum() for model in models}
    assert [model.n_components_ for model in models] == [5] * 5
    assert len(sse) == 1
    assert sse.pop() < (100 if noise else 1e-20)


@pytest.mark.parametrize("deflation", ["regression", "x-only", "simpls", "canonical"])
@pytest.mark.parametrize("solver", SOLVERS)
def test_any_solver_works_with_any_deflation_and_selector(solver, deflation):
    X, Y = sample(30, 6, 3)
    options = {"deflation": deflation, "cv": 5}
    for selector in ["one-sigma", "minimum", "cross-validity", "randomization", "residual"]:
        model = PLS(solver=solver, selector=selector, **options).fit(X, Y)
        assert model.n_components_ > 0
        close(model.coef_, PLS(model.n_components_, deflation=deflation).fit(X, Y).coef_)
    expected = cross_validate(PLS(3, **options), X, Y).press
    close(cross_validate(PLS(3, solver=solver, **options), X, Y).press, expected)


@pytest.mark.parametrize("size", [1e-100, 1, 1e100])
@pytest.mark.parametrize("gap", [0.5, 1e-3, 1e-6])
@pytest.mark.parametrize("solver", SOLVERS)
def test_solvers_separate_close_singular_values(solver, gap, size, random):
    U, V = (np.linalg.qr(random.normal(size=(m, 3))).Q for m in (3, 30))
    w = registry.resolve("solver", solver).instance(U * [1, 1 - gap, 0.1] @ V.T * size)
    w = w / abs(w).max()
    close(w / np.linalg.norm(w) * np.sign(w @ V[:, 0]), V[:, 0], 1e-11 / gap)
