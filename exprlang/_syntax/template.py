"""Finds the `{{ }}` of a template. Braces and quotes inside one belong to its formula."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from exprlang._core.errors import InvalidFormula
from exprlang._core.tree import Stretch

_LITERAL_HINT = 'for the braces themselves, write {{ "{{" }}'
_SPACE = re.compile(r"\s*+")
_PYTHON_PIECE = re.compile(
    r"""[^{}'"\#]++ | [{}]
      | \#(?:[^\r\n}]|\}(?!\}))*+
      | (?P<long>'''|\"\"\")(?:\\.|(?!(?P=long))[^\\])*+(?P=long)
      | (?!'''|\"\"\")(?P<short>['"])(?:\\.|(?!(?P=short))[^\\\r\n])*+(?P=short)""",
    re.VERBOSE | re.DOTALL,
)


class Hole(NamedTuple):
    stretch: Stretch
    """With its braces."""
    start: int
    """Of its formula."""
    source: str


def holes_in(text: str, is_sheet: Callable[[str], bool]) -> Iterator[Hole]:
    """`is_sheet` tells a formula's syntax from its first character."""
    position = 0
    while (opening := text.find("{{", position)) >= 0:
        start = _SPACE.match(text, opening + 2).end()  # type: ignore[union-attr]
        stop = (_past_sheet if is_sheet(text[start : start + 1]) else _past_python)(text, start)
        # Where the reading stopped at a mistake, the formula's own parser says more about it.
        closing = text.find("}}", stop)
        if closing < 0:
            hint = f"end it with }}}}, and close each quote and brace inside it; {_LITERAL_HINT}"
            raise InvalidFormula("this `{{` is never closed", hint=hint)._at(text, opening, opening + 2)
        position = closing + 2
        if closing == start:
            hint = f"write one between the braces, as in {{{{ name }}}}; {_LITERAL_HINT}"
            raise InvalidFormula("there is no formula here", hint=hint)._at(text, opening, position)
        yield Hole((opening, position), start, text[start:closing].rstrip())


def _past_python(text: str, position: int) -> int:
    depth = 0
    while (piece := _PYTHON_PIECE.match(text, position)) and (depth or piece[0] != "}"):
        depth += (piece[0] == "{") - (piece[0] == "}")
        position = piece.end()
    return position


def _past_sheet(text: str, position: int) -> int:
    from exprlang._syntax.sheet.lexer import first_stray  # Most templates never need it.

    return first_stray(text, position)
