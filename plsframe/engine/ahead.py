"""One sweep a component in Fortran order too, for one response and an exact solver.

The next weight is then the next Z, which is z - c X't. The number c is known before the sweep, so
each column's entry is known as soon as that column has been measured. The same sweep adds up X
times this guess, which gives the next scores if the solver agrees.
"""

from collections.abc import Callable

import numpy as np

from plsframe.compiling import jit
from plsframe.engine.steps import GAIN, OFFSET, SCALE
from plsframe.engine.sweeps import FACTOR, GIVEN, MEASURE, TURN, ByColumns
from plsframe.protocols import Array, Progress

_AGREEMENT = 1e-12  # as near as the iterative solvers come to their own answers
_MISSES = 2  # in a row, after which guessing is not worth its cost


class Ahead:
    """Stands in for the loop's `solve` and `multiply`."""

    def __init__(
        self, columns: ByColumns, solve: Callable[[Array], Array], found: Progress, facts: Array
    ) -> None:
        self.columns, self.solver, self.found, self.facts = columns, solve, found, facts[:, 0]
        self.guess = np.empty(found.Z.shape[::2])
        self.guessed, self.agreed, self.misses = False, False, 0

    def solve(self, S: Array) -> Array:
        w, self.agreed = self.solver(S), False
        if self.guessed:
            self.agreed = _agree(w[0], self.columns.V[0], self.facts, self.guess[0], self.columns.sums[0])
            self.misses = 0 if self.agreed else self.misses + 1
        return self.guess if self.agreed else w

    def multiply(self, a: int) -> Array:
        columns, found = self.columns, self.found
        if self.agreed:
            T, weights = columns.T[0], columns.weights[0]
            _recall(columns.sums[0], self.guess[0], found.W[0, a], T, found.tt[0], a, weights)
            columns.V[0, -1] = 0.0
            columns.weigh(a)
        else:
            columns.score(a)
        self.guessed = a + 1 < len(found.tt[0]) and self.misses < _MISSES
        if self.guessed:
            _prepare(
                found.Z[0, 0], found.R[0, a], columns.T[0, a], columns.weighted[0], self.facts,
                columns.factors[0], columns.V[0],
            )  # fmt: skip
        columns.sweep(MEASURE + (FACTOR + GIVEN) * self.guessed + TURN * (a + 1))
        return columns.U


@jit
def _prepare(
    z: Array, r: Array, t: Array, weighted: Array, facts: Array, factors: Array, given: Array
) -> None:
    """The next z in raw units, column by column, is given + factor * (the column @ weighted)."""
    zr = size = total = 0.0
    for j in range(len(z)):
        zr += z[j] * r[j]
    for i in range(len(t)):
        size += t[i] * weighted[i]
        total += weighted[i]
    c = zr / size if size > 0 else 0.0
    for j in range(len(z)):
        gain = facts[GAIN, j]
        factors[j] = -c * gain * gain
        given[j] = z[j] * gain - factors[j] * facts[OFFSET, j] * total


@jit
def _agree(w: Array, raw: Array, facts: Array, guess: Array, sums: Array) -> bool:
    """Bring the guess to scaled units, and centre its scores. Says if w points the same way."""
    gg = wg = ww = offset = 0.0
    for j in range(len(w)):
        guess[j] = raw[j] * facts[SCALE, j]
        gg, wg, ww = gg + guess[j] ** 2, wg + w[j] * guess[j], ww + w[j] ** 2
        offset += raw[j] * facts[OFFSET, j]
    for i in range(len(sums)):
        sums[i] -= offset
    apart, factor = 0.0, wg / gg
    for j in range(len(w)):
        apart += (w[j] - factor * guess[j]) ** 2
    return apart < _AGREEMENT**2 * ww


@jit
def _recall(t: Array, guess: Array, w: Array, T: Array, tt: Array, a: int, weights: Array) -> None:
    """Turn the guess's scores t into X r: scaled as w is, and square to the earlier ones."""
    ww = wg = 0.0
    for j in range(len(w)):
        ww, wg = ww + w[j] ** 2, wg + w[j] * guess[j]
    for i in range(len(weights)):
        t[i] *= ww / wg
        T[a, i] = t[i] * weights[i]
    for k in range(a):
        overlap = 0.0
        for i in range(len(weights)):
            overlap += T[k, i] * T[a, i]
        overlap /= tt[k]
        for i in range(len(weights)):
            t[i] -= overlap * T[k, i]
