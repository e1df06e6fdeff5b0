"""Finding the table among a file's first rows: below titles, the header, and perhaps units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from plsframe.columns import axis_of, fold
from plsframe.errors import InputError
from plsframe.files.cells import decimal_mark, is_number, is_word, parse_number
from plsframe.files.table import check_width, tidy

Row = Sequence[str]

_BODY_ROWS = 20
_PROBES = 40
_UNIT = re.compile(r".*[%/].*|[(\[].*")


@dataclass(frozen=True)
class Layout:
    header: list[str] | None
    first: int  # the index of the first row of data
    width: int
    decimal: str
    textual: list[int]  # the columns that begin with a word
    notes: tuple[str, ...]


def reach(row: Row) -> int:
    """The length of a row without its trailing empty cells."""
    return next((j + 1 for j in reversed(range(len(row))) if row[j].strip()), 0)


def find_layout(
    source: str, rows: Sequence[Row], lines: Sequence[int], *, header: bool, units: bool
) -> Layout:
    """The layout shown by the first rows that are not blank. `lines` are their numbers."""
    if not rows:
        raise InputError(f"{source} is empty.")
    check_width(source, max(map(len, rows)))
    filled = [sum(map(bool, map(str.strip, row))) for row in rows]
    # The second widest row, so that a single overlong one is reported and not imitated.
    widest = sorted(filled)[-2 if len(rows) > 3 else -1]
    full = [
        i for i, row in enumerate(rows) if 2 * filled[i] > widest and reach(row) >= min(widest, 3)
    ]
    top = full[0]
    body = [rows[i] for i in full[1:][-_BODY_ROWS:]]
    probes = _probes(max(map(len, body), default=0))
    numeric = [j for j in probes if 2 * sum(is_number(_cell(row, j)) for row in body) >= len(body)]

    def wordy(row: Row) -> bool:
        cells = [_cell(row, j) for j in numeric]
        return any(map(is_word, cells)) and not any(map(is_number, cells))

    def holds_units(row: Row) -> bool:
        others = "".join(_cell(row, j) for j in set(probes) - set(numeric))
        like = len(numeric) > 2 or not row[0].strip() or any(map(_UNIT.fullmatch, row))
        return units and like and wordy(row) and not _has_digit(others)

    # Lines such as "Operator,AB" above a narrow table are nearly or quite as wide as it is.
    for i in full[1:_BODY_ROWS]:
        if filled[top] >= max(widest, 3) or widest > 8:
            break
        apart = lines[i] > lines[i - 1] + 1 or filled[i] > max(filled[:i])
        next_in_line = i == top + 1 and not _has_digit(rows[i][0]) and widest == 2
        if wordy(rows[i]) and (apart or (next_in_line and not holds_units(rows[i]))):
            top = i
    notes = []
    if header and not _is_header(rows[top], body, probes, numeric):
        # A header that leaves a column unnamed can be as sparse as a title.
        if top and lines[top] == lines[top - 1] + 1 and reach(rows[top - 1]) >= max(widest - 1, 2):
            top -= 1
        else:
            header = False
            notes.append(f"Row {lines[top]} holds data, so the columns are named by position.")
    if not header:
        # A first row with many missing values is data, though as sparse as a title.
        while top and len(rows[top - 1]) >= widest > 2 and any(map(is_number, rows[top - 1])):
            top -= 1
    if top:
        notes.append(f"The table starts at row {lines[top]}; the lines above it were skipped.")
    first = top + header
    if header and first + 1 < len(rows) and holds_units(rows[first]):
        notes.append(f"Row {lines[first]} was taken for units and skipped.")
        first += 1
    if first == len(rows):
        raise InputError(f"{source} has no rows of data below row {lines[first - 1]}.")
    data = rows[first:]
    width = len(rows[top]) if header else int(np.median([len(row) for row in data]))
    if not header and all(reach(row) < width for row in data):
        width = max(map(reach, data))
    sample = (_cell(row, j) for row in data[:200] for j in probes)
    textual = [j for j in probes if j < width and is_word(_cell(data[0], j))]
    names = clean_names(rows[top]) if header else None
    return Layout(names, first, width, decimal_mark(sample), textual, tuple(notes))


def clean_names(row: Row) -> list[str]:
    names = tidy(pl.Series(row, dtype=pl.String)).str.replace_all(r"\s+", " ")
    return names.str.replace(r"""^['"](.*)['"]$""", "$1").to_list()


def _is_header(row: Row, body: Sequence[Row], probes: list[int], numeric: list[int]) -> bool:
    """Whether a row names the columns of `body`, by words or by the numbers of an axis."""
    cells = [_cell(row, j) for j in numeric]
    numbers = np.array([parse_number(cell) for cell in cells if is_number(cell)])
    if not len(numbers) or any(map(is_word, cells)) or fold(row[0]) in ("", "id", "sample"):
        return True
    for j in set(probes) - set(numeric):
        # "sample" above S01, S02, ...
        if [_has_digit(_cell(r, j)) for r in (row, *body)] == [False] + [True] * len(body):
            return is_word(_cell(row, j))
    below = np.array([[parse_number(_cell(r, j)) for j in numeric] for r in body], dtype=float)
    low, high = np.nanmin(below), np.nanmax(below)
    margin = max(high - low, abs(high) / 2)
    if np.mean((numbers < low - margin) | (numbers > high + margin)) > 0.5:
        return True
    axes = [axis_of(_cell(r, j) for j in numeric) is not None for r in (row, *body)]
    steps = np.diff(numbers[: _PROBES // 2])
    even = len(steps) > 1 and np.allclose(steps, steps[0])
    return len(numbers) > 3 and axes[0] and (bool(even) or not any(axes[1:]))


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _cell(row: Row, j: int) -> str:
    return row[j].strip() if j < len(row) else ""


def _probes(width: int) -> list[int]:
    """The columns that stand for a wide table: its first, and a spread of the rest."""
    spread = np.linspace(0, width - 1, min(width, _PROBES)).astype(int).tolist()
    return sorted({*range(min(width, _PROBES)), *spread})
