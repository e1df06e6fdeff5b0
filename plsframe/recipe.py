"""The user's choices and data, and what the engine is given for them."""

from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from plsframe import preprocessing, registry
from plsframe.columns import is_spectrum
from plsframe.engine.problem import Data, Method, largest
from plsframe.errors import BadRow, InputError
from plsframe.model import Names
from plsframe.preprocessing import Steps
from plsframe.protocols import Array

# Each spelling of `scale`, as the powers of their standard deviations that divide X and Y.
_POWERS = {
    True: (1.0, 1.0),
    "xy": (1.0, 1.0),
    "x": (1.0, 0.0),
    "pareto": (0.5, 0.0),
    False: (0.0, 0.0),
    "none": (0.0, 0.0),
}


@dataclass
class Training:
    """Data to calibrate on."""

    data: Data
    names: Names
    groups: Array | None = None
    ids: Array | None = None
    weight_unit: float = 1.0  # what a weight of 1 here was, as the user gave it

    def with_frequencies(self) -> "Training":
        """Weights that average under 1 cannot count rows, so they are taken as relative."""
        weights = self.data.weights
        if weights is None or (mean := weights.sum() / np.count_nonzero(weights)) >= 1:
            return self
        return replace(self, data=replace(self.data, weights=weights / mean), weight_unit=mean)

    def strata(self) -> Array | None:
        """Each row's class, as a number."""
        return None if self.names.classes is None else np.asarray(self.data.Y.argmax(axis=1))


@dataclass
class Recipe:
    """How to calibrate: the parameters of `plsframe.PLS`."""

    n_components: int | None = None
    solver: Any = "eigen"
    deflation: Any = None
    selector: Any = "one-sigma"
    max_components: int = 20
    cv: Any = None
    center: bool = True
    scale: Any = True
    preprocess: Any = None
    orthogonal: int = 0
    random_state: Any = 0
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        if self.n_components is not None:
            require_count("n_components", self.n_components, 0)
        require_count("max_components", self.max_components, 1)
        require_count("orthogonal", self.orthogonal, 0)
        if self.orthogonal and self.n_components not in (None, 1):
            raise InputError("OPLS has one predictive component: leave n_components unset, or 1")
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or not self.n_jobs):
            raise InputError(f"n_jobs must be None or a whole number but 0, not {self.n_jobs!r}")
        if self.center not in (True, False):
            raise InputError(f"center must be True or False, not {self.center!r}")
        if self.scale not in (*_POWERS, "auto"):
            choices = "True, 'x', 'pareto', False or 'auto'"
            raise InputError(f"scale must be {choices}, not {self.scale!r}")

    @property
    def fixed(self) -> int | None:
        """The number of components, unless cross-validation is to choose it."""
        return self.orthogonal + 1 if self.orthogonal else self.n_components

    @property
    def validated(self) -> bool:
        """Whether a fit includes cross-validation."""
        return self.cv is not None or self.fixed is None

    @property
    def most(self) -> int:
        """How many components to fit."""
        return int(self.max_components if self.fixed is None else self.fixed)

    def seed(self) -> int:
        """`random_state` as a number. None and NumPy's generators give a new one each time."""
        if isinstance(self.random_state, np.random.RandomState):
            return int(self.random_state.randint(2**31))
        if self.random_state is None or isinstance(self.random_state, np.random.Generator):
            return int(np.random.default_rng(self.random_state).integers(2**31))
        require_count("random_state", self.random_state, 0)
        return int(self.random_state)

    def needing_all_rows(self) -> registry.Plugin | None:
        """The solver or preprocessor, if any, that must be handed X as one dense array."""
        plugins = [registry.resolve("solver", self.solver), *preprocessing.plugins(self.preprocess)]
        return next((plugin for plugin in plugins if hasattr(plugin.instance, "fit")), None)

    def require_blockwise(self, storage: str) -> None:
        if plugin := self.needing_all_rows():
            raise InputError(
                f"the {plugin.kind} '{plugin.name}' needs all rows at once in a dense array, so "
                f"it cannot be used with {storage}"
            )

    def options(self, job: "Job") -> dict[str, Any]:
        """The parameters as JSON values. Folds given as objects are recorded as "auto"."""
        steps = job.steps + job.method.steps
        return {
            "n_components": None if self.n_components is None else int(self.n_components),
            "solver": job.method.solver.spec,
            "deflation": job.method.deflation.spec,
            "selector": job.selector.spec,
            "max_components": int(self.max_components),
            "cv": _plain(self.cv, "auto"),
            "center": bool(self.center),
            "scale": job.scale if isinstance(job.scale, str) else bool(job.scale),
            "preprocess": [step.plugin.spec for step in steps] or None,
            "orthogonal": int(self.orthogonal),
            "random_state": _plain(self.random_state, None),
            "n_jobs": _plain(self.n_jobs, None),
        }


