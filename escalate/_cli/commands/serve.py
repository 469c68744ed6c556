"""`exprlang serve`: the HTTP service."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from escalate._cli.options.shared import DEFAULT_SANDBOX, ModulesOption, SandboxOption
from escalate._cli.output.messages import UsageError, reported
from escalate._extras import install_command, missing_for_server
from escalate._sandboxes import is_url
from escalate._service.settings import Ceilings, Settings
from escalate._tables.errors import quoted
from exprlang import Limits

_ORIGIN = re.compile(r"(https?)://([a-z0-9_.-]+|\[[0-9a-f:.]+\])(?::([0-9]{1,5}))?/?")
_USUAL_PORTS = {"http": 80, "https": 443}
_SETTINGS = Settings()
_CEILINGS = _SETTINGS.ceilings


def _count(meaning: str, least: int = 1) -> Any:
    return typer.Option(min=least, metavar="N", help=meaning, rich_help_panel="Limits")


def _seconds(meaning: str) -> Any:
    return typer.Option(metavar="SECONDS", help=meaning, rich_help_panel="Limits")


def serve(
    host: Annotated[str, typer.Option(help="Where to listen. Beyond loopback, set EXPRLANG_TOKEN.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    sandbox: SandboxOption = DEFAULT_SANDBOX,
    modules: ModulesOption = None,
    decimal: Annotated[bool, typer.Option("--decimal", help="Compute in decimals, unless a request says not.")] = False,
    dots: Annotated[bool, typer.Option("--dots", help="Let dots read keys, unless a request says not.")] = False,
    rules: Annotated[
        list[str] | None, typer.Option(metavar="NAME=FILE", help="Rules for POST /v1/decide/NAME. Repeatable.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="ORIGIN", help="Let the pages of a site, such as https://app.example, call. Repeatable."),
    ] = None,
    cores: Annotated[int, _count("Heavy requests that compute at once. By default, one a core.")] = _SETTINGS.cores,
    warm: Annotated[int, _count("Guests kept waiting.", 0)] = _SETTINGS.warm,
    max_guests: Annotated[int | None, _count("Live guests. By default twice the cores, and at least 4.")] = None,
    max_requests: Annotated[int, _count("Requests in hand at once.")] = _SETTINGS.max_requests,
    max_rows: Annotated[int, _count("Rows in a request to evaluate.")] = _SETTINGS.max_rows,
    max_body_bytes: Annotated[int, _count("A request's body.")] = _SETTINGS.max_body_bytes,
    steps: Annotated[int, _count("Work for each row in the fast tier.")] = _CEILINGS.limits.steps,
    timeout: Annotated[float, _seconds("All of a request's rows in the sandbox.")] = _CEILINGS.timeout,
    cpu_seconds: Annotated[float, _seconds("Each row in the sandbox.")] = _CEILINGS.cpu_seconds,
    guest_memory_bytes: Annotated[int, _count("Memory in the sandbox.", 1024 * 1024)] = _CEILINGS.guest_memory_bytes,
) -> None:
    """Serve the HTTP API and a playground for writing formulas, and run the jobs of remote engines.

    Example: exprlang serve, then open http://127.0.0.1:8000/ in a browser
    """
    with reported():
        _require_extra()
        from escalate._sandboxes.remote import chosen_token
        from escalate._service import server
        from escalate._service.service import Service

        if is_url(sandbox):
            hint = f"pass --sandbox {DEFAULT_SANDBOX}, or unset EXPRLANG_SANDBOX"
            raise UsageError("a worker runs its own guests", hint)
        try:
            ceilings = Ceilings(
                limits=Limits(steps=steps),
                cpu_seconds=cpu_seconds,
                guest_memory_bytes=guest_memory_bytes,
                timeout=timeout,
            )
            settings = Settings(
                sandbox=sandbox,
                modules=tuple(modules or ()),
                warm=warm,
                max_guests=max_guests,
                token=chosen_token(),
                ceilings=ceilings,
                decimal=decimal,
                dots=dots,
                rules=_named_files(rules or []),
                origins=tuple(map(_origin, allow_origin or ())),
                cores=cores,
                max_body_bytes=max_body_bytes,
                max_rows=max_rows,
                max_requests=max_requests,
            )
            service = Service(settings)
            listener = server.listen(host, port, has_token=settings.token is not None)
        except ValueError as error:
            raise UsageError(str(error)) from None
        except OSError as error:
            raise UsageError(f"cannot listen on {host}, port {port}: {error}", "check --host and --port") from None
        server.run(listener, service)


def _named_files(assignments: list[str]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for assignment in assignments:
        name, _, file = assignment.partition("=")
        if not file or not re.fullmatch(r"\w[\w.-]*", name, re.ASCII):
            hint = "write it as --rules approvals=approvals.toml, with letters, digits, _, - and . in the name"
            raise UsageError(f"--rules needs NAME=FILE, but got {quoted(assignment)}", hint)
        if name in found:
            raise UsageError(f"two files of rules are named {quoted(name)}", "give each its own name")
        found[name] = Path(os.path.expanduser(file))
    return found


def _origin(text: str) -> str:
    """As a browser writes it."""
    if not (match := _ORIGIN.fullmatch(text.lower())):
        hint = "name each site in full, with no path or wildcard, as in --allow-origin https://app.example"
        raise UsageError(f"--allow-origin needs an origin, but got {quoted(text)}", hint)
    scheme, host, port = match.groups()
    return f"{scheme}://{host}" + (f":{int(port)}" if port and int(port) != _USUAL_PORTS[scheme] else "")


def _require_extra() -> None:
    if missing := missing_for_server():
        command = install_command("server")
        raise UsageError(f"`serve` needs the `server` extra (missing: {', '.join(missing)})", f"run {command}")
