"""Counts failed rows, or groups, by cause, in bounded memory."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from escalate._tables.definitions import unlabelled
from exprlang import FormulaError

_PLACES_LISTED = 10


@dataclass(slots=True)
class Places:
    """How many rows, or groups, and the first few of them."""

    count: int = 0
    places: list[str] = field(default_factory=list)

    def add(self, place: object) -> None:
        self.count += 1
        if len(self.places) < _PLACES_LISTED:
            self.places.append(str(place))

    def where(self, noun: str) -> str:
        places = ", ".join(self.places)
        if unlisted := self.count - len(self.places):
            places += f" and {unlisted:,} more"
        return f"{noun} {places}" if self.count == 1 else f"{self.count:,} {noun}s: {places}"


@dataclass(slots=True, kw_only=True)
class _Cause(Places):
    first_error: FormulaError
    spread_to: dict[str, None] = field(default_factory=dict)


class Failures:
    """A cause is one error code at one place in one formula; messages may differ, as they quote the row."""

    def __init__(self, noun: str = "row") -> None:
        self.noun = noun
        self.count = 0
        self._causes: dict[tuple[str, str, object], _Cause] = {}

    def add(self, place: object, errors: Mapping[str, FormulaError]) -> None:
        """Count one row, given its error for each formula's label. An error that was passed on counts once."""
        self.count += 1
        counted = set()
        for label, error in errors.items():
            key = (error._origin or label, error.code, error.span)
            cause = self._causes.get(key) or self._causes.setdefault(key, _Cause(first_error=error))
            if not label.startswith(key[0]):
                cause.spread_to[label] = None
            if key not in counted:
                counted.add(key)
                cause.add(place)

    def describe(self) -> Iterator[tuple[str, FormulaError]]:
        """A heading and the first error for each cause, the commonest first."""
        for (label, _, _), cause in sorted(self._causes.items(), key=lambda item: -item[1].count):
            heading = f"{label} failed in {cause.where(self.noun)}"
            if others := list(cause.spread_to):
                more = f" and {len(others) - _PLACES_LISTED:,} more" if len(others) > _PLACES_LISTED else ""
                heading += f"; so did what needs it: {', '.join(others[:_PLACES_LISTED])}{more}"
            yield heading, unlabelled(cause.first_error)

    def heading_of(self, error: FormulaError) -> str | None:
        cause = self._causes.get((error._origin or "", error.code, error.span))
        return f"{error._origin} failed in {cause.where(self.noun)}" if cause else None
