"""The SIMPLS deflation (de Jong 1993): project the X loadings found so far out of S.

    S = S0 (I - V'V),  the rows of V being an orthonormal basis of the loadings P

Z differs from S0 only along P, so it can stand in for S0, and it has lost no digits.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from plsframe import Array, Progress, jit


@dataclass(frozen=True)
class Simpls:
    """Keep each weight vector square to the earlier X loadings."""

    def __call__(self, fits: Progress) -> Iterator[Array]:
        V, S = np.zeros_like(fits.P), np.empty_like(fits.Z)
        yield fits.Z
        for a in range(V.shape[1] - 1):
            _deflate(S, fits.Z, fits.P, V, a)
            yield S


@jit
def _project_out(x: Array, V: Array, count: int) -> float:
    """Remove the first rows of V from x. Gives x'x."""
    for i in range(count):
        overlap = 0.0
        for j in range(len(x)):
            overlap += x[j] * V[i, j]
        for j in range(len(x)):
            x[j] -= overlap * V[i, j]
    xx = 0.0
    for j in range(len(x)):
        xx += x[j] * x[j]
    return xx


@jit
def _deflate(S: Array, Z: Array, P: Array, V: Array, a: int) -> None:
    B, q, p = S.shape
    for b in range(B):
        v = V[b, a]
        for j in range(p):
            v[j] = P[b, a, j]
        _project_out(v, V[b], a)
        vv = _project_out(v, V[b], a)  # twice, or the basis drifts from square
        factor = 1 / np.sqrt(vv) if vv > 0 else 0.0
        for j in range(p):
            v[j] *= factor
        for k in range(q):
            for j in range(p):
                S[b, k, j] = Z[b, k, j]
            _project_out(S[b, k], V[b], a + 1)
