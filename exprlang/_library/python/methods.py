"""The methods that take less than the function of their name does, and so cannot simply be that function."""

import datetime as dt
from collections.abc import Callable
from typing import Annotated, Any

from exprlang._core.budget import Budget
from exprlang._core.function import Function, Shape, operator
from exprlang._core.parameters import Compared, Returned, Role, Value
from exprlang._core.types import NONE, Type, union
from exprlang._core.values import ABSENT, admit
from exprlang._library.dicts import lookup
from exprlang._library.python import FUNCTIONS, results, text
from exprlang._library.python.formatting import format_
from exprlang._library.python.parameters import Iterated, Keyed
from exprlang._library.python.registry import METHODS, Method

__all__ = ["METHODS", "get", "has_keys", "replace"]


def _method(original: Callable[..., Any], **traits: Any) -> Callable[[Callable[..., Any]], Function]:
    def declare(body: Callable[..., Any]) -> Function:
        name = original.__name__
        function = Function(body, name, id=f"python.{name}_method", steps=2, **traits)
        METHODS.setdefault(name, Method(function, original))  # `replace` is first of all the text's.
        return function

    return declare


def _a_value_or_default(mapping: Type, key: Type, default: Type = NONE) -> Type:
    return union([results.a_member(mapping.only({dict}), key), default])


@_method(dict.get, gives=_a_value_or_default, shape=Shape.SCALAR)
def get(budget: Budget, mapping: Returned[dict[Any, Any]], key: Keyed, default: Returned[Value] = None) -> Any:
    """The value for the key, or `default`."""
    return default if (found := lookup(mapping, key, budget)) is ABSENT else admit(found, budget)


@operator(gives=lambda mapping: mapping.only({dict}), shape=Shape.SCALAR)
def has_keys(mapping: Returned[dict[Any, Any]]) -> Any:
    """`mapping.keys()` after `in`, where the dict itself serves."""
    return mapping


@_method(str.join)
def join(budget: Budget, separator: str, items: Annotated[Iterated, Role.TEXT]) -> str:
    """The texts in `items`, with the separator between them."""
    return text.join(budget, separator, items)


@_method(str.startswith, shape=Shape.SCALAR)
def startswith(budget: Budget, whole: Compared[str], prefix: Compared[str | tuple[Any, ...]]) -> bool:
    """Whether the text starts with `prefix`, or with one of a tuple of them."""
    return text.startswith(budget, whole, prefix)


@_method(str.endswith, shape=Shape.SCALAR)
def endswith(budget: Budget, whole: Compared[str], suffix: Compared[str | tuple[Any, ...]]) -> bool:
    """Whether the text ends with `suffix`, or with one of a tuple of them."""
    return text.endswith(budget, whole, suffix)


@_method(dt.datetime.date, inline="moment.date()")
def date(moment: dt.datetime) -> dt.date:
    """Its date."""
    return moment.date()


@_method(dt.datetime.time, inline="moment.time()")
def time(moment: dt.datetime) -> dt.time:
    """Its time of day."""
    return moment.time()


@_method(dt.date.strftime)
def strftime(budget: Budget, moment: dt.date | dt.time, layout: str) -> str:
    """As text, in a layout such as "%d.%m.%Y"."""
    return layout and format_.call(budget, (moment, layout))


@_method(dt.date.replace, gives=lambda value, *_, **__: Type(value.kinds & {str, dt.date, dt.datetime, dt.time}))
def replace(budget: Budget, value: str | dt.date | dt.time, /, *given: Value, **parts: Value) -> Any:
    """For a call that does not show whether it is on a text or on a date."""
    if isinstance(value, str):
        FUNCTIONS["replace"].require_arguments(1 + len(given), tuple(parts))
        return FUNCTIONS["replace"].call(budget, (value, *given))
    budget.spend(len(given) + len(parts))
    return value.replace(*given, **parts)
