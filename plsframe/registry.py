"""Finds plugins, and turns a name with options, such as ``"sparse:keep=20"``, into an object."""

import ast
import difflib
import inspect
import re
import threading
import warnings
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from functools import cache, cached_property, lru_cache
from importlib.metadata import EntryPoint, entry_points
from types import SimpleNamespace
from typing import Any

import pluggy

from plsframe import hookspecs
from plsframe.errors import InputError, PluginError

KINDS = ("solver", "deflation", "selector", "preprocessor")
NAME = re.compile(r"\w[\w.+-]*")  # a colon or a comma would start its options
_WORDS = {"true": True, "false": False, "none": None, "null": None}


@dataclass(frozen=True)
class Entry:
    """A factory that a plugin offers under a name."""

    kind: str
    name: str
    factory: Callable[..., Any]
    origin: str  # the distribution that holds it, or the script that registered it
    version: str = ""

    @property
    def key(self) -> tuple[str, str]:
        return self.kind, self.name.lower()

    @property
    def description(self) -> str:
        return _first_line(self.factory)

    @property
    def options(self) -> dict[str, Any]:
        """Each option's default; None where it has none."""
        defaults = {p.name: None if p.default is p.empty else p.default for p in self.parameters}
        for each in fields(self.factory) if is_dataclass(self.factory) else ():
            if each.init and each.default_factory is not MISSING:
                defaults[each.name] = each.default_factory()
        return defaults

    @property
    def parameters(self) -> list[inspect.Parameter]:
        parameters = inspect.signature(self.factory).parameters.values()
        return [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


@dataclass(frozen=True)
class Plugin:
    """A solver, deflation, selector or preprocessor, with its options set."""

    kind: str
    name: str
    instance: Any
    options: dict[str, Any] = field(default_factory=dict)
    origin: str = ""
    version: str = ""

    @cached_property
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

    def named(self, name: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.name.lower() == name.lower()]

    def clashes(self) -> list[PluginError]:
        """The error that each name with several claims would raise."""
        claims = map(self.named, dict.fromkeys(entry.name.lower() for entry in self.entries))
        return [_clash(rivals) for rivals in claims if len(rivals) > 1]


_registered: dict[tuple[str, str], Entry] = {}
_lock = threading.RLock()


def register(plugin: object = None, /, **offers: hookspecs.Factories) -> None:
    """Add plugins from a script or a notebook. A module may register its names again.

    Give factories by kind, ``register(solvers={"soft": SoftThreshold})``, or else a function
    marked with `hookimpl`, or a module or object that has such functions.
    """
    if inspect.isfunction(plugin):
        plugin = SimpleNamespace(**{plugin.__name__: plugin})
    if unknown := set(offers) - {f"{kind}s" for kind in KINDS}:
        raise InputError(f"register takes {', '.join(k + 's' for k in KINDS)}, not {unknown}")
    try:
        found = [
            Entry(kind, name, factory, getattr(factory, "__module__", None) or "script")
            for kind in KINDS
            for name, factory in (
                _offers(plugin, kind) | _named(offers.get(f"{kind}s", {}))
            ).items()
        ]
    except (TypeError, pluggy.PluginValidationError) as error:
        raise InputError(f"cannot register that: {error}") from error
    if not found:
        raise InputError('nothing to register: try register(solvers={"name": Factory})')
    with _lock:
        for entry in found:
            earlier = _registered.get(entry.key)
            for rival in catalogue(entry.kind).named(entry.name):
                again = rival is earlier and rival.origin == entry.origin
                if not again and rival.factory is not entry.factory:
                    raise _clash([rival, entry], "choose another")
        _registered.update({entry.key: entry for entry in found})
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
    matches = found.named(name)
    if len(matches) > 1:
        raise _clash(matches)
    if not matches:
        raise _unknown(kind, name, found, origin)
    return matches[0]


def kinds_of(spec: str) -> list[str]:
    """The kinds that have a plugin of this name."""
    name, each = spec.partition(":")[0].strip(), [catalogue(kind) for kind in KINDS]
    everything = Catalogue(
        [entry for found in each for entry in found.entries],
        [problem for found in each for problem in found.problems],
    )
    if not (matches := everything.named(name)):
        raise _unknown("plugin", name, everything)
    return list(dict.fromkeys(entry.kind for entry in matches))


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
    if needed := [p for p in entry.parameters if p.default is p.empty and p.name not in options]:
        raise InputError(
            f"the {entry.kind} '{entry.name}' needs the option '{needed[0].name}': "
            f"write {entry.name}:{needed[0].name}=..."
            + f" If this function is the {entry.kind} itself, register `lambda: function`."
            * inspect.isfunction(entry.factory)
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
    for item in filter(str.strip, re.split(r",(?![^(\[]*[)\]])", text)):
        key, equals, value = (part.strip() for part in item.partition("="))
        if not equals:
            raise InputError(f"write options as name:key=value,key=value, not '{spec}'")
        real = any(p.name == key and p.annotation in (float, "float") for p in entry.parameters)
        like = 0.0 if real else entry.options.get(key)
        options[key] = _parse(value, like, f"option {key} of '{entry.name}'")
    return build(entry, options)


def _parse(text: str, default: Any, what: str) -> Any:
    """Read an option's value, which must be of the same sort as its default."""
    if isinstance(default, str):
        return text
    try:
        value = _WORDS[text.lower()] if text.lower() in _WORDS else ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        value = float(text) if text.lstrip("+-") == "inf" else text
    sorts = {bool: "true or false", int: "a whole number", float: "a number"}
    allowed = (int, float) if type(default) is float else (type(default),)
    if type(default) in sorts and type(value) not in allowed:
        raise InputError(f"{what} must be {sorts[type(default)]}, not '{text}'")
    return value


def _describe(entry: Entry, instance: Any, options: dict[str, Any]) -> Plugin:
    if is_dataclass(instance):
        options = {f.name: getattr(instance, f.name) for f in fields(instance) if f.init}
    return Plugin(entry.kind, entry.name, instance, options, entry.origin, entry.version)


def _unknown(kind: str, name: str, found: Catalogue, origin: str | None = None) -> InputError:
    names = sorted({entry.name for entry in found.entries})
    near = difflib.get_close_matches(name, names, 1)
    hint = f" Did you mean '{near[0]}'?" if near else ""
    hint += f" It came from {origin}: install or register that." if origin else ""
    problems = "".join(f" {problem}." for problem in dict.fromkeys(found.problems))
    return InputError(f"no {kind} is named '{name}'.{hint} Known: {', '.join(names)}.{problems}")


def _clash(rivals: list[Entry], remedy: str = "uninstall one") -> PluginError:
    kind, name, origins = rivals[0].kind, rivals[0].name, " and ".join(e.origin for e in rivals)
    return PluginError(f"the {kind} name '{name}' is claimed by both {origins}: {remedy}")


def _first_line(documented: object) -> str:
    return (inspect.getdoc(documented) or "").partition("\n")[0]


def _offers(plugin: object, kind: str) -> dict[str, Any]:
    """Ask one plugin alone, so that its failure or its names hide no other's."""
    if plugin is None:
        return {}
    manager = pluggy.PluginManager("plsframe")
    manager.add_hookspecs(hookspecs)
    manager.register(plugin)
    manager.check_pending()
    results = getattr(manager.hook, f"plsframe_{kind}s")()
    return {name: factory for result in results for name, factory in _named(result).items()}


def _named(offers: object) -> dict[str, Any]:
    """Hold what is offered to the form {name: factory}, before anything relies on it."""
    if not isinstance(offers, Mapping):
        raise TypeError(f"plugins are offered as {{name: factory}}, not as {offers!r}")
    for name, factory in offers.items():
        if not isinstance(name, str) or not NAME.fullmatch(name):
            raise TypeError(f"{name!r} is no name: use letters, digits and hyphens")
        instance = is_dataclass(factory) and not isinstance(factory, type)
        if instance or not callable(factory):
            raise TypeError(f"'{name}' must stand for a class or a factory, not for {factory!r}")
        inspect.signature(factory)  # its options must be readable
    return dict(offers)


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
