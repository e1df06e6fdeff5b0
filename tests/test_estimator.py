"""The Python interface, as programmers coming from scikit-learn use it."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from literal import SOLVERS, close, sample
from plsframe import PLS, PLSDA, InputError, cross_validate


@parametrize_with_checks([PLS(), PLS(2), PLSDA(), PLSDA(2)])
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_grid_search_agrees_with_cross_validate():
    X, Y = sample(40, 8, 1)
    grid = {"pls__n_components": [0, 1, 2, 3]}
    search = GridSearchCV(make_pipeline(PLS()), grid, cv=KFold(4), scoring="neg_mean_squared_error")
    errors = -search.fit(X, Y).cv_results_["mean_test_score"]
    close(errors, cross_validate(PLS(3), X, Y, cv=KFold(4)).rmse[:, 0] ** 2)


def test_no_components_still_work_in_a_pipeline():
    X, Y = sample(20, 4, 1)
    close(make_pipeline(PLS(0), Ridge()).fit(X, Y[:, 0]).predict(X), np.full(20, Y.mean()))


def test_pickling_keeps_everything():
    X, Y = sample(30, 20, 2)
    model = PLS(preprocess=["savgol", "msc"], solver="nipals").fit(X, Y)
    copy = pickle.loads(pickle.dumps(model))
    assert np.array_equal(copy.predict_interval(X), model.predict_interval(X))
    assert copy.summary() == model.summary()


@given(
    seed=st.integers(0, 999),
    p=st.integers(2, 20),
    q=st.integers(1, 3),
    solver=st.sampled_from(SOLVERS),
    scale=st.sampled_from([True, "x", "pareto", False]),
)
def test_invariants(seed, p, q, solver, scale):
    X, Y = sample(25, p, q, seed)
    random = np.random.default_rng(seed)
    model = PLS(4, solver=solver, scale=scale).fit(X, Y)
    W, T = model.x_weights_, model.x_scores_
    close(X @ model.coef_.T + model.intercept_, model.predict(X))
    close(np.linalg.norm(W, axis=0), np.ones(W.shape[1]))
    assert (W.max(axis=0) == abs(W).max(axis=0)).all()
    close(T.T @ T, np.diag((T**2).sum(axis=0)))
    close((model.vip_**2).mean(), 1)
    rows, columns = random.permutation(25), random.permutation(p)
    shuffled = PLS(4, solver=solver, scale=scale).fit(X[rows][:, columns] + 50, Y[rows] * -3)
    close(shuffled.coef_, -3 * model.coef_[:, columns], 1e-8)


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        pd.DataFrame,
        pl.DataFrame,
        lambda X: pd.DataFrame(X).astype("Float64"),
        lambda X: pd.DataFrame(X).astype({0: int}),
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        lambda X: X[::-1].copy()[::-1],
        *(lambda X, t=t: X.astype(t) for t in (">f8", "f2", "f4", "i8", np.longdouble, object)),
    ],
)
def test_any_kind_of_array(convert):
    X, Y = (M.round() for M in sample(20, 5, 2))
    given_x, given_y = convert(X), convert(Y)
    model = PLS(cv=4).fit(given_x, given_y)
    close(model.predict(given_x), PLS(cv=4).fit(X, Y).predict(X), 1e-12)
    assert np.array_equal(np.asarray(given_x, float), X)
    assert np.array_equal(np.asarray(given_y, float), Y)


def test_a_model_does_not_change_with_its_data():
    X, Y = sample(20, 5, 2)
    model = PLS(2).fit(X, Y)
    before = model.y_scores_, model.x_scores_.copy()
    X[:], Y[:] = 0, 0
    assert np.array_equal((model.y_scores_, model.x_scores_), before)


@pytest.mark.parametrize("names", [list("abcd"), [900, 902, 904, 906], range(4)])
def test_named_columns_are_realigned_or_refused(names):
    X, Y = sample(20, 4, 1)
    frame = pd.DataFrame(X, columns=names)
    model = PLS(2).fit(frame, Y)
    other = frame.iloc[:, ::-1].assign(note="text")
    close(model.predict(other), model.predict(X))
    close(model.predict(pl.DataFrame(other.rename(columns=str).to_dict("list"))), model.predict(X))
    with pytest.raises(InputError, match=f"no column '{names[1]}'"):
        model.predict(frame.rename(columns={names[1]: "other"}))


def test_the_equation_gives_the_predictions():
    X, Y = sample(20, 3, 2)
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    model = PLS(2).fit(frame, pd.DataFrame(Y, columns=["u", "v"]))
    close(frame.eval(model.equation())[["u", "v"]], model.predict(frame), 1e-12)


def test_other_counts_are_predicted_or_refused():
    X, Y = sample(30, 9, 1)
    chosen = PLS(selector=lambda evidence: 2).fit(X, Y)
    close(chosen.predict(X, n_components=6), PLS(6).fit(X, Y).predict(X))
    with pytest.raises(InputError, match="from 0 to the 3 fitted"):
        PLS(3).fit(X, Y).predict(X, n_components=4)
    for model, count in ((PLS(orthogonal=2), 4), (PLS(3), 1.5)):
        with pytest.raises(InputError, match="from 0 to the 3 fitted"):
            model.fit(X, Y).predict(X, n_components=count)
    assert "lies at max_components" in PLS(max_components=1).fit(X, Y).summary()


def test_automatic_scaling(meat):
    X, y = meat[0], meat[1].fat
    close(PLS(3, scale="auto").fit(X, y).coef_, PLS(3, scale=False).fit(X, y).coef_)
    close(PLS(3, scale="auto").fit(X.iloc[:, :9], y).coef_, PLS(3).fit(X.iloc[:, :9], y).coef_)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_components": -1}, "n_components must be a whole number"),
        ({"n_components": 2.5}, "n_components must be a whole number"),
        ({"max_components": 0}, "max_components must be"),
        ({"scale": "yes"}, "scale must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"solver": "nipal"}, "Did you mean 'nipals'"),
        ({"selector": "residual:share=big"}, "must be a number"),
        ({"random_state": -1}, "random_state must be"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        PLS(**options).fit(*sample(20, 3, 1))


def test_bad_data():
    X, Y = sample(20, 3, 1)
    with pytest.raises(InputError, match="X has 20, and y 19"):
        PLS().fit(X, Y[1:])
    with pytest.raises(InputError, match="'id' of X"):
        PLS().fit(pd.DataFrame(X).assign(id="a"), Y)
    with pytest.raises(InputError, match=r"-1\.0 in row 0"):
        PLS().fit(X, Y, sample_weight=np.arange(20) - 1)
    with pytest.raises(InputError, match='cv="auto"'):
        PLS(2).fit(X, Y).predict_interval(X)
    with pytest.raises(InputError, match="would take"):
        cross_validate(PLS(10**12), X, Y)
    with pytest.raises(NotFittedError):
        PLS().predict(X)


@pytest.mark.parametrize("offset", [0, 1e6])
@pytest.mark.parametrize("shape", [(100_000, 60), (3000, 2000), (300, 20_000)])
def test_a_fit_does_not_copy_x(shape, offset, order, random):
    X = np.asarray(random.random(shape) + offset, order=order)
    y = X[:, :5].sum(axis=1) + random.random(len(X))
    PLS(1).fit(X, y)  # compiling allocates too
    tracemalloc.start()
    model = PLS(5).fit(X, y)
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert model.n_components_ > 1
    assert peak - held < X.nbytes / 4


def test_score_matches_responses_by_name():
    X, Y = sample(20, 3, 2)
    frame = pd.DataFrame(Y, columns=["u", "v"])
    model = PLS(3).fit(X, frame)
    assert model.score(X, frame[["v", "u"]]) == pytest.approx(Ridge(0).fit(X, Y).score(X, Y))


def test_changing_an_attribute_does_not_change_the_model():
    X, Y = sample(20, 3, 2)
    model = PLS(2).fit(X, Y)
    before = model.predict(X), model.transform(X)
    for name in ("coef_", "intercept_", "x_rotations_", "y_loadings_"):
        getattr(model, name)[:] = 0
    assert np.array_equal((model.predict(X), model.transform(X)), before)


def test_routed_groups_reach_the_inner_folds():
    X, Y = sample(30, 3, 1)
    with sklearn.config_context(enable_metadata_routing=True):
        model = make_pipeline(PLS()).fit(X, Y, groups=np.arange(30) // 5)
    assert model[0].cv_results_.scheme == "leave-one-group-out"


def test_frames_in_and_out():
    X, Y = sample(20, 3, 1)
    frame = pd.DataFrame(X)
    model = PLS(2).set_output(transform="pandas").fit(frame, Y)
    assert list(model.transform(frame)) == list(model.get_feature_names_out(frame.columns))
    with pytest.raises(InputError, match="collect"):
        model.fit(pl.DataFrame(X).lazy(), Y)


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: pd.DataFrame(X).astype("f4").assign(k=1),
        lambda X: pd.DataFrame(X).astype("Float32"),
        lambda X: pl.DataFrame(X.astype("f4")).with_columns(k=1.0),
        lambda X: X.astype(">f4"),
        lambda X: X.astype("f2"),
    ],
)
def test_narrow_floats_keep_their_precision_when_widened(convert, random):
    X = random.normal(size=(40, 3)) @ random.normal(size=(3, 6))
    assert PLS(6).fit(convert(X), random.normal(size=40)).n_components_ == 3


def test_what_is_no_number_or_no_label_is_refused():
    X, Y = sample(20, 3, 1)
    with pytest.raises(InputError, match=r"row 3 .*groups has no label"):
        PLS().fit(X, Y, groups=np.where(np.arange(20) == 3, np.nan, np.arange(20)))
    with pytest.raises(InputError, match="y holds datetime"):
        PLS().fit(X, pd.Series(pd.date_range("2020-01-01", periods=20)))
    with pytest.raises(InputError, match="use PLSDA"):
        PLS().fit(X, ["a", "b"] * 10)
    with pytest.raises(InputError, match=r"row 2 .*y has no label"):
        PLSDA().fit(X, np.ma.masked_equal(np.arange(20) % 3, 2))
    with pytest.raises(InputError, match="all have zero weight"):
        PLS(cv=[(range(15), range(15, 20))]).fit(X, Y, np.arange(20) < 15)


def test_suspects_are_named_by_the_index_and_only_if_looked_for(meat):
    X, y = meat[0], meat[1].fat.copy()
    y["T010"] = 900
    assert PLS().fit(X, y).suspects_[0].name == "T010"
    assert not hasattr(PLS(3).fit(X, y), "suspects_")


def test_orthogonal_components_have_no_y_scores(meat):
    assert not PLS(orthogonal=2).fit(meat[0], meat[1].fat).y_scores_[:, 1:].any()
