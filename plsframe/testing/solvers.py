"""The checks of a solver. One that makes the whole fit is seen through the models it gives."""

from functools import partial

import numpy as np

from plsframe.protocols import Array
from plsframe.registry import Plugin
from plsframe.testing import models
from plsframe.testing.cases import (
    NotApplicable,
    cross_products,
    given,
    regression,
    require,
    require_array,
    require_close,
    require_repeatable,
    unchanged,
)


def shapes(plugin: Plugin) -> None:
    for S in _cross_products(plugin):
        with given(f"S of shape {S.shape}"):
            require_array(plugin.instance(S), S.shape[1:], "w")
    for q in (1, 3):
        _coefficients(plugin, q)


def determinism(plugin: Plugin) -> None:
    calls = [partial(_direction, plugin, S) for S in _cross_products(plugin)]
    require_repeatable(calls or [partial(_coefficients, plugin, q) for q in (1, 3)], "weights")


def inputs_unchanged(plugin: Plugin) -> None:
    if _whole(plugin):
        raise NotApplicable("a whole-fit solver is given copies")
    for S in cross_products():
        with unchanged(S=S):
            plugin.instance(S)


def scale_invariance(plugin: Plugin) -> None:
    for S in _cross_products(plugin):
        for size in (1e-30, 1e30):
            found = _direction(plugin, S * size)
            require_close(found, _direction(plugin, S), f"S times {size:g} turned w")
    models.units(plugin)


def batches(plugin: Plugin) -> None:
    """Each fit of a batch gets what it would alone, even beside one that has finished."""
    if not hasattr(plugin.instance, "batch"):
        raise NotApplicable("it takes one fit at a time")
    for q in (1, 3):
        S = np.random.default_rng(0).normal(size=(4, q, 40))
        S[1] = 0
        w = plugin.instance.batch(S.copy())
        require(np.shape(w) == (4, 40), f"batch gave shape {np.shape(w)}, not (4, 40)")
        for b in (0, 2, 3):
            require_close(_unit(w[b]), _direction(plugin, S[b]), "its batch changed a fit's w")


def missing_values(plugin: Plugin) -> None:
    if not getattr(plugin.instance, "accepts_missing", False):
        raise NotApplicable("it does not claim accepts_missing")
    X, Y = regression(2)
    X[np.random.default_rng(0).random(X.shape) < 0.1] = X[:, 0] = X[1:, 1] = np.nan
    score = models.model(plugin, cv=3).fit(X, Y).score(X, Y)
    require(score > 0.5, f"with a tenth of X missing, R2 fell to {score:.2f}")


def reference(plugin: Plugin) -> None:
    """A solver that claims to be exact agrees with the textbook."""
    if not getattr(plugin.instance, "exact", False):
        raise NotApplicable("it does not claim to be exact")
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3))).Q
    traps = {
        "a largest row that is square to the answer": np.array([[1.2, 0], [0, 1], [0, 1]]),
        "two singular values that nearly tie": turn @ np.diag([1, 0.999, 0.1]) @ turn,
    }
    for case, S in () if _whole(plugin) else traps.items():
        with given(case):
            expected = _unit(np.linalg.svd(S).Vh[0])
            require_close(_direction(plugin, S), expected, "w is not the leading singular vector")
    for q in (1, 3):
        X, Y = regression(q)
        deflation = None if _whole(plugin) else "regression"
        found = models.model(plugin, 5, deflation=deflation, scale=False).fit(X, Y).coef_
        require_close(found, _textbook(X, Y, 5), "the coefficients differ from the textbook's")


def _textbook(X: Array, Y: Array, A: int) -> Array:
    """PLS that deflates X itself, and shares no code with the engine."""
    E, F, W = X - X.mean(axis=0), Y - Y.mean(axis=0), np.empty((A, X.shape[1]))
    left = E
    for a in range(A):
        W[a] = np.linalg.svd(F.T @ left, full_matrices=False).Vh[0]
        t = left @ W[a]
        left = left - np.outer(t, t @ left) / (t @ t)
    return np.linalg.lstsq(E @ W.T, F)[0].T @ W


def _whole(plugin: Plugin) -> bool:
    return hasattr(plugin.instance, "fit")


def _cross_products(plugin: Plugin) -> list[Array]:
    return [] if _whole(plugin) else cross_products()


def _coefficients(plugin: Plugin, q: int) -> Array:
    return models.model(plugin).fit(*regression(q)).coef_


def _direction(plugin: Plugin, S: Array) -> Array:
    return _unit(plugin.instance(S.copy()))


def _unit(w: Array) -> Array:
    """Length and sign are the engine's to set."""
    w = np.ravel(w)
    return w / (w[abs(w).argmax()] or 1)


CHECKS = {
    "shapes": shapes,
    "determinism": determinism,
    "inputs unchanged": inputs_unchanged,
    "scale invariance": scale_invariance,
    "batches": batches,
    "learning": models.learning,
    "degenerate data": models.degenerate,
    "missing values": missing_values,
    "weights": models.weights,
    "cross-validation": models.cross_validation,
    "reference": reference,
}
