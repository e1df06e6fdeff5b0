"""The solvers that need X itself: NIPALS with missing values, and PCR."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from plsframe import PLS, Components, InputError, cross_validate, load
from plsframe.diagnostics.importance import correlation_loadings
from plugin_tools import run

MISSING = "nipals-missing"
D, y = np.array([[1.0, 2], [2, 1], [3, 5], [4, 3]]), np.array([9.0, 8, 22, 18])
h1, h2 = np.array([1.0, 1, -1, -1]), np.array([1.0, -1, 1, -1])
both = pytest.mark.parametrize("solver", [MISSING, "pcr"])


def gappy(random, q, n=30, p=8, share=0.15):
    T = random.normal(size=(n, 3)) * [4, 2, 1]
    X = 5 + T @ random.normal(size=(3, p)) + 0.3 * random.normal(size=(n, p))
    X[random.random(X.shape) < share] = np.nan
    return X, T @ random.normal(size=(3, q)) + 0.1 * random.normal(size=(n, q))


def slope(values, on):
    seen = ~np.isnan(values)
    return values[seen] @ on[seen] / (on[seen] @ on[seen])


def literal(X, Y, A, new):
    """One regression at a time. Gives the predictions for `new`."""
    mean, sd = np.nanmean(X, axis=0), np.nanstd(X, axis=0, ddof=1)
    E, N, F = (X - mean) / sd, (new - mean) / sd, (Y - Y.mean(0)) / Y.std(0, ddof=1)
    predicted = 0
    for _ in range(A):
        u = F[:, 0]
        for _ in range(200):
            w = np.array([slope(column, u) for column in E.T])
            t = np.array([slope(row, w) for row in E])
            c = F.T @ t / (t @ t)
            u = F @ c / np.linalg.norm(F @ c)
        p = np.array([slope(column, t) for column in E.T])
        scores = np.array([slope(row, w) for row in N])
        E, F, N = E - np.outer(t, p), F - np.outer(t, c), N - np.outer(scores, p)
        predicted += np.outer(scores, c)
    return Y.mean(0) + predicted * Y.std(0, ddof=1)


@pytest.mark.parametrize("q", [1, 3])
def test_missing_values_equal_a_literal_implementation(random, q):
    X, Y = gappy(random, q, 40)
    expected = literal(X[:30], Y[:30], 3, X)
    assert_allclose(PLS(3, solver=MISSING).fit(X[:30], Y[:30]).predict(X), expected, atol=1e-9)
    held = cross_validate(PLS(3, solver=MISSING), X, Y, cv="blocks:4").predictions
    assert_allclose(held[3, 30:], expected[30:], atol=1e-9)


@pytest.mark.parametrize("scale", [True, "x", "pareto", False])
@pytest.mark.parametrize("center", [True, False])
def test_with_nothing_missing_it_is_the_ordinary_fit(meat, scale, center):
    ours, ordinary = (
        PLS(8, solver=solver, scale=scale, center=center, cv=3).fit(*meat)
        for solver in (MISSING, "eigen")
    )
    for name in ("coef_", "x_weights_", "x_scores_", "vip_", "x_explained_variance_ratio_"):
        expected = getattr(ordinary, name)
        assert_allclose(getattr(ours, name), expected, atol=1e-8 * abs(expected).max())
    assert_allclose(ours.cv_results_.press, ordinary.cv_results_.press, rtol=1e-8)


@pytest.mark.parametrize("q", [1, 2])
def test_weights_are_frequencies_among_gaps(random, q):
    (X, Y), counts = gappy(random, q), random.integers(0, 4, 30)
    weighted = PLS(3, solver=MISSING).fit(X, Y, sample_weight=counts)
    repeated = PLS(3, solver=MISSING).fit(X.repeat(counts, axis=0), Y.repeat(counts, axis=0))
    assert_allclose(weighted.predict(X), repeated.predict(X), atol=1e-9)


@given(st.integers(0, 999))
def test_gaps_never_explain_more_than_everything(seed):
    X, Y = gappy(np.random.default_rng(seed), 1, share=0.2)
    model = PLS(8, solver=MISSING).fit(X, Y)
    assert 0.5 < model.x_explained_variance_ratio_.sum() <= 1 + 1e-12
    assert abs(correlation_loadings(model.model_.fit)[0]).max() <= 1 + 1e-12


def test_an_empty_column_is_ignored_and_an_empty_row_is_not_predicted(random):
    X, Y = gappy(random, 1)
    wider = np.column_stack([X, np.full(30, np.nan)])
    model = PLS(3, solver=MISSING).fit(wider, Y)
    assert model.coef_[0, -1] == 0
    assert_allclose(model.predict(wider), PLS(3, solver=MISSING).fit(X, Y).predict(X))
    with pytest.raises(InputError, match="every predictor is missing"):
        model.predict(wider[:1] * np.nan)


@pytest.mark.parametrize(("solver", "value"), [(MISSING, np.inf), ("pcr", np.nan)])
def test_a_cell_that_cannot_be_used_is_named(random, solver, value):
    X, Y = gappy(random, 1, share=0.1 * (solver == MISSING))
    X[20, 3] = value
    with pytest.raises(InputError, match=r"row 20 .* column 3"):
        PLS(2, solver=solver).fit(X, Y, sample_weight=np.arange(30) > 4)


def test_wild_predictions_of_rows_without_their_main_predictor_are_flagged(random):
    X = random.normal(size=(200, 3))
    y = 3 * X[:, 0] + 0.1 * random.normal(size=200)
    model = PLS(1, solver=MISSING, cv=10).fit(X, y)
    X[:, 0] = np.nan
    wild = abs(model.predict(X) - y.mean()) > 3 * y.std()
    assert wild.any()
    assert model.diagnose(X).flagged[wild].all()


def test_a_weight_that_is_only_rounding_gives_no_score(random):
    X = np.linalg.qr(np.c_[np.ones(20), random.normal(size=(20, 2))]).Q[:, 1:]
    assert_allclose(PLS(1, solver=MISSING).fit(X, 5 + X[:, 0]).predict([[np.nan, 1]]), [5])


def test_a_missing_response_is_named(random):
    X, Y = gappy(random, 1)
    Y[20] = np.nan
    with pytest.raises(InputError, match=r"row 20 .* y has NaN"):
        PLS(solver=MISSING).fit(X, Y)


def test_pcr_equals_scikit_learns(meat):
    X, Y = meat
    pipeline = make_pipeline(StandardScaler(), PCA(6, svd_solver="full"), LinearRegression())
    model = PLS(6, solver="pcr").fit(X, Y)
    assert_allclose(model.predict(X), pipeline.fit(X, Y).predict(X), rtol=1e-9)
    assert_allclose(model.x_explained_variance_ratio_, pipeline[1].explained_variance_ratio_)


@both
@pytest.mark.parametrize(
    ("X", "Y", "coef", "count"),
    [
        (D, y, [[2, 3]], 2),
        (D * 1e150, y * 1e150, [[2, 3]], 2),
        (D * 1e-200, y * 1e-200, [[2, 3]], 2),
        (np.c_[D, [0.1] * 4], y, [[2, 3, 0]], 2),
        (np.c_[D, D[:, 0]], y, [[1, 3, 1]], 2),
        (np.c_[h1, [1] * 4], h1 + h2, [[1, 0]], 1),
        (np.c_[2 * h1, h2], h1, [[0.5, 0]], 1),
        (D, np.c_[0 * y, y], [[0, 0], [2, 3]], 2),
        (D, 0 * y + 7, [[0, 0]], 0),
        (np.c_[h1, h2], h1 * h2, [[0, 0]], 0),
        (0 * D + 0.1, y, [[0, 0]], 0),
    ],
)
def test_small_awkward_inputs(solver, X, Y, coef, count):
    model = PLS(3, solver=solver, scale=False).fit(X, Y)
    assert_allclose(model.coef_, coef, atol=1e-12)
    assert model.n_components_ == count


@both
@given(st.integers(0, 999), st.integers(1, 5), st.sampled_from([0, 1e3, 1e6]), st.booleans())
def test_it_stops_at_the_rank(solver, seed, rank, offset, scale):
    random = np.random.default_rng(seed)
    T, y = random.normal(size=(15, rank)), random.normal(size=15)
    X = offset + T @ random.normal(size=(rank, 9))
    model = PLS(9, solver=solver, scale=scale).fit(X, y)
    assert model.n_components_ == rank
    assert_allclose(model.predict(X), LinearRegression().fit(T, y).predict(T), atol=1e-7)


def test_the_engine_sets_the_length_and_sign_of_any_solvers_weights(meat):
    class Sloppy:
        def fit(self, X, Y, A, weights):
            w = -7 * X.T @ Y[:, 0]
            t = X @ w
            found = Components(w[None], [t @ X / (t @ t)], [t @ Y / (t @ t)])
            X[:] = Y[:] = weights[:] = 0
            return found

    X, Y = meat
    ours, ordinary = PLS(1, solver=Sloppy()).fit(X, Y["fat"]), PLS(1).fit(X, Y["fat"])
    for name in ("x_weights_", "x_loadings_", "coef_", "y_explained_variance_ratio_"):
        assert_allclose(getattr(ours, name), getattr(ordinary, name))


def test_gaps_on_the_command_line_and_after_saving(random, tmp_path):
    X, Y = gappy(random, 1)
    data, path = tmp_path / "gaps.csv", tmp_path / "model.pls"
    pd.DataFrame(np.c_[Y, X], columns=list("yabcdefgh")).to_csv(data, index=False)
    assert run("fit", data, "-y", "y", "-n", 3, "--missing", "nipals", "-o", path).exit_code == 0
    expected = literal(X, Y, 3, X)[:, 0]
    assert_allclose(pd.read_csv(io.StringIO(run("predict", path, data).stdout))["y"], expected)
    assert_allclose(np.ravel(load(path).predict(X)), expected)
