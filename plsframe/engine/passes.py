"""Jitted passes over a dense X less a shift, which is never copied whole.

M is X if `by_row`, and else X.T of a Fortran-ordered one. Sums are in float64 whatever X holds.
Indices are unsigned where the test for a negative one would stop a loop from vectorising.
"""

import numpy as np

from plsframe.compiling import jit
from plsframe.engine.products import DEPTH, SPAN, combine, four, project
from plsframe.engine.tiles import loose
from plsframe.protocols import Array


@jit
def sums_by_row(X: Array, lo: int, hi: int, V: Array, shift: Array, out: Array) -> None:
    """With D = X - shift, add V[0] @ D, V[1] @ D and V[0] @ D**2 to the rows of out."""
    gap = (hi - lo + 3) // 4
    for i in range(lo, lo + gap):
        a, b, c, d = four(i, gap, hi)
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
def take(M: Array, by_row: bool, rows: Array, columns: slice, shift: Array, out: Array) -> None:
    """Put X[rows, columns] - shift[columns] at the start of out, in the order of M."""
    first, last = columns.start, columns.stop
    if by_row:
        for i in range(len(rows)):
            row = rows[i]
            for j in range(last - first):
                out[i, j] = M[row, np.uint64(first + j)] - shift[np.uint64(first + j)]
        return
    jumps = 0
    for i in range(len(rows) - 1):
        jumps += rows[i + 1] != rows[i] + 1
    for j in range(last - first):
        column, s = first + j, shift[first + j]
        if jumps:
            for i in range(len(rows)):
                out[j, i] = M[column, np.uint64(rows[i])] - s
        elif len(rows):
            top = rows[0]
            for i in range(len(rows)):
                out[j, i] = M[column, np.uint64(top + i)] - s


@jit
def multiply(
    M: Array,
    by_row: bool,
    rows: Array,
    shift: Array,
    V: Array,
    W: Array,
    over_rows: bool,
    part: tuple[int, int, int, int],
    out: Array,
) -> None:
    """With D = X[rows] - shift, out is V @ D above W @ D**2 if `over_rows`, and else V @ D.T.

    Only a part of D counts, and is written for: its rows lo..hi and columns first..last.
    """
    lo, hi, first, last = part
    height, width = (DEPTH, SPAN) if by_row else (SPAN, DEPTH)
    cache = np.empty((DEPTH, min(SPAN, (last - first if by_row else hi - lo) + 3) // 4 * 4))
    for top in range(lo, hi, height):
        for left in range(first, last, width):
            down, along = slice(top, min(top + height, hi)), slice(left, min(left + width, last))
            take(M, by_row, rows[down], along, shift, cache)
            m, k = down.stop - top, along.stop - left
            D = cache[:m, :k] if by_row else cache[:k, :m]
            summed, kept = (down, along) if over_rows else (along, down)
            if summed.start == (lo if over_rows else first):  # the first block to add to these
                for b in range(len(out)):
                    for j in range(np.uint64(kept.start), np.uint64(kept.stop)):
                        out[b, j] = 0.0
            for squared in range(2 if len(W) else 1):
                vectors, sums = V[:, summed], out[:, kept]
                if squared:
                    vectors, sums = W[:, summed], out[len(V) :, kept]
                    for i in range(len(D)):
                        for j in range(D.shape[1]):
                            cache[i, j] *= cache[i, j]
                if over_rows == by_row:
                    combine(loose(vectors), loose(D), sums)
                else:
                    project(loose(vectors), loose(D), sums)


@jit
def times_lines(V: Array, M: Array) -> Array:
    """V @ M.T."""
    out = np.zeros((len(V), len(M)))
    project(loose(V), loose(M), out[:, : len(M)])
    return out


@jit
def distances(E: Array, by_row: bool, gain: Array, R: Array, P: Array) -> tuple[Array, Array]:
    """As `Fit.distances`, with the scores (A, rows), for centred rows E, which it spoils."""
    m = E.shape[0 if by_row else 1]
    T, q = np.zeros((len(R), m)), np.zeros(m)
    for i in range(E.shape[0]):
        for j in range(E.shape[1]):
            E[i, j] *= gain[j if by_row else i]
    if by_row:
        project(loose(R), loose(E), T[:, :m])
    else:
        combine(loose(R), loose(E), T[:, :m])
    minus = np.empty_like(T)
    for a in range(len(T)):
        for i in range(m):
            minus[a, i] = -T[a, i]
    left, right = (loose(minus.T), loose(P)) if by_row else (loose(P.T), loose(minus))
    combine(left, right, E[:, : E.shape[1]])
    for i in range(E.shape[0]):
        if by_row:
            total = 0.0
            for j in range(E.shape[1]):
                total += E[i, j] ** 2
            q[i] = total
        else:
            for j in range(m):
                q[j] += E[i, j] ** 2
    return T, q


@jit
def median_of_three(X: Array) -> Array:
    """Of the first, middle and last rows."""
    n, p = X.shape
    median = np.empty(p)
    for j in range(p):
        a, b, c = np.float64(X[0, j]), np.float64(X[n // 2, j]), np.float64(X[n - 1, j])
        median[j] = max(min(a, b), min(max(a, b), c))
    return median
