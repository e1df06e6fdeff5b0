"""From data and a recipe to a model. The estimators and the command line both come through here."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numba
import numpy as np

from plsframe import __version__
from plsframe.engine import costs, threads
from plsframe.engine.single import fit_one
from plsframe.errors import InputError
from plsframe.fit import Fit
from plsframe.limits import LEVEL
from plsframe.model import Model, Provenance
from plsframe.protocols import Array, Evidence
from plsframe.recipe import Job, Recipe, Training
from plsframe.results import CrossValidation, Intervals, PermutationTest, Samples
from plsframe.validation import uncertainty
from plsframe.validation.crossval import Validation, validate
from plsframe.validation.out_of_fold import OutOfFold
from plsframe.validation.permutation import permute
from plsframe.validation.schemes import FOLDS
from plsframe.validation.selection import evidence, explain, select
from plsframe.validation.suspects import Screening, keep_some, too_many

OnProgress = Callable[[float], None] | None

_VERSIONS = {"plsframe": __version__, "numpy": np.__version__, "numba": numba.__version__}


def calibrate(training: Training, recipe: Recipe) -> Model:
    """Fit, after cross-validation unless the count is fixed and `cv` is None."""
    if training.data.X.shape[0] < 2:
        raise InputError("a fit needs at least 2 rows, but there is 1 sample")
    with _cores(training, recipe, FOLDS if recipe.validated else 1):
        job = Job.of(training, recipe)
        model = (_validated if recipe.validated else _fixed)(training, recipe, job)
        _ = model.equation  # later, it would wake BLAS's threads to spin against the next fit
        return model


def _fixed(training: Training, recipe: Recipe, job: Job) -> Model:
    path, T = fit_one(job.data, job.method, recipe.most)
    model = assemble(training, recipe, job, path, path.size)
    if not job.data.X.chunked:
        model.samples = _samples(training, job, path, T)
    return model


@dataclass
class Search:
    """A cross-validation, and the number of components that comes of it."""

    validation: Validation
    count: int
    evidence: Evidence | None = None  # unless the count was fixed

    @classmethod
    def of(cls, training: Training, recipe: Recipe, job: Job) -> "Search":
        seed, A = recipe.seed(), recipe.most
        A = min(A, *job.data.X.shape) if recipe.fixed is None or A > 100 else A
        validation = validate(training, job.data, job.method, recipe.cv, A, seed, full=True)
        return cls.after(validation, recipe, job, seed)

    @classmethod
    def after(cls, validation: Validation, recipe: Recipe, job: Job, seed: int) -> "Search":
        if recipe.fixed is not None:
            return cls(validation, validation.path.size)
        found = evidence(validation, seed)
        return cls(validation, select(job.selector, found), found)

    def screen(self, training: Training, with_jackknife: bool = False) -> Screening:
        found = OutOfFold.of(self.validation, self.count, with_jackknife)
        return Screening.of(self.validation, found, self.count, training.names.classes is not None)


def _validated(training: Training, recipe: Recipe, job: Job) -> Model:
    search = Search.of(training, recipe, job)
    validation, screening = search.validation, search.screen(training, with_jackknife=True)
    path, found = validation.path, screening.found
    model = assemble(training, recipe, job, path, search.count)
    if search.evidence:
        model.reason, model.selector_figures = explain(job.selector, search.evidence, search.count)
    model.validation = validation.result(path.size if recipe.fixed is None else validation.A)
    model.validation.press *= training.weight_unit
    model.notes += model.validation.notes
    model.limits, model.jackknife = found.limits, found.jackknife

    model.suspects = screening.suspects(model, training.ids)
    if cleaner := screening.without_distorting():  # one gross error can hide a lesser one
        gross = [suspect for suspect in model.suspects if screening.distorting[suspect.row]]
        again = Search.after(cleaner, recipe, job, recipe.seed()).screen(training)
        model.suspects = gross + again.suspects(model, training.ids)
    if too_many(job.data.X):
        keep_some(model, validation, found, training.ids)
    else:
        samples = _samples(training, job, path.head(search.count), None)
        model.samples = replace(samples, predicted=found.predicted, t2=found.t2, q=found.q)
    return model


def assemble(training: Training, recipe: Recipe, job: Job, path: Fit, count: int) -> Model:
    """The model of a fit to the job's data, with what must be said about its size."""
    notes, reason = list(job.notes), "The number was given."
    if path.out_of_digits:
        notes.append(
            f"The fit stops at {path.size} components: more would be lost in rounding, and "
            "only the moments of the data are at hand."
        )
    elif path.size == 0 < recipe.most:
        notes.append(
            "X or Y is constant, or they are unrelated: 0 components, which predict the mean."
        )
    elif recipe.fixed is not None and path.size < recipe.most:
        notes.append(f"The data hold only {path.size} of the {recipe.most} components asked for.")
    elif recipe.fixed is None and count == 0:
        notes.append("No component does better than the mean: 0 components, which predict it.")
    elif recipe.fixed is None and count == recipe.most:
        notes.append(f"The choice lies at max_components ({count}): more might do better.")
    if job.steps:
        path = replace(path, steps=job.steps + path.steps)
    provenance = Provenance(_VERSIONS | job.versions())
    options = recipe.options(job)
    return Model(path, count, reason, options, training.names, notes=notes, provenance=provenance)


