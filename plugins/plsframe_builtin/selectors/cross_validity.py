"""Cross-validity (Wold 1978; Tenenhaus 1998): keep component h while Q2_h is high enough.

    Q2_h = 1 - PRESS_h / SS_(h-1)

SS is the training error. The usual limit is 1 - 0.95^2.
"""

from dataclasses import dataclass

from plsframe import Evidence


@dataclass(frozen=True)
class CrossValidity:
    """Keep each component while its Q2 reaches the limit."""

    limit: float = 0.0975

    def press(self, evidence: Evidence, h: int) -> float:
        return evidence.press[h]

    def __call__(self, evidence: Evidence) -> int:
        SS = evidence.training_error
        for h in range(1, len(SS)):
            if SS[h - 1] <= 1e-26 * SS[0] or 1 - self.press(evidence, h) / SS[h - 1] < self.limit:
                return h - 1
        return len(SS) - 1


@dataclass(frozen=True)
class Simca(CrossValidity):
    """Keep each component while its stepwise Q2, as SIMCA prints it, reaches the limit.

    Each component is cross-validated alone, on data that the full fit has deflated. That is
    optimistic, as the earlier components have seen the held-out rows.
    """

    def press(self, evidence: Evidence, h: int) -> float:
        return evidence.stepwise_press(h)
