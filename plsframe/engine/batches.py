"""Chunked X whose blocks are fetched one after another, as from a file."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import Any

from plsframe.engine.chunked import Chunked
from plsframe.engine.matrix import Matrix, Result


class Batches(Chunked):
    """A task is a function of no arguments. `watch` wraps each pass, to show its progress."""

    storage = "streamed data"

    def __init__(
        self,
        blocks: Sequence[Callable[[], Matrix]],
        heights: Sequence[int],
        p: int,
        eps: float,
        watch: Callable[[list[Any]], Iterator[Any]] = iter,
    ) -> None:
        super().__init__(blocks, heights, p, eps)
        self.watch = watch

    def _defer(self, function: Callable[..., Any], arguments: list[tuple[Any, ...]]) -> list[Any]:
        def run(block: Callable[[], Matrix], *rest: Any) -> Any:
            return function(block(), *rest)

        return [partial(run, *each) for each in arguments]

    def _gather(self, tasks: list[Any]) -> Iterator[Any]:
        return (task() for task in self.watch(tasks))

    def _merge(self, tasks: list[Any], merge: Callable[[Result, Result], Result]) -> Result:
        return reduce(merge, self._gather(tasks))
