"""What a syntax adds to a tree: whether failures are values, and the words of its messages."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from exprlang._core.errors import EvaluationError
from exprlang._core.errors.quoting import Hint, closest, shorten, when_read


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Syntax:
    name: Literal["python", "sheet"]
    has_faults: bool
    sign: str
    """What its formulas start with."""
    language: str
    blank: str
    word: Callable[[str], str]
    """Spells `True` or `date` in its own case."""
    text: Callable[[str], str]
    reference: Callable[[str], str]
    """Writes a field's name."""
    not_fields: Mapping[str, str]
    """Hints for names, in small letters, that were probably meant as something else."""
    remedies: Mapping[type, str]
    """Hints on how to get a value of a type. That of `NoneType` is on how to be rid of one."""

    def field_hint(self, name: str, known: Iterable[object]) -> Hint:
        """What the author probably meant by a name that is no field."""
        return self.not_fields.get(name.lower()) or when_read(self._suggest, name, known)

    def _suggest(self, name: str, known: list[str]) -> str | None:
        return None if (match := closest(name, known)) is None else f"did you mean `{self.reference(shorten(match))}`?"

    def missing_field(self, name: str, known: Iterable[object]) -> EvaluationError:
        hint = self.field_hint(name, known)
        return EvaluationError(f"the row has no field `{shorten(name)}`", code="missing-field", hint=hint)
