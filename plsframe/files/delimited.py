"""Delimited text, a block of lines at a time.

The csv module defines how lines are read. Polars reads the same thing far faster, and gets
every block that is regular: one row a line, with all its cells, and quotes only around cells.
"""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import BinaryIO

import numpy as np
import polars as pl
from charset_normalizer import from_bytes

from plsframe.errors import InputError
from plsframe.files.cells import is_number, is_word
from plsframe.files.layout import Layout, find_layout, reach
from plsframe.files.table import Block, Table

BLOCK_CHARACTERS = 8 << 20
MAX_LINE = 64 << 20
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}

# Numbers give too little to tell code pages apart: left free, the guess for "Rosé" is Urdu.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252", "latin_1"]
_HEAD_CHARACTERS = 1 << 15
# Polars spends time on each column, so lines with more cells than this go in as one long column.
_WIDE = 500
_DECIMAL_COMMA = bytes.maketrans(b",.", b".?")


def scan_delimited(stream: BinaryIO, source: str, *, header: bool, units: bool) -> Iterator[Table]:
    buffer = io.BufferedReader(stream, BLOCK_CHARACTERS)  # type: ignore[type-var]
    # The sample must not end within a character.
    sample = buffer.peek()
    if len(sample) == BLOCK_CHARACTERS:
        sample = sample.rstrip(bytes(range(128, 256)))
    guess = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1).best()
    if guess is None:
        raise InputError(f"{source} is neither text nor any other format that plsframe reads.")
    encoding = "utf-8-sig" if guess.encoding == "utf_8" else guess.encoding
    try:
        yield from _Reader(io.TextIOWrapper(buffer, encoding), source).tables(header, units)
    except UnicodeError:
        raise InputError(f"{source} is not {encoding} text throughout. Save it as UTF-8.") from None


