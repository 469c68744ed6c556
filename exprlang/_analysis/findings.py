"""What a check works from, and where it collects what it finds."""

from dataclasses import replace

from exprlang._analysis.context import Context
from exprlang._analysis.diagnostics import Diagnostic, Severity
from exprlang._core.errors import InvalidFormula, Span
from exprlang._core.errors.quoting import shorten
from exprlang._core.tree import Located
from exprlang._library.python.results import UnknownKey

MOST_DIAGNOSTICS = 100
"""Of each severity."""


class Findings:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._found: dict[Severity, dict[object, Diagnostic]] = {"error": {}, "warning": {}, "info": {}}

    def under(self, context: Context) -> "Findings":
        """Collects in the same place, for a part that has another context."""
        other = Findings(context)
        other._found = self._found
        return other

    def text(self, place: Located) -> str:
        return shorten(self._context.source[place.start : place.end])

    @property
    def is_full(self) -> bool:
        return len(self._found["error"]) >= MOST_DIAGNOSTICS

    def add(self, diagnostic: Diagnostic) -> None:
        found = self._found[diagnostic.severity]
        if len(found) >= MOST_DIAGNOSTICS:
            return
        key: object = diagnostic.code, diagnostic.span
        if diagnostic.severity == "error":
            from exprlang._analysis.bare_names import reworded  # Only a mistake needs it.

            if better := reworded(
                diagnostic.code, diagnostic.message, diagnostic.span, diagnostic._source, self._context
            ):
                diagnostic, key = replace(diagnostic, **better._asdict()), better.span  # One name is one mistake.
        found.setdefault(key, diagnostic)

    def report(self, severity: Severity, place: Located, code: str, message: str, hint: str | None) -> None:
        if len(self._found[severity]) >= MOST_DIAGNOSTICS:
            return
        source, places = self._context.source, self._context.places
        if places is None:
            self.add(Diagnostic(severity, code, message, hint, Span._of(source, place.start, place.end), source))
        # In a named formula, a test that one call's arguments settle is there for other calls.
        elif place.start <= len(places.source) or not code.startswith("always-"):
            error = places.locate(InvalidFormula(message, code=code, hint=hint), place.start, place.end)
            self.add(Diagnostic._of(error, places.source, severity))

    def warn(self, place: Located, code: str, message: str, hint: str | None) -> None:
        self.report("warning", place, code, message, hint)

    def mismatch(self, place: Located, message: str, hint: str | None) -> None:
        """For what fails whenever it is reached."""
        self.report("error" if self._context.strict else "warning", place, "type-mismatch", message, hint)

    def unknown_key(self, severity: Severity, place: Located, unknown: UnknownKey) -> None:
        if len(self._found[severity]) < MOST_DIAGNOSTICS:  # Looking for a suggestion is slow.
            error = unknown.as_error()
            self.report(severity, place, error.code, error.message, error.hint)

    def in_order(self) -> list[Diagnostic]:
        """Errors first, and each kind in the order of the text."""
        return [each for found in self._found.values() for each in sorted(found.values(), key=_position)]


def _position(diagnostic: Diagnostic) -> tuple[int, int]:
    return diagnostic.span.start, diagnostic.span.end
