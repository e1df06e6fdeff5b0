"""plsframe plugins: list, check and start plugins."""

from typing import TYPE_CHECKING, Any

import click

from plsframe.cli.printing import json_option, note, print_json

if TYPE_CHECKING:
    from plsframe.registry import Entry

# As registry.KINDS, which is too slow to import for --help.
_KINDS = click.Choice(["solver", "deflation", "selector", "preprocessor"])


@click.group()
def plugins() -> None:
    """List, check and start solvers, deflations, selectors and preprocessors."""


@plugins.command("list")
@json_option
def list_(as_json: bool) -> None:
    """Show every plugin, with its options, description and origin."""
    import warnings

    from plsframe import registry

    with warnings.catch_warnings(action="ignore"):  # the problems are printed below
        found = {kind: registry.catalogue(kind) for kind in registry.KINDS}
    problems = list(dict.fromkeys(text for each in found.values() for text in each.problems))
    problems += [str(clash) for each in found.values() for clash in each.clashes()]
    listing = {f"{kind}s": list(map(_row, each.entries)) for kind, each in found.items()}
    if as_json:
        print_json(listing | {"problems": problems})
    else:
        click.echo("\n\n".join(_section(title, rows) for title, rows in listing.items()))
    note(*problems)


@plugins.command()
@click.argument("name")
@click.option("--kind", type=_KINDS, help="Check only this kind, where several share the name.")
@json_option
def check(name: str, kind: str | None, as_json: bool) -> None:
    """Put a plugin through the conformance kit, then time it beside the default.

    NAME may have options, as in sparse:keep=20. The exit status is 1 if a check fails.
    """
    from plsframe import registry, testing

    results = []
    for each in [kind] if kind else registry.kinds_of(name):
        found = testing.check(each, name)
        speed = [] if found.failed else testing.time_against_builtin(each, name)
        results.append(vars(found) | {"passed": not found.failed, "speed": speed})
        if not as_json:
            verdict = f"Failed: {', '.join(found.failed)}." if found.failed else "It conforms."
            click.echo("\n".join([str(found), *(f"  timed    {job}" for job in speed), verdict]))
    passed = all(result["passed"] for result in results)
    if as_json:
        print_json({"passed": passed, "plugins": results})
    if not passed:
        raise SystemExit(1)


@plugins.command()
@click.argument("name")
@click.option("--kind", type=_KINDS, default="solver", show_default=True, help="What to write.")
@click.option(
    "--directory",
    type=click.Path(exists=True, file_okay=False),
    default=".",
    help="Where to put the package's folder.",
)
@json_option
def new(name: str, kind: str, directory: str, as_json: bool) -> None:
    """Write the package plsframe-NAME, with a working plugin and its tests."""
    import shlex
    from pathlib import Path

    from plsframe.testing.scaffold import write_package

    folder = write_package(name, kind, Path(directory))
    written = sorted(str(path) for path in folder.rglob("*") if path.is_file())
    if as_json:
        print_json({"name": name, "kind": kind, "path": str(folder), "files": written})
        return
    install = f"pip install -e {shlex.quote(str(folder.resolve()))}"
    click.echo("\n  ".join(["Wrote:", *written]))
    click.echo("\n  ".join(["Next:", install, f"plsframe plugins check {name}"]))


def _row(entry: "Entry") -> dict[str, Any]:
    options = {
        key: value if isinstance(value, str | int | float | None) else repr(value)
        for key, value in entry.options.items()
    }
    words = {key: getattr(entry, key) for key in ("name", "description", "origin", "version")}
    return words | {"options": options}


def _section(title: str, entries: list[dict[str, Any]]) -> str:
    lines, width = [title.capitalize()], max((len(entry["name"]) for entry in entries), default=0)
    for entry in entries:
        origin = f"{entry['origin']} {entry['version']}".strip()
        lines.append(f"  {entry['name']:{width}}  {entry['description']} [{origin}]")
        if options := ", ".join(f"{key}={value}" for key, value in entry["options"].items()):
            lines.append(f"  {'':{width}}  options: {options}")
    return "\n".join(lines)
