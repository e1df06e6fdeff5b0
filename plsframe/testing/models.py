"""Checks on whole models that use the plugin, which several kinds share."""

import pickle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.base import clone

from plsframe import registry
from plsframe.estimators.functions import cross_validate, load
from plsframe.estimators.regressor import PLS
from plsframe.registry import Plugin
from plsframe.testing.cases import (
    NotApplicable,
    given,
    regression,
    require,
    require_array,
    require_close,
)


def model(plugin: Plugin, n_components: int | None = 3, **parameters: Any) -> PLS:
    """The default model, but for this plugin."""
    if plugin.kind == "selector":
        return PLS(selector=plugin, max_components=5, **parameters)
    role = "preprocess" if plugin.kind == "preprocessor" else plugin.kind
    parameters[role] = plugin
    return PLS(n_components, **parameters)


def learning(plugin: Plugin) -> None:
    """Three components explain most of an easy response."""
    for q in (1, 3):
        X, Y = regression(q)
        share = model(plugin).fit(X, Y).y_explained_variance_ratio_.sum()
        require(share > 0.5, f"it explains {share:.0%} of a Y that PLS explains almost wholly")


def units(plugin: Plugin) -> None:
    """Other units for X and Y give the same model, rescaled."""
    X, Y = regression(3)
    expected = model(plugin, scale=False).fit(X, Y).predict(X)
    for x_unit, y_unit in ((1e-9, 1e-6), (1e9, 1e6)):
        found = model(plugin, scale=False).fit(X * x_unit, Y * y_unit).predict(X * x_unit) / y_unit
        require_close(found, expected, f"X times {x_unit:g} and Y times {y_unit:g} changed the fit")


def degenerate(plugin: Plugin) -> None:
    """Awkward data give a finite model that stops at the rank."""
    X, Y = regression(2, p=6)
    one = np.ones((len(X), 1))
    cases = {
        "a constant column": (np.hstack([X, 0.1 * one]), Y, 6),
        "repeated columns": (np.hstack([X[:, :2]] * 3), Y, 2),
        "one column": (X[:, :1], Y, 1),
        "three rows": (X[:3], Y[:3], 2),
        "a constant response beside another": (X, np.hstack([one, Y[:, :1]]), 6),
        "a constant response": (X, one, 0),
        "a response that X explains exactly": (X, X[:, :1], 6),
    }
    for case, (X, Y, rank) in cases.items():
        with given(case):
            fitted = model(plugin, 8, cv=3).fit(X, Y)
            require_array(fitted.predict(X), Y.shape, "the prediction")
            require(np.isfinite(fitted.cv_results_.press).all(), "PRESS is not finite")
            count = fitted.n_components_
            require(count <= rank, f"it found {count} components in data that hold {rank}")


def cross_validation(plugin: Plugin) -> None:
    """Folds that advance together predict as separate fits do."""
    for q, n, p, folds in ((1, 12, 40, 12), (3, 24, 40, 4), (3, 200, 16, 4)):
        (X, Y), fold = regression(q, n, p), np.arange(n) % folds
        found = cross_validate(model(plugin), X, Y, cv=fold).predictions
        assert found is not None
        for k in range(folds):
            refit = model(plugin).fit(X[fold != k], Y[fold != k])
            expected = refit.predict(X[fold == k])
            require_close(found[-1, fold == k], expected, f"fold {k} differs from a refit")


def weights(plugin: Plugin) -> None:
    """A weight of two is the row given twice."""
    X, Y = regression(2)
    counts = np.arange(len(X)) % 4
    expected = model(plugin).fit(X.repeat(counts, axis=0), Y.repeat(counts, axis=0)).predict(X)
    found = model(plugin).fit(X, Y, sample_weight=counts).predict(X)
    require_close(found, expected, "weights differ from repeated rows")


def options(plugin: Plugin) -> None:
    """The name and options, as the command line and the model file spell them, remake it."""
    if not plugin.origin:
        raise NotApplicable("it is not registered")
    X, Y = regression(2)
    with given(f"the spelling '{plugin.spec}'"):
        found = model(registry.resolve(plugin.kind, plugin.spec)).fit(X, Y).predict(X)
        require_close(found, model(plugin).fit(X, Y).predict(X), "the model differs")


def saving(plugin: Plugin) -> None:
    """A model survives cloning, pickling and the model file."""
    X, Y = regression(2)
    fitted = model(plugin).fit(X, Y)
    copies = {"cloning": clone(fitted).fit(X, Y), "pickling": pickle.loads(pickle.dumps(fitted))}
    if plugin.origin or plugin.kind != "preprocessor":  # a step is loaded by its name
        with TemporaryDirectory() as folder:
            fitted.save(path := Path(folder) / "model.pls")
            copies["saving"] = load(path)
    for way, copy in copies.items():
        require_close(copy.predict(X), fitted.predict(X), f"{way} changed the predictions")
