"""Formats that store typed values: Parquet, NumPy and MATLAB."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
import polars as pl

from plsframe.columns import axis_of, listing
from plsframe.errors import InputError
from plsframe.files.layout import clean_names
from plsframe.files.table import BATCH_CELLS, Block, Table, check_width

MAX_MATLAB_VALUES = 500_000_000


def parquet_files(folder: Path) -> list[Path]:
    """The Parquet files in and below a folder, with part.2 before part.10."""
    files = [p for p in folder.rglob("[!._]*") if p.suffix.lower() in (".parquet", ".pq")]
    return sorted(
        filter(Path.is_file, files), key=lambda p: re.sub(r"\d+", lambda m: m[0].zfill(20), str(p))
    )


def scan_parquet(path: Path) -> Iterator[Table]:
    files = parquet_files(path) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} is a folder with no Parquet files in it.")
    columns: list[str] = []
    start = 0
    for index, file in enumerate(files):
        try:
            scan = pl.scan_parquet(file.resolve(), glob=False, hive_partitioning=path.is_dir())
            names = scan.collect_schema().names()
            columns = columns or names
            check_width(str(file), len(columns))
            if odd := set(columns) ^ set(names):
                raise InputError(
                    f"{file} and {files[0]} differ in columns: {listing(sorted(odd))}."
                )
            header = clean_names(columns)
            n, step = scan.select(pl.len()).collect().item(), batch_rows(len(columns))
            for offset in range(0, n, step):
                frame = scan.slice(offset, step).collect()
                block = block_of(frame if names == columns else frame[columns], start)
                start += frame.height
                progress = (index + (offset + frame.height) / n) / len(files)
                yield Table(str(path), header, [block], "Parquet", progress=progress)
        except pl.exceptions.PolarsError as error:
            reason = str(error).splitlines()[0]
            raise InputError(f"{file} cannot be read as Parquet: {reason}") from None


def scan_npy(path: Path, transpose: bool) -> Iterator[Table]:
    def mapped() -> np.ndarray:
        try:
            array = np.load(path, mmap_mode="r")
        except (ValueError, EOFError, SyntaxError, TokenError) as error:
            raise InputError(f"{path} cannot be read as an array of numbers: {error}") from None
        if array.dtype.kind not in "biuf" or array.ndim not in (1, 2) or not array.size:
            raise InputError(f"{path} holds {array.dtype} {array.shape}, not a real matrix.")
        array = array.reshape(len(array), -1)
        return array.T if transpose else array

    n, width = mapped().shape
    check_width(str(path), width)
    step = batch_rows(width)
    for start in range(0, n, step):
        # Pages count as resident until their map is closed, so each batch has its own.
        block = Block.of_numbers(np.array(mapped()[start : start + step], dtype=float), start)
        yield Table(str(path), None, [block], "NumPy array", progress=min(start / n + step / n, 1))


def read_matlab(path: Path, name: str | None, transpose: bool) -> Table:
    """The named or else the largest matrix, with the variables that label or accompany it."""
    from scipy.io import loadmat, whosmat

    try:
        values = sum(int(np.prod(shape)) for _, shape, _ in whosmat(path, appendmat=False))
        if values > MAX_MATLAB_VALUES:
            raise ValueError(f"it holds more than the limit of {MAX_MATLAB_VALUES:,} values")
        variables = dict(_variables(loadmat(path, appendmat=False, simplify_cells=True)))
    except NotImplementedError:
        raise InputError(f"{path} is in MATLAB's 7.3 format. Save it with save -v7.") from None
    except Exception as error:  # SciPy reports damage by many types of error.
        raise InputError(f"{path} cannot be read as a MATLAB file: {error}") from None
    matrices = {key: a for key, a in variables.items() if a.ndim == 2 and a.dtype.kind != "U"}
    name = name or max(matrices, key=lambda key: matrices[key].size, default="")
    if name not in matrices:
        raise InputError(f"{path} has no matrix {name}. It holds: {listing(variables)}.")
    if transpose:
        variables = {key: a.T for key, a in variables.items()}
    n, p = variables[name].shape
    check_width(str(path), p)

    def labels(matrix: str) -> list[str]:
        width = variables[matrix].shape[1]
        fitting = [key for key, a in variables.items() if a.shape == (width,)]
        options = [[f"{v}".removesuffix(".0") for v in variables[key].tolist()] for key in fitting]
        options = [
            option
            for key, option in zip(fitting, options, strict=True)
            if axis_of(option) is not None or (variables[key].dtype.kind == "U" and width != n)
        ]
        return options[0] if options else [f"{matrix}{j + 1}" for j in range(width)]

    header: list[str] = []
    columns: list[np.ndarray] = []
    for key, array in sorted(variables.items(), key=lambda item: item[0] == name):
        # A second matrix as large as the first is another instrument's, not more responses.
        if array.shape == (n,):
            header.append(key)
            columns.append(array)
        elif array.ndim == 2 and len(array) == n and (key == name or array.shape[1] < min(p, 20)):
            header += labels(key)
            columns += list(array.T)
    frame = pl.DataFrame([pl.Series(str(j), column) for j, column in enumerate(columns)])
    note = f"Read the matrix {name!r} of {listing(matrices)}; --sheet names another."
    table = Table(str(path), clean_names(header), [block_of(frame, 0)], "MATLAB file")
    return replace(table, notes=(note,)) if len(matrices) > 1 else table


def _variables(struct: Mapping[str, Any]) -> Iterator[tuple[str, np.ndarray]]:
    """The arrays of numbers or text in a file, the fields of its structures included."""
    for key, value in struct.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{field}", array) for field, array in _variables(value))
        elif isinstance(value, np.ndarray) and value.size and not key.startswith("__"):
            if value.dtype.kind in "biuf":
                yield key, value.astype(float, copy=False)
            elif value.ndim == 1 and all(isinstance(item, str) for item in value):
                yield key, np.char.strip(value.astype(str))


def block_of(frame: pl.DataFrame, start: int) -> Block:
    blank = pl.Series([None], dtype=pl.Float64).new_from_index(0, frame.height)
    numbers = [
        column.cast(pl.Float64) if column.dtype.is_numeric() else blank.alias(column.name)
        for column in frame.iter_columns()
    ]
    values = pl.DataFrame(numbers).to_numpy()

    def text(i: np.ndarray, j: np.ndarray) -> pl.Series:
        columns, j = np.unique(j, return_inverse=True)
        flat = pl.concat([_as_text(frame.to_series(column)) for column in columns.tolist()])
        return flat.gather(j * frame.height + i)

    return Block(values, text, np.arange(frame.height) + start + 1)


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
        return pl.Series([f"<{column.dtype}>"]).new_from_index(0, len(column))
    text = column.cast(pl.String)
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text


def batch_rows(width: int) -> int:
    return max(BATCH_CELLS // width, 1)
