"""Completion in Python syntax."""

import re
from dataclasses import replace
from functools import partial
from inspect import Parameter

from exprlang._analysis.context import Context
from exprlang._analysis.names import signature_of
from exprlang._authoring.callees import field_reader
from exprlang._authoring.complete.dots import offer_members
from exprlang._authoring.complete.draft import OPENER_OF, TOP, Draft
from exprlang._authoring.complete.offers import MOST_WORDS, Offers, Target, follow, members
from exprlang._authoring.complete.scopes import bindings, is_being_bound
from exprlang._authoring.spelling import python_field, python_text
from exprlang._authoring.suggestion import Suggestion
from exprlang._core.limits import Limits
from exprlang._core.parameters import Role
from exprlang._core.signatures import usage
from exprlang._core.tree import Node
from exprlang._core.types import ANY, Type
from exprlang._library.python import FUNCTIONS
from exprlang._pipeline import lower_python
from exprlang._syntax.hints.wording import PYTHON
from exprlang._syntax.python import lowering as python

_ENDS_A_VALUE = frozenset({"name", "number", "string", "True", "False", "None", *OPENER_OF})
_BEFORE_A_VALUE = ("True", "False", "None", "not")
_AFTER_A_VALUE = ("and", "or", "if", "else", "for", "in", "not in", "is", "is not")
_CLOSERS = {closer: re.compile(rf"\s*+\{closer}") for closer in "])"}