@dataclass
class Job:
    """A recipe made ready for some data, on which the `steps` that learn nothing have run."""

    data: Data
    method: Method
    selector: registry.Plugin
    steps: Steps
    scale: Any
    notes: list[str]

    @classmethod
    def of(cls, training: Training, recipe: Recipe) -> "Job":
        data, names, notes, scale = training.data, training.names, [], recipe.scale
        if recipe.orthogonal and data.Y.shape[1] > (1 if names.classes is None else 2):
            raise InputError("OPLS takes one response, or two classes")
        if data.X.storage:
            recipe.require_blockwise(data.X.storage)
        if scale == "auto":
            scale, note = _automatic_scale(training)
            notes.append(note)
        solver = registry.resolve("solver", recipe.solver)
        usual = getattr(solver.instance, "deflation", "regression")
        deflation = registry.resolve("deflation", recipe.deflation or usual)
        once: Steps = ()
        learnt: Steps = ()
        if recipe.preprocess:
            once, learnt = preprocessing.prepare(recipe.preprocess, names.columns, data.X.shape[1])
        method = Method(solver, deflation, bool(recipe.center), *_POWERS[scale], learnt)
        if method.whole and not isinstance(deflation.instance, _kind_of("deflation", usual)):
            raise InputError(
                f"the solver '{solver.name}' does its own deflation, so '{deflation.name}' "
                "cannot be used with it"
            )
        if once:
            try:
                data = replace(data, X=data.X.transformed(partial(preprocessing.apply, once)))
            except BadRow:
                if not method.accepts_missing:
                    largest(data.X, "X", data.columns)  # names the cell, if it is the data's fault
                raise
        return cls(data, method, registry.resolve("selector", recipe.selector), once, scale, notes)

    def versions(self) -> dict[str, str]:
        """Of the packages that its plugins came from."""
        steps = (step.plugin for step in self.steps + self.method.steps)
        plugins = (self.method.solver, self.method.deflation, self.selector, *steps)
        return {plugin.origin: plugin.version for plugin in plugins if plugin.version}


def require_count(name: str, value: Any, least: int) -> None:
    whole = type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))
    if not whole or value < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")


def _kind_of(kind: str, name: str) -> type:
    return type(registry.resolve(kind, name).instance)


def _plain(value: Any, otherwise: Any) -> Any:
    if value is None or type(value) in (int, str):
        return value
    return int(value) if isinstance(value, Integral) else otherwise


def _automatic_scale(training: Training) -> tuple[Any, str]:
    X, names = training.data.X, training.names
    if names.spectrum is None:
        n, p = X.shape
        rows = np.linspace(0, n - 1, min(n, 200, max(4_000_000 // p, 20))).astype(np.intp)
        names.spectrum = is_spectrum(names.columns, X.take(rows))
    if names.spectrum:
        return False, "The data are centred but not scaled, as suits a spectrum."
    return True, "Every column is standardised, as X is not a spectrum."
