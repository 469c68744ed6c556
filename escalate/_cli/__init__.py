"""The `exprlang` command."""

import atexit
import errno
import gc
import importlib
import io
import os
import signal
import sys
from contextlib import suppress
from types import FrameType
from typing import Annotated, Any

import typer

from escalate._cli.options.parsing import PairedOptions, with_option_groups
from escalate._cli.output.messages import ExitCode, complain

# To the option parser, a formula such as `-price` is an unknown option.
_TAKES_A_FORMULA = {"context_settings": {"ignore_unknown_options": True}}
_TAKES_PAIRS = {"cls": PairedOptions}
# In the order of --help, each with the name of its module in `commands`, which is also that of its function.
_COMMANDS: dict[str, tuple[str, dict[str, Any]]] = {
    "eval": ("evaluate", _TAKES_A_FORMULA),
    "run": ("run", _TAKES_PAIRS),
    "rules": ("rules", _TAKES_PAIRS),
    "report": ("report", _TAKES_PAIRS),
    "explain": ("explain", _TAKES_A_FORMULA),
    "check": ("check", _TAKES_A_FORMULA),
    "test": ("try_out", {}),
    "functions": ("functions", {}),
    "serve": ("serve", {}),
    "setup": ("setup", {}),
    "doctor": ("doctor", {}),
}


def main() -> None:
    atexit.register(gc.freeze)  # Collecting every module on the way out takes longer than a small job.
    _fill_closed_streams()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, _unwind)
    try:
        try:
            _application(sys.argv[1:2])(prog_name="exprlang")
        except SystemExit as end:
            if not end.code:
                sys.stdout.flush()
            raise
    except KeyboardInterrupt:
        sys.exit(ExitCode.INTERRUPTED)
    except BrokenPipeError:
        sys.exit(ExitCode.PIPE_CLOSED)
    except OSError as error:
        with suppress(OSError):  # Standard error may be what failed.
            complain(f"cannot write the output: {error.strerror}" if error.errno == errno.EBADF else str(error))
        sys.exit(ExitCode.USAGE)
    finally:
        _drop_unwritable_output()


def _application(command: list[str]) -> typer.Typer:
    """Imports only the command that is named, if there is one, since some are slow to import."""
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_root)
    for name in _COMMANDS.keys() & command or _COMMANDS:
        module, settings = _COMMANDS[name]
        function = getattr(importlib.import_module(f"{__name__}.commands.{module}"), module)
        app.command(name, **settings)(with_option_groups(function))
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"exprlang {version('exprlang')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Evaluate formulas that other people wrote, safely."""


def _fill_closed_streams() -> None:
    """Python gives None for one that is closed, and the next file to be opened would take its number."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            # Opened the wrong way round, input and output fail when they are used. Messages are only dropped.
            handle = os.open(os.devnull, os.O_RDONLY if name == "stdout" else os.O_WRONLY)
            setattr(sys, name, open(handle, "w" if number else "r"))  # noqa: SIM115


def _unwind(number: int, _frame: FrameType | None) -> None:
    """Leave by an exception, so that guests are destroyed and unfinished files removed."""
    sys.exit(128 + number)


def _drop_unwritable_output() -> None:
    """Python would try to write it again at exit, and print the failure."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
