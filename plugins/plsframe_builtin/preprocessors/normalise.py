"""Scaling of each row to a common size."""

from dataclasses import dataclass

import numpy as np

from plsframe import Array

_SIZES = {
    "l2": lambda X: np.sqrt(np.vecdot(X, X)),
    "l1": lambda X: abs(X).sum(axis=1),
    "max": lambda X: abs(X).max(axis=1),
}


@dataclass(frozen=True)
class Normalise:
    """Divide each row by its length (l2), its area (l1) or its largest magnitude (max)."""

    norm: str = "l2"

    def __post_init__(self) -> None:
        if self.norm not in _SIZES:
            raise ValueError(f"norm must be one of {', '.join(_SIZES)}")

    def __call__(self, X: Array) -> Array:
        size = _SIZES[self.norm](X)
        return X / np.where(size == 0, 1, size)[:, None]