@dataclass
class _Reader:
    file: io.TextIOWrapper
    source: str
    separator: str = ","
    line: int = 0  # lines consumed

    def tables(self, header: bool, units: bool) -> Iterator[Table]:
        head = self._read(_HEAD_CHARACTERS)
        head += "".join(self._read(0) for _ in range(3))
        self.separator = _sniff(head)
        rows, lines, consumed = self._rows(self._squeeze(head))
        if rows and self.separator == " " and rows[0][0] == "#":  # as numpy.savetxt writes
            rows[0] = rows[0][1:]
        layout = find_layout(self.source, rows, lines, header=header, units=units)
        layout = self._allow_row_names(layout, rows[layout.first :])
        # The rows of data in the head are read again, as the start of the first block.
        self.line = lines[layout.first] - 1
        text = "".join(consumed[self.line :])
        description = f"text separated by {SEPARATORS[self.separator]}"
        description += ", with decimal commas" * (layout.decimal == ",")
        while text := text + self._squeeze(self._read(BLOCK_CHARACTERS)):
            block = self._regular(text, layout) or self._irregular(text, layout)
            text = ""
            yield Table(
                self.source, layout.header, [block], description, layout.notes, layout.decimal
            )

    def _read(self, size: int) -> str:
        """At least `size` characters, in whole lines."""
        text, rest = self.file.read(size), self.file.readline(MAX_LINE)
        if len(rest) == MAX_LINE:
            raise InputError(
                f"{self.source} has a line longer than the limit, {MAX_LINE >> 20} MB."
            )
        text += rest
        return text if text.endswith("\n") or not text else text + "\n"

    def _squeeze(self, text: str) -> str:
        if self.separator != " ":
            return text
        return "\n".join(" ".join(line.split()) for line in text.split("\n"))

    def _allow_row_names(self, layout: Layout, data: Sequence[Sequence[str]]) -> Layout:
        """R's write.table puts no header above its row names."""
        if (
            layout.header
            and self.separator != ","
            and all(len(row) == layout.width + 1 for row in data)
            and any(row[-1].strip() for row in data)
            and len({row[0] for row in data}) == len(data)
        ):
            return replace(layout, header=["", *layout.header], width=layout.width + 1)
        return layout

    def _rows(self, text: str) -> tuple[list[list[str]], list[int], list[str]]:
        """The rows that are not blank, the line on which each starts, and the lines consumed."""
        consumed = [line + "\n" for line in text.split("\n")[:-1]]
        count = len(consumed)

        def more() -> Iterator[str]:  # A quoted cell may run on past the end of the block.
            while line := self._squeeze(self._read(0)):
                consumed.append(line)
                yield line

        reader = csv.reader(
            chain(consumed[:], more()), delimiter=self.separator, skipinitialspace=True
        )
        rows, lines = [], []
        while (done := reader.line_num) < count:
            where = f"{self.source}, row {self.line + done + 1}"
            try:
                row = next(reader)
            except csv.Error as error:
                raise InputError(f"{where}: {error}. Is a quote left open?") from None
            if any(map(str.strip, row)):
                rows.append(row)
                lines.append(self.line + done + 1)
            swallowed = reader.line_num > done + 1 and len(rows) > 1 and row is rows[-1]
            if swallowed and max(c.count(self.separator) for c in row) >= len(rows[-2]) > 1:
                raise InputError(f'{where}: a quote (") is left open, and takes in later rows.')
        self.line += reader.line_num
        return rows, lines, consumed

    def _irregular(self, text: str, layout: Layout) -> Block:
        rows, lines, _ = self._rows(text)
        named = reach(layout.header) if layout.header else layout.width
        for row, line in zip(rows, lines, strict=True):
            long = len(row) > layout.width and reach(row) > named
            # Between spaces, there is no telling which cell is the absent one.
            if long or (self.separator == " " and len(row) < layout.width):
                raise InputError(
                    f"{self.source}, row {line} has {len(row):,} cells, and the table has "
                    f"{layout.width:,} columns. Look for a cell left out, or for "
                    f"{SEPARATORS[self.separator]} within a name or a number."
                )
        return Block.of_text(rows, layout.width, lines, layout.decimal)

    def _regular(self, text: str, layout: Layout) -> Block | None:
        data, separator, width = text.encode(), self.separator, layout.width
        codes = np.frombuffer(data, np.uint8)
        count = int(np.count_nonzero(codes == ord("\n")))
        if b'"' in data and not _quotes_enclose_cells(codes, separator):
            return None
        # Polars pads a short line, which would shift the cells of these two kinds of block.
        if (width > _WIDE or separator == " ") and any(
            line.count(separator) != width - 1 for line in text.split("\n")[:-1]
        ):
            return None
        if layout.decimal == "," == separator:
            return None
        plain = data.translate(_DECIMAL_COMMA) if layout.decimal == "," else data
        with suppress(pl.exceptions.PolarsError):
            values = _read_cells(plain, separator, width, pl.Float64()).to_numpy()
            if values.size != count * width:
                return None
            values = values.reshape(count, width)
            if np.isnan(values[np.isnan(values[:, width // 2])]).all(1).any():  # perhaps blank
                return None

            def cells(i: np.ndarray, j: np.ndarray) -> pl.Series:
                if width > _WIDE:
                    flat = _read_cells(data, separator, width, pl.String()).to_series()
                    return flat.gather(i * width + j)
                columns, j = np.unique(j, return_inverse=True)
                frame = _read_cells(data, separator, width, pl.String(), columns.tolist())
                return pl.concat(frame.get_columns()).gather(j * count + i)

            self.line += count
            return Block(values, cells, np.arange(self.line - count, self.line) + 1)
        return None


def _read_cells(
    data: bytes, separator: str, width: int, dtype: pl.DataType, columns: list[int] | None = None
) -> pl.DataFrame:
    """A regular block: in its columns or, if it is wide, row after row in a single one."""
    end = "\n"
    if width > _WIDE:
        data, width, separator, end = data.replace(b"\n", separator.encode()), 1, end, separator
    return pl.read_csv(
        data,
        has_header=False,
        schema={f"c{j}": dtype for j in range(width)},
        columns=columns,
        separator=separator,
        eol_char=end,
        ignore_errors=True,
    )


def _quotes_enclose_cells(codes: np.ndarray, separator: str) -> bool:
    quotes = np.flatnonzero(codes == ord('"'))
    # The block ends in a line end, which thereby also stands before a quote at position 0.
    outside = np.r_[codes[quotes[::2] - 1], codes[quotes[1::2] + 1]]
    return len(quotes) % 2 == 0 and bool(np.isin(outside, list(f'{separator}\n"'.encode())).all())


def _sniff(head: str) -> str:
    """The separator that uncovers the most numbers. csv.Sniffer is misled by decimal commas."""
    lines = [line[:1000] for line in head.split("\n") if line.strip("".join(SEPARATORS))][-10:]

    def score(separator: str) -> tuple[int, bool]:
        rows = [next(csv.reader([s], delimiter=separator, skipinitialspace=True)) for s in lines]
        cells = [cell for row in rows if len(row) > 1 for cell in row]
        numbers = sum(map(is_number, cells))
        joined = any(mark in cell for cell in filter(is_word, cells) for mark in ",;\t|")
        if separator == " " and joined and 2 * numbers < len(cells):
            return -1, False
        return numbers, 2 * sum(len(row) > 1 for row in rows) > len(rows)

    best = max(SEPARATORS, key=score)
    return best if any(score(best)) else ","
