"""What a guest offers to a submission."""

import sys
from collections.abc import Callable
from datetime import datetime
from typing import Any

from exprlang._core.budget import Budget
from exprlang._core.errors.exceptions import UnsupportedValue
from exprlang._core.function import Function
from exprlang._core.limits import Limits
from exprlang._core.parameters import Role
from exprlang._core.values import ADMITTED, admit
from exprlang._library.python import builtins
from exprlang._library.python.registry import FUNCTIONS

MIRRORED = {name: each for name, each in FUNCTIONS.items() if each.body.__module__ == builtins.__name__}
"""The functions that mean what CPython's of the same name do. A guest has CPython's."""
BUILTINS = frozenset(MIRRORED).union(
    """
    ascii bin bytearray bytes callable chr classmethod complex divmod filter format frozenset hash hex isinstance
    issubclass iter map next object oct ord pow print property repr set slice staticmethod super tuple type
    ArithmeticError AssertionError AttributeError Exception IndexError KeyError LookupError NameError
    NotImplemented NotImplementedError OverflowError RecursionError RuntimeError StopIteration TypeError
    UnicodeDecodeError UnicodeEncodeError UnicodeError ValueError ZeroDivisionError
    """.split()
)
TAKE_A_KEY = frozenset(name for name, each in FUNCTIONS.items() if Role.FUNCTION in each.roles("key"))

_GUEST_LIMITS = Limits(steps=sys.maxsize, memory_bytes=sys.maxsize, int_bits=sys.maxsize)


def guest_functions(now: datetime) -> dict[str, Callable[..., Any]]:
    """The library for a guest, which has CPython's own builtins and is bounded by time and memory instead."""
    return {name: unmetered(function, now) for name, function in FUNCTIONS.items() if name not in MIRRORED}


def unmetered(function: Function, now: datetime) -> Callable[..., Any]:
    clock = (now,) if function.clocked else ()

    def call(*arguments: Any, **named: Any) -> Any:
        budget = Budget(_GUEST_LIMITS)
        function.require_arguments(len(arguments), tuple(named))
        values = [_admit_if_ours(value, budget) for value in (*clock, *arguments, *named.values())]
        return function.call(budget, values, tuple(named))

    call.__name__ = call.__qualname__ = function.name
    return call


def _admit_if_ours(value: Any, budget: Budget) -> Any:
    # A guest's sets and generators are fine as iterables; each parameter refuses what it cannot use.
    try:
        return value if type(value) in ADMITTED else admit(value, budget)
    except UnsupportedValue:
        return value
