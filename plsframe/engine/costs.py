"""A small cost model that picks the route, in nanoseconds of one core's time."""

import math
import os
from contextlib import suppress
from enum import Enum
from pathlib import Path

from plsframe.engine.folds import Folds
from plsframe.engine.matrix import Matrix
from plsframe.errors import InputError

MEMORY = 2**28  # bytes that the fits of one batch may hold
_CHUNKED_MEMORY = 2**31  # bytes of moments that are still better than a pass a component
_CHUNKED_FOLDS = 1000
_CHUNKED_PASSES = 2000


class Route(Enum):
    ROWS = "one pass over X for each component"
    GRAM = "X'X for each fit"
    DOWNDATE = "one X'X, less each fit's held-out rows"


def costs(X: Matrix, q: int, A: int, folds: Folds | None = None) -> dict[Route, float]:
    """The estimated cost of each route that is open to this job."""
    (n, p), B = X.shape, folds.size if folds else 1
    d = p + q + 1
    a_pass = 0.22 if X.stored < 4_000_000 else 0.45 + 20 / p
    if B == 1:
        rows = X.stored * (a_pass * (A + 2) + (q > 1) * (1.0 + 0.1 * q)) + 4.0 * n * q
    else:
        rows = X.stored * (A + 2 + q / 2) * (0.9 + 0.14 * B) + n * B * (2.5 * A + 4.0 * q)
    found = {Route.ROWS: rows}
    if X.stored < n * p or (folds and not folds.by_fold):
        return found
    moments = 150_000 + n * d * (0.9 + 0.026 * d)
    scores = n * p * (0.7 + 0.07 * A)
    matrices = 2 * B + 3
    room = max(2**23, n * p) if B == 1 else max(MEMORY, 2 * n * p)
    if X.chunked:
        room = min(max(MEMORY, n * p), _CHUNKED_MEMORY)
    # On chunked X moments always win, unless they are larger than X or too many to merge.
    if 8 * matrices * d * d <= room and not (X.chunked and (n < p or B > _CHUNKED_FOLDS)):
        merging = B * (60_000 + d * d * (6.0 + 0.2 * B) + 10.0 * B * d)
        found[Route.GRAM] = 0 if X.chunked else moments + merging + A * B * d * d * 0.3 + scores
    if folds and folds.trains is None and not X.chunked and 8 * 5 * d * d <= room:
        products = d * d * (0.5 + 0.055 * B) + 0.8 * n * d
        if n / B * d * 16 <= MEMORY / 64:
            found[Route.DOWNDATE] = moments + A * products + n * d * (5.0 + 0.3 * q)
    return found


def choose(X: Matrix, q: int, A: int, folds: Folds | None = None) -> Route:
    """The cheapest route."""
    if folds is None and X.small and X.shape[0] < 1000:
        return Route.ROWS
    found = costs(X, q, A, folds)
    return min(found, key=found.__getitem__)


def batch_size(rows: int, p: int, q: int, A: int) -> int:
    """How many fits advance together: enough for BLAS, within the memory budget."""
    each = 8 * (p * (3 * A + 3 * q + 20) + rows * (A + 3 * q + 3))
    return max(1, min(MEMORY // each, max(48, 2**22 // each)))


def require_few_passes(X: Matrix, q: int, A: int, folds: Folds) -> None:
    """Refuse at once more folds than chunked X can serve."""
    n, p = X.shape
    passes = -(-folds.size // batch_size(n, p, q, A)) * (A + 1)
    if passes > _CHUNKED_PASSES and choose(X, q, A, folds) is Route.ROWS:
        raise InputError(
            f"{folds.size:,} folds would take {passes:,} passes over {X.storage}, and the limit "
            f"is {_CHUNKED_PASSES:,}: use fewer folds"
        )


def installed_memory() -> float:
    """In bytes: the machine's, or its container's if that is less. Infinite where unknown."""
    if not hasattr(os, "sysconf"):
        return math.inf
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    with suppress(OSError, ValueError):
        sizes.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(sizes)


def require_memory(size: int, what: str) -> None:
    """Refuse at once a result of `size` bytes that the machine could not hold."""
    if size >= MEMORY and size > 0.8 * (installed := installed_memory()):
        raise InputError(
            f"{what} would take {size / 1e9:,.1f} GB, and this machine has {installed / 1e9:,.1f}"
        )
