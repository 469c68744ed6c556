"""`urllib.parse` caches its arguments, and an object of the author's would outlive its row there."""

import urllib.parse
from collections.abc import Callable
from typing import Any

from exprlang._bridge.guest import offered_members

_PLAIN = frozenset({str, bytes, bool, type(None)})


def _forgetful(function: Callable[..., object]) -> Callable[..., object]:
    def call(*arguments: Any, **named: Any) -> object:
        if _PLAIN.issuperset(map(type, (*arguments, *named.values()))):
            return function(*arguments, **named)
        try:
            return function(*arguments, **named)
        finally:
            urllib.parse.clear_cache()  # type: ignore[attr-defined]

    call.__name__ = call.__qualname__ = function.__name__
    return call


MEMBERS: dict[str, object] = {
    name: _forgetful(getattr(urllib.parse, name)) for name in offered_members("urllib.parse") if name.islower()
}
