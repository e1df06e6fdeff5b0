"""A small cost model that picks the route.

Costs are nanoseconds on two cores. The constants are a least-squares fit to the timings of
asv_benchmarks/routes.py, which also shows what they lose on another machine.
"""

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
    found = _of_one(n, p, q, A, X.by_row) if B == 1 else _of_many(n, p, q, A, B, X.by_row)
    room = max(2**23, n * p) if B == 1 else max(MEMORY, 2 * n * p)
    if X.chunked:  # moments always win, unless they are larger than X or too many to merge
        room = min(max(MEMORY, n * p), _CHUNKED_MEMORY) * (n >= p and B <= _CHUNKED_FOLDS)
        found[Route.GRAM] = 0
    if X.stored < n * p or (folds and not folds.by_fold):
        room = 0
    if 8 * (2 * B + 3) * d * d > room:
        del found[Route.GRAM]
    subtractable = folds and folds.trains is None and not X.chunked
    if not subtractable or 40 * d * d > room or 1024 * n * d > B * MEMORY:
        found.pop(Route.DOWNDATE, None)
    return found


def _of_one(n: int, p: int, q: int, A: int, by_row: bool) -> dict[Route, float]:
    size, d = n * p, p + q + 1
    # A pass costs more while too small to share out, and again once too large for the cache.
    a_pass = size * (0.1 if by_row else 0.144) + 0.055 * min(size, 3e5) + 0.18 * max(size - 4e6, 0)
    rows = (A + 1) * a_pass + 0.47 * size * (q > 1) + n * (4.4 * A + 4 * q)
    gram = 40_000 + A * (5300 + n + 2 * p * q) + n * d * (0.97 + 0.012 * d) + 4.4 * d * d
    return {Route.ROWS: rows, Route.GRAM: gram}


def _of_many(n: int, p: int, q: int, A: int, B: int, by_row: bool) -> dict[Route, float]:
    size, d = n * p, p + q + 1
    a_pass = size * ((0.18 if by_row else 0.32) + 0.048 * B) + 0.26 * max(size - 4e6, 0)
    rows = 420_000 + A * (a_pass + n * (4 * B + 5.9 * q) + B * p * (0.29 * A + 2.2 * q))
    rows += 0.036 * size * B * (q + 2) + 2.5 * n * B * q
    gram = 420_000 + n * d * ((2 if by_row else 3.4) + 0.012 * d) + n * A * (5.7 + 3.6 * q)
    gram += B * (120_000 + d * d * (3.8 + 0.065 * B + 0.12 * A) + A * p * (1.2 * A + 5 * q))
    gram += 5.9 * B * B * d
    downdate = 370_000 + n * d * ((5.9 if by_row else 7.2) + 0.011 * d) + 5.9 * d * d + 2500 * B
    downdate += A * (12_000 + n * (17 + 3.6 * q) + d * d * (0.28 + 0.017 * B))
    downdate += A * B * p * (0.27 * A + 3 * q)
    return {Route.ROWS: rows, Route.GRAM: gram, Route.DOWNDATE: downdate}


def choose(X: Matrix, q: int, A: int, folds: Folds | None = None) -> Route:
    """The cheapest route."""
    if folds is None and X.small and X.shape[0] < 1000:
        return Route.ROWS
    found = costs(X, q, A, folds)
    return min(found, key=found.__getitem__)


def batch_size(rows: int, p: int, q: int, A: int) -> int:
    """How many fits advance together: enough to reuse X well, within the memory budget."""
    each = 8 * (p * (3 * A + 3 * q + 20) + rows * (A + 3 * q + 3))
    return max(1, min(MEMORY // each, max(36, 2**22 // each)))


def splits(X: Matrix, B: int, cores: int) -> bool:
    """Whether one batch is better cut into one a core, as the steps between passes weigh most."""
    n, p = X.shape
    return not X.chunked and n < 400 and 4 * cores <= B and B * p > 15_000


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
    """In bytes: the machine's, or its container's if that is less."""
    import psutil

    sizes = [psutil.virtual_memory().total]
    with suppress(OSError, ValueError):
        sizes.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(sizes)


def require_memory(size: int, what: str) -> None:
    """Refuse at once a result of `size` bytes that the machine could not hold."""
    if size >= MEMORY and size > 0.8 * (installed := installed_memory()):
        raise InputError(
            f"{what} would take {size / 1e9:,.1f} GB, and this machine has {installed / 1e9:,.1f}"
        )
