"""Tables and model files. Names are imported on first use, since Polars is slow to import."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from plsframe.files.dataset import Dataset, Plan, Tally
    from plsframe.files.reader import join_batches, read_table, scan_table
    from plsframe.files.roles import Roles, decide, match, select
    from plsframe.files.table import Table

__all__ = [
    "Dataset",
    "Plan",
    "Roles",
    "Table",
    "Tally",
    "decide",
    "join_batches",
    "match",
    "read_table",
    "scan_table",
    "select",
]


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in ("table", "reader", "dataset", "roles"):
            module = import_module(f"{__name__}.{home}")
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
