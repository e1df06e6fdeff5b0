"""What iterative solvers share: when to stop, and proof that they stopped at the right vector."""

import numpy as np

from plsframe import Array, jit

from .eigen import Eigen

TOLERANCE = 1e-12  # on |M c - theta c| / theta, where M = S S'; a small step proves nothing
MAX_ITERATIONS = 500


def finish(S: Array, M: Array, c: Array, converged: Array) -> Array:
    """w = S'c where c is proved to be the leading eigenvector of M, and else the exact w.

    An iteration crawls when the top two singular values are close, and settles on a lesser
    vector if it starts square to the leading one.
    """
    w = (c[:, None] @ S)[:, 0]
    if (wrong := _unproved(M, c, converged)).any():
        w[wrong] = Eigen().batch(S[wrong])
    return w


@jit
def root(M: Array) -> Array:
    """L with L L' = S S', which is S in q turned coordinates: c takes the same steps on both.

    The sliver on the diagonal lets a singular M be factored, and moves no eigenvector.
    """
    L = M.copy()
    for b in range(len(L)):
        sliver = 1e-14 * np.trace(L[b]) + 1e-300
        for k in range(L.shape[1]):
            L[b, k, k] += sliver
        _cholesky(L[b])
    return L


@jit
def _cholesky(M: Array) -> bool:
    """Turn M into the lower triangle L with L L' = M. Says whether there is one."""
    for i in range(len(M)):
        for j in range(i + 1):
            rest = M[i, j]
            for k in range(j):
                rest -= M[i, k] * M[j, k]
            M[j, i] = 0.0
            M[i, j] = np.sqrt(rest) if i == j else rest / M[j, j]
        if not M[i, i] > 0:
            return False
    return True


@jit
def _unproved(M: Array, c: Array, converged: Array) -> Array:
    """theta = c'M c / c'c is the largest eigenvalue if theta (1 + 1e-10) I - M has a Cholesky
    factor."""
    B, q = c.shape
    wrong, L = np.zeros(B, np.bool_), np.empty((q, q))
    for b in range(B):
        cMc = cc = 0.0
        for i in range(q):
            cc += c[b, i] ** 2
            for j in range(q):
                cMc += c[b, i] * M[b, i, j] * c[b, j]
        if cc == 0:  # a finished fit
            continue
        for i in range(q):
            for j in range(q):
                L[i, j] = (i == j) * (1 + 1e-10) - M[b, i, j] * (cc / cMc)
        wrong[b] = not (converged[b] and _cholesky(L))
    return wrong
