"""How long a plugin takes beside the default of its kind."""

import timeit
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from plsframe import registry
from plsframe.estimators.functions import cross_validate
from plsframe.testing import models
from plsframe.testing.cases import regression

BASELINES = {"solver": "eigen", "deflation": "regression"}


@dataclass(frozen=True)
class Timing:
    """The best of a few runs, after one that compiles."""

    job: str
    seconds: float
    baseline: str
    baseline_seconds: float

    def __str__(self) -> str:
        return (
            f"{self.job}: {1e3 * self.seconds:.3g} ms, "
            f"{self.seconds / self.baseline_seconds:.2f} times the time of {self.baseline}"
        )


def time_against_builtin(kind: str, plugin: Any) -> list[Timing]:
    """Time a solver beside `eigen`, or a deflation beside `regression`. Other kinds give []."""
    if kind not in BASELINES:
        return []
    pair = [models.model(registry.resolve(kind, each), 10) for each in (plugin, BASELINES[kind])]
    timings = []
    for q in (1, 3):
        X, Y = regression(q, 100, 400)
        jobs: dict[str, list[Callable[[], object]]] = {
            "fit": [partial(model.fit, X, Y) for model in pair],
            "10-fold": [partial(cross_validate, model, X, Y, cv=10) for model in pair],
        }
        for job, (ours, theirs) in jobs.items():
            name = f"{job}, 100 x 400, {q} response{'s' * (q > 1)}, 10 components"
            timings.append(Timing(name, _best(ours), BASELINES[kind], _best(theirs)))
    return timings


def _best(job: Callable[[], object]) -> float:
    job()
    once = timeit.timeit(job, number=1)
    return min([once, *timeit.repeat(job, number=1, repeat=min(20, int(0.2 / once)))])
