"""Arrays, lists and data frames, checked and brought to the engine's form without a needless copy.

Plain arrays and frames take a short cut, as scikit-learn's checks cost more than a small fit.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array

from plsframe.columns import align
from plsframe.engine.dense import Dense
from plsframe.engine.matrix import Matrix
from plsframe.engine.strided import Strided
from plsframe.errors import InputError
from plsframe.model import Model
from plsframe.protocols import Array
from plsframe.recipe import Recipe
from plsframe.validation.schemes import labels_in

_BITS = {"float16": 10, "float32": 23}  # after the binary point
_READY = "dfbBhHiIlLqQ?"  # the dtypes that kernels read as they lie


@dataclass
class Lazy:
    """A Dask y of known length, beside a Dask X."""

    values: Any
    columns: list[str] | None


def column_names(table: Any) -> list[str] | None:
    """A frame's column names, or a series' name."""
    if isinstance(table, np.ndarray):
        return None
    if hasattr(type(table), "collect"):
        raise InputError("a lazy frame has no values yet: call its collect() first")
    if getattr(table, "ndim", 2) == 2 and (columns := getattr(table, "columns", None)) is not None:
        if str(getattr(columns, "dtype", "")) == "str" and not columns.hasnans:
            return columns.to_numpy().tolist()
        return list(map(str, columns))
    name = getattr(table, "name", None)
    return [str(name)] if name and hasattr(table, "to_frame") else None


def row_names(table: Any) -> Array | None:
    """A pandas frame's index, unless it only counts the rows."""
    index = None if is_lazy(table) or not hasattr(table, "iloc") else table.index
    if index is None or np.array_equal(index, np.arange(len(index))):
        return None
    return np.array(list(map(str, index)))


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
    elif isinstance(array, np.ndarray) and array.dtype.kind in "mM":
        raise InputError(f"{what} holds {array.dtype}, not numbers")
    try:
        return _checked(values, what, ensure_2d)
    except ValueError as error:
        if "could not convert" not in str(error):
            raise
        way_out = "; for classes, use PLSDA" * (what == "y")
        raise InputError(f"{what} holds text ({error}){way_out}") from error


