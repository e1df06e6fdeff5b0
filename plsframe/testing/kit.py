"""Runs the checks of a plugin's kind, and gathers what they find."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from plsframe import registry
from plsframe.errors import InputError
from plsframe.registry import Plugin
from plsframe.testing import deflations, models, preprocessors, selectors, solvers
from plsframe.testing.cases import NotApplicable

Check = Callable[[Plugin], None]


@dataclass(frozen=True)
class Outcome:
    """One check. The detail says why it failed, or does not apply."""

    check: str
    status: Literal["passed", "failed", "skipped"]
    detail: str = ""


@dataclass(frozen=True)
class Conformance:
    """Every check of one plugin."""

    kind: str
    name: str
    outcomes: list[Outcome]

    @property
    def failed(self) -> list[str]:
        """The names of the checks that failed."""
        return [outcome.check for outcome in self.outcomes if outcome.status == "failed"]

    def __str__(self) -> str:
        lines = (
            f"  {o.status.upper() if o.status == 'failed' else o.status:7}  {o.check}"
            + (o.detail and f": {o.detail}")
            for o in self.outcomes
        )
        return "\n".join([f"{self.kind} {self.name}", *lines])


CHECKS: dict[str, Mapping[str, Check]] = {
    "solver": solvers.CHECKS,
    "deflation": deflations.CHECKS,
    "selector": selectors.CHECKS,
    "preprocessor": preprocessors.CHECKS,
}


def check(kind: str, plugin: Any) -> Conformance:
    """Put a plugin through the kit. It is given by name, name with options, or instance."""
    if kind not in CHECKS:
        raise InputError(f"the kind must be one of {', '.join(CHECKS)}, not {kind!r}")
    subject = registry.resolve(kind, plugin)
    checks = {**CHECKS[kind], "options": models.options, "saving": models.saving}
    return Conformance(kind, subject.spec, [_run(*item, subject) for item in checks.items()])


def assert_conforms(kind: str, plugin: Any) -> None:
    """Raise an AssertionError that lists the outcomes, if any check fails."""
    __tracebackhide__ = True
    if (found := check(kind, plugin)).failed:
        raise AssertionError(str(found))


def _run(name: str, function: Check, plugin: Plugin) -> Outcome:
    try:
        function(plugin)
    except NotApplicable as reason:
        return Outcome(name, "skipped", str(reason))
    except Exception as error:
        what = "" if isinstance(error, AssertionError) else f"{type(error).__name__}: "
        where = "".join(f" ({note})" for note in getattr(error, "__notes__", ()))
        return Outcome(name, "failed", f"{what}{error}{where}")
    return Outcome(name, "passed")
