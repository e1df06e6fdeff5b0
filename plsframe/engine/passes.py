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
def _to_and_fro(lo: int, hi: int, step: int, turn: int) -> range:
    """Backwards on even turns, so that each pass starts on what the last left in cache."""
    if turn % 2:
        return range(lo, hi, step)
    return range(lo + (hi - lo - 1) // step * step, lo - 1, -step)


@inline
def _eight(i: int, gap: int, end: int) -> tuple[int, ...]:
    """Eight rows, `gap` apart, with the last before `end` standing in for any past it.

    Rows far apart make eight long streams, which memory serves faster than short neighbours.
    """
    z = end - 1
    return (
        i, min(i + gap, z), min(i + 2 * gap, z), min(i + 3 * gap, z),
        min(i + 4 * gap, z), min(i + 5 * gap, z), min(i + 6 * gap, z), min(i + 7 * gap, z),
    )  # fmt: skip


@inline
def _stretch(length: int) -> int:
    """How many rows of this length to read in one direction."""
    return 8 * (1 + _CACHED // (4 * length))


@inline
def _dots(M: Array, rows: tuple[int, ...], lo: int, hi: int, v: Array, out: Array) -> None:
    """out[k] = M[rows[k], lo:hi] @ v[lo:hi], for eight rows."""
    a, b, c, d, e, f, g, h = rows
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
def _add_rows(M: Array, rows: tuple[int, ...], lo: int, hi: int, s: Array, out: Array) -> None:
    """out[lo:hi] += s[k] * M[rows[k], lo:hi], for eight rows."""
    a, b, c, d, e, f, g, h = rows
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
    for top in _to_and_fro(lo, hi, _stretch(p), a):
        end = min(top + _stretch(p), hi)
        gap = (end - top + 7) // 8
        for i in range(top, top + gap):
            rows = _eight(i, gap, end)
            _dots(X, rows, 0, p, v, s)
            for k in range(8):
                if i + k * gap < end:
                    T[0, a, rows[k]] = t = s[k] + v[p]
                    s[k] = t * weights[0, rows[k]]
                    u[p] += s[k]
                else:
                    s[k] = 0.0
            _add_rows(X, rows, 0, p, s, u)


@jit
def add_columns(XT: Array, first: int, last: int, lo: int, hi: int, v: Array, t: Array) -> None:
    """t[lo:hi] += X[lo:hi, first:last] @ v[first:last]."""
    s, width = np.empty(8), _stretch(hi - lo)
    for left in range(first, last, width):
        end = min(left + width, last)
        gap = (end - left + 7) // 8
        for j in range(left, left + gap):
            for k in range(8):
                s[k] = v[j + k * gap] if j + k * gap < end else 0.0
            _add_rows(XT, _eight(j, gap, end), lo, hi, s, t)


@jit
def dot_columns(XT: Array, first: int, last: int, lo: int, hi: int, t: Array, u: Array) -> None:
    """u[first:last] += t[lo:hi] @ X[lo:hi, first:last]. It goes backwards."""
    s, width = np.empty(8), _stretch(hi - lo)
    for left in _to_and_fro(first, last, width, 0):
        end = min(left + width, last)
        gap = (end - left + 7) // 8
        for j in range(left, left + gap):
            _dots(XT, _eight(j, gap, end), lo, hi, t, s)
            for k in range(8):
                if j + k * gap < end:
                    u[j + k * gap] += s[k]


@jit
def product_by_column(
    XT: Array, lo: int, hi: int, V: Array, weights: Array, T: Array, a: int, U: Array
) -> None:
    """As `product_by_row`, crossing each block of rows twice."""
    p = XT.shape[0]
    u, t = U[0], T[0, a]
    height = max(512, _CACHED // p)
    scores = np.empty(height)
    for j in range(p + 1):
        u[j] = 0.0
    for top in _to_and_fro(lo, hi, height, a):
        bottom = min(top + height, hi)
        for i in range(top, bottom):
            t[i] = V[0, p]
        add_columns(XT, 0, p, top, bottom, V[0], t)
        for i in range(top, bottom):
            scores[i - top] = t[i]
            t[i] *= weights[0, i]
            u[p] += t[i]
        dot_columns(XT, 0, p, top, bottom, t, u)
        for i in range(top, bottom):
            t[i] = scores[i - top]


@inline
def _six(i: int, end: int) -> tuple[int, ...]:
    z = end - 1
    return i, min(i + 1, z), min(i + 2, z), min(i + 3, z), min(i + 4, z), min(i + 5, z)


@inline
def _dots_of_two(X: Array, i: int, end: int, V: Array, m: int, n: int, S: Array) -> None:
    """S[0] and S[1] = X[i : i + 6] @ V[m] and V[n]: twelve sums for eight loads."""
    a, b, c, d, e, f = _six(i, end)
    ma = mb = mc = md = me = mf = na = nb = nc = nd = ne = nf = 0.0
    for j in range(X.shape[1]):
        v, w = V[m, j], V[n, j]
        ma, na = ma + X[a, j] * v, na + X[a, j] * w
        mb, nb = mb + X[b, j] * v, nb + X[b, j] * w
        mc, nc = mc + X[c, j] * v, nc + X[c, j] * w
        md, nd = md + X[d, j] * v, nd + X[d, j] * w
        me, ne = me + X[e, j] * v, ne + X[e, j] * w
        mf, nf = mf + X[f, j] * v, nf + X[f, j] * w
    S[0, 0], S[0, 1], S[0, 2], S[0, 3], S[0, 4], S[0, 5] = ma, mb, mc, md, me, mf
    S[1, 0], S[1, 1], S[1, 2], S[1, 3], S[1, 4], S[1, 5] = na, nb, nc, nd, ne, nf


@inline
def _add_rows_to_two(X: Array, i: int, end: int, S: Array, U: Array, m: int, n: int) -> None:
    """U[m] and U[n] += S[0] and S[1] @ X[i : i + 6]."""
    a, b, c, d, e, f = _six(i, end)
    ma, mb, mc, md, me, mf = S[0, 0], S[0, 1], S[0, 2], S[0, 3], S[0, 4], S[0, 5]
    na, nb, nc, nd, ne, nf = S[1, 0], S[1, 1], S[1, 2], S[1, 3], S[1, 4], S[1, 5]
    for j in range(X.shape[1]):
        xa, xb, xc, xd, xe, xf = X[a, j], X[b, j], X[c, j], X[d, j], X[e, j], X[f, j]
        U[m, j] += xa * ma + xb * mb + xc * mc + xd * md + xe * me + xf * mf
        U[n, j] += xa * na + xb * nb + xc * nc + xd * nd + xe * ne + xf * nf


@jit
def products_by_row(
    X: Array, lo: int, hi: int, V: Array, weights: Array, T: Array, a: int, U: Array
) -> None:
    """As `product_by_row` for a few fits, two at a time. U has a spare last row for an odd one.

    For so few, BLAS spends as long rearranging X as multiplying it.
    """
    B, p, S = len(V), X.shape[1], np.empty((2, 6))
    for m in range(len(U)):
        for j in range(p + 1):
            U[m, j] = 0.0
    for top in _to_and_fro(lo, hi, 12, a):
        for m in range(0, B, 2):
            for i in range(top, min(top + 12, hi), 6):
                _dots_of_two(X, i, hi, V, m, min(m + 1, B - 1), S)
                for b in range(m, min(m + 2, B)):
                    for k in range(6):
                        if i + k < hi:
                            T[b, a, i + k] = t = S[b - m, k] + V[b, p]
                            S[b - m, k] = t * weights[b, i + k]
                            U[b, p] += S[b - m, k]
                        else:
                            S[b - m, k] = 0.0
                _add_rows_to_two(X, i, hi, S, U, m, m + 1)


@jit
def sums_by_row(X: Array, lo: int, hi: int, V: Array, shift: Array, out: Array) -> None:
    """With D = X - shift, add V[0] @ D, V[1] @ D and V[0] @ D**2 to the rows of out."""
    gap = (hi - lo + 3) // 4
    for i in range(lo, lo + gap):
        a, b, c, d, _, _, _, _ = _eight(i, gap, hi)
        has_b, has_c, has_d = i + gap < hi, i + 2 * gap < hi, i + 3 * gap < hi
        wa, wb, wc, wd = V[0, a], V[0, b] * has_b, V[0, c] * has_c, V[0, d] * has_d
        ya, yb, yc, yd = V[1, a], V[1, b] * has_b, V[1, c] * has_c, V[1, d] * has_d
        for j in range(X.shape[1]):
            s = shift[j]
            xa, xb, xc, xd = X[a, j] - s, X[b, j] - s, X[c, j] - s, X[d, j] - s
            za, zb, zc, zd = wa * xa, wb * xb, wc * xc, wd * xd
            out[0, j] += za + zb + zc + zd
            out[1, j] += ya * xa + yb * xb + yc * xc + yd * xd
            out[2, j] += za * xa + zb * xb + zc * xc + zd * xd


@jit
def sums_by_column(XT: Array, lo: int, hi: int, V: Array, shift: Array, out: Array) -> None:
    """As `sums_by_row`, but lo..hi are columns."""
    for j in range(lo, hi):
        total = cross = squares = 0.0
        for i in range(XT.shape[1]):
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
        a, b, c = np.float64(X[0, j]), np.float64(X[n // 2, j]), np.float64(X[n - 1, j])
        median[j] = max(min(a, b), min(max(a, b), c))
    return median
