"""The annotated members of a pydantic model, a dataclass or a TypedDict."""

import dataclasses
import inspect
import sys
import typing
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, get_args, get_origin

_MARKS = ("model_fields", "__dataclass_fields__", "__optional_keys__")


def has_members(annotation: Any) -> bool:
    owner = get_origin(annotation) or annotation
    return isinstance(owner, type) and any(hasattr(owner, mark) for mark in _MARKS)


def members_of(annotation: Any) -> dict[str, Any]:
    """The annotation of each, for a class that `has_members`."""
    owner = get_origin(annotation) or annotation
    if hasattr(owner, "model_fields"):
        return _of_model(owner)
    members = {
        name: _resolved(written, base)
        for base in reversed(owner.__mro__)
        for name, written in inspect.get_annotations(base).items()
    }
    if dataclasses.is_dataclass(owner):
        members = {field.name: members[field.name] for field in dataclasses.fields(owner)}
    given = dict(zip(getattr(owner, "__parameters__", ()), get_args(annotation), strict=False))
    return {name: _filled_in(each, given) for name, each in members.items()} if given else members


def result_of(function: Callable[..., Any]) -> Any:
    """Its return annotation, or `Any`."""
    function = inspect.unwrap(function)
    return _resolved(getattr(function, "__annotations__", {}).get("return", Any), function)


def _of_model(model: Any) -> dict[str, Any]:
    """Under the names that `model_dump()` gives them."""
    by_alias = model.model_config.get("serialize_by_alias")
    members = {}
    for name, field in model.model_fields.items():
        members[(by_alias and field.serialization_alias) or name] = _resolved(field.annotation, model)
    for name, field in model.model_computed_fields.items():
        getter = getattr(field.wrapped_property, "fget", None) or field.wrapped_property.func
        is_stated = field.return_type is not sys.modules["pydantic_core"].PydanticUndefined
        members[(by_alias and field.alias) or name] = field.return_type if is_stated else result_of(getter)
    return members


def _resolved(annotation: Any, owner: Any) -> Any:
    """With its quoted names looked up. One that the owner's module lacks, such as a local class, stands for `Any`."""
    if not _may_quote(annotation):
        return annotation
    holder = SimpleNamespace(__annotations__={"it": annotation})
    module = getattr(owner, "__globals__", None) or getattr(sys.modules.get(owner.__module__), "__dict__", {})
    elsewhere: dict[str, Any] = {}
    while True:
        try:
            return typing.get_type_hints(holder, module, elsewhere, include_extras=True)["it"]
        except NameError as error:
            if not (name := error.name) or name in elsewhere:
                return Any
            found = owner if name == getattr(owner, "__name__", None) else getattr(owner, name, None)
            elsewhere[name] = found if isinstance(found, type) else Any
        except (AttributeError, SyntaxError, TypeError):
            return Any


def _may_quote(annotation: Any) -> bool:
    """Looking names up is slow, and an environment should be cheap to make."""
    if type(annotation) is type:
        return False
    return isinstance(annotation, str | typing.ForwardRef) or any(map(_may_quote, get_args(annotation)))


def _filled_in(annotation: Any, given: dict[Any, Any]) -> Any:
    if isinstance(annotation, typing.TypeVar):
        return given.get(annotation, Any)
    variables = getattr(annotation, "__parameters__", ()) if get_origin(annotation) else ()
    return annotation[tuple(given.get(each, Any) for each in variables)] if variables else annotation
