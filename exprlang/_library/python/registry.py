"""The functions that Python syntax can call. Every pass, the guest and the reference page read this table."""

from collections.abc import Callable
from typing import Any, TypeVar

from exprlang._core.function import Function

_Body = TypeVar("_Body", bound=Callable[..., Any])
FUNCTIONS: dict[str, Function] = {}


def builtin(*, steps: int = 2, **traits: Any) -> Callable[[_Body], _Body]:
    """Declare a function of the Python syntax, with the traits of a `Function`. `max_` is `max`."""

    def declare(body: _Body) -> _Body:
        function = Function(body, steps=steps, **traits)
        FUNCTIONS[function.name] = function
        return body

    return declare
