"""A solver for plsframe: from the cross-product S, the next weight vector."""

from dataclasses import dataclass

import numpy as np

import plsframe


@dataclass(frozen=True)
class Template:
    """Shrink small weights to zero."""

    # Each field is an option, written as NAME:eta=0.3.
    eta: float = 0.5

    def __post_init__(self) -> None:
        if not 0 <= self.eta < 1:
            raise ValueError("eta must be at least 0, and below 1")

    def __call__(self, S: plsframe.Array) -> plsframe.Array:
        """S = Y'X is (q, p), of any overall size. Give w, (p,), of any length and sign."""
        w = np.linalg.svd(S, full_matrices=False).Vh[0]  # ordinary PLS would return this
        return np.sign(w) * np.maximum(abs(w) - self.eta * abs(w).max(), 0)


@plsframe.hookimpl
def plsframe_solvers() -> dict[str, type]:
    return {"template": Template}
