"""From a file and the choice of its columns to the data of a calibration, streamed if large."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from plsframe.cli.data import Reading, scan
from plsframe.errors import InputError

if TYPE_CHECKING:
    from plsframe.files import Roles, Table
    from plsframe.model import Provenance
    from plsframe.recipe import Recipe, Training

BUDGET = "PLSFRAME_MEMORY_MB"
_AMPLE = 200e6  # bytes of values, beyond which loading them gains little
_RESULTS = 24  # numbers for each row that a fit in memory holds, besides the row itself

scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Let this Dask scheduler's workers read the data."
)


@dataclass
class Loaded:
    training: "Training"
    provenance: "Provenance"
    notes: list[str]  # how the file was understood


def load_training(
    source: str,
    reading: Reading,
    roles: "Roles",
    recipe: "Recipe | None" = None,
    scheduler: str | None = None,
) -> Loaded:
    """Without the `recipe`, the data are loaded if they can be, in case it needs all rows."""
    import hashlib

    import numpy as np

    from plsframe.calibration import one_hot
    from plsframe.cli import streaming
    from plsframe.engine.costs import require_memory
    from plsframe.engine.dense import Dense
    from plsframe.engine.problem import Data
    from plsframe.files import decide
    from plsframe.model import Names, Provenance
    from plsframe.recipe import Training

    if not roles.responses:
        raise click.UsageError("Name a response with -y. `plsframe inspect` lists the columns.")
    if recipe and scheduler is not None:
        recipe.require_blockwise("--scheduler")
    client = None if scheduler is None else streaming.connect(scheduler)
    digest = None if client else hashlib.sha256()
    budget, tables = _budget(recipe), scan(source, reading)
    head, whole = _begin(tables, budget)
    plan = decide(head, roles)

    X: Any
    found: Any
    if whole and not client:
        found = plan.whole(head)
        X = Dense(np.ascontiguousarray(found.X))
        digest = hashlib.sha256(X.X)
        labels = None if found.labels is None else np.unique(found.labels, return_inverse=True)
    else:
        if recipe:
            recipe.require_blockwise(f"{head.source}, which is over {budget / 1e6:,g} MB in memory")
        X, found = streaming.stream(head, tables, plan, reading["transpose"], client, digest)
        where = (
            "read by the cluster" if client else f"over {budget / 1e6:,g} MB in memory, so streamed"
        )
        found.notes.append(f"The data are {where}.")
        labels = found.labels

    classes, Y = None, found.Y
    if labels:
        classes, codes = labels
        require_memory(
            8 * len(codes) * len(classes), f"a column for each of {len(classes)} classes"
        )
        Y = one_hot(classes)[1][codes]
    Y = np.ascontiguousarray(Y)
    if digest:
        digest.update(Y.data)
    flat = classes is None and Y.shape[1] == 1
    names = Names(plan.columns, plan.responses, classes, flat, plan.spectrum)
    hashed = digest.hexdigest() if digest else None
    width = len(head.names) if head.header is None else None
    return Loaded(
        Training(Data(X, Y, None, plan.columns), names, found.groups, found.ids),
        Provenance({}, Path(source).name, hashed, plan.id_name, found.excluded, width),
        found.notes,
    )


def _budget(recipe: "Recipe | None") -> float:
    """The most bytes of values to load. Reading and fitting them takes up to four times that."""
    from plsframe.engine.costs import installed_memory

    budget = installed_memory() / 6
    if recipe and not recipe.needing_all_rows():
        budget = min(budget / 2, _AMPLE)
    text = os.environ.get(BUDGET) or "inf"
    try:
        if float(text) >= 0:
            return min(budget, 1e6 * float(text))
    except ValueError:
        pass
    raise InputError(f"{BUDGET} must be a number of megabytes, not {text!r}.")


def _begin(tables: Iterator["Table"], budget: float) -> tuple["Table", bool]:
    """Read until the source ends, or shows that it is over budget. Says if that was all of it."""
    from plsframe.files import join_batches

    read, size = [], 0
    for table in tables:
        read.append(table)
        size += 8 * len(table) * (len(table.names) + _RESULTS)
        if size > budget * (table.progress or 1):
            return replace(join_batches(read), progress=table.progress), False
    return join_batches(read), True
