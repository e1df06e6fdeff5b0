"""X as a SciPy sparse matrix, centred and scaled without being made dense.

Columns that are mostly stored are stored in full, and only those are shifted cell by cell. In any
other column the mean is less than the spread, so it can be taken out of the products afterwards
with no loss of digits.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from plsframe.compiling import jit
from plsframe.engine import passes, threads
from plsframe.engine.batches import Batches
from plsframe.engine.dense import Dense, total
from plsframe.engine.matrix import READY, BadCell, Matrix, Multiplier, every, precision
from plsframe.errors import InputError
from plsframe.fit import Fit
from plsframe.protocols import Array

_STRIP = 1_000_000  # elements that are made dense at a time, for what needs whole rows

Cells = tuple[Array, Array, Array]  # CSR's row pointers, columns and values


class Sparse(Matrix):
    """CSR is read as it lies, unless it has duplicates or gaps to fill; the rest is converted."""

    storage = "a sparse matrix"

    def __init__(self, X: Any, eps: float | None = None) -> None:
        if X.dtype.kind not in "biuf":
            raise InputError(f"X holds {X.dtype}, not real numbers")
        X = csr_array(X, dtype=None if X.dtype.char in READY else float)
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
        counts = _count(X.indices, X.shape[1])
        self.full = 2 * counts > X.shape[0]
        if gaps := int((X.shape[0] - counts[self.full]).sum()):
            X = _filled(X, np.flatnonzero(self.full), gaps)
        self.X, self.cells = X, (X.indptr, X.indices, X.data)
        self.shape, self.eps = X.shape, eps or precision(X.dtype)

    @property
    def stored(self) -> int:
        return self.X.nnz

    def origin(self) -> Array:
        n = self.shape[0]
        return passes.median_of_three(self.take(np.array([0, n // 2, n - 1]))) * self.full

    def sums(self, V: Array, shift: Array) -> tuple[Array, Array]:
        (B, m, n), (inner, outer) = V.shape, self._split(shift)
        weights, squared = V[:, 0], self._cross(V[:, 0], inner, True)
        products = self.cross(V.reshape(B * m, n), shift).reshape(B, m, -1)
        with np.errstate(all="ignore"):  # the caller finds NaN and overflow in the sums
            squared -= outer * (2 * products[:, 0] + outer * weights.sum(axis=1)[:, None])
        return products, squared

    def multiplier(self, shift: Array | None, weights: Array, T: Array) -> Multiplier:
        (n, p), (inner, outer) = self.shape, self._split(shift)

        def alone(V: Array, a: int) -> Array:
            v, constant = V[0], V[0, p] - V[0, :p] @ outer
            product = partial(_product, *self.cells, inner, v, constant, weights[0], T[0, a])
            u = total(threads.over_rows(product, n, self._width))
            u[:p] -= outer * u[p]
            return u[None]

        def lockstep(V: Array, a: int) -> Array:
            T[:, a] = t = self.times(V[:, :p], inner + outer) + V[:, p:]
            t *= weights
            return np.column_stack([self.cross(t, shift), t.sum(axis=1)])

        return alone if len(weights) == 1 else lockstep

    def cross(self, V: Array, shift: Array | None) -> Array:
        inner, outer = self._split(shift)
        with np.errstate(all="ignore"):
            return self._cross(V, inner, False) - V.sum(axis=1)[:, None] * outer

    def times(self, V: Array, shift: Array, rows: Array | None = None) -> Array:
        rows = every(self) if rows is None else rows
        (inner, outer), out = self._split(shift), np.empty((len(V), len(rows)))
        product = partial(_times, *self.cells, inner, V.T.copy(), -(V @ outer), rows, out)
        threads.over_rows(product, len(rows), self._width)
        return out

    def distances(self, fit: Fit, rows: Array) -> tuple[Array, Array]:
        """Q = e'e - 2 t'Pe + t'PP't for the scaled row e, or cell by cell where that cancels."""
        if fit.steps or fit.accepts_missing:
            return self._in_full(fit, rows)
        gain, (inner, outer) = 1 / fit.x_scale, self._split(fit.x_mean)
        T, Pe = np.split(self.times(np.vstack([fit.R, fit.P]) * gain, fit.x_mean, rows).T, 2, 1)
        empty = ((outer * gain) ** 2).sum()  # e'e of a row with nothing stored
        ee = _lengths(*self.cells, inner, outer * gain, gain, rows) + empty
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
        pointers, columns, values = self.cells
        X = csr_array((values * factors[columns], columns, pointers), self.shape)
        return Sparse(X, self.eps)

    def magnitudes(self) -> tuple[Array, BadCell | None]:
        pointers, columns, values = self.cells
        sizes, k = _largest(columns, values, self.shape[1])
        row = int(np.searchsorted(pointers, k, side="right")) - 1
        return sizes, None if k < 0 else (row, int(columns[k]), values[k])

    @property
    def _width(self) -> int:
        return self.stored // self.shape[0] + 1

    def _split(self, shift: Array | None) -> tuple[Array, Array]:
        """The part of a shift that is taken from each cell, and the part taken from products."""
        shift = np.zeros(self.shape[1]) if shift is None else shift
        return np.where(self.full, shift, 0.0), np.where(self.full, 0.0, shift)

    def _cross(self, V: Array, inner: Array, square: bool) -> Array:
        product = partial(_cross, *self.cells, inner, np.ascontiguousarray(V), square)
        with np.errstate(all="ignore"):
            return total(threads.over_rows(product, self.shape[0], self._width)).T.copy()

    def _strips(self, rows: Array) -> list[Array]:
        height = max(_STRIP // self.shape[1], 1)
        return np.split(rows, range(height, len(rows), height))

    def _in_full(self, fit: Fit, rows: Array) -> tuple[Array, Array]:
        T, q = zip(*(fit.distances(self.take(part)) for part in self._strips(rows)), strict=True)
        return np.concatenate(T), np.concatenate(q)


def _filled(X: Any, wanted: Array, gaps: int) -> Any:
    """X with explicit zeros wherever the `wanted` columns lack a cell."""
    index = np.int32 if max(X.nnz + gaps, X.shape[1]) < 2**31 else np.int64
    pointers, columns = np.zeros(X.shape[0] + 1, index), np.empty(X.nnz + gaps, index)
    values = np.zeros(len(columns), X.dtype)
    _fill(X.indptr, X.indices, X.data, np.append(wanted, X.shape[1]), (pointers, columns, values))
    return csr_array((values, columns, pointers), X.shape)


@jit
def _fill(pointers: Array, columns: Array, values: Array, wanted: Array, out: Cells) -> None:
    """Merge each row's columns with the `wanted`, which end in the width."""
    at = 0
    for i in range(len(pointers) - 1):
        k, w = pointers[i], 0
        while k < pointers[i + 1] or w < len(wanted) - 1:
            if k < pointers[i + 1] and columns[k] <= wanted[w]:
                out[1][at], out[2][at] = columns[k], values[k]
                k += 1
            else:
                out[1][at] = wanted[w]
            w += out[1][at] == wanted[w]
            at += 1
        out[0][i + 1] = at


