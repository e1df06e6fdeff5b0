"""The one-standard-error rule (Breiman et al. 1984), as R's `selectNcomp` applies it."""

from dataclasses import dataclass

import numpy as np

from plsframe import Evidence

from .minimum import lowest


@dataclass(frozen=True)
class OneSigma:
    """The fewest components within one standard error of the lowest cross-validated error."""

    def __call__(self, evidence: Evidence) -> int:
        best, rmse = lowest(evidence), evidence.rmse
        close = rmse - evidence.spread / np.sqrt(evidence.n) <= rmse[best]
        close[0] = best == 0  # no model only where none beats the mean
        return int(close.argmax())
