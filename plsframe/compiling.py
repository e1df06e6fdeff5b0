"""Numba, with the settings that plsframe's own kernels and its plugins share."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba.extending

Function = TypeVar("Function", bound=Callable[..., Any])

# Serial nogil kernels survive forks and calling threads, which parallel=True does not.
# These two fastmath flags let sums vectorise, and unlike fastmath=True they keep NaN tests.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
# Helpers allocate nothing, so need not count references: that is an atomic step for each array.
_HELPER: dict[str, Any] = {"no_cpython_wrapper": True, "_nrt": False}


def jit(function: Function) -> Function:
    """Compile a function on first use, and cache it on disk where a folder is writable.

    Numba's cache notices changes to the function's own file. The name stands for the others.
    """
    function.__qualname__ += _stamp_of_helpers(function)
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no writable cache folder
        return numba.njit(**_OPTIONS)(function)


def kernel(function: Function) -> Function:
    """Compile a function that only jitted functions call."""
    return numba.njit(**_HELPER, **_OPTIONS)(function)


def inline(function: Function) -> Function:
    """As `kernel`, into the bodies of its callers."""
    return numba.njit(forceinline=True, **_HELPER, **_OPTIONS)(function)


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """Give jitted functions an instruction that Numba lacks. Callers omit the first argument."""
    return numba.extending.intrinsic(function)


def _stamp_of_helpers(function: Any) -> str:
    """Of the other files whose jitted functions this one's module uses, however indirectly."""
    modules = {function.__module__: function.__globals__}
    for names in (queue := [function.__globals__]):
        for value in names.values():
            if type(value).__module__.startswith("numba.") and hasattr(value, "__wrapped__"):
                helper = value.__wrapped__
                if helper.__module__ not in modules:
                    modules[helper.__module__] = helper.__globals__
                    queue.append(helper.__globals__)
    files = [Path(names["__file__"]) for names in queue[1:] if "__file__" in names]
    return "".join(f"_{zlib.crc32(file.read_bytes()):x}" for file in files if file.is_file())
