"""The errors that plsframe raises on purpose. The command line prints them without a traceback."""

from collections.abc import Sequence


class PLSFrameError(Exception):
    """The base of every error whose message is written for the user."""


class InputError(PLSFrameError, ValueError):
    """The data, a file or an option cannot be used. The message names the cause."""


class PluginError(PLSFrameError, RuntimeError):
    """A plugin failed or broke its protocol. The message names the plugin."""


class BadRow(InputError):
    """A row that cannot be used. Callers that know its name, or its place in a file, say so."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(row, problem)
        self.row, self.problem = row, problem

    def __str__(self) -> str:
        return f"row {self.row} (counting from 0): {self.problem}"


def nonfinite(
    what: str, row: int, column: int, value: float, columns: Sequence[str] | None = None
) -> BadRow:
    """The error for a cell of X or y that holds NaN or infinity."""
    name = column if columns is None else f"{column} ('{columns[column]}')"
    if value == value:
        return BadRow(row, f"{what} has infinity in column {name}")
    way_out = "; the solver 'nipals-missing' accepts missing predictors" if what == "X" else ""
    return BadRow(row, f"{what} has NaN in column {name}{way_out}")
