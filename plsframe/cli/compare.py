"""plsframe compare: rank several recipes on the same folds."""

from dataclasses import replace
from itertools import product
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
from plsframe.cli.recipe import SCALES, recipe_options
from plsframe.cli.training import load_training

if TYPE_CHECKING:
    from plsframe.files import Roles
    from plsframe.recipe import Recipe

_DERIVATIVES = ("savgol:window=15,deriv=1", "savgol:window=15,deriv=2")
_FOR_SPECTRA = ("none", "snv", *_DERIVATIVES, *(f"snv+{step}" for step in _DERIVATIVES))


@click.command()
@click.argument("data")
@role_options()
@click.option(
    "--recipe",
    "chains",
    metavar="STEP+STEP",
    multiple=True,
    help="Preprocessing to try, after any --prep; none for none. Repeatable.",
)
@click.option("--solver", "solvers", metavar="NAME", multiple=True, help="Repeatable.")
@click.option("--scale", "scales", type=SCALES, multiple=True, help="Repeatable.")
@recipe_options("solver", "scale")
@reading_options
@json_option
def compare(
    data: str,
    roles: "Roles",
    chains: tuple[str, ...],
    solvers: tuple[str, ...],
    scales: tuple[str, ...],
    recipe: "Recipe",
    reading: Reading,
    as_json: bool,
) -> None:
    """Rank preprocessing recipes, solvers or scalings on the same folds.

    Every combination of --recipe, --solver and --scale is tried. With none of them, that is the
    usual recipes for a spectrum, or else the scalings.
    """
    from plsframe import comparison

    loaded = load_training(data, reading, roles)
    note(*loaded.notes)
    if not (chains or solvers or scales):
        spectrum = loaded.training.names.spectrum
        learnt = () if loaded.training.data.X.chunked else ("msc",)
        chains = _FOR_SPECTRA + learnt if spectrum else ()
        scales = () if spectrum else ("xy", "pareto", "none")
    recipes = {}
    for chain, solver, scale in product(chains or [""], solvers or [""], scales or [""]):
        steps = [step for step in chain.split("+") if step.strip().lower() not in ("", "none")]
        name = ", ".join(filter(None, [chain, solver, scale and f"scale {scale}"]))
        recipes[name] = replace(
            recipe,
            preprocess=[*recipe.preprocess, *steps],
            solver=solver or recipe.solver,
            scale=scale or "auto",
        )
    with (
        announcing_compilation(),
        naming_samples(data, loaded.training.ids),
        ProgressBar("Comparing") as bar,
    ):
        result = comparison.compare(loaded.training, recipes, bar)
    note(*result.notes)
    if as_json:
        print_json(result)
    else:
        click.echo(str(result))
