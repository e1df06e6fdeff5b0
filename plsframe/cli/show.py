"""plsframe show: describe a saved model."""

import click

from plsframe.cli.printing import json_option, note, print_json


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.option("--equation", is_flag=True, help="Print the equation too.")
@click.option("--report", metavar="FILE.html", help="Write the report to this file.")
@json_option
def show(model_file: str, equation: bool, report: str | None, as_json: bool) -> None:
    """Describe a saved model, and where it came from."""
    import shlex

    from plsframe import summary
    from plsframe.files.model_file import read_model
    from plsframe.files.output import check_outputs

    check_outputs([report], [model_file])
    model = read_model(model_file)
    if report:
        from plsframe.report import write_report

        write_report(model, report)
        note(f"Wrote the report to {report}.")
    if as_json:
        extra = {"equation": summary.equation(model)} if equation else {}
        print_json(summary.as_json(model) | extra)
        return
    made = model.provenance
    lines = [summary.summary(model), ""]
    if made.command:
        lines.append(f"Command: {shlex.join(['plsframe', *made.command])}")
    if made.data_hash:
        lines.append(f"Data: {made.data}, values with SHA-256 {made.data_hash}")
    lines.append("Versions: " + ", ".join(" ".join(item) for item in made.versions.items()))
    click.echo("\n".join(lines + ["", summary.equation(model)] * equation))
