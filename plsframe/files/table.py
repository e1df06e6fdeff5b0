"""The table that every format is read into."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from plsframe.columns import align, axis_of, fold
from plsframe.errors import InputError
from plsframe.files.cells import FLAGS, POINTED, Kind, complaint, kind_of, parse_number
from plsframe.files.output import FORMULA_START

MAX_COLUMNS = 1_000_000
BATCH_CELLS = 2_000_000

Column = str | int
Text = Callable[[np.ndarray, np.ndarray], pl.Series]
_KIND_SAMPLE = 200_000


@dataclass(frozen=True)
class Block:
    """A rectangle of cells. Text is fetched on demand, since nearly all cells are numbers."""

    values: np.ndarray  # (n, k); not finite where a cell needs a closer look
    text: Text  # of the cells (rows[i], columns[i])
    lines: np.ndarray  # (n,) the number by which the user knows each row

    @classmethod
    def of_text(
        cls, rows: Sequence[Sequence[str]], width: int, lines: Sequence[int], decimal: str
    ) -> Self:
        """From rows of cells, which are cut or padded to `width`."""
        flat: list[str] = []
        for row in rows:
            flat += row[:width]
            flat += [""] * (width - len(row))
        cells = pl.Series(flat, dtype=pl.String)
        plain = cells if decimal == "." else cells.str.replace_many([".", ","], POINTED[decimal])
        values = plain.str.strip_chars().cast(pl.Float64, strict=False).to_numpy()
        return cls(
            values.reshape(len(rows), width),
            lambda i, j: cells.gather(i * width + j),
            np.array(lines, dtype=int),
        )

    @classmethod
    def of_numbers(cls, values: np.ndarray, start: int = 0) -> Self:
        def text(i: np.ndarray, j: np.ndarray) -> pl.Series:
            return pl.Series(values[i, j], nan_to_null=True).cast(pl.String).str.strip_suffix(".0")

        return cls(values, text, np.arange(len(values)) + start + 1)


@dataclass(frozen=True)
class Table:
    """Rows of a file under their column names: the whole file, or one batch of it.

    A column is given by its name or, as an int, by its position.
    """

    source: str
    header: Sequence[str] | None  # as written; None if the file has none
    blocks: Sequence[Block] = field(repr=False)
    format: str
    notes: tuple[str, ...] = ()
    decimal: str = "."
    start: int = 0  # the number of rows in earlier batches
    progress: float | None = 1.0  # the fraction of the source read; None if its size is unknown
    name_lines: np.ndarray | None = None  # when transposed, the row that each column was

    def __len__(self) -> int:
        return sum(len(block.lines) for block in self.blocks)

    def __repr__(self) -> str:
        return f"<Table {self.source}: {len(self):,} rows, {len(self.names):,} columns>"

    @cached_property
    def names(self) -> list[str]:
        """The column names. Without a header they are the positions, from 1."""
        if self.header is None:
            return [str(j + 1) for j in range(self.blocks[0].values.shape[1])]
        return [name or f"column {j + 1}" for j, name in enumerate(self.header)]

    @cached_property
    def kinds(self) -> list[Kind]:
        """What each column holds."""
        counts = np.sum([np.isfinite(block.values).sum(0) for block in self.blocks], axis=0)
        kinds: list[Kind] = ["number"] * len(self.names)
        doubtful = np.flatnonzero(2 * counts < len(self))
        size = min(len(self), 1000, max(20, _KIND_SAMPLE // max(len(doubtful), 1)))
        rows = np.sort(np.random.default_rng(0).choice(len(self), size, replace=False))
        cells = self.cells(np.tile(rows, len(doubtful)), doubtful.repeat(size)).to_list()
        for index, j in enumerate(doubtful):
            kind = kind_of(cells[index * size : (index + 1) * size])
            kinds[j] = "number" if kind == "empty" and counts[j] else kind
        return kinds

    def find(self, names: Sequence[str]) -> np.ndarray:
        """The position of each named column, as `plsframe.columns.align` matches them."""
        try:
            if self.header is None and not all(name.isdigit() for name in names):
                raise InputError(
                    f"There is no header, so the columns are named 1 to {len(self.names)}, "
                    f"not {next(name for name in names if not name.isdigit())!r}."
                )
            return align(names, self.names)
        except InputError as error:
            raise InputError(f"{self.source}: {error}") from None

    def numbers(
        self, names: Sequence[Column] | np.ndarray, rows: np.ndarray | None = None
    ) -> np.ndarray:
        """The columns as float64 (n, k), with NaN for a missing value.

        A cell that is neither is an InputError. `rows` is a mask of the rows to read.
        """
        columns = self._positions(names)
        X = self.plain(columns)
        kept = np.arange(len(self))
        if rows is not None and not rows.all():
            X, kept = X[rows], kept[rows]
        if (finite := np.isfinite(X)).all():
            return X
        i, j = np.nonzero(~finite)
        cells = self.cells(kept[i], columns[j])
        spelt = cells.unique(maintain_order=True)
        parsed = [parse_number(cell, self.decimal) for cell in spelt]
        numbers = cells.replace_strict(spelt, pl.Series(parsed, dtype=pl.Float64))
        if numbers.has_nulls():
            flags = cells.str.to_lowercase().replace_strict(FLAGS, default=None)
            numbers = flags.zip_with(pl.Series(~finite.any(0)[j]) & flags.is_not_null(), numbers)
        if numbers.has_nulls():
            first = numbers.is_null().arg_true()[0]
            where = self.where(kept[i[first]], columns[j[first]])
            raise InputError(f"{where}: {complaint(cells[first])}")
        X[i, j] = numbers.to_numpy()
        return X

    def plain(self, columns: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """A first look at the columns, in all rows or the ascending `rows`, that never fails."""
        run = len(columns) and (np.diff(columns) == 1).all()
        picked = slice(columns[0], columns[-1] + 1) if run else columns
        if rows is None:
            X = np.empty((len(self), len(columns)))
            return np.concatenate([block.values[:, picked] for block in self.blocks], out=X)
        return np.vstack([block.values[i][:, picked] for block, i, _ in self._split(rows)])

    def text(self, name: Column) -> np.ndarray:
        """A column as it is written, less surrounding spaces: a str array (n,)."""
        rows = np.arange(len(self))
        return self.cells(rows, self._positions([name]).repeat(len(self))).to_numpy().astype(str)

    def cells(self, rows: np.ndarray, columns: np.ndarray) -> pl.Series:
        """The text of the cells (rows[i], columns[i])."""
        if not len(rows):
            return pl.Series(dtype=pl.String)
        parts = [(block.text(i, columns[at]), at) for block, i, at in self._split(rows)]
        order = np.argsort(np.concatenate([at for _, at in parts]), kind="stable")
        return tidy(pl.concat([text for text, _ in parts]).gather(order))

    def where(self, row: int, column: int | None = None) -> str:
        """A place in the file, for a message."""
        line = np.concatenate([block.lines for block in self.blocks])[row]
        name = "" if column is None else self.names[column]
        if self.name_lines is None:
            return f"{self.source}, row {line}" + (name and f", column {name!r}")
        across = "" if column is None else f"row {self.name_lines[column]} ({name!r}), "
        return f"{self.source}, {across}column {line}"

    def unnamed(self, column: int) -> bool:
        """Whether a column has a blank header, or the name that pandas gives to one."""
        name = "?" if self.header is None else self.header[column]
        return not name or name.startswith(("Unnamed: ", "__index_level_"))

    def transposed(self, header: bool) -> "Table":
        """The table with samples in rows. With `header`, the first column may hold the names."""
        n, k = len(self), len(self.names)
        first = self.text(0).tolist()
        named = header and (
            self.header is not None or self.kinds[0] != "number" or axis_of(first) is not None
        )
        lines = np.concatenate([block.lines for block in self.blocks])
        values = self.plain(np.arange(named, k)).T
        names = first if named else None
        lead = self.header is not None
        if lead:
            values = np.hstack([np.full((len(values), 1), np.nan), values])
            lines = np.r_[lines[0] - 1, lines]
            names = ["sample" if "sample" not in map(fold, first) else "", *first]
        ids = pl.Series(self.names, dtype=pl.String)

        def text(i: np.ndarray, j: np.ndarray) -> pl.Series:
            cells = self.cells(np.clip(j - lead, 0, n - 1), i + named)
            return cells.zip_with(pl.Series(j >= lead), ids.gather(i + named))

        block = Block(values, text, np.arange(named, k) + 1)
        return replace(self, header=names, blocks=[block], name_lines=lines)

    def _positions(self, names: Sequence[Column] | np.ndarray) -> np.ndarray:
        if isinstance(names, str):
            return self.find([names])
        if len(names) and isinstance(names[0], str):
            return self.find([str(name) for name in names])
        return np.asarray(names, dtype=int)

    def _split(self, rows: np.ndarray) -> list[tuple[Block, np.ndarray, np.ndarray]]:
        """For each block that has some of `rows`: its own numbers for them, and their places."""
        starts = np.cumsum([0] + [len(block.lines) for block in self.blocks])
        order = np.argsort(rows, kind="stable")
        places = np.split(order, np.searchsorted(rows[order], starts[1:-1]))
        return [
            (block, rows[at] - start, at)
            for block, start, at in zip(self.blocks, starts, places, strict=False)
            if len(at)
        ]


def tidy(cells: pl.Series) -> pl.Series:
    """Text in one Unicode form, without padding or the apostrophe that disarms a formula."""
    cell = pl.first().fill_null("").str.strip_chars(" \t\n\0\xa0\ufeff").str.normalize("NFC")
    return cells.to_frame().select(cell.str.replace(f"^'({FORMULA_START})", "$1")).to_series()


def check_width(source: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(f"{source} has {width:,} columns, and the limit is {MAX_COLUMNS:,}.")
