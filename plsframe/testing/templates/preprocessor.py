"""A preprocessing step for plsframe: it transforms each row of X by itself."""

from dataclasses import dataclass

import numpy as np

import plsframe


@dataclass(frozen=True)
class Template:
    """Clip each column to a range about its training mean."""

    # Each field is an option, written as NAME:spreads=4.
    spreads: float = 3.0

    def __post_init__(self) -> None:
        if not self.spreads > 0:
            raise ValueError("spreads must be above 0")

    def fit(self, X: plsframe.Array, weights: plsframe.Array) -> dict[str, plsframe.Array]:
        """Learn from the training rows, anew in each fold. Delete this if there is no need."""
        mean = np.average(X, axis=0, weights=weights)
        reach = self.spreads * np.sqrt(np.average((X - mean) ** 2, axis=0, weights=weights))
        return {"low": mean - reach, "high": mean + reach}

    def __call__(
        self, X: plsframe.Array, low: plsframe.Array, high: plsframe.Array
    ) -> plsframe.Array:
        """Give new rows of X's shape. What `fit` returned comes back as keywords."""
        return X.clip(low, high)


@plsframe.hookimpl
def plsframe_preprocessors() -> dict[str, type]:
    return {"template": Template}
