"""The sandboxes on this machine. Each module or package here is one, under the name that users choose it by.

To add one, add a module that has what `Kind` lists. Engines, the commands and the service find it by themselves.
Its guests run `restricted/agent.py` behind a socket, and `trial.py` helps it to answer `exprlang doctor`. The pool, the
deadlines, the checks of replies and the audit are shared.
"""

import importlib.util
import os
import pkgutil
import sys
from collections.abc import Iterable
from typing import Any, Protocol, cast

from escalate._errors import SandboxUnavailable
from escalate._sandboxes import Isolation, is_url
from escalate._sandboxes.guest import Launcher

DEFAULT = "firecracker"

_OWN = ("escalate", "exprlang", "restricted")


class Kind(Protocol):
    """Importing one is quick and works on every OS, since an engine that stays in the fast tier does that too.

    One that needs no POSIX also has `RUNS_ANYWHERE = True`. One that is a boundary for any code has
    `TAKES_MODULES = True`, and its `make_launcher` takes `modules`, the installed packages to put in the guest.
    """

    ISOLATION: Isolation
    """What the audit and the service report. `"process"`, for a guest on the host's kernel, brings a warning."""

    def make_launcher(self, *, memory_bytes: int) -> Launcher:
        """Starts nothing. `memory_bytes` is what a submission may use."""


def names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def kind_named(name: str) -> Kind:
    if name not in names():
        raise ValueError(f"there is no sandbox called {name!r}; choose {', '.join(map(repr, names()))} or a URL")
    return cast(Kind, importlib.import_module(f"{__name__}.{name}"))


def checked_modules(name: str, modules: Iterable[str]) -> tuple[str, ...]:
    """The top-level names, in order, of packages that the sandbox, or a worker's URL, is to offer."""
    given = list(modules) if isinstance(modules, Iterable) and not isinstance(modules, str) else None
    if given is None or not all(isinstance(each, str) for each in given):
        raise TypeError(f'modules must be a list of names, such as ["numpy"], not {modules!r}')
    for module in given:
        if not (module.isidentifier() and module.isascii()):
            raise ValueError(f"{module!r} is not the name of a top-level module, such as 'numpy'")
    if is_url(name):
        return tuple(sorted(set(given)))
    if not getattr(kind_named(name), "TAKES_MODULES", False) and given:
        able = " or ".join(repr(each) for each in names() if getattr(kind_named(each), "TAKES_MODULES", False))
        raise ValueError(f"the {name} sandbox takes no modules; choose {able}")
    for module in given:
        if module in sys.stdlib_module_names:
            raise ValueError(f"{module!r} is in the standard library, of which a guest has a fixed part; leave it out")
        if module in _OWN or importlib.util.find_spec(module) is None:
            problem = "is part of exprlang" if module in _OWN else "is not installed in this Python"
            raise ValueError(f"the module {module!r} {problem}; give the name that a package is imported by")
    return tuple(sorted(set(given)))


def launcher_for(name: str, *, memory_bytes: int, modules: tuple[str, ...] = ()) -> Launcher:
    kind = kind_named(name)
    if os.name != "posix" and not getattr(kind, "RUNS_ANYWHERE", False):
        choices = '`--sandbox wasm`, or `sandbox="wasm"` in Python; a worker\'s URL; or WSL 2'
        raise SandboxUnavailable(f"the {name} sandbox needs Linux; on Windows, use {choices}")
    options: dict[str, Any] = {"modules": modules} if modules else {}
    return kind.make_launcher(memory_bytes=memory_bytes, **options)
