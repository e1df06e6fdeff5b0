"""What a table is taken to hold where the user does not say: its sample id and its spectrum."""

import re
from collections import Counter
from collections.abc import Sequence, Set

import numpy as np

from plsframe.columns import (
    SPECTRUM_COLUMNS,
    SPECTRUM_CORRELATION,
    axis_runs,
    fold,
    is_spectrum,
    neighbour_correlations,
    point_of,
)
from plsframe.errors import InputError
from plsframe.files.cells import is_word, parse_number
from plsframe.files.table import Table

_ID_NAME = re.compile(r"(sample|specimen)[._-]?(id|name|no\.?|nr\.?|number|#)?|id")
_INDEX_NAME = re.compile(r"(no|nr|obs)\.?|name|number|index|row|#|.+[._]id")
_ROWS = 2000
_ID_COLUMNS = 50
_REPLICATES = 6


def first_rows(table: Table, columns: np.ndarray) -> np.ndarray:
    """The numbers in the first rows, NaN for anything else."""
    rows = np.arange(min(len(table), _ROWS, max(10, 200_000 // max(len(columns), 1))))
    X = table.plain(columns, rows)
    i, j = np.nonzero(~np.isfinite(X))
    cells = table.cells(i, columns[j]).to_list()
    numbers = {cell: parse_number(cell, table.decimal) for cell in set(cells)}
    X[i, j] = [numbers[cell] for cell in cells]
    return X


def find_ids(table: Table, taken: Set[int]) -> list[int]:
    """The columns that identify rows instead of measuring them, the likeliest sample id first."""
    rows = np.arange(min(len(table), _ROWS))
    ranked = []
    # Numbers are an id only at the front, or under a name such as "sample".
    candidates = [
        j
        for j, (name, kind) in enumerate(zip(table.names, table.kinds, strict=True))
        if j not in taken and kind != "empty"
        if j < 3 or kind != "number" or (name[0].isalpha() and _ID_NAME.fullmatch(fold(name)))
    ][:_ID_COLUMNS]
    cells = table.cells(
        np.tile(rows, len(candidates)), np.repeat(candidates, len(rows)).astype(int)
    )
    for index, j in enumerate(candidates):
        rank = _id_rank(table, j, cells[index * len(rows) : (index + 1) * len(rows)].to_list())
        if rank is not None:
            ranked.append((rank, j))
    return [j for _, j in sorted(ranked)]


def is_counter(cells: list[str]) -> bool:
    return any(cells == [str(i + first) for i in range(len(cells))] for first in (0, 1))


def _id_rank(table: Table, column: int, cells: list[str]) -> int | None:
    """How likely a column is to be the id, from 0 for the likeliest; None if it is not one."""
    kind, repeats = table.kinds[column], Counter(filter(None, cells))
    distinct = 2 * len(repeats) > len(cells)
    cells = [cell.removesuffix(".0") for cell in cells]
    name, whole = fold(table.names[column]), all(map(str.isdigit, cells))
    named = _ID_NAME.fullmatch(name) or (column == 0 and whole and _INDEX_NAME.fullmatch(name))
    if table.unnamed(column) and (column < 3 or kind != "number"):
        return 4 if kind == "number" else 1 if distinct else None
    if named and (distinct or len(repeats) > 2):
        return 3 if is_counter(cells) else 0
    # The first rows may be scans of one or two samples. Plain words are "train" and "test".
    if named and repeats and not any(map(str.isalpha, repeats)):
        return 2
    if name == "date" and kind == "number":  # a spreadsheet's count of days
        return 5 if distinct else 7
    if kind == "number":
        if whole and any(c[0] == "0" and len(c) > 1 for c in cells):
            return 1 if distinct else 7
        return 3 if column == 0 and len(cells) > 2 and is_counter(cells) else None
    if kind == "text" and distinct:
        return 1
    if kind == "text" and len(repeats) > _REPLICATES >= max(repeats.values()):
        return 2
    return 5 if kind == "date" and distinct else None


def find_spectra(table: Table, numeric: Sequence[int], taken: Set[int]) -> list[int]:
    """The columns of a spectrum, or of several: from `numeric`, and never one that is `taken`."""
    free = np.array(numeric, dtype=int)
    if table.header is not None:
        marks = [point and point.affixes for point in map(point_of, table.names)]
        sizes = Counter(marks[j] for j in numeric)
        axial = np.array([bool(mark) and sizes[mark] >= SPECTRUM_COLUMNS - 1 for mark in marks])
        _refuse_broken_axis(table, axial, taken)
        # A channel full of words is still a channel, and its first cell is then reported.
        wordy = [j for j in np.flatnonzero(axial) if table.kinds[j] == "text" and j not in taken]
        free = np.union1d([j for j in numeric if axial[j] or j not in taken], wordy).astype(int)
    spectra: list[int] = []
    for run, axis in axis_runs(table.names[j] for j in free):
        columns = free[run]
        # The axis need not be monotone throughout: detectors overlap at their join.
        rising = np.diff(axis) > 0
        turns = np.count_nonzero(rising[1:] != rising[:-1])
        if len(columns) < SPECTRUM_COLUMNS or turns > 2 + len(columns) // SPECTRUM_COLUMNS:
            continue
        X = first_rows(table, columns)
        if len(X) < 3 or is_spectrum(None, X):
            spectra += (columns[_smooth_part(X)] if table.header is None else columns).tolist()
    return spectra


def _refuse_broken_axis(table: Table, axial: np.ndarray, taken: Set[int]) -> None:
    """A column whose values continue a spectrum, but whose header does not, has lost its name."""
    padded = np.pad(axial, 3)
    for j in np.flatnonzero(~axial & (padded[2:-4] | padded[4:-2])).tolist():
        name, inside = table.names[j], padded[j + 2] and padded[j + 4]
        worded = name[0].isalpha() and is_word(name) and not point_of(name)
        if j in taken or (worded and not inside):
            continue
        for side in (-1, 1):
            near = j + side * np.arange(4)
            if not padded[near[1:] + 3].all():
                continue
            X = first_rows(table, near)
            X = X[np.isfinite(X).all(1)]
            steps = np.abs(np.diff(X)).sum(0)
            alike = len(X) > 2 and all(
                neighbour_correlations(X, np.arange(3)) >= SPECTRUM_CORRELATION
            )
            if alike and steps[0] <= 5 * steps[1:].max():
                header = "no header" if table.unnamed(j) else f"the header {name!r}"
                raise InputError(
                    f"{table.source}: column {j + 1}, next to {table.names[near[1]]!r}, continues "
                    f"the spectrum but has {header}. Correct that, or pass --drop {name!r}."
                )


def _smooth_part(X: np.ndarray) -> slice:
    """Without a header, other columns at the ends of a spectrum show only by an abrupt change."""
    r = neighbour_correlations(X, np.arange(X.shape[1] - 1))
    spread, whole = X.std(0), (X % 1 == 0).all(0)
    small, large = np.sort([spread[:-1], spread[1:]], axis=0)
    step = np.abs(np.diff(X.mean(0)))
    rough = (np.abs(r) < 0.99) & ((large > 5 * small) | (step > 20 * large) | np.diff(whole))
    if len(X) < 3 or rough[10:-10].any():
        return slice(None)
    before, after = np.flatnonzero(rough[:10]), np.flatnonzero(rough[-10:]) + len(r) - 10
    return slice(max(before, default=-1) + 1, min(after, default=len(r)) + 1)
