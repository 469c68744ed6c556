"""The checks that need the object at hand. The policy routes only the attribute names below through them."""

import ast
import datetime as dt
import decimal
import re
import string
from collections.abc import Callable
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any

from exprlang._bridge.quoting import quoted, shorten
from restricted.guardrail import dataframes, packages
from restricted.guardrail.refusal import Refusal
from restricted.guardrail.source import FILENAME

AUTHORS_MODULE = "<formula>"
"""The `__module__` of every class that a submission makes."""

_BINARY = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor"
_OTHER = """
    init repr str format bool hash call eq ne lt le gt ge len iter next reversed contains getitem setitem delitem
    missing enter exit neg pos abs invert int float index round trunc floor ceil
"""
SPECIAL_METHODS = frozenset(
    [f"__{side}{name}__" for name in _BINARY.split() for side in ("", "r", "i")]
    + [f"__{name}__" for name in _OTHER.split()]
)
READABLE_DUNDERS = SPECIAL_METHODS | {"__name__", "__doc__", "__class__", "__cause__"}

DICT_METHODS = frozenset(name for name in dir(dict) if not name.startswith("_"))

_FORMATTERS = frozenset({"format", "format_map"})
_CLOCKS = frozenset({"now", "today", "utcnow"})
# Public names that lead to base classes, to shared registries, and to the object behind an AttributeError.
_INTERNAL = frozenset({"mro", "register", "obj"})
# Taken from a library's class, these would set attributes on whatever they are given.
_SETTERS = frozenset({"__init__", "fset", "setfirstweekday"})
# No view holds an instance of a class of these modules, so running `__init__` again changes nothing that is shared.
_WITHOUT_SHARED_INSTANCES = frozenset({"collections", "json", "random", "statistics"})
_OF_NAMED_TUPLES = frozenset({"_asdict", "_fields", "_replace"})
_GUARDED = _FORMATTERS | _CLOCKS | _INTERNAL | _SETTERS
_INDEX = re.compile(r"\[[^\]]*\]")


def needs_guard(name: str) -> bool:
    return name.startswith("_") or name in _GUARDED


def interpreters_own(name: str, node: ast.AST | None = None) -> Refusal:
    hint = "a formula cannot look inside the interpreter; use public attributes and methods"
    return Refusal(f"the attribute `{shorten(name)}` is not available in a formula", hint, node)


class Attributes:
    def __init__(self, now: dt.datetime) -> None:
        self._now = now

    def read(self, target: object, name: str) -> object:
        if name in _FORMATTERS:
            return _checked_formatter(getattr(target, name))
        if name in _CLOCKS:
            method = getattr(target, name)
            return dataframes.clock_of(method, self._now) or self._on_hosts_clock(method)
        if name in _SETTERS:
            return _checked_setter(getattr(target, name), name)
        if name in _OF_NAMED_TUPLES and issubclass(type(target), tuple):
            return getattr(target, name)
        if name in _INTERNAL and packages.owns(target):  # It may be a column.
            return getattr(target, name)
        if name == "__class__":
            if not (is_authors(type(target)) or isinstance(target, Exception)):
                raise Refusal("`__class__` is not available here", "use `isinstance(value, ...)`")
        elif name not in READABLE_DUNDERS and not _owns(target, name):
            raise Refusal(
                f"`{shorten(name)}` is internal to this value",
                "private attributes work only on classes that the formula defines",
            )
        return getattr(target, name)

    def _on_hosts_clock(self, method: object) -> object:
        kind = method.__self__ if isinstance(method, BuiltinMethodType) else None
        if not (isinstance(method, BuiltinMethodType) and isinstance(kind, type) and issubclass(kind, dt.date)):
            return method
        reading = self._now.astimezone(dt.UTC) if method.__name__ == "utcnow" else self._now

        def now(tz: dt.tzinfo | None = None) -> dt.date:
            moment = reading.replace(tzinfo=None) if tz is None else reading.astimezone(tz)
            if issubclass(kind, dt.datetime):
                return kind.combine(moment.date(), moment.timetz())
            return kind(moment.year, moment.month, moment.day)

        return now if method.__name__ == "now" else lambda: now()


