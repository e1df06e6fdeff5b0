"""Many fits to the same X, in lockstep: folds, permutations and bootstrap draws.

A fit that runs short of digits on one route is made again on the next: moments, then passes
over X shared with the other fits, then alone on a copy of its own rows.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from plsframe.compiling import jit
from plsframe.engine import costs, loop, steps, threads
from plsframe.engine.costs import Route
from plsframe.engine.folds import Folds, visit
from plsframe.engine.matrix import Matrix
from plsframe.engine.moments import Moments
from plsframe.engine.operators import Downdate, Gram, Rows
from plsframe.engine.problem import Data, Method, OutOfRange
from plsframe.engine.single import DOUBTFUL, TRUST, TRUST_ALONE, fit_one
from plsframe.errors import BadRow
from plsframe.fit import Fit
from plsframe.protocols import Array

# A fit is out of range, though the data were rescaled, if it leaves out what they were scaled to.
_BY_ROWS_FAILED = steps.UNSAFE | steps.OUT_OF_RANGE
_BY_MOMENTS_FAILED = DOUBTFUL | steps.OUT_OF_RANGE


class FoldFits:
    """Makes the fits `members` of some folds, and collects what they give.

    `fits` has those in `keep`. `predictions` (A + 1, slots, q) has the held-out rows' from 0..A
    components, if asked for. Where chunked X was reduced to `moments`, it stays None.
    """

    def __init__(
        self,
        data: Data,
        method: Method,
        folds: Folds,
        A: int,
        members: Array,
        keep: range,
        predict: bool = True,
    ) -> None:
        self.method, self.folds, self.keep = method, folds, keep
        self.A = min(A, *data.X.shape)
        self.fits: dict[int, Fit] = {}
        self.moments: Moments | None = None
        self.predictions: Array | None = None
        route = costs.choose(data.X, data.Y.shape[1], self.A, folds)
        if not (data.X.chunked and route is Route.GRAM):
            data = data.loaded()
            if predict:
                shape = A + 1, folds.slots, data.Y.shape[1]
                costs.require_memory(8 * math.prod(shape), f"the predictions of 0..{A} components")
                self.predictions = np.empty(shape)
        self.original = self.data = data
        try:
            self._run(route, members)
        except OutOfRange:
            self.data = data.rescaled(method)
            self._run(route, members)

    def _run(self, route: Route, members: Array) -> None:
        if self.method.lockstep:
            if route is Route.GRAM:
                members = self._by_moments(members)
            elif route is Route.DOWNDATE:
                members = self._by_downdating(members)
            members = self._in_batches(self._by_rows, members, self.data.X.shape[0])
        threads.spread(lambda i: self._alone(members[i : i + 1]), len(members))

    def _in_batches(self, fit: Callable[[Array], Array], members: Array, rows: int) -> Array:
        """Several batches go to a thread each; a single one shares out its passes instead."""
        if not len(members):
            return members
        p, q, cores = self.data.X.shape[1], self.data.Y.shape[1], threads.available()
        count = -(-len(members) // costs.batch_size(rows, p, q, self.A))
        if count == 1 and not costs.splits(self.data.X, len(members), cores):
            return fit(members)
        batches = np.array_split(members, min(len(members), -(-count // cores) * cores))
        if self.data.X.chunked:
            return np.concatenate([fit(batch) for batch in batches])
        return np.concatenate(threads.spread(lambda i: fit(batches[i]), len(batches)))

    def _by_moments(self, members: Array) -> Array:
        data, folds = self.data, self.folds
        moments = Moments.of(data, folds.fold, folds.size + 1)
        trust = TRUST_ALONE if data.X.chunked else TRUST
        operator = Gram(moments.combine(folds.fold_counts(members)), data.X.eps, trust)
        fits, _ = loop.run(operator, self.method, self.A, data.unit)
        if data.X.chunked:
            self.moments = moments
            for b, k in enumerate(members):
                self.fits[k] = fits.member(b)
                self.fits[k].out_of_digits = bool(fits.status[b] & steps.UNSAFE)
            return members[:0]
        sound = fits.status & _BY_MOMENTS_FAILED == 0
        found = {k: fits.member(b) for b, k in enumerate(members) if sound[b]}
        self.fits |= {k: fit for k, fit in found.items() if k in self.keep}
        if self.predictions is not None:
            predict_held_out(self.original.X, folds.fold, folds.size, found, self.predictions)
        return members[~sound]

    def _by_downdating(self, members: Array) -> Array:
        data, whole = self.data, Moments.of(self.data)
        frequencies = data.frequencies()

        def fit(batch: Array) -> Array:
            owner, rows, _ = self.folds.held(batch)
            place = np.arange(len(rows)) - np.searchsorted(owner, owner)
            held = np.zeros((len(batch), place.max(initial=0) + 1), dtype=np.intp)
            weights = np.zeros(held.shape)
            held[owner, place], weights[owner, place] = rows, frequencies[rows]
            operator = Downdate(data, whole, held, weights, TRUST)
            fits, T = loop.run(operator, self.method, self.A, data.unit)
            return self._record(batch, fits, _BY_MOMENTS_FAILED, T, (owner, place, rows))

        widest = int(np.diff(self.folds.grouped[1])[members].max())
        return self._in_batches(fit, members, widest * (1 + data.X.shape[1] // max(self.A, 1)))

    def _by_rows(self, batch: Array) -> Array:
        data, folds = self.data, self.folds
        operator = Rows(data, self._weights(batch), folds.responses(batch, data.Y))
        fits, T = loop.run(operator, self.method, self.A, data.unit)
        return self._record(batch, fits, _BY_ROWS_FAILED, T, folds.held(batch))

    def _alone(self, member: Array) -> None:
        weights, Y = self._weights(member)[0], self.folds.responses(member, self.original.Y)[0]
        rows = np.flatnonzero(weights)
        _, held, slots = self.folds.held(member)
        try:
            own = replace(self.original, Y=Y, weights=weights).subset(rows)
            fit, _ = fit_one(own, self.method, self.A)
        except BadRow as error:
            raise BadRow(int(rows[error.row]), error.problem) from None
        if member[0] in self.keep:
            self.fits[member[0]] = fit
        if self.predictions is not None and len(held):
            T = self.original.X.subset(held).scores(fit)
            _add_predictions(self.predictions, slots, T, fit)

    def _weights(self, batch: Array) -> Array:
        counts = self.folds.counts(batch)
        return counts if self.data.weights is None else counts * self.data.weights

    def _record(
        self, batch: Array, fits: loop.Fits, flaws: int, T: Array, held: tuple[Array, Array, Array]
    ) -> Array:
        """Keep what is asked of a batch. Gives the members that must be fitted again."""
        again = []
        for b, (k, status) in enumerate(zip(batch.tolist(), fits.status.tolist(), strict=True)):
            if status & flaws:
                again.append(k)
            elif k in self.keep:
                self.fits[k] = fits.member(b)
        if self.predictions is not None:
            facts = fits.facts[:, :, self.data.X.shape[1] :].copy()
            C, centre, scale = fits.found.C, facts[steps.CENTRE], facts[steps.SCALE]
            _accumulate(self.predictions, *held, T, C, centre, scale)
        return np.array(again, dtype=np.intp)


def predict_held_out(X: Matrix, fold: Array, size: int, fits: dict[int, Fit], out: Array) -> None:
    """Fill out (A + 1, n, q) for the rows of an in-memory block whose fold has a fit."""
    rotations = {k: fit.R / fit.x_scale for k, fit in fits.items()}

    def predict(k: int, rows: Array) -> None:
        if k in fits:
            _add_predictions(out, rows, X.times(rotations[k], fits[k].x_mean, rows).T, fits[k])

    visit(fold, size, X.shape[1], predict)


def _add_predictions(out: Array, slots: Array, T: Array, fit: Fit) -> None:
    owner, places = np.zeros(len(slots), dtype=np.intp), np.arange(len(slots))
    parts = (np.ascontiguousarray(part[None]) for part in (T.T, fit.C, fit.y_mean, fit.y_scale))
    _accumulate(out, owner, places, slots, *parts)


@jit
def _accumulate(
    out: Array,
    owner: Array,
    places: Array,
    slots: Array,
    T: Array,
    C: Array,
    centre: Array,
    scale: Array,
) -> None:
    """Predictions of 0, 1, ... components from scores T (B, A, places); later counts repeat."""
    for i in range(len(slots)):
        b, place, slot = np.uint64(owner[i]), np.uint64(places[i]), np.uint64(slots[i])
        for k in range(out.shape[2]):
            out[0, slot, k] = value = centre[b, k]
            for a in range(len(out) - 1):
                if a < T.shape[1]:
                    value += T[b, a, place] * C[b, a, k] * scale[b, k]
                out[a + 1, slot, k] = value
