"""Opening a source of any format, as one table or in batches."""

import gzip
import io
import os
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from plsframe.errors import InputError
from plsframe.files import matlab, pieces
from plsframe.files.delimited import scan_delimited
from plsframe.files.output import StrPath
from plsframe.files.table import Table, check_width

MAX_PACKING = 500

# Files are known by their first bytes, since instruments and people choose extensions freely.
_SIGNATURES = {
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"PAR1\x15": "parquet",
    b"\x93NUMPY": "npy",
    b"MATLAB 5.0": "matlab",
    b"MATLAB 7.3": "matlab",
    b"\x1f\x8b": "gzip",
}


def read_table(
    source: StrPath, *, sheet: str | None = None, transpose: bool = False, header: bool = True
) -> Table:
    """Read delimited text, a workbook, Parquet, a NumPy array or a MATLAB file.

    Parameters
    ----------
    source : path, or "-" for standard input
    sheet : the sheet of a workbook, or the matrix of a MATLAB file
    transpose : whether the samples are in columns
    header : whether the file may have a row of column names
    """
    return join_batches(scan_table(source, sheet=sheet, transpose=transpose, header=header))


def scan_table(
    source: StrPath, *, sheet: str | None = None, transpose: bool = False, header: bool = True
) -> Iterator[Table]:
    """The table of `read_table` in batches of bounded size, at least one and none empty.

    Workbooks, MATLAB files, and text or Parquet to be transposed, come as one batch.
    """
    name = "standard input" if source == "-" else os.fspath(source)
    start = 0
    try:
        for batch in _batches(source, name, sheet, transpose, header):
            if len(batch):
                yield replace(batch, start=start)
                start += len(batch)
    except FileNotFoundError:
        raise InputError(f"There is no file {name}.") from None
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {name}: {getattr(error, 'strerror', 0) or error}.") from None
    if not start:
        raise InputError(f"{name} has no rows of data.")


def join_batches(batches: Iterable[Table]) -> Table:
    tables = list(batches)
    if not tables:
        raise InputError("There are no rows of data.")
    return replace(tables[0], blocks=[b for table in tables for b in table.blocks], progress=1.0)


def _batches(
    source: StrPath, name: str, sheet: str | None, transpose: bool, header: bool
) -> Iterator[Table]:
    path = Path(source)
    with ExitStack() as stack:
        file: Any = None
        kind: str | None = "parquet"
        if source == "-" or not path.is_dir():
            # A second buffer makes peek wait for a slow pipe.
            inner: Any = sys.stdin.buffer if source == "-" else stack.enter_context(path.open("rb"))
            file = io.BufferedReader(inner)
            start = file.peek()
            kind = next(
                (kind for mark, kind in _SIGNATURES.items() if start.startswith(mark)), None
            )
        if kind not in (None, "gzip") and (source == "-" or path.is_fifo()):
            raise InputError(f"Only delimited text can be piped in. Give the {kind} file's name.")
        if sheet is not None and kind not in ("workbook", "matlab"):
            raise InputError(f"{name} has no sheets, so --sheet does not apply.")
        batches: Iterable[Table]
        if kind == "npy":
            yield from pieces.scan(path, pieces.NPY, transpose)
        elif kind == "matlab":
            yield matlab.read_matlab(path, sheet, transpose)
        else:
            if kind == "workbook":
                from plsframe.files.workbook import read_workbook

                batches = [read_workbook(path, sheet, header=header, units=not transpose)]
            elif kind == "parquet":
                batches = pieces.scan(path, pieces.PARQUET, False)
            else:
                size = 0 if source == "-" else path.stat().st_size
                batches = _text_batches(file, size, kind == "gzip", name, header, not transpose)
            if transpose:
                table = join_batches(batches)
                check_width(f"{name}, transposed,", len(table))
                batches = [table.transposed(header)]
            yield from batches


def _text_batches(
    file: io.BufferedReader, size: int, packed: bool, name: str, header: bool, units: bool
) -> Iterator[Table]:
    stream: Any = gzip.GzipFile(fileobj=file) if packed else file
    for batch in scan_delimited(stream, name, header=header, units=units):
        if size and stream.tell() > MAX_PACKING * max(file.tell(), 1 << 16):
            raise InputError(
                f"{name} unpacks to more than the limit of {MAX_PACKING} times its size. "
                "If that is right, unpack it first."
            )
        yield replace(batch, progress=min(file.tell() / size, 1.0) if size else None)
