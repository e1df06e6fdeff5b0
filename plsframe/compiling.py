"""Numba, with the settings that plsframe's own kernels and its plugins share."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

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

    The cache notices changes to the function's own file only, so keep jitted callees there.
    """
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no writable cache folder
        return numba.njit(**_OPTIONS)(function)


def inline(function: Function) -> Function:
    """Compile a helper that only jitted functions call, into their bodies."""
    options: dict[str, Any] = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return numba.njit(**options)(function)
