"""What the environment tells about a text before it is read."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from exprlang._core.types import Type
from exprlang._syntax.python.optional import OptionalKeys


def _undeclared(name: str) -> Type | None:
    return None


@dataclass(frozen=True, slots=True, kw_only=True)
class Setting:
    hosted: Collection[str] = ()
    """The host's functions, which shadow the library's."""
    declared: Callable[[str], Type | None] = _undeclared
    """The type of a field; None if there is no such declaration."""
    strict: bool = False
    """Whether a type error is an error."""
    decimal: bool = False
    dots: OptionalKeys | None = None
    """None unless `dots=True`."""
    packages: Collection[str] = ()
    """The installed packages that may be imported."""


PLAIN = Setting()
