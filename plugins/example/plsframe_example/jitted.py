"""The same solver, compiled, and for all the folds at once."""

from dataclasses import dataclass

import numpy as np

import plsframe

from .plain import Cutoff


@dataclass(frozen=True)
class JittedCutoff(plsframe.BatchSolver, Cutoff):
    """The solver cutoff, compiled."""

    def batch(self, S: plsframe.Array) -> plsframe.Array:
        return _cut(S, self.share)


@plsframe.jit
def _cut(S: plsframe.Array, share: float) -> plsframe.Array:
    B, q, p = S.shape
    w = np.zeros((B, p))
    for b in range(B):
        s, strongest = S[b, 0], 0.0
        for k in range(q):
            squares = 0.0
            for j in range(p):
                squares += S[b, k, j] ** 2
            if squares > strongest:
                s, strongest = S[b, k], squares
        peak = 0.0
        for j in range(p):
            peak = max(peak, abs(s[j]))
        for j in range(p):
            w[b, j] = s[j] if abs(s[j]) >= share * peak else 0.0
    return w
