"""Deciding which column of a table is what, from the user's choices and its first batch."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

import numpy as np

from plsframe.columns import SPECTRUM_COLUMNS, counted, fold, is_spectrum, listing, point_of
from plsframe.errors import InputError
from plsframe.files.cells import parse_number
from plsframe.files.dataset import Dataset, Missing, Plan
from plsframe.files.guesses import find_ids, find_spectra, first_rows, is_counter
from plsframe.files.output import StrPath
from plsframe.files.reader import read_table
from plsframe.files.reference import Reference, loosely
from plsframe.files.table import Table

_LISTED = 12
_LEADING = 20
_MANY_CLASSES = 100


@dataclass(frozen=True)
class Roles:
    """The user's choices. In `responses`, `x` and `drop`, FIRST..LAST is a range of columns."""

    responses: Sequence[str] = ()
    x: Sequence[str] = ()
    drop: Sequence[str] = ()
    id: str | None = None
    groups: str | None = None
    exclude: Sequence[str] = ()
    reference: StrPath | Table | None = None
    join: Literal["id", "position"] = "id"
    classify: bool = False
    missing: Missing = "error"

    def __post_init__(self) -> None:
        for name in ("responses", "x", "drop", "exclude"):
            value = getattr(self, name)
            object.__setattr__(self, name, (value,) if isinstance(value, str) else tuple(value))
        if self.missing not in ("error", "drop", "nipals"):
            raise InputError(f"missing is error, drop or nipals, not {self.missing!r}.")
        if self.join not in ("id", "position"):
            raise InputError(f"join is id or position, not {self.join!r}.")


def select(table: Table, roles: Roles) -> Dataset:
    """The samples of a whole table: `decide`, then take them."""
    return decide(table, roles).whole(table)


def decide(table: Table, roles: Roles) -> Plan:
    """The plan for fitting to a file, from its first batch."""
    plan, taken, identifiers = _plan(table, roles)
    dropped = _expand(table, roles.drop)
    if roles.x:
        for j in _expand(table, [spec for spec in roles.x if _has(table, spec)]):
            if j in taken:
                raise InputError(f"{table.names[j]!r} is {taken[j]}, and cannot be in -x too.")
        x = np.array(sorted({*_expand(table, roles.x)} - {*taken, *dropped}), dtype=int)
        spectrum = is_spectrum([table.names[j] for j in x], first_rows(table, x))
    else:
        other = {*taken, *identifiers}
        free = [j for j, kind in enumerate(table.kinds) if kind in ("number", "empty")]
        free = [j for j in free if j not in other and not table.unnamed(j)]
        # What --drop leaves of a spectrum is still all of X, however short.
        x = np.setdiff1d(find_spectra(table, free, {*taken, *dropped}), dropped).astype(int)
        spectrum = len(x) >= SPECTRUM_COLUMNS
        if not len(x):
            free = sorted({*free} - {*dropped})
            x = np.array([j for j in free if table.kinds[j] == "number"], dtype=int)
            plan = replace(plan, empty=[j for j in free if table.kinds[j] == "empty"])
    columns = [table.names[j] for j in x]
    if not columns:
        raise InputError(
            f"{table.source} has no columns of numbers to predict from. It was read as "
            f"{table.format}, with the columns {listing(table.names)}."
        )
    _refuse_twins(table, columns)
    notes = [
        f"X is a spectrum of {len(x):,} columns, {_runs(table, x.tolist())}."
        if spectrum
        else f"X is {counted(len(x), 'column')}: {_runs(table, x.tolist())}."
    ]
    used = {*x.tolist(), *taken}
    unused = [j for j in range(len(table.names)) if j not in used]
    if unused := [j for j in unused if not (table.unnamed(j) and table.kinds[j] == "empty")]:
        notes.append(f"Not used: {_runs(table, unused)}.")
    return replace(plan, x=x, columns=columns, spectrum=spectrum, notes=plan.notes + notes)


