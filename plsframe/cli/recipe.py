"""The options that say how to calibrate."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from plsframe.cli.data import Command, decorated

if TYPE_CHECKING:
    from plsframe.files import Roles
    from plsframe.recipe import Recipe

SCALES = click.Choice(["auto", "xy", "x", "pareto", "none"], case_sensitive=False)

# By the name of the recipe's field that each sets.
_OPTIONS = {
    "n_components": click.option(
        "-n",
        "n_components",
        type=click.IntRange(0),
        metavar="N",
        help="The number of components. [default: chosen by cross-validation]",
    ),
    "max_components": click.option(
        "--max-components",
        type=click.IntRange(1),
        default=20,
        metavar="N",
        help="The most components to try. [default: 20]",
    ),
    "solver": click.option(
        "--solver", metavar="NAME[:KEY=VALUE,...]", help="See `plugins list`. [default: eigen]"
    ),
    "deflation": click.option("--deflation", metavar="NAME", help="[default: the solver's own]"),
    "selector": click.option(
        "--selector",
        metavar="NAME",
        default="one-sigma",
        show_default=True,
        help="The rule that chooses the number of components.",
    ),
    "scale": click.option(
        "--scale",
        type=SCALES,
        default="auto",
        show_default=True,
        help="auto only centres a spectrum, and standardises anything else.",
    ),
    "preprocess": click.option(
        "--prep",
        "preprocess",
        metavar="STEP",
        multiple=True,
        help="A preprocessing step, such as snv or savgol:window=15,deriv=2. Repeat to chain.",
    ),
    "cv": click.option(
        "--cv",
        metavar="FOLDS",
        default="auto",
        show_default=True,
        help="A number of folds, loo, blocks:10, interleaved:7, repeated:10x5 or forward:5.",
    ),
    "random_state": click.option(
        "--seed",
        "random_state",
        type=click.IntRange(0),
        default=0,
        metavar="N",
        help="Seeds the folds, permutations and draws. [default: 0]",
    ),
    "orthogonal": click.option(
        "--orthogonal",
        type=click.IntRange(0),
        default=0,
        metavar="K",
        help="OPLS, with K orthogonal components.",
    ),
    "n_jobs": click.option(
        "--threads", "n_jobs", type=click.IntRange(1), metavar="N", help="The most threads to use."
    ),
}


def recipe_options(*but: str) -> Callable[[Command], Command]:
    """Add the options but those named. The command receives `recipe`, and needs `role_options`."""
    names = [name for name in _OPTIONS if name not in but]

    def decorator(command: Command) -> Command:
        @functools.wraps(command)
        def wrapper(*args: Any, **rest: Any) -> Any:
            chosen = {name: rest.pop(name) for name in names}
            return command(*args, recipe=_recipe(chosen, rest["roles"]), **rest)

        return decorated(wrapper, [_OPTIONS[name] for name in names])

    return decorator


def _recipe(chosen: dict[str, Any], roles: "Roles") -> "Recipe":
    from plsframe.recipe import Recipe

    usual = "nipals-missing" if roles.missing == "nipals" else "eigen"
    chosen["solver"] = chosen.get("solver") or usual
    return Recipe(**chosen)
