"""One value for each predictor: a line along an axis, or else named bars."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from plsframe import columns
from plsframe.diagnostics.importance import vip
from plsframe.model import Model
from plsframe.plots import drawing
from plsframe.plots.drawing import DENSE, GUIDE, LIMIT
from plsframe.protocols import Array

BARS = 20
_UNITS = {"nm": "Wavelength (nm)", "cm-1": "Wavenumber (cm⁻¹)", "ppm": "Chemical shift (ppm)"}


@dataclass
class Profile:
    """Where the predictors go."""

    shown: Array  # all of them along an axis; as bars, those of highest VIP
    names: list[str]
    axis: Array | None = None
    title: str = ""

    @classmethod
    def of(cls, model: Model) -> "Profile":
        names, spectrum = model.columns, model.names.spectrum
        everything = np.arange(len(names))
        if len(names) <= BARS and not spectrum:
            return cls(everything, names)
        axis = columns.axis_of(names) if model.names.columns else None
        if spectrum is None:  # headers that merely count, as V1, V2, ... do, are no evidence
            spectrum = axis is not None and bool((np.diff(axis) != 1).any())
        if not spectrum and not _smooth(model.path.W):
            return cls(np.argsort(-vip(model.fit), kind="stable")[:BARS], names)
        if axis is None or not (point := columns.point_of(names[0])):
            return cls(everything, names, everything, "Column, from 0")
        unit = "".join(point.affixes).strip("x_.-()[]")
        return cls(
            everything, names, axis, _UNITS.get(unit, "Spectral axis" if spectrum else "Predictor")
        )

    def draw(
        self, ax: Axes, values: Array, k: int = 0, of: int = 1, label: str | None = None
    ) -> None:
        """Series k of several."""
        style: dict[str, Any] = {"color": drawing.colour(k), "label": label}
        if self.axis is None:
            places = np.arange(len(self.shown)) + (k - (of - 1) / 2) * 0.72 / of
            ax.barh(places, values[self.shown], 0.72 / of, zorder=2, **style)
            return
        dense = len(values) > 2 * DENSE
        x, y = self._broken(self.axis), self._broken(values)
        lone = np.isnan(np.append(np.nan, x[:-1])) & np.isnan(np.append(x[1:], np.nan))
        if lone.any():
            style |= {"marker": ".", "markevery": lone.tolist()}
        ax.plot(x, y, linewidth=0.5 if dense else 1.3, rasterized=dense, **style)

    def spread(self, ax: Axes, lower: Array, upper: Array, label: str) -> None:
        """An interval around each value."""
        if self.axis is None:
            ends = lower[self.shown], upper[self.shown]
            ax.hlines(
                range(len(self.shown)), *ends, drawing.INK, linewidth=1.2, label=label, zorder=3
            )
            return
        x, low, high = map(self._broken, (self.axis, lower, upper))
        ax.fill_between(
            x, low, high, color=drawing.BLUE, alpha=0.22, linewidth=0, label=label,
            rasterized=len(x) > DENSE,
        )  # fmt: skip

    def finish(self, ax: Axes, quantity: str, threshold: float | None = None) -> Axes:
        line = ax.axvline if self.axis is None else ax.axhline
        line(0, **GUIDE)
        if threshold is not None:
            line(threshold, **LIMIT)
        if self.axis is not None:
            ax.set_xlim(self.axis[0], self.axis[-1])
            return drawing.finish(ax, self.title, quantity)
        ax.set_yticks(range(len(self.shown)), drawing.literals([self.names[j] for j in self.shown]))
        ax.set_ylim(len(self.shown) - 0.4, -0.6)
        ax.tick_params("y", length=0, labelsize="small" if len(self.shown) > 12 else None)
        ax.locator_params("x", nbins=5)
        ax.grid(False, axis="y")
        return drawing.finish(ax, quantity, "")

    def _broken(self, values: Array) -> Array:
        """With NaN at each gap in the axis, so that no line crosses it."""
        assert self.axis is not None
        gaps = [segment.start for segment in columns.segments(self.axis)[1:]]
        return np.insert(values.astype(float), gaps, np.nan)


def _smooth(W: Array) -> bool:
    """Whether neighbouring predictors have much the same first weight, as along a curve."""
    w = W[0] - W[0].mean() if len(W) else np.zeros(2)
    return bool(w[1:] @ w[:-1] > columns.SPECTRUM_CORRELATION * (w @ w))
