"""The checks of a deflation, which is watched while the engine runs it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from plsframe.protocols import Array, Progress
from plsframe.registry import Plugin
from plsframe.testing import models
from plsframe.testing.cases import regression, require_repeatable, unchanged


def shapes(plugin: Plugin) -> None:
    """The engine refuses an S that is misshapen or not finite, alone and in a batch."""
    for q in (1, 3):
        _coefficients(plugin, q)


def determinism(plugin: Plugin) -> None:
    require_repeatable([partial(_coefficients, plugin, q) for q in (1, 3)], "coefficients")


def inputs_unchanged(plugin: Plugin) -> None:
    def watched(fits: Progress) -> Iterator[Array]:
        arrays = {f"fits.{name}": getattr(fits, name) for name in ("Z", "W", "R", "P", "C", "tt")}
        with unchanged(**arrays):
            crosses = iter(plugin.instance(fits))
        while True:
            with unchanged(**arrays):
                S = next(crosses, None)
            if S is None:
                return
            yield S

    _coefficients(replace(plugin, instance=watched), 3)


def _coefficients(plugin: Plugin, q: int) -> Array:
    return models.model(plugin, cv=3).fit(*regression(q)).coef_


CHECKS = {
    "shapes": shapes,
    "determinism": determinism,
    "inputs unchanged": inputs_unchanged,
    "scale invariance": models.units,
    "learning": models.learning,
    "degenerate data": models.degenerate,
    "weights": models.weights,
    "cross-validation": models.cross_validation,
}
