"""X as a NumPy array: a fused pass for one fit, and BLAS on blocks of rows for several."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from plsframe.engine import passes, threads
from plsframe.engine.matrix import Matrix, Multiplier
from plsframe.errors import BadRow
from plsframe.protocols import Array

_BLOCK = 60_000  # elements in a block of rows: it should stay in a core's own cache
_SMALL = 150_000  # elements
_FEW = 24  # fits in lockstep, beyond which BLAS is faster than the fused pass
_EPS, _EPS32 = float(np.finfo(np.float64).eps), float(np.finfo(np.float32).eps)


class Dense(Matrix):
    """Any C- or Fortran-ordered array of float64, float32, integers or booleans, as it lies."""

    def __init__(self, X: Array, eps: float | None = None) -> None:
        X = X.view(np.uint8) if X.dtype.char == "?" else X
        flags = X.flags
        self.by_row = flags.c_contiguous or not flags.f_contiguous
        # One read-only type for the kernels: each new type is one more compilation.
        self.lines = np.ascontiguousarray(X).view() if self.by_row else X.T
        self.lines.setflags(write=False)
        self.X = self.lines if self.by_row else self.lines.T
        self.shape, self.small = X.shape, X.size <= _SMALL
        self.eps = eps or (_EPS32 if X.dtype.char == "f" else _EPS)

    def origin(self) -> Array:
        return passes.median_of_three(self.X)

    def sums(self, V: Array, shift: Array) -> tuple[Array, Array]:
        (B, m, n), p = V.shape, self.shape[1]
        if B == 1 and m == 2:
            kernel = passes.sums_by_row if self.by_row else passes.sums_by_column

            def fused(lo: int, hi: int) -> Array:
                out = np.zeros((3, p))
                kernel(self.lines, lo, hi, V[0], shift, out)
                return out

            out = total(threads.over_rows(fused, *self.lines.shape))
        else:
            stacked = V.reshape(B * m, n)

            @np.errstate(all="ignore")  # the caller finds NaN and overflow in the sums
            def of_block(D: Array, rows: slice) -> Array:
                out = np.empty((B * m + B, p))
                np.matmul(stacked[:, rows], D, out=out[: B * m])
                np.matmul(V[:, 0, rows], np.square(D, out=D), out=out[B * m :])
                return out

            out = self._sum_blocks(of_block, shift, B * m)
        return out[: B * m].reshape(B, m, p), out[B * m :]

    def multiplier(self, shift: Array | None, weights: Array, T: Array) -> Multiplier:
        n, p = self.shape
        if shift is not None and self.small:
            return Dense(self._block(0, n, shift)).multiplier(None, weights, T)
        if len(weights) > (_FEW if self.by_row and shift is None else 1):
            return self._lockstep(shift, weights, T)
        if shift is not None:
            return self._shifted(shift, weights, T)
        if not self.by_row and n < 4 * p and n * p > 400_000:
            return self._by_columns(weights, T)
        return self._fused(weights, T)

    def _fused(self, weights: Array, T: Array) -> Multiplier:
        X, (n, p), B = self.lines, self.shape, len(weights)
        kernel = passes.product_by_row if self.by_row else passes.product_by_column
        kernel = kernel if B == 1 else passes.products_by_row
        edges = threads.shares(n, p * B)
        parts = [np.empty((B + (B > 1), p + 1)) for _ in edges]
        U = parts[0][:B]

        def alone(V: Array, a: int) -> Array:
            kernel(X, 0, n, V, weights, T, a, parts[0])
            return U

        def shared(V: Array, a: int) -> Array:
            threads.spread(lambda i: kernel(X, *edges[i], V, weights, T, a, parts[i]), len(edges))
            total(parts)
            return U

        return alone if len(edges) == 1 else shared

    def _by_columns(self, weights: Array, T: Array) -> Multiplier:
        """Short columns are better read whole, so threads share those and meet between passes."""
        XT, (n, p) = self.lines, self.shape

        def multiply(V: Array, a: int) -> Array:
            def add(first: int, last: int) -> Array:
                t = np.zeros(n)
                passes.add_columns(XT, first, last, 0, n, V[0], t)
                return t

            T[0, a] = total(threads.over_rows(add, p, n)) + V[0, p]
            t, u = T[0, a] * weights[0], np.zeros(p + 1)
            threads.over_rows(lambda lo, hi: passes.dot_columns(XT, lo, hi, 0, n, t, u), p, n)
            u[p] = t.sum()
            return u[None]

        return multiply

    def _shifted(self, shift: Array, weights: Array, T: Array) -> Multiplier:
        def multiply(V: Array, a: int) -> Array:
            def of_block(D: Array, rows: slice) -> Array:
                t = np.empty((1, 1, len(D)))
                U = Dense(D)._fused(weights[:, rows], t)(V, 0)
                T[:, a, rows] = t[0]
                return U

            return self._sum_blocks(of_block, shift, 1)

        return multiply

    def _lockstep(self, shift: Array | None, weights: Array, T: Array) -> Multiplier:
        p = self.shape[1]

        def multiply(V: Array, a: int) -> Array:
            def of_block(D: Array, rows: slice) -> Array:
                t = V[:, :p] @ D.T
                t += V[:, p:]
                T[:, a, rows] = t
                t *= weights[:, rows]
                U = np.empty_like(V)
                np.matmul(t, D, out=U[:, :p])
                U[:, p] = t.sum(axis=1)
                return U

            return self._sum_blocks(of_block, shift, len(V))

        return multiply

    def cross(self, V: Array, shift: Array | None) -> Array:
        return self._sum_blocks(lambda D, rows: V[:, rows] @ D, shift, len(V))

    def times(self, V: Array, shift: Array, rows: Array | None = None) -> Array:
        chosen = np.arange(self.shape[0]) if rows is None else rows
        out = np.empty((len(V), len(chosen)))
        height = self._height(len(V))

        def fill(lo: int, hi: int) -> None:
            for top in range(lo, hi, height):
                block = slice(top, min(top + height, hi))
                np.matmul(V, self.take(chosen[block], shift).T, out=out[:, block])

        threads.over_rows(fill, len(chosen), self.shape[1])
        return out

    def take(self, rows: Array, shift: Array | None = None, spare: int = 0) -> Array:
        p = self.shape[1]
        shift = np.zeros(p) if shift is None else shift
        if self.by_row:
            out = np.empty((len(rows), p + spare))
            passes.take_by_row(self.lines, rows, shift, out)
            return out
        out = np.empty((p + spare, len(rows)))
        passes.take_by_column(self.lines, rows, shift, out)
        return out.T

    def subset(self, rows: Array) -> "Dense":
        return Dense(self.X[rows], self.eps)

    def transformed(self, function: Callable[[Array], Array]) -> "Dense":
        out = np.empty(self.shape)
        height = self._height(1)

        def fill(lo: int, hi: int) -> None:
            for top in range(lo, hi, height):
                bottom = min(top + height, hi)
                try:
                    out[top:bottom] = function(self._block(top, bottom, None))
                except BadRow as error:
                    raise BadRow(top + error.row, error.problem) from None

        threads.over_rows(fill, *self.shape)
        return Dense(out, self.eps)

    def magnitudes(self) -> tuple[Array, tuple[int, int, float] | None]:
        sizes = np.maximum(self.X.max(axis=0).astype(float), -self.X.min(axis=0).astype(float))
        if np.isfinite(sizes).all():
            return sizes, None
        row, column = divmod(int(np.isfinite(self.X).argmin()), self.shape[1])
        return sizes, (row, column, self.X[row, column])

    def _height(self, m: int) -> int:
        """Rows in a block that meets m vectors: enough to repay BLAS for packing those."""
        return max(_BLOCK // self.shape[1], min(4 * m, 256), 8 if self.by_row else 16)

    def _block(self, lo: int, hi: int, shift: Array | None) -> Array:
        if shift is None and self.X.dtype.char == "d":
            return self.X[lo:hi]
        return self.take(np.arange(lo, hi), shift)

    def _sum_blocks(
        self, function: Callable[[Array, slice], Array], shift: Array | None, m: int
    ) -> Array:
        height = self._height(m)

        def of_rows(lo: int, hi: int) -> Array:
            edges = ((top, min(top + height, hi)) for top in range(lo, hi, height))
            return total(function(self._block(a, b, shift), slice(a, b)) for a, b in edges)

        return total(threads.over_rows(of_rows, self.shape[0], self.shape[1] * (m + 1) // 2))


def total(parts: Any) -> Array:
    """The sum of arrays, written into the first."""
    return reduce(np.ndarray.__iadd__, parts)
