"""van der Voet's (1994) randomisation test of each count against the best one."""

from dataclasses import dataclass

import numpy as np

from plsframe import Evidence

from .minimum import lowest


@dataclass(frozen=True)
class Randomization:
    """The fewest components not significantly worse than the best, by a sign-flip test."""

    alpha: float = 0.01
    flips: int = 999

    def __post_init__(self) -> None:
        if not 0 < self.alpha < 1 or self.flips < 1:
            raise ValueError("alpha must lie between 0 and 1, and flips be at least 1")

    def __call__(self, evidence: Evidence) -> int:
        best, residuals = lowest(evidence), evidence.residuals()
        excess = residuals[:best] ** 2 - residuals[best] ** 2
        random = np.random.default_rng(evidence.seed)
        # A flipped sum reaches the observed one when its flipped terms sum to zero or less.
        flipped = np.zeros((best, self.flips))
        for start in range(0, excess.shape[1], 4096):
            block = excess[:, start : start + 4096]
            flipped += block @ random.integers(0, 2, (block.shape[1], self.flips), dtype=bool)
        p_values = (1 + (flipped <= 0).sum(axis=1)) / (1 + self.flips)
        return int(np.append(p_values > self.alpha, True).argmax())
