"""Logarithms, for intensities whose errors are proportional to their size."""

from dataclasses import dataclass

import numpy as np

from plsframe import Array


@dataclass(frozen=True)
class Log:
    """The logarithm of each value plus an offset."""

    base: float = 10.0
    offset: float = 0.0

    def __post_init__(self) -> None:
        if not self.base > 1:
            raise ValueError("base must be above 1")

    def __call__(self, X: Array) -> Array:
        return np.log(X + self.offset) / np.log(self.base)


@dataclass(frozen=True)
class Absorbance:
    """log10(full / x) of reflectance or transmittance; full is 100 for percentages."""

    full: float = 1.0

    def __call__(self, X: Array) -> Array:
        return np.log10(self.full / X)
