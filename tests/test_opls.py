import numpy as np
import pytest
from numpy.testing import assert_allclose

from plsframe import PLS, PLSDA, InputError, load
from plsframe.diagnostics import structure


def literal(X, y, k):
    """Trygg and Wold's recursion on X itself. Gives weights, scores and loadings, by column."""
    E, found = (X - X.mean(0)) / X.std(0, ddof=1), []
    w = E.T @ y / np.linalg.norm(E.T @ y)

    def component(w):
        t = E @ (w := w * np.sign(w[abs(w).argmax()]) / np.linalg.norm(w))
        return w, t, t @ E / (t @ t)

    for _ in range(k):
        p = component(w)[2]
        found.append(component(p - (w @ p) * w))
        E = E - np.outer(*found[-1][1:])
    return [np.column_stack(parts) for parts in zip(component(w), *found, strict=True)]


@pytest.mark.parametrize("k", [1, 3, 6])
def test_it_equals_a_literal_implementation(random, k):
    X = random.normal(size=(40, 12)) @ random.normal(size=(12, 12))
    y = X[:, 0] + random.normal(size=40)
    model, (W, T, P) = PLS(orthogonal=k).fit(X, y), literal(X, y, k)
    assert_allclose(model.x_weights_, W, atol=1e-9)
    assert_allclose(model.x_loadings_, P, atol=1e-9)
    assert_allclose(model.transform(X), T, atol=1e-9)
    assert_allclose(model.orthogonal_scores_, T[:, 1:], atol=1e-9)

    E = (X - X.mean(0)) / X.std(0, ddof=1)
    covariance, correlation = structure.s_plot(structure.opls(model.model_.fit).fit)
    assert_allclose(covariance, np.cov(T[:, 0], E.T)[0, 1:], atol=1e-9)
    assert_allclose(correlation, np.corrcoef(T[:, 0], E.T)[0, 1:], atol=1e-9)


@pytest.mark.parametrize("solver", ["eigen", "simpls", "sparse:keep=20", "pcr", "nipals-missing"])
@pytest.mark.parametrize("k", [2, 19])
def test_any_solver_predicts_as_pls_from_the_first_score_alone(meat, solver, k):
    X, y = meat[0], meat[1]["fat"]
    model = PLS(orthogonal=k, solver=solver).fit(X, y)
    expected, T = PLS(k + 1, solver=solver).fit(X, y).predict(X), model.x_scores_
    assert_allclose(model.predict(X), expected)
    assert_allclose(y.mean() + T[:, 0] * model.y_loadings_[0, 0] * y.std(), expected, atol=1e-6)
    assert_allclose(np.corrcoef(y, T.T)[0, 2:], 0, atol=1e-7)
    assert_allclose(np.corrcoef(T.T), np.eye(k + 1), atol=1e-7)


def test_components_that_are_already_orthogonal_to_y_stay_finite():
    h1, h2 = np.array([1.0, 1, -1, -1]), np.array([1.0, -1, 1, -1])
    model = PLS(orthogonal=1, solver="pcr", scale=False).fit(np.c_[2 * h1, h2], h2)
    assert_allclose(model.x_scores_, np.c_[h2, 2 * h1], atol=1e-12)


def test_no_components_leave_an_empty_rotation(meat):
    model = PLS(orthogonal=2).fit(meat[0], np.ones(len(meat[0])))
    assert model.orthogonal_scores_.shape == (len(meat[0]), 0)
    assert not np.any(structure.s_plot(model.model_.fit))


def test_it_takes_one_response_or_two_classes(meat):
    X, Y = meat
    for model, y in ((PLS(orthogonal=1), Y), (PLSDA(orthogonal=1), np.arange(len(X)) % 3)):
        with pytest.raises(InputError, match="one response, or two classes"):
            model.fit(X, y)


def test_it_saves(meat, tmp_path):
    X, Y = meat
    model = PLSDA(orthogonal=2, cv=5).fit(X, Y["fat"] > 20)
    model.save(tmp_path / "model.pls")
    loaded = load(tmp_path / "model.pls")
    assert_allclose(loaded.orthogonal_scores_, model.transform(X)[:, 1:], atol=1e-9)
    assert loaded.summary().startswith("OPLS-DA model of fat")


@pytest.fixture
def sacurine(published):
    frame, reference = published("sacurine")
    return frame.iloc[:, 1:], frame["gender"], reference["published"]


def figures(model, X, y):
    errors = (1 + model.decision_function(X)) / 2 - (y == "M")
    return {
        "r2x_cum": model.x_explained_variance_ratio_.sum(),
        "r2y_cum": model.y_explained_variance_ratio_.sum(),
        "rmsee": np.sqrt(errors @ errors / (len(y) - 1 - model.n_components_)),
    }


@pytest.mark.parametrize("key", ["plsda", "oplsda", "oplsda_1_1", "oplsda_odd_subset"])
def test_sacurine(sacurine, key):
    X, y, printed = sacurine[0], sacurine[1], sacurine[2][key]
    train = y.groupby(y).cumcount() % 2 == 0 if "n_train" in printed else y == y
    model = PLSDA(printed["n_predictive"], orthogonal=printed["n_orthogonal"])
    model.fit(X[train], y[train])
    for name, value in figures(model, X[train], y[train]).items():
        assert round(value, 3) == printed[name], name
    if score := printed.get("first_orthogonal_score_of_first_sample"):
        assert_allclose(abs(model.orthogonal_scores_[0, 0]), score, atol=1e-6)
    if confusion := printed.get("test_confusion_M_F"):
        found = model.predict(X[~train])
        assert [[sum(found[y[~train] == a] == b) for b in "MF"] for a in "MF"] == confusion


@pytest.mark.parametrize("key", ["oplsda", "oplsda_1_1"])
def test_sacurines_printed_q2_is_that_of_standardising_outside_the_folds(sacurine, key):
    X, y, printed = sacurine[0], 1.0 * (sacurine[1] == "M"), sacurine[2][key]
    model = PLS(orthogonal=printed["n_orthogonal"], center=False, scale=False, cv="interleaved:7")
    model.fit((X - X.mean()) / X.std(), y - y.mean())
    assert round(model.cv_results_.q2[-1, 0], 3) == printed["q2_cum"]
