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


def jit(function: Function) -> Function:
    """Compile a function on first use, and cache it on disk where a folder is writable.

    Numba's cache notices changes to the function's own file. Its name stands for its callees'.
    """
    function.__qualname__ += _stamp(function.__globals__)
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no writable cache folder
        return numba.njit(**_OPTIONS)(function)


def helper(function: Function, **options: Any) -> Function:
    """Compile a function that only jitted ones call.

    It cannot allocate, and so saves the atomic step of counting a reference to each array.
    """
    options |= _OPTIONS | {"no_cpython_wrapper": True, "_nrt": False}
    return numba.njit(**options)(function)


def inline(function: Function) -> Function:
    """As `helper`, into the bodies of its callers."""
    return helper(function, forceinline=True)


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """Give jitted functions an instruction that Numba lacks. Callers omit the first argument."""
    return numba.extending.intrinsic(function)


def _stamp(module: dict[str, Any]) -> str:
    """Of the other files whose compiled functions a module uses, however indirectly."""
    modules = [module]
    for names in modules:
        for value in list(names.values()):
            compiled = type(value).__module__.startswith("numba.core.")
            used = compiled and getattr(getattr(value, "__wrapped__", None), "__globals__", None)
            if used and not any(used is known for known in modules):
                modules.append(used)
    files = [Path(names.get("__file__", "")) for names in modules[1:]]
    sources = b"".join(file.read_bytes() for file in files if file.is_file())
    return f"_{zlib.crc32(sources):x}" if sources else ""
