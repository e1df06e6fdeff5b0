"""Measures the routes for data that is sparse, larger than memory, or on a Dask cluster.

    python asv_benchmarks/large.py [accuracy] [sparse] [file] [growth] [dask] [--size 0.1]

With no names, all are run. Data is generated in a temporary folder: `file` writes 8 GB there, and
with `--format csv` streaming needs half as much again. Memory is the peak resident size of a
fresh process, read from /proc, so this needs Linux. Kernels are compiled before the clock starts.
"""

import argparse
import contextlib
import io
import os
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import plsframe

P = 100  # predictors of the tall data
BLOCK = 50_000  # rows


def block_of(seed, n=BLOCK):
    """Rows of [y, X]: ten factors, and noise."""
    loadings, random = (
        np.random.default_rng(0).normal(size=(10, P + 1)),
        np.random.default_rng(seed + 1),
    )
    return random.normal(size=(n, 10)) @ loadings + random.normal(size=(n, P + 1))


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return result, time.perf_counter() - start


def alone(function, *arguments):
    """Call in a fresh process. Gives the result, and the peak resident megabytes."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()


def _with_peak(function, *arguments):
    result = function(*arguments)
    status = Path("/proc/self/status").read_text()
    return result, int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


def difference(found, expected):
    return np.linalg.norm(found.coef_ - expected.coef_) / np.linalg.norm(expected.coef_)


def streamed(path, *options, budget=None):
    """The model of `plsframe fit`, which must have streamed."""
    from plsframe.cli import main

    os.environ["PLSFRAME_MEMORY_MB"] = budget or ""
    output, said = f"{path}.model", io.StringIO()
    with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
        main(["fit", str(path), "-o", output, *options], standalone_mode=False)
    assert "so streamed" in said.getvalue(), "the file is too small to be streamed"
    return output


def accuracy(folder, options):
    """The relative difference of each route's coefficients from those of the dense fit."""
    import dask.array as da
    import polars as pl
    from scipy import sparse

    def routes(X, y, A):
        model, table = plsframe.PLS(A), np.column_stack([y, X])
        np.save(folder / "table.npy", table)
        fixed = "-y", "1", "-n", str(A), "--scale", "xy", "--cv", "10"
        yield "sparse", model.fit(sparse.csr_array(X), y)
        yield "memory-mapped", model.fit(np.load(folder / "table.npy", mmap_mode="r")[:, 1:], y)
        yield "Dask", model.fit(da.from_array(X, (len(X) // 7, -1)), y)
        yield "streamed", plsframe.load(streamed(folder / "table.npy", *fixed, budget="0"))
        model = plsframe.PLS(A)
        for rows in np.array_split(np.arange(len(X)), 7):
            model.partial_fit(X[rows], y[rows])
        yield "partial_fit", model

    meat = pl.read_csv(Path(__file__).parent.parent / "examples" / "meat.csv")
    y, X = np.split(block_of(0), [1], axis=1)
    cases = {
        "50,000 x 100": (X, y, 10),
        "the same, offset by 1e6 spreads": (X + 1e6 * X.std(axis=0), y, 10),
        "60 x 100, offset by 1e6 spreads": (X[:60] + 1e6 * X.std(axis=0), y[:60], 10),
        "meat": (meat[:, 4:].to_numpy(), meat["fat"].to_numpy(), 15),
    }
    for case, (X, y, A) in cases.items():
        expected = plsframe.PLS(A).fit(X, y)
        print(f"  {case}, {A} components")
        for route, found in routes(X, y, A):
            print(f"    {route:14} {difference(found, expected):.0e}, {found.n_components_} kept")


def _fit_sparse(n, cv):
    from scipy import sparse

    p, each, random = 20_000, 200, np.random.default_rng(0)
    columns = random.integers(p // each, size=(n, each), dtype=np.int32)
    columns += np.arange(0, p, p // each, dtype=np.int32)
    pointers = np.arange(0, n * each + 1, each, dtype=np.int32)
    X = sparse.csr_array((random.random(n * each), columns.ravel(), pointers), (n, p))
    y = X @ random.normal(size=p) + random.normal(size=n)
    model = plsframe.PLS(10, cv=cv)
    model.fit(X[:300], y[:300])
    return timed(model.fit, X, y)[1]


def sparse(folder, options):
    """100,000 x 20,000 at 1% density, 10 components. The memory includes X, which is 240 MB."""
    n = round(100_000 * options.size)
    for cv, what in ((None, "fit"), (10, "fit, 10 folds and limits")):
        seconds, peak = alone(_fit_sparse, n, cv)
        print(f"  {n:,} rows, {what}: {seconds:.2f} s, {peak:.0f} MB")


def write_table(path, size):
    """Write blocks until the file has `size` bytes. Gives the number of rows."""
    import polars as pl

    names, blocks = ["y", *(f"v{j}" for j in range(P))], -int(-size // (8 * BLOCK * (P + 1)))
    if path.suffix == ".npy":
        with path.open("wb") as file:
            header = {"descr": "<f8", "fortran_order": False, "shape": (blocks * BLOCK, P + 1)}
            np.lib.format.write_array_header_1_0(file, header)
            for seed in range(blocks):
                block_of(seed).tofile(file)
    elif path.suffix == ".parquet":
        path.mkdir()
        for seed in range(blocks):
            pl.DataFrame(block_of(seed), names).write_parquet(path / f"part.{seed}.parquet")
    else:
        with path.open("wb") as file:
            for blocks in range(1, 10**9):
                frame = pl.DataFrame(block_of(blocks), names)
                frame.write_csv(file, include_header=blocks == 1, float_precision=6)
                if path.stat().st_size >= size:
                    break
    return blocks * BLOCK


def _fit_file(path):
    np.save(path.with_name("warm.npy"), block_of(0, 500))
    streamed(path.with_name("warm.npy"), "-y", "1", budget="0")
    options = "-y", "1" if path.suffix == ".npy" else "y", "--cv", "10"
    return timed(lambda: streamed(path, *options, budget="100"))[1]


def measure_file(folder, kind, size):
    with tempfile.TemporaryDirectory(dir=folder) as inner:
        path = Path(inner, f"table.{kind}")
        n = write_table(path, size)
        size = sum(file.stat().st_size for file in Path(inner).rglob("*") if file.is_file())
        seconds, peak = alone(_fit_file, path)
    print(f"  {kind}, {size / 1e9:.2f} GB, {n:,} x {P}: {seconds:.1f} s, {peak:.0f} MB")
    return n, seconds, peak


def file(folder, options):
    """A file of 8 GB, fitted with 10 folds, limits and suspects."""
    measure_file(folder, options.format, 8e9 * options.size)


def growth(folder, options):
    """The same for a file of 0.4 GB, and for one ten times as long."""
    small, large = (measure_file(folder, options.format, s * options.size) for s in (4e8, 4e9))
    rows, seconds, peak = np.array([small, large]).T
    print(
        f"  {rows[1] / rows[0]:.1f} times the rows took {seconds[1] / seconds[0]:.1f} times as "
        f"long, and {1e6 * np.diff(peak)[0] / np.diff(rows)[0]:.0f} more bytes a row"
    )


def _ending_once(block, marker, at, block_id=None):
    if block_id[0] == at and not marker.exists():
        marker.touch()
        os._exit(1)
    return block


def dask(folder, options):
    """2 million rows read from .npy files by one-thread workers, 10 components."""
    import dask
    import dask.array as da
    from distributed import Client, LocalCluster

    paths = [folder / f"{seed}.npy" for seed in range(max(round(40 * options.size), 2))]
    for seed, path in enumerate(paths):
        np.save(path, block_of(seed))
    parts = [da.from_delayed(dask.delayed(np.load)(str(f)), (BLOCK, P + 1), float) for f in paths]
    table = da.concatenate(parts)
    jobs = {
        "fit": lambda table: plsframe.PLS(10).fit(table[:, 1:], table[:, 0]),
        "10 folds": lambda table: plsframe.cross_validate(
            plsframe.PLS(10), table[:, 1:], table[:, 0], cv=10
        ),
    }
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 100}
    for workers in (1, 2):
        cluster = LocalCluster(n_workers=workers, threads_per_worker=1, **local)
        with cluster, Client(cluster):
            for name, job in jobs.items():
                job(table)
                seconds = timed(job, table)[1]
                print(
                    f"  {len(table):,} x {P}, {name}, workers: {workers}: {seconds:.2f} s; "
                    f"estimate for a billion rows: {seconds * 1e9 / len(table) / 60:.0f} min"
                )
            if workers == 2:
                marker = folder / "lost"
                risky = table.map_blocks(_ending_once, marker, len(paths) // 2, meta=table._meta)
                (found, seconds), expected = timed(jobs["fit"], risky), jobs["fit"](table)
                assert marker.exists()
                print(f"  a worker lost: {seconds:.2f} s, difference {difference(found, expected)}")


def main():
    known = {job.__name__: job for job in (accuracy, sparse, file, growth, dask)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help=f"of {', '.join(known)}")
    parser.add_argument("--size", type=float, default=1.0, help="a factor on the number of rows")
    parser.add_argument("--format", choices=["npy", "csv", "parquet"], default="npy")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"no measurement is called {min(unknown)}")
    for name in options.names or known:
        print(f"{name}: {known[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            known[name](Path(folder), options)


if __name__ == "__main__":
    main()
