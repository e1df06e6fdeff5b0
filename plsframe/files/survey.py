"""The first pass over a large file: it keeps what belongs to each row, and a way back to X."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from plsframe.columns import counted
from plsframe.files.dataset import Dataset, Plan, Tally
from plsframe.files.pieces import Piece, Source
from plsframe.files.spill import Fetch, Spill
from plsframe.protocols import Array


@dataclass
class Part:
    """A batch without its X. Text is stood in for by 64-bit hashes, and classes by numbers."""

    tally: Tally
    ids: Array
    keys: Array | None  # of the groups, or else of the ids if the file has any
    responses: Array  # (n, q), or the places of the labels among `classes`
    classes: Array | None

    @classmethod
    def of(cls, data: Dataset) -> "Part":
        names = data.ids if data.groups is None and data.id_name else data.groups
        keys = None if names is None else pl.Series(names, dtype=pl.String).hash().to_numpy().copy()
        if data.labels is None:
            assert data.Y is not None
            return cls(data.tally, data.ids, keys, data.Y, None)
        classes, codes = np.unique(data.labels, return_inverse=True)
        codes = codes.astype(np.min_scalar_type(len(classes)))
        return cls(data.tally, data.ids, keys, codes, classes)


@dataclass(frozen=True)
class InPlace:
    """Reads pieces by a plan. It is all that a worker needs."""

    plan: Plan
    source: Source

    def take(self, piece: Piece) -> Dataset:
        return self.plan.take(piece.read(self.source))

    def part(self, piece: Piece) -> Part:
        return Part.of(self.take(piece))

    def predictors(self, piece: Piece, kept: int) -> Array:
        """X again, of a piece that is known to keep so many rows."""
        if kept < piece.height:
            return self.take(piece).X
        return piece.read(self.source).numbers(self.plan.x)


@dataclass
class Ids:
    """The sample ids, left on disk. It is indexed as an array is, by a row or by ascending rows."""

    parts: list[Fetch] = field(default_factory=list)
    edges: list[int] = field(default_factory=lambda: [0])

    def __getitem__(self, index: Any) -> Any:
        rows = np.arange(self.edges[-1])[index] if isinstance(index, slice) else np.ravel(index)
        shares = np.split(rows, rows.searchsorted(self.edges[1:-1]))
        sources = zip(self.parts, shares, self.edges, strict=False)
        found = np.concatenate([fetch()[some - top] for fetch, some, top in sources if len(some)])
        return found[0] if isinstance(index, int | np.integer) else found


@dataclass
class Survey:
    """All of a file but X."""

    heights: list[int]  # the rows that each batch keeps
    Y: Array | None
    labels: tuple[Array, Array] | None  # the classes, and each row's place among them
    groups: Array | None
    ids: Ids
    excluded: list[str]
    notes: list[str]

    @classmethod
    def of(cls, parts: Iterable[Part], plan: Plan, spill: Spill) -> "Survey":
        tally, ids, keys, responses, classes = Tally(), Ids(), [], [], []
        for part in parts:
            tally += part.tally
            ids.parts.append(spill.put(part.ids))
            ids.edges.append(tally.kept)
            keys += [] if part.keys is None else [part.keys]
            responses.append(part.responses)
            classes += [] if part.classes is None else [part.classes]
        notes, groups = plan.conclude(tally), np.concatenate(keys) if keys else None
        if groups is not None and plan.groups is None:
            distinct = 1 + int(np.count_nonzero(np.diff(np.sort(groups))))
            if distinct in (1, len(groups)):
                groups = None
            else:
                notes.append(
                    f"Ids repeat: {len(groups):,} rows are replicates of "
                    f"{counted(distinct, 'sample')}, which each stay in one fold."
                )
        heights, excluded = np.diff(ids.edges).tolist(), sorted(tally.excluded)
        if not classes:
            return cls(heights, np.concatenate(responses), None, groups, ids, excluded, notes)
        every = np.unique(np.concatenate(classes))
        codes = [every.searchsorted(own)[at] for own, at in zip(classes, responses, strict=True)]
        return cls(heights, None, (every, np.concatenate(codes)), groups, ids, excluded, notes)


def hashing(batches: Iterable[Dataset], digest: Any) -> Iterator[Dataset]:
    """Pass the batches on, adding their X to a running hash."""
    for batch in batches:
        digest.update(np.ascontiguousarray(batch.X))
        yield batch
