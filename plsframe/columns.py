"""What column names mean: spectral axes, and which column of new data is which."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from plsframe.errors import InputError

SPECTRUM_COLUMNS = 20
SPECTRUM_CORRELATION = 0.8
GAP_STEPS = 2.5

_SAMPLE_ROWS = 200
_SAMPLE_PAIRS = 500
# A hyphen after a letter, as in "nm-900", is part of the prefix.
_POINT = re.compile(r"(\D*?)((?:(?<![a-z])-)?\d+(?:[.,]\d+)?(?:e[+-]?\d+)?)(.*)", re.DOTALL)


class Point(NamedTuple):
    """A header as a place on an axis: "X900nm" is 900 with the affixes ("x", "nm")."""

    affixes: tuple[str, str]
    value: float


def fold(name: object) -> str:
    """A name without the differences of case, spacing and Unicode form."""
    return "".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def point_of(name: object) -> Point | None:
    """The number in a header and what surrounds it, or None if it holds no number."""
    match = _POINT.fullmatch(fold(name))
    return Point((match[1], match[3]), float(match[2].replace(",", "."))) if match else None


def axis_of(names: Iterable[object]) -> np.ndarray | None:
    """The numbers in the headers, if all share a prefix and a unit and they are monotone."""
    runs = axis_runs(names := list(names))
    if len(runs) != 1 or len(axis := runs[0][1]) != len(names):
        return None
    steps = np.diff(axis)
    return axis if (steps > 0).all() or (steps < 0).all() else None


def axis_runs(names: Iterable[object]) -> list[tuple[slice, np.ndarray]]:
    """Each run of neighbouring headers with one prefix and unit: its place and its numbers."""
    runs, start = [], 0
    for affixes, group in groupby(map(point_of, names), key=lambda point: point and point.affixes):
        points = list(group)
        if affixes:
            values = np.array([point.value for point in points if point])
            runs.append((slice(start, start + len(points)), values))
        start += len(points)
    return runs


def neighbour_correlations(X: np.ndarray, left: np.ndarray) -> np.ndarray:
    """The correlation of each column in `left` with the next, on a sample of the rows.

    It is NaN where a column is constant. Missing values count as the column's mean.
    """
    rows = _spread(X.shape[0], _SAMPLE_ROWS)[:, None]
    pairs = np.array([X[rows, left], X[rows, left + 1]], dtype=float)
    known = np.isfinite(pairs)
    with np.errstate(all="ignore"):
        mean = pairs.sum(1, where=known, keepdims=True) / known.sum(1, keepdims=True)
        a, b = np.where(known, pairs - mean, 0)
        return (a * b).sum(0) / np.sqrt((a * a).sum(0) * (b * b).sum(0))


def is_spectrum(names: Sequence[object] | None, X: np.ndarray) -> bool:
    """Whether X is at least 20 columns along an axis, with highly correlated neighbours."""
    n, p = X.shape
    if p < SPECTRUM_COLUMNS or (names is not None and axis_of(names) is None):
        return False
    if n < 3:  # Two rows are always perfectly correlated, so only the names can tell.
        return names is not None
    r = neighbour_correlations(X, _spread(p - 1, _SAMPLE_PAIRS))
    r = np.sort(r[np.isfinite(r)])
    return bool(len(r) and r[len(r) // 2] >= SPECTRUM_CORRELATION)


def segments(axis: np.ndarray) -> list[slice]:
    """The stretches between the gaps in an axis.

    A gap is a step several times as long as the steps on both sides of it, so neither a
    gradual nor a sudden change of resolution is one.
    """
    steps = np.abs(np.diff(np.asarray(axis, dtype=float)))
    if len(steps) < 2:
        return [slice(0, len(axis))]
    # The shorter of two steps a side, so that a lone column between gaps leaves both gaps.
    padded = np.pad(steps, 2, mode="reflect")
    before, after = np.minimum(padded[:-4], padded[1:-3]), np.minimum(padded[3:-1], padded[4:])
    gaps = np.flatnonzero(steps > GAP_STEPS * np.maximum(before, after)) + 1
    return [slice(a, b) for a, b in pairwise([0, *gaps.tolist(), len(axis)])]


def align(wanted: Sequence[object], found: Sequence[object]) -> np.ndarray:
    """The position in `found` of each wanted column. Other columns are ignored.

    A column is matched by its exact name, else by its name apart from case and spaces, else by
    its value on the axis. One that is missing or ambiguous is an InputError.
    """
    wanted, found = [str(name) for name in wanted], [str(name) for name in found]
    if wanted == found:
        return np.arange(len(found))
    positions = np.full(len(wanted), -1)
    for key in _keys(wanted, found):
        used = set(positions.tolist())
        free = _index((key(name), j) for j, name in enumerate(found) if j not in used)
        asked = _index((key(wanted[i]), i) for i in np.flatnonzero(positions < 0).tolist())
        for value, askers in asked.items():
            matches = free.get(value, [])
            if matches and len(matches) + len(askers) > 2:
                raise InputError(
                    f"Column {listing(wanted[i] for i in askers)} is ambiguous: it matches "
                    f"{listing(f'{found[j]} (column {j + 1})' for j in matches)}. Rename one."
                )
            if matches:
                positions[askers[0]] = matches[0]
        if (positions >= 0).all():
            return positions
    missing = [wanted[i] for i in np.flatnonzero(positions < 0)]
    raise InputError(_missing_message(missing, wanted, found))


def counted(count: float, noun: str) -> str:
    """ "1 sample", "1,200 samples"."""
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def listing(items: Iterable[object], total: int | None = None, limit: int = 6) -> str:
    """Items for a message: "a, b, c and 12 more"."""
    words = [str(item) for item in items]
    limit += len(words) == limit + 1
    more = (total or len(words)) - len(words[:limit])
    return ", ".join(words[:limit]) + (f" and {more:,} more" if more else "")


def _keys(wanted: list[str], found: list[str]) -> Iterator[Callable[[str], Hashable]]:
    """The ways to compare names, strictest first."""
    yield from (str, fold, point_of)
    # Last, 900 is X900 and 900 nm; but 900nm is not 900cm-1, nor is pH7 day7.
    ours = {point and point.affixes for point in map(point_of, wanted)}
    theirs = Counter(point.affixes for point in map(point_of, found) if point)
    if len(ours) == 1 and (mine := ours.pop()) and theirs:
        main = theirs.most_common(1)[0][0]
        if all(a == b or {a, b} & {"", "x"} for a, b in zip(mine, main, strict=True)):
            yield lambda name: p.value if (p := point_of(name)) and p[0] in (mine, main) else None


def _index(pairs: Iterable[tuple[Hashable, int]]) -> dict[Hashable, list[int]]:
    index = defaultdict(list)
    for key, position in pairs:
        if key is not None:
            index[key].append(position)
    return index


def _missing_message(missing: list[str], wanted: list[str], found: list[str]) -> str:
    from difflib import get_close_matches

    if len(missing) > 1:
        return (
            f"{len(missing):,} of the {len(wanted):,} columns needed are missing: "
            f"{listing(missing)}. The columns are {listing(found)}."
        )
    spare = {fold(name): name for name in set(found[:5000]) - set(wanted)}
    near = [repr(spare[key]) for key in get_close_matches(fold(missing[0]), spare)]
    hint = f"Did you mean {' or '.join(near)}?" if near else f"The columns are {listing(found)}."
    return f"There is no column {missing[0]!r}. {hint}"


def _spread(n: int, limit: int) -> np.ndarray:
    return np.linspace(0, n - 1, min(n, limit)).astype(int)
