"""Cross-validation gives exactly what refitting each fold would."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import model_selection as sk

import literal
from literal import close, sample
from plsframe import PLS, PLSDA, Evidence, InputError, cross_validate, registry
from plsframe.engine import costs
from plsframe.validation.schemes import Rows, scheme

N = 23
GROUPS = np.arange(N) // 3
SPLITTERS = {
    "loo": sk.LeaveOneOut(),
    "blocks:4": sk.KFold(4),
    "interleaved:7": sk.PredefinedSplit(np.arange(N) % 7),
    "forward:3": sk.TimeSeriesSplit(3),
}


def refits(X, Y, A, splits, **options):
    """Mean predictions and PRESS, in which a row that is held out several times counts once."""
    total, squares, times = *np.zeros((2, A + 1, *Y.shape)), np.zeros((len(Y), 1))
    for train, test in splits:
        predicted = literal.predict(X[train], Y[train], X[test], A, **options)
        total[:, test] += predicted
        squares[:, test] += (predicted - Y[test]) ** 2
        times[test] += 1
    times[times == 0] = np.nan
    return total / times, np.nansum(squares / times, axis=1)


def fold_of(cv, n=N, **rows):
    return scheme(cv, Rows(n, np.arange(n)[:, None], **rows), 0).rounds[0].fold


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("center", [True, False])
@pytest.mark.parametrize("scale", [True, "x", "pareto", False])
@pytest.mark.parametrize("cv", SPLITTERS)
def test_named_schemes(cv, scale, center):
    X, Y = sample(N, 6, 2)
    predictions, press = refits(X, Y, 3, SPLITTERS[cv].split(X), scale=scale, center=center)
    result = cross_validate(PLS(3, scale=scale, center=center), X, Y, cv=cv)
    close(result.predictions, predictions)
    close(result.press, press)
    held = Y[~np.isnan(predictions[0, :, 0])]
    close(result.rmse, np.sqrt(press / len(held)))
    close(result.q2, 1 - press / ((held - held.mean(axis=0)) ** 2).sum(axis=0))


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize(
    "splitter",
    [
        sk.RepeatedKFold(n_splits=4, n_repeats=3, random_state=0),
        sk.ShuffleSplit(5, test_size=4, train_size=15, random_state=0),
        sk.TimeSeriesSplit(2, gap=1),
        sk.GroupKFold(3),
    ],
    ids=lambda splitter: type(splitter).__name__,
)
def test_splitters_and_pairs(splitter):
    X, Y = sample(N, 6, 2)
    groups = GROUPS if isinstance(splitter, sk.GroupKFold) else None
    predictions, press = refits(X, Y, 3, splitter.split(X, groups=groups))
    for cv in (splitter, splitter.split(X, groups=groups)):
        result = cross_validate(PLS(3), X, Y, cv=cv, groups=groups)
        close(result.predictions, predictions)
        close(result.press, press)
    close(PLS(3, cv=splitter).fit(X, Y, groups=groups).cv_results_.press, press)


@pytest.mark.usefixtures("route")
@given(
    n=st.integers(12, 70),
    p=st.integers(3, 40),
    q=st.integers(1, 4),
    K=st.integers(3, 12),
    order=st.sampled_from("CF"),
    seed=st.integers(0, 999),
)
def test_weights_are_repeated_rows(n, p, q, K, order, seed):
    X, Y = sample(n, p, q, seed)
    weights = np.random.default_rng(seed).integers(1, 4, n) * (np.arange(n) != 5)
    fold, rows = np.arange(n) % K, np.repeat(np.arange(n), weights)
    predictions, press = refits(X[rows], Y[rows], 3, sk.PredefinedSplit(fold[rows]).split())
    X = np.asarray(X, order=order)
    result = cross_validate(PLS(3), X, Y, cv=fold, sample_weight=weights)
    close(result.predictions[:, rows], predictions)
    close(result.press, press)
    model = PLS(3).fit(X, Y, sample_weight=weights)
    close(model.predict(X), literal.predict(X[rows], Y[rows], X, 3)[3])


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("dtype", [float, np.float32, np.int16])
@pytest.mark.parametrize("shape", [(4001, 70, 1), (301, 900, 3)])
def test_sizes_that_are_shared_between_threads(shape, order, dtype):
    X, Y = sample(*shape)
    X = np.asarray(X * 10, dtype, order)
    exact = X.astype(float)
    close(PLS(3).fit(X, Y).predict(X), literal.predict(exact, Y, exact, 3)[3])
    expected = refits(exact, Y, 3, sk.KFold(5).split(X))[0]
    close(cross_validate(PLS(3), X, Y, cv="blocks:5").predictions, expected)


@pytest.mark.usefixtures("route")
def test_a_small_memory_budget_changes_nothing(monkeypatch):
    X, Y = sample(60, 12, 2)
    roomy = PLS(cv="loo").fit(X, Y)
    monkeypatch.setattr(costs, "MEMORY", 30_000)
    tight = PLS(cv="loo").fit(X, Y)
    close(tight.cv_results_.predictions, roomy.cv_results_.predictions)
    close(tight.jackknife_.se, roomy.jackknife_.se)
    close(tight.diagnose(X).q_limit, roomy.diagnose(X).q_limit)


@given(n=st.integers(12, 200), K=st.integers(2, 11), cv=st.sampled_from(["", "blocks:"]))
def test_folds_are_even_stratified_and_keep_groups_whole(n, K, cv):
    assert np.ptp(np.bincount(fold_of(f"{cv}{K}", n))) <= 1
    classes = np.arange(n) ** 2 % 3
    fold = fold_of(f"{cv}{K}", n, strata=classes)
    assert all(np.ptp(np.bincount(fold[classes == c], minlength=K)) <= 1 for c in (0, 1))
    groups = np.arange(n) * 7 % 11
    fold = fold_of(f"{cv}{K}", n, groups=groups.astype(str))
    assert len(set(zip(groups, fold, strict=True))) == 11
    assert len(set(fold)) == K


def test_stratifying_a_response_gives_each_fold_its_whole_range():
    assert all(sorted(tier) == [0, 1, 2, 3] for tier in fold_of("stratified:4", 20).reshape(5, 4))


def test_folds_are_seeded_and_repeats_differ():
    X, Y = sample(N, 6, 1)
    a, b, c = (cross_validate(PLS(2, random_state=s), X, Y, cv=5).press for s in (1, 1, 2))
    assert (a == b).all()
    assert (a != c).all()
    rounds = scheme("repeated:5x3", Rows(N, Y), 0).rounds
    assert len({folds.fold.tobytes() for folds in rounds}) == 3


def test_rows_without_weight_are_as_if_absent():
    X, Y = sample(40, 6, 1)
    kept = np.arange(40) % 7 > 0
    weighted, absent = PLS().fit(X, Y, sample_weight=kept), PLS().fit(X[kept], Y[kept])
    close(weighted.cv_results_.press, absent.cv_results_.press)
    close(weighted.predict_interval(X), absent.predict_interval(X))


@pytest.mark.parametrize("total", [1e-300, 1, 1.12, 2])
def test_weights_that_average_under_one_are_relative(total):
    X, Y = sample(40, 6, 1)
    weighted, plain = PLS().fit(X, Y, np.full(40, total / 40)), PLS().fit(X, Y)
    assert weighted.n_components_ == plain.n_components_
    close(weighted.predict_interval(X), plain.predict_interval(X))
    close(weighted.diagnose(X).t2, plain.diagnose(X).t2)
    close(weighted.cv_results_.press, plain.cv_results_.press * total / 40)
    assert "40 samples" in weighted.summary()


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        (1, "at least 2 folds"),
        ("tenfold", "must be a number of folds"),
        ("repeated:5", "must be a number of folds"),
        (2.5, "must be a count"),
        (sk.KFold, "must be a count"),
        ([0, 1] * 11 + [None], "row 22 .*cv has no label"),
        ([0, 1], "for each of the 23 rows"),
        (np.zeros(N), "all labels are alike"),
        ([([0, 1], [99])], "pairs of rows"),
        ("forward:9", "more than 9 groups"),
        (sk.KFold(5), "both trains and tests on the group"),
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_bad_folds(cv, message):
    with pytest.raises(InputError, match=message):
        cross_validate(PLS(2), *sample(N, 3, 1), cv=cv, groups=GROUPS)


def test_a_time_series_gets_blocks(random):
    X, y = random.normal(size=(300, 30)).cumsum(axis=0), random.normal(size=300).cumsum()
    automatic = cross_validate(PLS(), X, y)
    assert automatic.scheme == "10 consecutive blocks"
    assert "forward" in automatic.notes[0]
    assert automatic.q2.max() < cross_validate(PLS(), X, y, cv=10).q2.max() - 0.2
    assert PLS().fit(X, y).cv_results_.scheme == automatic.scheme


def test_rows_that_are_only_sorted_stay_shuffled(meat, random):
    X, y = meat[0].to_numpy(), meat[1].fat.to_numpy()
    for rows in (np.arange(len(y)), np.argsort(y)):
        assert cross_validate(PLS(), X[rows], y[rows]).scheme == "10 shuffled folds"
    labels = np.repeat([0, 1], 100)
    weak = random.normal(size=(200, 5)) + 0.5 * labels[:, None]
    assert "shuffled" in cross_validate(PLSDA(), weak, labels).scheme


def pick(selector, rmse, spread=0.0, training=None):
    rmse = np.array(rmse)
    evidence = Evidence(100, 100 * rmse**2, training, spread + 0 * rmse, None, None, 0)
    return registry.resolve("selector", selector).instance(evidence)


def test_selectors_follow_their_rules():
    assert pick("minimum", [1, 0.3, 0.1, 0.1]) == pick("one-sigma", [1, 0.3, 0.1, 0.1]) == 2
    assert pick("one-sigma", [1, 0.3, 0.105, 0.1], spread=0.1) == 2
    assert pick("one-sigma", [1, 0.3, 0.115, 0.1], spread=0.1) == 3
    assert pick("one-sigma", [1, 0.99, 1.1], spread=1) == 1
    assert pick("one-sigma", [1, 1.01, 1.1], spread=1) == 0
    assert pick("cross-validity", [1, 0.5, 0.39, 0.1], training=np.array([100, 16, 9, 1])) == 1
    assert pick("cross-validity", [1, 0.5, 0.37, 0.1], training=np.array([100, 16, 9, 1])) == 3
    assert pick("residual:share=0.1", [1] * 4, training=np.array([100, 16, 9, 1])) == 2


def test_selectors_see_standardised_responses():
    X, Y = sample(N, 6, 2)
    seen = []
    model = PLS(selector=lambda evidence: seen.append(evidence) or 2, cv="loo", scale=False)
    model.fit(X, Y)
    predictions, _ = refits(X, Y, 6, sk.LeaveOneOut().split(X), scale=False)
    E = ((Y - predictions) / Y.std(axis=0, ddof=1)).reshape(7, -1)
    F = (Y - literal.predict(X, Y, X, 6, scale=False)) / Y.std(axis=0, ddof=1)
    (evidence,) = seen
    close(evidence.residuals(), E)
    close(evidence.press, (E**2).sum(axis=1))
    close(evidence.spread, E.std(axis=1, ddof=1))
    close(evidence.training_error, (F**2).sum(axis=(1, 2)))
    assert (evidence.n, model.n_components_) == (2 * N, 2)
