"""Permutations, the bootstrap and comparisons equal the slow way of doing them."""

import numpy as np
import pytest
from scipy import stats

import literal
from literal import close, sample
from plsframe import PLS, PLSDA, InputError, bootstrap, compare, cross_validate, permutation_test
from plsframe.validation.permutation import _shuffler
from plsframe.validation.schemes import Rows


def shuffles(Y, count, groups=None):
    draw = _shuffler(Rows(len(Y), Y, groups), np.random.default_rng(0))
    return [draw() for _ in range(count)]


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("cv", ["blocks:4", "forward:3", "repeated:3x2"])
@pytest.mark.parametrize(
    ("shape", "options"),
    [((30, 8, 2), {}), ((30, 8, 1), {"preprocess": ["msc"]}), ((4000, 40, 1), {})],
)
def test_null_scores_are_cross_validations_of_shuffled_y(shape, options, cv):
    X, Y = sample(*shape)
    curves = [cross_validate(PLS(3, **options), X, Y[order], cv=cv).q2 for order in shuffles(Y, 5)]
    fixed = permutation_test(PLS(3, **options), X, Y, n_permutations=5, cv=cv)
    close(fixed.null_scores, [q2[3].mean() for q2 in curves])
    close(fixed.score, cross_validate(PLS(3, **options), X, Y, cv=cv).q2[3].mean())
    assert fixed.p_value == (1 + (fixed.null_scores >= fixed.score).sum()) / 6
    free = permutation_test(PLS(max_components=3, **options), X, Y, n_permutations=5, cv=cv)
    close(free.null_scores, [q2[1:].mean(axis=1).max() for q2 in curves])


@pytest.mark.parametrize("model", [PLS(2), PLS(max_components=4), PLSDA(2)], ids=str)
def test_p_values_of_noise_are_uniform(model, random):
    y = np.arange(24) % 2
    p = [
        permutation_test(model, random.normal(size=(24, 10)), y, n_permutations=49, cv=4).p_value
        for _ in range(100)
    ]
    assert stats.kstest(p, "uniform").pvalue > 0.01


def test_groups_trade_places_whole():
    groups = np.array([0, 0, 0, 1, 1, 2, 2, 3, 3, 3])
    for order in shuffles(groups[:, None], 20, groups):
        assert len(set(zip(groups, groups[order], strict=True))) == 4 == len(set(groups[order]))
    orders = shuffles(np.arange(10)[:, None], 40, groups)
    assert {tuple(order[:5]) for order in orders} == {
        (*three, *two) for three in [(0, 1, 2), (7, 8, 9)] for two in [(3, 4), (5, 6)]
    }
    with pytest.raises(InputError, match="cannot be permuted"):
        shuffles(np.arange(5)[:, None], 1, groups[:5])


@pytest.mark.parametrize("size", [1, 3])
def test_the_bootstrap_refits_each_draw_of_rows_or_groups(size):
    X, Y = sample(30, 5, 2)
    random, coefs = np.random.default_rng(0), []
    for _ in range(40):
        rows = np.arange(30).reshape(-1, size)[random.integers(30 // size, size=30 // size)].ravel()
        predicted = literal.predict(X[rows], Y[rows], np.eye(6, 5), 2)[2]
        coefs.append((predicted[:5] - predicted[5]).T)
    groups = None if size == 1 else np.arange(30) // size
    found = bootstrap(PLS(2), X, Y, n_draws=40, level=0.9, groups=groups)
    close(found.se, np.std(coefs, axis=0, ddof=1))
    close([found.lower, found.upper], np.quantile(coefs, [0.05, 0.95], axis=0))


def test_the_jackknife_is_a_t_test_on_the_folds():
    X, Y = sample(30, 5, 1)
    model = PLS(2, cv="interleaved:6").fit(X, Y)
    coefs = [PLS(2).fit(X[keep], Y[keep]).coef_ for keep in np.arange(30) % 6 != np.c_[:6]]
    se = np.sqrt(5 * np.var(coefs, axis=0))
    close(model.jackknife_.upper, model.coef_ + stats.t.ppf(0.975, 5) * se)
    close(model.jackknife_.p_value, 2 * stats.t.sf(abs(model.coef_) / se, 5))


def test_compare_ranks_on_the_same_folds(meat):
    X, y = meat[0], meat[1].fat
    models = {
        "poor": PLS(2),
        "snv": PLS(5, preprocess=["snv"], random_state=7),
        "the same": PLS(5, preprocess=["snv"], solver="steepest-descent"),
    }
    best, twin, poor = compare(models, X, y).candidates
    assert [best.name, twin.name, poor.name] == ["snv", "the same", "poor"]
    assert (twin.within_noise, poor.within_noise) == (True, False)
    slow = [cross_validate(models[name], X, y) for name in ("poor", "the same")]
    close([poor.rmse, best.rmse], [result.rmse[-1] for result in slow])
    losses = [(result.predictions[-1, :, 0] - y) ** 2 for result in slow]
    assert poor.p_value == pytest.approx(stats.ttest_rel(*losses).pvalue)


def test_the_bootstrap_counts_weights_as_rows():
    X, Y = sample(30, 3, 1)
    weighted = bootstrap(PLS(3), X, Y * 1e170, sample_weight=np.full(30, 25)).se / 1e170
    repeated = bootstrap(PLS(3), X.repeat(25, axis=0), Y.repeat(25, axis=0)).se
    np.testing.assert_allclose(weighted, repeated, rtol=0.12)  # 4 standard errors of 1000 draws
