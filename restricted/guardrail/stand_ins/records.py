"""`namedtuple`, `NamedTuple` and `TypedDict`. Annotations are dropped, so the policy leaves a mark for each."""

import collections
from collections.abc import Iterable
from typing import Any, NoReturn

from restricted.guardrail.guards import AUTHORS_MODULE

ANNOTATED = "<annotated> "
"""In the namespace of a class, this comes before each name that has an annotation."""


def namedtuple(
    typename: str, field_names: str | Iterable[str], *, rename: bool = False, defaults: Iterable[object] | None = None
) -> type:
    # `namedtuple` builds code from the names, and a subclass of `str` could lie to its checks.
    names = field_names.replace(",", " ").split() if isinstance(field_names, str) else field_names
    typename, *names = (str.encode(str(name)).decode() for name in (typename, *names))
    return collections.namedtuple(typename, names, rename=rename, defaults=defaults, module=AUTHORS_MODULE)


class _MakesNamedTuple(type):
    def __new__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> Any:
        if not bases:
            return super().__new__(cls, name, bases, namespace)
        fields = [key.removeprefix(ANNOTATED) for key in namespace if key.startswith(ANNOTATED)]
        defaulted = [field for field in fields if field in namespace]
        if defaulted != fields[len(fields) - len(defaulted) :]:
            raise TypeError("in a NamedTuple, a field without a default cannot follow one that has a default")
        if taken := sorted(namespace.keys() & {"__init__", "__slots__", "_asdict", "_fields", "_make", "_replace"}):
            raise TypeError(f"a NamedTuple cannot define `{taken[0]}`")
        record = namedtuple(name, fields, defaults=[namespace[field] for field in defaulted])
        others = tuple(base for base in bases if base is not _NamedTupleBase)
        methods = {key: value for key, value in namespace.items() if key not in fields}
        return type(name, (record, *others), methods | {"__slots__": ()})


class _NamedTupleBase(metaclass=_MakesNamedTuple):
    pass


class _NamedTuple:
    __slots__ = ()

    def __call__(self, typename: str, fields: Iterable[tuple[str, object]] = (), /, **named: object) -> type:
        return namedtuple(typename, [*(name for name, _ in fields), *named])

    def __mro_entries__(self, bases: object) -> tuple[type]:
        return (_NamedTupleBase,)


class _MakesDicts(type):
    def __call__(cls, /, *args: Any, **named: Any) -> dict[Any, Any]:
        return dict(*args, **named)

    def __instancecheck__(cls, value: object) -> NoReturn:
        raise TypeError("TypedDict does not support instance and class checks")

    __subclasscheck__ = __instancecheck__


class _TypedDictBase(metaclass=_MakesDicts):
    def __init_subclass__(cls, total: bool = True) -> None:
        pass


class _TypedDict:
    __slots__ = ()

    def __call__(self, typename: str, fields: object = None, /, **named: object) -> type:
        return _MakesDicts(typename, (_TypedDictBase,), {"__module__": AUTHORS_MODULE})

    def __mro_entries__(self, bases: object) -> tuple[type]:
        return (_TypedDictBase,)


MEMBERS: dict[str, object] = {"NamedTuple": _NamedTuple(), "TypedDict": _TypedDict()}
