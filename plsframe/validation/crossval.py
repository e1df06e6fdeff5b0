"""Cross-validation of every number of components in one run."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from plsframe.compiling import jit
from plsframe.engine import costs
from plsframe.engine.batched import FoldFits, predict_held_out
from plsframe.engine.folds import Folds
from plsframe.engine.matrix import Matrix
from plsframe.engine.problem import Data, Method
from plsframe.fit import Fit
from plsframe.protocols import Array
from plsframe.recipe import Training
from plsframe.results import CrossValidation
from plsframe.validation.schemes import FOLDS, Rows, Scheme, scheme

DEPENDENT = 0.4  # the correlation of neighbouring residuals at which shuffled folds mislead


@dataclass
class Errors:
    """Weighted sums over the held-out rows, of values divided by a `unit` for each response."""

    count: float
    unit: Array  # (q,) keeps squares in range
    sums: Array  # (A + 1, q) of the residuals
    squares: Array  # (A + 1, q) of the residuals
    total: Array  # (q,) of Y's squares about its mean


class Validation:
    """One run over a scheme's folds. With `full`, the fit to all rows is made alongside."""

    def __init__(self, data: Data, method: Method, scheme: Scheme, A: int, full: bool) -> None:
        self.data, self.method, self.scheme, self.A = data, method, scheme, A
        self.predictions: Array | None = None
        self._squared: Array | None = None  # the residuals' mean squares, over several rounds
        self._kept: list[dict[int, Fit]] = []
        (n, p), q, rounds = data.X.shape, data.Y.shape[1], scheme.rounds
        self._room = max(1, costs.MEMORY // (24 * p * (min(A, n, p) + 3)))
        keep_all = full and sum(folds.size for folds in rounds) <= self._room
        self.times = np.zeros(n, np.min_scalar_type(len(rounds)))  # that a row is held out
        for folds in rounds:
            self.times += folds.fold < folds.size
            if data.X.chunked:
                costs.require_few_passes(data.X, q, min(A, n, p), folds)

        sums, from_moments = np.zeros((2, A + 1, q)), None
        for i, folds in enumerate(rounds):
            members = np.arange(folds.size + (full and i == 0))
            keep = range(0 if keep_all else folds.size, folds.size + 1)
            run = FoldFits(data, method, folds, A, members, keep)
            self._kept.append(run.fits)
            if run.predictions is None and len(rounds) > 1 and (self.times % len(rounds)).any():
                # Rows count by how often they are held out, which moments cannot tell.
                one = partial(_predict, [folds.size], [run.fits], (A + 1, q), slice(None))
                found_rows = data.loaded().X.per_row(one, (A + 1, q), np.ones(n), folds.fold)
                run.predictions = np.ascontiguousarray(np.asarray(found_rows).transpose(1, 0, 2))
            if run.predictions is None:
                found = _errors_from_moments(run, A)
                sums += np.array([found.sums, found.squares]) / len(rounds)
                from_moments = from_moments or found
            else:
                self.data = data = run.original
                sums += self._absorb(run.predictions, folds)
        if from_moments:
            self.errors = replace(from_moments, sums=sums[0], squares=sums[1])
        else:
            weights = data.frequencies() * (self.times > 0)
            count, total = _spread(data.Y, weights, 1 / self._unit)
            self.errors = Errors(count, self._unit, sums[0], sums[1], total)
        if self.predictions is not None and np.count_nonzero(self.times) < n:
            self.predictions[:, self.times == 0] = np.nan

    @property
    def path(self) -> Fit:
        """The fit to all rows."""
        return self._kept[0][self.scheme.rounds[0].size]

    @property
    def pooling(self) -> Array:
        """What turns each response's `errors` into standard deviations of it, (q,)."""
        variance = self.errors.total / max(self.errors.count - 1, self.errors.count / 2)
        return np.divide(1, np.sqrt(variance), out=np.zeros_like(variance), where=variance > 0)

    def result(self, A: int) -> CrossValidation:
        """The figures for 0..A components."""
        errors = self.errors
        squares = errors.squares[: A + 1]
        left = np.divide(squares, errors.total, out=np.ones_like(squares), where=errors.total > 0)
        with np.errstate(over="ignore"):
            press = squares * errors.unit * errors.unit
        rmse = np.sqrt(squares / errors.count) * errors.unit
        predictions = None if self.predictions is None else self.predictions[: A + 1]
        notes = self.scheme.notes + self._shortfall(A) if predictions is None else self.scheme.notes
        return CrossValidation(press, rmse, 1 - left, predictions, self.scheme.description, notes)

    def _shortfall(self, A: int) -> list[str]:
        """A note, if a fold that had only moments stopped short of A components."""
        sizes = [fit.size for fits in self._kept for fit in fits.values() if fit.out_of_digits]
        if min(sizes, default=A) >= A:
            return []
        return [
            f"Beyond {min(sizes)} components some folds repeat their last model: more would be "
            "lost in rounding, and only the moments of the data are at hand."
        ]

    def held_out(self, counts: slice = slice(None)) -> Any:
        """The predictions of some counts. From moments this is one more pass, lazy if X is."""
        if self.predictions is not None:
            return self.predictions[counts]
        rounds, shape = self.scheme.rounds, self.errors.squares.shape
        predict = partial(_predict, [folds.size for folds in rounds], self._kept, shape, counts)
        tail = self.errors.squares[counts].shape
        found = self.data.X.per_row(predict, tail, self.times, *(folds.fold for folds in rounds))
        return found.transpose(1, 0, 2)

    def used(self) -> Array:
        """Which rows were held out, and have weight."""
        held = self.times > 0
        return held if self.data.weights is None else held & (self.data.weights > 0)

    def residuals(self, counts: slice = slice(None)) -> Array:
        """Standardised residuals of the rows held out, (counts, rows, q), times sqrt(weight)."""
        data = self.data.loaded()
        size = 32 * data.Y.size * len(self.errors.squares[counts])
        costs.require_memory(size, "the residuals of every count")
        E = (data.Y - np.asarray(self.held_out(counts))) / self.errors.unit
        if self._squared is not None:
            E = np.copysign(np.sqrt(self._squared[counts]), E)
        weights = data.frequencies() * (self.times > 0)
        return (E * self.pooling * np.sqrt(weights)[:, None])[:, weights > 0]

    def fold_fits(self, a: int) -> Iterator[tuple[Folds, dict[int, Fit]]]:
        """Each fold's fit of a components. Those too many to have been kept are made again."""
        for folds, kept in zip(self.scheme.rounds, self._kept, strict=True):
            if 0 in kept:
                yield folds, {k: kept[k].head(a) for k in range(folds.size)}
                continue
            for start in range(0, folds.size, self._room):
                keep = range(start, min(start + self._room, folds.size))
                run = FoldFits(self.data, self.method, folds, a, np.array(keep), keep, False)
                yield folds, run.fits

    @cached_property
    def _unit(self) -> Array:
        return _unit(self.data.Y)

    def _absorb(self, predictions: Array, folds: Folds) -> Array:
        """Add a round's predictions. A row that is held out several times counts once in all."""
        share = (folds.fold < folds.size) / np.maximum(self.times, 1)
        sums = _tally(predictions, self.data.Y, self.data.frequencies() * share, 1 / self._unit)
        if len(self.scheme.rounds) == 1:
            self.predictions = predictions
            return sums
        if self.predictions is None or self._squared is None:
            self.predictions, self._squared = np.zeros((2, *predictions.shape))
        rows = np.flatnonzero(share)
        part, share = predictions[:, rows], share[rows, None]
        self.predictions[:, rows] += share * part
        self._squared[:, rows] += share * ((self.data.Y[rows] - part) / self._unit) ** 2
        return sums


def validate(
    training: Training, data: Data, method: Method, cv: Any, A: int, seed: int, full: bool = False
) -> Validation:
    """Cross-validate. "auto" shuffles, unless that proves to put near-copies on both sides."""
    n, q = data.Y.shape
    costs.require_memory(n * (24 + full * (24 + 16 * q)), f"the folds and results of {n:,} rows")
    rows = Rows(n, data.Y, training.groups, training.strata(), data.weights)
    if not (cv is None or (isinstance(cv, str) and cv == "auto")):
        return Validation(data, method, scheme(cv, rows, seed), A, full)
    shuffled = Validation(data, method, scheme(FOLDS, rows, seed), A, full)
    if (dependence := _dependence(shuffled, rows)) < DEPENDENT:
        return shuffled
    blocks = scheme(f"blocks:{FOLDS}", rows, seed)
    blocks.notes.append(
        f"Neighbouring rows are alike (their residuals correlate at {dependence:.2f}), as in a "
        "time series or unlabelled replicates, so the folds are consecutive blocks. To judge "
        "forecasts, use cv forward:5; for replicates, give the groups."
    )
    return Validation(data, method, blocks, A, full)


def _dependence(validation: Validation, rows: Rows) -> float:
    """The lag-1 correlation of the best count's residuals, or 0 where it could be chance.

    What Y itself explains of them is removed first, or rows sorted by Y would look dependent.
    """
    best = int((validation.errors.squares @ validation.pooling**2).argmin())
    pooled = validation.errors.squares[best] @ validation.pooling**2 / validation.errors.count
    if best == 0 or rows.n < 2 * FOLDS or pooled < 1e-20:
        return 0.0
    used = slice(None) if rows.weights is None else rows.weights > 0
    E = np.asarray(validation.held_out(slice(best, best + 1)))[0, used] / -validation.errors.unit
    Y = validation.data.loaded().Y[used] / validation.errors.unit
    E += Y
    for values in (E, Y):  # in place, as there may be very many rows
        values -= values.mean(axis=0)
        values *= validation.pooling
    E -= Y @ np.linalg.lstsq(Y.T @ Y, Y.T @ E)[0]
    products = np.vecdot(E[1:], E[:-1])
    if rows.groups is not None:
        products = products[rows.groups[used][1:] != rows.groups[used][:-1]]
    if len(products) < 2 * FOLDS - 1 or not E.any():
        return 0.0
    correlation = float(products.mean() / np.vdot(E, E) * len(E))
    return correlation if correlation > 3 / np.sqrt(len(products)) else 0.0


@jit
def _unit(Y: Array) -> Array:
    """For each column, the power of two at or just below its largest magnitude."""
    largest = np.zeros(Y.shape[1])
    for i in range(len(Y)):
        for k in range(Y.shape[1]):
            largest[k] = max(largest[k], abs(Y[i, k]))
    for k in range(Y.shape[1]):
        largest[k] = math.ldexp(0.5, math.frexp(largest[k])[1])
    return largest


@jit
def _spread(Y: Array, weights: Array, gain: Array) -> tuple[float, Array]:
    """The weights' sum, and each column's squares about its mean. A constant's are exactly 0."""
    (n, q), first, count = Y.shape, 0, 0.0
    sums, squares = np.zeros(q), np.zeros(q)
    while first < n - 1 and weights[first] == 0:
        first += 1
    for i in range(n):
        count += weights[i]
        for k in range(q):
            sums[k] += weights[i] * ((Y[i, k] - Y[first, k]) * gain[k])
    for i in range(n):
        for k in range(q):
            squares[k] += weights[i] * ((Y[i, k] - Y[first, k]) * gain[k] - sums[k] / count) ** 2
    return count, squares


@jit
def _tally(predictions: Array, Y: Array, weights: Array, gain: Array) -> Array:
    counts, n, q = predictions.shape
    sums = np.zeros((2, counts, q))
    for a in range(counts):
        if q == 1:  # the loop that vectorises must be the inner one
            total = squares = 0.0
            for i in range(n):
                e = (Y[i, 0] - predictions[a, i, 0]) * gain[0] if weights[i] > 0 else 0.0
                total, squares = total + weights[i] * e, squares + weights[i] * e * e
            sums[0, a, 0], sums[1, a, 0] = total, squares
            continue
        for i in range(n):
            weight = weights[i]
            for k in range(q if weight > 0 else 0):
                e = (Y[i, k] - predictions[a, i, k]) * gain[k]
                sums[0, a, k] += weight * e
                sums[1, a, k] += weight * e * e
    return sums


def _predict(
    sizes: list[int],
    kept: list[dict[int, Fit]],
    shape: tuple[int, ...],
    counts: slice,
    X: Matrix,
    times: Array,
    *folds: Array,
) -> Array:
    """A block's held-out predictions, (rows, counts, q), averaged over the rounds."""
    total = np.zeros(())
    for size, fits, fold in zip(sizes, kept, folds, strict=True):
        out = np.zeros((shape[0], X.shape[0], shape[1]))
        predict_held_out(X, fold, size, fits, out)
        total = total + out[counts]
    with np.errstate(invalid="ignore"):
        return (total / times[:, None]).transpose(1, 0, 2)


def _errors_from_moments(run: FoldFits, A: int) -> Errors:
    """A residual is linear in z = [x, 1, y], so its sums follow from the held-out moments."""
    assert run.moments is not None
    moments, size, p = run.moments, run.folds.size, run.moments.p
    q = moments.shift.shape[1] - p - 1
    unit = np.ones(p + q) if run.data.unit is None else run.data.unit
    x_unit, y_unit = unit[:p], unit[p:]
    sums = np.zeros((2, A + 1, q))
    for k in range(size):
        fit, shift, M = run.fits[k], moments.shift[k], moments.M[k]
        E = np.zeros((fit.size + 1, q, p + 1 + q))
        terms = (fit.C * fit.y_scale * y_unit)[:, :, None] * (fit.R / fit.x_scale / x_unit)[:, None]
        E[1:, :, :p] = -terms.cumsum(axis=0)
        E[:, :, p] = E[:, :, :p] @ (shift[:p] - fit.x_mean * x_unit)
        E[:, :, p] += shift[p + 1 :] - fit.y_mean * y_unit
        E[:, :, p + 1 :] = np.eye(q)
        EM, counts = E @ M, np.minimum(np.arange(A + 1), fit.size)
        sums += np.array([EM[:, :, p], np.vecdot(EM, E).clip(0)])[:, counts]
    held = moments.combine(np.array([[1.0] * size + [0.0]])).M[0]
    return Errors(float(held[p, p]), 1 / y_unit, sums[0], sums[1], held.diagonal()[p + 1 :])
