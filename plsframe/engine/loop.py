"""The component loop. Every cross-product fit goes through it, as one of a batch."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from plsframe.engine import steps
from plsframe.engine.ahead import Ahead
from plsframe.engine.operators import Operator
from plsframe.engine.problem import Method, OutOfRange
from plsframe.engine.steps import CENTRE, GAIN, GOING, OFFSET, SCALE, SQUARES, STALE
from plsframe.engine.sweeps import ByColumns
from plsframe.fit import Fit
from plsframe.protocols import Array, Progress, YSide


@dataclass
class Fits:
    """A finished batch."""

    count: Array
    facts: Array
    found: Progress
    ss: Array  # (B, A + 1, q)
    status: Array

    def member(self, b: int) -> Fit:
        found, facts = self.found, self.facts[:, b]
        a, p = len(found.tt[b].nonzero()[0]), found.Z.shape[2]
        side = found.y_side and YSide(*(part[b, :a] for part in vars(found.y_side).values()))
        return Fit(
            float(self.count[b]),
            *(facts[CENTRE, :p], facts[SCALE, :p], facts[CENTRE, p:], facts[SCALE, p:]),
            *(found.W[b, :a], found.R[b, :a], found.P[b, :a], found.C[b, :a], found.tt[b, :a]),
            *(facts[SQUARES, :p], self.ss[b, : a + 1]),
            y_side=side,
        )


def run(operator: Operator, method: Method, A: int, unit: Array | None) -> tuple[Fits, Array]:
    """Fit up to A components. Gives the fits, and the operator's scores (B, A, rows)."""
    B, q, p = operator.cross.shape
    # In one block, which malloc keeps for the next batch instead of paying to map it again.
    block, cut = np.empty(B * (3 * A * p + steps.FACTS * (p + q))), 3 * B * A * p
    basis, facts = block[:cut].reshape(3, B, A, p), block[cut:].reshape(steps.FACTS, B, p + q)
    basis.view(np.uint8).fill(0)  # as bytes, it is a memset
    Z, ss = np.empty((B, q, p)), np.empty((B, A + 1, q))
    C, tt, overlaps = np.zeros((B, A, q)), np.zeros((B, A)), np.empty((B, A + 3))
    V, T, status = np.empty((B, p + 1)), np.empty((B, A, operator.rows)), np.empty(B, np.int64)

    state = steps.standardise(
        operator.count, operator.x_sums, operator.y_sums, operator.cross,
        method.center, method.x_power, method.y_power, operator.near, operator.eps,
        facts, Z, ss, status,
    )  # fmt: skip
    if state & steps.OUT_OF_RANGE and unit is None:
        raise OutOfRange
    found = Progress(Z, basis[0], basis[1], basis[2], C, tt, lambda: _y_gram(operator, facts))
    multiply = operator.multiplier(bool(state & steps.FAR), V, T)
    eps, trust = operator.eps, operator.trust
    deflate, solve = _plugged_in(method, found, A > 0)
    if B == q == 1 and type(multiply) is ByColumns and getattr(method.solver.instance, "exact", 0):
        ahead = Ahead(multiply, solve, found, facts, overlaps)
        solve, multiply = ahead.solve, ahead.multiply

    S = deflate()
    for a in range(A):
        if S is None or not state & GOING:
            T[:, a:] = 0
            break
        if not steps.direct(solve(S), a, facts, basis, status, overlaps, V):
            raise _blame(method, S, "returned NaN or infinity")
        state = steps.absorb(
            multiply(a), a, facts, basis, C, tt, ss, Z, T, status, overlaps, eps, trust
        )
        if state & STALE and not trust:
            U, squares = operator.residual(facts, C[:, : a + 1], T[:, : a + 1])
            state = steps.refresh(U, squares, a + 1, facts, basis, C, tt, ss, Z, status)
        S = deflate()

    if unit is not None:
        facts[[CENTRE, SCALE]] /= unit
    return Fits(operator.count, facts, found, ss, status), T


def _plugged_in(
    method: Method, found: Progress, needed: bool
) -> tuple[Callable[[], Array | None], Callable[[Array], Array]]:
    """The deflation and the solver, held to their protocols and named in what they raise."""
    Z, solver = found.Z, method.solver.instance
    B, _, p = Z.shape
    batch = getattr(solver, "batch", None)
    try:
        crosses = iter(method.deflation.instance(found) if needed else ())
    except Exception as error:
        raise method.deflation.fault(error) from error

    def deflate() -> Array | None:
        try:
            S = next(crosses, None)
        except Exception as error:
            raise method.deflation.fault(error) from error
        if S is Z or S is None:
            return S
        if np.shape(S) != Z.shape:
            raise method.deflation.fault(f"gave S of shape {np.shape(S)}, not {Z.shape}")
        return np.ascontiguousarray(S, dtype=float)

    def solve(S: Array) -> Array:
        try:
            w = batch(S) if batch else [solver(s.copy()) if s.any() else np.zeros(p) for s in S]
            if not batch and (odd := [np.shape(v) for v in w if np.shape(v) != (p,)]):
                problem = f"returned shape {odd[0]}, not {(p,)}"
            elif (w := np.ascontiguousarray(w, dtype=float)).shape != (B, p):
                problem = f"returned shape {w.shape} from batch, not {(B, p)}"
            else:
                return w
        except Exception as error:
            raise _blame(method, S, error) from error
        raise method.solver.fault(problem)

    return deflate, solve


def _blame(method: Method, S: Array, problem: str | Exception) -> Exception:
    if np.isfinite(S).all():
        return method.solver.fault(problem)
    return method.deflation.fault("gave NaN or infinity")


def _y_gram(operator: Operator, facts: Array) -> Array:
    q = operator.cross.shape[1]
    offset, gain = facts[OFFSET, :, -q:, None], facts[GAIN, :, -q:, None]
    moved = (
        offset * (operator.y_sums[1, :, :, None] - operator.count[:, None, None] * offset / 2).mT
    )
    return (operator.y_gram() - moved - moved.mT) * gain * gain.mT
