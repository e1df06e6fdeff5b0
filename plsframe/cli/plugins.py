"""plsframe plugins: list, check and start plugins."""

import json
from typing import Any

import click

_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group()
def plugins() -> None:
    """List, check and start solvers, deflations, selectors and preprocessors."""


@plugins.command("list")
@_json_option
def list_(as_json: bool) -> None:
    """Show every plugin, with its options, description and origin."""
    import warnings

    from plsframe import registry

    with warnings.catch_warnings(action="ignore"):  # the problems are printed below
        found = {kind: registry.catalogue(kind) for kind in registry.KINDS}
    problems = list(dict.fromkeys(text for each in found.values() for text in each.problems))
    keys = ("name", "options", "description", "origin", "version")
    listing = {
        f"{kind}s": [{key: getattr(entry, key) for key in keys} for entry in each.entries]
        for kind, each in found.items()
    }
    if as_json:
        _echo_json(listing | {"problems": problems})
    else:
        click.echo("\n\n".join(_section(title, rows) for title, rows in listing.items()))
    for problem in problems:
        click.echo(problem, err=True)


def _section(title: str, entries: list[dict[str, Any]]) -> str:
    lines, width = [title.capitalize()], max((len(entry["name"]) for entry in entries), default=0)
    for entry in entries:
        origin = f"{entry['origin']} {entry['version']}".strip()
        lines.append(f"  {entry['name']:{width}}  {entry['description']} [{origin}]")
        if options := ", ".join(f"{key}={value}" for key, value in entry["options"].items()):
            lines.append(f"  {'':{width}}  options: {options}")
    return "\n".join(lines)


def _echo_json(value: Any) -> None:
    from plsframe.summary import plain

    click.echo(json.dumps(plain(value), indent=2, default=str))
