"""All that the engine asks of X. Each kind of storage implements this once."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import numpy as np

from plsframe.fit import Fit
from plsframe.protocols import Array

Result = TypeVar("Result")
BadCell = tuple[int, int, float]  # its row, column and value


class Matrix(ABC):
    """An n x p matrix that is read, never changed. Below, D is X - shift; None is no shift."""

    shape: tuple[int, int]
    eps: float  # the relative precision of the stored values
    storage = ""  # its name in messages, if it cannot be handed over as one dense array
    chunked = False  # out of memory: every pass is dear, so moments are preferred
    by_row = True  # as opposed to column by column
    small = False  # cheaper to shift once, in a copy, than on every pass

    @property
    def stored(self) -> int:
        """How many numbers one pass reads."""
        return self.shape[0] * self.shape[1]

    @abstractmethod
    def origin(self) -> Array:
        """A shift (p,) near the centre. In a constant column it is exactly that constant."""

    @abstractmethod
    def sums(self, V: Array, shift: Array) -> tuple[Array, Array]:
        """For V (B, m, n), give V @ D, (B, m, p), and V[:, 0] @ D**2, (B, p)."""

    @abstractmethod
    def multiplier(self, shift: Array | None, weights: Array, V: Array, T: Array) -> "Multiplier":
        """For row weights (B, n), a function of a component a, for what V (B, p + 1) then holds.

        It stores the scores t = [D, 1] v in T[:, a], and gives [D, 1]'(weights * t), (B, p + 1).
        """

    @abstractmethod
    def cross(self, V: Array, shift: Array | None) -> Array:
        """For V (m, n), give V @ D."""

    @abstractmethod
    def times(self, V: Array, shift: Array, rows: Array | None = None) -> Array:
        """For V (m, p), give V @ D[rows].T."""

    @abstractmethod
    def take(self, rows: Array, shift: Array | None = None, spare: int = 0) -> Array:
        """D[rows] as a new float64 array, followed by `spare` columns for the caller to fill."""

    @abstractmethod
    def subset(self, rows: Array) -> "Matrix":
        """X[rows]."""

    @abstractmethod
    def transformed(self, function: Callable[[Array], Array]) -> "Matrix":
        """The matrix that a row-wise function of dense blocks makes of this one."""

    def scaled(self, factors: Array) -> "Matrix":
        """X with each column multiplied by a factor."""
        return self.transformed(lambda block: block * factors)

    @abstractmethod
    def magnitudes(self) -> tuple[Array, BadCell | None]:
        """Each column's largest magnitude, and the first cell that is not finite."""

    def strips(self) -> "Matrix":
        """Of a block: the same matrix, as blocks that can each be dense."""
        return self

    def scores(self, fit: Fit) -> Array:
        """A fit's scores, (n, A)."""
        if fit.steps or fit.accepts_missing:
            return self.evaluate(fit.scores, None, (fit.size,))
        return self.times(fit.R / fit.x_scale, fit.x_mean).T

    def distances(self, fit: Fit, rows: Array) -> tuple[Array, Array]:
        """The scores and Q of some rows."""
        return fit.distances(self.take(rows))

    def map(self, function: Callable[..., Result], *aligned: Any) -> list[Result]:
        """Call ``function(block, *aligned)`` on each in-memory block of rows, in order.

        A block is a Matrix, and each of `aligned` (n rows, or None) is cut to the same rows.
        """
        return [function(self, *aligned)]

    def reduce(
        self,
        function: Callable[..., Result],
        merge: Callable[[Result, Result], Result],
        *aligned: Any,
    ) -> Result:
        """As `map`, with the results merged as they come."""
        return function(self, *aligned)

    def per_row(self, function: Callable[..., Array], tail: tuple[int, ...], *aligned: Any) -> Any:
        """As `map`, with the results stacked as (n, *tail). A lazy matrix gives a lazy array."""
        return function(self, *aligned)

    def evaluate(
        self,
        dense: Callable[[Array], Array],
        direct: Callable[["Matrix"], Array] | None,
        tail: tuple[int, ...],
    ) -> Any:
        """A row-wise function, `direct` of blocks as they are stored, or else of dense strips."""

        def of_block(X: Matrix) -> Array:
            return X.strips().per_row(lambda strip: dense(strip.take(every(strip))), tail)

        return self.per_row(direct or of_block, tail)


Multiplier = Callable[[int], Array]


def every(X: Matrix) -> Array:
    """All the rows, for `take` and `distances`."""
    return np.arange(X.shape[0])


@cache
def precision(dtype: np.dtype[Any]) -> float:
    """The `eps` of values of this type. Integers are exact."""
    return float(np.finfo(np.float32 if dtype.char == "f" else np.float64).eps)
