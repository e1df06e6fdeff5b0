"""X as a SciPy sparse matrix, centred and scaled without being made dense.

Columns that are nearly all stored are stored in full, and only those are shifted cell by cell. In
any other the mean is within ten spreads of 0, so it can be taken out of the products afterwards.

The products are SciPy's, on a band of rows at a time: fused kernels were no faster.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array

from plsframe.engine import passes, threads
from plsframe.engine.batches import Batches
from plsframe.engine.dense import Dense, total
from plsframe.engine.matrix import BadCell, Matrix, Multiplier, every, precision
from plsframe.errors import InputError
from plsframe.fit import Fit
from plsframe.protocols import Array

_FULL = 0.99  # the share of stored cells from which a column is filled
_BAND = 500_000  # stored cells that are converted to float64 at a time
_STRIP = 1_000_000  # elements that are made dense at a time, for what needs whole rows


class Band:
    """Rows lo..hi of a CSR matrix in float64, with a shift taken from the stored cells."""

    def __init__(self, X: Any, lo: int, hi: int, shift: Array | None) -> None:
        cells = slice(X.indptr[lo], X.indptr[hi])
        self.rows, self.shape = slice(lo, hi), (hi - lo, X.shape[1])
        self.pointers, self.columns = X.indptr[lo : hi + 1] - cells.start, X.indices[cells]
        self.values = X.data[cells].astype(float, copy=False)
        if shift is not None:
            self.values = self.values - shift[self.columns]

    def times(self, VT: Array, power: int = 1) -> Array:
        """A**power @ VT."""
        return self._wrapped(csr_array(self.shape), power) @ VT

    def cross(self, VT: Array, power: int = 1) -> Array:
        """(A**power).T @ VT."""
        return self._wrapped(csc_array(self.shape[::-1]), power) @ VT

    def _wrapped(self, A: Any, power: int) -> Any:
        """SciPy's constructors would copy these slices."""
        A.indptr, A.indices = self.pointers, self.columns
        A.data = self.values if power == 1 else self.values**power
        return A


