"""One fit, by whichever route suits the data and the method."""

from dataclasses import replace

import numpy as np

from plsframe import preprocessing
from plsframe.engine import costs, loop, steps, whole
from plsframe.engine.dense import Dense
from plsframe.engine.moments import Moments
from plsframe.engine.operators import Gram, Rows
from plsframe.engine.problem import Data, Method, OutOfRange, largest
from plsframe.errors import BadRow
from plsframe.fit import Fit
from plsframe.protocols import Array

# How much rounding in X'X a fit accepts: where it can go back to X, and where it cannot.
TRUST, TRUST_ALONE = 1e-9, 1e-6
DOUBTFUL = steps.UNSAFE | steps.STALE


def fit_one(data: Data, method: Method, A: int) -> tuple[Fit, Array | None]:
    """Gives the fit of up to A components and, if they came for free, its scores (n, A)."""
    A = min(A, *data.X.shape)
    if not method.lockstep:
        return _fit_in_stages(data, method, A), None
    try:
        if costs.choose(data.X, data.Y.shape[1], A) is costs.Route.GRAM:
            if data.X.chunked:
                return fit_moments(Moments.of(data), method, A, data.X.eps, data.unit), None
            operator = Gram(Moments.of(data), data.X.eps, TRUST)
            fits, _ = loop.run(operator, method, A, data.unit)
            if not fits.status[0] & DOUBTFUL:
                return fits.member(0), None
        data = data.loaded()
        fits, T = loop.run(Rows(data, data.frequencies()[None], data.Y[None]), method, A, data.unit)
    except OutOfRange:
        return fit_one(data.rescaled(method), method, A)
    if data.weights is not None and fits.status[0] & steps.UNSAFE and not data.weights.all():
        # Rows without weight have drawn the shift far from the others.
        return fit_one(data.subset(np.flatnonzero(data.weights)), method, A)[0], None
    fit = fits.member(0)
    return fit, T[0, : fit.size].T


def fit_moments(moments: Moments, method: Method, A: int, eps: float, unit: Array | None) -> Fit:
    """Fit where there is no X to go back to, stopping at the last trustworthy component."""
    fits, _ = loop.run(Gram(moments, eps, TRUST_ALONE), method, min(A, moments.p), unit)
    return replace(fits.member(0), out_of_digits=bool(fits.status[0] & steps.UNSAFE))


def _fit_in_stages(data: Data, method: Method, A: int) -> Fit:
    """Learn the preprocessing from a copy of the rows, then fit to what it makes of them."""
    if not method.accepts_missing:
        largest(data.X, "X", data.columns)
    rows = np.flatnonzero(data.frequencies())
    weights = data.frequencies()[rows]
    learnt, X = preprocessing.learn(method.steps, data.X.take(rows), weights)
    data = replace(data, X=Dense(X, data.X.eps), Y=data.Y[rows], weights=weights)
    method = replace(method, steps=())
    try:
        fit = whole.fit_whole(X, data, method, A) if method.whole else fit_one(data, method, A)[0]
    except BadRow as error:
        raise BadRow(int(rows[error.row]), error.problem) from None
    return replace(fit, steps=learnt)
