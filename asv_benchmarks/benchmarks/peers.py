"""The other PLS packages, each in every setting that might be its fastest.

Each function yields (label, call). Fits give standardised PLS's coefficients (q, p) in original
units, and cross-validations give PRESS (A, q). A call may give None for an answer that differs
by design.
"""

import contextlib
import io
from functools import partial

import numpy as np

LARGEST_GRAM = 5000  # columns beyond which X'X is hopeless


def fits(X, Y, A, simpls=False):
    import ikpls.numpy
    import pls4all.sklearn
    import plskit
    from sklearn.cross_decomposition import PLSRegression

    one = Y.ndim == 1
    dtype = np.asarray(X).dtype.type

    def by_ikpls(algorithm):
        model = ikpls.numpy.PLS(algorithm, ddof=1, dtype=dtype)
        model.fit(X, Y, A)
        return (model.B[-1] * model.Y_std / model.X_std.T).T

    def by_pls4all(solver):
        model = pls4all.sklearn.PLSRegression(A, solver=solver, scale_y=True).fit(X, Y)
        return np.atleast_2d(model.coef_)

    if one:
        yield "plskit", lambda: plskit.pls1_fit(X, Y, A).beta[None]
    if one or simpls:
        yield "pls4all simpls", partial(by_pls4all, "simpls")
    for algorithm in (1, 2)[: 1 + (X.shape[1] <= LARGEST_GRAM)]:
        call = partial(by_ikpls, algorithm)
        yield f"ikpls {algorithm}", _timed_only(call) if simpls and not one else call
    if not simpls:
        if not one:
            yield "pls4all svd", partial(by_pls4all, "svd")
        yield "scikit-learn", lambda: PLSRegression(A).fit(X, Y).coef_


def cross_validations(X, Y, A, fold):
    import ikpls.fast_cross_validation.numpy as fast
    import ikpls.numpy
    import plskit

    (n, p), K = X.shape, fold.max() + 1

    def by_ikpls(module, algorithm, n_jobs):
        with contextlib.redirect_stdout(io.StringIO()):
            found = module.PLS(algorithm, ddof=1).cross_validate(
                X, Y, A, fold, _press, n_jobs=n_jobs, verbose=0
            )
        return sum(found.values())

    def by_plskit():  # it draws its own folds
        plskit.pls1_find_k_optimal(X, Y, A, selector="r2_max", args={"n_folds": int(K)}, seed=0)

    for n_jobs in (1, 2):
        if p <= LARGEST_GRAM:
            yield f"ikpls fast 2, {n_jobs} jobs", partial(by_ikpls, fast, 2, n_jobs)
        if K * n * p < 3e8:
            yield f"ikpls fast 1, {n_jobs} jobs", partial(by_ikpls, fast, 1, n_jobs)
        if K * n * p < 1e8:
            yield f"ikpls 1, {n_jobs} jobs", partial(by_ikpls, ikpls.numpy, 1, n_jobs)
    if Y.ndim == 1 and n >= 2 * K:
        yield "plskit", by_plskit


def _press(observed, predicted):
    return ((predicted - observed) ** 2).sum(axis=1)


def _timed_only(call):
    def timed():
        call()

    return timed