def _samples(training: Training, job: Job, fit: Fit, T: Array | None) -> Samples:
    data = job.data.loaded()
    ids = None if training.ids is None else training.ids[:]
    return Samples(data.Y, data.X.scores(fit) if T is None else T, data.weights, ids)


def cross_validate(training: Training, recipe: Recipe) -> CrossValidation:
    """The errors and held-out predictions of 0..A components."""
    with _cores(training, recipe, FOLDS):
        validation = _validate(training, recipe)
        result = validation.result(recipe.most)
        result.press *= training.weight_unit
        result.predictions = validation.held_out()
        return result


def permutation_test(
    training: Training, recipe: Recipe, n_permutations: int, progress: OnProgress = None
) -> PermutationTest:
    """Cross-validate on the same folds, with Y shuffled again and again."""
    with threads.cores(recipe.n_jobs):
        validation, fixed = _validate(training, recipe), recipe.fixed is not None
        return permute(validation, training.groups, fixed, n_permutations, recipe.seed(), progress)


def bootstrap(
    training: Training,
    recipe: Recipe,
    n_draws: int,
    level: float = LEVEL,
    progress: OnProgress = None,
) -> Intervals:
    """Intervals for the coefficients, at the fixed count or the one chosen on all the data."""
    with threads.cores(recipe.n_jobs):
        job = Job.of(training, recipe)
        count = Search.of(training, recipe, job).count if recipe.fixed is None else recipe.most
        return uncertainty.bootstrap(
            job.data, job.method, count, training.groups, n_draws, level, recipe.seed(), progress
        )


def _validate(training: Training, recipe: Recipe) -> Validation:
    job = Job.of(training, recipe)
    costs.require_memory(64 * recipe.most * job.data.Y.shape[1], f"{recipe.most} components")
    return validate(training, job.data, job.method, recipe.cv, recipe.most, recipe.seed())


def _cores(training: Training, recipe: Recipe, fits: int) -> AbstractContextManager[Any]:
    """A small job would spend longer setting up threads than it could gain."""
    if training.data.X.stored * training.data.Y.shape[1] * fits >= 100_000:
        return threads.cores(recipe.n_jobs)
    return nullcontext() if fits == 1 else np.errstate(all="ignore")


def one_hot(labels: Array, classes: Array | None = None) -> tuple[Array, Array]:
    """The classes, unless given, and a 0/1 column for each."""
    if classes is None:
        classes = np.unique(labels)
    if len(classes) < 2:
        raise InputError(f"a classifier needs two classes or more, but there is 1 class: {classes}")
    costs.require_memory(64 * len(labels) * len(classes), f"a fit to {len(classes):,} classes")
    codes = np.searchsorted(classes, labels).clip(max=len(classes) - 1)
    if (unknown := classes[codes] != labels).any():
        raise InputError(f"the label '{labels[unknown.argmax()]}' is none of the classes {classes}")
    return classes, (codes[:, None] == np.arange(len(classes))).astype(float)
