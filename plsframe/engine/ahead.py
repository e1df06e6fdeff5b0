"""One sweep a component in Fortran order too, for one response and an exact solver.

The next weight is then the next Z, which is z - c X't. The number c is known before the sweep, so
each column's entry is known as soon as that column has been measured. The same sweep adds up X
times this guess, and if the solver agrees with it, that gives the next scores.
"""

from collections.abc import Callable

import numpy as np

from plsframe.compiling import jit
from plsframe.engine.products import add_earlier
from plsframe.engine.steps import GAIN, OFFSET, REACH, SCALE
from plsframe.engine.sweeps import FACTOR, GIVEN, MEASURE, TURN, ByColumns
from plsframe.protocols import Array, Progress

_AGREEMENT = 1e-12  # as near as the iterative solvers come to their own answers
_LOSS = 16  # times the rounding of a sweep of their own, that recalled scores may have
_MISSES = 2  # in a row, after which guessing is not worth its cost


class Ahead:
    """Stands in for the `solve` and `multiply` of a batch of one."""

    def __init__(
        self,
        columns: ByColumns,
        solve: Callable[[Array], Array],
        found: Progress,
        facts: Array,
        overlaps: Array,
    ) -> None:
        self.columns, self._solve, self.found = columns, solve, found
        self.facts, self.overlaps = facts, overlaps
        self.guess, self.rounding = np.empty(found.Z.shape[::2]), np.empty(found.tt.shape[1])
        self.guessed, self.agreed, self.misses = False, False, 0

    def solve(self, S: Array) -> Array:
        w, columns = self._solve(S), self.columns
        self.agreed = self.guessed and _agree(w, columns.V, self.facts, self.guess, columns.sums)
        self.misses = 0 if self.agreed else self.misses + self.guessed
        return self.guess if self.agreed else w

    def multiply(self, a: int) -> Array:
        columns, found = self.columns, self.found
        if _track(self.agreed, found.W, found.R, a, self.overlaps, self.facts, self.rounding):
            _recall(self.guess, found.W, a, self.overlaps, columns.T, columns.sums, columns.V)
        else:
            columns.sweep(GIVEN + TURN * (a + 1))
        columns.weigh(a)
        self.guessed = a + 1 < found.tt.shape[1] and self.misses < _MISSES
        if self.guessed:
            T, weighted = columns.T, columns.weighted
            _prepare(found.Z, found.R, a, T, weighted, self.facts, columns.factors, columns.V)
        columns.sweep((MEASURE + FACTOR + GIVEN if self.guessed else MEASURE) + TURN * a)
        return columns.U


@jit
def _prepare(
    Z: Array, R: Array, a: int, T: Array, weighted: Array, facts: Array, factors: Array, V: Array
) -> None:
    """In raw units, each column's next z is its entry in V + factor * (column @ weighted)."""
    zr = size = total = 0.0
    for j in range(Z.shape[2]):
        zr += Z[0, 0, j] * R[0, a, j]
    for i in range(T.shape[2]):
        size += T[0, a, i] * weighted[0, i]
        total += weighted[0, i]
    c = zr / size if size > 0 else 0.0
    for j in range(Z.shape[2]):
        gain = facts[GAIN, 0, j]
        factors[0, j] = -c * gain * gain
        V[0, j] = Z[0, 0, j] * gain - factors[0, j] * facts[OFFSET, 0, j] * total


@jit
def _agree(w: Array, V: Array, facts: Array, guess: Array, sums: Array) -> bool:
    """Bring the guess in V to scaled units, and centre its scores. Says if w points that way."""
    gg = wg = ww = offset = apart = 0.0
    for j in range(w.shape[1]):
        guess[0, j] = g = V[0, j] * facts[SCALE, 0, j]
        gg, wg, ww = gg + g * g, wg + w[0, j] * g, ww + w[0, j] ** 2
        offset += V[0, j] * facts[OFFSET, 0, j]
    for i in range(sums.shape[1]):
        sums[0, i] -= offset
    factor = wg / gg
    for j in range(w.shape[1]):
        apart += (w[0, j] - factor * guess[0, j]) ** 2
    return apart < _AGREEMENT**2 * ww < np.inf


@jit
def _track(
    agreed: bool, W: Array, R: Array, a: int, overlaps: Array, facts: Array, rounding: Array
) -> bool:
    """Whether to use the guess's scores. Notes the squared size of the rounding in what is used.

    They would inherit that of the earlier scores, which can be large if the columns' sizes differ.
    """
    recalled = direct = 0.0
    for j in range(W.shape[2]):
        recalled += (W[0, a, j] * facts[REACH, 0, j]) ** 2
        direct += (R[0, a, j] * facts[REACH, 0, j]) ** 2
    for i in range(a):
        recalled += overlaps[0, i] ** 2 * rounding[i]
    usable = agreed and recalled < _LOSS**2 * direct
    rounding[a] = recalled if usable else direct
    return usable


@jit
def _recall(
    guess: Array, W: Array, a: int, overlaps: Array, T: Array, sums: Array, V: Array
) -> None:
    """Turn the guess's scores into X r, by the steps that turned the guess into r."""
    wg = 0.0
    for j in range(guess.shape[1]):
        wg += W[0, a, j] * guess[0, j]
    factor = 1 / wg
    for i in range(sums.shape[1]):
        sums[0, i] *= factor
    add_earlier(overlaps, T[0], a, sums, 0)
    V[0, -1] = 0.0  # they are centred already
