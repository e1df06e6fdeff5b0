"""Turns a plot into inline SVG whose words are real text. It makes no use of pyplot."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from html import escape
from threading import Lock
from typing import Any
from zlib import crc32

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from plsframe.model import Model
from plsframe.report.captions import CAPTIONS
from plsframe.report.markup import Html, tag

HALF, WIDE, STRIP = (4.9, 3.4), (10.1, 3.4), (10.1, 2.4)  # inches
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "plsframe",  # the same model gives the same file
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#aab2bb",
    "axes.labelcolor": "#20262c",
    "axes.titley": 1,  # or matplotlib measures every tick to place a title that is not there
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
_STYLING = Lock()  # matplotlib's settings belong to the whole process


@contextmanager
def house_style() -> Iterator[None]:
    """The report's settings in place of the user's, which are put back afterwards."""
    with _STYLING, matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw the text
        yield


@dataclass
class Chart:
    """A plot with its title above, and below it how to read it."""

    plot: Callable[..., Axes]
    title: str
    caption: str
    size: tuple[float, float] | None  # None leaves it to the grid
    options: dict[str, Any]

    @classmethod
    def of(
        cls,
        plot: Callable[..., Axes],
        remark: str = "",
        *,
        title: str | None = None,
        caption: str | None = None,
        size: tuple[float, float] | None = None,
        **options: Any,
    ) -> "Chart":
        """With the plot's usual title and caption unless others are given, and then a remark."""
        usual = CAPTIONS[plot]
        return cls(
            plot, title or usual[0], f"{caption or usual[1]} {remark}".strip(), size, options
        )

    def html(self, model: Model, size: tuple[float, float]) -> Html:
        figure, buffer = Figure(size), io.StringIO()
        ax = figure.add_axes((0.14, 0.14, 0.83, 0.76))
        _lay_out(self.plot(model, ax, **self.options), *size)
        figure.savefig(buffer, format="svg", dpi=170, transparent=True)
        svg = _inline(buffer.getvalue(), self.title)
        kind = "figure" if size == HALF else "figure.wide"
        return tag(kind, tag("figcaption", self.title), svg, tag("p", self.caption))


def grid(model: Model, charts: list[Chart]) -> Html:
    """Two to a line. One that is left over takes the whole width."""
    sizes = [chart.size or HALF for chart in charts]
    if sizes.count(HALF) % 2:
        sizes[-1] = WIDE
    return tag("div.grid", *(c.html(model, size) for c, size in zip(charts, sizes, strict=True)))


def _lay_out(ax: Axes, across: float, high: float) -> None:
    """Margins from the lengths of the labels. matplotlib's own layout would draw it all twice."""
    ticks = ax.yaxis.get_major_formatter().format_ticks(list(ax.yaxis.get_majorticklocs()))
    size = ax.yaxis.get_major_ticks(1)[0].label1.get_fontsize()
    widest = max(_inches(tick, float(size)) for tick in ["", *ticks])
    left = max(0.6, 0.12 + 0.2 * bool(ax.get_ylabel()) + widest)
    top = 0.26
    if legend := ax.get_legend():
        labels = [text.get_text() for text in legend.get_texts()]
        columns, entries = len(labels), [0.37 + _inches(label, 8.5) for label in labels]
        if sum(entries) > across - 0.2:
            columns = max(int((across - 0.2) // max(entries)), 1)
        ax.legend(
            list(filter(None, legend.legend_handles)), labels, ncols=columns, fontsize=8.5,
            loc="lower right", bbox_to_anchor=(1, 1.02), borderaxespad=0,
        )  # fmt: skip
        top += 0.18 * ((len(labels) - 1) // columns)
    bottom = 0.42 + 0.2 * bool(ax.xaxis.get_tick_params().get("rotation"))
    ax.set_position(
        (left / across, bottom / high, 1 - (left + 0.16) / across, 1 - (bottom + top) / high)
    )


def _inches(text: str, size: float) -> float:
    return (
        text_to_path.get_text_width_height_descent(text, FontProperties(size=size), False)[0] / 72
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
