"""Finds plugins, and turns a name with options, such as ``"sparse:keep=20"``, into an object."""

import difflib
import inspect
import json
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache, lru_cache
from importlib.metadata import EntryPoint, entry_points
from types import SimpleNamespace
from typing import Any

import pluggy

from plsframe import hookspecs
from plsframe.errors import InputError, PluginError

KINDS = ("solver", "deflation", "selector", "preprocessor")


@dataclass(frozen=True)
class Entry:
    """A factory that a plugin offers under a name."""

    kind: str
    name: str
    factory: Callable[..., Any]
    origin: str  # the distribution that holds it, or the script that registered it
    version: str = ""

    @property
    def description(self) -> str:
        return _first_line(self.factory)

    @property
    def options(self) -> dict[str, Any]:
        """Each option's default; None where it has none."""
        parameters = inspect.signature(self.factory).parameters.values()
        return {p.name: None if p.default is p.empty else p.default for p in parameters}


@dataclass(frozen=True)
class Plugin:
    """A solver, deflation, selector or preprocessor, with its options set."""

    kind: str
    name: str
    instance: Any
    options: dict[str, Any] = field(default_factory=dict)
    origin: str = ""
    version: str = ""

    @property
    def spec(self) -> str:
        """The spelling that makes this plugin again."""
        options = ",".join(f"{key}={value}" for key, value in self.options.items())
        return f"{self.name}:{options}" if options else self.name

    @property
    def description(self) -> str:
        return _first_line(self.instance)

    def fault(self, problem: str | Exception) -> Exception:
        """The error to raise for something this plugin did. An InputError is its own refusal."""
        if isinstance(problem, InputError):
            return InputError(f"{self.kind} '{self.name}': {problem}")
        if isinstance(problem, Exception):
            problem = f"raised {type(problem).__name__}: {problem}"
        return PluginError(f"the {self.kind} '{self.name}' {problem}")


@dataclass(frozen=True)
class Catalogue:
    """Everything on offer of one kind, and what went wrong in finding it."""

    entries: list[Entry]
    problems: list[str]


_registered: dict[tuple[str, str], Entry] = {}
_lock = threading.RLock()


def register(plugin: object = None, /, **offers: hookspecs.Factories) -> None:
    """Add plugins from a script or a notebook. Registering a name again replaces it.

    Give factories by kind, ``register(solvers={"soft": SoftThreshold})``, or else a function
    marked with `hookimpl`, or a module or object that has such functions.
    """
    if inspect.isfunction(plugin):
        plugin = SimpleNamespace(**{plugin.__name__: plugin})
    if unknown := set(offers) - {f"{kind}s" for kind in KINDS}:
        raise InputError(f"register takes {', '.join(k + 's' for k in KINDS)}, not {unknown}")
    found = {
        (kind, name): Entry(kind, name, factory, getattr(factory, "__module__", "script"))
        for kind in KINDS
        for name, factory in {**_offers(plugin, kind), **offers.get(f"{kind}s", {})}.items()
    }
    if not found:
        raise InputError('nothing to register: try register(solvers={"name": Factory})')
    with _lock:
        _registered.update(found)
        _from_spec.cache_clear()


def catalogue(kind: str) -> Catalogue:
    """The installed and registered plugins of a kind. A broken package is skipped."""
    with _lock:
        installed = [_installed(point, kind) for point in _entry_points()]
        registered = [entry for entry in _registered.values() if entry.kind == kind]
    entries = [entry for found in installed for entry in found.entries]
    known = {(entry.name, entry.factory) for entry in entries}
    entries += [entry for entry in registered if (entry.name, entry.factory) not in known]
    return Catalogue(entries, [problem for found in installed for problem in found.problems])


def find(kind: str, name: str, origin: str | None = None) -> Entry:
    """The one entry of that name. With `origin`, that package is tried alone first."""
    for point in _entry_points():
        if point.dist and point.dist.name == origin:
            for entry in _installed(point, kind).entries:
                if entry.name == name:
                    return entry
    found = catalogue(kind)
    matches = [entry for entry in found.entries if entry.name.lower() == name.lower()]
    if len(matches) > 1:
        rivals = " and ".join(entry.origin for entry in matches)
        raise PluginError(f"the {kind} name '{name}' is claimed by both {rivals}: remove one")
    if not matches:
        names = sorted({entry.name for entry in found.entries})
        near = difflib.get_close_matches(name, names, 1)
        hint = f" Did you mean '{near[0]}'?" if near else ""
        hint += f" It came from {origin}: install or register that." if origin else ""
        problems = "".join(f" {problem}." for problem in found.problems)
        raise InputError(f"no {kind} is named '{name}'.{hint} Known: {', '.join(names)}.{problems}")
    return matches[0]


