"""Intervals for the coefficients, from the folds' fits or from bootstrap draws."""

from collections.abc import Callable

import numpy as np

from plsframe.engine import costs
from plsframe.engine.batched import FoldFits
from plsframe.engine.folds import Folds
from plsframe.engine.problem import Data, Method
from plsframe.errors import InputError
from plsframe.limits import LEVEL, require_level
from plsframe.protocols import Array
from plsframe.recipe import require_count
from plsframe.results import Intervals
from plsframe.validation.schemes import Rows


class Jackknife:
    """Gathers the folds' coefficients, as differences from the full fit's `coef`."""

    def __init__(self, coef: Array) -> None:
        self.coef, self.fits = coef, 0
        self.unit = abs(coef).max(axis=1, keepdims=True)  # keeps squares in range
        self.unit[self.unit == 0] = 1
        self.sums, self.squares = np.zeros((2, *coef.shape))

    def add(self, coef: Array) -> None:
        difference = (coef - self.coef) / self.unit
        self.sums += difference
        self.squares += difference**2
        self.fits += 1

    def intervals(self, K: int) -> Intervals:
        """var = (K - 1) / K sum (b_k - mean)^2 for K folds a round, and a t test on K - 1."""
        from scipy.special import stdtr, stdtrit

        variance = (self.squares / self.fits - (self.sums / self.fits) ** 2).clip(0)
        se = np.sqrt((K - 1) * variance) * self.unit
        margin = stdtrit(K - 1, (1 + LEVEL) / 2) * se
        with np.errstate(all="ignore"):
            p_value = np.where(self.coef == 0, 1, 2 * stdtr(K - 1, -abs(self.coef) / se))
        return Intervals(se, self.coef - margin, self.coef + margin, p_value, LEVEL, K)


def bootstrap(
    data: Data,
    method: Method,
    A: int,
    groups: Array | None,
    n_draws: int,
    level: float,
    seed: int,
    progress: Callable[[float], None] | None = None,
) -> Intervals:
    """Percentile intervals from refits to rows, or whole groups, drawn with replacement."""
    require_count("n_draws", n_draws, 2)
    require_level(level)
    data, random = data.loaded(), np.random.default_rng(seed)
    (n, p), q = data.X.shape, data.Y.shape[1]
    costs.require_memory(16 * n_draws * q * p, f"the coefficients of {n_draws} draws")
    unit, first = Rows(n, data.Y, groups, weights=data.weights).units()
    m, coefs, weights = len(first), np.empty((n_draws, q, p)), data.weights
    if m < 2:
        raise InputError("the bootstrap needs at least 2 rows, or groups, to draw from")

    def draw() -> Array:
        """How many times its own weight each row counts."""
        if groups is None and weights is not None and (weights % 1 == 0).all():
            return random.multinomial(weights.sum(), weights / weights.sum()) / weights.clip(1)
        return np.bincount(random.integers(m, size=m), minlength=m)[unit]

    chunk = int(np.clip(costs.MEMORY // (8 * n + 24 * p * (A + 3)), 1, 200))
    for done in range(0, n_draws, chunk):
        size = min(chunk, n_draws - done)
        folds = Folds(np.full(n, size), size, draws=np.array([draw() for _ in range(size)]))
        run = FoldFits(data, method, folds, A, np.arange(size), range(size), predict=False)
        for k, fit in run.fits.items():
            coefs[done + k] = fit.equation()[0]
        if progress:
            progress((done + size) / n_draws)
    lower, upper = np.quantile(coefs, [(1 - level) / 2, (1 + level) / 2], axis=0)
    lesser = np.minimum((coefs <= 0).sum(axis=0), (coefs >= 0).sum(axis=0))
    p_value = np.minimum(2 * (1 + lesser) / (1 + n_draws), 1)
    sizes = abs(coefs).max(axis=0).clip(np.finfo(float).tiny)  # keeps squares in range
    return Intervals(
        (coefs / sizes).std(axis=0, ddof=1) * sizes, lower, upper, p_value, level, n_draws
    )
