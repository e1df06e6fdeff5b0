"""The options by which commands read a table and choose its columns, and the progress bar."""

import functools
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from plsframe.files import Table

Command = Callable[..., Any]
Reading = dict[str, Any]  # the keywords of read_table and scan_table

PATIENCE = 1.0  # seconds of work before a progress bar appears

_READING = [
    click.option("--sheet", metavar="NAME", help="The worksheet, or MATLAB matrix, to read."),
    click.option("--transpose", is_flag=True, help="The samples are in columns."),
    click.option("--no-header", is_flag=True, help="Name the columns by position, from 1."),
]
_ROLES = {
    "responses": click.option(
        "-y", "responses", metavar="NAME", multiple=True, help="A response. Repeat for several."
    ),
    "x": click.option(
        "-x",
        metavar="NAME|FIRST..LAST",
        multiple=True,
        help="Predictors. Repeatable. [default: the spectrum, else the other numeric columns]",
    ),
    "drop": click.option(
        "--drop", metavar="NAME|FIRST..LAST", multiple=True, help="Columns to leave out of X."
    ),
    "id": click.option("--id", metavar="COLUMN", help="The sample id. [default: detected]"),
    "groups": click.option(
        "--groups", metavar="COLUMN", help="Keep rows with equal values here in one fold."
    ),
    "exclude": click.option(
        "--exclude", metavar="ID", multiple=True, help="A sample to leave out. Repeatable."
    ),
    "reference": click.option(
        "--reference", metavar="FILE", help="Take the responses from this file."
    ),
    "join": click.option(
        "--join",
        type=click.Choice(["id", "position"]),
        default="id",
        show_default=True,
        help="How rows are paired with those of the reference file.",
    ),
    "classify": click.option(
        "--classify", is_flag=True, help="Take a numeric response for class codes."
    ),
    "missing": click.option(
        "--missing",
        type=click.Choice(["error", "drop", "nipals"]),
        default="error",
        show_default=True,
        help="On a missing predictor: stop, leave out the row, or work around the gap.",
    ),
}


def reading_options(command: Command) -> Command:
    """Add --sheet, --transpose and --no-header. The command receives them as `reading`."""

    @functools.wraps(command)
    def wrapper(
        *args: Any, sheet: str | None, transpose: bool, no_header: bool, **rest: Any
    ) -> Any:
        reading = {"sheet": sheet, "transpose": transpose, "header": not no_header}
        return command(*args, reading=reading, **rest)

    return decorated(wrapper, _READING)


def role_options(*only: str) -> Callable[[Command], Command]:
    """Add the options for the named fields of Roles, or for all. The command receives `roles`."""
    names = only or tuple(_ROLES)

    def decorator(command: Command) -> Command:
        @functools.wraps(command)
        def wrapper(*args: Any, **rest: Any) -> Any:
            from plsframe.files import Roles

            roles = Roles(**{name: rest.pop(name) for name in names})
            return command(*args, roles=roles, **rest)

        return decorated(wrapper, [_ROLES[name] for name in names])

    return decorator


def scan(source: str, reading: Reading, label: str = "Reading") -> Iterator["Table"]:
    """The batches of a file, with a progress bar."""
    from plsframe.files import scan_table

    with ProgressBar(label) as progress:
        for table in scan_table(source, **reading):
            yield table
            if table.progress is not None:
                progress(table.progress)


class ProgressBar(ExitStack):
    """A context to call with the fraction done. Long work on a terminal gets a bar."""

    def __init__(self, label: str) -> None:
        super().__init__()
        self._label = label
        self._due = time.monotonic() + PATIENCE
        self._bar: Any = None

    def __call__(self, fraction: float) -> None:
        if (
            self._bar is None
            and fraction < 1
            and time.monotonic() >= self._due
            and sys.stderr.isatty()
        ):
            bar = click.progressbar(length=1000, label=self._label, file=sys.stderr)
            self._bar = self.enter_context(bar)
        if self._bar is not None:
            self._bar.update(round(1000 * fraction) - self._bar.pos)


def decorated(command: Command, options: Iterable[Callable[[Command], Command]]) -> Command:
    for option in reversed(list(options)):
        command = option(command)
    return command
