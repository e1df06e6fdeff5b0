"""Prediction intervals, and the limits of T2 and Q, from out-of-fold values."""

from dataclasses import dataclass, field

import numpy as np

from plsframe.errors import InputError
from plsframe.protocols import Array

LEVEL = 0.95
_GROSS = 1e-5  # a value this unlikely, given the others, has no part in their limit


def require_level(level: float) -> None:
    if not 0 < level < 1:
        raise InputError(f"level must lie between 0 and 1, such as 0.95, not {level}")


@dataclass
class Spread:
    """The distribution g chi2(nu), whose limits never fall below a floor of rounding noise."""

    g: float
    nu: float
    floor: float

    @classmethod
    def of(cls, values: Array, weights: Array, floor: float) -> "Spread":
        """Match the mean and the variance.

        Start from the lowest nine tenths and take in every value that they make plausible, so
        that a few gross outliers cannot hide each other.
        """
        order = np.argsort(values)
        values, weights = values[order], weights[order]
        count, total, squares = np.cumsum([weights, weights * values, weights * values**2], axis=1)
        kept = max(int(np.searchsorted(count, 0.9 * count[-1])), min(len(values) - 1, 9))
        while True:
            mean = total[kept] / count[kept]
            variance = max(squares[kept] / count[kept] - mean**2, 1e-6 * mean**2)
            if mean <= floor:
                return cls(0.0, 1.0, floor)
            spread = cls(float(variance / mean / 2), float(2 * mean**2 / variance), floor)
            plausible = max(spread.limit(_GROSS), 3 * values[kept])
            reach = int(np.searchsorted(values, plausible, side="right")) - 1
            if reach <= kept:
                return spread
            kept = reach

    def limit(self, alpha: float) -> float:
        """The value that a share alpha of normal rows exceed."""
        from scipy.special import chdtri

        return max(self.g * float(chdtri(self.nu, alpha)), self.floor)


@dataclass
class Cutoffs:
    """The limits at one level. The `joint` pair share the false alarms between them."""

    t: float
    t2: float
    q: float
    t2_joint: float
    q_joint: float


@dataclass
class Limits:
    """What cross-validation says about rows that the model has not seen."""

    rmse: Array  # (q,) RMSECV
    freedom: float
    t2: Spread
    q: Spread
    usual: Cutoffs | None = field(default=None)  # at LEVEL, stored so as to predict without SciPy

    def __post_init__(self) -> None:
        self.usual = self.at(LEVEL)

    def at(self, level: float) -> Cutoffs:
        """The cutoffs that hold a share `level` of normal rows."""
        if level == LEVEL and self.usual:
            return self.usual
        require_level(level)
        from scipy.special import stdtrit

        alpha = 1 - level
        each = (spread.limit(a) for a in (alpha, alpha / 2) for spread in (self.t2, self.q))
        return Cutoffs(float(stdtrit(self.freedom, 1 - alpha / 2)), *each)
