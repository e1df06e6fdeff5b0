"""Several recipes on the same folds, ranked, with the differences that are only noise."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from plsframe.calibration import Search
from plsframe.engine import threads
from plsframe.errors import InputError
from plsframe.protocols import Array
from plsframe.recipe import Job, Recipe, Training
from plsframe.summary import table

ALPHA = 0.05


@dataclass
class Candidate:
    """One recipe, at the number of components that its selector chose."""

    name: str
    n_components: int
    rmse: Array  # (q,) RMSECV
    q2: float  # the mean over the responses, by which candidates are ranked
    p_value: float  # of its difference from the best
    within_noise: bool  # of the best


@dataclass
class Comparison:
    """The best first."""

    candidates: list[Candidate]
    scheme: str
    notes: list[str]

    def __str__(self) -> str:
        one = len(self.candidates[0].rmse) == 1
        headers = ["recipe", "components", *["RMSECV"] * one, "Q2", "against the best"]
        rows = []
        for rank, c in enumerate(self.candidates):
            verdict = f"{'within noise' if c.within_noise else 'worse'} (p = {c.p_value:.2g})"
            errors = c.rmse.tolist() * one
            rows.append([c.name, c.n_components, *errors, c.q2, verdict if rank else "best"])
        return "\n".join([f"Cross-validation: {self.scheme}", "", *table(headers, rows)])


def compare(
    training: Training,
    recipes: Mapping[str, Recipe],
    progress: Callable[[float], None] | None = None,
) -> Comparison:
    """The first recipe's `cv` sets the folds for all.

    Each is set against the best by a paired t test of the squared errors of the rows, or groups.
    It is two-sided, because which of the two would be the better was not known beforehand.
    """
    if len(recipes) < 2:
        raise InputError("a comparison needs at least two different recipes")
    found, losses, scheme = [], {}, None
    for name, recipe in recipes.items():
        recipe = replace(recipe, cv=scheme or recipe.cv)
        with threads.cores(recipe.n_jobs):
            search = Search.of(training, recipe, Job.of(training, recipe))
            a, validation, scheme = search.count, search.validation, search.validation.scheme
            losses[name] = (validation.residuals(slice(a, a + 1))[0] ** 2).sum(axis=1)
        result = validation.result(a)
        found.append(Candidate(name, a, result.rmse[a], float(result.q2[a].mean()), 1.0, True))
        if progress:
            progress(len(found) / len(recipes))

    best, *others = found = sorted(found, key=lambda candidate: -round(candidate.q2, 10))
    held = training.data.frequencies() * validation.times > 0
    groups = None if training.groups is None else training.groups[held]
    for candidate in others:
        candidate.p_value = _paired_test(losses[candidate.name], losses[best.name], groups)
        candidate.within_noise = candidate.p_value > ALPHA
    return Comparison(found, validation.scheme.description, validation.scheme.notes)


def _paired_test(a: Array, b: Array, groups: Array | None) -> float:
    from scipy.special import stdtr

    if np.allclose(a, b, rtol=1e-7, atol=1e-7 * b.mean() + 1e-20):  # one model, by two solvers
        return 1.0
    d = a - b if groups is None else np.bincount(np.unique(groups, return_inverse=True)[1], a - b)
    with np.errstate(divide="ignore"):
        t = d.mean() / d.std(ddof=1) * np.sqrt(len(d))
    return float(2 * stdtr(len(d) - 1, -abs(t)))
