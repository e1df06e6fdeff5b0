"""Taking X, Y and the sample ids from a table, by a plan that holds for every batch."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from plsframe.columns import counted, fold, listing
from plsframe.errors import InputError
from plsframe.files.cells import MISSING_LABELS
from plsframe.files.reference import Reference
from plsframe.files.table import Table

Missing = Literal["error", "drop", "nipals"]
Reason = Literal["excluded", "unmatched", "no response", "missing predictor"]

_REASONS: dict[Reason, str] = {
    "excluded": "on request",
    "unmatched": "with no match in the reference file",
    "no response": "without a response",
    "missing predictor": "with missing predictors",
}
_NAMED = 6
_SUMMARIES = {"total", "totals", "grandtotal", "sum", "mean", "average", "median", "stdev"}


@dataclass(frozen=True)
class Tally:
    """What became of the rows of some batches. Add tallies to get that of the file."""

    read: int = 0
    kept: int = 0
    left: dict[Reason, tuple[int, list[str]]] = field(default_factory=dict)  # count, first ids
    excluded: frozenset[str] = frozenset()
    matched: frozenset[int] = frozenset()  # rows of the reference file

    def __add__(self, other: "Tally") -> "Tally":
        left = dict(self.left)
        for reason, (count, ids) in other.left.items():
            before, earlier = left.get(reason, (0, []))
            left[reason] = before + count, (earlier + ids)[:_NAMED]
        return Tally(
            self.read + other.read,
            self.kept + other.kept,
            left,
            self.excluded | other.excluded,
            self.matched | other.matched,
        )


@dataclass(frozen=True)
class Dataset:
    """The samples of a table, or of one batch, ready for a model."""

    X: np.ndarray  # (n, p); NaN only with missing="nipals"
    Y: np.ndarray | None  # (n, q); None for classes, and when no response was asked for
    labels: np.ndarray | None  # (n,) the classes, as text
    columns: list[str]
    responses: list[str]
    ids: np.ndarray  # (n,) text; the numbers of the rows, from 1, where there is no id
    id_name: str | None
    groups: np.ndarray | None  # (n,) samples with equal values belong in one fold
    spectrum: bool
    excluded: list[str]
    notes: list[str]
    tally: Tally


@dataclass(frozen=True)
class Plan:
    """Which column is what. The numbers are positions in a table."""

    source: str
    x: np.ndarray
    y: np.ndarray  # in the reference file, if there is one
    id: int | None
    columns: list[str]
    responses: list[str]
    id_name: str | None
    classes: bool
    spectrum: bool
    notes: list[str]
    groups: int | None = None
    groups_in_reference: bool = False
    reference: Reference | None = None
    exclude: Sequence[str] = ()
    missing: Missing = "error"
    empty: Sequence[int] = ()  # columns left out of X only for being empty in the first batch

    def take(self, table: Table) -> Dataset:
        """The samples of one batch, perhaps none. Its `groups` come from a groups column only."""
        ids = self._ids(table)
        keep = np.ones(len(table), dtype=bool)
        left: dict[Reason, tuple[int, list[str]]] = {}

        def leave(reason: Reason, rows: np.ndarray) -> None:
            if (rows := rows & keep).any():
                left[reason] = int(rows.sum()), ids[rows][:_NAMED].tolist()
                keep[rows] = False

        unwanted = np.isin(ids, self.exclude)
        leave("excluded", unwanted)
        self._refuse_summaries(table, ids, keep)
        # Row i of the table has its responses in row at[i] of the holder.
        holder, at, matched = table, np.arange(len(table)), frozenset[int]()
        if self.reference:
            holder, at = self.reference.table, self.reference.rows_for(table, ids)
            matched = frozenset(at[at >= 0].tolist())
            leave("unmatched", at < 0)
        Y, labels = None, None
        if self.classes:
            labels = _labels(holder, self.y[0])[at]
            leave("no response", labels == "")
        elif len(self.y):
            used = np.bincount(at[keep], minlength=len(holder)) > 0
            Y = np.full((len(table), len(self.y)), np.nan)
            Y[keep] = holder.numbers(self.y, used)[np.cumsum(used)[at[keep]] - 1]
            leave("no response", np.isnan(Y).any(1))
        X = table.numbers(self.x, keep)
        if (holes := np.isnan(X)).any():
            rows = np.flatnonzero(keep)
            if self.missing == "error":
                i, j = divmod(int(holes.argmax()), X.shape[1])
                raise InputError(
                    f"{table.where(rows[i], self.x[j])}: the value is missing. Fill it in, or "
                    "leave out such rows with --missing drop. When fitting, --missing nipals "
                    "works around the gaps, and --drop leaves out a column."
                )
            lost = holes.any(1) if self.missing == "drop" else holes.all(1)
            leave("missing predictor", np.isin(np.arange(len(table)), rows[lost]))
            X = X[~lost]
        self._refuse_late_values(table)
        groups = None
        if self.groups is not None:
            owner, rows = (
                (holder, at[keep]) if self.groups_in_reference else (table, np.flatnonzero(keep))
            )
            groups = _labels(owner, self.groups)[rows]
            if (blank := groups == "").any():
                where = owner.where(rows[blank.argmax()], self.groups)
                raise InputError(f"{where}: the group is missing.")
        excluded = frozenset(ids[unwanted].tolist())
        return Dataset(
            X,
            None if Y is None else Y[keep],
            None if labels is None else labels[keep],
            self.columns,
            self.responses,
            ids[keep],
            self.id_name,
            groups,
            self.spectrum,
            sorted(excluded),
            self.notes,
            Tally(len(table), len(X), left, excluded, matched),
        )

    def conclude(self, tally: Tally) -> list[str]:
        """All the notes on a file, from the sum of its tallies; or the errors that they show."""
        if unknown := [name for name in self.exclude if name not in tally.excluded]:
            ids = f"in column {self.id_name!r}" if self.id_name else "the row numbers, from 1"
            raise InputError(
                f"{self.source} has no sample {listing(unknown)} to exclude. The ids are {ids}."
            )
        unused = (
            self.reference.conclude(self.source, tally.read, tally.matched)
            if self.reference
            else []
        )
        losses = [
            f"Left out {counted(tally.left[reason][0], 'row')} {words}: "
            f"{listing(tally.left[reason][1], tally.left[reason][0])}."
            for reason, words in _REASONS.items()
            if reason in tally.left
        ]
        if not tally.kept:
            raise InputError(" ".join([f"{self.source}: no rows remain.", *losses]))
        return self.notes + losses + unused

    def whole(self, table: Table) -> Dataset:
        """The samples of a complete table, with repeated ids as groups and all the notes."""
        data = self.take(table)
        notes, groups = self.conclude(data.tally), data.groups
        distinct = len(set(data.ids.tolist()))
        if groups is None and 1 < distinct < len(data.ids):
            groups = data.ids
            notes.append(
                f"Ids repeat: {len(groups):,} rows are replicates of "
                f"{counted(distinct, 'sample')}, which each stay in one fold."
            )
        return replace(data, groups=groups, notes=notes)

    def stream(self, tables: Iterable[Table], notes: list[str]) -> Iterator[Dataset]:
        """The batches that have samples. After the last, the file's notes are added to `notes`."""
        tally = Tally()
        for table in tables:
            data = self.take(table)
            tally += data.tally
            if len(data.X):
                yield data
        notes += self.conclude(tally)

    def _ids(self, table: Table) -> np.ndarray:
        if self.id is None:
            return _row_numbers(table)
        ids = table.text(self.id)
        if (blank := ids == "").any():  # Rows without an id are not replicates of each other.
            ids = np.where(blank, np.char.add("row ", _row_numbers(table)), ids)
        return ids

    def _refuse_summaries(self, table: Table, ids: np.ndarray, keep: np.ndarray) -> None:
        """A row of totals, or a header repeated where files were joined, looks like a sample."""
        repeated = np.flatnonzero((ids == (self.id_name or "")) & keep).tolist()
        tail = np.flatnonzero(keep)[-5:]
        labels = list(zip(tail, ids[tail].tolist(), strict=True))
        if self.reference or 0 not in self.y:
            tail = tail[np.isnan(table.plain(np.array([0]))[tail, 0])]
            first = table.text(0).tolist() if len(tail) and self.id != 0 else []
            labels += [(i, first[i]) for i in tail if first and first.count(first[i]) == 1]
        summaries = [(i, label) for i, label in labels if fold(label).rstrip(":") in _SUMMARIES]
        for i, label in [(i, self.id_name) for i in repeated] + summaries:
            raise InputError(
                f"{table.where(i)}: {label!r} marks a summary or a header, not a sample. Delete "
                f"the row or pass --exclude {str(ids[i])!r}; if it is a sample, rename it."
            )

    def _refuse_late_values(self, table: Table) -> None:
        if table.start and len(self.empty):
            for i, j in np.argwhere(np.isfinite(table.plain(np.array(self.empty))))[:1]:
                raise InputError(
                    f"{table.where(i, self.empty[j])} has a number, but the column begins with "
                    "missing values. Leave it out with --drop, or choose the columns with -x."
                )


def _row_numbers(table: Table) -> np.ndarray:
    last = table.start + len(table)
    return np.arange(table.start + 1, last + 1).astype(f"U{len(str(last))}")


def _labels(table: Table, column: int) -> np.ndarray:
    """A column as classes or groups: "" where missing, and 1.0 as 1."""
    cells = table.cells(np.arange(len(table)), np.full(len(table), column))
    cells = cells.str.replace(r"^(-?\d+)[.,]0+$", "$1").replace(list(MISSING_LABELS), "")
    return cells.to_numpy().astype(str)
