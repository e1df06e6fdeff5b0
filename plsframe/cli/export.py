"""plsframe export: a model's numbers as tables."""

from pathlib import Path

import click

from plsframe.cli.printing import json_option, note, print_json
from plsframe.errors import InputError

_TABLES = ["coefficients", "equation", "scores", "loadings", "importance"]


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.option(
    "-o",
    "--output",
    metavar="PATH",
    help="A .xlsx file or a folder, for all the tables, or a .csv file for one.",
)
@click.option(
    "--table",
    "chosen",
    type=click.Choice(_TABLES, case_sensitive=False),
    multiple=True,
    help="Write only this table. Repeatable. [default for CSV: equation]",
)
@json_option
def export(model_file: str, output: str | None, chosen: tuple[str, ...], as_json: bool) -> None:
    """Write coefficients, the equation, scores, loadings and importance as tables."""
    from plsframe.files.model_file import read_model
    from plsframe.files.output import check_outputs, write_csv, write_xlsx
    from plsframe.tables import TABLES

    model, target = read_model(model_file), Path(output or "-")
    workbook = target.suffix.lower() == ".xlsx"
    folder = target.is_dir() or (target.name != "-" and not target.suffix and not target.exists())
    printed = as_json and target.name == "-"
    names = chosen or (_TABLES if workbook or folder or printed else ["equation"])
    tables = {name: TABLES[name](model) for name in names}
    if steps := model.options["preprocess"]:
        note(f"The coefficients apply to X after {', then '.join(steps)}.")
    if printed:
        print_json(tables)
        return
    if folder:
        try:
            target.mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make the folder {target}: {error.strerror}.") from error
    elif not workbook and len(tables) > 1:
        raise click.UsageError("A CSV file holds one table: give -o a folder or a .xlsx file.")
    paths = [target / f"{name}.csv" for name in tables] if folder else [target]
    check_outputs(paths, [model_file])
    if workbook:
        write_xlsx(target, tables)
    else:
        for path, table in zip(paths, tables.values(), strict=True):
            write_csv(path, [table])
    if as_json:
        print_json({"tables": list(tables), "files": list(map(str, paths))})
    elif output:
        note(f"Wrote {', '.join(tables)} to {output}.")
