"""Puts a Firecracker's end into words that are short, and safe for a terminal or a log."""

import signal

_LINES = 12


def ending(status: int) -> str:
    """`status` is as `subprocess` gives it."""
    if status == 0:
        return "Firecracker exited with status 0, as it does when the guest's kernel panics or its agent ends"
    if status == -signal.SIGKILL:
        return "Firecracker was killed by SIGKILL, from outside or because the host was short of memory"
    if status < 0:
        return f"Firecracker was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"Firecracker exited with status {status}"


def tail(output: str) -> list[str]:
    """The last lines. What explains a panic comes before its dump of registers."""
    before, panic, after = output.partition("Kernel panic")
    lines = [line for line in (before + panic + after.partition("\n")[0]).splitlines() if line.strip()]
    printable = ["".join(filter(str.isprintable, line)) for line in lines[-_LINES:]]
    return [line if len(line) <= 300 else f"{line[:150]}…{line[-150:]}" for line in printable]  # Causes come last.
