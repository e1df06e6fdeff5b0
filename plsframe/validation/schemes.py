"""Turns the `cv` option into folds."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np

from plsframe.engine.folds import Folds
from plsframe.errors import BadRow, InputError
from plsframe.protocols import Array

FOLDS = 10
_SPELLING = re.compile(
    r"(?:(shuffled|stratified|blocks|interleaved|forward|repeated):)?(\d+)(?:x(\d+))?"
)
_WORDS = {
    "shuffled": "shuffled folds",
    "repeated": "shuffled folds",
    "stratified": "shuffled folds, stratified by the response",
    "blocks": "consecutive blocks",
    "interleaved": "interleaved folds",
    "forward": "steps forward in time",
}


@dataclass
class Scheme:
    """In each round, a row is predicted at most once."""

    rounds: list[Folds]
    description: str
    notes: list[str] = field(default_factory=list)
    stratified: bool = False


@dataclass
class Rows:
    """What folds must respect: groups stay whole, and classes are spread evenly."""

    n: int
    Y: Any
    groups: Array | None = None
    strata: Array | None = None
    weights: Array | None = None

    def units(self) -> tuple[Array, Array]:
        """Number the groups, or rows, as they come. Gives each row's, and each one's first row.

        Rows without weight take no place in the order, as if they were not there.
        """
        used = np.arange(self.n) if self.weights is None else np.flatnonzero(self.weights)
        unit = np.zeros(self.n, dtype=np.intp)
        if self.groups is None:
            unit[used] = np.arange(len(used))
            return unit, used
        _, first, code = np.unique(self.groups[used], return_index=True, return_inverse=True)
        unit[used] = np.argsort(np.argsort(first))[code]
        return unit, used[np.sort(first)]


def scheme(cv: Any, rows: Rows, seed: int) -> Scheme:
    """The folds for any `cv` but "auto"."""
    if isinstance(cv, Scheme):
        return cv
    if isinstance(cv, str | Integral):
        return _named(str(cv).strip().lower(), rows, np.random.default_rng(seed))
    if hasattr(cv, "split") and not isinstance(cv, type):
        y = np.asarray(rows.Y if rows.strata is None else rows.strata)
        y = y[:, 0] if y.shape[1:] == (1,) else y
        found = _from_pairs(cv.split(np.empty((rows.n, 1)), y, rows.groups), rows.n)
    elif not isinstance(cv, Iterable) or getattr(cv, "ndim", 1) == 0:
        raise InputError(f"cv must be a count, a name, labels, pairs or a splitter, not {cv!r}")
    else:
        items: Any = np.asarray(cv) if hasattr(cv, "shape") else list(cv)
        paired = not len(items) or isinstance(items[0], tuple | list | np.ndarray)
        found = _from_pairs(items, rows.n) if paired else [_from_labels(np.asarray(items), rows.n)]
    for folds in found:
        _check(folds, rows)
    if rows.weights is not None and not any(rows.weights[f.fold < f.size].any() for f in found):
        raise InputError("the rows that cv holds out all have zero weight")
    return Scheme(found, f"{sum(folds.size for folds in found)} given folds")


def _named(text: str, rows: Rows, random: np.random.Generator) -> Scheme:
    unit, first = rows.units()
    m, what = len(first), "rows" if rows.groups is None else "groups"
    match = _SPELLING.fullmatch(str(max(m, 2)) if text == "loo" else text)
    if not match or (match[3] is None) == (match[1] == "repeated"):
        raise InputError(
            f"cv must be a number of folds, auto, loo, blocks:10, interleaved:7, stratified:10, "
            f"repeated:10x5 or forward:5, not '{text}'"
        )
    kind, K, repeats = match[1] or "shuffled", int(match[2]), int(match[3] or 1)
    if 2 - (kind == "forward") > K or repeats < 1:
        raise InputError(f"cross-validation needs at least 2 folds, not '{text}'")
    if m < 2:
        raise InputError(
            f"cross-validation needs at least 2 {what}, but there is only 1 sample or group"
        )
    if kind == "forward":
        if m <= K:
            raise InputError(f"forward:{K} needs more than {K} {what}, but there are {m}")
        fold = K - 1 - np.minimum((m - 1 - np.arange(m)) // (m // (K + 1)), K)
        trains = np.column_stack([np.tri(K, k=-1), np.ones(K)])
        return Scheme([Folds(fold[unit] % (K + 1), K, trains)], f"{K} {_WORDS[kind]}")
    if m <= K:
        name = "leave-one-out" if rows.groups is None else "leave-one-group-out"
        note = f"{K} folds were asked of {m} {what}, so cross-validation is {name}."
        return Scheme([Folds(unit, m)], name, [note] * (m < K))

    strata = None if rows.strata is None or kind == "interleaved" else rows.strata[first]
    description = f"{K} {_WORDS[kind]}" + ", stratified by class" * (strata is not None)
    if kind == "stratified" and strata is None:
        strata = np.argsort(np.argsort(np.asarray(rows.Y[:, 0])[first])) // K
    elif kind == "stratified":
        description = f"{K} shuffled folds, stratified by class"
    description += f", {repeats} times over" * (repeats > 1)
    description += ", keeping groups whole" * (rows.groups is not None)
    rounds = [Folds(_deal(kind, K, m, strata, random)[unit], K) for _ in range(repeats)]
    return Scheme(rounds, description, stratified=strata is not None and kind != "blocks")


def _deal(kind: str, K: int, m: int, strata: Array | None, random: np.random.Generator) -> Array:
    """The fold of each of m units. Within each stratum too, folds differ by one unit at most."""
    turns = np.resize(np.arange(K, dtype=np.min_scalar_type(K)), m)
    if kind == "interleaved":
        return turns
    if strata is None:
        return np.sort(turns) if kind == "blocks" else turns[random.permutation(m)]
    if kind == "blocks":
        order = np.argsort(strata, kind="stable")
        turns = turns[np.lexsort((turns, strata[order]))]
    else:
        order = np.lexsort((random.permutation(m), strata))
    fold = np.empty_like(turns)
    fold[order] = turns
    return fold


def labels_in(values: Array, what: str) -> Array:
    """A vector of labels that can be sorted. A missing one is an error."""
    if values.dtype.kind in "OfmM":
        for row, label in enumerate(values.tolist()):
            if label is None or type(label).__name__ == "NAType" or label != label:
                raise BadRow(row, f"{what} has no label (NaN)")
    return values.astype(str) if values.dtype == object else values


def _from_labels(labels: Array, n: int) -> Folds:
    if labels.shape != (n,):
        raise InputError(f"cv needs a fold label for each of the {n} rows, not {labels.shape}")
    names = np.unique(labels := labels_in(labels, "cv"))
    if len(names) < 2:
        raise InputError("cross-validation needs at least 2 folds, but all labels are alike")
    return Folds(names.searchsorted(labels).astype(np.min_scalar_type(len(names))), len(names))


def _from_pairs(pairs: Iterable[Any], n: int) -> list[Folds]:
    """Gather (train, test) pairs into rounds in which no row is tested twice."""
    rounds: list[Folds] = []
    trains: list[Array | None] = []
    fold, every = np.full(n, -1), np.arange(n)
    for pair in pairs:
        try:
            train, test = (every[np.asarray(part)] if len(part) else every[:0] for part in pair)
        except (IndexError, TypeError, ValueError) as error:
            raise InputError(f"cv must give (train, test) pairs of rows: {error}") from error
        counts = np.bincount(train, minlength=n)
        if not len(train) or not len(test):
            raise InputError("a fold of cv has no training rows, or no test rows")
        if (fold[test] >= 0).any():
            rounds.append(_round(fold, trains))
            fold, trains = np.full(n, -1), []
        fold[test] = len(trains)
        trains.append(None if np.array_equal(counts, fold != len(trains)) else counts)
    if not trains:
        raise InputError("cv gave no folds")
    return [*rounds, _round(fold, trains)]


def _round(fold: Array, trains: list[Array | None]) -> Folds:
    fold = np.where(fold < 0, len(trains), fold)
    if all(counts is None for counts in trains):
        return Folds(fold, len(trains))
    draws = [fold != k if counts is None else counts for k, counts in enumerate(trains)]
    return Folds(fold, len(trains), draws=np.array(draws))


def _check(folds: Folds, rows: Rows) -> None:
    """Given folds must leave something to train on, and keep groups whole."""
    if rows.groups is None and rows.weights is None:
        return
    unit, _ = rows.units()
    for k in range(folds.size):
        counts = folds.counts(np.array([k]))[0] * (1 if rows.weights is None else rows.weights)
        if not counts.any():
            raise InputError("a fold of cv has no training rows with any weight")
        held = folds.held(np.array([k]))[1]
        held = held if rows.weights is None else held[rows.weights[held] > 0]
        if rows.groups is not None and (split := np.isin(unit[held], unit[counts > 0])).any():
            raise InputError(
                f"cv both trains and tests on the group '{rows.groups[held[split][0]]}': "
                "give a number of folds, or a splitter that keeps groups whole"
            )
