"""What is to be fitted, and how."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from plsframe.engine.dense import Dense
from plsframe.engine.matrix import Matrix
from plsframe.errors import nonfinite
from plsframe.preprocessing import Steps
from plsframe.protocols import Array
from plsframe.registry import Plugin


@dataclass
class Method:
    """Columns are divided by their standard deviation to a power: 1, 0.5 (Pareto) or 0."""

    solver: Plugin
    deflation: Plugin
    center: bool = True
    x_power: float = 1.0
    y_power: float = 1.0
    steps: Steps = ()  # preprocessing that must be learnt in each fold

    @property
    def whole(self) -> bool:
        """Whether the solver needs X itself, not only S."""
        return hasattr(self.solver.instance, "fit")

    @property
    def accepts_missing(self) -> bool:
        return self.whole and getattr(self.solver.instance, "accepts_missing", False)

    @property
    def lockstep(self) -> bool:
        """Whether fits can advance together, or must be made one at a time."""
        return not self.whole and not self.steps


@dataclass
class Data:
    """X, Y (n, q) and the rows' frequencies. Beside a chunked X, Y may be lazy."""

    X: Matrix
    Y: Any
    weights: Array | None = None
    columns: Sequence[str] | None = None  # for messages
    unit: Array | None = None  # (p + q,) the powers of two that X and Y were multiplied by

    def subset(self, rows: Array) -> "Data":
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, X=self.X.subset(rows), Y=self.Y[rows], weights=weights)

    def loaded(self) -> "Data":
        """With Y in memory from now on."""
        if type(self.Y) is not np.ndarray:
            self.Y = np.ascontiguousarray(self.Y, dtype=float)
        return self

    def frequencies(self) -> Array:
        return np.ones(self.X.shape[0]) if self.weights is None else self.weights

    def sizes(self) -> Array:
        """The largest magnitude in each column, (p + q,). NaN or infinity is an error."""
        of_x = largest(self.X, "X", self.columns)
        return np.concatenate([of_x, largest(Dense(self.loaded().Y), "y", None)])

    def rescaled(self, method: Method, sizes: Array | None = None) -> "Data":
        """Bring extreme values near 1, exactly, so that their squares stay in range."""
        of_x, of_y = np.split(self.sizes() if sizes is None else sizes, [self.X.shape[1]])
        x_unit, y_unit = _unit(of_x, method.x_power), _unit(of_y, method.y_power)
        X = self.X if (x_unit == 1).all() else self.X.scaled(x_unit)
        return replace(self, X=X, Y=self.Y * y_unit, unit=np.concatenate([x_unit, y_unit]))


class OutOfRange(Exception):
    """The sums over the data were not finite, or too extreme to trust."""


def _unit(sizes: Array, power: float) -> Array:
    """Only standardised columns may each have a unit of their own."""
    exponents = np.frexp(sizes if power == 1 else np.full_like(sizes, sizes.max()))[1]
    return np.ldexp(1.0, np.where(abs(exponents) > 60, -exponents.clip(-1000, 1000), 0))


def largest(X: Matrix, what: str, columns: Sequence[str] | None) -> Array:
    """Each column's largest magnitude. NaN or infinity is an error that names the cell."""
    sizes, bad = X.magnitudes()
    if bad:
        raise nonfinite(what, *bad, columns)
    return sizes
