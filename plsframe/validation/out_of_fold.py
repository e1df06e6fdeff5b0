"""Each training row as a fit that never saw it sees it: the source of limits and suspects."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from plsframe.engine.folds import visit
from plsframe.engine.matrix import Matrix
from plsframe.fit import Fit
from plsframe.limits import Limits, Spread
from plsframe.protocols import Array
from plsframe.results import Intervals
from plsframe.validation.crossval import Validation
from plsframe.validation.uncertainty import Jackknife


@dataclass
class OutOfFold:
    """At one number of components. Rows that were never held out have NaN."""

    predicted: Array  # (n, q)
    t2: Array
    q: Array
    limits: Limits
    jackknife: Intervals | None  # only where the folds divide the rows between them

    @classmethod
    def of(cls, validation: Validation, a: int) -> "OutOfFold":
        data, fit, rounds = validation.data, validation.path.head(a), validation.scheme.rounds
        jackknife, values = Jackknife(fit.equation()[0]), 0.0
        for folds, fits in validation.fold_fits(a):
            of_block = partial(_of_block, folds.size, fits, data.Y.shape[1])
            values = values + np.concatenate(data.X.map(of_block, folds.fold))
            for fold_fit in fits.values():
                jackknife.add(fold_fit.equation()[0])
        with np.errstate(invalid="ignore"):
            values = values / np.asarray(validation.times)[:, None]

        weights = data.frequencies() * (validation.times > 0)
        t2, q, used = values[:, 0], values[:, 1], weights > 0
        rounding = max(1e4 * data.X.eps**2, 1e-20) * fit.x_ss.sum() / fit.n
        rounding += (16 * data.X.eps) ** 2 * ((fit.x_mean / fit.x_scale) ** 2).sum()
        limits = Limits(
            validation.result(a).rmse[a],
            max(max(weights.sum(), used.sum()) - a - 1, 1.0),
            Spread.of(t2[used], weights[used], 0.0),
            Spread.of(q[used], weights[used], float(rounding)),
        )
        divided = np.all(validation.times == len(rounds)) and all(f.by_fold for f in rounds)
        intervals = jackknife.intervals(rounds[0].size) if divided else None
        return cls(values[:, 2:], t2, q, limits, intervals)


def _of_block(size: int, fits: dict[int, Fit], q: int, X: Matrix, fold: Array) -> Array:
    """T2, Q and the predictions, side by side, for the rows whose fold has a fit."""
    values = np.zeros((X.shape[0], 2 + q))

    def measure(k: int, rows: Array) -> None:
        if fit := fits.get(k):
            T, values[rows, 1] = X.distances(fit, rows)
            values[rows, 0], values[rows, 2:] = fit.t2(T), fit.responses(T)

    visit(fold, size, X.stored // X.shape[0] + 1, measure)
    return values
