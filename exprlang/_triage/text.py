"""The author's text, for quoting from and pointing at."""

from dataclasses import dataclass

from exprlang._core.errors import InvalidFormula
from exprlang._core.errors.quoting import shorten
from exprlang._core.tree import Located

BROKEN_LINE_HINT = "to continue an expression on the next line, put all of it in ( )"


@dataclass(frozen=True, slots=True)
class Text:
    source: str

    def of(self, place: Located) -> str:
        return self.source[place.start : place.end]

    def brief(self, place: Located) -> str:
        return shorten(self.of(place))

    def mistake(self, place: Located, message: str, hint: str | None = None, *, code: str = "syntax") -> InvalidFormula:
        return InvalidFormula(message, code=code, hint=hint)._at(self.source, place.start, place.end)
