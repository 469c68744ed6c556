"""Each row runs in a context of its own, so its `seed()` reaches no other row."""

import random
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from exprlang._bridge.guest import offered_members

_generator: ContextVar[random.Random] = ContextVar("generator")


def _on_rows_generator(name: str) -> Callable[..., object]:
    def draw(*args: Any, **kwargs: Any) -> object:
        if _generator.get(None) is None:
            _generator.set(random.Random())
        return getattr(_generator.get(), name)(*args, **kwargs)

    return draw


MEMBERS: dict[str, object] = {name: _on_rows_generator(name) for name in offered_members("random") if name != "Random"}
