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
def _unproved(M: Array, c: Array, converged: Array) -> Array:
    """theta = c'M c / c'c is the largest eigenvalue if theta (1 + 1e-10) I - M has a Cholesky
    factor L."""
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
        wrong[b] = not converged[b]
        for i in range(q):
            for j in range(i + 1):
                rest = (i == j) * (1 + 1e-10) - M[b, i, j] * (cc / cMc)
                for k in range(j):
                    rest -= L[i, k] * L[j, k]
                L[i, j] = np.sqrt(rest) if i == j else rest / L[j, j]
            wrong[b] |= not L[i, i] > 0
    return wrong
