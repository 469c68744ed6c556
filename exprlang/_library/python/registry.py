"""The functions that Python syntax can call. Every pass, the guest and the reference page read this table."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from exprlang._core.function import Function

_Body = TypeVar("_Body", bound=Callable[..., Any])


class Method(NamedTuple):
    function: Function
    original: Callable[..., Any]


FUNCTIONS: dict[str, Function] = {}
METHODS: dict[str, Method] = {}
"""What `value.name(…)` is under `dots=True`. Read it from `methods`, which adds its own."""
ONLY_CALLED: set[str] = set()
"""Functions newer than the stored formulas that may have a field of the same name. Only in a call, or where `map` or a
sort would call it, is such a name the function."""


def builtin(
    *, steps: int = 2, method: Callable[..., Any] | None = None, only_called: bool = False, **traits: Any
) -> Callable[[_Body], _Body]:
    """Declare a function of the Python syntax, with the traits of a `Function`. `max_` is `max`.

    `method` is the one of Python's that gives the same value, and fails on the same values.
    """

    def declare(body: _Body) -> _Body:
        function = Function(body, steps=steps, **traits)
        FUNCTIONS[function.name] = function
        if only_called:
            ONLY_CALLED.add(function.name)
        if method:
            METHODS[function.name] = Method(function, method)
        return body

    return declare


def declaration_of(body: Callable[..., Any]) -> Function:
    """For a pass that writes a call itself."""
    return next(each for each in FUNCTIONS.values() if each.body is body)
