"""A deflation for plsframe: from the fits so far, the cross-product that the solver sees next."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import plsframe


@dataclass(frozen=True)
class Template:
    """Keep each weight vector square to the earlier X loadings."""

    def __call__(self, fits: plsframe.Progress) -> Iterator[plsframe.Array]:
        """Yield S, (B, q, p), for B fits at once. Between yields, `fits` gains a component.

        fits.Z is Y'X with the components so far regressed out: yielding it gives ordinary PLS.
        Write to none of the arrays of `fits`. A fit that has finished holds zeros.
        """
        yield fits.Z
        for a in range(1, fits.P.shape[1]):
            basis = np.linalg.qr(fits.P[:, :a].mT).Q
            yield fits.Z - fits.Z @ basis @ basis.mT


@plsframe.hookimpl
def plsframe_deflations() -> dict[str, type]:
    return {"template": Template}
