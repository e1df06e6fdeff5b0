"""Turns a plot into inline SVG whose words are real text. It makes no use of pyplot."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from threading import Lock
from typing import Any
from zlib import crc32

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from plsframe.plots.drawing import width
from plsframe.report.markup import Html, tag

HALF, WIDE = (4.9, 3.4), (10.1, 2.6)  # inches
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "plsframe",  # the same model gives the same file
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#aab2bb",
    "axes.labelcolor": "#20262c",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.limits": (-4, 6),
    "grid.color": "#edf0f3",
    **{f"{axis}tick.{part}": "#59636e" for axis in "xy" for part in ("color", "labelcolor")},
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
    "legend.frameon": False,
    "legend.handlelength": 1.4,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.2,
    "legend.borderpad": 0,
}
_CHARACTER = 0.068  # inches
_STYLING = Lock()  # matplotlib's settings belong to the whole process


@contextmanager
def house_style() -> Iterator[None]:
    """The report's settings in place of the user's, which are put back afterwards."""
    with _STYLING, matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw the text
        yield


def chart(
    title: str,
    caption: str,
    plot: Callable[..., Axes],
    model: Any,
    wide: bool = False,
    **options: Any,
) -> Html:
    """A figure with its title above, and below it how to read it."""
    across, high = WIDE if wide else HALF
    figure = Figure((across, high))
    ax = plot(model, figure.add_axes((0.14, 0.14, 0.83, 0.76)), **options)
    _lay_out(ax, across, high)
    buffer = io.StringIO()
    figure.savefig(buffer, format="svg", dpi=170, transparent=True)
    svg = _inline(buffer.getvalue(), title)
    parts = tag("figcaption", title), tag("div.scroll", svg), tag("p", caption)
    return tag("figure" + ".wide" * wide, *parts)


def _lay_out(ax: Axes, across: float, high: float) -> None:
    """Margins from the lengths of the labels. matplotlib's own layout would draw it all twice."""
    ticks = ax.yaxis.get_major_formatter().format_ticks(list(ax.yaxis.get_majorticklocs()))
    left = max(
        0.6, 0.14 + 0.22 * bool(ax.get_ylabel()) + _CHARACTER * max(map(width, ["", *ticks]))
    )
    top = 0.26
    if legend := ax.get_legend():
        labels = [text.get_text() for text in legend.get_texts()]
        columns = len(labels)
        if sum(0.42 + _CHARACTER * width(label) for label in labels) > across - 0.2:
            columns = int((across - 0.2) // (0.42 + _CHARACTER * max(map(width, labels))))
        place = {"loc": "lower right", "bbox_to_anchor": (1, 1.02), "borderaxespad": 0}
        ax.legend(legend.legend_handles, labels, ncols=columns, fontsize=8.5, **place)
        top += 0.18 * ((len(labels) - 1) // columns)
    bottom = 0.42 + 0.2 * bool(ax.xaxis.get_tick_params().get("rotation"))
    ax.set_position(
        (left / across, bottom / high, 1 - (left + 0.16) / across, 1 - (bottom + top) / high)
    )


def _inline(svg: str, title: str) -> Html:
    """Without the file's preamble, and with ids that no other figure on the page has.

    Only tags are rewritten: within text, "<" has been escaped.
    """
    box = re.findall(r'viewBox="[^"]*"', svg)[0]
    prefix = f"f{crc32(svg.partition('</metadata>')[2].encode(errors='replace')):x}"

    def rewrite(match: re.Match[str]) -> str:
        text = re.sub(r'^<g id="[^"]*"', "<g", match[0])
        text = re.sub(r"font-family: [^;\"]*;? ?", "", text)
        return re.sub(r'( id="|href="#|url\(#)', rf"\1{prefix}", text)

    body = re.sub(r"<[^>]+>", rewrite, re.sub(r">\s+<", "><", svg[svg.index("<g ") :]))
    return Html(f'<svg role="img" aria-label="{escape(title)}" {box}>{body}')
