"""X as blocks of rows that are not in memory together. Each operation is one pass over them."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import partial
from itertools import pairwise
from typing import Any, Self

import numpy as np

from plsframe.engine import costs, passes
from plsframe.engine.matrix import BadCell, Matrix, Multiplier, Result, every
from plsframe.errors import BadRow
from plsframe.fit import Fit
from plsframe.protocols import Array


class Chunked(Matrix):
    """A subclass says how work on a block is put off, and how such tasks are run.

    Tasks may run elsewhere, and more than once: they must not refer to `self`, nor change their
    arguments.
    """

    chunked = True

    def __init__(self, blocks: Sequence[Any], heights: Sequence[Any], p: int, eps: float) -> None:
        """Each of `blocks` is a task that gives an in-memory Matrix."""
        self.eps = eps
        self._arrange(blocks, heights, p)

    def _arrange(self, blocks: Sequence[Any], heights: Sequence[Any], p: int) -> None:
        self.blocks = [block for block, height in zip(blocks, heights, strict=True) if height]
        self.edges = np.cumsum([0, *filter(None, heights)]).tolist()
        self.shape = self.edges[-1], p

    @abstractmethod
    def _defer(self, function: Callable[..., Any], arguments: list[tuple[Any, ...]]) -> list[Any]:
        """A task for each tuple of arguments, the first of which is a task itself."""

    @abstractmethod
    def _gather(self, tasks: list[Any]) -> Iterable[Any]:
        """The result of each task."""

    @abstractmethod
    def _merge(self, tasks: list[Any], merge: Callable[[Result, Result], Result]) -> Result:
        """The tasks' results, merged in order."""

    def _cut(self, values: Any) -> list[Any]:
        """Each block's rows of something that is aligned with X."""
        return [None if values is None else values[lo:hi] for lo, hi in pairwise(self.edges)]

    def _tasks(self, function: Callable[..., Any], *aligned: Any) -> list[Any]:
        arguments = zip(self.blocks, self.edges, *map(self._cut, aligned), strict=False)
        return self._defer(partial(_located, function), list(arguments))

    def _of(self, blocks: list[Any], heights: Any = None) -> Self:
        other = copy(self)
        other._arrange(blocks, np.diff(self.edges) if heights is None else heights, self.shape[1])
        return other

    def map(self, function: Callable[..., Result], *aligned: Any) -> list[Result]:
        return list(self._gather(self._tasks(function, *aligned)))

    def reduce(
        self,
        function: Callable[..., Result],
        merge: Callable[[Result, Result], Result],
        *aligned: Any,
    ) -> Result:
        return self._merge(self._tasks(function, *aligned), merge)

    def per_row(self, function: Callable[..., Array], tail: tuple[int, ...], *aligned: Any) -> Any:
        return self._stacked(function, tail, *aligned)

    def origin(self) -> Array:
        n = self.shape[0]
        return passes.median_of_three(self.take(np.array([0, n // 2, n - 1])))

    def sums(self, V: Array, shift: Array) -> tuple[Array, Array]:
        return self.reduce(lambda X, V: X.sums(V.T.copy(), shift), _add, V.T)

    def multiplier(self, shift: Array | None, weights: Array, V: Array, T: Array) -> Multiplier:
        def multiply(a: int) -> Array:
            scores, U = self.reduce(partial(_product, shift, V), _add, weights.T)
            np.concatenate(scores, axis=1, out=T[:, a])
            return U

        return multiply

    def cross(self, V: Array, shift: Array | None) -> Array:
        return self.reduce(lambda X, V: X.cross(V.T.copy(), shift), np.add, V.T)

    def times(self, V: Array, shift: Array, rows: Array | None = None) -> Array:
        return self._some(lambda X: X.times(V, shift).T, (len(V),), rows).T

    def scores(self, fit: Fit) -> Array:
        return self._some(lambda X: X.scores(fit), (fit.size,), None)

    def take(self, rows: Array, shift: Array | None = None, spare: int = 0) -> Array:
        width = self.shape[1] + spare
        return self._some(lambda X: X.take(every(X), shift, spare), (width,), rows)

    def subset(self, rows: Array) -> Self:
        """The rows must ascend. Blocks that have none of them are never read."""
        parts = np.split(rows, np.searchsorted(rows, self.edges[1:-1]))
        pairs = zip(self.blocks, parts, self.edges, strict=False)
        arguments = [(block, part - top) for block, part, top in pairs if len(part)]
        blocks = self._defer(lambda X, rows: X.subset(rows), arguments)
        return self._of(blocks, [len(part) for _, part in arguments])

    def transformed(self, function: Callable[[Array], Array]) -> Self:
        return self._of(self._tasks(lambda X: X.transformed(function)))

    def scaled(self, factors: Array) -> Self:
        return self._of(self._tasks(lambda X: X.scaled(factors)))

    def magnitudes(self) -> tuple[Array, BadCell | None]:
        return self.reduce(_magnitudes, _larger, range(self.shape[0]))

    def _stacked(
        self, function: Callable[..., Array], tail: tuple[int, ...], *aligned: Any
    ) -> Array:
        n = self.shape[0]
        costs.require_memory(8 * n * math.prod(tail), f"the results for {n:,} rows")
        out, parts = np.empty((n, *tail)), self._gather(self._tasks(function, *aligned))
        for (lo, hi), part in zip(pairwise(self.edges), parts, strict=True):
            out[lo:hi] = part
        return out

    def _some(
        self, function: Callable[[Matrix], Array], tail: tuple[int, ...], rows: Array | None
    ) -> Array:
        """What a row-wise function gives for rows in any order, or for all."""
        if rows is None:
            return self._stacked(function, tail)
        distinct, places = np.unique(rows, return_inverse=True)
        return self.subset(distinct)._stacked(function, tail)[places]


def _located(function: Callable[..., Result], block: Matrix, top: int, *aligned: Any) -> Result:
    try:
        return function(block, *aligned)
    except BadRow as error:
        if np.isnan(top):  # the lengths of a lazy frame's partitions are not known
            raise BadRow(error.row, f"within its partition, {error.problem}") from None
        raise BadRow(int(top) + error.row, error.problem) from None


def _product(shift: Array | None, V: Array, X: Matrix, weights: Array) -> tuple[list[Array], Array]:
    T = np.empty((len(V), 1, X.shape[0]))
    U = X.multiplier(shift, weights.T.copy(), V.copy(), T)(0)
    return [T[:, 0]], U


def _magnitudes(X: Matrix, rows: range) -> tuple[Array, BadCell | None]:
    sizes, bad = X.magnitudes()
    return sizes, bad and (rows[bad[0]], bad[1], bad[2])


def _larger(first: Any, second: Any) -> Any:
    return np.maximum(first[0], second[0]), first[1] or second[1]


@np.errstate(all="ignore")  # the caller finds NaN and overflow in the sums
def _add(first: Any, second: Any) -> Any:
    """Add tuples part by part, which joins lists."""
    return tuple(a + b for a, b in zip(first, second, strict=True))