class PythonCompletion:
    def __init__(self, draft: Draft, here: int, context: Context, limits: Limits, *, forgiving: bool) -> None:
        self._draft, self._here, self._limits = draft, here, limits
        self._piece = draft.pieces[here]
        self._bracket = draft.parents[here]
        self._offers = Offers(context, limits, self._parse, forgiving=forgiving)
        openings = (draft.pieces[each].text for each in draft.around(here)[:-1])
        self._quotes = {text for text in openings if text[0] in "'\""}
        """Those of the f-strings around the cursor."""

    def _parse(self, text: str) -> Node | None:
        try:
            return lower_python(replace(self._offers.context, source=text), self._limits)
        except python.NotInLanguage:
            return None

    def suggestions(self) -> list[Suggestion]:
        self._gather()
        return self._offers.in_order()

    def _gather(self) -> None:
        draft, piece, offers = self._draft, self._piece, self._offers
        for name, expression in bindings(draft, self._here):
            is_told = expression and offers.can_afford(expression)
            offers.variables[name] = self._type(expression) if is_told else ANY
        if piece.kind == "string":
            self._in_string(Target(draft.source[piece.inside : draft.offset], piece.start, piece.end))
            return
        target = Target(draft.source[piece.start : draft.offset], piece.start, piece.end)
        before = draft.kind(self._here - 1)
        if before == "." and offers.context.dots:
            offer_members(draft, self._here, offers, target, self._type_before(self._here - 1), self._quoted)
        elif before == ".":
            self._after_dot(target)
        elif before in _ENDS_A_VALUE:
            self._after_value(target)
        elif before != "!" and not is_being_bound(draft, self._here):
            self._value(target)

    def _type(self, text: str) -> Type:
        return self._offers.type_of(f"({text}\n)")

    def _type_before(self, place: int) -> Type:
        """Of the name, call, subscripts or dots that end just before this piece."""
        draft, first = self._draft, place
        while True:
            while first > 0 and draft.kind(first - 1) in OPENER_OF and draft.parents[first - 1] != TOP:
                first = draft.parents[first - 1]
            first -= draft.kind(first - 1) in ("name", "string")
            if not (first < place and draft.kind(first - 1) == "." and self._offers.context.dots):
                break
            first -= 1
        if first == place or draft.kind(first - 1) == ".":
            return ANY
        return self._type(draft.source[draft.pieces[first].start : draft.pieces[place - 1].end])

    def _through(self, closer: str, target: Target) -> Target:
        """With the closing bracket, if it is there already."""
        found = _CLOSERS[closer].match(self._draft.source, target.end)
        return target._replace(end=found.end()) if found else target

    def _quoted(self, text: str) -> str | None:
        return python_text(text, self._quotes, self._piece.opening or '"')

    def _in_string(self, target: Target) -> None:
        draft, here, bracket = self._draft, self._here, self._bracket
        callee = draft.name(bracket - 1) if draft.kind(bracket) == "(" else ""
        is_first, is_method = bracket == here - 1, draft.kind(bracket - 2) == "."
        is_get = callee in FUNCTIONS and Role.KEY in FUNCTIONS[callee].roles(1)
        if callee == "field" and is_first and not is_method:
            target = self._through(")", target)._replace(start=draft.pieces[bracket - 1].start)
            for name in self._offers.matching(target, self._offers.fields):
                literal = self._quoted(name)
                self._offers.add(target, name, "field", literal and f"field({literal})", self._offers.field_type(name))
        elif is_get and is_method and is_first:
            self._keys(target, self._type_before(bracket - 2))
        elif is_get and not is_method and (given := draft.split(bracket, ","))[1:2] and given[1][:1] == [here]:
            self._path(target, self._type(draft.text(given[0])))
        else:
            self._subscript(target)
            self._compared(target)

    def _keys(self, target: Target, holder: Type, before: str = "", after: str = "") -> None:
        keys = members(holder)
        for key in self._offers.matching(target, keys):
            literal = self._quoted(key)
            self._offers.add(target, key, "key", literal and before + literal + after, keys[key])

    def _subscript(self, target: Target) -> None:
        if self._draft.kind(self._here - 1) == "[":
            self._keys(self._through("]", target), self._type_before(self._here - 1), after="]")

    def _path(self, target: Target, holder: Type) -> None:
        *steps, typed = target.typed.split(".")
        tail = self._piece.text[len(target.typed) :].split(".")[1:]
        target, keys = target._replace(typed=typed), members(follow(holder, steps))
        for key in self._offers.matching(target, keys):
            if "." not in key or not (steps or tail):
                self._offers.add(target, key, "key", self._quoted(".".join([*steps, key, *tail])), keys[key])

    def _after_dot(self, target: Target) -> None:
        """There is no dot on a dict, so `order.customer.co` becomes subscripts."""
        draft, dot, steps = self._draft, self._here - 1, list[str]()
        while draft.name(dot - 1) and draft.kind(dot - 2) == "." and len(steps) < self._limits.depth:
            steps.insert(0, draft.name(dot - 1))
            dot -= 2
        before = "".join(f"[{self._quoted(step)}]" for step in steps) + "["
        self._keys(target._replace(start=draft.pieces[dot].start), follow(self._type_before(dot), steps), before, "]")

    def _compared(self, target: Target) -> None:
        draft, operator = self._draft, self._here - 1
        if draft.kind(operator) not in ("==", "!="):
            if draft.kind(self._bracket - 1) != "in" or draft.kind(operator) not in (",", "(", "[", "{"):
                return
            operator = self._bracket - 1 - (draft.kind(self._bracket - 2) == "not")
        self._offers.add_values(target, self._type_before(operator), self._quoted, numbers=self._piece.kind == "name")

    def _after_value(self, target: Target) -> None:
        draft = self._draft
        if draft.pieces[self._here - 1].end == draft.offset:
            return
        for word in self._offers.matching(target, _AFTER_A_VALUE):
            self._offers.add(target, word, "keyword", word)
        for first in range(self._here - 1, self._here - MOST_WORDS, -1):
            if not draft.name(first):
                break
            start = draft.pieces[first].start
            if draft.kind(first - 1) not in _ENDS_A_VALUE:  # The first words of a name with spaces.
                self._fields(Target(draft.source[start : draft.offset], start, target.end))

    def _fields(self, target: Target) -> None:
        offers = self._offers
        for name in self._offers.matching(target, offers.fields):
            insert = python_field(name, self._quotes, bare=name not in offers.variables)
            offers.add(target, name, "field", insert, offers.field_type(name))

    def _value(self, target: Target) -> None:
        draft, here, offers = self._draft, self._here, self._offers
        self._subscript(target)
        self._compared(target)
        self._fields(target)
        self._keyword_arguments(target)
        for name in self._offers.matching(target, offers.variables):
            offers.add(target, name, "variable", name, offers.variables[name])
        is_key = draft.kind(here - 1) == "=" and draft.name(here - 2) == "key"
        call = not is_key and draft.kind(here + 1) != "("
        offers.add_functions(target, FUNCTIONS, call=call)
        if not is_key and "field" not in offers.context.functions and self._offers.matching(target, ["field"]):
            offers.add_callee(target, field_reader(PYTHON), call)
        for word in self._offers.matching(target, (*_BEFORE_A_VALUE, *["lambda"] * is_key)):
            offers.add(target, word, "keyword", word)

    def _keyword_arguments(self, target: Target) -> None:
        draft, bracket, hosted = self._draft, self._bracket, self._offers.context.functions
        if draft.kind(bracket) != "(" or draft.kind(self._here - 1) not in ("(", ",") or draft.kind(bracket - 2) == ".":
            return
        name = draft.name(bracket - 1)
        signature = signature_of(hosted[name]) if name in hosted else getattr(FUNCTIONS.get(name), "signature", None)
        if signature is None:
            return
        given = [each[0] for each in draft.split(bracket, ",") if each and each[0] != self._here]
        named = {draft.name(place) for place in given if draft.kind(place + 1) == "="}
        positional = sum(place < self._here and draft.kind(place + 1) != "=" for place in given)
        free = [
            each.name
            for place, each in enumerate(signature.parameters.values())
            if each.kind == Parameter.KEYWORD_ONLY or (each.kind == each.POSITIONAL_OR_KEYWORD and place >= positional)
        ]
        add = partial(self._offers.add, target, kind="keyword", detail=usage(name, signature))
        for word in self._offers.matching(target, (each for each in free if each not in named)):
            add(word, insert=word + "=" * (draft.kind(self._here + 1) != "="))
