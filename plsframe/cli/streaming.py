"""A file as chunked X, read batch by batch here or by the workers of a Dask cluster.

Text is parsed once, into a temporary file. So is Parquet, where that leaves half the disk free
and no cluster shares the work. Otherwise it is read in place on every pass, as .npy always is.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from importlib.util import find_spec
from itertools import chain, count
from pathlib import Path
from typing import Any

import click
import numpy as np

from plsframe.cli.data import ProgressBar
from plsframe.engine.batches import Batches
from plsframe.engine.dense import Dense
from plsframe.engine.matrix import Matrix, precision
from plsframe.errors import InputError
from plsframe.files import Dataset, Plan, Table
from plsframe.files.pieces import PARQUET, Piece, divide, divisible
from plsframe.files.spill import Fetch, Spill
from plsframe.files.survey import InPlace, Part, Survey, hashing

_EPS = precision(np.dtype(float))


def connect(address: str) -> Any:
    """A client of the scheduler, which runs Dask's tasks until the command ends."""
    if not find_spec("distributed"):
        raise InputError("--scheduler needs Dask: pip install 'plsframe[dask]'.")
    from distributed import Client

    if not address.strip():
        raise InputError("--scheduler needs an address.")
    try:
        client = click.get_current_context().with_resource(Client(address))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach the Dask scheduler at {address}: {error}") from None
    if not client.nthreads():
        click.echo(f"Waiting for {address} to have a worker.", err=True)
    return client


def stream(
    head: Table, rest: Iterator[Table], plan: Plan, transpose: bool, client: Any, digest: Any
) -> tuple[Matrix, Survey]:
    """Make the first pass over the source that begins with `head`.

    The values of X go into `digest`, if there is one, which a cluster would make too slow.
    """
    spill = click.get_current_context().with_resource(closing(Spill(shared=bool(client))))
    fetches: list[Fetch] = []

    def spilled(data: Dataset) -> Dataset:
        fetches.append(spill.put(data.X))
        return data

    def parts(batches: Iterable[Dataset]) -> Iterator[Part]:
        return map(Part.of, hashing(batches, digest) if digest else batches)

    p = len(plan.columns)
    size, divided = 8 * p * len(head) / (head.progress or 1), None
    if divisible(head.format, transpose):
        divided = divide(Path(head.source), head.format, transpose)
    if divided and head.format == PARQUET and not client:
        size = 8 * p * sum(piece.height for piece in divided[1])
        divided = None if 2 * size < spill.room() else divided
    if divided:
        reader, pieces = InPlace(plan, divided[0]), divided[1]
        here = parts(map(reader.take, _watched("Reading", pieces)))
        survey = Survey.of(_on_cluster(client, reader, pieces) if client else here, plan, spill)
        sizes = zip(pieces, survey.heights, strict=True)
        fetches = [partial(reader.predictors, piece, kept) for piece, kept in sizes]
    else:
        spill.require(size)
        batches = map(spilled, map(plan.take, chain([head], rest)))
        survey = Survey.of(parts(batches), plan, spill)

    if client:
        from plsframe.engine.distributed import Watched

        X = Watched(_block, fetches, survey.heights, p, _EPS)
        X.watch = _pass_bars()
        return X, survey
    blocks = [partial(_block, fetch) for fetch in fetches]
    return Batches(blocks, survey.heights, p, _EPS, _pass_bars()), survey


def _block(fetch: Fetch) -> Dense:
    return Dense(fetch())


def _on_cluster(client: Any, reader: InPlace, pieces: list[Piece]) -> Iterator[Part]:
    futures = client.map(reader.part, pieces, pure=False)
    for future in _watched("Reading", futures):
        yield future.result()
        future.release()


def _pass_bars() -> Callable[[Sequence[Any]], Iterator[Any]]:
    numbers = count(2)
    return lambda tasks: _watched(f"Pass {next(numbers)}", tasks)


def _watched(label: str, items: Sequence[Any]) -> Iterator[Any]:
    with ProgressBar(label) as progress:
        for done, item in enumerate(items, 1):
            yield item
            progress(done / len(items))
