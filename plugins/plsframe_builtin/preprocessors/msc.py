"""Multiplicative scatter correction (Geladi, MacDougall and Martens 1985).

Each row x is regressed on the training rows' mean m, x = a + b m, and becomes (x - a) / b.
"""

from dataclasses import dataclass

import numpy as np

from plsframe import Array


@dataclass(frozen=True)
class MSC:
    """Remove each row's offset and slope against the mean training spectrum."""

    def fit(self, X: Array, weights: Array) -> dict[str, Array]:
        return {"reference": weights @ X / weights.sum()}

    def __call__(self, X: Array, reference: Array) -> Array:
        m = reference - reference.mean()
        D = X - X[:, :1]  # so that a flat row has a slope of exactly zero
        D -= D.mean(axis=1, keepdims=True)
        slope = D @ m / (m @ m or 1)
        D *= 1 / np.where(slope == 0, 1, slope)[:, None]
        D += reference.mean()
        return D
