import numpy as np
import pytest
from numpy.testing import assert_allclose

from plsframe import PLS, PLSDA, load
from plsframe_builtin.selectors.cross_validity import CrossValidity, Simca


def evidence_of(estimator, X, y, **parameters):
    seen = []

    def spy(evidence):
        seen.append(evidence)
        return Simca()(evidence)

    return estimator(selector=spy, **parameters).fit(X, y), seen[0]


def literal(X, Y, A, fold):
    """Q2 of each component, cross-validated alone on what the full fit has left."""

    def component(E, F):
        w = np.linalg.svd(F.T @ E).Vh[0]
        t = E @ w
        return w, t @ E / (t @ t), t @ F / (t @ t)

    E, F, q2 = (X - X.mean(0)) / X.std(0, ddof=1), (Y - Y.mean(0)) / Y.std(0, ddof=1), []
    for _ in range(A):
        press = 0
        for out in (fold == k for k in set(fold)):
            w, _, c = component(E[~out], F[~out])
            press += ((F[out] - np.outer(E[out] @ w, c)) ** 2).sum()
        q2.append(1 - press / (F**2).sum())
        w, p, c = component(E, F)
        E, F = E - np.outer(E @ w, p), F - np.outer(E @ w, c)
    return np.array(q2)


@pytest.mark.parametrize("q", [1, 3])
@pytest.mark.parametrize("solver", ["eigen", "nipals-missing"])
def test_the_steps_equal_a_literal_implementation(meat, route, q, solver):
    X, Y, fold = meat[0].to_numpy(), meat[1].to_numpy()[:, :q], np.arange(len(meat[0])) % 7
    model, evidence = evidence_of(PLS, X, Y, cv=fold, max_components=8, solver=solver)
    expected = literal(X, Y, 8, fold)
    assert_allclose(Simca().figures(evidence)["Q2 step"][1:], expected, atol=1e-8)
    assert model.n_components_ == np.argmax(expected < 0.0975)


def test_cornell(published):
    frame, reference = published("cornell")
    X, y, printed = frame.iloc[:, 1:], frame["octane"], reference["published"]
    model, evidence = evidence_of(PLS, X, y, cv="loo")
    table, figures = printed["plsRglm_q2"], Simca().figures(evidence)
    assert_allclose(figures["Q2 step"][1:], table["q2"], atol=1e-8)
    assert_allclose(figures["Q2 cum"][1:], table["q2_cum"], atol=1e-7)
    assert_allclose(evidence.training_error * y.var(), table["rss_from_0"], atol=1e-6)
    assert model.n_components_ == 3
    assert f"Component 4 has a Q2 step of {table['q2'][3]:.4f}" in Simca().reason(evidence, 3)
    for fitted, key in ((model, "plsRglm_coef_3"), (PLS(6).fit(X, y), "plsRglm_coef_6")):
        assert_allclose(fitted.coef_[0], printed[key]["coef"], atol=1e-6)
        assert_allclose(fitted.intercept_[0], printed[key]["intercept"], atol=1e-6)


def test_sacurine(published):
    frame, reference = published("sacurine")
    X, y, printed = frame.iloc[:, 1:], frame["gender"], reference["published"]["plsda"]
    _, evidence = evidence_of(PLSDA, X, y, cv=np.arange(len(y)) % 7)
    assert round(Simca().figures(evidence)["Q2 cum"][3], 3) == printed["q2_cum"]


@pytest.mark.parametrize("selector", [CrossValidity(), Simca()])
def test_an_exact_fit_ends_the_search(random, selector):
    X = np.linalg.qr(np.c_[np.ones(20), random.normal(size=(20, 3))]).Q[:, 1:]
    model, evidence = evidence_of(PLS, X, X[:, 0])
    assert model.n_components_ == selector(evidence) == 1
    assert selector.reason(evidence, 1) == "No component's Q2 step is below the limit of 0.0975."


def test_it_saves(meat, tmp_path):
    X, Y = meat
    model = PLS(selector="simca:limit=0.05").fit(X, Y)
    model.save(tmp_path / "model.pls")
    assert load(tmp_path / "model.pls").summary() == model.summary()
    _, evidence = evidence_of(PLS, X, Y)
    figures, lines = Simca().figures(evidence), model.summary().splitlines()
    assert "Q2 step  Q2 cum" in " ".join(lines)
    (chosen,) = [line.split() for line in lines if line.endswith("<")]
    assert chosen[5:7] == [f"{values[model.n_components_]:.4f}" for values in figures.values()]
    assert f"simca:limit=0.05. Component {model.n_components_ + 1} has a Q2" in model.summary()
