"""A chain of preprocessing steps, with the state that replays it on new rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from plsframe import registry
from plsframe.columns import axis_of, segments
from plsframe.errors import BadRow
from plsframe.protocols import Array


@dataclass(frozen=True)
class Step:
    """A preprocessor, and what it has prepared and learnt."""

    plugin: registry.Plugin
    state: dict[str, Array] = field(default_factory=dict)

    @property
    def learns(self) -> bool:
        return hasattr(self.plugin.instance, "fit")

    def __call__(self, X: Array) -> Array:
        result = self._run(lambda: np.asarray(self.plugin.instance(X, **self.state), dtype=float))
        if result.shape != X.shape:
            raise self.plugin.fault(f"returned shape {result.shape}, not {X.shape}")
        if not np.isfinite(result.sum()):
            spoilt = (~np.isfinite(result) & ~np.isnan(X)).any(axis=1)
            if spoilt.any():
                row = int(spoilt.argmax())
                cause = "missing or infinite values" if not np.isfinite(X[row]).all() else "it"
                name = self.plugin.name
                raise BadRow(row, f"the preprocessor '{name}' gives NaN or infinity on {cause}")
        return result

    def updated(self, method: str, *arguments: Any) -> "Step":
        """Add the state that the plugin's `prepare` or `fit` gives, if it has that method."""
        if not hasattr(self.plugin.instance, method):
            return self
        state = self._run(getattr(self.plugin.instance, method), *arguments)
        if not isinstance(state, dict):
            raise self.plugin.fault(f"must return a dict of arrays from {method}")
        return replace(self, state=self.state | {k: np.asarray(v) for k, v in state.items()})

    def _run(self, function: Any, *arguments: Any) -> Any:
        try:
            with np.errstate(all="ignore"):
                return function(*arguments)
        except Exception as error:
            raise self.plugin.fault(error) from error


Steps = tuple[Step, ...]


def plugins(choices: Any) -> list[registry.Plugin]:
    """From a step or a list of them. Text may chain several: "snv+detrend"."""
    if not isinstance(choices, list | tuple):
        return plugins([] if choices is None else [choices])
    return [
        registry.resolve("preprocessor", step)
        for choice in choices
        for step in (
            re.split(r"\+(?=\s*[A-Za-z])", choice) if isinstance(choice, str) else [choice]
        )
        if step != "none"
    ]


def prepare(choices: Any, columns: Sequence[str] | None, p: int) -> tuple[Steps, Steps]:
    """Split the chosen steps: those that can run once, and those from the first that learns."""
    axis = axis_of(columns) if columns is not None else None
    axis = np.arange(p, dtype=float) if axis is None else axis
    steps = tuple(
        Step(plugin).updated("prepare", axis, segments(axis)) for plugin in plugins(choices)
    )
    first = next((i for i, step in enumerate(steps) if step.learns), len(steps))
    return steps[:first], steps[first:]


def learn(steps: Steps, X: Array, weights: Array) -> tuple[Steps, Array]:
    """Fit the steps in turn to training rows. Returns them, and the rows transformed."""
    learnt = []
    for step in steps:
        learnt.append(step.updated("fit", X, weights))
        X = learnt[-1](X)
    return tuple(learnt), X


def apply(steps: Steps, X: Array) -> Array:
    """Replay the steps."""
    for step in steps:
        X = step(np.asarray(X, dtype=float))
    return X
