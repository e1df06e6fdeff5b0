"""Measure the machine's limits, and the share of them that large fits reach."""

import time
import timeit
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from benchmarks.cases import spectra
from threadpoolctl import threadpool_limits

from plsframe import PLS, cross_validate


def best(call):
    call()
    time.sleep(0.2)  # until BLAS's threads stop spinning
    return min(timeit.repeat(call, number=1, repeat=15))


def bandwidth(X):
    """Bytes a second with which two threads of BLAS read this very array, over and over."""

    def read(half):
        for _ in range(20):
            half @ v

    v = np.ones(X.shape[1])
    with threadpool_limits(1), ThreadPoolExecutor(2) as pool:
        return 20 * X.nbytes / best(lambda: list(pool.map(read, np.array_split(X, 2))))


square = np.random.default_rng(0).random((2500, 2500))
peak = 2 * len(square) ** 3 / best(lambda: square @ square)
print(f"Matrix products: {peak / 1e9:.0f} GFLOP/s\n")
print("| Case | Bound by | Reached | Limit | Share |\n|---|---|--:|--:|--:|")

for n, p, A in [(1000, 700, 20), (10_000, 500, 20), (200, 20_000, 10), (5000, 5000, 20)]:
    X, y = spectra(n, p)
    rate = (A + 1) * X.nbytes / best(lambda A=A, X=X, y=y: PLS(A).fit(X, y))
    limit = bandwidth(X)
    figures = f"{rate / 1e9:.0f} GB/s | {limit / 1e9:.0f} GB/s | {rate / limit:.0%}"
    print(f"| fit {n:,} x {p:,} | {A + 1} passes over X | {figures} |")

for n, p, A, cv in [(200_000, 100, 15, None), (10_000, 500, 20, 10)]:
    X, y = spectra(n, p)
    job = (PLS(A, cv=cv), X, y)
    seconds = best(lambda job=job: (cross_validate if job[0].cv else PLS.fit)(*job))
    rate = n * p * (p + 2 * A) / seconds
    figures = f"{rate / 1e9:.0f} GFLOP/s | {peak / 1e9:.0f} GFLOP/s | {rate / peak:.0%}"
    print(f"| {'10-fold' if cv else 'fit'} {n:,} x {p:,} | X'X and the scores | {figures} |")
