"""The standard normal variate (Barnes, Dhanoa and Lister 1989)."""

from dataclasses import dataclass

import numpy as np

from plsframe import Array


@dataclass(frozen=True)
class SNV:
    """Centre each row and divide it by its standard deviation."""

    def __call__(self, X: Array) -> Array:
        D = X - X[:, :1]  # so that a flat row comes out exactly zero
        D -= D.mean(axis=1, keepdims=True)
        spread = np.sqrt(np.vecdot(D, D) / (X.shape[1] - 1))
        D *= 1 / np.where(spread == 0, 1, spread)[:, None]
        return D
