"""Arrays, lists and data frames, checked and brought to the engine's form without a needless copy.

Plain arrays and frames take a short cut, as scikit-learn's checks cost more than a small fit.
"""

from typing import Any

import numpy as np
from sklearn.utils import check_array

from plsframe.columns import align
from plsframe.engine.dense import Dense
from plsframe.engine.matrix import Matrix
from plsframe.errors import InputError
from plsframe.model import Model
from plsframe.protocols import Array

_READY = "dfbBhHiIlLqQ?"  # the dtypes that kernels read as they lie


def column_names(table: Any) -> list[str] | None:
    """A frame's column names, or a series' name."""
    if isinstance(table, np.ndarray):
        return None
    if (columns := getattr(table, "columns", None)) is not None:
        return list(map(str, columns.tolist() if hasattr(columns, "tolist") else columns))
    name = getattr(table, "name", None)
    return [str(name)] if name and hasattr(table, "to_numpy") else None


def numbers(values: Any, what: str, ensure_2d: bool = True) -> Array:
    """A real array of any dtype and order. NaN is left for the engine, which finds it for free."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(float), np.nan)
    array = values.to_numpy() if hasattr(values, "to_numpy") else values
    if isinstance(array, np.ndarray) and array.dtype.char in _READY and array.dtype.isnative:
        if array.size and (array.ndim == 2 or (array.ndim == 1 and not ensure_2d)):
            return np.asarray(array)
        values = np.asarray(array)
    elif hasattr(values, "dtypes") and hasattr(values, "columns"):
        _refuse_text(values, what)
    return check_array(
        values, dtype=np.float64, ensure_all_finite=False, ensure_2d=ensure_2d, input_name=what
    )


def _refuse_text(frame: Any, what: str) -> None:
    for name, dtype in zip(frame.columns, frame.dtypes, strict=True):
        if str(dtype).lower().startswith(("str", "date", "cat", "time", "duration")):
            raise InputError(f"the column '{name}' of {what} holds {dtype}, not numbers")


def matrix(X: Any) -> Matrix:
    """X for fitting."""
    return Dense(numbers(X, "X"))


def responses(y: Any, n: int, owner: str) -> tuple[Array, bool]:
    """A copy of y as (n, q), and whether it was a vector."""
    require_y(y, owner)
    Y = np.array(numbers(y, "y", ensure_2d=False), dtype=float, order="C")
    require_rows("y", Y, n)
    return Y.reshape(n, -1), Y.ndim == 1


def require_y(y: Any, owner: str) -> None:
    if y is None:
        raise InputError(f"{owner} requires y to be passed, but the target y is None")


def require_rows(what: str, values: Array, n: int) -> None:
    if len(values) != n:
        raise InputError(f"inconsistent numbers of samples: X has {n}, and {what} {len(values)}")


def frequencies(sample_weight: Any, n: int) -> Array | None:
    if sample_weight is None:
        return None
    weights = np.array(np.asarray(sample_weight), dtype=float)
    weights = np.full(n, weights) if weights.ndim == 0 else weights
    if weights.shape != (n,):
        raise InputError(f"sample_weight must have shape {(n,)}, not {weights.shape}")
    if (bad := ~((weights >= 0) & np.isfinite(weights))).any():
        row = int(bad.argmax())
        raise InputError(f"sample_weight is {weights[row]} in row {row}: it must be 0 or more")
    if not weights.any():
        raise InputError("sample_weight is zero for every row")
    return weights


def group_labels(groups: Any, n: int) -> Array | None:
    if groups is None:
        return None
    groups = np.asarray(groups)
    if groups.shape != (n,):
        raise InputError(f"groups must have shape {(n,)}, not {groups.shape}")
    return groups.astype(str) if groups.dtype == object else groups


def aligned(X: Any, model: Model, owner: str) -> Array:
    """New X, with its columns in the model's order."""
    wanted, found = model.names.columns, column_names(X)
    if wanted and found and wanted != found and hasattr(X, "columns"):
        positions = align(wanted, found).tolist()
        X = X.iloc[:, positions] if hasattr(X, "iloc") else X[:, positions]
    X = numbers(X, "X")
    require_width(X.shape[1], model, owner)
    return X


def require_width(width: int, model: Model, owner: str) -> None:
    if width != (p := len(model.path.x_mean)):
        raise InputError(f"X has {width} features, but {owner} is expecting {p} features as input")