def uncalled_method(row: Callable[[], object], target: object, name: str) -> object:
    """`order.items`, where the row's `order` has the key "items", means the key. Python would give the method."""
    if type(target) is dict and name in target and _is_within(target, row()):
        hint = f"write [{quoted(name)}] for the key, or .{name}(...) to call the method"
        raise Refusal(f"`.{name}` gives a method of this dict, not its key {quoted(name)}", hint, code="dot-on-field")
    return getattr(target, name)


def _is_within(part: object, whole: object) -> bool:
    pending, met = [whole], set()
    while pending:
        if (each := pending.pop()) is part:
            return True
        if isinstance(each, dict | list | tuple) and id(each) not in met:
            met.add(id(each))
            pending += each.values() if isinstance(each, dict) else each
    return False


class Slot:
    """Stands for `target.name` where it is assigned or deleted. `+=` reads it too, so that read is guarded."""

    __slots__ = ("_attributes", "_name", "_target")

    def __init__(self, attributes: Attributes, target: object, name: str) -> None:
        writable = is_authors(target) or is_authors(type(target)) or isinstance(target, Exception | decimal.Context)
        if not (writable or packages.owns(target)) or (name.startswith("_") and not _owns(target, name)):
            raise Refusal(
                f"`{shorten(name)}` cannot be changed on this value",
                "keep it in a variable, a dict, or an object of a class that the formula defines",
            )
        self._attributes, self._target, self._name = attributes, target, name

    @property
    def value(self) -> object:
        read = self._attributes.read if needs_guard(self._name) else getattr
        return read(self._target, self._name)

    @value.setter
    def value(self, value: object) -> None:
        setattr(self._target, self._name, value)

    @value.deleter
    def value(self) -> None:
        delattr(self._target, self._name)


def type_of(value: object, /, *class_parts: object) -> type:
    """`type`, short of making classes or handing out the real `type`."""
    if class_parts or (callable(value) and not is_authors(type(value))):
        raise Refusal("`type` takes one value, which is not a class or a function", "define a class with `class`")
    return type(value)


def is_authors(value: object) -> bool:
    """Whether the submission defined this class or function."""
    if isinstance(value, FunctionType):
        return value.__code__.co_filename == FILENAME
    return issubclass(type(value), type) and vars(value).get("__module__") == AUTHORS_MODULE


def _owns(target: Any, name: str) -> bool:
    """Whether `target` is the author's, and `name` is not something that it inherits from a library."""
    if type(target) is super:
        target = target.__self__  # type: ignore[attr-defined]
    if isinstance(target, FunctionType):
        return is_authors(target)
    kind = target if issubclass(type(target), type) else type(target)
    sources = kind.__mro__ + type(target).__mro__
    return is_authors(kind) and all(is_authors(source) for source in sources if name in vars(source))


def _checked_setter(method: object, name: str) -> object:
    if isinstance(method, FunctionType) and not is_authors(method):
        hint = "use `super().__init__(...)`" if name == "__init__" else "set it on an object of your own"
        raise Refusal(f"this `{name}` cannot be called through its class", hint)
    if name == "__init__" and isinstance(method, MethodType) and not is_authors(kind := type(method.__self__)):
        is_rows_own = issubclass(kind, Exception) or kind.__module__.partition(".")[0] in _WITHOUT_SHARED_INSTANCES
        if not is_rows_own:
            raise Refusal("`__init__` cannot be called again on this value", "make a new one")
    return method


def _checked_formatter(method: Any) -> object:
    """Goes by what was found, since `str.format` is also reached through subclasses and `super()`."""
    if method is str.format or method is str.format_map:
        return lambda template, /, *args, **kwargs: _format(method, template, args, kwargs)
    if isinstance(method, BuiltinMethodType) and isinstance(template := method.__self__, str):
        unbound = getattr(str, method.__name__)
        return lambda *args, **kwargs: _format(unbound, template, args, kwargs)
    return method


def _format(method: Callable[..., str], template: str, args: tuple[object, ...], kwargs: dict[str, object]) -> str:
    _check_template(template)
    return method(template, *args, **kwargs)


def _check_template(template: str) -> None:
    for _, field, spec, _ in string.Formatter().parse(template):
        if field and "." in _INDEX.sub("", field):
            raise Refusal(
                f"the format field `{{{shorten(field)}}}` reads an attribute",
                "use an f-string, or pass the attribute as an argument",
            )
        if spec and "{" in spec:
            _check_template(spec)
