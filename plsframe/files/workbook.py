"""Spreadsheets: xlsx, xls and ods."""

import re
import zipfile
from itertools import chain
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetVisibleEnum,
)

from plsframe.columns import fold, listing
from plsframe.errors import InputError
from plsframe.files.layout import find_layout, reach
from plsframe.files.table import Block, Table

MAX_UNPACKED = 2 << 30
MAX_CELLS = 100_000_000

_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


def read_workbook(path: Path, sheet: str | None, *, header: bool, units: bool) -> Table:
    """The named sheet, or else the first visible one that holds a table of numbers."""
    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            titles = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            if sheet is not None:
                titles = [title for title in book.sheet_names if fold(title) == fold(sheet)]
            if not titles:
                raise InputError(f"{path} has no sheet {sheet!r}, but {listing(book.sheet_names)}.")
            sheets = (book.get_sheet_by_name(title, load_merged_cells=True) for title in titles)
            first = next(sheets)
            found = next(filter(_holds_numbers, chain([first], sheets)), first)
    except (CalamineError, RuntimeError) as error:  # zipfile: a feature that it lacks
        raise InputError(
            f"{path} cannot be read as a workbook: {error}. If it is a zip archive, unpack it."
        ) from None
    cells: list[list[Any]] = found.to_python(preserve_errors=True)
    title, (top, left) = found.name, found.start or (0, 0)
    # An id or a response merged down over replicate scans belongs to each of them.
    for (high, column), (low, last) in found.merged_cell_ranges or []:
        if column == last and 0 <= high - top < len(cells) and 0 <= column - left < len(cells[0]):
            for row in cells[high - top : low - top + 1]:
                row[column - left] = cells[high - top][column - left]
    text = ([_as_text(cell) for cell in row] for row in cells)
    numbered = {line: row for line, row in enumerate(text, top + 1) if reach(row)}
    rows, lines = list(numbered.values()), list(numbered)
    source = str(path) if len(book.sheet_names) == 1 else f"{path}, sheet {title!r}"
    layout = find_layout(source, rows[:200], lines[:200], header=header, units=units)
    notes = layout.notes
    if len(titles) > 1:
        notes = (f"Read {title!r} of the sheets {listing(titles)}; --sheet names another.", *notes)
    width = layout.width if layout.header else max(map(reach, rows[layout.first :]))
    rows, lines, decimal = rows[layout.first :], lines[layout.first :], layout.decimal or "."
    if decimal == ",":  # Among such text, 2.344 is in doubt unless it is stored as a number.
        rows = [[_as_text(cell, decimal) for cell in cells[line - top - 1]] for line in lines]
    block = Block.of_text(rows, width, lines, decimal)
    return Table(source, layout.header, [block], "workbook", notes, decimal)


def _holds_numbers(sheet: CalamineSheet) -> bool:
    rows = sheet.to_python(nrows=200)
    return sum(any(isinstance(cell, float) for cell in row) for row in rows) > 1


def _as_text(cell: object, decimal: str = ".") -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return cell.value if isinstance(cell, CellError) else str(cell)


def _check_size(path: Path) -> None:
    """A sheet is unpacked into one dense grid, however few of its cells are filled."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
            raise InputError(f"{path} unpacks to over {MAX_UNPACKED >> 30} GB. Save it as CSV.")
        for name in filter(re.compile(r"xl/worksheets/[^/]+").fullmatch, archive.namelist()):
            with archive.open(name) as member:
                last = _LAST_CELL.search(member.read(4096))
            if last:
                width = sum((c - 64) * 26**i for i, c in enumerate(reversed(last[1])))
                if width * int(last[2]) > MAX_CELLS:
                    raise InputError(
                        f"{path} has a sheet that reaches to {(last[1] + last[2]).decode()}, past "
                        f"the limit of {MAX_CELLS:,} cells. Delete the unused rows and columns."
                    )
