"""The registration hooks. Each returns ``{name: factory}``.

A factory is called with the user's options as keywords, and returns an object that follows the
matching protocol in `plsframe.protocols`. It is usually a frozen dataclass.
"""

from collections.abc import Callable, Mapping
from typing import Any

import pluggy

hookspec = pluggy.HookspecMarker("plsframe")
hookimpl = pluggy.HookimplMarker("plsframe")

Factories = Mapping[str, Callable[..., Any]]


@hookspec
def plsframe_solvers() -> Factories:
    """Offer solvers: `Solver`, `BatchSolver` or `WholeFitSolver`."""
    raise NotImplementedError


@hookspec
def plsframe_deflations() -> Factories:
    """Offer deflations: `Deflation`."""
    raise NotImplementedError


@hookspec
def plsframe_selectors() -> Factories:
    """Offer rules that choose the number of components: `Selector`."""
    raise NotImplementedError


@hookspec
def plsframe_preprocessors() -> Factories:
    """Offer preprocessing steps: `Preprocessor`."""
    raise NotImplementedError
