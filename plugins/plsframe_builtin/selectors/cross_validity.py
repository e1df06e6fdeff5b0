"""Cross-validity (Wold 1978; Tenenhaus 1998): keep component h while Q2_h is high enough.

    Q2_h = 1 - PRESS_h / SS_(h-1)

SS is the training error. The usual limit is 1 - 0.95^2. The cumulative Q2 is 1 - prod(1 - Q2_h).
"""

from dataclasses import dataclass

import numpy as np

from plsframe import Array, Evidence


@dataclass(frozen=True)
class CrossValidity:
    """Keep each component while its Q2 reaches the limit."""

    limit: float = 0.0975

    def press(self, evidence: Evidence, h: int) -> float:
        return evidence.press[h]

    def q2(self, evidence: Evidence, h: int) -> float:
        """NaN where the earlier components have left only rounding."""
        SS = evidence.training_error
        return 1 - self.press(evidence, h) / SS[h - 1] if SS[h - 1] > 1e-26 * SS[0] else np.nan

    def __call__(self, evidence: Evidence) -> int:
        A = len(evidence.press) - 1
        return next((h for h in range(A) if not self.q2(evidence, h + 1) >= self.limit), A)

    def figures(self, evidence: Evidence) -> dict[str, Array]:
        steps = [self.q2(evidence, h) for h in range(1, len(evidence.press))]
        return {"Q2 step": np.array([np.nan, *steps])}

    def reason(self, evidence: Evidence, count: int) -> str:
        limit = f"the limit of {self.limit:g}"
        if count == len(evidence.press) - 1:
            return f"No component's Q2 step is below {limit}."
        if np.isnan(q2 := self.q2(evidence, count + 1)):
            return "Nothing of Y is left for another component."
        return f"Component {count + 1} has a Q2 step of {q2:.4f}, below {limit}."


@dataclass(frozen=True)
class Simca(CrossValidity):
    """Keep each component while its stepwise Q2, as SIMCA prints it, reaches the limit.

    Each component is cross-validated alone, on data that the full fit has deflated. That is
    optimistic, as the earlier components have seen the held-out rows.
    """

    def press(self, evidence: Evidence, h: int) -> float:
        return evidence.stepwise_press(h)

    def figures(self, evidence: Evidence) -> dict[str, Array]:
        steps = super().figures(evidence)["Q2 step"]
        return {"Q2 step": steps, "Q2 cum": np.append(np.nan, 1 - np.cumprod(1 - steps[1:]))}
