"""The functions that Python syntax can call. Every pass, the guest and the reference page read this table."""

from collections.abc import Callable
from typing import Any, TypeVar

from exprlang._core.function import Cost, Function, Inline, Rule

_Body = TypeVar("_Body", bound=Callable[..., Any])
FUNCTIONS: dict[str, Function] = {}


def builtin(
    *,
    steps: int = 2,
    cost: Cost | None = None,
    lazy: bool = False,
    inline: Inline | None = None,
    gives: Rule | None = None,
    averages: bool = False,
) -> Callable[[_Body], _Body]:
    """Declare a function of the Python syntax. A trailing underscore is not part of its name."""

    def declare(body: _Body) -> _Body:
        function = Function(body, steps=steps, cost=cost, lazy=lazy, inline=inline, gives=gives, averages=averages)
        FUNCTIONS[function.name] = function
        return body

    return declare
