"""Parquet and NumPy files as batches that can be read in any order, and by other processes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from plsframe.errors import InputError
from plsframe.files import arrays
from plsframe.files.table import Block, Table


@dataclass(frozen=True)
class Layout:
    """What all the pieces of a source share."""

    source: str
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

    def read(self, layout: Layout) -> Table:
        try:
            if _stamp(self.file) != self.stamp:
                raise InputError(f"{self.file} has changed since the fit began.")
            block = self._block(layout)
        except (OSError, pl.exceptions.PolarsError) as error:
            raise InputError(f"Cannot read {self.file}: {str(error).splitlines()[0]}") from None
        return Table(layout.source, layout.header, [block], layout.format, start=self.start)

    def _block(self, layout: Layout) -> Block:
        if layout.stored is None:
            rows = _mapped(self.file, layout.transpose)[self.offset : self.offset + self.height]
            return Block.of_numbers(np.asarray(rows, dtype=float), self.start)
        frame = _scan(self.file, layout.folder).slice(self.offset, self.height).collect()
        if odd := set(frame.columns) ^ set(layout.stored):
            raise InputError(f"{self.file} differs from the first file in column {min(odd)!r}.")
        return arrays.block_of(frame[layout.stored], self.start)


def divide(first: Table, transpose: bool) -> tuple[Layout, list[Piece]] | None:
    """The pieces of the source that begins with this batch, unless it must be read in order."""
    path, stored = Path(first.source).resolve(), None
    if first.format == "NumPy array":
        heights = {path: len(_mapped(path, transpose))}
    elif first.format == "Parquet" and not transpose:
        files = arrays.parquet_files(path) if path.is_dir() else [path]
        stored = _scan(files[0], path.is_dir()).collect_schema().names()
        heights = {file: _height(file) for file in files}
    else:
        return None
    pieces, start, step = [], 0, arrays.batch_rows(len(first.names))
    for file, n in heights.items():
        stamp = _stamp(file)
        pieces += [Piece(file, stamp, i, min(step, n - i), start + i) for i in range(0, n, step)]
        start += n
    header = None if first.header is None else list(first.header)
    return Layout(first.source, first.format, header, stored, transpose, path.is_dir()), pieces


def _stamp(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns


def _mapped(file: Path, transpose: bool) -> np.ndarray:
    array = np.load(file, mmap_mode="r")
    array = array.reshape(len(array), -1)
    return array.T if transpose else array


def _scan(file: Path, in_folder: bool) -> pl.LazyFrame:
    return pl.scan_parquet(file, glob=False, hive_partitioning=in_folder)


def _height(file: Path) -> int:
    try:
        return _scan(file, False).select(pl.len()).collect().item()
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{file} cannot be read as Parquet: {error}") from None