def resolve(kind: str, choice: Any) -> Plugin:
    """Make a plugin from a name, a name with options, or an instance."""
    if isinstance(choice, str):
        return _from_spec(kind, choice)
    if isinstance(choice, Plugin):
        return choice
    if isinstance(choice, type) or not (callable(choice) or hasattr(choice, "fit")):
        raise InputError(f"a {kind} must be a name or an instance, not {choice!r}")
    unlisted = Entry(kind, getattr(choice, "__name__", type(choice).__name__), type(choice), "")
    listed = (entry for entry in catalogue(kind).entries if entry.factory is type(choice))
    return _describe(next(listed, unlisted), choice, {})


def build(entry: Entry, options: dict[str, Any]) -> Plugin:
    """Call an entry's factory with options."""
    if unknown := [key for key in options if key not in entry.options]:
        known = ", ".join(entry.options) or "none"
        raise InputError(
            f"the {entry.kind} '{entry.name}' has no option '{unknown[0]}' (options: {known})"
        )
    try:
        return _describe(entry, entry.factory(**options), options)
    except (TypeError, ValueError) as error:
        raise InputError(f"{entry.kind} '{entry.name}': {error}") from error
    except Exception as error:
        raise Plugin(entry.kind, entry.name, None).fault(error) from error


@lru_cache(maxsize=256)
def _from_spec(kind: str, spec: str) -> Plugin:
    name, _, text = spec.partition(":")
    entry = find(kind, name.strip())
    options = {}
    for item in filter(str.strip, text.split(",")):
        key, equals, value = (part.strip() for part in item.partition("="))
        if not equals:
            raise InputError(f"write options as name:key=value,key=value, not '{spec}'")
        options[key] = _parse(value, entry.options.get(key), f"option {key} of '{entry.name}'")
    return build(entry, options)


def _parse(text: str, default: Any, what: str) -> Any:
    """Read an option's value, which must be of the same sort as its default."""
    if isinstance(default, str):
        return text
    try:
        value = json.loads(text.lower().replace("none", "null"))
    except ValueError:
        try:
            value = float(text)
        except ValueError:
            value = text
    sorts = {bool: "true or false", int: "a whole number", float: "a number"}
    allowed = (int, float) if type(default) is float else (type(default),)
    if type(default) in sorts and type(value) not in allowed:
        raise InputError(f"{what} must be {sorts[type(default)]}, not '{text}'")
    return value


def _describe(entry: Entry, instance: Any, options: dict[str, Any]) -> Plugin:
    if is_dataclass(instance):
        options = {f.name: getattr(instance, f.name) for f in fields(instance) if f.init}
    return Plugin(entry.kind, entry.name, instance, options, entry.origin, entry.version)


def _first_line(documented: object) -> str:
    return (inspect.getdoc(documented) or "").partition("\n")[0]


def _offers(plugin: object, kind: str) -> hookspecs.Factories:
    """Ask one plugin alone, so that its failure or its names hide no other's."""
    if plugin is None:
        return {}
    manager = pluggy.PluginManager("plsframe")
    manager.add_hookspecs(hookspecs)
    manager.register(plugin)
    manager.check_pending()
    results = getattr(manager.hook, f"plsframe_{kind}s")()
    return {name: factory for result in results for name, factory in result.items()}


@cache
def _entry_points() -> tuple[EntryPoint, ...]:
    return tuple(entry_points(group="plsframe"))


@cache
def _installed(point: EntryPoint, kind: str) -> Catalogue:
    origin, version = (point.dist.name, point.dist.version) if point.dist else (point.name, "")
    try:
        offers = _offers(point.load(), kind)
    except (Exception, SystemExit) as error:
        problem = f"Skipped the plugin {origin} ({point.value}): {type(error).__name__}: {error}"
        warnings.warn(problem, stacklevel=1)
        return Catalogue([], [problem])
    return Catalogue([Entry(kind, *offer, origin, version) for offer in offers.items()], [])
