"""What `exprlang doctor` asks of every kind of guest: to run a formula, and to say which layers confine it."""

from collections.abc import Callable, Collection
from typing import Protocol

from escalate._errors import SandboxError
from escalate._sandboxes import exchange
from escalate._sandboxes.guest import Finding, Guest

_SECONDS = 60.0

LAYERS = {
    "memory-limit": ("memory limit", "a formula's memory is unlimited", "use Linux with /proc mounted"),
    "landlock": (
        "Landlock",
        "code that escapes the guardrail can read this user's files",
        "use Linux 5.13 or later with `landlock` among the `lsm=` boot options",
    ),
    "seccomp": (
        "seccomp",
        "code that escapes the guardrail can open sockets and start programs",
        "use 64-bit Linux on x86_64 or aarch64, built with CONFIG_SECCOMP_FILTER",
    ),
}
"""Each layer's name, what goes unchecked without it on the host's own kernel, and how to get it."""


class GreetedGuest(Guest, Protocol):
    @property
    def missing(self) -> Collection[str]:
        """The layers that its greeting said it lacks."""


def trial(
    subject: str,
    start: Callable[[], GreetedGuest],
    *,
    memory_bytes: int,
    boundary: str | None = None,
    success: str = "ran a formula",
) -> list[Finding]:
    """Start a guest, give it a formula and destroy it. The last finding is `subject`'s; any before are its layers.

    A `SandboxError` becomes a finding. Other errors of `start` are left to the caller, which knows their fix.
    """
    try:
        guest = start()
        try:
            (answer,) = exchange.run_job(guest.channel, exchange.trial_job(memory_bytes=memory_bytes, seconds=_SECONDS))
        finally:
            guest.destroy()
    except SandboxError as error:
        return [Finding(subject, "failed", str(error))]
    layers = layer_findings(guest.missing, boundary=boundary)
    if answer == exchange.TRIAL_ANSWER:
        return [*layers, Finding(subject, "ok", success)]
    return [*layers, Finding(subject, "failed", f"answered {answer!r}", "reinstall exprlang")]


def layer_findings(missing: Collection[str], *, boundary: str | None = None) -> list[Finding]:
    """`boundary`, such as "the microVM", is what confines a guest without these layers. With none, a gap is a risk."""
    findings = []
    for layer, (name, risk, fix) in LAYERS.items():
        if layer not in missing:
            findings.append(Finding(name, "ok", "in force"))
        elif boundary:
            findings.append(Finding(name, "ok", f"not available in the guest; {boundary} is the boundary"))
        else:
            findings.append(Finding(name, "warning", f"not available, so {risk}", fix))
    return findings
