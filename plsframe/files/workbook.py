"""Spreadsheets: xlsx, xls and ods."""

import re
import zipfile
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from plsframe.columns import fold, listing
from plsframe.errors import InputError
from plsframe.files.layout import find_layout, reach
from plsframe.files.table import Block, Table

MAX_UNPACKED = 2 << 30
MAX_CELLS = 100_000_000

_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


def read_workbook(path: Path, sheet: str | None, *, header: bool, units: bool) -> Table:
    """The named sheet, or else the first visible one that holds a table of numbers."""
    if zipfile.is_zipfile(path):
        _check_size(path)
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            titles = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            if sheet is not None:
                titles = [title for title in book.sheet_names if fold(title) == fold(sheet)]
            if not titles:
                raise InputError(f"{path} has no sheet {sheet!r}, but {listing(book.sheet_names)}.")
            for title in titles:
                found = book.get_sheet_by_name(title)
                cells = found.to_python()
                if sum(any(isinstance(c, float) for c in row) for row in cells[:200]) > 1:
                    break
            else:
                cells = (found := book.get_sheet_by_name(title := titles[0])).to_python()
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}.") from None
    top = found.start[0] + 1 if found.start else 1
    text = ([_as_text(cell) for cell in row] for row in cells)
    numbered = {line: row for line, row in enumerate(text, top) if reach(row)}
    rows, lines = list(numbered.values()), list(numbered)
    source = str(path) if len(book.sheet_names) == 1 else f"{path}, sheet {title!r}"
    layout = find_layout(source, rows[:200], lines[:200], header=header, units=units)
    notes = layout.notes
    if len(titles) > 1:
        notes = (f"Read {title!r} of the sheets {listing(titles)}; --sheet names another.", *notes)
    width = layout.width if layout.header else max(map(reach, rows[layout.first :]))
    block = Block.of_text(rows[layout.first :], width, lines[layout.first :], ".")
    return Table(source, layout.header, [block], "workbook", notes, layout.decimal)


def _as_text(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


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
