"""Results go to standard output, and notes to standard error."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from plsframe.errors import BadRow, InputError

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def note(*lines: str) -> None:
    for line in lines:
        click.echo(line, err=True)


def print_json(value: Any) -> None:
    from plsframe.summary import plain

    click.echo(json.dumps(plain(value), indent=2))


@contextmanager
def naming_samples(source: str, ids: Any) -> Iterator[None]:
    """Turn an error about a row's number into one about its sample."""
    try:
        yield
    except BadRow as error:
        sample = f"row {error.row + 1}" if ids is None else f"sample {ids[error.row]}"
        raise InputError(f"{source}, {sample}: {error.problem}.") from error


@contextmanager
def announcing_compilation() -> Iterator[None]:
    """Say so, once, if Numba has to compile."""
    from numba.core import event

    class Announcer(event.Listener):
        said = False

        def on_start(self, event: Any) -> None:
            if not self.said:
                self.said = True
                note("First run: compiling the numerical kernels, which takes some seconds.")

        def on_end(self, event: Any) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield
