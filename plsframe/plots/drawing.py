"""Colours, marks and labels that the plots share. Nothing here knows about PLS."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from unicodedata import east_asian_width

import numpy as np
from matplotlib.axes import Axes

from plsframe.errors import InputError
from plsframe.protocols import Array

BLUE, ORANGE, RED, GREY = "#1f6aa5", "#e08a00", "#c4261d", "#77808a"
INK = "#333a42"
PALETTE = [BLUE, ORANGE, "#1a9c77", "#a0559e", "#56b4e9", "#7a5230", "#8c9a1b", INK]
MARKERS = "os^DvPX"  # so that classes differ in black and white too
GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "zorder": 1.8}
OVER: dict[str, Any] = GUIDE | {"zorder": 2.5}  # a guide that marks must not hide
LIMIT: dict[str, Any] = OVER | {"linestyle": (0, (4, 3))}
DENSE = 1000  # more marks than this go into a vector file as one image
LABELS = 12
_BACKING = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.3}


def axes(ax: Axes | None) -> Axes:
    """The given axes, or those of a new pyplot figure."""
    if isinstance(ax, Axes):
        return ax
    if ax is not None:
        raise InputError(
            f"a plot's second argument is one matplotlib Axes, not a {type(ax).__name__}: "
            "the data come from the model, and options are given by name"
        )
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def literal(name: str, most: int = 26) -> str:
    """A user's name on one line, shortened in the middle, and never read as mathematics."""
    name = "".join(c if c.isprintable() else " " for c in name)
    if width(name) > most:
        half = max(most * len(name) // width(name) // 2, 2)
        name = f"{name[:half]}…{name[1 - half :]}"
    return name.replace("$", r"\$")


def literals(names: Sequence[str], most: int = 26) -> list[str]:
    """Several names. If shortening makes two alike, what all share goes, or they are numbered."""
    head = _shared(names)
    tail = _shared([name[head:][::-1] for name in names])
    cores = ["…" * bool(head) + name[head : len(name) - tail] + "…" * bool(tail) for name in names]
    for candidates in (names, cores):
        if len(set(short := [literal(name, most) for name in candidates])) == len(names):
            return short
    return [f"{i + 1}: {literal(name, most - 3)}" for i, name in enumerate(names)]


def _shared(names: Sequence[str]) -> int:
    """How many characters they all start with."""
    return [*(len(set(column)) == 1 for column in zip(*names, strict=False)), False].index(False)


def width(text: str) -> int:
    """In Latin characters."""
    return sum(1 + (east_asian_width(c) in "WF") for c in text)


def colour(k: int) -> str:
    return PALETTE[k % len(PALETTE)]


def points(ax: Axes, x: Array, y: Array, crowd: int | None = None, **style: Any) -> None:
    """A scatter whose marks shrink and fade as the `crowd` of them on the axes grows."""
    crowd = max(len(x) if crowd is None else crowd, 1)
    size = np.interp(np.log10(crowd), [1.5, 3, 5], [6, 3.5, 1.6])
    alpha = 0.35 if crowd > 3 * DENSE else 0.75
    usual: dict[str, Any] = {
        "color": BLUE,
        "marker": "o",
        "markersize": size,
        "markeredgewidth": 0,
        "alpha": alpha,
    }
    ax.plot(x, y, linestyle="", rasterized=crowd > DENSE, **(usual | style))


def ring(ax: Axes, x: Array, y: Array, names: Mapping[int, str], label: str) -> None:
    """Ring these rows, and name the first of them."""
    if rows := [row for row in names if np.isfinite(x[row] + y[row])]:
        size = 8 if len(rows) <= 100 else 2.5
        points(
            ax, x[rows], y[rows], color=RED, label=label, alpha=None, markersize=size,
            markerfacecolor=f"{RED}30", markeredgecolor=RED, markeredgewidth=size / 8,
        )  # fmt: skip
        annotate(ax, ((x[row], y[row], names[row], RED) for row in rows[:LABELS]))


def annotate(ax: Axes, places: Iterable[tuple[float, float, str, str]]) -> None:
    """Write each (x, y, name, colour) beside its point, leaving out those that find no room."""
    ax.get_xlim(), ax.get_ylim()  # settles the limits, on which the transform depends
    per_point = ax.figure.dpi / 72
    corners = ax.bbox.get_points() / per_point + [[0, -2], [6, 4]]
    taken: list[tuple[Array, Array]] = []
    for x, y, name, color in places:
        text = literal(name, 18)
        at, size = ax.transData.transform((x, y)) / per_point, np.array([5.2 * width(text), 10])
        for dx, dy in ((1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)):
            offset = np.array([dx * (4 if dy else 6), 8 * dy])
            low = at + offset - size * (dx < 0, 0.5)
            high = low + size
            inside = (corners[0] <= low).all() and (high <= corners[1]).all()
            if inside and not any((low < b).all() and (a < high).all() for a, b in taken):
                ax.annotate(
                    text, (x, y), tuple(offset), textcoords="offset points", color=color,
                    fontsize=8, ha="left" if dx > 0 else "right", va="center", bbox=_BACKING,
                )  # fmt: skip
                taken.append((low, high))
                break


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
                handle.update({"markersize": 6, "alpha": None, "rasterized": False})
    return ax


def entries(names: Sequence[str]) -> list[str]:
    """Names for a legend, which would leave out one that starts with an underscore."""
    return ["\N{ZERO WIDTH SPACE}" * name.startswith("_") + name for name in literals(names, 20)]
