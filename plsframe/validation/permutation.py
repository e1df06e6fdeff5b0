"""Is the cross-validated Q2 better than shuffled responses would get?"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from plsframe.engine import costs
from plsframe.engine.batched import FoldFits
from plsframe.engine.folds import Folds
from plsframe.errors import InputError
from plsframe.protocols import Array
from plsframe.recipe import require_count
from plsframe.results import PermutationTest
from plsframe.validation.crossval import Validation
from plsframe.validation.schemes import Rows


@dataclass
class _Permuted(Folds):
    """The same folds under m orders of Y's rows. Fit i is fold i % K under order i // K."""

    base: Folds = field(kw_only=True)
    orders: Array = field(kw_only=True)  # (m, n)
    travel: bool = field(kw_only=True)  # stratified folds must follow Y, to stay stratified

    @property
    def by_fold(self) -> bool:
        return False

    @property
    def slots(self) -> int:
        return self.orders.size

    def counts(self, members: Array) -> Array:
        counts = self.base.counts(members % self.base.size)
        return np.take_along_axis(counts, self._orders(members), 1) if self.travel else counts

    def responses(self, members: Array, Y: Array) -> Array:
        return Y[self._orders(members)]

    def held(self, members: Array) -> tuple[Array, Array, Array]:
        fold = self.fold[self._orders(members)] if self.travel else self.fold
        owner, rows = np.nonzero(fold == (members % self.base.size)[:, None])
        return owner, rows, members[owner] // self.base.size * len(self.fold) + rows

    def _orders(self, members: Array) -> Array:
        return self.orders[members // self.base.size]


def permute(
    validation: Validation,
    groups: Array | None,
    fixed: bool,
    n_permutations: int,
    seed: int,
    progress: Callable[[float], None] | None = None,
) -> PermutationTest:
    """The score is Q2, averaged over the responses, at a `fixed` count or else at the best.

    Every permutation may pick its own best count, or the test would be too kind.
    """
    require_count("n_permutations", n_permutations, 1)
    data, A = validation.data.loaded(), validation.A
    (n, q), rounds = data.Y.shape, validation.scheme.rounds
    draw = _shuffler(Rows(n, data.Y, groups, weights=data.weights), np.random.default_rng(seed))

    def score(q2: Array) -> Array:
        return q2[-1].mean(axis=-1) if fixed else q2[1:].mean(axis=-1).max(axis=0)

    few = data.X.stored * rounds[0].size < 2_000_000  # a run of its own would be all overhead
    chunk, null = int(np.clip(costs.MEMORY // (64 * (A + 1) * n * q), 1, 200)), []
    for done in range(0, n_permutations, chunk):
        orders = np.array([draw() for _ in range(min(chunk, n_permutations - done))])
        if few or costs.choose(data.X, q, A, rounds[0]) is costs.Route.ROWS:
            null.append(score(_q2_in_lockstep(validation, orders)))
        else:
            null.append(np.array([score(_q2_alone(validation, order)) for order in orders]))
        if progress:
            progress((done + len(orders)) / n_permutations)
    observed, null_scores = float(score(validation.result(A).q2)), np.concatenate(null)
    reached = np.count_nonzero(null_scores >= observed - 1e-10)
    return PermutationTest(observed, null_scores, (1 + reached) / (1 + n_permutations))


def _q2_in_lockstep(validation: Validation, orders: Array) -> Array:
    """Q2 for each count, order and response."""
    data, A, travel = validation.data.loaded(), validation.A, validation.scheme.stratified
    unit, times = validation.errors.unit, np.asarray(validation.times)
    Y, press = data.Y[orders] / unit, 0.0
    for base in validation.scheme.rounds:
        size = base.size * len(orders)
        folds = _Permuted(base.fold, size, base=base, orders=orders, travel=travel)
        run = FoldFits(data, validation.method, folds, A, np.arange(size), range(0))
        assert run.predictions is not None
        rows = np.flatnonzero(base.fold < base.size)
        E = run.predictions.reshape(A + 1, *Y.shape)[:, :, rows] / unit - Y[:, rows]
        press = press + (data.frequencies()[rows] / times[rows]) @ E**2
    weights = data.frequencies() * (times > 0)
    total = weights @ (Y - (weights @ Y / weights.sum())[:, None]) ** 2
    varies = (total > 0) & (validation.errors.total > 0)
    return np.where(varies, 1 - press / np.where(varies, total, 1), 0)


def _q2_alone(validation: Validation, order: Array) -> Array:
    """On tall data one set of moments for each order is cheaper than a pass a component."""
    data, scheme = validation.data.loaded(), validation.scheme
    if scheme.stratified:
        scheme = replace(scheme, rounds=[Folds(f.fold[order], f.size) for f in scheme.rounds])
    run = Validation(replace(data, Y=data.Y[order]), validation.method, scheme, validation.A, False)
    return run.result(validation.A).q2


def _shuffler(rows: Rows, random: np.random.Generator) -> Callable[[], Array]:
    """Draws the row that each row takes its Y from. Groups trade places whole."""
    unit, first = rows.units()
    used = np.arange(rows.n) if rows.weights is None else np.flatnonzero(rows.weights)
    members = used[np.argsort(unit[used], kind="stable")]
    sizes = np.bincount(unit[used])
    starts = np.cumsum(sizes) - sizes
    owner = unit[members]
    if (rows.Y[members] == rows.Y[first[owner]]).all():  # one Y a group: any two can trade
        sizes, place = np.zeros_like(sizes), np.zeros_like(members)
    else:
        place = np.arange(len(members)) - starts[owner]
    if len(np.unique(sizes)) == len(sizes):
        raise InputError(
            "the groups cannot be permuted: Y varies within them, and no two are of one size"
        )
    by_size = np.argsort(sizes, kind="stable")

    def draw() -> Array:
        donor, order = np.empty_like(by_size), np.arange(rows.n)
        donor[by_size] = np.lexsort((random.permutation(len(sizes)), sizes))
        order[members] = members[starts[donor[owner]] + place]
        return order

    return draw
