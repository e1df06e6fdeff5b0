"""Sparse PLS (Le Cao, Rossouw, Robert-Granie and Besse 2008), in the form that mixOmics uses.

From S's leading singular vectors, alternate until c settles:

    w = soft(S'c),  c = S w / |S w|

soft shrinks every entry towards zero by the largest magnitude that is not among the `keep`
largest. With one response the first round is the answer.
"""

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from plsframe import Array, BatchSolver, jit

from ._iterative import MAX_ITERATIONS, TOLERANCE
from .eigen import Eigen

TIE = 1e-11  # magnitudes this close, as a share of the largest, differ only by rounding


@dataclass(frozen=True)
class Sparse(BatchSolver):
    """Keep a given number of variables in each component, by soft thresholding."""

    keep: int = 10

    def __post_init__(self) -> None:
        if not isinstance(self.keep, Integral) or self.keep < 1:
            raise ValueError(f"keep must be a whole number of at least 1, not {self.keep!r}")

    def batch(self, S: Array) -> Array:
        w = Eigen().batch(S)
        if self.keep >= S.shape[2]:
            return w
        return _iterate(S, w.copy(), int(self.keep), TOLERANCE, MAX_ITERATIONS)


@jit
def _iterate(batch: Array, weights: Array, keep: int, tolerance: float, rounds: int) -> Array:
    B, q, p = batch.shape
    Sw = np.empty(q)
    for b in range(B):
        S, w, c = batch[b], weights[b], np.zeros(q)
        for _ in range(rounds):
            length = change = 0.0
            for k in range(q):
                total = 0.0
                for j in range(p):
                    total += S[k, j] * w[j]
                Sw[k] = total
                length += total * total
            if not length > 0:
                break
            for k in range(q):
                change += (Sw[k] / np.sqrt(length) - c[k]) ** 2
                c[k] = Sw[k] / np.sqrt(length)
            if change <= tolerance**2:
                break
            w[:] = 0.0
            for k in range(q):
                for j in range(p):
                    w[j] += c[k] * S[k, j]
            _soften(w, keep)
    return weights


@jit
def _soften(w: Array, keep: int) -> None:
    """Of variables tied for the last places, such as copies of a column, the first are kept."""
    sizes = np.abs(w)
    last, tie = np.partition(sizes, len(w) - keep)[len(w) - keep], TIE * sizes.max()
    places, threshold = keep, 0.0
    for size in sizes:
        places -= size > last + tie
        if size < last - tie:
            threshold = max(threshold, size)
    for j, size in enumerate(sizes):
        tied = last - tie <= size <= last + tie
        kept = size > last + tie or (tied and places > 0)
        places -= tied
        w[j] = np.copysign(size - threshold, w[j]) if kept else 0.0
