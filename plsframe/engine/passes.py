"""Jitted passes over rows lo..hi of a dense X, without copying it.

Each ``by_row`` kernel takes a C-ordered X, and its ``by_column`` partner takes X.T of a
Fortran-ordered one. Sums are in float64 whatever X holds. Loop bounds are unsigned, because the
test for a negative index stops a loop from vectorising.
"""

import numpy as np

from plsframe.compiling import inline, jit
from plsframe.protocols import Array

_CACHED = 40_000  # elements of X that stay in a core's own cache


@inline
def _eight(i: int, end: int) -> tuple[int, ...]:
    """Rows i to i + 7, the last repeated where there are fewer."""
    z = end - 1
    return (
        i, min(i + 1, z), min(i + 2, z), min(i + 3, z),
        min(i + 4, z), min(i + 5, z), min(i + 6, z), min(i + 7, z),
    )  # fmt: skip


@inline
def _dots(M: Array, i: int, end: int, lo: int, hi: int, v: Array, out: Array) -> None:
    """out[k] = M[i + k, lo:hi] @ v[lo:hi], for eight rows."""
    a, b, c, d, e, f, g, h = _eight(i, end)
    sa = sb = sc = sd = se = sf = sg = sh = 0.0
    for j in range(np.uint64(lo), np.uint64(hi)):
        x = v[j]
        sa += M[a, j] * x
        sb += M[b, j] * x
        sc += M[c, j] * x
        sd += M[d, j] * x
        se += M[e, j] * x
        sf += M[f, j] * x
        sg += M[g, j] * x
        sh += M[h, j] * x
    out[0], out[1], out[2], out[3], out[4], out[5], out[6], out[7] = sa, sb, sc, sd, se, sf, sg, sh


@inline
def _add_rows(M: Array, i: int, end: int, lo: int, hi: int, s: Array, out: Array) -> None:
    """out[lo:hi] += s[k] * M[i + k, lo:hi], for eight rows."""
    a, b, c, d, e, f, g, h = _eight(i, end)
    sa, sb, sc, sd, se, sf, sg, sh = s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]
    for j in range(np.uint64(lo), np.uint64(hi)):
        out[j] += (
            M[a, j] * sa + M[b, j] * sb + M[c, j] * sc + M[d, j] * sd
            + M[e, j] * se + M[f, j] * sf + M[g, j] * sg + M[h, j] * sh
        )  # fmt: skip


@jit
def product_by_row(
    X: Array, lo: int, hi: int, V: Array, weights: Array, T: Array, a: int, U: Array
) -> None:
    """t = [X, 1] v and u = [X, 1]'(weights * t) together, while eight rows are in cache."""
    p = X.shape[1]
    v, u, s = V[0], U[0], np.empty(8)
    for j in range(p + 1):
        u[j] = 0.0
    for i in range(lo, hi, 8):
        _dots(X, i, hi, 0, p, v, s)
        for k in range(8):
            if i + k < hi:
                T[0, a, i + k] = t = s[k] + v[p]
                s[k] = t * weights[0, i + k]
                u[p] += s[k]
            else:
                s[k] = 0.0
        _add_rows(X, i, hi, 0, p, s, u)


@jit
def product_by_column(
    XT: Array, lo: int, hi: int, V: Array, weights: Array, T: Array, a: int, U: Array
) -> None:
    """As `product_by_row`, crossing each block of rows twice."""
    p = XT.shape[0]
    v, u, t, s = V[0], U[0], T[0, a], np.empty(8)
    height = max(512, _CACHED // p)
    weighted = np.empty(height)
    for j in range(p + 1):
        u[j] = 0.0
    for top in range(lo, hi, height):
        bottom = min(top + height, hi)
        for i in range(top, bottom):
            t[i] = v[p]
        for j in range(0, p, 8):
            for k in range(8):
                s[k] = v[j + k] if j + k < p else 0.0
            _add_rows(XT, j, p, top, bottom, s, t)
        for i in range(top, bottom):
            weighted[i - top] = t[i]
            t[i] *= weights[0, i]
            u[p] += t[i]
        for j in range((p - 1) // 8 * 8, -1, -8):  # backwards: the last columns are still cached
            _dots(XT, j, p, top, bottom, t, s)
            for k in range(min(8, p - j)):
                u[j + k] += s[k]
        for i in range(top, bottom):
            t[i] = weighted[i - top]


@jit
def sums_by_row(X: Array, lo: int, hi: int, V: Array, shift: Array, out: Array) -> None:
    """With D = X - shift, add V[0] @ D, V[1] @ D and V[0] @ D**2 to the rows of out."""
    for a in range(lo, hi, 4):
        b, c, d = min(a + 1, hi - 1), min(a + 2, hi - 1), min(a + 3, hi - 1)
        wa, wb, wc, wd = V[0, a], V[0, b] * (b > a), V[0, c] * (c > b), V[0, d] * (d > c)
        ya, yb, yc, yd = V[1, a], V[1, b] * (b > a), V[1, c] * (c > b), V[1, d] * (d > c)
        for j in range(X.shape[1]):
            s = shift[j]
            xa, xb, xc, xd = X[a, j] - s, X[b, j] - s, X[c, j] - s, X[d, j] - s
            za, zb, zc, zd = wa * xa, wb * xb, wc * xc, wd * xd
            out[0, j] += za + zb + zc + zd
            out[1, j] += ya * xa + yb * xb + yc * xc + yd * xd
            out[2, j] += za * xa + zb * xb + zc * xc + zd * xd


@jit
def sums_by_column(XT: Array, lo: int, hi: int, V: Array, shift: Array, out: Array) -> None:
    """As `sums_by_row`."""
    for j in range(XT.shape[0]):
        total = cross = squares = 0.0
        for i in range(np.uint64(lo), np.uint64(hi)):
            x = XT[j, i] - shift[j]
            total += V[0, i] * x
            cross += V[1, i] * x
            squares += V[0, i] * x * x
        out[0, j] += total
        out[1, j] += cross
        out[2, j] += squares


@jit
def take_by_row(X: Array, rows: Array, shift: Array, out: Array) -> None:
    """out[:, :p] = X[rows] - shift."""
    for i in range(len(rows)):
        row = rows[i]
        for j in range(X.shape[1]):
            out[i, j] = X[row, j] - shift[j]


@jit
def take_by_column(XT: Array, rows: Array, shift: Array, out: Array) -> None:
    """out[:p] = (X[rows] - shift).T."""
    for j in range(XT.shape[0]):
        s = shift[j]
        for i in range(len(rows)):
            out[j, i] = XT[j, np.uint64(rows[i])] - s


@jit
def median_of_three(X: Array) -> Array:
    """Of the first, middle and last rows."""
    n, p = X.shape
    median = np.empty(p)
    for j in range(p):
        a, b, c = float(X[0, j]), float(X[n // 2, j]), float(X[n - 1, j])
        median[j] = max(min(a, b), min(max(a, b), c))
    return median
