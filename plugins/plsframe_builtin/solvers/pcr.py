"""Principal component regression (Massy 1965), the baseline that PLS is usually set against.

With X = U D V', the weights and the loadings are both V: they never look at Y.
"""

from dataclasses import dataclass

import numpy as np

from plsframe import Array, Components


@dataclass(frozen=True)
class PCR:
    """Regress on the principal components of X, as a baseline."""

    def fit(self, X: Array, Y: Array, n_components: int, weights: Array) -> Components:
        root = np.sqrt(weights)[:, None]
        U, d, V = np.linalg.svd(root * X, full_matrices=False)
        rank = np.count_nonzero(d > d[0] * max(X.shape) * np.finfo(float).eps)
        A = min(n_components, int(rank))
        return Components(V[:A], V[:A], U[:, :A].T @ (root * Y) / d[:A, None])
