"""What the report says, for every kind of model."""

import html
import re
import shlex
import subprocess
import sys
from dataclasses import replace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from plsframe import PLS, PLSDA, InputError, bootstrap, load, permutation_test
from plsframe.evaluation import Evaluation, Predictions, measure
from plsframe.report import write_evaluation, write_report
from plsframe.report.markup import table
from plsframe.report.trial import of_evaluation
from plsframe.report.verdict import of_calibration
from plsframe.results import PermutationTest

pytestmark = pytest.mark.filterwarnings("error")


def linear(n=60, p=6, noise=0.2, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, p))
    return X, X[:, :3].sum(axis=1) + noise * random.normal(size=n)


X, y = linear()
LABELS = np.where(y > 0, "high", "low")


def words(markup):
    return html.unescape(re.sub(r"<[^>]+>", "", markup))


def found(tag, page):
    return [words(inside) for inside in re.findall(rf"<{tag}>(.*?)</{tag}>", page, re.DOTALL)]


def evaluated(estimator, X, Y):
    ids, model = np.array([f"T{i}" for i in range(len(X))]), estimator.model_
    predictions = Predictions.of(model, ids, measure(model, X))
    return Evaluation(**vars(predictions), observed=Y.reshape(len(X), -1).astype(float))


@pytest.fixture
def page(tmp_path):
    def write(estimator, evaluation=None):
        path = tmp_path / "report.html"
        if evaluation:
            write_evaluation(estimator.model_, evaluation, path)
        else:
            estimator.report(path)
        text = path.read_text("utf-8")
        assert not re.search(r"\b(nan|inf)\b", " ".join(re.findall(r">([^<]+)<", text)))
        return text

    return write


def test_the_verdict_comes_first_and_then_the_evidence(meat, page):
    model = PLS(scale="auto", preprocess=["snv"]).fit(meat[0], meat[1]["fat"])
    text = page(model)
    lower, upper = model.predict_interval(meat[0])
    claimed = re.fullmatch(r"This model predicts fat to about ±(.*)\.", found("h2", text)[0])
    assert float(claimed[1]) == pytest.approx((upper - lower).mean() / 2, abs=0.06)
    assert found("figcaption", text) == [
        "Error curve", "Predicted against observed", "Residuals", "Residuals in row order",
        "Scores", "Correlation loadings", "t against u", "Later scores", "Loadings",
        "Coefficients", "Variable importance (VIP)", "Selectivity ratio", "Q against T²",
    ]  # fmt: skip
    assert found("pre", text)[0] == model.equation()


def with_holes(X):
    return np.where(np.random.default_rng(0).random(X.shape) < 0.05, np.nan, X)


