"""The parts of a page. A plain `str` is always escaped, so a user's text stays text."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from plsframe.report.style import CSS
from plsframe.summary import format_cell

_HEADERS = {"Q2": "Q²", "R2": "R²", "components": "Components"}
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


class Html(str):
    """Markup that is ready for the page."""


def join(parts: Iterable[str | None]) -> Html:
    return Html("".join(part if isinstance(part, Html) else escape(part) for part in parts if part))


def tag(name: str, *parts: str | None, **attributes: str) -> Html:
    """`name` may end in a class, as in "p.note". A tag with no content is left out."""
    name, _, attributes["class"] = name.partition(".")
    given = "".join(f' {key}="{escape(value)}"' for key, value in attributes.items() if value)
    content = join(parts)
    return Html(f"<{name}{given}>{content}</{name}>" if content or name in ("td", "th") else "")


def section(title: str, *parts: str | None) -> Html:
    return tag("section", tag("h2", title), *parts) if any(parts) else Html()


def note(*sentences: str) -> Html:
    return tag("p.note", " ".join(filter(None, sentences)))


def table(headers: Sequence[str], rows: Sequence[Sequence[Any]], chosen: int | None = None) -> Html:
    """Words to the left and figures to the right, with the `chosen` row picked out."""
    if not rows:
        return Html()
    kinds = ["" if isinstance(value, str) else ".number" for value in rows[0]]

    def line(cell: str, texts: Iterable[str], kind: str = "") -> Html:
        return tag(f"tr{kind}", *(tag(cell + k, t) for k, t in zip(kinds, texts, strict=True)))

    body = (
        line("td", map(_cell, headers, row), ".chosen" * (i == chosen))
        for i, row in enumerate(rows)
    )
    head = line("th", (_HEADERS.get(name, name) for name in headers))
    return tag("div.scroll", tag("table", tag("thead", head), tag("tbody", *body)))


def facts(pairs: Iterable[tuple[str, str | None]], kind: str = "facts") -> Html:
    """Named values. Those that are unknown are left out."""
    items = (tag("div", tag("dt", name), tag("dd", value)) for name, value in pairs if value)
    return tag(f"dl.{kind}", *items)


def document(title: str, subtitle: Iterable[str | None], *parts: str | None) -> Html:
    header = tag("header", tag("h1", title), tag("p", " · ".join(filter(None, subtitle))))
    return Html(
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,">{tag("title", title)}<style>{CSS}</style></head>'
        f"{tag('body', tag('main', header, *parts))}</html>\n"
    )


def _cell(header: str, value: Any) -> str:
    return "\N{EN DASH}" if value != value else format_cell(header, value)
