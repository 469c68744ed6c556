"""Spreadsheet syntax to the core tree."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from itertools import count, takewhile
from typing import Any

from exprlang._core.errors import InvalidFormula, LimitExceeded
from exprlang._core.errors.exceptions import Mismatch
from exprlang._core.errors.faults import NA
from exprlang._core.errors.quoting import closest, shorten
from exprlang._core.function import Variant
from exprlang._core.limits import Limits, exceeded
from exprlang._core.tree import Call, Chain, Choice, Constant, Field, HostCall, Let, Link, Node, Now, Stretch, Variable
from exprlang._core.types import ANY, Type
from exprlang._core.values import DECIMALS
from exprlang._library.decimal.numbers import from_literal
from exprlang._library.sheet import SHEET_FUNCTIONS
from exprlang._library.sheet.boundary import Step, as_cell, export, finish, follow, make_fault
from exprlang._library.sheet.coercion import is_whole, parse_logical
from exprlang._library.sheet.logic import PICKERS, no_case, pick_branch
from exprlang._library.sheet.operators import BINARY, NEGATE, PERCENT
from exprlang._library.sheet.registry import OMITTED, SheetFunction
from exprlang._schema.annotations import field_type, optional_steps
from exprlang._schema.fields import Schema
from exprlang._syntax.hints import other_tools
from exprlang._syntax.hints.wording import SHEET
from exprlang._syntax.nesting import Nesting
from exprlang._syntax.sheet.lexer import ARRAY_PART, tokenize, unquote
from exprlang._syntax.tokens import Branch, Parser, Token, Unexpected, after_sign, extent, once

_Parsed = Any
_Arguments = Sequence[_Parsed | None]
"""None where an argument is left empty."""

_MOST_CASES = 127  # As in Excel.
_VALUE_TOKENS = frozenset({"NAME", "NUMBER", "STRING", "ERROR", "FIELD", "ARRAY"})


@cache
def _parser() -> Parser:
    return Parser("_syntax/sheet")


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    schema: Schema | None = None
    lenient: bool = False
    """Whether a step of a path that is not there gives a blank."""
    decimal: bool = False
    on_mistake: Callable[[InvalidFormula], None] | None = None
    """Hears of each call that fits no function, instead of its being raised. Such a tree must not be run."""


@once
def _tree(source: str, limits: Limits) -> _Parsed:
    tokens = list(tokenize(source, after_sign(source), limits))
    try:
        return _parser().parse(tokens).children[0]
    except Unexpected as unexpected:
        raise _unexpected(source, tokens, unexpected.token) from None


def parse(source: str, limits: Limits, host_functions: Collection[str], options: Options) -> Node:
    return _Lowering(source, limits, host_functions, options).formula(_tree(source, limits))


def function_name(written: str) -> str:
    return written.upper().removeprefix("_XLFN.").removeprefix("_XLWS.")


def _unexpected(source: str, tokens: list[Token], found: Token | None) -> InvalidFormula:
    if not tokens:
        return InvalidFormula("the formula is empty", hint="for example: =Price*Quantity")._at(source, 0, len(source))
    if found is None:
        last = tokens[-1]
        advice = f"add a field or a value, or remove the `{last.value}`"
        return InvalidFormula(f"a value is missing after `{last.value}`", hint=advice)._at(source, last.start, last.end)
    place = next(place for place, token in enumerate(tokens) if token.start == found.start)
    if phrase := other_tools.phrase(tokens, place, SHEET_FUNCTIONS, SHEET):
        return InvalidFormula(phrase.message, hint=phrase.hint)._at(source, phrase.start, phrase.end)
    before, text = tokens[max(0, place - 1)], shorten(source[found.start : found.end])
    hint = f"add a field or a value, or remove the `{text}`"
    if found.kind == "," and (before.kind in _VALUE_TOKENS or before.kind in (")", "%")):
        message = f"`{text}` only separates a function's arguments"
        hint = "write numbers as 1234.5" if before.kind == "NUMBER" else "put the values in a function: SUM(a, b)"
    elif found.kind not in _VALUE_TOKENS and found.kind != "(":
        message = f"a value is missing before `{text}`"
        hint = "start the formula with one `=`" if found.kind == "=" and not place else hint
    else:
        message = f"an operator or a comma is missing before `{text}`"
        hint = "join text with &" if "STRING" in (before.kind, found.kind) else "to multiply, write *"
        if sum((each.kind == "(") - (each.kind == ")") for each in tokens[:place]):
            hint = f"put a comma between arguments; {hint}"
        if text.upper() in ("AND", "OR", "XOR"):
            hint = f"it is a function: {text.upper()}(a, b)"
        elif before.kind == "%":
            hint = "% means percent; for a remainder write MOD(a, b)"
        elif found.kind == "NAME" and before.kind in ("NAME", "NUMBER"):
            *_, last = takewhile(lambda each: each.kind in ("NAME", "NUMBER"), tokens[place:])
            braces = f"a field's name with spaces goes in braces: {{{shorten(source[before.start : last.end])}}}"
            hint = f"{hint}; {braces}" if before.kind == "NUMBER" else braces
    return InvalidFormula(message, hint=hint)._at(source, found.start, found.end)


class _Lowering:
    def __init__(self, source: str, limits: Limits, host_functions: Collection[str], options: Options) -> None:
        self._source, self._limits, self._host_functions = source, limits, host_functions
        self._schema, self._lenient = options.schema, options.lenient
        self._decimal, self._on_mistake = options.decimal, options.on_mistake
        self._nesting = Nesting(source, limits)
        self._scope: dict[str, int] = {}
        self._roots: dict[str, Type] = {}
        self._slots = count()
        self._cell_slots: set[int] = set()

    def formula(self, parsed: _Parsed) -> Node:
        node = self._value(parsed)
        if isinstance(node, Chain) and isinstance(parsed, Branch) and parsed.data == "sum":
            *links, last = node.links
            node = replace(node, links=(*links, replace(last, function=last.function.variants[Variant.LAST])))
        return Call(*extent(parsed), finish, (node,))

    def _value(self, parsed: _Parsed) -> Node:
        at = extent(parsed)
        if not isinstance(parsed, Branch):
            return self._atom(parsed.type, parsed.value, at)
        rule, parts = parsed.data, parsed.children
        with self._nesting.level(at, visible=rule in ("group", "call", "signed", "percent")):
            match rule:
                case "group":
                    return self._value(parts[1])
                case "call":
                    return self._call(parts, at)
                case "percent":
                    return self._percent(self._value(parts[0]), at)
                case "signed":
                    return self._signed(str(parts[0]), self._value(parts[1]), at)
                case _:
                    return self._chain(parts, at)

    def _chain(self, parts: Sequence[_Parsed], at: Stretch) -> Node:
        first = self._value(parts[0])
        links = [
            Link(at[0], extent(operand)[1], BINARY[symbol.value], self._value(operand))
            for symbol, operand in zip(parts[1::2], parts[2::2], strict=True)
        ]
        return Chain(*at, first, tuple(links))

    def _percent(self, operand: Node, at: Stretch) -> Node:
        if self._decimal and isinstance(operand, Constant) and type(operand.value) in (int, Decimal):
            return Constant(*at, DECIMALS.divide(operand.value, 100))
        return Call(*at, PERCENT, (operand,))

    def _signed(self, sign: str, operand: Node, at: Stretch) -> Node:
        if sign == "+":
            return operand
        if isinstance(operand, Constant) and type(operand.value) in (int, float):
            return Constant(*at, -operand.value)
        if isinstance(operand, Constant) and type(operand.value) is Decimal:
            return Constant(*at, DECIMALS.minus(operand.value))
        return Call(*at, NEGATE, (operand,))

    def _atom(self, kind: str, text: str, at: Stretch) -> Node:
        if kind == "NUMBER":
            return Constant(*at, self._number(text, at))
        if kind == "STRING":
            return Constant(*at, text)
        if kind == "ERROR":
            return Call(*at, make_fault, (Constant(*at, text.upper()),))
        if kind == "ARRAY":
            return Constant(*at, self._array(text, at))
        if kind == "NAME" and (logical := parse_logical(text)) is not None:
            return Constant(*at, logical)
        if kind == "NAME" and text.casefold() in self._scope:
            return Variable(*at, text, self._scope[text.casefold()])
        return self._field(text, at)

    def _number(self, text: str, at: Stretch) -> int | float | Decimal:
        if math.isinf(number := float(text)):
            raise self._mistake("this number is too large", at, "the largest is about 1.8E+308")
        if self._decimal and not (text.lstrip("+-").isdigit() and abs(number) < 10**15):
            try:
                return from_literal(text, self._limits)
            except LimitExceeded as error:
                raise error._at(self._source, *at) from None
        return int(number) if is_whole(number) else number

    def _array(self, text: str, at: Stretch) -> Any:
        rows: list[list[Any]] = [[]]
        for part in ARRAY_PART.findall(text):
            if part == ";":
                rows.append([])
            elif part != ",":
                rows[-1].append(self._literal(part, at))
        if len(set(map(len, rows))) > 1:
            raise self._mistake("the rows of this array are not equally long", at, "`,` parts columns and `;` rows")
        return tuple(rows[0]) if len(rows) == 1 else rows

    def _literal(self, text: str, at: Stretch) -> Any:
        if text[0] == "#":
            fault = make_fault.body(text.upper())
            fault.stretch = at
            return fault
        if text[0] in "+-.0123456789":
            return self._number(text, at)
        return unquote(text) if (logical := parse_logical(text)) is None else logical

    def _field(self, name: str, at: Stretch) -> Node:
        if not name:
            raise self._mistake("these braces hold no name", at, "for example: {Unit Price}")
        root, *keys = name.split(".")
        if not (root and keys and all(keys)) or (self._schema and name in self._schema.names):
            return Field(*at, name)
        if len(keys) > self._limits.depth:
            raise exceeded(self._limits, "depth")._at(self._source, *at)
        if self._schema and root in self._schema.names and root not in self._roots:
            self._roots[root] = field_type(self._schema, root)
        declared = optional_steps(self._roots.get(root, ANY), keys)
        step = None
        for place in reversed(range(len(keys))):
            step = Step(keys[place], ".".join(keys[place:]), self._lenient or declared[place], step)
        slot = self._scope.get(root.casefold())
        origin = Field(*at, root) if slot is None else Variable(*at, root, slot)
        path = Call(*at, follow, (origin, Constant(*at, step)))
        return path if self._schema or slot is not None else Field(*at, name, otherwise=path)

    def _call(self, parts: Sequence[_Parsed], at: Stretch) -> Node:
        written = parts[0].value
        name = function_name(written)
        arguments: list[_Parsed | None] = [None] * (len(parts) > 3)
        for part in parts[2:-1]:
            if not isinstance(part, Branch) and part.type == "COMMA":
                arguments.append(None)
            else:
                arguments[-1] = part
        hosted = [each for each in self._host_functions if each.upper() == name]
        if hosted:
            exported = (Call(*at, export, (self._argument(each, at),)) for each in arguments)
            return HostCall(*at, written if written in hosted else hosted[0], tuple(exported), faults=True)
        if name == "FIELD":
            if len(arguments) != 1 or getattr(arguments[0], "type", None) != "STRING":
                raise self._mistake("FIELD takes one name in quotes", at, 'FIELD("2024")', "wrong-arguments")
            return Field(*at, str(arguments[0]))
        try:
            function = self._function(name, len(arguments), extent(parts[0]), at)
        except InvalidFormula as mistake:
            if self._on_mistake is None:
                raise
            self._on_mistake(mistake)
            return HostCall(*at, "", tuple(self._argument(each, at) for each in arguments if name != "LET"))
        lower: Callable[[SheetFunction, _Arguments, Stretch], Node] = {
            "IF": self._if,
            "IFS": self._ifs,
            "SWITCH": self._switch,
            "LET": self._let,
        }.get(name, self._choice if name in PICKERS else self._eager)
        return lower(function, arguments, at)

    def _function(self, name: str, given: int, name_at: Stretch, at: Stretch) -> SheetFunction:
        if name not in SHEET_FUNCTIONS:
            match = closest(name, [*SHEET_FUNCTIONS, *self._host_functions])
            hint = f"did you mean {match}?" if match else other_tools.CATALOGUE_HINT
            owner, _, member = self._source[slice(*name_at)].rpartition(".")
            if instead := other_tools.function(member, SHEET):
                hint = f"write {instead}"
            elif owner and member.upper() in SHEET_FUNCTIONS:
                first = "" if owner.lower() == "math" else shorten(owner) + ", " * bool(given)
                hint = f"write {member.upper()}({first}{'...' * bool(given)})"
            raise self._mistake(f"there is no function {shorten(name)}", name_at, hint, "unknown-function")
        try:
            SHEET_FUNCTIONS[name].require_arguments(given)
        except Mismatch as misfit:
            raise self._mistake(misfit.message, at, misfit.hint, "wrong-arguments") from None
        return SHEET_FUNCTIONS[name]

    def _argument(self, parsed: _Parsed | None, at: Stretch, empty: Any = None) -> Node:
        return Constant(*at, empty) if parsed is None else self._value(parsed)

    def _eager(self, function: SheetFunction, arguments: _Arguments, at: Stretch) -> Node:
        nodes: list[Node] = [Now(*at)] * function.clocked
        for place, parsed in enumerate(arguments, function.clocked):
            node = self._empty(function, place, at) if parsed is None else self._value(parsed)
            as_typed = function.coercion(place).as_typed
            if as_typed is not None and self._is_cell(node):
                node = Call(node.start, node.end, as_cell(as_typed), (node,))
            nodes.append(node)
        return Call(*at, function, tuple(nodes))

    def _empty(self, function: SheetFunction, place: int, at: Stretch) -> Node:
        declared = (function.parameter(place) or function.parameters[-1]).declared
        if declared.default is not declared.empty:
            return Constant(*at, OMITTED if function.omitted_is_default else None)
        return (
            Call(*at, make_fault, (Constant(*at, NA),))
            if function.coercion(place).needs_argument
            else Constant(*at, None)
        )

    def _is_cell(self, node: Node) -> bool:
        """Whether Excel would have a reference here, which some functions treat differently from a value."""
        if isinstance(node, Choice):
            return node.merge.name in ("IF", "CHOOSE") and any(map(self._is_cell, node.options))
        if isinstance(node, Call):
            return node.function is follow or getattr(node.function, "gives_reference", False)
        return isinstance(node, Field) or (isinstance(node, Variable) and node.slot in self._cell_slots)

    def _branch(self, test: Node, then: Node, otherwise: Node, at: Stretch) -> Node:
        return Choice(*at, test, Link(*at, pick_branch, Constant(*at, 2)), (then, otherwise), SHEET_FUNCTIONS["IF"])

    def _if(self, _: SheetFunction, arguments: _Arguments, at: Stretch) -> Node:
        test, then, *rest = [self._argument(each, at, 0) for each in arguments]
        return self._branch(test, then, rest[0] if rest else Constant(*at, False), at)

    def _cases(self, nodes: Sequence[Node], at: Stretch) -> Node:
        """Tests and results in turn, and perhaps a default, as nested IFs."""
        if len(nodes) // 2 > _MOST_CASES:
            raise self._mistake(f"there are more than {_MOST_CASES} cases", at, "use XLOOKUP", "wrong-arguments")
        node = nodes[-1] if len(nodes) % 2 else Call(*at, no_case, ())
        for test, result in reversed(list(zip(nodes[::2], nodes[1::2], strict=False))):
            node = self._branch(test, result, node, at)
        return node

    def _ifs(self, _: SheetFunction, arguments: _Arguments, at: Stretch) -> Node:
        if len(arguments) % 2:
            hint = "for a default, end with TRUE and its result"
            raise self._mistake("IFS takes tests and results in pairs", at, hint, "wrong-arguments")
        return self._cases([self._argument(each, at, 0) for each in arguments], at)

    def _switch(self, _: SheetFunction, arguments: _Arguments, at: Stretch) -> Node:
        value, *nodes = [self._argument(each, at, 0) for each in arguments]
        slot = next(self._slots)
        for place in range(0, len(nodes) - 1, 2):
            case = nodes[place]
            link = Link(case.start, case.end, BINARY["="], case)
            nodes[place] = Chain(case.start, case.end, Variable(value.start, value.end, "value", slot), (link,))
        return Let(*at, ((Variable(value.start, value.end, "value", slot), value),), self._cases(nodes, at))

    def _choice(self, function: SheetFunction, arguments: _Arguments, at: Stretch) -> Node:
        selector, *options = [self._argument(each, at, 0) for each in arguments]
        pick = Link(*at, PICKERS[function.name], Constant(*at, len(options)))
        return Choice(*at, selector, pick, tuple(options), function)

    def _let(self, _: SheetFunction, arguments: _Arguments, at: Stretch) -> Node:
        if len(arguments) % 2 == 0:
            hint = "LET(net, Price*Qty, net*1.19)"
            raise self._mistake("LET takes names and values in pairs, then a result", at, hint, "wrong-arguments")
        outer, self._scope, bindings = self._scope, dict(self._scope), []
        for name, parsed in zip(arguments[::2], arguments[1::2], strict=False):
            if name is None or getattr(name, "type", None) != "NAME" or "." in name or parse_logical(name) is not None:
                raise self._mistake(
                    "LET needs a plain name here", extent(name) if name else at, None, "wrong-arguments"
                )
            value, slot = self._argument(parsed, at), next(self._slots)
            self._scope[name.casefold()] = slot
            if self._is_cell(value):
                self._cell_slots.add(slot)
            bindings.append((Variable(*extent(name), name.value, slot), value))
        body, self._scope = self._argument(arguments[-1], at), outer
        return Let(*at, tuple(bindings), body)

    def _mistake(self, message: str, at: Stretch, hint: str | None, code: str | None = None) -> InvalidFormula:
        return InvalidFormula(message, code=code, hint=hint)._at(self._source, *at)
