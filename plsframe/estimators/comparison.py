"""Ranking estimators on the same folds."""

from collections.abc import Mapping, Sequence
from typing import Any

from plsframe import comparison
from plsframe.errors import InputError
from plsframe.estimators.base import BasePLS
from plsframe.estimators.functions import _unpack


def compare(
    models: Mapping[str, BasePLS] | Sequence[BasePLS],
    X: Any,
    y: Any,
    *,
    cv: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
) -> comparison.Comparison:
    """Rank models by cross-validated Q2, saying which differences are within noise.

    The folds are those of `cv`, or else the first model's. Print the result for a table.
    """
    named = (
        models if isinstance(models, Mapping) else {" ".join(repr(m).split()): m for m in models}
    )
    if len({type(model) for model in named.values()}) > 1:
        raise InputError("the models to compare must be all PLS or all PLSDA")
    if not named:
        raise InputError("there are no models to compare")
    (name, first), *others = named.items()
    training, recipe = _unpack(first, X, y, cv, groups, sample_weight)
    return comparison.compare(training, {name: recipe} | {k: m._recipe() for k, m in others})
