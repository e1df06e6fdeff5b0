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

_SORTED = 500_000  # values


@dataclass
class OutOfFold:
    """At one number of components. Rows that were never held out have NaN."""

    predicted: Array  # (n, q)
    t2: Array
    q: Array
    limits: Limits
    jackknife: Intervals | None  # only where the folds divide the rows between them

    @classmethod
    def of(cls, validation: Validation, a: int, with_jackknife: bool = False) -> "OutOfFold":
        data, fit, rounds = validation.data, validation.path.head(a), validation.scheme.rounds
        divided = (validation.times == len(rounds)).all() and all(f.by_fold for f in rounds)
        jackknife = Jackknife(fit.equation()[0]) if with_jackknife and divided else None
        values, width = np.empty(0), 2 + data.Y.shape[1]
        for folds, fits in validation.fold_fits(a):
            of_block = partial(_of_block, folds.size, fits, data.Y.shape[1])
            part = np.asarray(data.X.per_row(of_block, (width,), folds.fold))
            values = np.add(values, part, out=part) if len(values) else part
            if jackknife:
                for fold_fit in fits.values():
                    jackknife.add(fold_fit.equation()[0])
        with np.errstate(invalid="ignore"):
            values /= validation.times[:, None]

        t2, q, used = values[:, 0], values[:, 1], validation.used()
        rounding = max(1e4 * data.X.eps**2, 1e-20) * fit.x_ss.sum() / fit.n
        rounding += (16 * data.X.eps) ** 2 * ((fit.x_mean / fit.x_scale) ** 2).sum()
        limits = Limits(
            validation.result(a).rmse[a],
            max(validation.errors.count - a - 1, 1.0),
            spread(t2, data.weights, used, 0.0),
            spread(q, data.weights, used, float(rounding)),
        )
        intervals = jackknife.intervals(rounds[0].size) if jackknife else None
        return cls(values[:, 2:], t2, q, limits, intervals)


def spread(values: Array, weights: Array | None, used: Array, floor: float) -> Spread:
    """The distribution of the values that are used, without sorting a great many of them.

    Those within 1% of each other are replaced by a few with the same weight, mean and variance.
    `Spread.of` cuts only at gaps far wider than that, so its answer is the same.
    """

    def chosen(rows: slice) -> tuple[Array, Array]:
        some = values[rows][used[rows]]
        return some, np.ones(len(some)) if weights is None else weights[rows][used[rows]]

    if len(values) <= _SORTED:
        return Spread.of(*chosen(slice(None)), floor)
    sums = np.zeros((3, 1 << 18))
    for top in range(0, len(values), _SORTED):
        some, weight = chosen(slice(top, top + _SORTED))
        bins = abs(some).view(np.int64) >> 45  # the exponent, and seven bits more
        sums += [np.bincount(bins, weight * some**power, 1 << 18) for power in range(3)]
    count, total, squares = sums[:, sums[0] > 0]
    mean = total / count
    deviation = np.sqrt((squares / count - mean**2).clip(0))
    stand_ins = mean[:, None] + deviation[:, None] * np.resize([-1, 1], 10)
    return Spread.of(stand_ins.ravel(), np.repeat(count / 10, 10), floor)


def _of_block(size: int, fits: dict[int, Fit], q: int, X: Matrix, fold: Array) -> Array:
    """T2, Q and the predictions, side by side, for the rows whose fold has a fit."""
    values = np.zeros((X.shape[0], 2 + q))

    def measure(k: int, rows: Array) -> None:
        if fit := fits.get(k):
            T, values[rows, 1] = X.distances(fit, rows)
            values[rows, 0], values[rows, 2:] = fit.t2(T), fit.responses(T)

    visit(fold, size, X.stored // X.shape[0] + 1, measure)
    return values
