"""Fits by solvers that need X itself. The engine still scales, signs, rotates and stops them."""

from dataclasses import replace

import numpy as np

from plsframe.engine import loop
from plsframe.engine.dense import Dense
from plsframe.engine.operators import Rows
from plsframe.engine.problem import Data, Method, OutOfRange
from plsframe.fit import Fit, degrees_of_freedom
from plsframe.protocols import Array


def fit_whole(X: Array, data: Data, method: Method, A: int) -> Fit:
    """Fit to X, the values of `data`, all of whose rows have positive weights."""
    weights = data.frequencies()
    empty = _without_components(X, data, method)
    E, F = empty.standardise(X), (data.Y - empty.y_mean) / empty.y_scale
    E[:, empty.x_ss == 0] = 0
    W, P, C = _solve(method, E, F, A, weights)

    R = W.copy()
    for a in range(len(R)):
        R[a] -= (P[:a] @ W[a]) @ R[:a]
    fit = replace(empty, W=W, R=R, P=P, C=C)
    T = fit.scores(X)
    tt = weights @ T**2
    norms = empty.x_ss + empty.n * (empty.x_mean / empty.x_scale) ** 2
    real = tt > (4 * data.X.eps) ** 2 * (R**2 @ norms)
    y_ss = [weights @ (F - T[:, :a] @ C[:a]) ** 2 for a in range(len(W) + 1)]
    return replace(fit, tt=tt, y_ss=np.array(y_ss)).head(int(np.cumprod(real).sum()))


def _without_components(X: Array, data: Data, method: Method) -> Fit:
    """Means and scales. With gaps, they are those of each column's observed cells."""
    weights, seen = data.frequencies(), ~np.isnan(X)
    counts = weights @ seen
    first = np.nan_to_num(X[seen.argmax(axis=0), np.arange(X.shape[1])])
    mean = first + weights @ np.where(seen, X - first, 0) / np.where(counts > 0, counts, 1)
    filled = replace(data, X=Dense(np.where(seen | np.isinf(X), X, mean)))
    try:
        fit = _describe(filled, method)
    except OutOfRange:
        fit = _describe(filled.rescaled(method), method)
    freedom = np.array([degrees_of_freedom(count) or 1 for count in counts])
    wider = np.where(fit.x_ss > 0, degrees_of_freedom(fit.n) / freedom, 1) ** (method.x_power / 2)
    x_scale, x_ss = fit.x_scale * wider, fit.x_ss / wider**2
    return replace(fit, x_scale=x_scale, x_ss=x_ss, accepts_missing=method.accepts_missing)


def _describe(data: Data, method: Method) -> Fit:
    operator = Rows(data, data.frequencies()[None], data.Y[None])
    return loop.run(operator, method, 0, data.unit)[0].member(0)


def _solve(method: Method, E: Array, F: Array, A: int, weights: Array) -> tuple[Array, ...]:
    """W, P and C from the solver, checked, with unit weights whose largest entry is positive."""
    p, q, solver = E.shape[1], F.shape[1], method.solver
    if A == 0 or not F.any():
        return np.empty((0, p)), np.empty((0, p)), np.empty((0, q))
    try:
        found = solver.instance.fit(E, F.copy(), A, weights.copy())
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
    lengths = np.linalg.norm(W, axis=1) * np.sign(W[np.arange(a), abs(W).argmax(axis=1)])
    lengths = np.where(lengths == 0, 1, lengths)[:, None]
    return W / lengths, P * lengths, C * lengths
