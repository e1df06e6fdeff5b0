"""Finding the table among a file's first rows: below titles, the header, and perhaps units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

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
    head = _Head(rows, lines)
    top = head.top(units)
    notes = []
    if header and not head.is_header(rows[top]):
        # A header that leaves a column unnamed can be as sparse as a title.
        if top and head.follows(top) and reach(rows[top - 1]) >= max(head.widest - 1, 2):
            top -= 1
        else:
            header = False
            notes.append(f"Row {lines[top]} holds data, so the file is read as having no header.")
    # So can a first row of data with many missing values.
    while not header and top and len(rows[top - 1]) >= head.widest > 2:
        if not any(map(is_number, rows[top - 1])):
            break
        top -= 1
    if top:
        notes.append(f"The table starts at row {lines[top]}; the lines above it were skipped.")
    first = top + header
    if units and header and first + 1 < len(rows) and head.holds_units(rows[first]):
        notes.append(f"Row {lines[first]} was taken for units and skipped.")
        first += 1
    data = rows[first:]
    if not data:
        raise InputError(f"{source} has no rows of data below row {lines[first - 1]}.")
    if header:
        names = clean_names([rows[top][0].removeprefix("# "), *rows[top][1:]])
        width = len(names)
    else:
        names, width = None, min(int(np.median([*map(len, data)])), max(map(reach, data)))
    probes = _probes(width)
    decimal = decimal_mark(_cell(row, j) for row in data[:200] for j in probes)
    textual = [j for j in probes if is_word(_cell(data[0], j))]
    return Layout(names, first, width, decimal, textual, tuple(notes))


class _Head:
    """The first rows of a file. The last of them, `body`, show what a row of data is like."""

    def __init__(self, rows: Sequence[Row], lines: Sequence[int]) -> None:
        self.rows, self.lines = rows, lines
        self.filled = [sum(map(bool, map(str.strip, row))) for row in rows]
        for i in takewhile(lambda i: rows[i + 1][0].startswith("# "), range(len(rows) - 1)):
            self.filled[i] = 0  # Of several comments, only the last can be a header.
        # The second widest, so that a single overlong row is reported and not imitated.
        self.widest = sorted(self.filled)[-2 if len(rows) > 3 else -1]
        self.full = [
            i
            for i, row in enumerate(rows)
            if 2 * self.filled[i] > self.widest and reach(row) >= min(self.widest, 3)
        ]
        self.body = [rows[i] for i in self.full[1:][-_BODY_ROWS:]]
        self.numeric: list[int] = []
        self.others: list[int] = []
        for j in _probes(max(map(len, self.body), default=0)):
            numbers = sum(is_number(_cell(row, j)) for row in self.body)
            (self.numeric if 2 * numbers >= len(self.body) else self.others).append(j)

    def top(self, units: bool) -> int:
        """The first row of the table: the first wide one, unless that is a title after all."""
        top = self.full[0]
        for i in self.full[1:_BODY_ROWS]:
            above, row = self.rows[top], self.rows[i]
            cells = [_cell(row, j) for j in self.numeric]
            sample = _has_digit(row[0]) or sum(r[0] == row[0] for r in self.body) > 1
            if sample or not any(map(is_word, cells)):
                continue
            # "Operator,AB" is nearly or quite as wide as a narrow table.
            narrow = self.filled[top] < max(self.widest, 3) <= 8 and not any(map(is_number, cells))
            if narrow and (not self.follows(i) or self.filled[i] > max(self.filled[:i])):
                top = i
            elif i == top + 1 and units and not self.holds_units(row):
                # A comment, or headings that each span several columns.
                spans = len(set(above)) < len(set(row)) or above[0].startswith("# ")
                top += spans or (narrow and self.widest == 2)
        return top

    def follows(self, i: int) -> bool:
        return self.lines[i] == self.lines[i - 1] + 1

    def holds_units(self, row: Row) -> bool:
        cells = [_cell(row, j) for j in self.numeric]
        dashes = not row[0].strip() and "-" in cells  # for "no unit"
        if not (dashes or any(map(is_word, cells))) or any(map(is_number, cells)):
            return False
        # Where the ids are, a failed sample has a name and a row of units has none.
        names = [_cell(row, j) for j in self.others]
        if any(map(_has_digit, names)):
            return False
        if not row[0].strip() or any(map(_UNIT.fullmatch, row)):
            return True
        return len(cells) > 2 and (not any(names) or self._heads_codes(row))

    def is_header(self, row: Row) -> bool:
        """Whether a row names the columns, by words or by the numbers of an axis."""
        if len(self.rows) == 1:  # A lone row of numbers is a sample, unless they form an axis.
            values = [*filter(is_number, row)]
            return 2 * len(values) <= len(row) or axis_of(values) is not None
        cells = [_cell(row, j) for j in self.numeric]
        numbers = np.array([parse_number(cell) for cell in cells if is_number(cell)])
        if not len(numbers) or any(map(is_word, cells)):
            return True
        if fold(row[0]) in ("", "id", "sample") or self._heads_codes(row):
            return True
        body = [[_cell(r, j) for j in self.numeric] for r in self.body]
        below = np.array([[*map(parse_number, r)] for r in body], dtype=float)
        low, high = np.nanmin(below), np.nanmax(below)
        margin = max(high - low, abs(high) / 2)
        if np.mean((numbers < low - margin) | (numbers > high + margin)) > 0.5:
            return True
        if len(numbers) < 4 or axis_of(cells) is None:
            return False
        steps = np.diff(numbers[: _PROBES // 2])
        return np.allclose(steps, steps[0]) or all(axis_of(r) is None for r in body)

    def _heads_codes(self, row: Row) -> bool:
        """Whether a row has a plain word such as "batch" above codes such as B01, B02."""
        return any(
            is_word(_cell(row, j))
            and not _has_digit(_cell(row, j))
            and all(_has_digit(_cell(r, j)) for r in self.body if r is not row)
            for j in self.others
        )


def clean_names(row: Row) -> list[str]:
    names = tidy(pl.Series(row, dtype=pl.String)).str.replace_all(r"\s+", " ")
    return names.str.replace(r"""^['"](.*)['"]$""", "$1").to_list()


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _cell(row: Row, j: int) -> str:
    return row[j].strip() if j < len(row) else ""


def _probes(width: int) -> list[int]:
    """The columns that stand for a wide table: its first, and a spread of the rest."""
    spread = np.linspace(0, width - 1, min(width, _PROBES)).astype(int).tolist()
    return sorted({*range(min(width, _PROBES)), *spread})
