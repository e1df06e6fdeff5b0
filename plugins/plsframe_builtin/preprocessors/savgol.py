"""Smoothing and derivatives by local polynomials (Savitzky and Golay 1964).

The filter is SciPy's, per column rather than per unit of the axis. It is linear, so its effect on
one window is stored as a matrix, and predicting needs no SciPy.
"""

from dataclasses import dataclass

import numpy as np

from plsframe import Array, InputError

_WIDTH = 32  # columns filtered by one matrix product


@dataclass(frozen=True)
class SavitzkyGolay:
    """Smooth or differentiate each row, never across a gap in the axis."""

    window: int = 11
    order: int = 2
    deriv: int = 0

    def __post_init__(self) -> None:
        if self.window % 2 == 0 or not 0 <= self.deriv <= self.order < self.window:
            raise ValueError("window must be odd, and 0 <= deriv <= order < window")

    def prepare(self, axis: Array, segments: list[slice]) -> dict[str, Array]:
        from scipy.signal import savgol_filter

        for part in (axis[segment] for segment in segments):
            if len(part) < self.window:
                raise InputError(
                    f"the window of {self.window} is wider than the {len(part)} columns "
                    f"from {part[0]:g} to {part[-1]:g}"
                )
        return {
            "response": savgol_filter(np.eye(self.window), self.window, self.order, self.deriv),
            "edges": np.array([[segment.start, segment.stop] for segment in segments]),
        }

    def __call__(self, X: Array, response: Array, edges: Array) -> Array:
        half, out = self.window // 2, np.empty_like(X)
        band, columns = np.zeros((_WIDTH + 2 * half, _WIDTH)), np.arange(_WIDTH)
        band[np.arange(self.window)[:, None] + columns, columns] = response[:, half, None]
        for start, stop in edges.tolist():
            out[:, start : start + half] = X[:, start : start + self.window] @ response[:, :half]
            out[:, stop - half : stop] = X[:, stop - self.window : stop] @ response[:, half + 1 :]
            for lo in range(start + half, stop - half, _WIDTH):
                hi = min(lo + _WIDTH, stop - half)
                kernel = band[: hi - lo + 2 * half, : hi - lo]
                np.matmul(X[:, lo - half : hi + half], kernel, out=out[:, lo:hi])
        return out
