"""Runs formulas in the fast tier where it can, and any other Python in a single-use sandbox."""

import typing as _typing

from escalate._engine import Engine
from escalate._errors import SandboxBusy, SandboxError, SandboxUnavailable

if _typing.TYPE_CHECKING:
    from escalate._tables.rules.loading import load
else:  # A type checker would take any misspelt name for this one.

    def __getattr__(name: str) -> object:
        if name != "load":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from escalate._tables.rules.loading import load  # The readers of tables are slow to import.

        return globals().setdefault(name, load)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = ["Engine", "SandboxBusy", "SandboxError", "SandboxUnavailable", "load"]
