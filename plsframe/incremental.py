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
    """The rows so far, under the `scale` that the first batch set."""

    moments: Moments
    sizes: Array  # (p + q,) the largest magnitudes
    unit: Array  # (p + q,) the powers of two that the columns were multiplied by
    scale: object
    steps: list[str]
    eps: float

    def in_units(self, unit: Array) -> Moments:
        """The moments as they would be had the columns been multiplied by these, exactly."""
        old = self.moments
        if (unit == self.unit).all():
            return old
        change = np.insert(unit / self.unit, old.p, 1)
        return Moments(old.p, old.shift * change, old.M * change * change[:, None])


def update(seen: Seen | None, batch: Training, recipe: Recipe) -> tuple[Seen, Model]:
    """Add a batch. `seen` is not changed, so a batch that is refused leaves no trace."""
    recipe.require_blockwise("partial_fit")
    with threads.cores(recipe.n_jobs):
        job = Job.of(batch, replace(recipe, scale=seen.scale) if seen else recipe)
        steps = [step.plugin.spec for step in job.steps]
        if seen and steps != seen.steps:
            raise InputError("preprocess has changed since the first batch: start a new model")
        d = job.data.X.shape[1] + job.data.Y.shape[1]
        costs.require_memory(32 * d * d, f"the moments of {d} columns")
        sizes = np.maximum(job.data.sizes(), seen.sizes if seen else 0)
        data = job.data.rescaled(job.method, sizes)
        assert data.unit is not None
        moments = seen.in_units(data.unit).merge(Moments.of(data)) if seen else Moments.of(data)
        eps = max(data.X.eps, seen.eps if seen else 0)
        path = fit_moments(moments, job.method, recipe.most, eps, data.unit)
        model = assemble(batch, recipe, job, path, path.size)
        return Seen(moments, sizes, data.unit, job.scale, steps, eps), model