KINDS = {
    "not validated": (lambda: PLS(2).fit(X, y), "has not been validated"),
    "no samples": (lambda: PLS(2).partial_fit(X, y), "kept no training samples"),
    "no components": (lambda: PLS(0, cv=5).fit(X, y), "it has no components"),
    "constant response": (lambda: PLS().fit(X, np.ones(60)), "it has no components"),
    "one of two constant": (lambda: PLS().fit(X, np.c_[y, 0 * y]), "not shown to predict y1"),
    "one predictor": (lambda: PLS().fit(y[:, None], X[:, 0]), "their Q is 0"),
    "exact": (lambda: PLS(6, cv=5).fit(X, X[:, 0] - X[:, 1]), "predicts y to about"),
    "three rows": (lambda: PLS(1, cv=3).fit(X[:3], y[:3]), "3 samples"),
    "forward": (lambda: PLS(cv="forward:5").fit(X, y), "10 samples never held out"),
    "weighted": (lambda: PLS().fit(X, y, np.arange(60) % 3), "The samples are weighted"),
    "not centred": (lambda: PLS(center=False).fit(X, y), "not centred"),
    "canonical": (lambda: PLS(2, deflation="canonical").fit(X, X[:, :3] ** 3), "t against u"),
    "50 responses": (lambda: PLS().fit(X, np.c_[y, linear(p=49, seed=1)[0]]), "first 4 of 50"),
    "sparse": (lambda: PLS(1, solver="sparse:keep=3", cv=5).fit(X, y), "uses 3 of the 6"),
    "missing": (lambda: PLS(solver="nipals-missing").fit(with_holes(X), y), "no missing value"),
    "classes": (lambda: PLSDA(cv="forward:3").fit(X, LABELS), "Confusion matrix"),
    "30 classes": (lambda: PLSDA(2, cv=2).fit(X, np.arange(60) % 30), "first 4 of 30 classes"),
    "OPLS-DA": (lambda: PLSDA(orthogonal=1).fit(X, LABELS), "Predictive against orthogonal"),
    "OPLS": (lambda: PLS(orthogonal=2, cv=5).fit(X, y), "S-plot"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_model(kind, page):
    fit, expected = KINDS[kind]
    assert expected in words(page(fit()))


def test_a_subsample_is_owned_up_to(page):
    model = PLS().fit(X, y)
    rows = model.model_.samples
    kept = {name: value[:25] for name, value in vars(rows).items() if value is not None}
    model.model_ = replace(model.model_, samples=replace(rows, **kept), suspects=[])
    assert "cover 25 of the 60 samples" in page(model)


def test_resampling_results_are_shown(page):
    model = PLSDA().fit(X, LABELS)
    model.model_.bootstrap = bootstrap(model, X, LABELS, n_draws=20)
    model.model_.permutation = permutation_test(model, X, LABELS, n_permutations=39)
    text = page(model)
    assert "95% bootstrap interval" in text and "None of 39 shuffles" in text
    assert "Permutation test" in found("figcaption", text)
    held = model.classes_[model.model_.samples.predicted.argmax(axis=1)]
    assert f"{metrics.balanced_accuracy_score(LABELS, held):.1%}" in found("dd", text)


@pytest.mark.parametrize("shape", [(50_000, 6), (30, 20_000)])
def test_large_data_make_a_small_page(shape, page):
    X, y = linear(*shape)
    assert len(page(PLS(3, cv=3).fit(pd.DataFrame(X, columns=2 * np.arange(shape[1])), y))) < 2e6


def test_a_loaded_model_gives_the_same_page_whatever_the_users_settings(page, tmp_path):
    model = PLS().fit(X, y)
    model.save(tmp_path / "model.pls")
    expected = page(model).partition("Versions")[0]
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "axes.facecolor": "k"}):
        before = matplotlib.rcParams.copy()
        assert page(load(tmp_path / "model.pls")).startswith(expected)
        assert repr(matplotlib.rcParams) == repr(before)


