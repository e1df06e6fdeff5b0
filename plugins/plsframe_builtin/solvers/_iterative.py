"""What iterative solvers share: when to stop, and proof that they stopped at the right vector."""

import numpy as np

from plsframe import Array

from .eigen import Eigen

TOLERANCE = 1e-12  # on |M c - theta c| / theta, where M = S S'; a small step proves nothing
MAX_ITERATIONS = 500


def finish(S: Array, w: Array, converged: Array) -> Array:
    """Replace each w that is not S's leading direction by the exact one.

    An iteration crawls when the top two singular values are close, and settles on a lesser
    vector if it starts square to the leading one. w is right when theta = |S w|^2 / |w|^2 is
    the largest eigenvalue of M, that is when theta (1 + 1e-10) I - M has a Cholesky factor.
    """
    q = S.shape[1]
    if q == 1:
        return w
    live = S.any(axis=(1, 2))
    c = S[live] @ (w[live] / np.linalg.norm(w[live], axis=1, keepdims=True))[:, :, None]
    margin = np.eye(q) * (1 + 1e-10) - S[live] @ S[live].mT / (c.mT @ c)
    wrong = live & ~converged
    if not _positive(margin):
        wrong[live] |= ~np.array([_positive(one) for one in margin])
    if wrong.any():
        w[wrong] = Eigen().batch(S[wrong])
    return w


def _positive(M: Array) -> bool:
    try:
        np.linalg.cholesky(M)
    except np.linalg.LinAlgError:
        return False
    return True
