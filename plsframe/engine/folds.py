"""Which rows each of several fits trains on, and which it predicts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plsframe.engine import threads
from plsframe.engine.moments import group_rows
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
    def rows(self) -> list[Array]:
        """The rows that each fit predicts."""
        return [*group_rows(self.fold, self.size), np.empty(0, dtype=np.intp)]

    def fold_counts(self, members: Array) -> Array:
        """How often each of these fits counts each fold, (B, size + 1)."""
        counts, held = np.ones((len(members), self.size + 1)), members < self.size
        if self.trains is None:
            counts[held, members[held]] = 0
        else:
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
        groups = [self.rows[k] for k in members]
        rows = np.concatenate(groups)
        return np.repeat(np.arange(len(members)), [len(group) for group in groups]), rows, rows


def visit(fold: Array, size: int, p: int, task: Callable[[int, Array], None]) -> None:
    """Call ``task(k, rows)`` for all the rows of folds below `size`, a cacheful at a time."""
    height = max(100_000 // p, 64)

    def of_rows(lo: int, hi: int) -> None:
        for top in range(lo, hi, height * size):
            for k, group in enumerate(group_rows(fold[top : min(top + height * size, hi)], size)):
                for start in range(0, len(group), 2 * height):
                    task(k, top + group[start : start + 2 * height])

    threads.over_rows(of_rows, len(fold), p)