def match(
    table: Table, columns: Sequence[str], id_name: str | None = None, roles: Roles | None = None
) -> Plan:
    """The plan for giving a file to a model that was fitted on `columns`, from its first batch.

    To evaluate the model, give its responses in `roles`, with `classify` if they are classes.
    """
    roles = roles or Roles()
    moved = _moved(table, columns, roles)
    x = np.array(moved) if moved else table.find(list(columns))
    if roles.id is None and id_name and table.header and _has(table, id_name):
        roles = replace(roles, id=id_name)
    plan, _, _ = _plan(table, roles, set(x.tolist()))
    if plan.classes and not roles.classify:
        plan = replace(plan, classes=False)  # Words for numbers are then reported as such.
    notes = [f"There is no header, so X is taken to be {_runs(table, moved)}."] if moved else []
    return replace(plan, x=x, columns=list(columns), notes=plan.notes + notes)


def _moved(table: Table, columns: Sequence[str], roles: Roles) -> list[int]:
    """Where a model's numbered columns are in data that has lost or gained others, if it has."""
    if table.header is not None or not all(map(str.isdecimal, columns)):
        return []
    places = [int(name) - 1 for name in columns]
    # Numbers that start higher are an axis, whose range and direction only a header can show.
    if places != sorted(places) or places[0] >= _LEADING:
        return []
    named = [*filter(None, [roles.id]), *(() if roles.reference else roles.responses)]
    taken = set(_expand(table, named))
    numeric = [j for j, kind in enumerate(table.kinds) if kind == "number" and j not in taken]
    found = find_spectra(table, numeric, taken)
    if not found and places[-1] >= len(table.names):
        found = numeric
    return found if len(found) == len(places) and found != places else []


def _plan(
    table: Table, roles: Roles, predictors: Collection[int] = ()
) -> tuple[Plan, dict[int, str], list[int]]:
    """A plan that lacks only X; the columns to which it gives a role; and those like an id."""
    notes = list(table.notes)
    holder = table
    if isinstance(roles.reference, Table):
        holder = roles.reference
    elif roles.reference is not None:
        holder = read_table(roles.reference)
    y = _expand(holder, roles.responses)
    responses = [holder.names[j] for j in y]
    classes = _are_classes(holder, y, roles.classify)
    taken = dict.fromkeys(y, "a response")
    if holder is not table:
        # An old copy of a response beside the spectra must not help to predict the new one.
        copies = set(map(fold, responses)) if holder.header and table.header else set()
        taken = {j: "a response" for j, name in enumerate(table.names) if fold(name) in copies}
        notes += [f"{holder.source}: {note}" for note in holder.notes]
    groups, grouper = None, table
    if roles.groups is not None:
        grouper = holder if _has(holder, roles.groups) and not _has(table, roles.groups) else table
        groups = int(grouper.find([roles.groups])[0])
    named_x = [spec for spec in roles.x if ".." not in spec]
    ruled_out = {*taken, *predictors, *_expand(table, roles.drop), *_expand(table, named_x)}
    identifiers = find_ids(table, ruled_out)
    id_column = identifiers[0] if identifiers else None
    if roles.id is not None:
        id_column = int(table.find([roles.id])[0])
        if id_column in taken:
            raise InputError(f"{roles.id!r} cannot be both the id and a response.")
    if id_column is not None:
        taken[id_column] = "the id"
        if not predictors or holder is not table:  # Predictions show their id themselves.
            notes.append(f"The sample id is {table.names[id_column]!r}.")
    if groups is not None and grouper is table:
        taken[groups] = "the groups column"
    reference = None
    if holder is not table:
        reference = _join(table, id_column, holder, y, roles)
        how = "position" if reference.id is None else repr(holder.names[reference.id])
        notes.append(f"The responses are from {holder.source}, joined by {how}.")
    plan = Plan(
        table.source,
        x=np.empty(0, dtype=int),
        y=np.array(y, dtype=int),
        id=id_column,
        columns=[],
        responses=responses,
        id_name=None if id_column is None else table.names[id_column],
        classes=classes,
        spectrum=False,
        notes=notes,
        groups=groups,
        groups_in_reference=grouper is not table,
        reference=reference,
        exclude=[name.strip() for name in roles.exclude],
        missing=roles.missing,
    )
    return plan, taken, identifiers


