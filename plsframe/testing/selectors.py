"""The checks of a selector, on made-up curves of error and in real fits."""

from functools import partial

import numpy as np

from plsframe.protocols import Evidence
from plsframe.registry import Plugin
from plsframe.testing import models
from plsframe.testing.cases import (
    NotApplicable,
    given,
    require,
    require_repeatable,
    unchanged,
)
from plsframe.validation.selection import select

# RMSECV for 0..A components.
ORDINARY = {
    "an error with a minimum": [1, 0.5, 0.3, 0.2, 0.21, 0.25],
    "an error that keeps falling": [1, 0.8, 0.6, 0.4, 0.2],
    "an error that levels off": [1, 0.4, 0.35, 0.33, 0.32, 0.315, 0.313, 0.312],
}
DEGENERATE = {
    "no components": [1.0],
    "one component": [1, 0.5],
    "an error that only rises": [1, 1.1, 1.3],
    "tied errors": [1.0, 1, 1],
    "a perfect fit": [1.0, 0, 0],
    "a constant response": [0.0],
}


def shapes(plugin: Plugin) -> None:
    _choose_from(plugin, ORDINARY)


def determinism(plugin: Plugin) -> None:
    calls = [partial(_count, plugin, rmse) for rmse in ORDINARY.values()]
    require_repeatable(calls * 5, "counts")


def inputs_unchanged(plugin: Plugin) -> None:
    for evidence in map(_evidence, ORDINARY.values()):
        arrays = {name: getattr(evidence, name) for name in ("press", "training_error", "spread")}
        with unchanged(**arrays):
            plugin.instance(evidence)


def degenerate(plugin: Plugin) -> None:
    _choose_from(plugin, DEGENERATE)
    models.degenerate(plugin)


def explanation(plugin: Plugin) -> None:
    """Its figures have a value for each count, and its reason is text."""
    figures, reason = (getattr(plugin.instance, name, None) for name in ("figures", "reason"))
    if not (figures or reason):
        raise NotApplicable("it has neither figures nor reason")
    for case, rmse in (ORDINARY | DEGENERATE).items():
        evidence = _evidence(rmse)
        with given(case):
            for header, values in (figures(evidence) if figures else {}).items():
                require(np.shape(values) == (len(rmse),), f"'{header}' must have shape (A + 1,)")
            if reason:
                require(isinstance(reason(evidence, _count(plugin, rmse)), str), "reason is no str")


def _choose_from(plugin: Plugin, curves: dict[str, list[float]]) -> None:
    for case, rmse in curves.items():
        with given(case):
            _count(plugin, rmse)


def _count(plugin: Plugin, rmse: list[float]) -> int:
    return select(plugin, _evidence(rmse))


def _evidence(rmse: list[float], n: int = 50) -> Evidence:
    noise = np.random.default_rng(0).normal(size=(len(rmse), n))
    E = noise * (rmse / np.sqrt((noise**2).mean(axis=1)))[:, None]
    press = (E**2).sum(axis=1)
    training_error = np.minimum.accumulate(press) * 0.9 ** np.arange(len(press))
    return Evidence(n, press, training_error, E.std(axis=1, ddof=1), E.copy, press.item, seed=0)


CHECKS = {
    "shapes": shapes,
    "determinism": determinism,
    "inputs unchanged": inputs_unchanged,
    "degenerate data": degenerate,
    "explanation": explanation,
}
