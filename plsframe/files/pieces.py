"""Parquet and NumPy files as batches that can be read in any order, and by other processes."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tokenize import TokenError

import numpy as np
import polars as pl

from plsframe.columns import listing
from plsframe.errors import InputError
from plsframe.files.layout import clean_names
from plsframe.files.table import BATCH_CELLS, Block, Table, check_width

PARQUET, NPY = "Parquet", "NumPy array"


@dataclass(frozen=True)
class Source:
    """What all the pieces of a file, or a folder of them, share."""

    name: str
    format: str
    header: list[str] | None
    stored: list[str] | None  # Parquet's own names for the columns, in the first file's order
    transpose: bool
    folder: bool


@dataclass(frozen=True)
class Piece:
    """Some rows of one file."""

    file: Path
    stamp: tuple[int, int]
    offset: int  # in the file
    height: int
    start: int  # in the source

    def read(self, source: Source) -> Table:
        with _reading(self.file, source.format):
            if _stamp(self.file) != self.stamp:
                raise InputError(f"{self.file} has changed since the fit began.")
            if source.stored is None:
                # Pages count as resident until their map is closed, so each piece has its own.
                rows = _mapped(self.file, source.transpose)[self.offset : self.offset + self.height]
                block = Block.of_numbers(np.array(rows, dtype=float), self.start)
            else:
                frame = _scan(self.file, source.folder).slice(self.offset, self.height).collect()
                block = block_of(frame[source.stored], self.start)
        return Table(source.name, source.header, [block], source.format, start=self.start)


def scan(path: Path, format: str, transpose: bool) -> Iterator[Table]:
    source, pieces = divide(path, format, transpose)
    for i, piece in enumerate(pieces):
        yield replace(piece.read(source), progress=(i + 1) / len(pieces))


def divisible(format: str, transpose: bool) -> bool:
    return format == NPY or (format == PARQUET and not transpose)


def divide(path: Path, format: str, transpose: bool) -> tuple[Source, list[Piece]]:
    """A `divisible` source's pieces, in order."""
    folder, stored, heights = path.is_dir(), None, {}
    if not (files := _parquet_files(path) if folder else [path]):
        raise InputError(f"{path} is a folder with no Parquet files in it.")
    for file in files:
        with _reading(file, format):
            if format == NPY:
                heights[file], width = _mapped(file, transpose).shape
                continue
            frame = _scan(file.resolve(), folder)
            names = frame.collect_schema().names()
            stored, heights[file] = stored or names, frame.select(pl.len()).collect().item()
        if odd := set(stored) ^ set(names):
            raise InputError(f"{file} and {files[0]} differ in columns: {listing(sorted(odd))}.")
        width = len(stored)
    check_width(str(path), width)
    pieces, start, step = [], 0, max(BATCH_CELLS // max(width, 1), 1)
    for file, n in heights.items():
        where = file.resolve(), _stamp(file)
        pieces += [Piece(*where, i, min(step, n - i), start + i) for i in range(0, n, step)]
        start += n
    header = None if stored is None else clean_names(stored)
    return Source(str(path), format, header, stored, transpose, folder), pieces


def block_of(frame: pl.DataFrame, start: int) -> Block:
    blank = pl.Series([None], dtype=pl.Float64).new_from_index(0, frame.height)
    numbers = [
        column.cast(pl.Float64) if column.dtype.is_numeric() else blank.alias(column.name)
        for column in frame.iter_columns()
    ]
    values = pl.DataFrame(numbers).to_numpy()

    def text(i: np.ndarray, j: np.ndarray) -> pl.Series:
        columns, j = np.unique(j, return_inverse=True)
        flat = pl.concat([_as_text(frame.to_series(column)) for column in columns.tolist()])
        return flat.gather(j * frame.height + i)

    return Block(values, text, np.arange(frame.height) + start + 1)


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
        return pl.Series([f"<{column.dtype}>"]).new_from_index(0, len(column))
    text = column.cast(pl.String)
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text


def _parquet_files(folder: Path) -> list[Path]:
    """The Parquet files in and below a folder, with part.2 before part.10."""
    files = [p for p in folder.rglob("[!._]*") if p.suffix.lower() in (".parquet", ".pq")]
    return sorted(
        filter(Path.is_file, files), key=lambda p: re.sub(r"\d+", lambda m: m[0].zfill(20), str(p))
    )


@contextmanager
def _reading(file: Path, format: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (
        OSError, ValueError, EOFError, SyntaxError, TokenError, pl.exceptions.PolarsError
    ) as error:  # fmt: skip
        what = "an array of numbers" if format == NPY else format
        raise InputError(f"{file} cannot be read as {what}: {error}".splitlines()[0]) from None


def _stamp(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns


def _mapped(file: Path, transpose: bool) -> np.ndarray:
    array = np.load(file, mmap_mode="r")
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2) or not array.size:
        raise InputError(f"{file} holds {array.dtype} {array.shape}, not a real matrix.")
    array = array.reshape(len(array), -1)
    return array.T if transpose else array


def _scan(file: Path, in_folder: bool) -> pl.LazyFrame:
    return pl.scan_parquet(file, glob=False, hive_partitioning=in_folder)
