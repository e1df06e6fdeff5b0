"""Fitting batch by batch: only the moments of the rows so far are kept."""

from dataclasses import dataclass, replace

import numpy as np

from plsframe.calibration import assemble
from plsframe.engine import costs, threads
from plsframe.engine.moments import Moments
from plsframe.engine.single import fit_moments
from plsframe.errors import InputError
from plsframe.model import Model
from plsframe.protocols import Array
from plsframe.recipe import Job, Recipe, Training


@dataclass
class Seen:
    """The rows so far, multiplied by the `unit` and under the `scale` that the first batch set."""

    moments: Moments
    unit: Array
    scale: object
    eps: float


def update(seen: Seen | None, batch: Training, recipe: Recipe) -> tuple[Seen, Model]:
    """Add a batch. `seen` is not changed, so a batch that is refused leaves no trace."""
    recipe.require_blockwise("partial_fit")
    with threads.cores(recipe.n_jobs):
        job = Job.of(batch, replace(recipe, scale=seen.scale) if seen else recipe)
        d = job.data.X.shape[1] + job.data.Y.shape[1]
        costs.require_memory(32 * d * d, f"the moments of {d} columns")
        data = job.data.rescaled(job.method, seen.unit if seen else None)
        assert data.unit is not None
        moments = seen.moments.merge(Moments.of(data)) if seen else Moments.of(data)
        if not np.isfinite(moments.M[0].diagonal()).all():
            raise InputError("this batch's values are too much larger than the first's to be added")
        eps = max(data.X.eps, seen.eps if seen else 0)
        path = fit_moments(moments, job.method, recipe.most, eps, data.unit)
        return Seen(moments, data.unit, job.scale, eps), assemble(
            batch, recipe, job, path, path.size
        )
