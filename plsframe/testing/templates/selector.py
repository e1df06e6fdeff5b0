"""A selector for plsframe: from cross-validation, the number of components."""

from dataclasses import dataclass

import plsframe


@dataclass(frozen=True)
class Template:
    """The fewest components whose cross-validated error is near the lowest."""

    # Each field is an option, written as NAME:within=0.1.
    within: float = 0.05

    def __post_init__(self) -> None:
        if self.within < 0:
            raise ValueError("within must be at least 0")

    def __call__(self, evidence: plsframe.Evidence) -> int:
        """evidence.rmse[a] is the error of a components, for a from 0 to A. Give one such a."""
        near = evidence.rmse <= (1 + self.within) * evidence.rmse.min()
        return int(near.argmax())


@plsframe.hookimpl
def plsframe_selectors() -> dict[str, type]:
    return {"template": Template}
