"""The checks of a preprocessing step."""

from functools import partial

import numpy as np

from plsframe import preprocessing
from plsframe.errors import BadRow, InputError
from plsframe.protocols import Array
from plsframe.registry import Plugin
from plsframe.testing import models
from plsframe.testing.cases import (
    given,
    regression,
    require_close,
    require_repeatable,
    unchanged,
)


def shapes(plugin: Plugin) -> None:
    """A step refuses a result that is misshapen or not finite."""
    for n in (2, 24):
        _transformed(plugin, regression(1, n)[0])


def determinism(plugin: Plugin) -> None:
    calls = [partial(_transformed, plugin, regression(1, seed=seed)[0]) for seed in (0, 1)]
    require_repeatable(calls, "rows")


def inputs_unchanged(plugin: Plugin) -> None:
    X, _ = regression(1)
    weights = np.arange(1.0, len(X) + 1)
    with unchanged(X=X, weights=weights):
        step = _prepared(plugin, X).updated("fit", X, weights)
        with unchanged(**step.state):
            step(X)


def rows_alone(plugin: Plugin) -> None:
    """What a step takes from other rows belongs in its `fit`, or held-out rows would leak."""
    X, _ = regression(1)
    step = _learnt(plugin, X)
    alone = np.vstack([step(row[None].copy()) for row in X])
    require_close(alone, step(X), "a row depends on the rows beside it: learn from them in fit")


def degenerate(plugin: Plugin) -> None:
    """It may refuse such data with an InputError, but not turn them into NaN."""
    flat, constant = regression(1)[0], regression(1)[0]
    flat[0] = constant[:, 0] = 200
    for case, X in (("a flat row", flat), ("a constant column", constant)):
        with given(case):
            try:
                _transformed(plugin, X)
            except InputError as refusal:
                if isinstance(refusal, BadRow):
                    raise


def _prepared(plugin: Plugin, X: Array) -> preprocessing.Step:
    once, learnt = preprocessing.prepare(plugin, None, X.shape[1])
    return (once + learnt)[0]


def _learnt(plugin: Plugin, X: Array) -> preprocessing.Step:
    return _prepared(plugin, X).updated("fit", X.copy(), np.ones(len(X)))


def _transformed(plugin: Plugin, X: Array) -> Array:
    return _learnt(plugin, X)(X.copy())


CHECKS = {
    "shapes": shapes,
    "determinism": determinism,
    "inputs unchanged": inputs_unchanged,
    "rows alone": rows_alone,
    "degenerate data": degenerate,
    "weights": models.weights,
    "cross-validation": models.cross_validation,
}
