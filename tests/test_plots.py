"""The plots draw the right values, as scikit-learn or a literal calculation gives them."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn import metrics
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import KFold, cross_val_predict

from plsframe import PLS, PLSDA, InputError, bootstrap, permutation_test, plots
from plsframe.evaluation import Evaluation, Predictions, measure

FOLDS = KFold(5, shuffle=True, random_state=0)


def draw(plot, model, **options):
    ax = Figure().add_subplot()
    assert plot(model, ax, **options) is ax
    return ax


def marks(ax):
    """The (n, 2) values of each scatter."""
    return [line.get_xydata() for line in ax.lines if line.get_linestyle() == "None"]


def line(ax, label):
    (found,) = (line for line in ax.lines if line.get_label().startswith(label))
    return found.get_xydata()


def bars(ax):
    return [bar.get_width() for bar in ax.patches]


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-7, atol=1e-9)


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    X = random.normal(size=(40, 5)) @ random.normal(size=(5, 5)) * [1, 10, 0.1, 1, 5]
    y = X @ [1, 0.1, -10, 0, 0.2] + 0.3 * random.normal(size=40)
    return pd.DataFrame(X, columns=list("abcde")), pd.Series(y, name="yield")


@pytest.fixture(scope="module")
def model(table):
    return PLS(3, cv=FOLDS).fit(*table)


@pytest.fixture(scope="module")
def reference(table):
    return PLSRegression(3).fit(*table)


def test_error_curve(table, model):
    X, y = table
    ax = draw(plots.error_curve, model)
    for a in (1, 2, 3):
        held = cross_val_predict(PLSRegression(a), X, y, cv=FOLDS)
        fitted = PLSRegression(a).fit(X, y).predict(X)
        close(line(ax, "Cross")[a], [a, metrics.root_mean_squared_error(y, held)])
        close(line(ax, "Training")[a], [a, metrics.root_mean_squared_error(y, fitted)])
    assert line(ax, "In use")[0, 0] == 3


def test_predictions_and_residuals_are_out_of_fold(table, model):
    X, y = table
    held = cross_val_predict(PLSRegression(3), X, y, cv=FOLDS)
    close(marks(draw(plots.predicted, model))[0], np.c_[y, held])
    close(marks(draw(plots.residuals, model))[0], np.c_[held, held - y])
    close(marks(draw(plots.residuals, model, in_order=True))[0], np.c_[0:40, held - y])


def test_without_validation_predictions_are_called_fitted(table, reference):
    ax = draw(plots.predicted, PLS(3).fit(*table))
    close(marks(ax)[0][:, 1], reference.predict(table[0]))
    assert ax.get_ylabel() == "Fitted yield"


def test_a_test_set_takes_the_place_of_the_training_rows(table, model, reference):
    X, y = table[0][:9] * 1.1, table[1][:9]
    X.iloc[4] += 500
    ids = np.array(list("ABCDEFGHI"))
    found = Predictions.of(model.model_, ids, measure(model.model_, X.to_numpy()))
    test = Evaluation(**vars(found), observed=y.to_numpy()[:, None])
    close(marks(draw(plots.predicted, model, evaluation=test))[0], np.c_[y, reference.predict(X)])
    assert draw(plots.outliers, model, evaluation=test).texts[0].get_text() == "E"


def test_scores_and_loadings(model, reference):
    T, U = reference.x_scores_, reference.y_scores_
    close(marks(draw(plots.scores, model, components=(3, 1)))[0], T[:, [2, 0]])
    close(marks(draw(plots.inner_relation, model, component=2))[0], np.c_[T[:, 1], U[:, 1]])
    close(bars(draw(plots.loadings, model)), reference.x_loadings_[:, :2].T.ravel())


def test_correlation_loadings(table, model, reference):
    expected = np.corrcoef(np.c_[*table, reference.x_scores_].T)[:6, 6:8]
    close(np.vstack(marks(draw(plots.correlation_loadings, model))), expected)


def test_bars_of_coefficients_are_per_standard_deviation(table, model, reference):
    ax, sd = draw(plots.coefficients, model), table[0].std().to_numpy()
    close(bars(ax), reference.coef_[0] * sd)
    assert [label.get_text() for label in ax.get_yticklabels()] == list("abcde")
    drawn = bootstrap(model, *table, n_draws=30)
    again = draw(plots.coefficients, model, intervals=drawn)
    for axes, intervals in ((ax, model.jackknife_), (again, drawn)):
        ends = np.array(axes.collections[0].get_segments())[:, :, 0]
        close(ends, np.c_[intervals.lower[0] * sd, intervals.upper[0] * sd])


def test_importance(table, model, reference):
    explained = (reference.x_scores_**2).sum(axis=0) * reference.y_loadings_[0] ** 2
    expected = np.sqrt(5 * reference.x_weights_**2 @ explained / explained.sum())
    close(bars(draw(plots.vip, model)), expected)
    r2 = table[0].corrwith(pd.Series(reference.predict(table[0]))) ** 2
    close(bars(draw(plots.selectivity_ratio, model)), r2 / (1 - r2))


def test_many_unordered_predictors_show_those_of_highest_vip(random):
    X = random.normal(size=(60, 300))
    model = PLS(2).fit(X, X[:, 123])
    ax = draw(plots.vip, model)
    close(bars(ax), np.sort(model.vip_)[::-1][:20])
    assert ax.get_yticklabels()[0].get_text() == "x123"


@pytest.mark.parametrize("other", ["reactor jacket temperature {} at the outlet", "pH {}"])
def test_long_names_that_differ_in_the_middle_stay_apart(table, other):
    names = [f"reactor jacket temperature {i} at the outlet" for i in range(4)] + [other.format(4)]
    ax = draw(plots.vip, PLS(2).fit(table[0].set_axis(names, axis=1), table[1]))
    assert len({label.get_text() for label in ax.get_yticklabels()}) == 5


def test_a_line_follows_a_descending_axis_and_stops_at_its_gaps(meat):
    X, y = meat[0].iloc[:, np.r_[0:30, 60:100][::-1]], meat[1]["fat"]
    ax = draw(plots.coefficients, PLS(4, scale=False).fit(X, y))
    drawn = ax.lines[0].get_xydata()
    assert np.flatnonzero(np.isnan(drawn[:, 1])).tolist() == [40]
    expected = PLSRegression(4, scale=False).fit(X, y).coef_[0]
    close(np.delete(drawn, 40, axis=0), np.c_[X.columns.astype(float), expected])
    assert ax.get_xlim() == (1048, 850)


def test_outliers_are_out_of_fold_and_the_suspect_is_named(table):
    X, y = table[0].to_numpy().copy(), table[1].to_numpy()
    X[7, 3] += 60
    model, expected = PLS(2, cv=FOLDS).fit(X, y), np.empty((40, 2))
    for train, test in FOLDS.split(X):
        fold = PLSRegression(2).fit(X[train], y[train])
        T = fold.transform(X[test])
        left = (X[test] - fold.inverse_transform(T)) / X[train].std(axis=0, ddof=1)
        expected[test] = np.c_[T**2 @ (1 / fold.x_scores_.var(axis=0, ddof=1)), (left**2).sum(1)]
    ax = draw(plots.outliers, model)
    close(marks(ax)[0], expected)
    close(ax.texts[0].xy, expected[7])
    assert ax.texts[0].get_text() == "row 7"
    limits = model.diagnose(X)
    assert (ax.lines[0].get_xdata()[0], ax.lines[1].get_ydata()[0]) == (
        limits.t2_limit,
        limits.q_limit,
    )
    assert ax.get_ylim()[1] > expected[7, 1]


def test_classes(table):
    X, y = table
    truth = np.digitize(y, np.quantile(y, [0.3, 0.6]))
    model = PLSDA(2, cv=FOLDS, scale="x").fit(X, np.array(["_a", "b", "c"])[truth])
    Y, held = np.eye(3)[truth], np.empty((40, 3))
    for train, test in FOLDS.split(X):
        held[test] = PLS(2, scale="x").fit(X.iloc[train], Y[train]).predict(X.iloc[test])

    counts = [int(text.get_text()) for text in draw(plots.confusion, model).texts]
    assert counts == metrics.confusion_matrix(truth, held.argmax(axis=1)).ravel().tolist()
    ax = draw(plots.roc, model)
    for k, name in enumerate(["_a", "b", "c"]):
        false, true, _ = metrics.roc_curve(Y[:, k], held[:, k], drop_intermediate=False)
        close(ax.lines[k].get_xydata(), np.c_[false, true])
        label = f"{name} (AUC {metrics.roc_auc_score(Y[:, k], held[:, k]):.3f})"
        assert ax.get_legend().get_texts()[k].get_text().endswith(label)
        own = held[truth == k]
        lead = own[:, k] - np.delete(own, k, axis=1).max(axis=1)
        close(marks(draw(plots.class_values, model))[k][:, 0], lead)
        close(marks(draw(plots.scores, model))[k], model.transform(X)[truth == k])


def test_opls(table):
    X, y = table
    model = PLS(orthogonal=2).fit(X, y)
    ax = draw(plots.scores, model)
    t, orthogonal = marks(ax)[0].T
    assert ax.get_xlabel().startswith("Predictive") and ax.get_ylabel().startswith("Orthogonal 1")
    close(np.corrcoef(orthogonal, y)[0, 1], 0)
    close(abs(np.corrcoef(t, PLSRegression(3).fit(X, y).predict(X))[0, 1]), 1)
    correlation = X.corrwith(pd.Series(t))
    close(marks(draw(plots.s_plot, model))[0], np.c_[correlation * t.std(ddof=1), correlation])


def test_permutation(table, model):
    test = permutation_test(model, *table, n_permutations=19)
    ax = draw(plots.permutation, model, test=test)
    assert line(ax, "Unshuffled (p = 0.05)")[0, 0] == test.score
    edges = ax.patches[0].get_xy()[:, 0]
    close([edges.min(), edges.max()], [test.null_scores.min(), test.null_scores.max()])


def test_a_response_is_chosen_by_name_or_position(meat):
    model = PLS(2).fit(*meat)
    for response in ("protein", 2):
        close(marks(draw(plots.predicted, model, response=response))[0][:, 0], meat[1]["protein"])


def test_without_axes_pyplot_makes_some(model):
    matplotlib.use("agg")
    from matplotlib import pyplot

    figure = plots.vip(model).figure
    assert figure is pyplot.gcf()
    pyplot.close(figure)


@pytest.mark.parametrize(
    ("plot", "options", "message"),
    [
        (plots.scores, {"components": (1, 2)}, "no component 2"),
        (plots.loadings, {"components": (0,)}, "no component 0"),
        (plots.scores, {"components": 0}, "counted from 1"),
        (plots.scores, {"components": (1, 1, 1)}, "two axes"),
        (plots.inner_relation, {"component": 1.0}, "no component 1.0"),
        (plots.correlation_loadings, {"components": 1}, "two different"),
        (plots.coefficients, {"response": "fat"}, "response must be one of"),
        (plots.predicted, {"response": None}, "response must be one of"),
        (plots.outliers, {}, "cross-validation"),
        (plots.permutation, {}, "no permutation test"),
        (plots.roc, {}, "for a classifier"),
    ],
)
def test_what_cannot_be_drawn_is_refused(table, plot, options, message):
    with pytest.raises(InputError, match=message):
        draw(plot, PLS(1).fit(*table), **options)


def test_a_lone_component_needs_no_tuple(model):
    close(bars(draw(plots.loadings, model, components=2)), model.x_loadings_[:, 1])
    close(marks(draw(plots.scores, model, components=2))[0][:, 1], model.x_scores_[:, 1])


def test_data_in_place_of_the_axes_is_refused(table, model):
    for mistake in (table[0], "yield", Figure().subplots(1, 2)):
        with pytest.raises(InputError, match="one matplotlib Axes"):
            plots.predicted(model, mistake)


def test_an_orthogonal_component_has_no_inner_relation(table):
    with pytest.raises(InputError, match="unrelated to Y"):
        draw(plots.inner_relation, PLS(orthogonal=2).fit(*table), component=2)


def test_a_model_must_be_fitted_and_have_kept_its_rows(table):
    with pytest.raises(InputError, match="fitted"):
        draw(plots.vip, PLS())
    with pytest.raises(InputError, match="training rows"):
        draw(plots.scores, PLS(2).partial_fit(*table))
