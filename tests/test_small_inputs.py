"""Small inputs that break other PLS software. Each stands for a kind of fault."""

from functools import partial

import numpy as np
import pytest

import plsframe
from literal import SOLVERS, close, sample
from plsframe import InputError, cross_validate, registry

D = np.array([[1.0, 2], [2, 1], [3, 5], [4, 3]])
y, y2 = np.array([9.0, 8, 22, 18]), np.array([10.0, 7, 22, 20])
h1, h2 = np.array([1.0, 1, -1, -1]), np.array([1.0, -1, 1, -1])
H = np.column_stack([h1, h2])


@pytest.fixture(params=SOLVERS)
def PLS(request, route):
    return partial(plsframe.PLS, solver=request.param)


def test_an_exact_fit(PLS):
    model = PLS(2).fit(D.tolist(), y.tolist())
    close(model.coef_, [[2, 3]])
    close(model.intercept_, [1])
    close(model.predict(D), y)


@pytest.mark.parametrize("scale", [True, "x", "pareto", False])
@pytest.mark.parametrize(
    ("x_size", "y_size"),
    [(1, 1e-20), (1e150, 1), (1e-150, 1), (1e-200, 1e-200), (1e250, 1e250), (1e25, 1e-25)],
)
def test_units_do_not_matter(PLS, x_size, y_size, scale):
    model = PLS(2, scale=scale).fit(D * x_size, y * y_size)
    close(model.coef_ * x_size / y_size, [[2, 3]])
    close(model.intercept_ / y_size, [1])
    scaled = PLS(1, scale=scale, cv="loo").fit(D * x_size, y2 * y_size)
    plain = PLS(1, scale=scale, cv="loo").fit(D, y2)
    close(scaled.cv_results_.rmse / y_size, plain.cv_results_.rmse)
    close(scaled.predict_interval(D * x_size)[1] / y_size, plain.predict_interval(D)[1])


def test_columns_of_wildly_different_units(PLS):
    close(PLS(2).fit(D * [1e-170, 1e170], y).coef_ * [1e-170, 1e170], [[2, 3]])


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("constant", [0.1, 0, 5, 1e40])
def test_a_constant_column(PLS, constant, scale):
    X = np.column_stack([D, np.full(4, constant)])
    model = PLS(3, scale=scale).fit(X, y)
    close(model.coef_, [[2, 3, 0]])
    assert model.coef_[0, 2] == 0
    close(cross_validate(model, X, y2).press, cross_validate(model, D, y2).press)


def test_a_constant_column_is_the_intercept_of_a_fit_through_the_origin(PLS):
    close(PLS(3, center=False).fit(np.column_stack([D, [0.1] * 4]), y).coef_, [[2, 3, 10]])


def test_a_repeated_column(PLS):
    model = PLS(3, scale=False).fit(D[:, [0, 1, 0]], y2)
    close(model.coef_, [[1.194444, 3.015873, 1.194444]], 2e-7)
    assert model.n_components_ == 2
    assert "only 2 of the 3" in model.summary()
    close(model.predict(D[:, [0, 1, 0]], n_components=9), model.predict(D[:, [0, 1, 0]]))


def test_orthogonal_designs(PLS):
    close(PLS(2).fit(np.column_stack([h1, np.ones(4)]), h1 + h2).coef_, [[1, 0]])
    model = PLS(2).fit(H, h1)
    close(model.coef_, [[1, 0]])
    assert model.n_components_ == 1
    close(model.vip_, [2**0.5, 0])
    close(PLS(2).fit(H, np.column_stack([h1 * h2, h1])).coef_, [[0, 0], [1, 0]])


@pytest.mark.parametrize(("column", "constant"), [(0, 0), (1, 1), (1, 0.1)])
def test_a_constant_response_among_others(PLS, column, constant):
    Y = np.insert(y[:, None], column, constant, axis=1)
    model = PLS(2).fit(D, Y)
    close(model.coef_, np.insert([[2, 3]], column, 0, axis=0))
    assert (model.predict(D)[:, column] == constant).all()
    assert np.isfinite(PLS().fit(D, Y).cv_results_.q2).all()


