"""Colours, marks and labels that the plots share. Nothing here knows about PLS."""

from collections.abc import Iterable, Mapping
from typing import Any
from unicodedata import east_asian_width

import numpy as np
from matplotlib.axes import Axes

from plsframe.protocols import Array

BLUE, ORANGE, RED, GREY = "#1f6aa5", "#e08a00", "#c4261d", "#77808a"
PALETTE = [BLUE, ORANGE, "#1a9c77", "#a0559e", "#56b4e9", "#7a5230", "#8c9a1b", "#333a42"]
MARKERS = "os^DvPX"  # so that classes differ in black and white too
GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "zorder": 1.8}
LIMIT: dict[str, Any] = GUIDE | {"linestyle": (0, (4, 3)), "zorder": 2.5}
DENSE = 1000  # more marks than this go into a vector file as one image
LABELS = 12


def axes(ax: Axes | None) -> Axes:
    """The given axes, or those of a new pyplot figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def literal(name: str, most: int = 26) -> str:
    """A user's name on one line, shortened in the middle, and never read as mathematics."""
    name = "".join(c if c.isprintable() else " " for c in name)
    if width(name) > most:
        half = max(most * len(name) // width(name) // 2, 2)
        name = f"{name[:half]}…{name[1 - half :]}"
    return name.replace("$", r"\$")


def width(text: str) -> int:
    """In Latin characters."""
    return sum(1 + (east_asian_width(c) in "WF") for c in text)


def colour(k: int) -> str:
    return PALETTE[k % len(PALETTE)]


def points(ax: Axes, x: Array, y: Array, crowd: int | None = None, **style: Any) -> None:
    """A scatter whose marks shrink and fade as the `crowd` of them on the axes grows."""
    crowd = max(len(x) if crowd is None else crowd, 1)
    size, alpha = np.interp(np.log10(crowd), [1.5, 3, 5], [6, 3.5, 1.6]), 0.75
    alpha = 0.35 if crowd > 3 * DENSE else alpha
    usual = {"color": BLUE, "marker": "o", "markersize": size, "markeredgewidth": 0, "alpha": alpha}
    ax.plot(x, y, linestyle="", rasterized=crowd > DENSE, **(usual | style))


def ring(ax: Axes, x: Array, y: Array, names: Mapping[int, str], label: str) -> None:
    """Ring these rows, and name the first of them."""
    if rows := [row for row in names if np.isfinite(x[row] + y[row])]:
        style = {"markerfacecolor": "none", "markeredgewidth": 1.1, "markersize": 8, "alpha": 1}
        if len(rows) > 100:
            style = {"markersize": 2.5}
        points(ax, x[rows], y[rows], color=RED, label=label, **style)
        annotate(ax, ((x[row], y[row], names[row]) for row in rows[:LABELS]), RED)


def annotate(ax: Axes, places: Iterable[tuple[float, float, str]], color: str) -> None:
    """Write each name beside its point, leaving out those for which there is no room."""
    ax.get_xlim(), ax.get_ylim()  # settles the limits, on which the transform depends
    per_point = ax.figure.dpi / 72
    left, bottom, right, top = ax.bbox.extents / per_point
    taken: list[Array] = getattr(ax, "_plsframe_labels", [])
    for x, y, name in places:
        text = literal(name, 18)
        at, size = ax.transData.transform((x, y)) / per_point, np.array([5 * width(text), 9])
        for dx, dy in ((1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)):
            offset = np.array([dx * (4 if dy else 6), 8 * dy])
            low = at + offset - size * (dx < 0, 0.5)
            high = low + size
            inside = (low >= (left, bottom - 2)).all() and (high <= (right + 6, top + 4)).all()
            if inside and not any((low < b[1]).all() and (b[0] < high).all() for b in taken):
                ax.annotate(
                    text, (x, y), tuple(offset), textcoords="offset points", color=color,
                    fontsize=8, ha="left" if dx > 0 else "right", va="center",
                )  # fmt: skip
                taken.append(np.array([low, high]))
                break
    vars(ax)["_plsframe_labels"] = taken


def cross(ax: Axes) -> None:
    """Lines through the origin."""
    ax.axhline(0, **GUIDE)
    ax.axvline(0, **GUIDE)


def finish(ax: Axes, xlabel: str, ylabel: str) -> Axes:
    """Name the axes, and add a legend of whatever has a label."""
    ax.set(xlabel=xlabel, ylabel=ylabel)
    if ax.get_legend_handles_labels()[0]:
        for handle in ax.legend(fontsize="small").legend_handles:
            if handle and getattr(handle, "get_linestyle", str)() == "None":
                handle.update({"markersize": 6, "alpha": 1, "rasterized": False})
    return ax


def entry(name: str) -> str:
    """A user's name for a legend, which would leave out one that starts with an underscore."""
    return "\N{ZERO WIDTH SPACE}" * name.startswith("_") + literal(name, 20)
