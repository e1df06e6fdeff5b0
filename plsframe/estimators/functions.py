"""Resampling, ranking and loading estimators. None of these changes the model it is given."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from plsframe import calibration, comparison
from plsframe.errors import InputError
from plsframe.estimators.base import BasePLS
from plsframe.estimators.classifier import PLSDA
from plsframe.estimators.regressor import PLS
from plsframe.limits import LEVEL
from plsframe.recipe import Recipe, Training
from plsframe.results import CrossValidation, Intervals, PermutationTest


def cross_validate(
    model: BasePLS, X: Any, y: Any, *, cv: Any = None, groups: Any = None, sample_weight: Any = None
) -> CrossValidation:
    """Cross-validate 0..A components in one run, exactly as refitting each fold would.

    A is the model's fixed count, or else its `max_components`. `cv` overrides the model's.
    """
    return calibration.cross_validate(*_unpack(model, X, y, cv, groups, sample_weight))


def permutation_test(
    model: BasePLS,
    X: Any,
    y: Any,
    *,
    n_permutations: int = 999,
    cv: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
) -> PermutationTest:
    """Test the cross-validated Q2 against shuffles of y. Groups are shuffled whole.

    Q2 is taken at the model's fixed count, or else at each shuffle's own best count.
    """
    training, recipe = _unpack(model, X, y, cv, groups, sample_weight)
    return calibration.permutation_test(training, recipe, n_permutations)


def bootstrap(
    model: BasePLS,
    X: Any,
    y: Any,
    *,
    n_draws: int = 1000,
    level: float = LEVEL,
    groups: Any = None,
    sample_weight: Any = None,
) -> Intervals:
    """Percentile intervals for the coefficients, from draws of rows or of whole groups."""
    training, recipe = _unpack(model, X, y, None, groups, sample_weight)
    return calibration.bootstrap(training, recipe, n_draws, level)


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


def load(path: str | os.PathLike[str]) -> PLS | PLSDA:
    """Open a model saved by `save` or by the command line."""
    from plsframe.files.model_file import read_model

    model = read_model(path)
    estimator = (PLS if model.names.classes is None else PLSDA)(**model.options)
    estimator.model_ = model
    return estimator


def _unpack(
    model: BasePLS, X: Any, y: Any, cv: Any, groups: Any, sample_weight: Any
) -> tuple[Training, Recipe]:
    if not isinstance(model, BasePLS):
        raise InputError(f"the model must be a plsframe PLS or PLSDA, not {type(model).__name__}")
    recipe = model._recipe()
    training = model._training(X, y, sample_weight, groups).with_frequencies()
    return training, recipe if cv is None else replace(recipe, cv=cv)
