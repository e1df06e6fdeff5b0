"""Jitted products of a few vectors with the lines of a matrix, where they lie.

A line is a row of M, contiguous in memory and of any real dtype; sums are in float64. With so few
vectors, BLAS spends as long rearranging M as multiplying it.

Callers of `project` and `combine` pass `loose` arrays and a slice of `out`, so that each is
compiled for one layout only.
"""

from typing import Any

from plsframe.compiling import helper, inline
from plsframe.engine.tiles import across, down, load, repeat, store, turn, zeros
from plsframe.protocols import Array

DEPTH = 64  # lines, and
SPAN = 480  # cells of each, that stay in a core's own cache while all the vectors meet them


@inline
def four(i: int, gap: int, end: int) -> tuple[int, ...]:
    """Indices `gap` apart, with the last before `end` standing in for any past it."""
    return i, min(i + gap, end - 1), min(i + 2 * gap, end - 1), min(i + 3 * gap, end - 1)


@inline
def dot_lines(V: Array, vectors: Any, M: Array, lines: Any, lo: int, hi: int) -> Any:
    """The tile of M[line, lo:hi] @ V[vector, lo:hi], with four lines to a register."""
    sums, edge = zeros(lines, vectors), hi - (hi - lo) % 4
    for j in range(lo, edge, 4):
        sums += load(M, lines, j, None) * turn(load(V, vectors, j, None))
    if edge < hi:
        sums += load(M, lines, edge, hi - edge) * turn(load(V, vectors, edge, hi - edge))
    return across(sums)


@inline
def add_lines(factors: Any, M: Array, lines: Any, out: Array, b: int) -> None:
    """out[b] += each of some lines, times its entry in a column of factors."""
    edge, rest = M.shape[1] - M.shape[1] % 4, M.shape[1] % 4
    for j in range(0, edge, 4):
        _add(out, b, j, None, down(load(M, lines, j, None) * factors))
    if rest:
        _add(out, b, edge, rest, down(load(M, lines, edge, rest) * factors))


@inline
def add_earlier(factors: Array, M: Array, count: int, out: Array, b: int) -> None:
    """out[b] += factors[0, :count] @ M[:count]. Zeros must fill the factors to a multiple of 4."""
    for i in range(0, count, 4):
        add_lines(turn(repeat(factors, 0, (i, i + 1, i + 2, i + 3))), M, four(i, 1, count), out, b)


@inline
def _add(out: Array, rows: Any, columns: Any, count: int | None, tile: Any) -> None:
    store(out, rows, columns, count, load(out, rows, columns, count) + tile)


@inline
def _project(V: Array, vectors: Any, M: Array, i: int, lo: int, hi: int, out: Array) -> None:
    sums = turn(dot_lines(V, vectors, M, four(i, 1, len(M)), lo, hi))
    if i + 4 <= len(M):
        _add(out, vectors, i, None, sums)
    else:
        _add(out, vectors, i, len(M) - i, sums)


@helper
def project(V: Array, M: Array, out: Array) -> None:
    """out += V @ M.T. Three vectors meet four lines: twelve sums for seven loads."""
    B, (lines, length) = len(V), M.shape
    for lo in range(0, length, SPAN):
        hi = min(lo + SPAN, length)
        for i in range(0, lines, 4):
            b = 0
            while B - b > 2 and B - b != 4:
                _project(V, (b, b + 1, b + 2), M, i, lo, hi, out)
                b += 3
            while b < B:
                _project(V, (b, min(b + 1, B - 1)), M, i, lo, hi, out)
                b += 2


@inline
def _combine(
    S: Array, vectors: Any, M: Array, lo: int, hi: int, columns: Any, count: int | None, out: Array
) -> None:
    sums = zeros(vectors, columns)
    for i in range(lo, hi):
        sums += repeat(S, vectors, i) * load(M, i, columns, count)
    _add(out, vectors, columns, count, sums)


@helper
def combine(S: Array, M: Array, out: Array) -> None:
    """out += S @ M. Four vectors meet twelve cells of each line. S may have any strides."""
    B, (lines, length) = len(S), M.shape
    edge, most = length - length % 12, (B + 1) // 4 * 4
    for lo in range(0, lines, DEPTH):
        hi = min(lo + DEPTH, lines)
        for j in range(0, edge, 12):
            for b in range(0, most, 4):
                _combine(S, four(b, 1, B), M, lo, hi, (j, j + 4, j + 8), None, out)
            if most < B:
                _combine(S, (most, B - 1), M, lo, hi, (j, j + 4, j + 8), None, out)
        for j in range(edge, length, 4):
            for b in range(0, B, 4):
                _combine(S, four(b, 1, B), M, lo, hi, j, length - j, out)
