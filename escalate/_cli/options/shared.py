"""The options that commands share."""

from typing import Annotated

import typer

from escalate import Engine
from escalate._cli.output.messages import UsageError
from escalate._sandboxes import is_url, kinds
from escalate._tables.errors import TableError
from escalate._tables.formulas.zones import require_zone
from exprlang import Environment

DEFAULT_SANDBOX = kinds.DEFAULT

SandboxOption = Annotated[
    str,
    typer.Option(
        "--sandbox",
        envvar="EXPRLANG_SANDBOX",
        metavar="NAME|URL",
        help=f"Where Python outside the language runs: {', '.join(kinds.names())} or a worker's URL. "
        "The process sandbox is only for authors you know.",
    ),
]
ModulesOption = Annotated[
    list[str] | None,
    typer.Option(
        "--module", metavar="NAME", help="An installed package that Python may import, such as pandas. Repeatable."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Write the result as JSON.")]


def open_engine(environment: Environment, sandbox: str, modules: list[str] | None) -> Engine:
    """A command that runs once has no use for a spare guest."""
    try:
        if is_url(sandbox):
            from escalate._sandboxes.remote import RemoteSandbox  # httpx is slow to import.

            RemoteSandbox(sandbox).close()  # The engine would find a bad URL or token only at its first job.
        return Engine(environment, sandbox=sandbox, warm=0, modules=modules or ())
    except ValueError as error:
        raise UsageError(str(error), f"check {'--module, ' * bool(modules)}--sandbox and EXPRLANG_SANDBOX") from None


def require_timezone(name: str) -> None:
    try:
        require_zone(name)
    except TableError as error:
        raise UsageError(f"--timezone: {error}", error.hint) from None
