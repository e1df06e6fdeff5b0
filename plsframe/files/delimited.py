"""Delimited text, a block of lines at a time.

The csv module defines how lines are read. Polars reads the same thing far faster, and gets
every block that is regular: one row a line, with all its cells, and quotes only around cells.
"""

import codecs
import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from typing import BinaryIO

import numpy as np
import polars as pl
from charset_normalizer import from_bytes

from plsframe.errors import InputError
from plsframe.files.cells import POINTED, is_number, is_word
from plsframe.files.layout import Layout, find_layout, reach
from plsframe.files.table import Block, Table, Text

BLOCK_CHARACTERS = 8 << 20
MAX_LINE = 64 << 20
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}

# In order of preference. Numbers give too little to guess from: left free, "Rosé" is read as Urdu.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1", "utf_16_le", "utf_16_be"]
_HEAD_CHARACTERS = 1 << 15
_SAMPLE_BYTES = 1 << 16
_PIECE = 1 << 18
_WIDE = 500


def _as_western(error: UnicodeError) -> tuple[str, int]:
    """A file that begins as ASCII may have its first Windows-1252 letter anywhere."""
    if not isinstance(error, UnicodeDecodeError) or error.encoding.startswith("utf-16"):
        raise error
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("plsframe.western", _as_western)


def scan_delimited(stream: BinaryIO, source: str, *, header: bool, units: bool) -> Iterator[Table]:
    buffer = io.BufferedReader(stream, _SAMPLE_BYTES)  # type: ignore[type-var]
    # The sample must not end within a character.
    sample = buffer.peek()
    bytewise = b"\0" not in sample  # else UTF-16, or not text: only then is its chaos judged
    if len(sample) == _SAMPLE_BYTES and bytewise:
        sample = sample.rstrip(bytes(range(128, 256)))
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=100 if bytewise else 1)
    fitting = [match.encoding for match in matches]
    if not fitting:
        raise InputError(f"{source} is neither text nor any other format that plsframe reads.")
    encoding = min(fitting, key=_ENCODINGS.index)
    try:
        with io.TextIOWrapper(buffer, encoding, "plsframe.western") as file:
            yield from _Reader(file, source).tables(header, units)
    except UnicodeError:
        raise InputError(f"{source} is not {encoding} text throughout. Save it as UTF-8.") from None


@dataclass
class _Reader:
    file: io.TextIOWrapper
    source: str
    separator: str = ","
    line: int = 0  # lines consumed

    def tables(self, header: bool, units: bool) -> Iterator[Table]:
        head = self._read(_HEAD_CHARACTERS).removeprefix("\ufeff")
        head += "".join(self._read(0) for _ in range(3))
        self.separator = _sniff(head)
        rows, lines, consumed = self._rows(self._squeeze(head))
        if rows and self.separator == " " and rows[0][0] == "#" and reach(rows[0]) > 1:
            rows[0] = rows[0][1:]  # as numpy.savetxt marks its header
        layout = find_layout(self.source, rows, lines, header=header, units=units)
        # Semicolons come from places where 45.000 may well be forty-five thousand.
        if not layout.decimal and self.separator != ";":
            layout = replace(layout, decimal=".")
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
        # Pieces that stay in the cache are decoded twice as fast as one large read.
        pieces = [self.file.read(min(_PIECE, size - done)) for done in range(0, size, _PIECE)]
        rest = self.file.readline(MAX_LINE)
        if len(rest) == MAX_LINE:
            raise InputError(
                f"{self.source} has a line longer than the limit, {MAX_LINE >> 20} MB."
            )
        text = "".join([*pieces, rest]).removesuffix("\x1a")  # the end of a file, to DOS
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
            line = self.line + done + 1
            try:
                row = next(reader)
            except csv.Error as error:
                raise InputError(
                    f"{self.source}, row {line}: {error}. Is a quote left open?"
                ) from None
            if any(map(str.strip, row)):
                rows.append(row)
                lines.append(line)
            swallowed = reader.line_num > done + 1 and len(rows) > 1 and row is rows[-1]
            if swallowed and max(c.count(self.separator) for c in row) >= len(rows[-2]) > 1:
                raise InputError(f'{self.source}, row {line}: a quote (") is left open.')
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
        if layout.decimal == separator or ('"' in text and not _quotes_enclose(codes, separator)):
            return None
        # Polars pads a short line, which would shift the cells of these two kinds of block.
        if width > _WIDE or separator == " ":
            counts = [np.count_nonzero(line == ord(separator)) for line in _lines(codes)]
            if set(counts) != {width - 1}:
                return None
        try:
            read = _read_wide if width > _WIDE else _read_tall
            values, cells = read(data, separator, layout)
        except pl.exceptions.PolarsError:
            return None
        if values.size != count * width:
            return None
        values = values.reshape(count, width)
        if np.isnan(values[np.isnan(values[:, width // 2])]).all(1).any():  # perhaps a blank row
            return None
        self.line += count
        return Block(values, cells, np.arange(self.line - count, self.line) + 1)


def _read_tall(data: bytes, separator: str, layout: Layout) -> tuple[np.ndarray, Text]:
    read = partial(pl.read_csv, has_header=False, separator=separator, ignore_errors=True)
    names = [f"c{j}" for j in range(layout.width)]
    # Ids are wanted as text. Reading them so now saves a second pass, if no marks were changed.
    words = [names[j] for j in layout.textual if layout.decimal == "."]
    schema = {name: pl.String if name in words else pl.Float64 for name in names}
    frame = read(_pointed(data, layout.decimal), schema=schema)
    known, count = frame[words], frame.height

    def text(i: np.ndarray, j: np.ndarray) -> pl.Series:
        columns, j = np.unique(j, return_inverse=True)
        wanted = [names[column] for column in columns]
        if set(wanted) <= set(words):
            found = known[wanted]
        else:
            found = read(data, schema=dict.fromkeys(names, pl.String), columns=columns.tolist())
        return pl.concat(found.get_columns()).gather(j * count + i)

    return frame.cast(pl.Float64, strict=False).to_numpy(order="c"), text


def _read_wide(data: bytes, separator: str, layout: Layout) -> tuple[np.ndarray, Text]:
    """Polars spends time on every column, so it is given the cells as a single long one."""
    mark = separator.encode()
    column = pl.read_csv(
        _pointed(data, layout.decimal).replace(b"\n", mark),
        has_header=False,
        schema={"cells": pl.Float64},
        separator="\n",
        eol_char=separator,
        ignore_errors=True,
    )

    def text(i: np.ndarray, j: np.ndarray) -> pl.Series:
        last = int(j.max())
        lines = _lines(np.frombuffer(data, np.uint8))
        rows = {row: lines[row].tobytes().split(mark, last + 1)[: last + 1] for row in set(i)}
        cells = pl.Series([rows[row][k] for row, k in zip(i.tolist(), j.tolist(), strict=True)])
        unquoted = cells.cast(pl.String).str.strip_prefix('"').str.strip_suffix('"')
        return unquoted.str.replace_all('""', '"', literal=True)

    return column.to_series().to_numpy(), text


def _lines(codes: np.ndarray) -> list[np.ndarray]:
    ends = np.flatnonzero(codes == ord("\n")).tolist()
    return [codes[start + 1 : end] for start, end in pairwise([-1, *ends])]


def _pointed(data: bytes, decimal: str) -> bytes:
    if decimal == ".":
        return data
    return data.translate(bytes.maketrans(b".,", "".join(POINTED[decimal]).encode()))


def _quotes_enclose(codes: np.ndarray, separator: str) -> bool:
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
