"""The command line. Modules import only click at the top, so that --help is instant."""

import atexit
import gc
import signal
import sys
import threading
import warnings
from functools import partial
from typing import Any

import click

from plsframe import __version__
from plsframe.cli.compare import compare
from plsframe.cli.evaluate import evaluate
from plsframe.cli.export import export
from plsframe.cli.fit import fit
from plsframe.cli.inspect import inspect
from plsframe.cli.plugins import plugins
from plsframe.cli.predict import predict
from plsframe.cli.printing import note
from plsframe.cli.show import show
from plsframe.errors import PLSFrameError

COMMANDS = [fit, predict, evaluate, compare, show, export, inspect, plugins]


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def main(self, *args: Any, **options: Any) -> Any:
        # Column names such as "fat[%]" are not patterns of file names.
        options["windows_expand_args"] = False
        return super().main(*args, **options)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        ctx.meta["arguments"] = list(args)  # so that a model can record how it was made
        name, command, rest = super().resolve_command(ctx, args)
        words = [word.partition("=")[0] for word in rest]
        for option in command.params if command else ():
            once = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
            if once and sum(map(words.count, option.opts)) > 1:  # click would keep the last
                raise click.UsageError(f"{name} takes {option.opts[0]} only once.", ctx)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        # Looking for cycles among the objects of the libraries is a large share of a short run.
        ctx.call_on_close(partial(gc.set_threshold, *gc.get_threshold()))
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        for stream in (sys.stdout, sys.stderr):
            if hasattr(stream, "reconfigure"):
                stream.reconfigure(errors="backslashreplace")
        if threading.current_thread() is threading.main_thread():
            # Leave by an exception, so that half-written files are removed.
            for stop in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
                if signal.getsignal(stop) == signal.SIG_DFL:  # not under nohup
                    signal.signal(stop, lambda number, _: sys.exit(128 + number))
                    ctx.call_on_close(partial(signal.signal, stop, signal.SIG_DFL))
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(str(message))
            try:
                return super().invoke(ctx)
            except BrokenPipeError:
                raise  # for click, which leaves quietly
            except (PLSFrameError, OSError) as error:
                raise click.ClickException(str(error)) from error
            except MemoryError as error:
                raise click.ClickException(f"There is not enough memory. {error}") from error


@click.group(
    cls=_Group, commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, prog_name="plsframe")
def main() -> None:
    """Partial least squares regression, from a file of spectra to a validated model."""
