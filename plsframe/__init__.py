"""Partial least squares regression: fast, careful and extensible.

Names are imported on first use, so that the command line pays only for what it runs.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {"read_table": "files"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'plsframe' has no attribute {name!r}")
    return getattr(import_module(f"plsframe.{_HOMES[name]}"), name)
