"""The count with the lowest cross-validated error."""

from dataclasses import dataclass

from plsframe import Evidence


def lowest(evidence: Evidence) -> int:
    """Errors that differ only by rounding are a tie, which the fewest components win."""
    rmse = evidence.rmse
    return int((rmse <= rmse.min() + 1e-13 * rmse[0]).argmax())


@dataclass(frozen=True)
class Minimum:
    """The lowest cross-validated error."""

    def __call__(self, evidence: Evidence) -> int:
        return lowest(evidence)
