"""Runs formulas in the fast tier where it can, and any other Python in a single-use sandbox."""

import typing as _typing
from importlib import import_module as _import_module

from escalate._engine import Engine
from escalate._errors import SandboxBusy, SandboxError, SandboxUnavailable

_LAZY = {"authoring_app": "_service.editor", "load": "_tables.rules.loading"}

if _typing.TYPE_CHECKING:
    from escalate._service.editor import authoring_app
    from escalate._tables.rules.loading import load
else:  # A type checker would take any misspelt name for one of these.

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(name, getattr(_import_module(f"{__name__}.{_LAZY[name]}"), name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = ["Engine", "SandboxBusy", "SandboxError", "SandboxUnavailable", "authoring_app", "load"]
