"""`typing` as inert names. The real ones compile text, pass attributes on, and cache what they are given."""

import typing
from collections.abc import Callable
from typing import Any, NoReturn

from exprlang._bridge.guest import offered_members
from restricted.guardrail.refusal import Refusal
from restricted.guardrail.stand_ins import records


class _Generic:
    __slots__ = ()

    def __class_getitem__(cls, arguments: object) -> type:
        return cls


class _Hint:
    __slots__ = ("_arguments", "_kind", "_name")

    def __init__(self, name: str, kind: type | None = None, arguments: tuple[object, ...] = ()) -> None:
        """`kind` is the class that it stands for, as `List` does for `list`."""
        self._name, self._kind, self._arguments = name, kind, arguments

    def __getitem__(self, arguments: object) -> "_Hint":
        return _Hint(self._name, self._kind, arguments if isinstance(arguments, tuple) else (arguments,))

    def __iter__(self) -> NoReturn:  # Python would otherwise ask for items without end.
        self._refuse()

    def __or__(self, other: object) -> "_Hint":
        return _Hint("typing.Union", None, (self, other))

    def __ror__(self, other: object) -> "_Hint":
        return _Hint("typing.Union", None, (other, self))

    def __eq__(self, other: object) -> bool:
        if self is not other and (self._arguments or (isinstance(other, _Hint) and other._arguments)):
            self._refuse()  # `Optional[int]` would have to equal `int | None`.
        return self is other

    def __hash__(self) -> int:
        return hash(self._name)

    def __repr__(self) -> str:
        return self._refuse() if self._arguments else self._name

    def __call__(self, *arguments: object, **named: object) -> NoReturn:
        self._refuse()

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value, self._checked())

    def __subclasscheck__(self, kind: type) -> bool:
        return issubclass(kind, self._checked())

    def __mro_entries__(self, bases: tuple[object, ...]) -> tuple[type, ...]:
        if self._kind is not _Generic:
            return (self._kind or self._refuse(),)
        last = [base for base in bases if isinstance(base, _Hint) and base._kind is _Generic][-1]
        return (_Generic,) if self is last else ()

    def _checked(self) -> Any:
        if self._name == "typing.Union" and self._arguments:
            return tuple(type(None) if each is None else each for each in self._arguments)
        if self._name == "typing.Optional" and self._arguments:
            return (*self._arguments, type(None))
        return self._kind if self._kind not in (None, _Generic) and not self._arguments else self._refuse()

    def _refuse(self) -> NoReturn:
        hint = "use it in annotations, and a class such as `list` or `str` elsewhere"
        raise Refusal(f"`{self._name}` cannot be used this way in a formula", hint)


def _hint(name: str) -> _Hint:
    kind = _Generic if name in ("Generic", "Protocol") else typing.get_origin(getattr(typing, name))
    return _Hint(f"typing.{name}", kind if isinstance(kind, type) and kind is not type else None)


def _variable(name: str, *constraints: object, **options: object) -> _Hint:
    return _Hint(f"~{name}")


def _new_type(name: str, tp: object) -> Callable[[object], object]:
    return lambda value, /: value


def _overload(function: object) -> Callable[..., NoReturn]:
    def declared_only(*arguments: object, **named: object) -> NoReturn:
        raise NotImplementedError("an `@overload` needs a definition after it that has no such decorator")

    return declared_only


MEMBERS: dict[str, object] = {
    **{name: _hint(name) for name in offered_members("typing")},
    **records.MEMBERS,
    "NewType": _new_type,
    "ParamSpec": _variable,
    "TYPE_CHECKING": False,
    "Text": str,
    "TypeVar": _variable,
    "cast": lambda typ, val: val,
    "final": lambda f: f,
    "overload": _overload,
}