def test_writing_needs_no_heavy_library(tmp_path):
    PLS().fit(X, y).save(tmp_path / "model.pls")
    code = (
        "import sys; from plsframe.files.model_file import read_model;"
        "from plsframe.report import write_report; write_report(read_model('model.pls'), 'r.html');"
        "print({'sklearn', 'numba', 'matplotlib.pyplot'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).strip() == b"set()"


def test_an_unwritable_path_is_refused(tmp_path):
    with pytest.raises(InputError, match="no folder"):
        write_report(PLS(1).fit(X, y).model_, tmp_path / "absent" / "report.html")


def test_the_recipe_on_the_page_reproduces_the_model(page):
    model = PLS(scale="pareto", preprocess=["snv"], cv=4, random_state=3).fit(X, y)
    scope = {"X": X, "y": y}
    exec(found("pre", page(model))[-1], scope)
    np.testing.assert_array_equal(scope["model"].cv_results_.rmse, model.cv_results_.rmse)
    command = model.model_.provenance.command = ["fit", "it's $(date).csv", "-y", "<b> & c"]
    assert shlex.split(found("pre", page(model))[-1]) == ["plsframe", *command]


@given(st.text())
def test_any_text_stays_text(text):
    assert found("td", table(["name"], [[text]])) == [text]


def verdict(X, y):
    return of_calibration(PLS().fit(X, y).model_)


def test_the_tone_follows_the_evidence():
    assert verdict(*linear(200)).tone == "usable"
    assert "only roughly" in verdict(*linear(200, noise=1.7)).headline
    assert verdict(*linear(200, noise=50)).tone == "none"
    few = verdict(*linear(15, p=3, noise=0.01))
    assert few.tone == "weak" and "very few samples" in few.headline


def test_noise_is_seldom_said_to_be_predicted(random):
    tones = []
    for _ in range(50):
        X = random.normal(size=(20, 50))
        tones.append(verdict(X, random.normal(size=20)).tone)
        tones.append(of_calibration(PLSDA().fit(X, np.arange(20) % 2).model_).tone)
    assert tones.count("none") >= 93


def test_a_failed_permutation_test_overrules_the_rest():
    model = PLS().fit(X, y).model_
    model.permutation = PermutationTest(0.9, np.linspace(0, 1, 99), 0.11)
    assert of_calibration(model).tone == "none"
    model.permutation = PermutationTest(0.9, np.zeros(9), 0.1)
    assert of_calibration(model).tone == "usable"
    assert any("more permutations" in action for action in of_calibration(model).actions)


def test_errors_that_depend_on_the_level_are_pointed_out(random):
    x, noise = random.uniform(1, 10, (300, 1)), random.normal(size=300)
    level = x[:, 0]
    assert "high at the ends" in verdict(x, np.log(level) + 0.05 * noise).actions[0]
    assert "larger at high values" in " ".join(verdict(x, level * (1 + 0.1 * noise)).actions)
    assert "errors" not in " ".join(verdict(x, level + 0.3 * noise).actions)


def test_a_suspect_is_named_in_the_verdict():
    assert "row 11" in verdict(X, y + 9 * (np.arange(60) == 11)).actions[0]


def test_the_verdict_on_a_test_set():
    model, (new, truth) = PLS().fit(*linear(300)), linear(100, seed=1)

    def judge(X, y):
        return of_evaluation(model.model_, evaluated(model, X, y))

    fair, shifted = judge(new, truth), judge(new, truth - 0.5)
    error = metrics.root_mean_squared_error(truth, model.predict(new))
    assert fair.tone == "usable" and f"{error:.3f}" in fair.headline
    assert shifted.tone == "weak" and "worse than in cross-validation" in shifted.headline
    assert "run high" in shifted.actions[1] and "too narrow" in shifted.actions[2]
    assert judge(new, truth[::-1]).tone == "none"
    strange = new * [1, 1, 1, 1, 1, 4]
    assert "differs from the calibration" in " ".join(judge(strange, truth).actions)


@pytest.mark.parametrize("rows", [1, 2, 40])
@pytest.mark.parametrize("cv", [None, 5])
def test_the_page_of_a_test_set(rows, cv, page):
    model, (new, truth) = PLS(2, cv=cv).fit(X, y), linear(rows, seed=1)
    truth[-1] += 3
    text = page(model, evaluated(model, new, truth))
    assert f"{metrics.root_mean_squared_error(truth, model.predict(new)):#.4g}" in words(text)
    assert found("td", text.partition("The largest errors")[2])[0] == f"T{rows - 1}"


def test_the_page_of_a_classifiers_test_set(page):
    model, (new, truth) = PLSDA().fit(X, LABELS), linear(40, seed=1)
    labels = np.where(truth > 0.5, "high", "low")
    text = page(model, evaluated(model, new, labels[:, None] == model.classes_))
    assert f"{(model.predict(new) == labels).sum()} of 40 samples correctly" in text
    precision, recall, *_ = metrics.precision_recall_fscore_support(
        labels, model.predict(new), average=None
    )
    assert f"{100 * recall[0]:.2f}{100 * precision[0]:.2f}low" in words(text)
    one_class = evaluated(model, new[truth > 0.5], np.eye(2)[[0] * (truth > 0.5).sum()])
    assert "No sample of low was tested" in page(model, one_class)


@pytest.mark.parametrize("name", ["report.pdf", "model.pls"])
def test_a_name_of_another_format_is_refused(tmp_path, name):
    estimator, path = PLS(2).fit(X, y), tmp_path / name
    with pytest.raises(InputError, match="a report is HTML"):
        estimator.report(path)
    with pytest.raises(InputError, match="a report is HTML"):
        write_evaluation(estimator.model_, evaluated(estimator, X, y), path)
    assert not path.exists()


def test_the_summary_says_when_nothing_was_held_out():
    assert "Cross-validation: none" in PLS(2).fit(X, y).summary()
    assert "Cross-validation: none" not in PLS(2, cv=5).fit(X, y).summary()


@pytest.mark.parametrize("options", [{}, {"n_components": 5}, {"orthogonal": 4}])
def test_the_summary_says_which_q2_was_permuted(options):
    X, y = linear(p=30, noise=2)
    estimator = PLS(cv=5, **options).fit(X, y)
    test = estimator.model_.permutation = permutation_test(estimator, X, y, n_permutations=9)
    q2 = estimator.cv_results_.q2[:, 0]
    assert q2.argmax() != 5
    assert test.score == pytest.approx(q2[5] if options else q2.max())
    assert ("the highest of any count" in estimator.summary()) == (not options)
