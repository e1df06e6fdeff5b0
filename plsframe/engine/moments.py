"""Second moments of parts of the rows, which are all that a fit needs of tall data.

Each part has a shift of its own near its mean, and parts are only ever added. Raw moments would
lose every digit at large offsets, and subtracting a fold would keep the rounding of its outliers.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from plsframe.engine import grams, passes, threads
from plsframe.engine.dense import Dense, total
from plsframe.engine.folds import group_rows
from plsframe.engine.matrix import Matrix
from plsframe.engine.problem import Data
from plsframe.protocols import Array

_STAGE = 1_000_000  # elements of X that stay in the shared cache
_BLOCK = 250_000  # elements in a block of rows handed to BLAS


@dataclass
class Moments:
    """For each of K parts, M = z'z summed over its rows, with z = [x, 1, y] - shift."""

    p: int
    shift: Array  # (K, p + 1 + q); 0 for the column of ones
    M: Array  # (K, p + 1 + q, p + 1 + q)

    @classmethod
    def of(cls, data: Data, part: Array | None = None, parts: int = 1) -> "Moments":
        """One pass over the data. `part` (n,) gives each row's part."""

        def of_block(X: Matrix, Y: Array, weights: Array | None, part: Array | None) -> Moments:
            return _of_block(X, Y, weights, part, parts)

        return data.X.reduce(of_block, cls.merge, data.Y, data.weights, part)

    def combine(self, counts: Array) -> "Moments":
        """The moments of B unions of parts. counts (B, K) says how often each part counts."""
        K, d = self.shift.shape
        shift, M = np.empty((len(counts), d)), np.empty((len(counts), d, d))
        source, target = self.M.reshape(K, -1), M.reshape(len(counts), -1)

        def add(lo: int, hi: int) -> None:
            np.matmul(counts, source[:, lo:hi], out=target[:, lo:hi])

        def move(b: int) -> None:
            shift[b] = _recentre(M[b], self.shift, self.M[:, self.p] * counts[b, :, None], self.p)

        threads.over_rows(add, d * d, K)
        threads.spread(move, len(counts))
        return Moments(self.p, shift, M)

    def merge(self, other: "Moments") -> "Moments":
        """Part by part, the moments of both sets of rows."""
        shift, M = np.empty_like(self.shift), np.empty_like(self.M)

        def of_part(k: int) -> None:
            np.add(self.M[k], other.M[k], out=M[k])
            sums = np.array([self.M[k, self.p], other.M[k, self.p]])
            shift[k] = _recentre(M[k], np.array([self.shift[k], other.shift[k]]), sums, self.p)

        threads.spread(of_part, len(M))
        return Moments(self.p, shift, M)


@np.errstate(all="ignore")  # the caller finds NaN and overflow in the sums
def _recentre(M: Array, shifts: Array, sums: Array, one: int) -> Array:
    """M adds up parts about their own shifts. Move it to their common mean, and give that."""
    counts = sums[:, one, None]
    if not counts.any():
        return shifts[0]
    first = shifts[np.flatnonzero(counts)[0]]  # from here, a constant column's mean is exact
    mean = first + (sums + counts * (shifts - first)).sum(axis=0) / counts.sum()
    mean[one] = 0
    moves = shifts - mean
    halfway = sums + counts * moves / 2
    left, right = np.vstack([moves, halfway]).T, np.vstack([halfway, moves])
    for top in range(0, len(M), 64):  # in strips that stay in cache
        M[top : top + 64] += left[top : top + 64] @ right
    return mean


def augmented(
    X: Matrix, Y: Array, rows: Array, shift: Array, weights: Array | None = None
) -> Array:
    """[X, 1, Y][rows] - shift, times the roots of any weights."""
    D = X.take(rows, shift[: X.shape[1]], spare=1 + Y.shape[1])
    grams.complete(D, Y, rows, shift, _or_none(weights))
    return D


def _of_block(
    X: Matrix, Y: Array, weights: Array | None, part: Array | None, parts: int
) -> Moments:
    (n, p), Y = X.shape, np.ascontiguousarray(Y)
    d = p + 1 + Y.shape[1]
    groups = [np.arange(n)] if part is None else group_rows(part, parts)
    groups = groups if weights is None else [rows[weights[rows] > 0] for rows in groups]
    shift, M = np.zeros((parts, d)), np.zeros((parts, d, d))
    for k, rows in enumerate(groups):
        if len(rows):
            sample = augmented(X, Y, rows[[0, len(rows) // 2, -1]], shift[k])
            shift[k] = passes.median_of_three(np.ascontiguousarray(sample))
    shift[:, p] = 0
    # In Fortran order the parts share cache lines, so they go through the rows together.
    stages = 1 if X.by_row or parts == 1 or d > grams.NARROW else 1 + n * p // _STAGE

    def of_part(stage: int, k: int) -> None:
        rows = groups[k][len(groups[k]) * stage // stages : len(groups[k]) * (stage + 1) // stages]

        def of_rows(lo: int, hi: int) -> Array:
            sums = M[k] if lo == 0 else np.zeros((d, d))
            _add_rows(X, Y, rows[lo:hi], shift[k], weights, sums)
            return sums

        total(threads.over_rows(of_rows, len(rows), d * max(d // 8, 1)))

    for stage in range(stages):
        threads.spread(partial(of_part, stage), parts)
    return Moments(p, shift, M)


@np.errstate(all="ignore")  # the caller finds NaN and overflow in the sums
def _add_rows(
    X: Matrix, Y: Array, rows: Array, shift: Array, weights: Array | None, sums: Array
) -> None:
    d = len(sums)
    if isinstance(X, Dense) and d <= grams.NARROW:
        grams.add_moments(X.lines, X.by_row, Y, rows, shift, _or_none(weights), sums)
    elif len(rows):
        for block in np.array_split(rows, -(-len(rows) // max(_BLOCK // d, min(2 * d, 1024)))):
            D = augmented(X, Y, block, shift, weights)
            sums += D.T @ D


def _or_none(weights: Array | None) -> Array:
    return np.empty(0) if weights is None else weights
