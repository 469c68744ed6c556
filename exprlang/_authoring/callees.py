"""How each kind of function is shown to an author, and which of its parameters takes an argument."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from inspect import Parameter
from typing import TYPE_CHECKING, Any

from exprlang._analysis.names import signature_of
from exprlang._core.function import Function
from exprlang._core.signatures import shown
from exprlang._core.syntax import Syntax
from exprlang._library.reference import KEYWORDS
from exprlang._syntax.hints.wording import SHEET

if TYPE_CHECKING:
    from exprlang._library.sheet.registry import SheetFunction

_MORE = "…"


@dataclass(frozen=True, slots=True)
class Callee:
    name: str
    description: str
    written: tuple[str, ...]
    """What stands between its brackets: the parameters, and perhaps `…`."""
    fixed: int
    """How many parameters each take one argument by position."""
    repeated: int = 0
    """How many after those take the further arguments in turn."""
    has_last: bool = False
    """Whether one more takes the last argument, as in LET."""
    by_keyword: Mapping[str, int] = field(default_factory=dict)
    other_keywords: int | None = None

    @property
    def usage(self) -> str:
        return f"{self.name}({', '.join(self.written)})"

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(each for each in self.written if each != _MORE)

    def taker(self, argument: int | str, *, is_last: bool) -> int | None:
        """The place among the `parameters` of the one for this position or keyword."""
        if isinstance(argument, str):
            return self.by_keyword.get(argument, self.other_keywords)
        if argument < self.fixed:
            return argument
        if not self.repeated:
            return None
        rounds, turn = divmod(argument - self.fixed, self.repeated)
        return self.fixed + (self.repeated if self.has_last and is_last and rounds and not turn else turn)


def field_reader(syntax: Syntax) -> Callee:
    return Callee(syntax.word("field"), "The field of this name, whatever characters it has.", ("name",), 1)


def built_in(function: Function) -> Callee:
    return _in_python(function.name, function.description, [*function.signature.parameters.values()])


def method(name: str, function: Function) -> Callee:
    return _in_python(name, function.description, [*function.signature.parameters.values()][1:])


def sheet_built_in(function: "SheetFunction") -> Callee:
    if not function.in_turn:
        return _in_sheet(function.name, function.description, [*function.signature.parameters.values()])
    written: list[str] = []
    fixed = repeated = 0
    for place, each in enumerate(function.in_turn):
        if isinstance(each, str):
            written.append(each)
        else:
            fixed, repeated = place, len(each)
            written += [*each, _MORE]
    return Callee(function.name, function.description, tuple(written), fixed, repeated, written[-1] != _MORE)


def hosted(name: str, function: Callable[..., Any], syntax: Syntax) -> Callee:
    """A host's function, or a named formula. Only the first paragraph of a docstring is for authors."""
    signature = signature_of(function)
    while isinstance(function, partial) and "__doc__" not in vars(function):
        function = function.func
    summary = " ".join(KEYWORDS.sub("", inspect.getdoc(function) or "").partition("\n\n")[0].split())
    if signature is None:
        return Callee(name, summary, (_MORE,), 0)
    return (_in_sheet if syntax is SHEET else _in_python)(name, summary, [*signature.parameters.values()])


def _in_python(name: str, description: str, declared: list[Parameter]) -> Callee:
    kinds = [each.kind for each in declared]
    named = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
    return Callee(
        name,
        description,
        tuple(map(shown, declared)),
        fixed=sum(kind < Parameter.VAR_POSITIONAL for kind in kinds),
        repeated=kinds.count(Parameter.VAR_POSITIONAL),
        by_keyword={each.name: place for place, each in enumerate(declared) if each.kind in named},
        other_keywords=len(kinds) - 1 if Parameter.VAR_KEYWORD in kinds else None,
    )


def _in_sheet(name: str, description: str, declared: list[Parameter]) -> Callee:
    """It has no keyword arguments."""
    positional = [each for each in declared if each.kind <= Parameter.VAR_POSITIONAL]
    written = [("{}" if e.default is e.empty else "[{}]").format(e.name.removesuffix("_")) for e in positional]
    repeated = sum(each.kind == Parameter.VAR_POSITIONAL for each in positional)
    return Callee(name, description, (*written, *[_MORE] * repeated), len(positional) - repeated, repeated)
