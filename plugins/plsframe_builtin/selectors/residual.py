"""Stop when the fit is precise enough. This looks at the training rows only."""

from dataclasses import dataclass

from plsframe import Evidence


@dataclass(frozen=True)
class Residual:
    """The fewest components that leave less than a given share of Y's variance."""

    share: float = 0.01

    def __post_init__(self) -> None:
        if not 0 < self.share < 1:
            raise ValueError("share must lie between 0 and 1")

    def __call__(self, evidence: Evidence) -> int:
        SS = evidence.training_error
        return int((max(self.share * SS[0], SS[-1]) >= SS).argmax())
