"""What completion does alike in both syntaxes: finding types, matching what was typed, and ordering."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from exprlang._analysis.checking import check_types
from exprlang._analysis.context import Context
from exprlang._analysis.findings import Findings
from exprlang._authoring import callees
from exprlang._authoring.previews import preview
from exprlang._authoring.suggestion import Kind, Suggestion
from exprlang._core.errors import FormulaError, Span
from exprlang._core.function import Function
from exprlang._core.limits import Limits
from exprlang._core.tree import Node
from exprlang._core.types import ANY, SEQUENCES, Type
from exprlang._pipeline import written_out
from exprlang._syntax.hints.wording import PYTHON

MOST_WORDS = 6
"""Of a name with spaces that is typed without its braces or quotes."""

_LONGEST_EXPRESSION = 1_000
_CHARACTERS_FOR_VARIABLES = 4_000
_CHARACTERS_FOR_A_START = 40
_DEEPEST_LIST = 16
_SHORTEST_NEAR_MISS = 4
_ORDER: tuple[Kind, ...] = ("key", "variable", "field", "constant", "function", "keyword")
_LATER_WORD = re.compile(r"(?<=[\W_])[^\W_]|(?<=[a-z])[A-Z]")


class Target(NamedTuple):
    """The stretch that a suggestion replaces, and the part of a name that is typed so far."""

    typed: str
    start: int
    end: int


class Offers:
    def __init__(
        self, context: Context, limits: Limits, parse: Callable[[str], Node | None], *, forgiving: bool
    ) -> None:
        self.context, self._limits, self._is_forgiving = context, limits, forgiving
        self.fields = dict.fromkeys([*(context.schema.types if context.schema else ()), *context.constants]).keys()
        """And the constants, which are written alike."""
        self.variables: dict[str, Type] = {}
        self._parse = parse
        self._allowance = _CHARACTERS_FOR_VARIABLES
        self._spans: dict[Target, Span] = {}
        self._found: list[tuple[tuple[bool, int, str], Suggestion]] = []

    def in_order(self) -> list[Suggestion]:
        return [suggestion for _, suggestion in sorted(self._found, key=lambda each: each[0])]

    def matching(self, target: Target, labels: Iterable[str]) -> list[str]:
        """Those that start with what is typed, or have a later word that does: `pri` finds `Unit Price`."""
        typed = target.typed.casefold()
        if self._is_forgiving and len(typed) >= _SHORTEST_NEAR_MISS and typed[-1].isalnum():
            return [each for each in labels if any(_starts_nearly_with(words, typed) for words in _words_on(each))]
        holding = (each for each in labels if typed in each.casefold())
        return [each for each in holding if any(words.startswith(typed) for words in _words_on(each))]

    def field_type(self, name: str) -> Type:
        return self.context.declared(name) or ANY

    def type_of(self, text: str, known: Mapping[str, Type] | None = None) -> Type:
        """By the real parser and checker, for a finished part of the text."""
        if len(text) > _LONGEST_EXPRESSION:
            return ANY
        context = replace(self.context, source=text, known=self.variables if known is None else known, strict=False)
        try:
            root = self._parse(text)
            if root is None:
                return ANY
            root, context = written_out(root, context, self._limits)
            return check_types(root, None, context, Findings(context), thorough=False)[root]
        except (FormulaError, RecursionError):
            return ANY

    def can_afford(self, text: str) -> bool:
        """Whether to find the type of one more variable. A text may bind thousands."""
        self._allowance -= min(len(text), _LONGEST_EXPRESSION) + _CHARACTERS_FOR_A_START
        return self._allowance >= 0

    def add(
        self,
        target: Target,
        label: str,
        kind: Kind,
        insert: str | None,
        detail: Type | str = "",
        doc: str = "",
        *,
        first: bool = False,
    ) -> None:
        """For a label that is among the `matching`. `insert` is None if it cannot be written here."""
        if insert is None:
            return
        if kind == "field" and label in self.context.constants:
            kind, doc = "constant", preview(self.context.constants[label].value, self.context.syntax)
        if target not in self._spans:
            self._spans[target] = Span._of(self.context.source, target.start, target.end)
        shown = "" if isinstance(detail, Type) and detail.is_vague else str(detail)
        folded = label.casefold()
        rank = not folded.startswith(target.typed.casefold()), -1 if first else _ORDER.index(kind), folded
        self._found.append((rank, Suggestion(label, kind, insert, self._spans[target], shown, doc)))

    def add_values(self, target: Target, compared: Type, quote: Callable[[str], str | None], *, numbers: bool) -> None:
        """The declared values of what is compared."""
        values = {str(each): each for each in compared.choices or () if numbers or isinstance(each, str)}
        for label in self.matching(target, values):
            insert = quote(label) if isinstance(values[label], str) else label
            self.add(target, label, "keyword", insert, type(values[label]).__name__, first=True)

    def add_functions(self, target: Target, library: Mapping[str, Function], *, call: bool) -> None:
        """Host functions shadow the library's. With `call`, the bracket is written too."""
        hosted, syntax = self.context.functions, self.context.syntax
        hidden = {*map(syntax.word, hosted), *(self.variables if syntax is PYTHON else ())}
        for name in self.matching(target, library):
            if name not in hidden:
                self.add_function(target, name, *_described(library[name]), call)
        self.add_host_functions(target, hosted, call=call)

    def add_host_functions(self, target: Target, hosted: Mapping[str, Callable[..., Any]], *, call: bool) -> None:
        for name in self.matching(target, hosted):
            self.add_callee(target, callees.hosted(name, hosted[name], self.context.syntax), call)

    def add_callee(self, target: Target, callee: callees.Callee, call: bool) -> None:
        self.add_function(target, callee.name, callee.usage, callee.description, call)

    def add_function(self, target: Target, name: str, shown: str, doc: str, call: bool) -> None:
        brackets = "()" if shown.endswith("()") else "("
        self.add(target, name, "function", name + brackets * call, shown, doc)


def _words_on(label: str) -> Iterator[str]:
    """The label from its start, and from each later word."""
    yield label.casefold()
    yield from (label[word.start() :].casefold() for word in _LATER_WORD.finditer(label))


def _starts_nearly_with(label: str, typed: str) -> bool:
    """But for one letter that is wrong, extra, left out or swapped with the next."""
    at = next((at for at, letter in enumerate(typed) if label[at : at + 1] != letter), len(typed))
    label, typed = label[at:], typed[at:]
    first, rest = label[:1], typed[1:]
    return label.startswith((first + rest, rest, first + typed, rest[:1] + typed[:1] + rest[1:]))


@cache
def _described(function: Function) -> tuple[str, str]:
    return function.usage, function.description


def members(holder: Type, *, through_lists: bool = False) -> Mapping[str, Type]:
    for _ in range(_DEEPEST_LIST * through_lists):
        if holder.record or not holder.kinds & SEQUENCES:
            break
        holder = holder.item or ANY
    if dict not in holder.kinds:
        return {}
    if holder.record:
        return holder.record.members
    return {key: holder.values for key in holder.keys.choices or () if isinstance(key, str)}


def follow(holder: Type, keys: Iterable[str], *, through_lists: bool = False) -> Type:
    for key in keys:
        if holder.is_vague:
            break
        if holder.kinds & SEQUENCES and key.removeprefix("-").isdecimal():
            holder = holder.item or ANY
        else:
            holder = members(holder, through_lists=through_lists).get(key, ANY if holder.record else holder.values)
    return holder
