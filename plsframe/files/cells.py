"""Single cells: how numbers and missing values are spelt, and what kind of column they make."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Literal

Kind = Literal["number", "text", "date", "true/false", "empty"]

MISSING_LABELS = frozenset({"", "NA", "N/A", "n/a", "NaN", "nan", "?", "#N/A", "<NA>", "NULL"})
# "-" and "None" can name a class, so they mean missing only among numbers.
MISSING = {word.lower() for word in MISSING_LABELS} | {"-", "--", ".", "none", "n.a.", "-nan"}
FLAGS = {"true": 1.0, "false": 0.0}
# What stands in for a point and a comma, by decimal mark, so that a fast parser reads only the
# numbers that are beyond doubt and leaves the rest to parse_number.
POINTED = {",": ["?", "."], "": ["?", "?"]}

_PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([,. '])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?", re.ASCII)
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}", re.ASCII)
_MEASURE = re.compile(
    r"[<>≤≥~$€£]=? ?[+-]?[.,]?\d.*|[+-]?(\d+ ?%|\d*[.,]\d+( ?%| \D+|\*+)|inf(inity)?)"
    r"|\(\d[\d.,]*\)|\d[\d.,]*-"  # negative, as accounts have it
)
_DATE = re.compile(r"(\d{1,4}([-/.])\d\d?\2\d{1,4}|\d\d?:\d\d)([ T:][\d:. +\-APMZ]*)?")


def parse_number(cell: str, decimal: str | None = None) -> float | None:
    """The number in a cell, NaN for a missing value, or None for anything else.

    `decimal` is the file's decimal mark, which settles 1,234 and 1.234. None takes either,
    and "" neither.
    """
    cell = unicodedata.normalize("NFKC", cell).strip().lower().replace("\N{MINUS SIGN}", "-")
    if cell in MISSING:
        return math.nan
    if _PLAIN.fullmatch(cell):
        doubt = _AMBIGUOUS.fullmatch(cell)
        if doubt and decimal is not None and doubt[1] != decimal:
            return None
    elif grouped := _GROUPED.fullmatch(cell):
        cell = cell.replace(grouped[1], "")
    else:
        return None
    number = float(cell.replace(",", "."))
    return None if math.isinf(number) else number


def is_number(cell: str) -> bool:
    number = parse_number(cell)
    return number is not None and not math.isnan(number)


def is_word(cell: str) -> bool:
    """Whether a cell is neither a number, a missing value nor a reading such as <0.5."""
    return parse_number(cell) is None and not _MEASURE.fullmatch(cell.strip().lower())


def decimal_mark(cells: Iterable[str]) -> str:
    """The decimal mark of most of the cells that leave no doubt, or "" if there are none."""
    votes = 0
    for cell in map(str.strip, cells):
        if _PLAIN.fullmatch(cell.lower()) and not _AMBIGUOUS.fullmatch(cell):
            votes += ("," in cell) - ("." in cell)
    return "," if votes > 0 else "." if votes else ""


def complaint(cell: str) -> str:
    """Why a cell cannot be read as a number, and what to do."""
    if doubt := _AMBIGUOUS.fullmatch(cell):
        whole = cell.replace(doubt[1], "")
        return (
            f"{cell!r} is ambiguous: {doubt[1]!r} may mark thousands or decimals. "
            f"Write {whole} or {cell}0."
        )
    shown = cell if len(cell) < 40 else cell[:40] + "..."
    return f"{shown!r} is not a finite number. Correct the cell, or empty it if it is missing."


def kind_of(cells: Iterable[str]) -> Kind:
    """What a column holds. Stray words among numbers leave it a column of numbers."""
    filled = [cell for cell in cells if cell.lower() not in MISSING]
    words = [cell for cell in filled if is_word(cell)]
    if not filled:
        return "empty"
    # By distinct values too: "n.d." may outnumber the readings of a trace compound.
    if 2 * len(words) <= len(filled) or 2 * len(set(words)) <= len(set(filled)):
        return "number"
    if all(word.lower() in FLAGS for word in words):
        return "true/false"
    return "date" if all(map(_DATE.fullmatch, words)) else "text"