@jit
def _count(columns: Array, p: int) -> Array:
    """As `bincount`, which would first copy the columns to 64 bits."""
    counts = np.zeros(p, np.int64)
    for j in columns:
        counts[j] += 1
    return counts


@jit
def _largest(columns: Array, values: Array, p: int) -> tuple[Array, int]:
    """Each column's largest magnitude, and the first cell that is not finite, or -1."""
    sizes = np.zeros(p)
    for k in range(len(values)):
        size = abs(values[k] * 1.0)
        if not size < np.inf:
            return sizes, k
        sizes[columns[k]] = max(sizes[columns[k]], size)
    return sizes, -1


# Below, A is X with `shift` taken from its stored cells. Unsigned indices skip the test for
# negative ones.


@jit
def _product(
    pointers: Array, columns: Array, values: Array, shift: Array,
    v: Array, constant: float, weights: Array, t: Array, lo: int, hi: int,
) -> Array:  # fmt: skip
    """Store t = A v + constant and give [A, 1]'(weights * t), while each row is in cache."""
    u, row = np.zeros(len(v)), np.empty(len(v))
    for i in range(lo, hi):
        first, end, s = np.uint64(pointers[i]), np.uint64(pointers[i + 1]), constant
        for k in range(first, end):
            j = np.uint64(columns[k])
            row[k - first] = x = values[k] - shift[j]
            s += x * v[j]
        t[i] = s
        s *= weights[i]
        u[-1] += s
        for k in range(first, end):
            u[np.uint64(columns[k])] += row[k - first] * s
    return u


@jit
def _times(
    pointers: Array, columns: Array, values: Array, shift: Array,
    VT: Array, constant: Array, rows: Array, out: Array, lo: int, hi: int,
) -> None:  # fmt: skip
    """out = (A[rows] @ VT + constant).T."""
    m = len(constant)
    s = np.empty(m)
    for i in range(lo, hi):
        for b in range(m):
            s[b] = constant[b]
        for k in range(np.uint64(pointers[rows[i]]), np.uint64(pointers[rows[i] + 1])):
            j = np.uint64(columns[k])
            x = values[k] - shift[j]
            for b in range(m):
                s[b] += x * VT[j, b]
        for b in range(m):
            out[b, i] = s[b]


@jit
def _cross(
    pointers: Array, columns: Array, values: Array, shift: Array,
    V: Array, square: bool, lo: int, hi: int,
) -> Array:  # fmt: skip
    """(V @ A).T, or the same of A's squares."""
    m = len(V)
    out, s = np.zeros((len(shift), m)), np.empty(m)
    for i in range(lo, hi):
        for b in range(m):
            s[b] = V[b, i]
        for k in range(np.uint64(pointers[i]), np.uint64(pointers[i + 1])):
            j = np.uint64(columns[k])
            x = values[k] - shift[j]
            x = x * x if square else x
            for b in range(m):
                out[j, b] += x * s[b]
    return out


@jit
def _lengths(
    pointers: Array, columns: Array, values: Array, shift: Array,
    outer: Array, gain: Array, rows: Array,
) -> Array:  # fmt: skip
    """For each row a of A[rows], |a * gain - outer|^2 - |outer|^2."""
    out = np.zeros(len(rows))
    for i in range(len(rows)):
        for k in range(pointers[rows[i]], pointers[rows[i] + 1]):
            j = columns[k]
            x = (values[k] - shift[j]) * gain[j]
            out[i] += x * (x - 2 * outer[j])
    return out
