"""Writing results, so that a failed run damages nothing and text is never run as a formula."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from plsframe.errors import InputError

if TYPE_CHECKING:
    import polars as pl

StrPath = str | os.PathLike[str]
Columns = Mapping[str, ArrayLike]

FORMULA_START = r"[=+\-@\t\r]"
SHEET_ROWS, SHEET_COLUMNS = 1_048_576, 16_384
_NOT_CSV = (".xlsx", ".xls", ".ods", ".parquet", ".npy", ".mat", ".json", ".gz")


@contextmanager
def atomic(path: StrPath) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only when the block succeeds.

    "-" is standard output. That, a device and a pipe cannot be replaced, and are written directly.
    """
    if _is_stdout(path):
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    _check_writable(path)
    if _is_stream(path):
        with Path(path).open("wb") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".plsframe-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        draft.unlink(missing_ok=True)


def check_outputs(outputs: Iterable[StrPath | None], inputs: Iterable[StrPath | None]) -> None:
    """Refuse an output that is unwritable, an input or another output. None is passed over."""
    sources = [path for path in inputs if path is not None]
    sources += [part for path in sources if Path(path).is_dir() for part in Path(path).rglob("*")]
    taken = {_identity(path): f"the input {path}" for path in sources}
    for path in outputs:
        if path is None or _is_stdout(path) or _is_stream(path):
            continue
        _check_writable(path)
        if other := taken.get(_identity(path)):
            raise InputError(f"The output {path} would overwrite {other}. Choose another name.")
        taken[_identity(path)] = f"the output {path}"


def write_csv(path: StrPath, batches: Iterable[Columns]) -> None:
    """Write batches of the same columns as one table, in full precision. NaN is an empty cell."""
    import polars as pl

    if (suffix := Path(path).suffix.lower()) in _NOT_CSV:
        raise InputError(f"Cannot write {path}: the table is CSV, not {suffix}. Name it .csv.")
    with atomic(path) as file:
        for index, batch in enumerate(batches):
            if index == 0:
                names = _as_text(pl.Series(list(batch), dtype=pl.String))
                file.write(
                    pl.DataFrame([names.to_list()], orient="row")
                    .write_csv(include_header=False)
                    .encode()
                )
            columns = [_series(values).alias(str(i)) for i, values in enumerate(batch.values())]
            frame = pl.DataFrame([_as_text(c) if c.dtype == pl.String else c for c in columns])
            file.write(frame.write_csv(include_header=False).encode())


def write_records(path: StrPath, batches: Iterable[Columns]) -> None:
    """Write batches as a JSON list, with a line for each row's object. NaN is null."""
    import polars as pl

    with atomic(path) as file:
        for index, batch in enumerate(batches):
            frame = pl.DataFrame({name: _series(values) for name, values in batch.items()})
            lines = frame.write_ndjson().rstrip("\n").replace("\n", ",\n")
            file.write(f"{',' if index else '['}\n{lines}".encode())
        file.write(b"\n]\n")


def write_xlsx(path: StrPath, sheets: Mapping[str, Columns]) -> None:
    """Write a workbook with one table on each named sheet. NaN is an empty cell."""
    import xlsxwriter

    options = {"strings_to_urls": False, "nan_inf_to_errors": True, "in_memory": True}
    with atomic(path) as file, xlsxwriter.Workbook(file, options) as book:
        bold = book.add_format({"bold": True})
        for title, table in sheets.items():
            columns = [_series(values) for values in table.values()]
            if len(columns) > SHEET_COLUMNS or any(len(c) >= SHEET_ROWS for c in columns):
                raise InputError(f"{path}: {title} is too large for a worksheet. Write CSV.")
            sheet = book.add_worksheet(title)
            sheet.add_write_handler(str, type(sheet).write_string)
            sheet.freeze_panes(1, 0)
            sheet.write_row(0, 0, list(table), bold)
            for index, column in enumerate(columns):
                sheet.write_column(1, index, column.to_list())


def _series(values: ArrayLike) -> "pl.Series":
    import polars as pl

    array = np.asarray(values)
    if array.dtype.kind in "biuf":
        return pl.Series(array, nan_to_null=True)
    return pl.Series([None if v is None else str(v) for v in array.tolist()], dtype=pl.String)


def _as_text(text: "pl.Series") -> "pl.Series":
    """Put an apostrophe before whatever a spreadsheet would run. "-5" is left as a number."""
    number = text.str.contains(r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$")
    return text.zip_with(number, text.str.replace(f"^({FORMULA_START})", "'$1"))


def _is_stdout(path: StrPath) -> bool:
    return os.fspath(path) in ("-", "/dev/stdout")


def _is_stream(path: StrPath) -> bool:
    return Path(path).is_char_device() or Path(path).is_fifo()


def _identity(path: StrPath) -> object:
    """Equal for two names of one file, whether linked or yet to be made."""
    try:
        status = os.fstat(0) if os.fspath(path) == "-" else Path(path).stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino


def _check_writable(path: StrPath) -> None:
    target = Path(os.path.realpath(path))
    if _is_stream(path):
        return
    if target.is_dir() or os.fspath(path).endswith(os.sep):
        raise InputError(f"Cannot write {path}: it is a folder. Give a file name.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}.")
    if not all(os.access(p, os.W_OK) for p in (target, target.parent) if p.exists()):
        raise InputError(f"Cannot write {path}: permission denied.")
