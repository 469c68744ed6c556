"""The host's objects as rows."""

from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any

from exprlang._core.rows import Row
from exprlang._core.values import loaded


def as_row(record: object, attributes: Iterable[str]) -> Row:
    """A row over the listed attributes of `record`. Each is read only when a formula needs it."""
    if isinstance(attributes, str):
        raise TypeError(f"attributes must be a list of names, such as [{attributes!r}]")
    if (labels := _labels(record)) is not None:
        return {name: record[name] for name in attributes if name in labels}  # type: ignore[index]
    return _Attributes(record, dict.fromkeys(attributes))


def _labels(record: Any) -> Container[str] | None:
    """The fields of a row of pandas or NumPy, whose own `name` and `size` are attributes too."""
    if isinstance(record, loaded("pandas", "Series")):
        return record.index  # type: ignore[no-any-return]
    return record.dtype.names if isinstance(record, loaded("numpy", "void")) else None


class _Attributes(Mapping[str, Any]):
    def __init__(self, record: object, names: dict[str, None]) -> None:
        self._record, self._names = record, names

    def __getitem__(self, name: str) -> Any:
        if name not in self._names:
            raise KeyError(name)
        return getattr(self._record, name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"as_row(<{type(self._record).__name__}>, {list(self._names)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return as_row, (self._record, list(self._names))
