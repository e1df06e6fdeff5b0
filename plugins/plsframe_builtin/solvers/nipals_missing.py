"""NIPALS with missing predictors (Wold 1966; Nelson, Taylor and MacGregor 1996).

Each step of NIPALS is a set of regressions through the origin, so each can skip the gaps:

    w_j = the slope of column j on u,  t_i = the slope of row i on w,  c = Y't / t't,  u = Y c

Once t settles, p_j is the slope of column j on t; then X = X - t p' and Y = Y - t c'.
"""

from dataclasses import dataclass

import numpy as np

from plsframe import Array, Components

from ._iterative import MAX_ITERATIONS, TOLERANCE
from .eigen import Eigen


@dataclass(frozen=True)
class NipalsMissing:
    """NIPALS over the observed cells, for X with missing values."""

    accepts_missing = True
    exact = True

    def fit(self, X: Array, Y: Array, n_components: int, weights: Array) -> Components:
        seen, X = (~np.isnan(X)).astype(float), np.nan_to_num(X)
        W, P, C = [], [], []
        for _ in range(n_components):
            S = (weights * Y.T) @ X
            if not S.any():
                break
            S /= abs(S).max()
            c = S @ Eigen()(S)  # with no gaps this is the answer, however close the runner-up
            for _ in range(MAX_ITERATIONS):
                c /= np.linalg.norm(c)
                w = _slopes(X.T, seen.T, Y @ c, weights)
                w /= np.linalg.norm(w) or 1
                t = _slopes(X, seen, w, 1.0)
                last, c = c, _slopes(Y.T, np.ones(len(Y)), t, weights)
                if np.linalg.norm(c - (c @ last) * last) <= TOLERANCE * np.linalg.norm(c):
                    break
            p = _slopes(X.T, seen.T, t, weights)
            X, Y = X - seen * np.outer(t, p), Y - np.outer(t, c)
            W.append(w)
            P.append(p)
            C.append(c)
        return Components(np.array(W), np.array(P), np.array(C))


def _slopes(rows: Array, seen: Array, v: Array, weights: Array | float) -> Array:
    """Of each row's observed cells on v. It is 0 where they meet only rounding in v."""
    squares = weights * v**2
    observed = seen @ squares
    known = observed > 1e-24 * squares.sum()
    return np.divide(rows @ (weights * v), observed, out=np.zeros(len(rows)), where=known)
