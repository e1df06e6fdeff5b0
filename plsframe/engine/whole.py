"""Fits by solvers that need X itself. The engine still scales, signs, rotates and stops them."""

from dataclasses import replace

import numpy as np

from plsframe.engine import loop
from plsframe.engine.dense import Dense
from plsframe.engine.operators import Rows
from plsframe.engine.problem import Data, Method, OutOfRange
from plsframe.engine.steps import TAU
from plsframe.fit import Fit, degrees_of_freedom
from plsframe.protocols import Array


def fit_whole(X: Array, data: Data, method: Method, A: int) -> Fit:
    """Fit to X, the values of `data`, all of whose rows have positive weights."""
    weights = data.frequencies()
    empty = _without_components(X, data, method)
    E, F = empty.standardise(X), (data.Y - empty.y_mean) / empty.y_scale
    E[:, empty.x_ss == 0] = 0
    W, P, C = _solve(method, E, F, min(A, len(X) - method.center), weights)
    W, P = W * (empty.x_ss > 0), P * (empty.x_ss > 0)
    lengths = np.linalg.norm(W, axis=1) * np.sign(W[np.arange(len(W)), abs(W).argmax(axis=1)])
    lengths = np.where(lengths == 0, 1, lengths)[:, None]
    W, P, C = W / lengths, P * lengths, C * lengths

    R = W.copy()
    for a in range(len(R)):
        R[a] -= (P[:a] @ W[a]) @ R[:a]
    fit = _up_to_rank(replace(empty, W=W, R=R, P=P, C=C), X, E, F, weights, data.X.eps)
    # With gaps x_ss is an estimate, and no column can hold less than what the components explain.
    return replace(fit, x_ss=np.maximum(fit.x_ss, fit.tt @ fit.P**2)) if np.isnan(E).any() else fit


def _up_to_rank(fit: Fit, X: Array, E: Array, F: Array, weights: Array, eps: float) -> Fit:
    """Deflate E and F, and stop by the component loop's rules, before fitting rounding error.

    Rounding is sized by the uncentred lengths of the columns, which the solver cannot know.
    """
    T, seen, E = fit.scores(X), ~np.isnan(E), np.nan_to_num(E)
    x_norms = np.sqrt(fit.x_ss + fit.n * (fit.x_mean / fit.x_scale) ** 2)
    y_norms = np.sqrt(fit.y_ss[0] + fit.n * (fit.y_mean / fit.y_scale) ** 2)
    tt, y_ss = weights @ T**2, [weights @ F**2]
    for a, t in enumerate(T.T):
        left = np.sqrt(y_ss[a])
        related = (abs((weights * F.T) @ E) > TAU * np.outer(left, x_norms)).any(axis=1)
        going = (related & (left > TAU * y_norms)).any()
        if not going or np.sqrt(tt[a]) <= 4 * eps * np.linalg.norm(fit.R[a] * x_norms):
            break
        E -= seen * np.outer(t, fit.P[a])
        F = F - np.outer(t, fit.C[a])
        y_ss.append(weights @ F**2)
    return replace(fit, tt=tt, y_ss=np.array(y_ss)).head(len(y_ss) - 1)


def _without_components(X: Array, data: Data, method: Method) -> Fit:
    """Means and scales. With gaps, they are those of each column's observed cells."""
    weights, seen = data.frequencies(), np.isfinite(X)
    counts = weights @ seen
    first = X[seen.argmax(axis=0), np.arange(X.shape[1])]
    first = np.where(counts > 0, first, 0)
    mean = first + weights @ np.where(seen, X - first, 0) / np.where(counts > 0, counts, 1)
    filled = replace(data, X=Dense(np.where(np.isnan(X), mean, X)))
    try:
        fit = _describe(filled, method)
    except OutOfRange:
        fit = _describe(filled.rescaled(method), method)
    freedom = np.array([degrees_of_freedom(count) or 1 for count in counts])
    # Gaps filled with the mean add nothing to a sum of squares: take it up to all the rows.
    more = np.where(fit.x_ss > 0, degrees_of_freedom(fit.n) / freedom, 1)
    wider = more ** (method.x_power / 2)
    x_scale, x_ss = fit.x_scale * wider, fit.x_ss * (more if method.center else 1) / wider**2
    return replace(fit, x_scale=x_scale, x_ss=x_ss, accepts_missing=method.accepts_missing)


def _describe(data: Data, method: Method) -> Fit:
    operator = Rows(data, data.frequencies()[None], data.Y[None])
    return loop.run(operator, method, 0, data.unit)[0].member(0)


def _solve(method: Method, E: Array, F: Array, A: int, weights: Array) -> tuple[Array, ...]:
    """W, P and C from the solver, checked."""
    p, q, solver = E.shape[1], F.shape[1], method.solver
    if A == 0 or not F.any() or not np.nan_to_num(E).any():
        return np.empty((0, p)), np.empty((0, p)), np.empty((0, q))
    try:
        found = solver.instance.fit(E.copy(), F.copy(), A, weights.copy())
        W, P, C = (np.array(part, dtype=float) for part in (found.W, found.P, found.C))
    except Exception as error:
        raise solver.fault(error) from error
    a = len(np.atleast_1d(W))
    if not W.size:
        return _solve(method, E, F, 0, weights)
    if a > A or (W.shape, P.shape, C.shape) != ((a, p), (a, p), (a, q)):
        raise solver.fault(
            f"returned W, P and C of shapes {W.shape}, {P.shape} and {C.shape}, "
            f"not (A, {p}), (A, {p}) and (A, {q}) with A at most {A}"
        )
    if not all(np.isfinite(part).all() for part in (W, P, C)):
        raise solver.fault("returned NaN or infinity")
    return W, P, C
