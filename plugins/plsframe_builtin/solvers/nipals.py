"""NIPALS (Wold 1966): alternate between the two blocks until they agree.

    w = X'u,  t = X w,  c = Y't,  u = Y c

Both blocks enter only through S = Y'X: w = S'c, then c = S w. With one response the first round
is the answer, w = X'y. With several, a round is c = M c for the small matrix M = S S'.
"""

from dataclasses import dataclass

import numpy as np

from plsframe import Array, BatchSolver, gram, jit

from ._iterative import MAX_ITERATIONS, TOLERANCE, finish


@dataclass(frozen=True)
class Nipals(BatchSolver):
    """Wold's alternating iteration."""

    exact = True

    def batch(self, S: Array) -> Array:
        if S.shape[1] == 1:
            return S[:, 0]
        M = gram(S)
        return finish(S, M, *_iterate(M, TOLERANCE, MAX_ITERATIONS))


@jit
def _iterate(batch: Array, tolerance: float, rounds: int) -> tuple[Array, Array]:
    B, q, _ = batch.shape
    vectors, converged, Mc = np.zeros((B, q)), np.zeros(B, np.bool_), np.empty(q)
    for b in range(B):
        M, c = batch[b], vectors[b]
        start = 0  # u starts as the response that covaries most with X
        for k in range(q):
            start = k if M[k, k] > M[start, start] else start
        if not M[start, start] > 0:
            continue
        c[start] = 1.0
        for _ in range(rounds):
            theta = error = length = 0.0
            for k in range(q):
                total = 0.0
                for j in range(q):
                    total += M[k, j] * c[j]
                Mc[k] = total
                theta += c[k] * total
            for k in range(q):
                Mc[k] /= theta
                error += (Mc[k] - c[k]) ** 2
                length += Mc[k] ** 2
            for k in range(q):
                c[k] = Mc[k] / np.sqrt(length)
            if error <= tolerance**2:
                converged[b] = True
                break
    return vectors, converged
