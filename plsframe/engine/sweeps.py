"""The pass over a dense X that each component takes, for one fit or a few in lockstep.

It goes line by line, which is by row in C order and by column in Fortran order. While a line m is
in cache, it is both measured and added up:

    d = [m, 1] @ v,    s = factor * d + given,    u += s * [m, 1]
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from plsframe.compiling import inline, jit
from plsframe.engine import threads
from plsframe.engine.crew import HI, LO, ORDER, crew, next_share
from plsframe.engine.matrix import Multiplier
from plsframe.engine.products import add_lines, combine, dot_lines, four, project
from plsframe.engine.tiles import loose, repeat, store, turn
from plsframe.protocols import Array

# An order is the sum of what to do, and of TURN times the sweep's number.
MEASURE = 1  # store d
FACTOR = 2  # s includes factor * d
GIVEN = 4  # s includes `given`, which it then replaces
TURN = 8

_CACHED = 40_000  # elements of X that stay in a core's own cache
_BLOCK = 24  # lines that several fits meet together
_WORTH_A_HELPER = 50_000  # elements of X


def multiplier(X: Array, weights: Array, V: Array, T: Array) -> Multiplier:
    """See `Matrix.multiplier`. In C order d is the score, and one sweep does it all."""
    if X.strides[1] != X.itemsize and X.shape[1] > 1:
        return ByColumns(X.T, weights, V, T)
    sweep, U = _sweeper(X, V, weights, weights, T)

    def multiply(a: int) -> Array:
        sweep(MEASURE + FACTOR + TURN * a)
        return U

    return multiply


class ByColumns:
    """For Fortran order: one sweep adds up the scores, and another measures X't."""

    def __init__(self, XT: Array, weights: Array, V: Array, T: Array) -> None:
        B, n = weights.shape
        self.weights, self.V, self.T = weights, V, T
        self.weighted, self.U, self.factors = np.zeros((B, n + 1)), np.empty_like(V), V.copy()
        self.sweep, self.sums = _sweeper(XT, self.weighted, self.factors, V, self.U[:, None])

    def __call__(self, a: int) -> Array:
        self.sweep(GIVEN)
        self.weigh(a)
        self.sweep(MEASURE + TURN)
        return self.U

    def weigh(self, a: int) -> None:
        _weigh(self.sums, self.V, self.weights, self.T, a, self.weighted, self.U)


@jit
def _weigh(
    sums: Array, V: Array, weights: Array, T: Array, a: int, weighted: Array, U: Array
) -> None:
    """From X v, store the scores, the same times the weights, and the total of those."""
    B, n = weights.shape
    for b in range(B):
        constant, total = V[b, -1], 0.0
        for i in range(n):
            T[b, a, i] = t = sums[b, i] + constant
            weighted[b, i] = t * weights[b, i]
            total += weighted[b, i]
        U[b, -1] = total


def _sweeper(
    M: Array, V: Array, factors: Array, given: Array, D: Array
) -> tuple[Callable[[int], None], Array]:
    """A function of the order, and the u (B, length + 1) that it fills.

    D (B, turns, lines) receives d. With room for one turn only, that place serves all.
    """
    B, (lines, length) = len(V), M.shape
    work = lines * (B + 1) // 2  # each helper costs the time of handing over its V and u, too
    count = max(1, min(threads.available(), work * length // _WORTH_A_HELPER, work // (24 * B)))
    parts = np.empty((count, B, length + 1))
    kernel = partial(_of_one if B == 1 else _of_several, M, V, factors, given, D, parts)
    return crew(kernel, count, lines), parts[0]


@inline
def _to_and_fro(lo: int, hi: int, step: int, turn: int) -> range:
    """Backwards on even turns, so that each sweep starts on what the last left in cache."""
    if turn % 2:
        return range(lo, hi, step)
    return range(lo + (hi - lo - 1) // step * step, lo - 1, -step)


@inline
def _clear(U: Array) -> None:
    for b in range(len(U)):
        for j in range(U.shape[1]):
            U[b, j] = 0.0


@inline
def _gather(parts: Array) -> None:
    for share in range(1, len(parts)):
        for b in range(parts.shape[1]):
            for j in range(parts.shape[2]):
                parts[0, b, j] += parts[share, b, j]


@inline
def _between(
    order: int,
    S: Array,
    b: int,
    top: int,
    gap: int,
    count: int,
    constant: float,
    factors: Array,
    given: Array,
    D: Array,
) -> float:
    """Turn some lines' products in S[b] into their d, and then into their s. Gives the sum."""
    at, total = np.uint64(order // TURN if D.shape[1] > 1 else 0), 0.0
    for k in range(count):
        line, s = np.uint64(top + k * gap), 0.0
        if order & MEASURE:
            D[b, at, line] = d = S[b, k] + constant
            s = factors[b, line] * d if order & FACTOR else 0.0
        if order & GIVEN:
            given[b, line] = s = s + given[b, line]
        S[b, k] = s
        total += s
    return total


@jit
def _of_one(
    M: Array,
    V: Array,
    factors: Array,
    given: Array,
    D: Array,
    parts: Array,
    board: Array,
    me: int,
    order: int,
) -> None:
    """Eight lines at a time. Far apart, they make long streams, which memory serves fastest."""
    length, S, share = M.shape[1], np.zeros((1, 8)), -1
    stretch = 8 * (1 + _CACHED // (4 * length))
    while True:
        share = next_share(board, me, order, share)
        if share < 0:
            break
        lo, hi, order, U = board[share, LO], board[share, HI], board[share, ORDER], parts[share]
        constant, total = V[0, length], 0.0
        _clear(U)
        for top in _to_and_fro(lo, hi, stretch, order // TURN):
            end = min(top + stretch, hi)
            gap = (end - top + 7) // 8
            for i in range(top, top + gap):
                lines = four(i, gap, end) + four(min(i + 4 * gap, end - 1), gap, end)
                if order & MEASURE:
                    store(S, 0, (0, 4), None, dot_lines(V, 0, M, lines, 0, length))
                if i + 7 * gap < end:
                    total += _between(order, S, 0, i, gap, 8, constant, factors, given, D)
                else:
                    count = (end - i + gap - 1) // gap
                    total += _between(order, S, 0, i, gap, count, constant, factors, given, D)
                    for k in range(count, 8):
                        S[0, k] = 0.0
                if order & (FACTOR + GIVEN):
                    add_lines(turn(repeat(S, 0, (0, 1, 2, 3, 4, 5, 6, 7))), M, lines, U, 0)
        U[0, length] = total
    if me == 0:
        _gather(parts)


@jit
def _of_several(
    M: Array,
    V: Array,
    factors: Array,
    given: Array,
    D: Array,
    parts: Array,
    board: Array,
    me: int,
    order: int,
) -> None:
    B, length = len(V), M.shape[1]
    S, share = np.empty((B, _BLOCK)), -1
    while True:
        share = next_share(board, me, order, share)
        if share < 0:
            break
        lo, hi, order, U = board[share, LO], board[share, HI], board[share, ORDER], parts[share]
        _clear(U)
        for top in _to_and_fro(lo, hi, _BLOCK, order // TURN):
            block = loose(M[top : min(top + _BLOCK, hi)])
            _clear(S)
            if order & MEASURE:
                project(loose(V), block, S[:, :_BLOCK])
            for b in range(B):
                U[b, length] += _between(
                    order, S, b, top, 1, len(block), V[b, length], factors, given, D
                )
            if order & (FACTOR + GIVEN):
                combine(loose(S), block, U[:, :length])
    if me == 0:
        _gather(parts)
