"""The three ways to multiply by X'X for a batch of fits. The loop knows only `Operator`."""

from abc import ABC, abstractmethod

import numpy as np

from plsframe.engine import passes, steps, threads
from plsframe.engine.dense import FEW
from plsframe.engine.matrix import Multiplier
from plsframe.engine.moments import Moments, augmented
from plsframe.engine.problem import Data
from plsframe.protocols import Array


class Operator(ABC):
    """Weighted sums over each fit's rows, in raw units and about a shift.

    Four rows describe a column: its shift, its sum, its sum of squares, and the sum of squares
    of all that was added or subtracted on the way to that.
    """

    count: Array  # (B,)
    x_sums: Array  # (4, B, p)
    y_sums: Array  # (4, B, q)
    cross: Array  # (B, q, p)
    rows: int = 0  # how many rows it gives scores for
    eps: float
    near: float = 0.0  # see `steps.standardise`; 0 where the shift cannot be dropped
    trust: float = 0.0  # see `steps.absorb`

    @abstractmethod
    def multiplier(self, shifted: bool, V: Array, T: Array) -> Multiplier:
        """The function from a to [X, 1]'[X, 1] v, for the v in V. Scores go to T (B, A, rows)."""

    @abstractmethod
    def y_gram(self) -> Array:
        """Y'Y, (B, q, q)."""

    def residual(self, facts: Array, C: Array, T: Array) -> tuple[Array, Array]:
        """For the scaled residual F of Y: F'[X, 1], (B, q, p + 1), and its squares, (B, q)."""
        raise NotImplementedError


class Rows(Operator):
    """Reads X once a component, for all the fits together."""

    def __init__(self, data: Data, weights: Array, Y: Array) -> None:
        """weights is (B, n), and Y is (B, n, q) or, for all alike, (1, n, q)."""
        self.X, self.Y, self.weights = data.X, Y, weights
        self.rows, self.eps = weights.shape[1], data.X.eps
        self.near = 32.0 if data.X.small else 256.0
        self.shift: Array | None = data.X.origin()
        V, self.count, self.y_sums = steps.weigh(Y, weights)
        self.x_sums, self.cross = steps.arrange(self.shift, *data.X.sums(V, self.shift))

    def multiplier(self, shifted: bool, V: Array, T: Array) -> Multiplier:
        self.shift = self.shift if shifted else None
        return self.X.multiplier(self.shift, self.weights, V, T)

    def y_gram(self) -> Array:
        D = self.Y - self.y_sums[0, :, None]
        return (D * self.weights[:, :, None]).mT @ D

    def residual(self, facts: Array, C: Array, T: Array) -> tuple[Array, Array]:
        F = C.mT @ T
        U, squares = steps.weigh_residual(F, self.Y, self.weights, facts)
        B, q, n = F.shape
        U[:, :, :-1] = self.X.cross(F.reshape(B * q, n), self.shift).reshape(B, q, -1)
        return U, squares


class Gram(Operator):
    """Holds each fit's own X'X, and never looks at X."""

    def __init__(self, moments: Moments, eps: float, trust: float) -> None:
        self.M, self.p, self.eps, self.trust = moments.M, moments.p, eps, trust
        squares = np.einsum("bii->bi", self.M)
        cross = self.M[:, self.p + 1 :, : self.p]
        self._describe(np.array([moments.shift, self.M[:, self.p], squares, squares]), cross)

    def _describe(self, sums: Array, cross: Array) -> None:
        self.count = sums[1, :, self.p].copy()
        self.x_sums, self.y_sums = sums[:, :, : self.p].copy(), sums[:, :, self.p + 1 :].copy()
        self.cross = cross.copy()

    def multiplier(self, shifted: bool, V: Array, T: Array) -> Multiplier:
        G = self.M[:, : self.p + 1, : self.p + 1]
        U = np.empty(G.shape[:2])

        def multiply(a: int) -> Array:
            def of_fits(lo: int, hi: int) -> None:
                np.matmul(G[lo:hi], V[lo:hi, :, None], out=U[lo:hi, :, None])

            threads.over_rows(of_fits, len(G), G[0].size)
            return U

        return multiply

    def y_gram(self) -> Array:
        return self.M[:, self.p + 1 :, self.p + 1 :]


class Downdate(Gram):
    """Shares the X'X of all rows, and subtracts each fit's few held-out rows from its products."""

    def __init__(self, data: Data, whole: Moments, held: Array, weights: Array, trust: float):
        """held (B, m) lists the rows that each fit leaves out; weights is 0 in its padding."""
        self.M, self.p, self.eps, self.trust = whole.M[0], whole.p, data.X.eps, trust
        self.rows, p = held.shape[1], whole.p
        D = augmented(data.X, data.Y, held.ravel(), whole.shift[0])
        self.D = np.ascontiguousarray(D).reshape(*held.shape, -1)
        self.weights = weights
        sums = np.empty((4, len(held), len(self.M)))
        sums[0], sums[3] = whole.shift, self.M.diagonal()
        sums[1] = self.M[p] - (weights[:, None] @ self.D)[:, 0]
        sums[2] = sums[3] - np.einsum("bi,bij,bij->bj", weights, self.D, self.D)
        self._describe(sums, self._y_against(slice(p)))

    def _y_against(self, columns: slice) -> Array:
        y = slice(self.p + 1, None)
        return (
            self.M[y, columns]
            - (self.D[:, :, y] * self.weights[:, :, None]).mT @ self.D[:, :, columns]
        )

    def multiplier(self, shifted: bool, V: Array, T: Array) -> Multiplier:
        G = self.M[: self.p + 1, : self.p + 1]

        def multiply(a: int) -> Array:
            U = V @ G if len(V) > FEW else passes.times_lines(V, G)
            steps.downdate(U, V, self.D, self.weights, T, a)
            return U

        return multiply

    def y_gram(self) -> Array:
        return self._y_against(slice(self.p + 1, None))
