import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.cross_decomposition import PLSRegression

from plsframe import PLSDA, InputError, load, permutation_test
from plsframe.summary import cross_validated_classes
from plugin_tools import run

NAMES = np.array(["oak", "ash", "elm"])


def clouds(random, k, n=60, gap=1.5):
    codes = np.arange(n) % k
    return random.normal(size=(n, 8)) + gap * np.eye(8)[codes], codes


@pytest.mark.parametrize("k", [2, 3])
def test_it_is_regression_on_one_column_a_class(random, k):
    X, codes = clouds(random, k)
    model, classes = PLSDA(3).fit(X, NAMES[codes]), np.sort(NAMES[:k])
    other = PLSRegression(3, tol=1e-26, max_iter=5000).fit(X, NAMES[codes][:, None] == classes)
    values = other.predict(X)
    assert model.classes_.tolist() == classes.tolist()
    assert (model.predict(X) == classes[values.argmax(axis=1)]).all()
    assert_allclose(model.decision_function(X), values @ [-1, 1] if k == 2 else values, atol=1e-9)


@pytest.mark.parametrize(
    "make",
    [
        lambda c: NAMES[c].tolist(),
        lambda c: NAMES[c].astype(object),
        lambda c: c * 10 - 3,
        lambda c: c * 1.0,
        lambda c: c > 0,
        lambda c: pd.Series(NAMES[c], name="tree"),
        lambda c: pd.Series(NAMES[c], dtype="category"),
        lambda c: pd.Series(c, dtype="category"),
        lambda c: pd.Series(c, dtype="Int64"),
        lambda c: pd.Series(c > 0, dtype="boolean"),
        lambda c: pl.Series(NAMES[c]),
        lambda c: pl.Series(NAMES[c], dtype=pl.Categorical),
    ],
)
def test_labels_come_back_as_they_went_in_even_after_saving(random, make, tmp_path):
    X, codes = clouds(random, 2, gap=20)
    model = PLSDA().fit(X, y := make(codes))
    model.save(tmp_path / "model.pls")
    for each in (model, load(tmp_path / "model.pls")):
        assert each.predict(X).tolist() == list(y)
        assert each.score(X, y) == 1


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a", "b", None, "a"], "row 2 .* no label"),
        (["a", "b", np.nan, "a"], "row 2 .* no label"),
        (np.array([0, 1, np.nan, 0]), "row 2 .* no label"),
        (pd.Series(["a", "b", None, "a"], dtype="string"), "row 2 .* no label"),
        (pl.Series(["a", "b", None, "a"]), "row 2 .* no label"),
        (["a", "b", 1, "a"], "row 2 .* mixes text and numbers"),
        (["a"] * 4, "two classes or more"),
        (["a", "b"], "X has 4, and y 2"),
    ],
)
def test_bad_labels_say_why(random, y, message):
    with pytest.raises(InputError, match=message):
        PLSDA(1).fit(random.normal(size=(4, 2)), y)


def test_a_measured_response_is_refused(random):
    with pytest.raises(ValueError, match="continuous"):
        PLSDA(1).fit(random.normal(size=(9, 2)), random.normal(size=9))


def test_folds_are_stratified(random):
    X, y = random.normal(size=(50, 4)), random.permutation(np.arange(50) < 10)
    training_shares = PLSDA(1, cv=10).fit(X, y).cv_results_.predictions[0, :, 1]
    assert_allclose(training_shares, 0.2)


@pytest.mark.parametrize("k", [2, 3])
def test_the_figures_are_scikit_learns_on_the_held_out_rows(random, k):
    X, y = clouds(random, k, 61)
    weights = random.integers(1, 4, 61)
    model = PLSDA(2, cv=5).fit(X, y, sample_weight=weights)
    values, found = model.cv_results_.predictions[2], cross_validated_classes(model.model_)
    guess, weighted = values.argmax(axis=1), {"sample_weight": weights}
    areas = [metrics.roc_auc_score(y == c, values[:, c], **weighted) for c in range(k)]
    assert_allclose(found.confusion, metrics.confusion_matrix(y, guess, **weighted))
    assert_allclose(found.balanced_accuracy, metrics.balanced_accuracy_score(y, guess, **weighted))
    assert_allclose(found.auc, np.mean(areas))
    assert f"AUC {found.auc:.3f}" in model.summary()


def test_the_permutation_test_tells_signal_from_noise(random):
    X, y = clouds(random, 3)
    assert permutation_test(PLSDA(2), X, y, n_permutations=99).p_value == 0.01
    noise = (random.normal(size=X.shape) for _ in range(20))
    p_values = [permutation_test(PLSDA(2), X, y, n_permutations=19).p_value for X in noise]
    assert 0.33 < np.mean(p_values) < 0.72  # three standard errors about uniform's mean


def test_batches_give_the_model_of_one_fit(random):
    X, codes = clouds(random, 3)
    model, y = PLSDA(3), NAMES[codes]
    for name in NAMES:
        model.partial_fit(X[y == name], y[y == name], classes=NAMES)
    assert_allclose(model.coef_, PLSDA(3).fit(X, y).coef_, atol=1e-10)


@pytest.mark.parametrize("flags", [[], ["--classify"]])
def test_the_command_line_gives_the_same_classifier(random, tmp_path, flags):
    X, codes = clouds(random, 3)
    frame = pd.DataFrame(X, columns=list("abcdefgh")).assign(tree=codes if flags else NAMES[codes])
    frame.to_csv(data := tmp_path / "trees.csv", index=False)
    result = run("fit", data, "-y", "tree", "-o", tmp_path / "model.pls", "--json", *flags)
    expected = PLSDA().fit(X, frame["tree"])
    confusion = json.loads(result.stdout)["classification"]["confusion"]
    assert confusion == cross_validated_classes(expected.model_).confusion.tolist()
    assert_allclose(
        load(tmp_path / "model.pls").decision_function(X), expected.decision_function(X)
    )


@pytest.mark.parametrize(
    ("scale", "A", "key"), [(True, 3, "unit_variance"), ("pareto", 2, "pareto")]
)
def test_sacurines_vip(published, scale, A, key):
    frame, reference = published("sacurine")
    model = PLSDA(A, scale=scale).fit(frame.iloc[:, 1:], frame["gender"])
    printed = reference["published"]["plsda_vip"]
    assert_allclose(model.vip_[printed["predictor_index"]], printed[key], atol=1e-7)
