"""Products of a matrix with itself, where it is too narrow for BLAS to do them well."""

import numpy as np

from plsframe.compiling import helper, jit
from plsframe.engine import threads
from plsframe.engine.dense import total
from plsframe.engine.passes import take
from plsframe.engine.products import DEPTH, SPAN, combine, project
from plsframe.engine.tiles import loose
from plsframe.errors import InputError
from plsframe.protocols import Array

NARROW = 256  # the order of a product, up to which these kernels beat BLAS


def gram(S: Array) -> Array:
    """``S @ S.mT`` for a batch S (B, q, p), faster than NumPy's and on the fit's threads."""
    if (S := np.ascontiguousarray(S, dtype=float)).ndim != 3:
        raise InputError(f"gram takes a batch of shape (B, q, p), not {S.shape}")
    B, q, p = S.shape
    if q > NARROW:
        return S @ S.mT
    return total(threads.over_rows(lambda lo, hi: _of_columns(S, lo, hi), p, B * q * q // 8))


@jit
def _of_columns(S: Array, lo: int, hi: int) -> Array:
    B, q, _ = S.shape
    M = np.zeros((B, q, q))
    for b in range(B):
        for left in range(lo, hi, SPAN):
            _add_lines(S[b, :, left : min(left + SPAN, hi)], M[b])
        _mirror(M[b])
    return M


@jit
def complete(D: Array, Y: Array, rows: Array, shift: Array, weights: Array) -> None:
    """Fill in D = [X, 1, Y][rows] - shift after X's part. Multiply it by sqrt(weights), if any."""
    p = D.shape[1] - Y.shape[1] - 1
    for i in range(len(rows)):
        row = np.uint64(rows[i])
        D[i, p] = 1.0
        for k in range(Y.shape[1]):
            D[i, np.uint64(p + 1 + k)] = Y[row, k] - shift[np.uint64(p + 1 + k)]
        if len(weights):
            root = np.sqrt(weights[row])
            for j in range(D.shape[1]):
                D[i, j] *= root


@jit
def add_moments(
    M: Array, by_row: bool, Y: Array, rows: Array, shift: Array, weights: Array, out: Array
) -> None:
    """out += D'D, for the D of `complete` and the M of `passes`."""
    d, height = len(out), DEPTH if by_row else SPAN // 2
    cache = np.empty((height, (d + 3) // 4 * 4) if by_row else (d, height))
    for top in range(0, len(rows), height):
        block = rows[top : top + height]
        take(M, by_row, block, slice(0, d - 1 - Y.shape[1]), shift, cache)
        lines = cache[: len(block), :d] if by_row else cache[:, : len(block)]
        complete(lines if by_row else lines.T, Y, block, shift, weights)
        if by_row:
            _add_cells(lines, out)
        else:
            _add_lines(lines, out)
    _mirror(out)


@helper
def _add_lines(L: Array, out: Array) -> None:
    """Add L L' to out, on and above its diagonal. Below, out is spoilt."""
    for left in range(0, len(L), 4):
        project(loose(L[: left + 4]), loose(L[left : left + 4]), out[:, left:])


@helper
def _add_cells(L: Array, out: Array) -> None:
    """Likewise L'L. The strip that is short of twelve columns comes first, where it is shortest."""
    for right in range(L.shape[1], 0, -12):
        left = max(right - 12, 0)
        combine(loose(L[:, :right].T), loose(L[:, left:right]), out[:, left:])


@helper
def _mirror(M: Array) -> None:
    for i in range(len(M)):
        for j in range(i):
            M[i, j] = M[j, i]
