"""The decorators of `functools` that set attributes. These set them only on what the formula made."""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

from restricted.guardrail.guards import is_authors
from restricted.guardrail.refusal import Refusal

_MADE_BY_A_CALL = (functools.partial, type(functools.cache(len)))


def _is_own(value: object) -> bool:
    is_function = isinstance(value, FunctionType) and is_authors(value)
    return is_function or is_authors(type(value)) or type(value) in _MADE_BY_A_CALL


def update_wrapper(wrapper: Any, wrapped: Any, *lists: object, **named_lists: object) -> Any:
    _refuse_lists(lists or named_lists)
    if not (_is_own(wrapper) or is_authors(wrapper)):
        raise Refusal("`wraps` cannot change this function", "put it on a function that the formula defines")
    functools.update_wrapper(wrapper, wrapped, ("__name__", "__qualname__", "__doc__"), ())
    if _is_own(wrapped):
        for name, value in getattr(wrapped, "__dict__", {}).items():
            if not name.startswith("__"):
                setattr(wrapper, name, value)
    return wrapper


def wraps(wrapped: Any, *lists: object, **named_lists: object) -> Callable[[Any], Any]:
    _refuse_lists(lists or named_lists)
    return lambda wrapper: update_wrapper(wrapper, wrapped)


def _refuse_lists(lists: object) -> None:
    if lists:
        raise Refusal("`wraps` takes no lists of attributes in a formula", "write @wraps(function)")


def total_ordering(cls: type) -> type:
    if not is_authors(cls):
        raise Refusal("`total_ordering` cannot change this class", "put it on a class that the formula defines")
    return functools.total_ordering(cls)


MEMBERS: dict[str, object] = {each.__name__: each for each in (total_ordering, update_wrapper, wraps)}
