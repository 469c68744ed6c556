"""The host's objects as rows."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Set
from functools import partial
from typing import Any

from exprlang._core.rows import Row
from exprlang._core.values import loaded


def as_row(record: object, attributes: Iterable[str]) -> Row:
    """A row over the listed attributes of `record`. Each is read only when a formula needs it.

    One with a dot, such as `"customer.name"` or `"lines.net"`, follows a relation to a record or a list of them.
    """
    if (labels := _labels(record)) is not None:
        return {name: record[name] for name in _listed(attributes) if name in labels}  # type: ignore[index]
    return _Attributes(record, grouped(attributes, partial(hasattr, record)))


def _listed(attributes: Iterable[str]) -> Iterable[str]:
    if isinstance(attributes, str):
        raise TypeError(f"attributes must be a list of names, such as [{attributes!r}]")
    return attributes


def grouped(attributes: Iterable[str], is_whole: Callable[[str], bool]) -> dict[str, list[str]]:
    """Each first name, with what follows its dots. `is_whole` tells a name that has a dot of its own."""
    groups: dict[str, list[str]] = {}
    for name in _listed(attributes):
        if "." not in name or is_whole(name):
            groups.setdefault(name, [])
        else:
            first, _, rest = name.partition(".")
            groups.setdefault(first, []).extend(filter(None, [rest]))
    return groups


def _followed(record: object, name: str, attributes: list[str]) -> Any:
    try:
        linked = getattr(record, name)
    except loaded("django.core.exceptions", "ObjectDoesNotExist"):  # The far side of a one-to-one field.
        return None
    queries = (loaded("django.db.models", "Manager"), loaded("django.db.models", "QuerySet"))
    if isinstance(linked, (*queries, loaded("sqlalchemy.orm", "Query"))):
        linked = list(linked.all())
    elif isinstance(linked, loaded("sqlalchemy.orm", "KeyFuncDict")):
        linked = list(linked.values())
    if isinstance(linked, list | tuple | Set) and not hasattr(linked, "_fields"):  # A named tuple is a record.
        return [as_row(each, attributes) for each in linked]
    return None if linked is None else as_row(linked, attributes)


def _labels(record: Any) -> Container[str] | None:
    """The fields of a row of pandas or NumPy, whose own `name` and `size` are attributes too."""
    if isinstance(record, loaded("pandas", "Series")):
        return record.index  # type: ignore[no-any-return]
    return record.dtype.names if isinstance(record, loaded("numpy", "void")) else None


class _Attributes(Mapping[str, Any]):
    def __init__(self, record: object, names: dict[str, list[str]]) -> None:
        self._record, self._names = record, names

    def __getitem__(self, name: str) -> Any:
        if name not in self._names:
            raise KeyError(name)
        inner = self._names[name]
        return _followed(self._record, name, inner) if inner else getattr(self._record, name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"as_row(<{type(self._record).__name__}>, {self._attributes()})"

    def __reduce__(self) -> tuple[Any, ...]:
        return as_row, (self._record, self._attributes())

    def _attributes(self) -> list[str]:
        return [each for name, inner in self._names.items() for each in [f"{name}.{rest}" for rest in inner] or [name]]
