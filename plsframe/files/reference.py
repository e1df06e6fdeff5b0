"""Reference values in a file of their own, paired with the samples by id or by position."""

import re
from collections.abc import Set
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from plsframe.columns import fold, listing
from plsframe.errors import InputError
from plsframe.files.table import Table

_WHOLE = re.compile(r"0*(\d+)(?:\.0)?")


@dataclass(frozen=True)
class Reference:
    table: Table
    id: int | None  # the column of ids; None to pair by position
    rows: dict[str, int] = field(default_factory=dict, repr=False)  # by id
    loose: dict[str, list[str]] = field(default_factory=dict, repr=False)  # ids by `loosely`

    @classmethod
    def by_id(cls, table: Table, column: int, responses: np.ndarray) -> Self:
        """An id may be repeated only with the same responses."""
        reference = cls(table, column)
        values = list(zip(*(table.text(int(j)).tolist() for j in responses), strict=True))
        for row, name in enumerate(table.text(column).tolist()):
            if not name:
                continue
            first = reference.rows.setdefault(name, row)
            if first == row:
                reference.loose.setdefault(loosely(name), []).append(name)
            elif values and values[first] != values[row]:
                raise InputError(
                    f"{table.where(row)}: {name!r} has other values in {table.where(first)}. "
                    "Keep one row for each sample, or pair the rows with --join position."
                )
        return reference

    def rows_for(self, data: Table, ids: np.ndarray) -> np.ndarray:
        """The row of the reference file for each row of `data`, or -1."""
        if self.id is None:
            rows = np.arange(len(data)) + data.start
            return np.where(rows < len(self.table), rows, -1)
        names = ids.tolist()
        present = set(names)

        def row_of(name: str) -> int:
            if name in self.rows:
                return self.rows[name]
            # With both "a" and "A" among the samples, "A" must not lend its values to "a".
            others = self.loose.get(loosely(name), [])
            return self.rows[others[0]] if len(others) == 1 and others[0] not in present else -1

        return np.array([row_of(name) for name in names], dtype=int)

    def conclude(self, source: str, read: int, matched: Set[int]) -> list[str]:
        """A note on the reference values that found no sample."""
        name = self.table.source
        if self.id is None:
            if read != len(self.table):
                raise InputError(
                    f"{source} has {read:,} rows and {name} has {len(self.table):,}, so they "
                    "cannot be paired by position."
                )
            return []
        if not matched:
            raise InputError(
                f"No id in {source} is among those of {name} ({listing(self.rows, limit=3)}). "
                "Name the id column with --id or, if the rows are in the same order, "
                "use --join position."
            )
        unused = [key for key, row in self.rows.items() if row not in matched]
        if not unused:
            return []
        return [f"{name} has no sample for {len(unused):,} of its ids: {listing(unused)}."]


def loosely(name: str) -> str:
    """An id as it may be after retyping, or after a spreadsheet has made 0007 into 7."""
    whole = _WHOLE.fullmatch(name)
    return whole[1] if whole else fold(name)