def precision(given: Any, array: Array) -> float | None:
    """That of most of the columns as given, where `numbers` has widened them."""
    if array is given or not array.flags.writeable:  # then it is no copy
        return None
    dtypes = getattr(given, "dtypes", [getattr(given, "dtype", float)])
    bits = np.sort([_BITS.get(getattr(d, "name", str(d)).lower(), 52) for d in dtypes])
    return 2.0 ** -int(bits[len(bits) // 2])


def _checked(values: Any, what: str, ensure_2d: bool) -> Array:
    return check_array(
        values, dtype=np.float64, ensure_all_finite=False, ensure_2d=ensure_2d, input_name=what
    )


def _refuse_text(frame: Any, what: str) -> None:
    for name, dtype in zip(frame.columns, frame.dtypes, strict=True):
        kind = str(dtype).lower()
        if kind == "object" and not is_lazy(frame):
            kind = type(next(iter(frame[name]), None)).__name__
        if kind.startswith(("str", "date", "cat", "time", "duration")):
            raise InputError(f"the column '{name}' of {what} holds {kind}, not numbers")


def is_lazy(values: Any) -> bool:
    """Whether it is a Dask array, frame or series. Dask is imported only for those."""
    return type(values).__module__.startswith("dask.")


def is_dense(values: Any) -> bool:
    return type(values) is np.ndarray or not (issparse(values) or is_lazy(values))


def matrix(X: Any) -> Matrix:
    """X in the storage that it came in."""
    if is_dense(X):
        array = numbers(X, "X")
        if type(X) is np.memmap and not array.flags.forc:
            return Strided(array)
        return Dense(array, precision(X, array))
    if X.ndim != 2 or not (width := X.shape[1]):
        raise InputError("X must have two dimensions, and at least one column")
    if not is_lazy(X):
        from plsframe.engine.sparse import Sparse

        found: Matrix = Sparse(X)
    else:
        from plsframe.engine.distributed import Distributed, as_array

        found = Distributed.of(as_array(_lazy_numbers(X, "X")), matrix)
    if not found.shape[0]:
        raise InputError(f"X has {width} columns, but no rows")
    return found


def sized(X: Any, y: Any, recipe: Recipe, labels: bool) -> tuple[Any, Any]:
    """A Dask X, and a Dask y beside it, as arrays of known shape. `labels` are loaded."""
    from plsframe.engine import distributed

    recipe.require_blockwise(distributed.STORAGE)
    X = _lazy_numbers(X, "X")
    if labels or not is_lazy(y):
        return distributed.sized(X)[0], computed(y)[0]
    X, values = distributed.sized(X, _lazy_numbers(y, "y"))
    return X, Lazy(values, column_names(y))


def computed(*values: Any) -> tuple[Any, ...]:
    """Each in memory."""
    return tuple(each.compute() if is_lazy(each) else each for each in values)


def _lazy_numbers(values: Any, what: str) -> Any:
    """A Dask collection of real numbers, with NaN for what a nullable column lacks."""
    if values.ndim not in (1, 2):
        raise InputError(f"{what} has {values.ndim} dimensions")
    if is_frame := values.ndim == 2 and hasattr(values, "columns"):
        _refuse_text(values, what)
    dtypes = set(values.dtypes) if is_frame else {values.dtype}
    if odd := [dtype for dtype in dtypes if dtype.kind not in "biuf"]:
        raise InputError(f"{what} holds {odd[0]}, not real numbers")
    plain = len(dtypes) == 1 and isinstance(dtypes.pop(), np.dtype)
    return values if plain else values.astype(float)


def responses(y: Any, n: int, owner: str) -> tuple[Array, bool]:
    """A copy of y as (n, q), lazy if it was, and whether it was a vector."""
    require_y(y, owner)
    if type(y) is Lazy:
        Y = y.values.astype(float)
    else:
        Y = np.array(numbers(y, "y", ensure_2d=False), dtype=float, order="C")
    require_rows("y", Y, n)
    return Y.reshape(n, -1), Y.ndim == 1


def require_y(y: Any, owner: str) -> None:
    if y is None:
        raise InputError(f"{owner} requires y to be passed, but the target y is None")


def require_rows(what: str, values: Array, n: int) -> None:
    if len(values) != n:
        raise InputError(f"inconsistent numbers of samples: X has {n}, and {what} {len(values)}")


def frequencies(sample_weight: Any, n: int, first: bool) -> Array | None:
    """The weights, which may all be zero only if these rows are not the `first`."""
    if sample_weight is None:
        return None
    weights = np.array(np.asarray(sample_weight), dtype=float)
    weights = np.full(n, weights) if weights.ndim == 0 else weights
    if weights.shape != (n,):
        raise InputError(f"sample_weight must have shape {(n,)}, not {weights.shape}")
    if (bad := ~((weights >= 0) & np.isfinite(weights))).any():
        row = int(bad.argmax())
        raise InputError(f"sample_weight is {weights[row]} in row {row}: it must be 0 or more")
    if first and not weights.any():
        raise InputError("sample_weight is zero for every row")
    return weights


def group_labels(groups: Any, n: int) -> Array | None:
    if groups is None:
        return None
    groups = np.asarray(groups)
    if groups.shape != (n,):
        raise InputError(f"groups must have shape {(n,)}, not {groups.shape}")
    return labels_in(groups, "groups")


def aligned(X: Any, model: Model, owner: str) -> Any:
    """New X, with its columns in the model's order. Unless sparse or lazy, it is an array."""
    wanted, found = model.names.columns, column_names(X)
    if wanted and found and wanted != found and hasattr(X, "columns"):
        positions = align(wanted, found).tolist()
        X = X.iloc[:, positions] if hasattr(X, "iloc") else X[:, positions]
    if is_dense(X):
        X = numbers(X, "X")
    if X.ndim == 2:
        require_width(X.shape[1], model, owner)
    return X


def require_width(width: int, model: Model, owner: str) -> None:
    if width != (p := len(model.path.x_mean)):
        raise InputError(f"X has {width} features, but {owner} is expecting {p} features as input")
