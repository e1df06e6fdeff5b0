"""X as a NumPy array: a fused pass for a few fits, and BLAS on blocks of rows for many."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from plsframe.engine import passes, sweeps, threads
from plsframe.engine.matrix import Matrix, Multiplier, every, precision
from plsframe.errors import BadRow
from plsframe.fit import Fit
from plsframe.protocols import Array

_BLOCK = 60_000  # elements in a block of rows: it should stay in a core's own cache
_SMALL = 150_000  # elements
FEW = 64  # fits in lockstep, beyond which BLAS is as fast as our own kernels


class Dense(Matrix):
    """Any C- or Fortran-ordered array of float64, float32, integers or booleans, as it lies.

    A small one is brought to C order, which costs less than the further steps of Fortran order.
    """

    def __init__(self, X: Array, eps: float | None = None) -> None:
        X = X.view(np.uint8) if X.dtype.char == "?" else X
        self.shape, self.small, flags = X.shape, X.size <= _SMALL, X.flags
        self.by_row = self.small or flags.c_contiguous or not flags.f_contiguous
        # One read-only type for the kernels: each new type is one more compilation.
        self.lines = np.ascontiguousarray(X).view() if self.by_row else X.T
        self.lines.setflags(write=False)
        self.X = self.lines if self.by_row else self.lines.T
        self.eps = eps or precision(X.dtype)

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
            out = self._cross(V.reshape(B * m, n), V[:, 0], shift)
        return out[: B * m].reshape(B, m, p), out[B * m :]

    def multiplier(self, shift: Array | None, weights: Array, V: Array, T: Array) -> Multiplier:
        n, p = self.shape
        if shift is not None and self.small:
            return Dense(self._block(0, n, shift)).multiplier(None, weights, V, T)
        if len(V) > FEW:
            return self._by_blocks(_by_blas, shift, weights, V, T)
        if shift is not None or not self.lines[0].flags.c_contiguous:
            shift = np.zeros(p) if shift is None else shift  # copying a block closes its gaps
            return self._by_blocks(_by_sweep, shift, weights, V, T)
        return sweeps.multiplier(self.X, weights, V, T)

    def _by_blocks(
        self, product: Callable[..., Array], shift: Array | None, weights: Array, V: Array, T: Array
    ) -> Multiplier:
        (n, p), height = self.shape, self._height(len(V))

        def multiply(a: int) -> Array:
            def of_rows(lo: int, hi: int) -> Array:
                edges = ((top, min(top + height, hi)) for top in range(lo, hi, height))
                return total(
                    product(self._block(i, k, shift), weights[:, i:k], V, T[:, a, i:k])
                    for i, k in edges
                )

            return total(threads.over_rows(of_rows, n, p * (len(V) + 1) // 2))

        return multiply

    def cross(self, V: Array, shift: Array | None) -> Array:
        return self._cross(V, V[:0], np.zeros(self.shape[1]) if shift is None else shift)

    def _cross(self, V: Array, W: Array, shift: Array) -> Array:
        """V @ D above W @ D**2. Threads share the longer side."""
        (n, p), m = self.shape, len(V) + len(W)
        V, W = np.ascontiguousarray(V), np.ascontiguousarray(W)
        multiply = partial(passes.multiply, self.lines, self.by_row, every(self), shift, V, W, True)

        def of_rows(lo: int, hi: int) -> Array:
            multiply((lo, hi, 0, p), out := np.empty((m, p)))
            return out

        if n >= p:
            return total(threads.over_rows(of_rows, n, p * (m + 1) // 2))
        out = np.empty((m, p))
        threads.over_rows(lambda lo, hi: multiply((0, n, lo, hi), out), p, n * (m + 1) // 2)
        return out

    def times(self, V: Array, shift: Array, rows: Array | None = None) -> Array:
        rows, p, V = every(self) if rows is None else rows, self.shape[1], np.ascontiguousarray(V)
        multiply = partial(passes.multiply, self.lines, self.by_row, rows, shift, V, V[:0], False)
        out = np.empty((len(V), len(rows)))
        threads.over_rows(lambda lo, hi: multiply((lo, hi, 0, p), out), len(rows), p)
        return out

    def distances(self, fit: Fit, rows: Array) -> tuple[Array, Array]:
        if fit.steps or fit.accepts_missing:
            return super().distances(fit, rows)
        E, R, P = self.take(rows, fit.x_mean), *map(np.ascontiguousarray, (fit.R, fit.P))
        T, q = passes.distances(E if self.by_row else E.T, self.by_row, 1 / fit.x_scale, R, P)
        return T.T, q

    def take(self, rows: Array, shift: Array | None = None, spare: int = 0) -> Array:
        n, p = len(rows), self.shape[1]
        out = np.empty((n, p + spare) if self.by_row else (p + spare, n))
        shift = np.zeros(p) if shift is None else shift
        passes.take(self.lines, self.by_row, rows, slice(0, p), shift, out)
        return out if self.by_row else out.T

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


def _by_sweep(D: Array, weights: Array, V: Array, scores: Array) -> Array:
    T = np.empty((len(V), 1, len(D)))
    D.setflags(write=False)
    U = sweeps.multiplier(D, np.ascontiguousarray(weights), V.copy(), T)(0)
    scores[:] = T[:, 0]
    return U


def _by_blas(D: Array, weights: Array, V: Array, scores: Array) -> Array:
    t, U = V[:, :-1] @ D.T, np.empty_like(V)
    t += V[:, -1:]
    scores[:] = t
    t *= weights
    np.matmul(t, D, out=U[:, :-1])
    U[:, -1] = t.sum(axis=1)
    return U


def total(parts: Any) -> Array:
    """The sum of arrays, written into the first."""
    return reduce(np.ndarray.__iadd__, parts)
