"""Which predictors matter."""

import numpy as np

from plsframe.fit import Fit
from plsframe.protocols import Array


def vip(fit: Fit) -> Array:
    """Variable importance in projection, (p,). Its mean square is 1.

    The weights are made orthonormal first, so that one model has one VIP whatever its solver.
    """
    explained = fit.tt * (fit.C**2).sum(axis=1)
    if not explained.any():
        return np.zeros(len(fit.x_mean))
    W = np.linalg.qr(fit.W.T).Q * fit.W.T.any(axis=1, keepdims=True)
    return np.sqrt(len(W) * (W**2 @ explained) / explained.sum())


def selectivity_ratio(fit: Fit) -> Array:
    """Each predictor's variance along a response's fitted values over that off them, (q, p)."""
    fitted = fit.tt @ fit.C**2
    along = ((fit.C.T * fit.tt) @ fit.P) ** 2 / np.where(fitted > 0, fitted, 1)[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(along > 0, along / (fit.x_ss - along).clip(0), 0)


def correlation_loadings(fit: Fit) -> tuple[Array, Array]:
    """The correlation of each predictor, (p, A), and each response, (q, A), with each score."""

    def correlations(loadings: Array, squares: Array) -> Array:
        return loadings.T * np.sqrt(fit.tt / np.where(squares > 0, squares, 1)[:, None])

    return correlations(fit.P, fit.x_ss), correlations(fit.C, fit.y_ss[0])


def contributions(fit: Fit, X: Array) -> tuple[Array, Array]:
    """Each predictor's part in each row's T2 and Q. Both are (n, p), and sum to those."""
    T, E = fit.residuals(X)
    per_score = fit.t2(np.eye(fit.size))
    return np.nan_to_num(fit.standardise(X)) * (T * per_score @ fit.R), E**2
