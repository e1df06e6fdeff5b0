"""Partial least squares regression: fast, careful and extensible.

Names are imported on first use, so that the command line pays only for what it runs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_HOMES = {
    "estimators.regressor": ["PLS"],
    "estimators.classifier": ["PLSDA"],
    "estimators.functions": ["bootstrap", "compare", "cross_validate", "load", "permutation_test"],
    "files": ["read_table"],
    "errors": ["InputError", "PLSFrameError", "PluginError"],
    "compiling": ["jit"],
    "engine.grams": ["gram"],
    "hookspecs": ["hookimpl"],
    "protocols": ["Array", "BatchSolver", "Components", "Evidence", "Progress", "YSide"],
    "registry": ["register"],
}
__all__ = [
    "PLS",
    "PLSDA",
    "Array",
    "BatchSolver",
    "Components",
    "Evidence",
    "InputError",
    "PLSFrameError",
    "PluginError",
    "Progress",
    "YSide",
    "bootstrap",
    "compare",
    "cross_validate",
    "gram",
    "hookimpl",
    "jit",
    "load",
    "permutation_test",
    "read_table",
    "register",
]

if TYPE_CHECKING:
    from plsframe.compiling import jit
    from plsframe.engine.grams import gram
    from plsframe.errors import InputError, PLSFrameError, PluginError
    from plsframe.estimators.classifier import PLSDA
    from plsframe.estimators.functions import (
        bootstrap,
        compare,
        cross_validate,
        load,
        permutation_test,
    )
    from plsframe.estimators.regressor import PLS
    from plsframe.files import read_table
    from plsframe.hookspecs import hookimpl
    from plsframe.protocols import Array, BatchSolver, Components, Evidence, Progress, YSide
    from plsframe.registry import register
else:

    def __getattr__(name: str) -> Any:
        for module, names in _HOMES.items():
            if name in names:
                globals()[name] = value = getattr(import_module(f"plsframe.{module}"), name)
                return value
        raise AttributeError(f"module 'plsframe' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
