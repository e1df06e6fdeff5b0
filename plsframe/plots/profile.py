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
        if spectrum or (spectrum is None and len(names) > BARS):
            if (axis := columns.axis_of(names)) is not None:
                point = columns.point_of(names[0])
                assert point
                unit = "".join(point.affixes).strip("x_.-()[]")
                title = "Spectral axis" if spectrum else "Predictor"
                title = _UNITS.get(unit, title) if model.names.columns else "Column, from 0"
                return cls(np.arange(len(names)), names, axis, title)
        if len(names) <= BARS:
            return cls(np.arange(len(names)), names)
        return cls(np.argsort(-vip(model.fit), kind="stable")[:BARS], names)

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
                range(len(self.shown)), *ends, "#20262c", linewidth=1.2, label=label, zorder=3
            )
            return
        ax.fill_between(
            *map(self._broken, (self.axis, lower, upper)), color=drawing.BLUE, alpha=0.22,
            linewidth=0, label=label, rasterized=len(lower) > DENSE,
        )  # fmt: skip

    def finish(self, ax: Axes, quantity: str, threshold: float | None = None) -> Axes:
        line = ax.axvline if self.axis is None else ax.axhline
        line(0, **GUIDE)
        if threshold is not None:
            line(threshold, **LIMIT)
        if self.axis is not None:
            ax.set_xlim(self.axis[0], self.axis[-1])
            return drawing.finish(ax, self.title, quantity)
        ax.set_yticks(range(len(self.shown)), [drawing.literal(self.names[j]) for j in self.shown])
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
