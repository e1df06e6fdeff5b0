"""The usual deflation: regress each component's scores out of both blocks.

    X = X - t p',  Y = Y - t c',  and so  S = S - t't c p'

That is the residual cross-product Z, which the engine keeps accurate for every deflation.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat

from plsframe import Array, Progress


@dataclass(frozen=True)
class Regression:
    """Take each component's scores out of X and Y."""

    def __call__(self, fits: Progress) -> Iterator[Array]:
        return repeat(fits.Z)


@dataclass(frozen=True)
class XOnly(Regression):
    """Take them out of X alone. What is left of X is square to t, so S and the model agree."""
