"""MATLAB files."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from plsframe.columns import axis_of, listing
from plsframe.errors import InputError
from plsframe.files.layout import clean_names
from plsframe.files.pieces import block_of
from plsframe.files.table import Table, check_width

MAX_MATLAB_VALUES = 500_000_000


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
