"""Completion in spreadsheet syntax."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise, repeat, takewhile

from exprlang._analysis.context import Context
from exprlang._authoring.callees import field_reader
from exprlang._authoring.complete.draft import TOP, Draft
from exprlang._authoring.complete.offers import MOST_WORDS, Offers, Target, follow, members
from exprlang._authoring.spelling import sheet_column, sheet_field, sheet_path
from exprlang._authoring.suggestion import Suggestion
from exprlang._core.errors.exceptions import Mismatch
from exprlang._core.limits import Limits
from exprlang._core.parameters import Role
from exprlang._core.tree import Node
from exprlang._core.types import ANY, Type
from exprlang._library.sheet import SHEET_FUNCTIONS
from exprlang._library.sheet.coercion import to_text
from exprlang._library.sheet.lambdas import lambda_
from exprlang._library.sheet.logic import let, switch
from exprlang._syntax.hints.wording import SHEET, sheet_text
from exprlang._syntax.sheet import lowering as sheet
from exprlang._syntax.sheet.lexer import function_name

_ENDS_A_VALUE = frozenset({"name", "number", "string", "braces", "column", "error", ")", "%"})
_LOGICALS = (to_text(True), to_text(False))
_LIBRARY = {name: function for name, function in SHEET_FUNCTIONS.items() if name not in _LOGICALS}
_CLOSER = re.compile(r"\s*+\)")
_WORDS = re.compile(r"\w+")


class SheetCompletion:
    def __init__(self, draft: Draft, here: int, context: Context, limits: Limits, *, forgiving: bool) -> None:
        self._draft, self._here, self._limits = draft, here, limits
        self._piece = draft.pieces[here]
        self._offers = Offers(context, limits, self._parse, forgiving=forgiving)
        self._names: dict[str, str] = {}
        """Each LET name as it was written, by its case-blind form."""

    def _parse(self, text: str) -> Node:
        context = self._offers.context
        options = sheet.Options(schema=context.schema, constants=context.constants, declared=context.declared)
        return sheet.parse(text, self._limits, context.functions, options)

    def suggestions(self) -> list[Suggestion]:
        self._gather()
        return self._offers.in_order()

    def _gather(self) -> None:
        draft, piece = self._draft, self._piece
        if not self._bind():
            return
        start = piece.inside if piece.opening else piece.start
        target = Target(draft.source[start : draft.offset], piece.start, piece.end)
        if piece.kind == "string":
            self._in_string(target)
        elif piece.kind == "braces":
            self._references(target._replace(typed=target.typed.lstrip()), bare=False)
        elif piece.kind == "column":
            for name in self._offers.matching(target, self._offers.fields):
                self._offers.add(target, name, "field", sheet_column(name), self._offers.field_type(name))
        elif draft.kind(self._here - 1) in _ENDS_A_VALUE:
            self._after_value(target)
        else:
            self._value(target)

    def _calls(self, bracket: int, body: object) -> bool:
        function = SHEET_FUNCTIONS.get(function_name(self._draft.name(bracket - 1)))
        return function is not None and function.body is body

    def _bind(self) -> bool:
        """Notes the names of LET and LAMBDA in scope. False where a new one is being written."""
        draft = self._draft
        inward = [*reversed(draft.around(self._here)), self._here]
        for bracket, inner in pairwise(inward[1:]):
            is_lambda = self._calls(bracket, lambda_)
            if not is_lambda and not self._calls(bracket, let):
                continue
            given = draft.split(bracket, ",", ";")
            current = next(place for place, each in enumerate(given) if inner in each)
            is_name_due = current < len(given) - 1 if is_lambda else current % 2 == 0 and current < len(given) - 2
            if given[current] == [self._here] and (current == 0 or is_name_due):
                return False
            if is_lambda:
                for (first, *_), passed in zip(filter(None, given[:current]), self._passed(bracket), strict=False):
                    self._note(draft.name(first + (draft.kind(first) == "[")), passed)
                continue
            for written, value in zip(given[:current:2], given[1:current:2], strict=False):
                if len(written) == 1:
                    self._note(draft.name(written[0]), self._type_if_cheap(value))
        return True

    def _passed(self, bracket: int) -> Iterator[Type]:
        """What the LAMBDA with this bracket is called with, and then no known type."""
        draft, outer = self._draft, self._draft.parents[bracket]
        function = None if outer == TOP else SHEET_FUNCTIONS.get(function_name(draft.name(outer - 1)))
        if not (function and function.passes):
            return repeat(ANY)
        before = list(takewhile(lambda each: bracket not in each, draft.split(outer, ",", ";")))
        try:
            function.require_arguments(len(before) + 1)
        except Mismatch:
            return repeat(ANY)
        passed = function.passes(*map(self._type_if_cheap, before))
        return chain([ANY] * function.folds, passed[function.folds :], repeat(ANY))

    def _type_if_cheap(self, places: list[int]) -> Type:
        text = self._draft.text(places)
        return self._type(text) if text and self._offers.can_afford(text) else ANY

    def _note(self, name: str, found: Type) -> None:
        offers = self._offers
        if name:
            offers.variables.pop(self._names.get(name.casefold(), ""), None)
            self._names[name.casefold()], offers.variables[name] = name, found

    def _type(self, text: str) -> Type:
        spellings = (word for word in _WORDS.findall(text) if word.casefold() in self._names)
        return self._offers.type_of(f"={text}", {word: self._root(word) for word in spellings})

    def _root(self, name: str) -> Type:
        variable = self._names.get(name.casefold())
        return self._offers.field_type(name) if variable is None else self._offers.variables[variable]

    def _in_string(self, target: Target) -> None:
        draft, here = self._draft, self._here
        if draft.kind(here - 1) != "(" or draft.name(here - 2).upper() != "FIELD":
            self._compared(target)
            self._key_argument(target)
            return
        closer = _CLOSER.match(draft.source, target.end)
        target = Target(target.typed, draft.pieces[here - 2].start, closer.end() if closer else target.end)
        for name in self._offers.matching(target, self._offers.fields):
            insert = f"{draft.name(here - 2)}({sheet_text(name)})"
            self._offers.add(target, name, "field", insert, self._offers.field_type(name))

    def _key_argument(self, target: Target) -> None:
        """As in `GET(order, "`."""
        draft, bracket = self._draft, self._draft.parents[self._here]
        function = None if bracket == TOP else SHEET_FUNCTIONS.get(function_name(draft.name(bracket - 1)))
        if function and Role.KEY in function.roles(1):
            record, *others = draft.split(bracket, ",", ";")
            keys = members(self._type_if_cheap(record)) if others[:1] == [[self._here]] else {}
            for key in self._offers.matching(target, keys):
                self._offers.add(target, key, "key", sheet_text(key), keys[key])

    def _compared(self, target: Target) -> None:
        draft, here, bracket = self._draft, self._here, self._draft.parents[self._here]
        if draft.kind(here - 1) in ("=", "<>", "==", "!=") and here >= 2:
            first = last = here - 2
            if draft.kind(last) == ")" and (opener := draft.parents[last]) != TOP:
                first = opener - (draft.kind(opener - 1) == "name")
            text = draft.text([first, last])
        elif self._calls(bracket, switch) and [here] in (given := draft.split(bracket, ",", ";"))[1::2]:
            text = draft.text(given[0])
        else:
            return
        compared = self._type(text)
        compared = compared if compared.choices else compared.item or ANY
        self._offers.add_values(target, compared, sheet_text, numbers=self._piece.kind == "name")

    def _after_value(self, target: Target) -> None:
        """The later words of a name that needs braces."""
        draft, first = self._draft, self._here
        while draft.name(first - 1) and self._here - first < MOST_WORDS:
            first -= 1
        if first < self._here:
            start = draft.pieces[first].start
            self._fields(Target(draft.source[start : draft.offset], start, target.end), [], bare=False)

    def _value(self, target: Target) -> None:
        offers, call = self._offers, self._draft.kind(self._here + 1) != "("
        self._compared(target)
        self._references(target, bare=True)
        for name in self._offers.matching(target, offers.variables):
            offers.add(target, name, "variable", name, offers.variables[name])
        offers.add_functions(target, _LIBRARY, call=call)
        if "FIELD" not in _LIBRARY and self._offers.matching(target, ["FIELD"]):
            offers.add_callee(target, field_reader(SHEET), call)
        for word in self._offers.matching(target, _LOGICALS):
            offers.add(target, word, "keyword", word)

    def _references(self, target: Target, *, bare: bool) -> None:
        """Fields and the keys of a path. The steps after the cursor are kept."""
        piece = self._piece
        tail = piece.text[self._draft.offset - (piece.inside if piece.opening else piece.start) :].split(".")[1:]
        self._fields(target, tail, bare=bare)
        *steps, typed = target.typed.split(".")
        if steps:
            keys = members(follow(self._root(steps[0]), steps[1:], through_lists=True), through_lists=True)
            target = target._replace(typed=typed)
            for key in self._offers.matching(target, keys):
                path = ".".join([*steps, key, *_kept(tail, keys[key])])
                self._offers.add(target, key, "key", sheet_path(path, bare=bare), keys[key])

    def _fields(self, target: Target, tail: list[str], *, bare: bool) -> None:
        for name in self._offers.matching(target, self._offers.fields):
            declared, is_bare = self._offers.field_type(name), bare and name.casefold() not in self._names
            path = _kept(tail, declared) and sheet_path(".".join([name, *tail]), bare=is_bare)
            self._offers.add(target, name, "field", path or sheet_field(name, bare=is_bare, declared=True), declared)


def _kept(tail: list[str], holder: Type) -> list[str]:
    return tail if tail and members(holder, through_lists=True) else []
