"""Runs kernels on several cores, safely across forks and calling threads.

A pass over X can take under 100 microseconds, less than handing it to `concurrent.futures` and
back, so the caller works too and takes whatever the pool has not yet started.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import pairwise
from queue import SimpleQueue
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")

_WAKING = 80_000  # elements of X: a pass over them takes as long as waking a thread
_WORTH_A_THREAD = 2 * _WAKING


class _Local(threading.local):
    threads = 1
    recall: Callable[[], None] | None = None  # ends the jobs that threads were last lent to


class _Pool:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self.workers = 0
        self.blas_threads: int | None = None  # BLAS's own setting, while we hold it to one thread

    @np.errstate(all="ignore")
    def serve(self) -> None:
        while True:
            self.jobs.get()()


_local = _Local()
_pool = _Pool()


def _after_fork() -> None:
    global _pool
    _pool = _Pool()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _allowed(n_jobs: int | None, blas_threads: int) -> int:
    """BLAS's setting reflects its own variables, threadpoolctl and joblib."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [cores or 1, blas_threads]
    for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"):
        if (value := os.environ.get(name, "")).isdigit():
            limits.append(int(value))
    if n_jobs is not None:
        limits.append(n_jobs if n_jobs > 0 else limits[0] + 1 + n_jobs)
    return max(1, min(limits))


@contextmanager
def cores(n_jobs: int | None) -> Iterator[None]:
    """Let `spread` use the allowed cores, and keep BLAS's threads from competing for them.

    BLAS's setting belongs to the process, and only the thread that changed it may restore it.
    So the first caller holds it, and any that overlap with that one leave it alone.
    """
    pool, before, hold = _pool, _local.threads, ExitStack()
    with pool.lock:
        if pool.blas_threads is None:
            settings = (library.num_threads for library in _blas().lib_controllers)
            pool.blas_threads = min(settings, default=sys.maxsize)
            hold.callback(setattr, pool, "blas_threads", None)
            hold.enter_context(_blas().limit(limits=1))
        _local.threads = _allowed(n_jobs, pool.blas_threads)
    try:
        while pool.workers < _local.threads - 1:
            pool.workers += 1
            threading.Thread(target=pool.serve, name="plsframe", daemon=True).start()
        with np.errstate(all="ignore"):  # NaN and overflow are found in the sums, and named
            yield
    finally:
        lend([])
        _local.threads = before
        with pool.lock:
            hold.close()


def available() -> int:
    """How many threads `spread` would use here."""
    return _local.threads


def lend(jobs: list[Callable[[], None]], recall: Callable[[], None] | None = None) -> None:
    """Start jobs on the pool, and wait for none. `recall` is called when it is next wanted."""
    if _local.recall not in (None, recall):
        _local.recall()
    _local.recall = recall
    for job in jobs:
        _pool.jobs.put(job)


def spread(task: Callable[[int], Result], count: int) -> list[Result]:
    """Give ``[task(0), ..., task(count - 1)]``. Inside a task, `spread` is serial."""
    threads = _local.threads
    if threads == 1 or count < 2:
        return [task(i) for i in range(count)]
    todo = iter(range(count))
    done: SimpleQueue[None] = SimpleQueue()
    results: list[Any] = [None] * count
    errors: dict[int, BaseException] = {}

    def work() -> None:
        for i in todo:
            try:
                if not errors:
                    results[i] = task(i)
            except BaseException as error:  # raised again in the caller
                errors[i] = error
            done.put(None)

    lend([work] * (min(threads, count) - 1))
    _local.threads = 1
    try:
        work()
    finally:
        _local.threads = threads
    for _ in range(count):
        done.get()
    if errors:
        raise errors[min(errors)]
    return results


def shares(n: int, width: int) -> list[tuple[int, int]]:
    """Divide n rows of this width among as many threads as they are worth.

    The first share is the caller's. It is the largest, since the others have yet to wake.
    """
    count = min(_local.threads, n * width // _WORTH_A_THREAD, n)
    if count < 2:
        return [(0, n)]
    lead = min(_WAKING // width, n - count)
    return list(pairwise([0, *(lead + (n - lead) * (i + 1) // count for i in range(count))]))


def over_rows(task: Callable[[int, int], Result], n: int, width: int) -> list[Result]:
    """Run ``task(lo, hi)`` on each thread's share of n rows."""
    if len(edges := shares(n, width)) == 1:
        return [task(0, n)]
    return spread(lambda i: task(*edges[i]), len(edges))
