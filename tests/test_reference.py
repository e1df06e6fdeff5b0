"""Against R's pls package, on real data."""

import json

import numpy as np
import pytest

import literal
from conftest import ROOT
from literal import SOLVERS, close
from plsframe import PLS, cross_validate

MEAT = json.loads((ROOT / "tests/data/meat_reference.json").read_text())["cases"]
SETS = ["cornell", "gasoline", "linnerud", "mayonnaise", "oliveoil", "people", "sacurine"]
SCALINGS = {"unscaled": False, "scaled": "x"}


def xy(frame, reference):
    if reference["dataset"] == "mayonnaise":
        frame = frame[frame.train == 1]
        Y = np.eye(6)[frame.oil_type.str[-1].astype(int) - 1]
    elif reference["dataset"] == "sacurine":
        Y = (frame[["gender"]] == "M").to_numpy(float)
    else:
        Y = frame[reference["targets"]].to_numpy(float)
    return frame[reference["predictors"]].to_numpy(float), Y


def segments(reference):
    fold = np.empty(reference["n"], int)
    for k, rows in enumerate(reference["cv10_segments"]):
        fold[rows] = k
    return fold


@pytest.mark.usefixtures("route")
@pytest.mark.parametrize("case", MEAT, ids=range(len(MEAT)))
@pytest.mark.parametrize("solver", SOLVERS)
def test_meat(meat, solver, case):
    X, Y = meat[0], meat[1][case["targets"]]
    options = {"deflation": "simpls" if case["method"] == "simpls" else "regression"}
    model = PLS(15, solver=solver, scale=case["scale_x"] and "x", **options).fit(X, Y)
    press = cross_validate(model, X, Y, cv="loo").press[1:]
    counts = 15
    if case["method"] == "simpls":  # R's loses digits as it goes: see the next test
        counts = 11
    else:
        close(model.coef_, case["coef"], 1e-8)
    np.testing.assert_allclose(press[:counts], case["loo_press"][:counts], rtol=1e-8)


def r_has_lost_digits(X, Y, A, theirs):
    """Where R's SIMPLS is more than 1e-8 from ours, 60-digit arithmetic decides between them."""
    truth = literal.precise(X, Y, A, simpls=True)
    model = PLS(A, solver="simpls", scale=False).fit(X, Y)
    close(model.coef_, truth, 1e-10)
    close(model.intercept_, Y.mean(axis=0) - truth @ X.mean(axis=0), 1e-9)
    return 1e-8 < abs(truth - theirs).max() / abs(truth).max() < 1e-6


def test_simpls_on_meat_is_nearer_the_truth_than_r(meat):
    (case,) = (case for case in MEAT if case["method"] == "simpls")
    X, Y = meat[0].to_numpy(), meat[1][case["targets"]].to_numpy()
    assert r_has_lost_digits(X, Y, 15, case["coef"])


@pytest.mark.parametrize("scaling", SCALINGS)
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("name", SETS)
def test_published_sets(published, name, solver, scaling):
    frame, reference = published(name)
    X, Y = xy(frame, reference)
    fits = reference[scaling]
    r = fits.get("simpls" if solver == "simpls" else "kernelpls", fits["kernelpls"])
    A, options = reference["max_components"], {"solver": solver, "scale": SCALINGS[scaling]}
    if (name, solver, scaling) == ("oliveoil", "simpls", "unscaled"):
        assert r_has_lost_digits(X, Y, A, np.transpose(r["coef"][-1]))
        A -= 1
    for a in range(1, A + 1):
        model = PLS(a, **options).fit(X, Y)
        close(model.coef_.T, r["coef"][a - 1], 1e-8)
        close(model.intercept_, r["intercept"][a - 1], 1e-8)
    close(100 * model.x_explained_variance_ratio_, r["x_explained_percent"][:A], 1e-8)
    close(model.model_.path.rmse, r["train_rmse"][: A + 1], 1e-8)
    loo = cross_validate(model, X, Y, cv="loo")
    np.testing.assert_allclose(loo.press, r["loo_press"][: A + 1], rtol=1e-8)
    np.testing.assert_allclose(loo.rmse, r["loo_rmsep"][: A + 1], rtol=1e-8)
    ten = cross_validate(model, X, Y, cv=segments(reference)).press
    theirs = [r["cv10_press0_fold_means"], *r["cv10_press"][1 : A + 1]]
    np.testing.assert_allclose(ten, theirs, rtol=1e-8)

    jackknife = r["jackknife"]
    model = PLS(jackknife["n_components"], cv="loo", **options).fit(X, Y)
    close(model.jackknife_.se.T, jackknife.get("se_original_units", jackknife["se"]), 1e-8)


@pytest.mark.parametrize("scaling", SCALINGS)
@pytest.mark.parametrize("cv", ["loo", "cv10"])
@pytest.mark.parametrize("name", ["cornell", "gasoline", "people", "sacurine"])
def test_selectors_pick_as_r_does(published, name, cv, scaling):
    frame, reference = published(name)
    picks = reference[scaling]["kernelpls"]["select_ncomp"][cv]
    folds = "loo" if cv == "loo" else segments(reference)

    def pick(selector):
        options = {"max_components": reference["max_components"], "scale": SCALINGS[scaling]}
        return PLS(selector=selector, cv=folds, **options).fit(*xy(frame, reference)).n_components_

    assert pick("one-sigma") == picks["onesigma"]
    assert pick("minimum") == picks["minimum"]
    assert pick("randomization") in picks["randomization_seeds_1_to_20"]


@pytest.mark.parametrize("name", ["linnerud", "oliveoil"])
def test_standardising_both_blocks(published, name):
    frame, reference = published(name)
    X, Y = xy(frame, reference)
    for solver, theirs in (("eigen", "kernelpls"), ("simpls", "simpls")):
        close(PLS(2, solver=solver).fit(X, Y).coef_.T, reference["scaled_xy"][theirs]["coef"][1])
    canonical = np.array(reference["sklearn"]["scaled"]["PLSCanonical_svd"]["x_weights"])
    close(abs(PLS(3, deflation="canonical").fit(X, Y).x_weights_), abs(canonical))


def test_t2_q_and_importance_are_the_published_ones(published):
    frame, reference = published("people")
    X, Y = xy(frame, reference)
    toolbox, model = reference["published"]["pls_toolbox"], PLS(4, cv="interleaved:10").fit(X, Y)
    diagnosis = model.diagnose(X)
    np.testing.assert_allclose(diagnosis.t2, toolbox["t2"], atol=5e-4)
    np.testing.assert_allclose(diagnosis.q, toolbox["q"], atol=1e-4)
    ratios = toolbox["selectivity_ratio_approximate"]
    np.testing.assert_allclose(model.selectivity_ratio_[0], ratios, rtol=0.02, atol=1e-3)

    frame, reference = published("cornell")
    vip = PLS(3).fit(*xy(frame, reference)).vip_[0]
    assert vip == pytest.approx(reference["published"]["ropls"]["vip_x1"], abs=5e-4)
    frame, reference = published("sacurine")
    ropls = reference["published"]["plsda_vip"]
    for a, scale, key in ((3, True, "unit_variance"), (2, "pareto", "pareto")):
        vip = PLS(a, scale=scale).fit(*xy(frame, reference)).vip_[ropls["predictor_index"]]
        assert vip == pytest.approx(ropls[key], abs=1e-7)