def _are_classes(table: Table, y: list[int], classify: bool) -> bool:
    words = [table.names[j] for j in y if table.kinds[j] not in ("number", "empty")]
    if (words or classify) and len(y) > 1:
        cause = f"{words[0]!r} holds text, so it names classes" if words else "--classify is given"
        raise InputError(f"{table.source}: {cause}, and a classifier takes one response.")
    if words and not classify:
        labels = [label for label in table.text(y[0]).tolist() if label]
        if len(labels) > 10 and len(set(labels)) > 0.8 * len(labels):
            raise InputError(
                f"{table.source}: {words[0]!r} holds neither numbers nor classes, since most of "
                f"its values occur once: {listing(labels, limit=3)}."
            )
        if (distinct := len(set(labels))) > _MANY_CLASSES:
            raise InputError(
                f"{table.source}: {words[0]!r} holds {distinct:,} different texts, such as "
                f"{labels[0]!r}. If they really are classes, pass --classify."
            )
    return bool(y) and (classify or bool(words))


def _join(
    table: Table, id_column: int | None, holder: Table, y: list[int], roles: Roles
) -> Reference:
    if roles.join == "position":
        return Reference(holder, None)
    candidates = find_ids(holder, set(y))
    if id_column is not None:
        ids = table.text(id_column).tolist()
        if _has(holder, table.names[id_column]) and not table.unnamed(id_column):
            candidates.insert(0, int(holder.find([table.names[id_column]])[0]))
        # An unnamed counter is a position, whatever happened to the order of the rows since.
        positional = table.unnamed(id_column) and is_counter(ids) and roles.id is None
        candidates = [
            j
            for j in dict.fromkeys([*candidates, 0])
            if j not in y and not (holder.unnamed(j) and is_counter(holder.text(j).tolist()))
        ]
        if candidates and not positional:
            known = set(map(loosely, ids))
            best = max(candidates, key=lambda j: len(known & set(map(loosely, holder.text(j)))))
            return Reference.by_id(holder, best, np.array(y))
    raise InputError(
        f"{table.source} and {holder.source} do not both have sample ids. Name the column with "
        "--id or, if the rows are in the same order, use --join position."
    )


def _expand(table: Table, specs: Sequence[str]) -> list[int]:
    """The columns that names and ranges stand for, each once."""
    columns: list[int] = []
    for spec in specs:
        first, dots, last = spec.partition("..")
        if not (first and dots and last) or _has(table, spec):
            columns += table.find([spec]).tolist()
            continue
        ends = [parse_number(first), parse_number(last)]
        if ends[0] is None or ends[1] is None:
            low, high = sorted(table.find([end])[0] for end in (first, last))
            columns += range(low, high + 1)
            continue
        low, high = sorted([ends[0], ends[1]])
        points = {j: point for j, name in enumerate(table.names) if (point := point_of(name))}
        inside = {j: point.affixes for j, point in points.items() if low <= point.value <= high}
        sizes = Counter(point.affixes for point in points.values())
        if not inside:
            raise InputError(
                f"{table.source} has no columns in {spec}. They run from {table.names[0]!r} "
                f"to {table.names[-1]!r}."
            )
        family = max(inside.values(), key=sizes.__getitem__)
        columns += [j for j, affixes in inside.items() if affixes == family]
    return list(dict.fromkeys(columns))


def _runs(table: Table, columns: list[int]) -> str:
    """Names for a note, with a long run of neighbours as "900 to 998"."""
    words = []
    for _, group in groupby(enumerate(columns), key=lambda pair: pair[1] - pair[0]):
        names = [table.names[j] for _, j in group]
        words += names if len(names) <= _LISTED else [f"{names[0]} to {names[-1]}"]
    return listing(words, limit=_LISTED)


def _has(table: Table, name: str) -> bool:
    return fold(name) in map(fold, table.names)


def _refuse_twins(table: Table, columns: list[str]) -> None:
    """A model could not tell such columns apart in new data."""
    repeats = Counter(table.names)
    for name in columns:
        if repeats[name] > 1:
            places = listing(j + 1 for j, other in enumerate(table.names) if other == name)
            raise InputError(
                f"{table.source}: columns {places} are all named {name!r}. Rename them."
            )
