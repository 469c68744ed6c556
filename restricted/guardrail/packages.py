"""Installed packages that the host has put in this guest's image.

Their objects lead to the interpreter in many ways, so here the guardrail only keeps an author from mistakes.
"""

import importlib.util
import os
from collections.abc import Collection, Iterable
from types import ModuleType

from exprlang._bridge.quoting import did_you_mean, shorten
from restricted.guardrail import dataframes
from restricted.guardrail.refusal import Refusal

# A worker cannot start a thread, and these libraries would wait for theirs for ever.
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMEXPR_NUM_THREADS")

loaded: set[str] = set()


def load(names: Iterable[str]) -> None:
    """Import them once, so that no job pays for it."""
    for name in names:
        os.environ.update(dict.fromkeys(_THREAD_COUNTS, "1"))
        importlib.import_module(name)
        loaded.add(name)
    if loaded:
        dataframes.rehearse()


def owns(value: object) -> bool:
    """Whether this is an instance of a package's class, and neither a class nor a function itself."""
    return not callable(value) and type(value).__module__.partition(".")[0] in loaded


def view_of(offered: Collection[str], imported: str, bound: str) -> object:
    """What an `import` gives: `import a.b` imports `a.b` and binds `a`."""
    _imported(imported)
    return _PackageView(_imported(bound), offered)


def _imported(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise Refusal(f"there is no module `{shorten(name)}`", "check its name", code="unknown-function") from None


class _PackageView:
    """Members are read when they are asked for, since many packages import theirs only then."""

    __slots__ = ("__module", "__offered")

    def __init__(self, module: ModuleType, offered: Collection[str]) -> None:
        self.__module, self.__offered = module, offered

    def __getattr__(self, name: str) -> object:
        module = self.__module
        if name.startswith("_"):  # Python itself probes for some. The policy lets an author read only the name.
            if name != "__name__":
                raise AttributeError(name)
            return module.__name__
        try:
            member = getattr(module, name)
        except AttributeError:
            if not hasattr(module, "__path__") or not importlib.util.find_spec(f"{module.__name__}.{name}"):
                hint = did_you_mean(name, [each for each in dir(module) if not each.startswith("_")])
                message = f"the module `{module.__name__}` has no `{shorten(name)}`"
                raise Refusal(message, hint or "see its documentation", code="unknown-function") from None
            member = importlib.import_module(f"{module.__name__}.{name}")
        if not isinstance(member, ModuleType):
            return member
        if member.__name__.partition(".")[0] not in self.__offered:
            raise Refusal(
                f"`{module.__name__}.{shorten(name)}` is not available in a formula", "import it by its own name"
            )
        return _PackageView(member, self.__offered)

    def __repr__(self) -> str:
        return f"<module {self.__module.__name__!r}>"
