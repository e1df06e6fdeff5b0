"""A finished calibration: what is saved, shown and predicted from. NumPy only."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from numbers import Integral
from typing import Any

import numpy as np

from plsframe import preprocessing
from plsframe.errors import BadRow, InputError, nonfinite
from plsframe.fit import Fit
from plsframe.limits import LEVEL, Limits
from plsframe.protocols import Array
from plsframe.results import (
    ClassFigures,
    CrossValidation,
    Diagnosis,
    Intervals,
    PermutationTest,
    Samples,
    Suspect,
)

_BLOCK = 100_000  # elements of X that are converted or preprocessed at a time
_multiply = np.errstate(invalid="ignore")(np.matmul)


@dataclass
class Names:
    """What the user calls things. Columns and responses are None for bare arrays."""

    columns: list[str] | None = None
    responses: list[str] | None = None  # for a classifier, the one column of labels
    classes: Array | None = None  # Y then has a 0/1 column for each
    flat: bool = False  # y came as a vector
    spectrum: bool | None = None  # None: not looked into


@dataclass
class Provenance:
    """Where the model came from, as far as is known."""

    versions: dict[str, str] = field(default_factory=dict)
    data: str | None = None  # the file's name
    data_hash: str | None = None  # SHA-256 of the values fitted
    id_name: str | None = None
    excluded: list[str] = field(default_factory=list)
    width: int | None = None  # the file's columns, if they had no header to match by
    command: list[str] | None = None  # the arguments after "plsframe"


@dataclass
class Model:
    """X is an array or one of the engine's matrices, with its columns in the model's order."""

    path: Fit  # every component that was fitted, of which the first n_components are used
    n_components: int
    reason: str  # for that count
    options: dict[str, Any]  # the estimator's parameters, as JSON values
    names: Names
    samples: Samples | None = None
    notes: list[str] = field(default_factory=list)
    validation: CrossValidation | None = None
    limits: Limits | None = None
    suspects: list[Suspect] = field(default_factory=list)
    jackknife: Intervals | None = None
    bootstrap: Intervals | None = None
    permutation: PermutationTest | None = None
    provenance: Provenance = field(default_factory=Provenance)
    class_figures: ClassFigures | None = None  # of all rows, where `samples` has only some
    selector_figures: dict[str, Array] | None = None  # its own columns, for 0..A components

    @cached_property
    def fit(self) -> Fit:
        """The chosen components."""
        return self.path.head(self.n_components)

    @cached_property
    def equation(self) -> tuple[Array, Array]:
        """Coefficients (q, p) and intercepts (q,)."""
        return self.fit.equation()

    @property
    def columns(self) -> list[str]:
        """The predictors' names, made up as x0, x1, ... where they have none."""
        return self.names.columns or [f"x{j}" for j in range(len(self.path.x_mean))]

    @property
    def targets(self) -> list[str]:
        """The names of Y's columns: the classes, or the responses."""
        if self.names.classes is not None:
            return [str(label) for label in self.names.classes]
        q = len(self.path.y_mean)
        return self.names.responses or (["y"] if q == 1 else [f"y{k}" for k in range(q)])

    def predict(self, X: Array, n_components: int | None = None) -> Array:
        """(n, q); for a classifier, the fitted 0/1 columns."""
        fit = self.fit if n_components is None else self._head(n_components)
        if fit.accepts_missing or not isinstance(X, np.ndarray):
            return self.by_blocks(
                X,
                lambda block: fit.responses(fit.scores(block)),
                fit.y_mean.shape,
                lambda block: fit.responses(block.scores(fit)),
            )
        coef, intercept = self.equation if fit is self.fit else fit.equation()
        if fit.steps or X.dtype.char != "d":
            Y = self.by_blocks(X, lambda block: preprocessing.apply(fit.steps, block) @ coef.T)
        else:
            Y = _multiply(X, coef.T)
            if not math.isfinite(np.vdot(Y, Y)):  # far cheaper than looking through X
                self.by_blocks(X, lambda block: block[:, 0])
        Y += intercept
        return Y

    def labels(self, predicted: Array) -> Array:
        """The class with the largest fitted value in each row."""
        classes = self.names.classes
        assert classes is not None
        best = predicted.argmax(axis=1)
        if hasattr(best, "map_blocks"):  # lazy predictions give lazy labels
            return best.map_blocks(classes.take, meta=classes[:0])
        return classes[best]

    def scores(self, X: Array) -> Array:
        """T, (n, A)."""
        fit = self.fit
        return self.by_blocks(X, fit.scores, (fit.size,), lambda block: block.scores(fit))

    def distances(self, X: Array) -> Array:
        """Each row's T2 and Q, (n, 2)."""
        fit = self.fit

        def pair(T: Array, q: Array) -> Array:
            return np.column_stack([fit.t2(T), q])

        return self.by_blocks(
            X,
            lambda block: pair(*fit.distances(block)),
            (2,),
            lambda block: pair(*block.distances(fit, np.arange(block.shape[0]))),
        )

    def diagnose(self, distances: Array, level: float = LEVEL) -> Diagnosis:
        """Set rows' `distances` against the limits."""
        cutoffs, (t2, q) = self._limits().at(level), distances.T
        leverage = 1 / self.fit.n + t2 / (self.fit.n - 1)
        flagged = ~((t2 <= cutoffs.t2_joint) & (q <= cutoffs.q_joint))  # overflow is far too
        return Diagnosis(t2, q, leverage, cutoffs.t2, cutoffs.q, flagged)

    def margins(self, diagnosis: Diagnosis, level: float = LEVEL) -> Array:
        """Half the width of each prediction interval, (n, q): t RMSECV sqrt(1 + leverage)."""
        limits = self._limits()
        return limits.at(level).t * limits.rmse * np.sqrt(1 + diagnosis.leverage)[:, None]

    def by_blocks(
        self,
        X: Any,
        function: Callable[[Array], Array],
        tail: tuple[int, ...] = (),
        stored: Callable[[Any], Array] | None = None,
    ) -> Array:
        """Apply a row-wise function to checked float64 blocks of X.

        A Matrix needs the shape of one row's result. `stored` is the same function for its
        blocks as they are stored, which keeps sparse ones sparse.
        """
        if not isinstance(X, np.ndarray):
            bare = Model(self.path, self.n_components, "", {}, self.names)  # it may be sent away
            direct = None if self.path.steps or self.path.accepts_missing else stored
            dense = partial(bare.by_blocks, function=function)
            return X.evaluate(dense, direct and partial(bare._checked, direct), tail)
        height, parts = max(_BLOCK // X.shape[1], 16), []
        for top in range(0, max(len(X), 1), height):
            block = np.asarray(X[top : top + height], dtype=float)
            try:
                bad = np.isinf(block) if self.path.accepts_missing else ~np.isfinite(block)
                if bad.any():
                    row, column = map(int, np.argwhere(bad)[0])
                    raise nonfinite("X", row, column, block[row, column], self.names.columns)
                if self.path.accepts_missing and (blank := np.isnan(block).all(axis=1)).any():
                    raise BadRow(int(blank.argmax()), "every predictor is missing")
                parts.append(function(block))
            except BadRow as error:
                raise BadRow(top + error.row, error.problem) from None
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _checked(self, function: Callable[[Any], Array], block: Any) -> Array:
        if bad := block.magnitudes()[1]:
            raise nonfinite("X", bad[0], bad[1], bad[2], self.names.columns)
        return function(block)

    def _head(self, count: int) -> Fit:
        """Past the rank, counts repeat the last model. Short of it, they were never fitted."""
        size, options = self.path.size, self.options
        asked = options["max_components" if options["n_components"] is None else "n_components"]
        asked = options["orthogonal"] + 1 if options["orthogonal"] else asked
        rank = min(len(self.path.x_mean), self.path.n - options["center"])
        if not isinstance(count, Integral) or count < 0 or (count > size and asked <= size < rank):
            raise InputError(f"n_components must be from 0 to the {size} fitted, not {count}")
        return self.path.head(count)

    def _limits(self) -> Limits:
        if self.limits is None:
            raise InputError(
                "intervals and limits come from cross-validation, which this model has not had: "
                'fit it with cv="auto"'
            )
        return self.limits
