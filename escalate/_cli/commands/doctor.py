"""`exprlang doctor`: what works on this host, what does not, and the fix."""

import json
from dataclasses import asdict

import typer

from escalate._cli.options.shared import DEFAULT_SANDBOX, JsonOption, ModulesOption, SandboxOption
from escalate._cli.output.messages import ExitCode
from escalate._errors import SandboxError
from escalate._sandboxes import kinds
from escalate._sandboxes.guest import Finding

_TRIAL_MEMORY_BYTES = 256 << 20


def doctor(
    sandbox: SandboxOption = DEFAULT_SANDBOX, modules: ModulesOption = None, as_json: JsonOption = False
) -> None:
    """Try each sandbox and say how to fix what fails. Exits 0 if the chosen one works, else 3."""
    try:
        kinds.kind_named(sandbox)
        packages = kinds.checked_modules(sandbox, modules or ())
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--sandbox or --module" if modules else "--sandbox") from None
    findings = {name: _diagnose(name, packages if name == sandbox else ()) for name in kinds.names()}
    works = _works(findings[sandbox])
    if as_json:
        reports = {name: {"ok": _works(of), "findings": list(map(asdict, of))} for name, of in findings.items()}
        print(json.dumps({"sandbox": sandbox, "ok": works, "sandboxes": reports}, indent=2))
    else:
        print("\n\n".join(_described(name, found, chosen=name == sandbox) for name, found in findings.items()))
    if not works:
        raise typer.Exit(ExitCode.SANDBOX)


def _diagnose(name: str, modules: tuple[str, ...]) -> list[Finding]:
    try:
        return kinds.launcher_for(name, memory_bytes=_TRIAL_MEMORY_BYTES, modules=modules).diagnose()
    except SandboxError as error:
        return [Finding("host", "failed", str(error))]


def _works(findings: list[Finding]) -> bool:
    return all(finding.status != "failed" for finding in findings)


def _described(name: str, findings: list[Finding], *, chosen: bool) -> str:
    lines = [f"{name}{' (chosen)' if chosen else ''}: {'works' if _works(findings) else 'does not work'}"]
    for finding in findings:
        lines.append(f"  {finding.status:<8} {finding.subject}: {finding.detail}")
        if finding.fix:
            lines.append(f"  {'':<8} fix: " + finding.fix.replace("\n", "\n" + " " * 16))
    return "\n".join(lines)
