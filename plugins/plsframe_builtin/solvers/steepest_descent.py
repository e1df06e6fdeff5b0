"""PLS by steepest descent (Rodriguez 2012).

Minimise |S - c w'|^2 in w and in c by turns. Each is a quadratic x'Qx / 2 - b'x, descended with
the exact line search:

    g = Q x - b,  alpha = g'g / g'Q g,  x = x - alpha g

In w, Q = c'c and b = S'c; in c, Q = w'w and b = S w. Q is a scalar, so one step lands on each
minimum and the iterates are those of NIPALS: this gives the same model, and is no faster.
"""

from dataclasses import dataclass

import numpy as np

from plsframe import Array, BatchSolver, gram, jit

from ._iterative import MAX_ITERATIONS, TOLERANCE, finish, root


@dataclass(frozen=True)
class SteepestDescent(BatchSolver):
    """Gradient steps with an exact line search."""

    exact = True

    def batch(self, S: Array) -> Array:
        _, q, p = S.shape
        if q == 1:
            return _alternate(S, TOLERANCE, MAX_ITERATIONS)[0]
        M = gram(S)
        _, c, converged = _alternate(root(M) if q < p else S, TOLERANCE, MAX_ITERATIONS)
        return finish(S, M, c, converged)


@jit
def _descend(x: Array, Q: float, b: Array) -> float:
    """Take one step in place. Gives |g|^2 / |b|^2 from before it."""
    gg = bb = 0.0
    for j in range(len(x)):
        gg += (Q * x[j] - b[j]) ** 2
        bb += b[j] ** 2
    if gg > 0:
        alpha = gg / (gg * Q)
        for j in range(len(x)):
            x[j] -= alpha * (Q * x[j] - b[j])
    return gg / bb


@jit
def _alternate(batch: Array, tolerance: float, rounds: int) -> tuple[Array, Array, Array]:
    B, q, p = batch.shape
    W, C, converged = np.zeros((B, p)), np.zeros((B, q)), np.zeros(B, np.bool_)
    Sc, Sw = np.empty(p), np.empty(q)
    for b in range(B):
        S, w, c = batch[b], W[b], C[b]
        start, size = 0, 0.0
        for k in range(q):
            ss = 0.0
            for j in range(p):
                ss += S[k, j] ** 2
            if ss > size:
                start, size = k, ss
        if not size > 0:
            continue
        c[start], unit = 1.0, 1 / np.sqrt(size)  # S is read in this unit, to keep squares in range
        for _ in range(rounds):
            cc = ww = 0.0
            for j in range(p):
                Sc[j] = 0.0
            for k in range(q):
                cc += c[k] ** 2
                factor = c[k] * unit
                for j in range(p):
                    Sc[j] += factor * S[k, j]
            _descend(w, cc, Sc)
            for j in range(p):
                ww += w[j] ** 2
            for k in range(q):
                total = 0.0
                for j in range(p):
                    total += S[k, j] * w[j]
                Sw[k] = total * unit
            if _descend(c, ww, Sw) <= tolerance**2:
                converged[b] = True
                break
    return W, C, converged
