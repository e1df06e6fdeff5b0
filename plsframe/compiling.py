"""Numba, with the settings that plsframe's own kernels and its plugins share."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba.extending

from plsframe.errors import PLSFrameError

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
    if function.__module__.startswith("plsframe.engine."):
        function.__qualname__ += _engine_stamp()
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no writable cache folder
        return numba.njit(**_OPTIONS)(function)


def helper(function: Function, **options: Any) -> Function:
    """Compile a function that only jitted ones call.

    Without Numba's runtime it cannot allocate, and saves counting references, which is an atomic
    step for each array.
    """
    options |= _OPTIONS | {"no_cpython_wrapper": True, "_nrt": False}
    return numba.njit(**options)(function)


def inline(function: Function) -> Function:
    """As `helper`, into the bodies of its callers."""
    return helper(function, forceinline=True)


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """Give jitted functions an instruction that Numba lacks. Callers omit the first argument."""

    def refuse(*_: Any) -> None:
        raise PLSFrameError(
            "plsframe cannot fit under NUMBA_DISABLE_JIT; to debug a kernel, call its py_func"
        )

    return refuse if vars(numba.config)["DISABLE_JIT"] else numba.extending.intrinsic(function)


@cache
def _engine_stamp() -> str:
    """The engine's kernels use each other across files, so are cached under a digest of all."""
    files = sorted(Path(__file__).with_name("engine").glob("*.py"))
    return f"_{zlib.crc32(b''.join(file.read_bytes() for file in files)):x}"
