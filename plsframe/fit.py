"""One fitted sequence of components, and the linear algebra of using it. NumPy only."""

from dataclasses import dataclass, replace

import numpy as np

from plsframe import preprocessing
from plsframe.protocols import Array, YSide


@dataclass
class Fit:
    """The letters are those of `plsframe.protocols`; sums of squares are of the scaled data."""

    n: float  # the sum of the training rows' weights
    x_mean: Array
    x_scale: Array
    y_mean: Array
    y_scale: Array
    W: Array
    R: Array
    P: Array
    C: Array
    tt: Array
    x_ss: Array  # (p,) of each predictor
    y_ss: Array  # (A + 1, q) of each response's residual
    y_side: YSide | None = None
    steps: preprocessing.Steps = ()
    accepts_missing: bool = False
    out_of_digits: bool = False  # it stopped early, as only moments were at hand

    @property
    def size(self) -> int:
        """A, the number of components."""
        return len(self.tt)

    def head(self, a: int) -> "Fit":
        """The fit of the first `a` components, or of all if there are fewer."""
        if a >= self.size:
            return self
        side = self.y_side and YSide(*(part[:a] for part in vars(self.y_side).values()))
        W, R, P, C, tt = self.W[:a], self.R[:a], self.P[:a], self.C[:a], self.tt[:a]
        return replace(self, W=W, R=R, P=P, C=C, tt=tt, y_ss=self.y_ss[: a + 1], y_side=side)

    def equation(self) -> tuple[Array, Array]:
        """Coefficients (q, p) and intercepts (q,), in the units of Y and the preprocessed X."""
        coef = (self.C * self.y_scale).T.dot(self.R)
        coef /= self.x_scale
        return coef, self.y_mean - coef.dot(self.x_mean)

    def standardise(self, X: Array) -> Array:
        """Preprocess, centre and scale rows, into a new array."""
        E = preprocessing.apply(self.steps, X) - self.x_mean
        E /= self.x_scale
        return E

    def scores(self, X: Array) -> Array:
        """T, (n, A)."""
        return self._project(self.standardise(X))

    def residuals(self, X: Array) -> tuple[Array, Array]:
        """The scores, and what they leave of the scaled X: (n, p), with 0 in missing cells."""
        E = self.standardise(X)
        T = self._project(E)
        E -= T @ self.P
        return T, np.nan_to_num(E, copy=False) if self.accepts_missing else E

    def distances(self, X: Array) -> tuple[Array, Array]:
        """The scores, and Q (n,): each row's squared distance from the components' plane."""
        T, E = self.residuals(X)
        return T, np.einsum("ij,ij->i", E, E)

    def t2(self, T: Array) -> Array:
        """Hotelling's T2 (n,), on the training scores' variances."""
        return T**2 @ (degrees_of_freedom(self.n) / self.tt)

    def responses(self, T: Array) -> Array:
        """Predictions (n, q) from scores."""
        return T @ (self.C * self.y_scale) + self.y_mean

    @property
    def x_explained(self) -> Array:
        """The share of the scaled X's variance that each component explains, (A,)."""
        return self.tt * (self.P**2).sum(axis=1) / (self.x_ss.sum() or 1)

    @property
    def y_explained(self) -> Array:
        """The share of the scaled Y's variance that each component explains, (A,)."""
        total = self.y_ss.sum(axis=1)
        return -np.diff(total) / (total[0] or 1)

    @property
    def rmse(self) -> Array:
        """The training error of 0..A components in Y's units, (A + 1, q)."""
        return np.sqrt(self.y_ss / self.n) * self.y_scale

    def _project(self, E: Array) -> Array:
        T = E @ self.R.T
        if self.accepts_missing and (rows := np.isnan(E).any(axis=1)).any():
            T[rows] = project_observed(E[rows], self.W, self.P)
        return T


def degrees_of_freedom(n: float) -> float:
    """The divisor of a variance, kept above zero where the weights sum to less than 2."""
    return max(n - 1, n / 2)


def project_observed(E: Array, W: Array, P: Array) -> Array:
    """Scores of rows with NaN: regress each row's observed cells on w, deflate, and repeat."""
    seen = ~np.isnan(E)
    E = np.where(seen, E, 0.0)
    T = np.zeros((len(E), len(W)))
    for a, (w, p) in enumerate(zip(W, P, strict=True)):
        length = seen @ w**2
        np.divide(E @ w, length, out=T[:, a], where=length > 1e-24)  # else only rounding in w
        E -= seen * np.outer(T[:, a], p)
    return T
