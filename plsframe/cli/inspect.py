"""plsframe inspect: show how a file is understood."""

import json
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any

import click

from plsframe.cli.data import Reading, reading_options, role_options, scan

if TYPE_CHECKING:
    from plsframe.files import Plan, Roles, Table

_LISTED = 12


@click.command()
@click.argument("data")
@role_options()
@reading_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def inspect(data: str, roles: "Roles", reading: Reading, as_json: bool) -> None:
    """Show how a file is understood: its columns, their roles, and the rows that count.

    Takes the options of fit that choose the data. Missing predictors are counted, not refused.
    """
    report = _survey(data, roles, reading)
    click.echo(json.dumps(report, indent=2) if as_json else _describe(report))


def _survey(source: str, roles: "Roles", reading: Reading) -> dict[str, Any]:
    from collections import Counter
    from dataclasses import replace

    import numpy as np

    from plsframe.files import decide

    tables = scan(source, reading)
    first = next(tables)
    report: dict[str, Any] = {"source": first.source, "format": first.format}
    if roles.missing == "error":
        roles = replace(roles, missing="nipals")
    plan = decide(first, roles)
    notes: list[str] = []
    classes: Counter[str] = Counter()
    hashes, holes = [], np.zeros(len(plan.x), dtype=int)
    for batch in plan.stream(chain([first], tables), notes):
        holes += np.isnan(batch.X).sum(0)
        hashes.append(np.fromiter(map(hash, batch.ids.tolist()), dtype=np.int64))
        classes.update([] if batch.labels is None else batch.labels.tolist())
    ids = np.concatenate(hashes)
    return report | {
        "n_samples": len(ids),
        "n_distinct_ids": len(np.unique(ids)),
        "n_features": len(plan.x),
        "spectrum": plan.spectrum,
        "id": plan.id_name,
        "responses": plan.responses,
        "classes": dict(sorted(classes.items())),
        "missing": {name: int(n) for name, n in zip(plan.columns, holes, strict=True) if n},
        "columns": _columns(first, plan),
        "notes": notes,
    }


def _columns(table: "Table", plan: "Plan") -> list[dict[str, str]]:
    roles: dict[int | None, str] = dict.fromkeys(plan.x.tolist(), "predictor")
    if not plan.groups_in_reference:
        roles[plan.groups] = "groups"
    roles[plan.id] = "id"
    if plan.reference is None:
        roles |= dict.fromkeys(plan.y.tolist(), "response")
    return [
        {"name": name, "kind": kind, "role": roles.get(j, "not used")}
        for j, (name, kind) in enumerate(zip(table.names, table.kinds, strict=True))
    ]


def _describe(report: dict[str, Any]) -> str:
    from plsframe.columns import listing

    rows = [("Column", "Holds", "Role")]
    for (kind, role), group in groupby(report["columns"], key=lambda c: (c["kind"], c["role"])):
        names = [column["name"] for column in group]
        if len(names) > _LISTED:
            names = [f"{names[0]} .. {names[-1]} ({len(names):,} columns)"]
        rows += [(name, kind, role) for name in names]
    width = max(len(name) for name, _, _ in rows)
    lines = [
        f"{report['source']}: {report['format']}",
        f"Samples: {report['n_samples']:,}   Predictors: {report['n_features']:,}",
        "",
        *(f"{name:{width}}  {kind:10}  {role}" for name, kind, role in rows),
        "",
        *report["notes"],
    ]
    if report["n_distinct_ids"] < report["n_samples"]:
        lines.append(
            f"Ids repeat: the rows are replicates of {report['n_distinct_ids']:,} samples."
        )
    for title, key in (("Classes", "classes"), ("Missing predictor values", "missing")):
        if counts := [f"{name} ({n:,})" for name, n in report[key].items()]:
            lines.append(f"{title}: {listing(counts, limit=_LISTED)}.")
    return "\n".join(lines)
