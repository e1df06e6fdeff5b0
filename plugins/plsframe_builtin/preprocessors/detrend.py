"""Baseline removal by a least-squares polynomial along the axis."""

from dataclasses import dataclass

import numpy as np

from plsframe import Array, InputError


@dataclass(frozen=True)
class Detrend:
    """Subtract from each row its best polynomial in the axis."""

    order: int = 1

    def __post_init__(self) -> None:
        if self.order < 0:
            raise ValueError("order must not be negative")

    def prepare(self, axis: Array, segments: list[slice]) -> dict[str, Array]:
        if len(axis) < self.order + 2:
            raise InputError(f"order {self.order} would leave nothing of {len(axis)} columns")
        x = 2 * (axis - axis.min()) / np.ptp(axis) - 1
        return {"basis": np.linalg.qr(np.polynomial.legendre.legvander(x, self.order)).Q}

    def __call__(self, X: Array, basis: Array) -> Array:
        return X - X @ basis @ basis.T
