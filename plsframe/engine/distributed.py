"""Chunked X as a Dask array or data frame. Whichever scheduler is current runs the tasks."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from typing import Any, Self

import dask
import dask.array as da
import numpy as np

from plsframe.engine.chunked import Chunked
from plsframe.engine.matrix import Matrix, Result, precision
from plsframe.protocols import Array

STORAGE = "data on Dask"
_FAN_IN = 4  # results that one task of the tree merges


class Distributed(Chunked):
    """Graphs are left as they are, so that what X and y share is computed once a pass."""

    storage = STORAGE

    def __init__(
        self,
        convert: Callable[[Any], Matrix | None],
        parts: Sequence[Any],
        heights: Sequence[Any],
        p: int,
        eps: float,
    ) -> None:
        """Workers `convert` each part to a block. Heights may be NaN, if only for `per_row`."""
        super().__init__(self._defer(convert, [(part,) for part in parts]), heights, p, eps)

    @classmethod
    def of(cls, X: Any, convert: Callable[[Any], Matrix]) -> Self:
        """From a Dask array, whose blocks are of any kind that `convert` takes."""
        if X.numblocks[1] > 1:
            X = X.rechunk({1: -1} if np.isnan(X.shape[0]) else {0: "auto", 1: -1})
        parts = X.to_delayed(optimize_graph=False).ravel()
        return cls(partial(_converted, convert), parts, X.chunks[0], X.shape[1], precision(X.dtype))

    def _defer(self, function: Callable[..., Any], arguments: list[tuple[Any, ...]]) -> list[Any]:
        shared = dask.delayed([function], traverse=False)  # sent once, not once a block
        return [dask.delayed(_call)(shared, *each) for each in arguments]

    def _gather(self, tasks: list[Any]) -> list[Any]:
        return list(dask.compute(*tasks))

    def _merge(self, tasks: list[Any], merge: Callable[[Result, Result], Result]) -> Result:
        return self._gather([self._tree(tasks, merge)])[0]

    def _tree(self, tasks: list[Any], merge: Callable[[Result, Result], Result]) -> Any:
        while len(tasks) > 1:
            groups = [tuple(tasks[i : i + _FAN_IN]) for i in range(0, len(tasks), _FAN_IN)]
            tasks = self._defer(lambda *parts: reduce(merge, parts), groups)
        return tasks[0]

    def _cut(self, values: Any) -> list[Any]:
        if not dask.is_dask_collection(values):
            return super()._cut(values)
        heights = tuple(np.diff(self.edges).tolist())
        return list(values.rechunk((heights, *values.shape[1:])).to_delayed(False).ravel())

    def per_row(self, function: Callable[..., Array], tail: tuple[int, ...], *aligned: Any) -> Any:
        """A Dask array: nothing is computed yet."""

        def of_block(X: Matrix | None, *rest: Any) -> Array:
            return np.empty((0, *tail)) if X is None else function(X, *rest)

        parts = [
            da.from_delayed(task, (height, *tail), float)
            for task, height in zip(
                self._tasks(of_block, *aligned), np.diff(self.edges).tolist(), strict=True
            )
        ]
        return da.concatenate(parts)


class Watched(Distributed):
    """On a `dask.distributed` cluster, with each pass going through `watch` as its blocks end."""

    watch: Callable[[list[Any]], Iterable[Any]]

    def _gather(self, tasks: list[Any], steps: list[Any] | None = None) -> list[Any]:
        from distributed import get_client

        client = get_client()
        marks = self._defer(lambda _: None, [(step,) for step in steps or tasks])
        futures = client.compute([*marks, *tasks])
        for mark in self.watch(futures[: len(marks)]):
            mark.result()
        return client.gather(futures[len(marks) :])

    def _merge(self, tasks: list[Any], merge: Callable[[Result, Result], Result]) -> Result:
        return self._gather([self._tree(tasks, merge)], tasks)[0]

    per_row = Chunked.per_row


def as_array(values: Any, heights: Sequence[int] | None = None, alone: bool = True) -> Any:
    """A Dask array of a collection, told the `heights` of its blocks if it does not know them.

    A frame that is not `alone` is left unoptimised, or its source would be read once for each.
    """
    if not isinstance(values, da.Array):
        dtype = values.dtype if values.ndim == 1 else values.dtypes.iloc[0]
        shape = (np.nan, *values.shape[1:])
        parts = [dask.delayed(np.asarray)(part, dtype) for part in values.to_delayed(alone)]
        values = da.concatenate([da.from_delayed(part, shape, dtype) for part in parts])
    if heights is None:
        return values
    return da.Array(values.dask, values.name, (tuple(heights), *values.chunks[1:]), meta=values)


def sized(*collections: Any) -> list[Any]:
    """As Dask arrays of known shape. Frames, and filtered arrays, are counted in one pass."""

    def heights(values: Any) -> Any:
        if not isinstance(values, da.Array):
            return values.index.map_partitions(len)
        if np.isnan(values.shape[0]):
            parts = values.to_delayed(optimize_graph=False).reshape(values.numblocks[0], -1)
            return [dask.delayed(np.shape)(part)[0] for part in parts[:, 0]]
        return None

    found = dask.compute(*map(heights, collections))
    return list(map(partial(as_array, alone=len(collections) == 1), collections, found))


def _call(function: list[Callable[..., Result]], *arguments: Any) -> Result:
    return function[0](*arguments)


def _converted(convert: Callable[[Any], Matrix], block: Any) -> Matrix | None:
    """A partition of unknown length may prove empty."""
    return convert(block) if block.shape[0] else None
