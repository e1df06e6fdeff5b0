"""Which rows each of several fits trains on, and which it predicts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from plsframe.compiling import jit
from plsframe.engine import threads
from plsframe.protocols import Array


@dataclass
class Folds:
    """Fit k of `size` predicts the rows where ``fold == k``. Fit number `size` is to all rows.

    Rows that none predicts have ``fold == size``. Each fit trains on all the other rows, unless
    `trains` (size, size + 1) says which folds it uses, or `draws` (size, n) how often each row.
    """

    fold: Array
    size: int
    trains: Array | None = None
    draws: Array | None = None

    @property
    def by_fold(self) -> bool:
        """Whether training sets are unions of folds, so that moments can serve."""
        return self.draws is None

    @property
    def slots(self) -> int:
        """How many rows of predictions there are."""
        return len(self.fold)

    @cached_property
    def grouped(self) -> tuple[Array, Array]:
        """The rows, fold after fold, and where each fold's start. The fit to all rows has none."""
        return _sort(self.fold.astype(np.intp, copy=False), self.size)

    def fold_counts(self, members: Array) -> Array:
        """How often each of these fits counts each fold, (B, size + 1)."""
        counts = (members[:, None] != np.arange(self.size + 1)).astype(float)
        counts[:, -1] = 1
        if self.trains is not None:
            held = members < self.size
            counts[held] = self.trains[members[held]]
        return counts

    def counts(self, members: Array) -> Array:
        """How often each of these fits counts each row, (B, n)."""
        if self.draws is None:
            return self.fold_counts(members).take(self.fold, axis=1)
        counts, held = np.ones((len(members), len(self.fold))), members < self.size
        counts[held] = self.draws[members[held]]
        return counts

    def responses(self, members: Array, Y: Array) -> Array:
        """Each fit's Y, (B, n, q), or (1, n, q) if all have the same."""
        return Y[None]

    def held(self, members: Array) -> tuple[Array, Array, Array]:
        """For each prediction of these fits: its place in `members`, its row and its slot."""
        owner, rows = _gather(*self.grouped, members)
        return owner, rows, rows


def group_rows(part: Array, parts: int) -> list[Array]:
    """The rows of each of parts 0, 1, ..., in order."""
    order, edges = _sort(part.astype(np.intp, copy=False), parts)
    return [order[lo:hi] for lo, hi in pairwise(edges[:-1].tolist())]


@jit
def _sort(part: Array, parts: int) -> tuple[Array, Array]:
    """A counting sort of the rows whose part is below `parts`."""
    edges, order = np.zeros(parts + 2, np.intp), np.empty(len(part), np.intp)
    for k in part:
        if k < parts:
            edges[k + 2] += 1
    for k in range(parts):
        edges[k + 2] += edges[k + 1]
    for row, k in enumerate(part):
        if k < parts:
            order[edges[k + 1]] = row
            edges[k + 1] += 1
    return order, edges


@jit
def _gather(order: Array, edges: Array, members: Array) -> tuple[Array, Array]:
    m = 0
    for k in members:
        m += edges[k + 1] - edges[k]
    owner, rows, m = np.empty(m, np.intp), np.empty(m, np.intp), 0
    for b, k in enumerate(members):
        for i in range(edges[k], edges[k + 1]):
            owner[m], rows[m] = b, order[i]
            m += 1
    return owner, rows


def visit(fold: Array, size: int, p: int, task: Callable[[int, Array], None]) -> None:
    """Call ``task(k, rows)`` for all the rows of folds below `size`, a cacheful at a time."""
    height = max(100_000 // p, 64)

    def of_rows(lo: int, hi: int) -> None:
        for top in range(lo, hi, height * size):
            for k, group in enumerate(group_rows(fold[top : min(top + height * size, hi)], size)):
                for start in range(0, len(group), 2 * height):
                    task(k, top + group[start : start + 2 * height])

    threads.over_rows(of_rows, len(fold), p)