class Sparse(Matrix):
    """CSR is read as it lies, unless it has duplicates or gaps to fill; the rest is converted."""

    storage = "a sparse matrix"

    def __init__(self, X: Any, eps: float | None = None) -> None:
        if X.dtype.kind not in "biuf":
            raise InputError(f"X holds {X.dtype}, not real numbers")
        X = csr_array(X)
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
        (n, p), counts = X.shape, np.zeros(X.shape[1], dtype=np.intp)
        np.add.at(counts, X.indices, 1)
        self.full = counts > _FULL * n
        gappy = np.flatnonzero(self.full & (counts < n))
        self.X = _filled(X, gappy) if len(gappy) else X
        self.shape, self.eps = (n, p), eps or precision(X.dtype)

    @property
    def stored(self) -> int:
        return self.X.nnz

    def origin(self) -> Array:
        n = self.shape[0]
        return passes.median_of_three(self.take(np.array([0, n // 2, n - 1]))) * self.full

    @np.errstate(all="ignore")  # the caller finds NaN and overflow in the sums
    def sums(self, V: Array, shift: Array) -> tuple[Array, Array]:
        (B, m, n), (inner, outer) = V.shape, self._split(shift)
        products = self.cross(V.reshape(B * m, n), shift).reshape(B, m, -1)
        squares = self._sum(self.X, inner, lambda A: A.cross(V[:, 0, A.rows].T, 2)).T.copy()
        squares -= outer * (2 * products[:, 0] + outer * V[:, 0].sum(axis=1)[:, None])
        return products, squares

    def multiplier(self, shift: Array | None, weights: Array, V: Array, T: Array) -> Multiplier:
        p, (inner, outer) = self.shape[1], self._split(shift)

        def multiply(a: int) -> Array:
            VT, constant = V[:, :p].T.copy(), V[:, p] - V[:, :p] @ outer

            def of_band(A: Band) -> Array:
                t = A.times(VT) + constant
                T[:, a, A.rows] = t.T
                return A.cross(t * weights[:, A.rows].T)

            U = np.empty_like(V)
            U[:, :p], U[:, p] = self._sum(self.X, inner, of_band).T, np.vecdot(T[:, a], weights)
            U[:, :p] -= U[:, p:] * outer
            return U

        return multiply

    @np.errstate(all="ignore")
    def cross(self, V: Array, shift: Array | None) -> Array:
        inner, outer = self._split(shift)
        products = self._sum(self.X, inner, lambda A: A.cross(V[:, A.rows].T)).T.copy()
        return products - V.sum(axis=1)[:, None] * outer

    def times(self, V: Array, shift: Array, rows: Array | None = None) -> Array:
        (inner, outer), X = self._split(shift), self.X if rows is None else self.X[rows]
        VT, constant, out = V.T.copy(), V @ outer, np.empty((len(V), X.shape[0]))

        def fill(A: Band) -> Array:
            out[:, A.rows] = (A.times(VT) - constant).T
            return np.zeros(())

        self._sum(X, inner, fill)
        return out

    def distances(self, fit: Fit, rows: Array) -> tuple[Array, Array]:
        """Q = e'e - 2 t'Pe + t'PP't for the scaled row e, or cell by cell where that cancels."""
        if fit.steps or fit.accepts_missing:
            return self._in_full(fit, rows)
        gain, (inner, outer) = 1 / fit.x_scale, self._split(fit.x_mean)
        bare = outer * gain  # -e of a row with nothing stored
        basis, parts = np.vstack([fit.R, fit.P, bare]).T.copy(), []
        for band in np.array_split(rows, min(len(rows), len(rows) * self._width // _BAND + 1)):
            A = Band(self.X[band], 0, len(band), inner)
            A.values = A.values * gain[A.columns]
            parts.append(np.column_stack([A.times(basis), A.times(np.ones(len(gain)), 2)]))
        products, empty = np.concatenate(parts), bare @ bare
        T, Pe = np.split(products[:, :-2] - bare @ basis[:, :-1], 2, axis=1)
        ee = products[:, -1] - 2 * products[:, -2] + empty
        q = ee + np.vecdot(T @ (fit.P @ fit.P.T) - 2 * Pe, T)
        if (lost := q < 1e-5 * (ee + empty)).any():
            T[lost], q[lost] = self._in_full(fit, rows[lost])
        return T, q

    def take(self, rows: Array, shift: Array | None = None, spare: int = 0) -> Array:
        p = self.shape[1]
        out = np.empty((len(rows), p + spare))
        np.subtract(self.X[rows].toarray(), 0.0 if shift is None else shift, out=out[:, :p])
        return out

    def subset(self, rows: Array) -> "Sparse":
        return Sparse(self.X[rows], self.eps)

    def strips(self) -> Matrix:
        def strip(rows: Array) -> Dense:
            return Dense(self.take(rows), self.eps)

        parts = self._strips(every(self))
        blocks = [partial(strip, rows) for rows in parts]
        return Batches(blocks, [len(rows) for rows in parts], self.shape[1], self.eps)

    def transformed(self, function: Callable[[Array], Array]) -> Matrix:
        return self.strips().transformed(function)

    def scaled(self, factors: Array) -> "Sparse":
        X = self.X
        scaled = csr_array((X.data * factors[X.indices], X.indices, X.indptr), X.shape)
        return Sparse(scaled, self.eps)

    def magnitudes(self) -> tuple[Array, BadCell | None]:
        sizes = np.zeros(self.shape[1])
        for A in self._bands(self.X, None, 0, self.shape[0]):
            if not (finite := np.isfinite(A.values)).all():
                k = finite.argmin()
                row = A.rows.start + int(A.pointers.searchsorted(k, side="right")) - 1
                return sizes, (row, int(A.columns[k]), A.values[k])
            np.maximum.at(sizes, A.columns, abs(A.values))
        return sizes, None

    @property
    def _width(self) -> int:
        return self.stored // self.shape[0] + 1

    def _split(self, shift: Array | None) -> tuple[Array | None, Array]:
        """The part of a shift that is taken from each cell, and the part taken from products."""
        if shift is None:
            return None, np.zeros(self.shape[1])
        inner = np.where(self.full, shift, 0.0)
        return inner if inner.any() else None, np.where(self.full, 0.0, shift)

    def _bands(self, X: Any, shift: Array | None, lo: int, hi: int) -> Iterator[Band]:
        """Each is long enough to repay adding up a product of p columns."""
        height = max(_BAND, 16 * X.shape[1]) // self._width + 1
        return (Band(X, top, min(top + height, hi), shift) for top in range(lo, hi, height))

    def _sum(self, X: Any, shift: Array | None, function: Callable[[Band], Array]) -> Array:
        @np.errstate(all="ignore")
        def of_rows(lo: int, hi: int) -> Array:
            return total(map(function, self._bands(X, shift, lo, hi)))

        return total(threads.over_rows(of_rows, X.shape[0], self._width))

    def _strips(self, rows: Array) -> list[Array]:
        height = max(_STRIP // self.shape[1], 1)
        return np.split(rows, range(height, len(rows), height))

    def _in_full(self, fit: Fit, rows: Array) -> tuple[Array, Array]:
        T, q = zip(*(fit.distances(self.take(part)) for part in self._strips(rows)), strict=True)
        return np.concatenate(T), np.concatenate(q)


def _filled(X: Any, wanted: Array) -> Any:
    """X with explicit zeros wherever the `wanted` columns lack a cell."""
    stored = X[:, wanted]
    stored.data = np.ones(stored.nnz, dtype=bool)
    rows, at = np.nonzero(~stored.toarray())
    before = X.indptr[rows]  # at the head of each row, to be sorted into place
    columns, values = np.insert(X.indices, before, wanted[at]), np.insert(X.data, before, 0)
    pointers = X.indptr + rows.searchsorted(np.arange(len(X.indptr)))
    if len(values) < 2**31:  # or SciPy would widen the columns to match
        pointers = pointers.astype(columns.dtype)
    filled = csr_array((values, columns, pointers), X.shape)
    filled.sort_indices()
    return filled
