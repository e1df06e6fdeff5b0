"""plsframe evaluate: set a model's predictions against reference values."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from plsframe.cli.data import Reading, reading_options, role_options
from plsframe.cli.predict import batches, level_option
from plsframe.cli.printing import json_option, naming_samples, note, print_json
from plsframe.errors import InputError

if TYPE_CHECKING:
    from plsframe.evaluation import Evaluation
    from plsframe.files import Roles
    from plsframe.model import Model

# The printed name of each of the regression figures; its JSON key is the same in lower case.
_FIGURES = {
    "RMSEP": "rmse",
    "bias": "bias",
    "SEP": "sep",
    "slope": "slope",
    "R": "r",
    "R2": "r2",
    "RPD": "rpd",
    "SSE": "sse",
    "coverage": "coverage",
}


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("data")
@click.option("--report", metavar="FILE.html", help="Write a report to this file.")
@level_option
@role_options("responses", "id", "exclude", "reference", "join", "missing")
@reading_options
@json_option
def evaluate(
    model_file: str,
    data: str,
    report: str | None,
    level: float,
    roles: "Roles",
    reading: Reading,
    as_json: bool,
) -> None:
    """Give a model's errors on a test set.

    The reference values are in the columns named as the model's responses, or in those of -y.
    """
    from plsframe import summary
    from plsframe.columns import counted, listing
    from plsframe.files.model_file import read_model
    from plsframe.files.output import check_outputs

    check_outputs([report], [model_file, data, roles.reference])  # type: ignore[list-item]
    if report:
        from plsframe.report import check_name, write_evaluation

        check_name(report)
    model = read_model(model_file)
    found = _evaluation(model, data, reading, roles, level)
    if report:
        write_evaluation(model, found, report)
        note(f"Wrote the report to {report}.")

    flagged = found.ids[found.diagnosis.flagged].tolist() if found.diagnosis else None
    result = {"n_samples": len(found.ids), "n_components": model.n_components, "flagged": flagged}
    lines = [f"{summary.title(model)}, on {counted(len(found.ids), 'sample')}", ""]
    if model.names.classes is not None:
        result |= {"classes": model.targets, **vars(found.class_figures)}
        lines += summary.class_lines(found.class_figures, model.targets)
    else:
        known = vars(found.figures)
        figures = {name: known[key] for name, key in _FIGURES.items() if known[key] is not None}
        for name, values in figures.items():
            result[name.lower()] = dict(zip(model.targets, values, strict=True))
        rows = zip(model.targets, *(values.tolist() for values in figures.values()), strict=True)
        lines += summary.table(["response", *figures], list(rows))
    if flagged:
        lines += ["", f"Outside what the model has seen: {listing(flagged, limit=12)}"]
    if as_json:
        print_json(result)
    else:
        click.echo("\n".join(lines))


def _evaluation(
    model: "Model", source: str, reading: Reading, roles: "Roles", level: float
) -> "Evaluation":
    import numpy as np

    from plsframe.evaluation import Evaluation, Predictions, measure, observed_classes

    responses = roles.responses or model.names.responses
    if not responses:
        raise InputError("The model's responses have no names: give their columns with -y.")
    roles = replace(roles, responses=responses, classify=model.names.classes is not None)
    notes: list[str] = []
    parts = []
    for batch in batches(model, source, reading, roles, notes):
        with naming_samples(source, batch.ids):
            Y = batch.Y if batch.labels is None else observed_classes(model, batch.labels)
            if Y is None or Y.shape[1] != len(model.targets):
                raise InputError(f"Give -y once for each of {', '.join(model.targets)}, in order.")
            parts.append((batch.ids, measure(model, batch.X), Y))
    note(*notes)
    ids, values, observed = map(np.concatenate, zip(*parts, strict=True))
    found = Predictions.of(model, ids, values, level)
    return Evaluation(**vars(found), observed=observed, level=level, source=Path(source).name)
