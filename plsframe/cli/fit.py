"""plsframe fit: calibrate."""

from dataclasses import replace
from typing import TYPE_CHECKING

import click

from plsframe.cli.data import ProgressBar, Reading, reading_options, role_options
from plsframe.cli.printing import (
    announcing_compilation,
    json_option,
    naming_samples,
    note,
    print_json,
)
from plsframe.cli.recipe import recipe_options
from plsframe.cli.training import load_training, scheduler_option

if TYPE_CHECKING:
    from plsframe.files import Roles
    from plsframe.recipe import Recipe


@click.command()
@click.argument("data")
@role_options()
@click.option("-o", "--output", metavar="MODEL", help="Save the model to this file.")
@click.option("--report", metavar="FILE.html", help="Write the report to this file.")
@recipe_options()
@click.option(
    "--permutations", type=click.IntRange(1), metavar="N", help="Test Q2 against N shuffles."
)
@click.option(
    "--bootstrap", type=click.IntRange(2), metavar="N", help="Coefficient intervals from N draws."
)
@scheduler_option
@reading_options
@json_option
def fit(
    data: str,
    roles: "Roles",
    recipe: "Recipe",
    reading: Reading,
    output: str | None,
    report: str | None,
    permutations: int | None,
    bootstrap: int | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Fit and cross-validate a model.

    DATA is delimited text (- for standard input), a workbook, Parquet, .npy or .mat.
    """
    from plsframe import calibration, summary
    from plsframe.files.model_file import write_model
    from plsframe.files.output import check_outputs

    if "-" in (output, report):
        raise click.UsageError("The model and the report need file names, not -.")
    check_outputs([output, report], [data, roles.reference])  # type: ignore[list-item]
    if report:
        from plsframe.report import check_name, write_report

        check_name(report)
    loaded = load_training(data, reading, roles, recipe, scheduler)
    training = loaded.training
    note(*loaded.notes)
    with announcing_compilation(), naming_samples(data, training.ids):
        model = calibration.calibrate(training, recipe)
        if permutations:
            with ProgressBar("Permuting") as bar:
                model.permutation = calibration.permutation_test(
                    training, recipe, permutations, bar
                )
        if bootstrap:
            chosen = replace(recipe, n_components=model.n_components, orthogonal=0)
            with ProgressBar("Bootstrapping") as bar:
                model.bootstrap = calibration.bootstrap(training, chosen, bootstrap, progress=bar)
    note(*model.notes)
    model.notes[:0] = loaded.notes
    arguments = click.get_current_context().meta.get("arguments")
    versions = model.provenance.versions
    model.provenance = replace(loaded.provenance, versions=versions, command=arguments)

    if output:
        write_model(model, output)
        note(f"Saved the model to {output}.")
    if report:
        write_report(model, report)
        note(f"Wrote the report to {report}.")
    if as_json:
        print_json(summary.as_json(model))
    else:
        click.echo(summary.summary(model, notes=False))
