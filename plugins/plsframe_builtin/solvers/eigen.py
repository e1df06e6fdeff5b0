"""The eigenvector form of PLS (Hoskuldsson 1988).

w is the leading eigenvector of S'S, which is p x p. That is never formed where it is the larger
side: c is the leading eigenvector of S S', q x q, and w = S'c.
"""

from dataclasses import dataclass

import numpy as np

from plsframe import Array, BatchSolver, gram, jit


@dataclass(frozen=True)
class Eigen(BatchSolver):
    """The direction of greatest covariance, as an eigenvector."""

    exact = True

    def batch(self, S: Array) -> Array:
        _, q, p = S.shape
        if q == 1:
            return S[:, 0]
        if q > p:
            return leading_eigenvectors(S.mT @ S)
        c = leading_eigenvectors(gram(S))
        return (c[:, None] @ S)[:, 0]


@dataclass(frozen=True)
class Simpls(Eigen):
    """de Jong's SIMPLS: the eigenvector, with the SIMPLS deflation."""

    deflation = "simpls"


def leading_eigenvectors(M: Array) -> Array:
    """Of each of a batch of positive semidefinite matrices, (B, m, m)."""
    if M.shape[1] > 96:  # from here LAPACK is the faster
        return np.linalg.eigh(M).eigenvectors[:, :, -1]
    return _by_squaring(M)


@jit
def _by_squaring(batch: Array) -> Array:
    """Square M until one eigenvalue holds most of the trace, then multiply a column by it.

    Unlike plain power iteration this cannot settle on another eigenvector, and a near tie
    costs it one more squaring for each halving of the gap.
    """
    B, m, _ = batch.shape
    vectors, square, last = np.zeros((B, m)), np.empty((m, m)), np.empty(m)
    for b in range(B):
        M, v = batch[b], vectors[b]
        top = 0
        for _ in range(48):
            trace = purity = 0.0
            for i in range(m):
                trace += M[i, i]
                top = i if M[i, i] > M[top, top] else top
            factor = 1 / trace if trace > 0 else 0.0
            for i in range(m):
                for j in range(m):
                    M[i, j] *= factor
                    purity += M[i, j] * M[i, j]
            if not 0 < purity < 0.8:
                break
            for i in range(m):
                for j in range(i + 1):
                    total = 0.0
                    for k in range(m):
                        total += M[i, k] * M[j, k]
                    square[i, j] = square[j, i] = total
            for i in range(m):
                for j in range(m):
                    M[i, j] = square[i, j]
        v[top] = 1.0
        for _ in range(20):  # the second eigenvalue is now under an eighth of the first
            for i in range(m):
                last[i] = v[i]
            for i in range(m):
                total = 0.0
                for k in range(m):
                    total += M[i, k] * last[k]
                v[i] = total
    return vectors
