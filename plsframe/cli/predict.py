"""plsframe predict: apply a saved model. It needs neither Numba nor scikit-learn."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

from plsframe.cli.data import Reading, reading_options, role_options, scan
from plsframe.cli.printing import json_option, naming_samples, note, print_json
from plsframe.errors import InputError

if TYPE_CHECKING:
    from plsframe.evaluation import Predictions
    from plsframe.files import Dataset, Roles
    from plsframe.model import Model

level_option = click.option(
    "--level",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.95,
    metavar="SHARE",
    help="Of the intervals and limits. [default: 0.95]",
)


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("data")
@click.option("-o", "--output", metavar="FILE", help="Write the CSV to this file.")
@level_option
@role_options("id", "missing")
@reading_options
@json_option
def predict(
    model_file: str,
    data: str,
    output: str | None,
    level: float,
    roles: "Roles",
    reading: Reading,
    as_json: bool,
) -> None:
    """Predict new samples, with intervals and flags.

    Writes CSV: the id, each response, its interval, T2, Q, and whether the sample is flagged as
    lying outside what the model has seen. Columns are matched by name or axis value.
    """
    from plsframe.columns import counted
    from plsframe.evaluation import Predictions, measure
    from plsframe.files.model_file import read_model
    from plsframe.files.output import check_outputs, write_csv, write_records

    check_outputs([output], [model_file, data])
    model = read_model(model_file, per_row=False)
    notes: list[str] = []
    counts = {"n_samples": 0, "n_flagged": 0}

    def tables() -> Iterator[dict[str, Any]]:
        for batch in batches(model, data, reading, roles, notes):
            with naming_samples(data, batch.ids):
                found = Predictions.of(model, batch.ids, measure(model, batch.X), level)
            counts["n_samples"] += len(batch.ids)
            counts["n_flagged"] += int(found.diagnosis.flagged.sum()) if found.diagnosis else 0
            yield _columns(model, batch.id_name, found)

    if as_json and output in (None, "-"):
        write_records("-", tables())
    else:
        write_csv(output or "-", tables())
        if as_json:
            print_json(counts | {"output": output})
    if model.limits is None:
        notes.append("The model was not cross-validated, so there are no intervals or flags.")
    if counts["n_flagged"]:
        notes.append(
            f"{counts['n_flagged']:,} of {counted(counts['n_samples'], 'sample')} flagged as "
            f"outside what the model has seen; about {1 - level:.0%} of normal ones are."
        )
    note(*notes)


def batches(
    model: "Model", source: str, reading: Reading, roles: "Roles", notes: list[str]
) -> Iterator["Dataset"]:
    """A file's samples, with X in the model's order. `notes` is filled after the last batch."""
    from plsframe.files import decide, match

    if model.path.accepts_missing and roles.missing == "error":
        roles = replace(roles, missing="nipals")
    elif roles.missing == "nipals" and not model.path.accepts_missing:
        raise InputError("Only a model fitted with --missing nipals can work around gaps.")
    tables = scan(source, reading)
    first = next(tables)
    if model.names.columns:
        plan = match(first, model.names.columns, model.provenance.id_name, roles)
        width, others = model.provenance.width, {plan.id, *plan.y.tolist()}
        numeric = sum(kind == "number" and j not in others for j, kind in enumerate(first.kinds))
        moved = first.header is None and width not in (None, len(first.names))
        if moved and not model.names.spectrum and numeric != len(plan.x):
            raise InputError(
                f"{source} has {len(first.names)} columns and no header, and the model's data had "
                f"{width}. Give the same columns, or only the {len(plan.x)} predictors."
            )
    else:
        plan = decide(first, roles)
        if len(plan.x) != len(model.columns):
            raise InputError(
                f"The model was fitted to {len(model.columns)} columns without names, and "
                f"{source} has {len(plan.x)}. Fit it to a data frame, to match columns by name."
            )
        notes.append("The model's columns have no names, so they are taken by position.")
    return plan.stream(chain([first], tables), notes)


def _columns(model: "Model", id_name: str | None, found: "Predictions") -> dict[str, Any]:
    from plsframe.tables import distinct

    columns: list[tuple[str, Any]] = []
    if model.names.classes is not None:
        response = (model.names.responses or ["class"])[0]
        columns.append((response, model.labels(found.predicted)))
        columns += [(f"score_{c}", found.predicted[:, k]) for k, c in enumerate(model.targets)]
    else:
        columns += [(name, found.predicted[:, k]) for k, name in enumerate(model.targets)]
    if found.margins is not None:
        lower, upper = found.predicted - found.margins, found.predicted + found.margins
        for k, name in enumerate(model.targets):
            columns += [(f"{name}_lower", lower[:, k]), (f"{name}_upper", upper[:, k])]
    if seen := found.diagnosis:
        columns += [("t2", seen.t2), ("q", seen.q), ("flagged", seen.flagged)]
    return distinct([(id_name or "sample", found.ids), *columns])
