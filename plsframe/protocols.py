"""What a plugin is given, and what it gives back.

The letters mean the same everywhere in plsframe. There are n rows, p predictors, q responses and
A components, and B fits (folds, permutations, bootstrap draws) advance together.

    X (n, p), Y (n, q)  the data, centred and scaled
    Z (q, p)            Y'X once the components so far are regressed out
    S (q, p)            the cross-product that the solver sees; the deflation makes it from Z
    W (A, p)            unit weights, one component a row
    R (A, p)            rotations: the scores are T = X R'
    P (A, p), C (A, q)  loadings of X and Y: X is about T P, and Y about T C
    tt (A,)             the scores' sums of squares
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Solver(Protocol):
    """Finds the next weight vector.

    Two class attributes are optional: ``deflation``, the name of its default deflation
    (``"regression"``), and ``exact = True``, its claim that w is S's leading singular vector.
    """

    def __call__(self, S: Array) -> Array:
        """From S (q, p), of any overall size, give w (p,), of any length and sign."""


class BatchSolver(ABC):
    """The base of a solver that takes all B fits at once, which is faster."""

    @abstractmethod
    def batch(self, S: Array) -> Array:
        """From S (B, q, p) give w (B, p). S must not be changed; a finished fit's is zero."""

    def __call__(self, S: Array) -> Array:
        return self.batch(np.ascontiguousarray(S, dtype=float)[None])[0]


@dataclass(frozen=True)
class Components:
    """A whole fit of at most A components. X is deflated in turn: t = X w, then X = X - t p'."""

    W: Array
    P: Array
    C: Array


class WholeFitSolver(Protocol):
    """A method that needs X itself. It is refitted fold by fold.

    With the class attribute ``accepts_missing = True`` it is given NaN for missing predictors.
    ``exact = True`` is its claim that on complete data it gives the ordinary PLS model.
    """

    def fit(self, X: Array, Y: Array, n_components: int, weights: Array) -> Components:
        """Fit centred and scaled copies of X and Y. `weights` (n,) are positive frequencies."""


@dataclass(frozen=True)
class YSide:
    """Y's own components, each (..., A, q): the scores are U = Y rotations'."""

    weights: Array
    rotations: Array
    loadings: Array


@dataclass(slots=True)
class Progress:
    """B fits under way. Every array has a leading batch axis, and is the engine's to write.

    Rows of components not yet found, or of a fit that has finished, are zero. A deflation that
    gives Y components of its own may set `y_side`.
    """

    Z: Array
    W: Array
    R: Array
    P: Array
    C: Array
    tt: Array
    y_gram: Callable[[], Array]  # computes Y'Y, (B, q, q)
    y_side: YSide | None = None


class Deflation(Protocol):
    """Decides which cross-product each component is drawn from."""

    def __call__(self, fits: Progress) -> Iterator[Array]:
        """Yield S (B, q, p) for the first component, and again after each. Return to stop."""


@dataclass(frozen=True)
class Evidence:
    """What cross-validation found for 0..A components.

    Each response's residuals are divided by its standard deviation, and all `n` are pooled.
    """

    n: float
    press: Array  # (A + 1,) the cross-validated sum of squared residuals
    training_error: Array  # (A + 1,) the same for the fit to all rows
    spread: Array  # (A + 1,) the standard deviation of the cross-validated residuals
    residuals: Callable[[], Array]  # computes them, (A + 1, rows * q)
    stepwise_press: Callable[[int], float]  # of component h alone, on data deflated by h - 1
    seed: int

    @property
    def rmse(self) -> Array:
        """RMSECV, (A + 1,)."""
        return np.sqrt(self.press / self.n)


class Selector(Protocol):
    """Chooses the number of components.

    Two optional methods show its working. ``figures(evidence)`` gives {header: (A + 1,) values},
    NaN where there is none, for the table of components. ``reason(evidence, count)`` gives a
    sentence, in place of the first line of its docstring.
    """

    def __call__(self, evidence: Evidence) -> int:
        """Give a count from 0 to A."""


class Preprocessor(Protocol):
    """Transforms each row of X by itself, keeping the columns.

    Two optional methods give it state, a dict of arrays that is saved with the model and passed
    back as keywords. ``prepare(axis, segments)`` sees the columns' positions (p,) and the slices
    between the gaps in them. ``fit(X, weights)`` learns from rows, so is rerun inside each fold.
    """

    def __call__(self, X: Array, **state: Array) -> Array:
        """Give the transformed rows, (n, p), leaving X unchanged."""
