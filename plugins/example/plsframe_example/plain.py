"""The solver in plain NumPy."""

from dataclasses import dataclass

import numpy as np

import plsframe


@dataclass(frozen=True)
class Cutoff:
    """Follow the strongest response, and drop the predictors that covary little with it."""

    share: float = 0.5

    def __post_init__(self) -> None:
        if not 0 <= self.share <= 1:
            raise ValueError("share must lie between 0 and 1")

    def __call__(self, S: plsframe.Array) -> plsframe.Array:
        s = S[(S**2).sum(axis=1).argmax()]
        return np.where(abs(s) >= self.share * abs(s).max(), s, 0)
