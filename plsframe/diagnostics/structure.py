"""Other views of the same components: Y's side of them, and OPLS's rotation."""

from dataclasses import dataclass, replace

import numpy as np

from plsframe.fit import Fit, degrees_of_freedom
from plsframe.protocols import Array


def y_scores(fit: Fit, Y: Array, T: Array) -> Array:
    """U, (n, A). Unless the deflation gave Y components of its own, u = F c / c'c."""
    F = (Y - fit.y_mean) / fit.y_scale
    if fit.y_side:
        return F @ fit.y_side.rotations.T
    CC = fit.C @ fit.C.T
    return (F @ fit.C.T - T @ np.triu(CC, 1)) / np.where(CC.diagonal() > 0, CC.diagonal(), 1)


@dataclass
class View:
    """Components as they are shown. `mixing` (A, A) turns the fit's scores into theirs."""

    fit: Fit
    mixing: Array


def opls(fit: Fit) -> View:
    """Rotate a fit to one response: the predictive component first, then the orthogonal ones.

    This is Trygg and Wold's (2002) recursion, run on X within the span of the weights and with
    the scores as a basis for the rows, so it needs no data and predicts exactly as the fit does.
    """
    A, lengths = fit.size, np.sqrt(fit.tt)
    if A < 2:
        return View(fit, np.eye(A))
    basis = np.linalg.qr(fit.W.T).Q
    X, y = lengths[:, None] * (fit.P @ basis), lengths * fit.C[:, -1]
    weights, scores = np.empty((A, A)), np.empty((A, A))
    weights[0] = w = _square_to(weights[:0], X.T @ y)
    for a in range(1, A):
        t = X @ w
        weights[a] = _square_to(weights[:a], X.T @ t)
        scores[a] = t = X @ weights[a]
        X = X - np.outer(t, t @ X) / (t @ t)
    scores[0] = X @ w

    W = weights @ basis.T
    signs = np.sign(W[np.arange(A), abs(W).argmax(axis=1)])[:, None]
    mixing, tt = (signs * scores / lengths).T, (scores**2).sum(axis=1)
    unmixing = mixing.T * fit.tt / tt[:, None]
    y_ss = np.vstack([fit.y_ss[0], *[fit.y_ss[-1]] * A])
    R, P, C = mixing.T @ fit.R, unmixing @ fit.P, unmixing @ fit.C
    C[1:] = 0  # by construction, and rounding here would be divided by
    return View(replace(fit, W=signs * W, R=R, P=P, C=C, tt=tt, y_ss=y_ss, y_side=None), mixing)


def _square_to(earlier: Array, p: Array) -> Array:
    """p - (w'p) w for each earlier w, at unit length. QR gives a vector even if nothing is left."""
    return np.linalg.qr(np.vstack([earlier, p]).T).Q[:, -1]


def view(fit: Fit, orthogonal: int) -> View:
    """OPLS's rotation if orthogonal components were asked for, or else the fit as it is."""
    return opls(fit) if orthogonal else View(fit, np.eye(fit.size))


def s_plot(fit: Fit) -> tuple[Array, Array]:
    """Each scaled predictor's covariance and correlation with the first score, both (p,)."""
    if not fit.size:
        return np.zeros_like(fit.x_ss), np.zeros_like(fit.x_ss)
    cross, squares = fit.tt[0] * fit.P[0], np.where(fit.x_ss > 0, fit.x_ss, 1)
    return cross / degrees_of_freedom(fit.n), cross / np.sqrt(fit.tt[0] * squares)
