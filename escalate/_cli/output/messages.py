"""Messages on standard error, and the exit code for each kind of failure."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

import typer

from escalate._errors import SandboxError
from escalate._tables.definitions import BadFormula
from escalate._tables.errors import TableError
from exprlang import FormulaError
from exprlang._bridge.quoting import printable


class ExitCode(IntEnum):
    FORMULA = 1
    USAGE = 2
    SANDBOX = 3
    # What a shell reports for SIGINT and SIGPIPE.
    INTERRUPTED = 130
    PIPE_CLOSED = 141


class UsageError(Exception):
    """The command line is a mistake."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.hint = hint


def tell(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


def complain(message: str, hint: str | None = None) -> None:
    tell(f"error: {message}", *([f"  hint: {hint}"] if hint else []))


def tell_under(heading: str, error: FormulaError) -> None:
    tell(heading, *(f"  {line}" for line in str(error).splitlines()))


@contextmanager
def reported() -> Iterator[None]:
    """Turn each expected failure into its message and exit code."""
    try:
        yield
        sys.stdout.flush()
    except FormulaError as error:
        tell(*str(error).splitlines())
        raise typer.Exit(ExitCode.FORMULA) from None
    except BadFormula as bad:
        tell_under(f"in {bad.place}:", bad.error)
        raise typer.Exit(ExitCode.FORMULA) from None
    except (UsageError, TableError) as error:
        complain(str(error), error.hint)
        raise typer.Exit(ExitCode.USAGE) from None
    except SandboxError as error:
        tell(*f"error: {error}".splitlines())
        raise typer.Exit(ExitCode.SANDBOX) from None
    except BrokenPipeError:
        raise typer.Exit(ExitCode.PIPE_CLOSED) from None
    except KeyboardInterrupt:
        raise typer.Exit(ExitCode.INTERRUPTED) from None
