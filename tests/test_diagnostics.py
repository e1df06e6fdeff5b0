"""Importance, limits, intervals and suspects."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import literal
from literal import SOLVERS, close, sample, standardised
from plsframe import PLS, InputError
from plsframe.diagnostics.figures import class_figures, regression_figures
from plsframe.diagnostics.importance import correlation_loadings
from plsframe.limits import Spread


@pytest.mark.parametrize("solver", SOLVERS)
def test_importance(solver):
    X, Y = sample(30, 9, 1)
    E, model = standardised(X), PLS(3, solver=solver).fit(X, Y)
    W, T, _, C = literal.eigenvector_form(E, standardised(Y), 3)
    s = (T**2).sum(axis=0) * C[0] ** 2
    close(model.vip_, np.sqrt(9 * W**2 @ s / s.sum()))
    b = model.coef_[0] * X.std(axis=0)
    t = E @ b / np.linalg.norm(b)
    along = np.outer(t, E.T @ t / (t @ t))
    close(model.selectivity_ratio_[0], (along**2).sum(axis=0) / ((E - along) ** 2).sum(axis=0))
    correlations = np.corrcoef(np.hstack([X, Y, model.x_scores_]).T)[:10, 10:]
    close(np.vstack(correlation_loadings(model.model_.fit)), correlations)


def test_the_selectivity_ratio_of_gasoline(published):
    frame, _ = published("gasoline")
    X = frame.drop(columns="octane")
    E, model = (X - X.mean()).to_numpy(), PLS(5, scale=False).fit(X, frame.octane)
    t = E @ model.coef_[0]
    along = np.outer(t, E.T @ t / (t @ t))
    close(model.selectivity_ratio_[0], (along**2).sum(axis=0) / ((E - along) ** 2).sum(axis=0))


def test_distances_intervals_and_limits():
    X, Y = sample(50, 9, 2)
    (X, new), Y = np.split(X, [40]), Y[:40]

    def distances(X, Y, new):
        W, T, P, _ = literal.eigenvector_form(standardised(X), standardised(Y), 3)
        E = (new - X.mean(axis=0)) / X.std(axis=0, ddof=1)
        scores = E @ W @ np.linalg.inv(P.T @ W)
        return (scores**2 / T.var(axis=0, ddof=1)).sum(axis=1), ((E - scores @ P.T) ** 2).sum(
            axis=1
        )

    model = PLS(3, cv="loo").fit(X, Y)
    found, (t2, q) = model.diagnose(new, 0.9), distances(X, Y, new)
    close([found.t2, found.q], [t2, q])
    close([part.sum(axis=1) for part in model.contributions(new)], [t2, q])
    margin = stats.t.ppf(0.95, 36) * np.outer(
        (1 + 1 / 40 + t2 / 39) ** 0.5, model.cv_results_.rmse[3]
    )
    close(
        model.predict_interval(new, 0.9), [model.predict(new) - margin, model.predict(new) + margin]
    )
    held = np.hstack([distances(np.delete(X, i, 0), np.delete(Y, i, 0), X[[i]]) for i in range(40)])
    mean, variance = held.mean(axis=1), held.var(axis=1)
    limits = variance / (2 * mean) * stats.chi2.ppf(0.9, 2 * mean**2 / variance)
    close([found.t2_limit, found.q_limit], limits)
    with pytest.raises(InputError, match="between 0 and 1"):
        model.diagnose(new, 95)


def test_gross_outliers_cannot_hide_each_other(random):
    normal = 3 * random.chisquare(5, 100)
    clean = Spread.of(normal, np.ones(100), 0).limit(0.05)
    spoilt = Spread.of(np.r_[normal, 1e3, 1e3, 2e3, 1e4, 1e9], np.ones(105), 0).limit(0.05)
    assert spoilt == pytest.approx(clean)
    assert clean == pytest.approx(3 * stats.chi2.ppf(0.95, 5), rel=0.15)


@pytest.mark.parametrize("offset", [0, 1e6])
def test_q_flags_nothing_where_the_components_exhaust_x(offset):
    X, Y = sample(300, 4, 1)
    found = PLS(4, cv="auto").fit(X[:50] + offset, Y[:50]).diagnose(X[50:] + offset)
    assert not (found.q > found.q_limit).any()


@pytest.mark.parametrize(
    ("name", "counts"), [("meat", (2, 15)), ("gasoline", (3, 10)), ("sacurine", (1, 8))]
)
def test_error_rates_on_real_data(meat, published, name, counts, random):
    if name == "meat":
        X, y = meat[0].drop_duplicates().align(meat[1].fat, join="inner", axis=0)
    else:
        frame, _ = published(name)
        X, y = frame.iloc[:, 1:], frame.octane if name == "gasoline" else frame.gender == "M"
    X, y = X.to_numpy(), y.to_numpy(float)
    for count in counts:
        rates = []
        for _ in range(50):
            train, test = np.split(random.permutation(len(y)), [len(y) * 2 // 3])
            model = PLS(count, cv="auto", scale=name == "sacurine").fit(X[train], y[train])
            (lower, upper), d = model.predict_interval(X[test]), model.diagnose(X[test])
            covered = (lower <= y[test]) & (y[test] <= upper)
            rates.append(np.mean([covered, d.q > d.q_limit, d.t2 > d.t2_limit, d.flagged], axis=1))
        coverage, *alarms = np.mean(rates, axis=0)
        assert 0.92 <= coverage <= 0.99
        assert all(0.02 <= rate <= 0.09 for rate in alarms)


@pytest.mark.parametrize("steps", [None, ["snv", "savgol:window=15,deriv=2"]])
@pytest.mark.parametrize("mistyped", [10, 2.5])
@pytest.mark.parametrize("spike", [0.05, 1, 1000])
def test_a_mistyped_value_and_a_corrupted_scan_are_both_found(meat, spike, mistyped, steps):
    X, y = meat[0].copy(), meat[1].fat.copy()
    y.iloc[0] *= mistyped
    X.iloc[99, 40] += spike
    found = {s.row: s for s in PLS(scale=False, preprocess=steps).fit(X, y).suspects_}
    assert "residual" in found[0].reasons
    assert "q" in found[99].reasons
    assert any(abs(int(name) - 930) <= 14 for name in found[99].variables)
    assert len(found) <= 6


def test_normal_data_has_no_suspects():
    assert sum(len(PLS().fit(*sample(200, 10, 1, seed)).suspects_) for seed in range(20)) <= 3


def test_test_set_figures(random):
    observed = random.normal(size=(30, 1))
    predicted = 0.9 * observed + 0.2 + 0.3 * random.normal(size=(30, 1))
    figures, errors = (
        regression_figures(observed, predicted, np.full((30, 1), 0.3)),
        predicted - observed,
    )
    line = stats.linregress(observed[:, 0], predicted[:, 0])
    close(figures.rmse, [metrics.root_mean_squared_error(observed, predicted)])
    close(figures.r2, [metrics.r2_score(observed, predicted)])
    close([figures.slope[0], figures.r[0]], [line.slope, line.rvalue])
    close([figures.bias[0], figures.sep[0]], [errors.mean(), errors.std(ddof=1)])
    close([figures.rpd[0], figures.sse[0]], [observed.std() / errors.std(), (errors**2).sum()])
    assert figures.coverage[0] == (abs(errors) <= 0.3).mean()


def test_class_figures(random):
    truth, weights = random.integers(3, size=60), random.integers(1, 4, 60)
    values = (np.eye(3)[truth] + random.normal(size=(60, 3))).round(1)
    figures, labels = class_figures(truth, values, weights), values.argmax(axis=1)
    close(figures.confusion, metrics.confusion_matrix(truth, labels, sample_weight=weights))
    close(
        figures.balanced_accuracy,
        metrics.balanced_accuracy_score(truth, labels, sample_weight=weights),
    )
    close(figures.auc, metrics.roc_auc_score(pd.get_dummies(truth), values, sample_weight=weights))