@pytest.mark.parametrize("count", [2, None])
@pytest.mark.parametrize("response", [np.full(4, 0.1), 5 + h1 * h2])
def test_nothing_to_fit(PLS, response, count):
    model = PLS(count).fit(H, response)
    assert model.n_components_ == 0
    close(model.predict(H), np.full(4, response.mean()))
    assert "0 components, which predict" in model.summary()


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("spare", [0, 30])
def test_the_largest_row_is_not_the_leading_direction(solver, spare):
    S = np.pad([[1.2, 0], [0, 1], [0, 1]], [(0, 0), (0, spare)])
    w = registry.resolve("solver", solver).instance(S)
    close(abs(w) / np.linalg.norm(w), np.eye(2 + spare)[1])


def test_a_column_that_is_constant_in_one_fold(PLS):
    X = np.column_stack([D, [1, 0, 0, 0]])
    predictions = cross_validate(PLS(3), X, y2, cv="loo").predictions
    for i in range(4):
        refit = PLS(3).fit(np.delete(X, i, axis=0), np.delete(y2, i))
        close(predictions[:, i], [refit.predict(X[[i]], n_components=a) for a in range(4)])


def test_more_folds_than_rows(PLS):
    result = cross_validate(PLS(2), D, y2, cv=10)
    close(result.press, cross_validate(PLS(2), D, y2, cv="loo").press)
    assert "leave-one-out" in result.notes[0]


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_values_that_are_not_finite(PLS, value, order):
    X, Y = sample(30, 4, 2)
    X[:, 3] = 1  # its coefficient is 0, which must not hide it
    bad_x, bad_y = np.array(X, order=order), Y.copy()
    bad_x[7, 3], bad_y[7, 1] = value, value
    model = PLS(2, cv=3).fit(X, Y)
    for call in (
        lambda X: PLS(2).fit(X, Y),
        lambda X: PLS(2).fit(X, Y[:, 0]),
        lambda X: PLS().fit(X, Y),
        lambda X: PLS(2, preprocess=["snv"]).fit(X, Y),
        lambda X: PLS(preprocess=["msc"]).fit(X, Y),
        lambda X: cross_validate(PLS(2), X, Y, cv="loo"),
        PLS(2).fit(X, Y[:, 0]).predict,
        model.predict,
        model.transform,
        model.diagnose,
    ):
        with pytest.raises(InputError, match=r"row 7 .* X has (NaN|infinity) in column 3"):
            call(bad_x)
    for count in (2, None):
        with pytest.raises(InputError, match=r"row 7 .* y has (NaN|infinity) in column 1"):
            PLS(count).fit(X, bad_y)


def test_one_sample_alone_or_in_a_batch(PLS):
    X, Y = sample(40, 9, 2)
    model, new = PLS(preprocess=["msc"]).fit(X[:30], Y[:30]), X[30:] * np.linspace(1, 2, 9)
    for i in range(10):
        close(model.predict(new[[i]]), model.predict(new)[[i]])
        close(model.predict_interval(new[[i]])[0], model.predict_interval(new)[0][[i]])
        close(model.diagnose(new[[i]]).leverage, model.diagnose(new).leverage[[i]])
        assert model.diagnose(new[[i]]).flagged == model.diagnose(new).flagged[i]


@pytest.mark.parametrize("scale", [True, False])
def test_a_column_that_varies_only_by_rounding_is_constant(PLS, meat, scale):
    X, fat = meat[0].to_numpy(), meat[1].fat
    total = (X / X.sum(axis=1, keepdims=True)).sum(axis=1)
    assert 0 < np.ptp(total) < 1e-14
    wider = np.column_stack([X, total])
    model, plain = PLS(scale=scale).fit(wider, fat), PLS(scale=scale).fit(X, fat)
    close(model.coef_, np.append(plain.coef_, [[0]], axis=1))
    close(model.diagnose(wider).q_limit, plain.diagnose(X).q_limit)


def test_booleans_are_zeros_and_ones(PLS, order):
    X, Y = sample(30, 6, 1)
    X = np.asarray(X.mean(axis=0) < X, order=order)
    close(
        PLS(3, cv=3).fit(X, Y).predict_interval(X), PLS(3, cv=3).fit(1.0 * X, Y).predict_interval(X)
    )
