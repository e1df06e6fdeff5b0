"""The symmetric deflation (Wold's mode A): X is deflated on t, and Y on its own scores u.

    c = S w / |S w|,  u = F c,  d = F'u / u'u,  F = F - u d'

Y's residual F is always Y M for a q x q matrix M, so S = M'Z and no rows are needed.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from plsframe import Array, Progress, YSide, jit


@dataclass(frozen=True)
class Canonical:
    """Deflate each block on its own scores, to study how the two covary."""

    def __call__(self, fits: Progress) -> Iterator[Array]:
        B, A, q = fits.C.shape
        YY, M, S = fits.y_gram(), np.tile(np.eye(q), (B, 1, 1)), fits.Z.copy()
        left = YY.diagonal(axis1=1, axis2=2).copy()  # of each response's sum of squares
        fits.y_side = side = YSide(*np.zeros((3, B, A, q)))
        for a in range(min(A, q)):
            yield S
            Sw = (S @ fits.W[:, a, :, None])[:, :, 0]
            _deflate(M, YY, left, Sw, side.weights, side.rotations, side.loadings, a)
            S = M.mT @ fits.Z


@jit
def _deflate(
    batch: Array,
    YY: Array,
    left: Array,
    Sw: Array,
    weights: Array,
    rotations: Array,
    loadings: Array,
    a: int,
) -> None:
    B, q, _ = batch.shape
    for b in range(B):
        M, c, r, d = batch[b], weights[b, a], rotations[b, a], loadings[b, a]
        length = uu = 0.0
        for k in range(q):
            length += Sw[b, k] ** 2
        if not length > 0:
            continue
        for k in range(q):
            c[k] = Sw[b, k] / np.sqrt(length)
            for i in range(q):
                r[i] += M[i, k] * c[k]  # u = Y r
        for i in range(q):
            Yu = 0.0
            for j in range(q):
                Yu += YY[b, i, j] * r[j]
            uu += r[i] * Yu
            for k in range(q):
                d[k] += M[i, k] * Yu
        for k in range(q):
            d[k] /= uu
            for i in range(q):
                M[i, k] -= r[i] * d[k]
            left[b, k] -= d[k] ** 2 * uu
            if left[b, k] <= 1e-13 * YY[b, k, k]:  # this response is used up
                for i in range(q):
                    M[i, k] = 0.0
