"""Spreadsheet syntax to the core tree."""

from collections.abc import Callable, Collection, Container, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache, cached_property
from itertools import chain, count, repeat, zip_longest
from typing import Any

from exprlang._core.errors import InvalidFormula, LimitExceeded
from exprlang._core.errors.exceptions import Mismatch
from exprlang._core.errors.faults import NA
from exprlang._core.errors.quoting import shorten
from exprlang._core.function import Variant
from exprlang._core.limits import Limits, exceeded
from exprlang._core.tree import (
    Call,
    Chain,
    Choice,
    Conditional,
    Constant,
    Field,
    HostCall,
    Lambda,
    Let,
    Link,
    Node,
    Now,
    Stretch,
    Variable,
)
from exprlang._core.types import ANY, Type
from exprlang._core.values import DECIMALS
from exprlang._library.sheet import SHEET_FUNCTIONS
from exprlang._library.sheet.boundary import Step, as_cell, export, finish, follow, make_fault
from exprlang._library.sheet.coercion import parse_logical
from exprlang._library.sheet.logic import PICKERS, no_case, pick_branch, wrong_count
from exprlang._library.sheet.operators import BINARY, NEGATE, PERCENT
from exprlang._library.sheet.registry import OMITTED, SheetFunction
from exprlang._schema.annotations import optional_steps
from exprlang._schema.fields import Schema
from exprlang._syntax.hints.sheet import function_hint, out_of_place
from exprlang._syntax.nesting import Nesting
from exprlang._syntax.sheet.definitions import Definition, arguments_of, is_name
from exprlang._syntax.sheet.lexer import function_name, has_single_quotes, is_lambda, mistake, tokenize
from exprlang._syntax.sheet.literals import Literals
from exprlang._syntax.tokens import Branch, Leaf, Parser, Unexpected, after_sign, extent, once

_Parsed = Any
_Arguments = Sequence[_Parsed | None]
"""None where an argument is left empty."""

_NAMES_A_BYTE = 64  # The names that a LAMBDA sees are copied for each use.
_MOST_CASES = 127  # As in Excel.
_LAMBDA_HINT = "call it, as in LAMBDA(x, x*2)(3); name it in a LET; or pass it to MAP, REDUCE or the like"


@cache
def _parser() -> Parser:
    return Parser("_syntax/sheet")


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    schema: Schema | None = None
    constants: Container[str] = ()
    declared: Callable[[str], Type | None] = lambda _: None
    """The type of a field or a constant."""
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
        raise out_of_place(source, tokens, unexpected.token) from None


def parse(source: str, limits: Limits, host_functions: Collection[str], options: Options) -> Node:
    return _Lowering(source, limits, host_functions, options).formula(_tree(source, limits))


class _Lowering:
    def __init__(self, source: str, limits: Limits, host_functions: Collection[str], options: Options) -> None:
        self._source, self._limits, self._host_functions = source, limits, host_functions
        self._schema, self._lenient = options.schema, options.lenient
        self._constants, self._declared = options.constants, options.declared
        self._decimal, self._on_mistake = options.decimal, options.on_mistake
        self._nesting = Nesting(source, limits)
        self._literals = Literals(source, limits, decimal=options.decimal)
        self._scope: dict[str, int | Definition] = {}
        self._roots: dict[str, Type] = {}
        self._slots = count()
        self._cell_slots: set[int] = set()
        self._omitted_slots: set[int] = set()
        self._length = len(source)
        """With each LAMBDA written out."""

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
                    return self._call(parsed, at)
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
            return Constant(*at, self._literals.number(text, at))
        if kind == "STRING":
            return Constant(*at, text)
        if kind == "ERROR":
            return Call(*at, make_fault, (Constant(*at, text.upper()),))
        if kind == "ARRAY":
            return self._array(text, at)
        if kind == "COLUMN":
            return Field(*at, text)
        if kind == "OPTIONAL":
            raise mistake("slip", self._source[slice(*at)])._at(self._source, *at)
        if kind == "NAME" and (logical := parse_logical(text)) is not None:
            return Constant(*at, logical)
        return (kind == "NAME" and self._variable(text, at)) or self._field(text, at)

    def _variable(self, name: str, at: Stretch) -> Variable | None:
        if isinstance(slot := self._scope.get(name.casefold()), Definition):
            hint = f"call it, as in {shorten(name)}(…), or pass it to MAP, REDUCE or the like"
            raise self._mistake(f"`{shorten(name)}` is a LAMBDA, which is not a value", at, hint, "wrong-arguments")
        return None if slot is None else Variable(*at, name, slot)

    def _array(self, text: str, at: Stretch) -> Node:
        name = text[1:-1].strip().replace("\xa0", " ")
        if not has_single_quotes(text):
            return Constant(*at, self._literals.array(text, at))
        # `{'a'}` is also how a field of that odd name is written, and then the field wins.
        if self._schema and name in self._schema.names:
            return Field(*at, name)
        array = Constant(*at, self._literals.array(text, at))
        return array if self._schema else Field(*at, name, otherwise=array)

    def _field(self, name: str, at: Stretch) -> Node:
        if not name:
            raise self._mistake("these braces hold no name", at, "for example: {Unit Price}")
        root, *keys = name.split(".")
        if not (root and keys and all(keys)) or (self._schema and name in self._schema.names):
            return Field(*at, name)
        if len(keys) > self._limits.depth:
            raise exceeded(self._limits, "depth")._at(self._source, *at)
        if root not in self._roots:
            self._roots[root] = self._declared(root) or ANY
        declared = optional_steps(self._roots[root], keys)
        step = None
        for place in reversed(range(len(keys))):
            step = Step(keys[place], ".".join(keys[place:]), self._lenient or declared[place], step)
        variable = self._variable(root, at)
        path = Call(*at, follow, (variable or Field(*at, root), Constant(*at, step)))
        return path if self._schema or variable or root in self._constants else Field(*at, name, otherwise=path)

    def _call(self, call: _Parsed, at: Stretch) -> Node:
        head, arguments = call.children[0], arguments_of(call)
        if function := self._lambda_in(head):
            return self._written_out(function, arguments, at)
        if isinstance(head, Branch):
            self._value(head)  # A mistake inside it says more.
            message = "an operator or a comma is missing before `(`"
            raise self._mistake(message, extent(call.children[1]), "to multiply, write *")
        return self._named_call(head, arguments, at)

    @cached_property
    def _in_capitals(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in self._host_functions:
            found.setdefault(name.upper(), []).append(name)
        return found

    def _hosted(self, name: str) -> Sequence[str]:
        return self._in_capitals.get(name, ())

    def _named_call(self, head: Leaf, arguments: _Arguments, at: Stretch) -> Node:
        written, name = head.value, function_name(head.value)
        hosted = self._hosted(name)
        if hosted:
            exported = (Call(*at, export, (self._argument(each, at),)) for each in arguments)
            return HostCall(*at, written if written in hosted else hosted[0], tuple(exported), faults=True)
        if name == "FIELD":
            if len(arguments) != 1 or getattr(arguments[0], "type", None) != "STRING":
                raise self._mistake("FIELD takes one name in quotes", at, 'FIELD("2024")', "wrong-arguments")
            return Field(*at, str(arguments[0]))
        if len(arguments) == 2 and name in SHEET_FUNCTIONS and SHEET_FUNCTIONS[name].folds:
            arguments = [None, *arguments]
        try:
            function = self._function(name, len(arguments), extent(head), at)
        except InvalidFormula as misfit:
            if self._on_mistake is None:
                raise
            self._on_mistake(misfit)
            values = (each for each in arguments if name != "LET" and not self._lambda_in(each))
            return HostCall(*at, "", tuple(self._argument(each, at) for each in values))
        lower: Callable[[SheetFunction, _Arguments, Stretch], Node] = {
            "IF": self._if,
            "IFS": self._ifs,
            "SWITCH": self._switch,
            "LET": self._let,
            "LAMBDA": self._stray_lambda,
            "ISOMITTED": self._isomitted,
        }.get(name, self._choice if name in PICKERS else self._with_lambda if function.passes else self._eager)
        return lower(function, arguments, at)

    def _function(self, name: str, given: int, name_at: Stretch, at: Stretch) -> SheetFunction:
        if name not in SHEET_FUNCTIONS:
            hint = function_hint(self._source[slice(*name_at)], name, given, self._host_functions)
            raise self._mistake(f"there is no function {shorten(name)}", name_at, hint, "unknown-function")
        try:
            SHEET_FUNCTIONS[name].require_arguments(given)
        except Mismatch as misfit:
            raise self._mistake(misfit.message, at, misfit.hint, "wrong-arguments") from None
        return SHEET_FUNCTIONS[name]

    def _argument(self, parsed: _Parsed | None, at: Stretch, empty: Any = None) -> Node:
        return Constant(*at, empty) if parsed is None else self._value(parsed)

    def _is_omitted(self, parsed: _Parsed | None) -> bool:
        return parsed is None or (is_name(parsed, "NAME") and self._scope.get(parsed.casefold()) in self._omitted_slots)

    def _eager(self, function: SheetFunction, arguments: _Arguments, at: Stretch) -> Node:
        nodes: list[Node] = [Now(*at)] * function.clocked
        for place, parsed in enumerate(arguments, function.clocked):
            node = self._empty(function, place, at) if self._is_omitted(parsed) else self._value(parsed)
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
        lambdas: list[tuple[Leaf, Definition]] = []
        for name, parsed in zip(arguments[::2], arguments[1::2], strict=False):
            if name is None or not is_name(name, "NAME"):
                message = "LET needs a plain name here"
                raise self._mistake(message, extent(name) if name else at, None, "wrong-arguments")
            if function := self._lambda_in(parsed):
                self._scope[name.casefold()] = function
                lambdas.append((name, function))
            else:
                value = self._argument(parsed, at)
                bindings.append((self._bound(name, is_cell=self._is_cell(value)), value))
        body = self._argument(arguments[-1], at)
        for name, function in reversed(lambdas):
            if not function.is_used:
                bindings.append((self._bound(name), self._unused(function)))
        self._scope = outer
        return Let(*at, tuple(bindings), body)

    def _bound(self, name: Leaf, *, is_cell: bool = False) -> Variable:
        slot = self._scope[name.casefold()] = next(self._slots)
        if is_cell:
            self._cell_slots.add(slot)
        return Variable(*extent(name), name.value, slot)

    def _lambda_in(self, parsed: _Parsed | None) -> Definition | None:
        """The LAMBDA that this text is, or names."""
        while isinstance(parsed, Branch) and parsed.data == "group":
            parsed = parsed.children[1]
        if isinstance(parsed, Leaf):
            named = self._scope.get(parsed.casefold()) if parsed.type == "NAME" else None
            return named if isinstance(named, Definition) else None
        head = parsed.children[0] if parsed and parsed.data == "call" else None
        if not isinstance(head, Leaf) or not is_lambda(head) or self._hosted("LAMBDA"):
            return None
        return Definition.of(parsed, self._scope, self._source)

    def _stray_lambda(self, _: SheetFunction, arguments: _Arguments, at: Stretch) -> Node:
        raise self._mistake("a LAMBDA is not a value", at, _LAMBDA_HINT, "wrong-arguments")

    def _isomitted(self, function: SheetFunction, arguments: _Arguments, at: Stretch) -> Node:
        return Constant(*at, True) if self._is_omitted(arguments[0]) else self._eager(function, arguments, at)

    def _inside(
        self, function: Definition, cells: Sequence[bool], omitted: Container[int], at: Stretch
    ) -> tuple[list[Variable], Node]:
        """The parameters and the body, for one use. `cells` tells, of each value that it gets, whether it is a cell."""
        self._length += (function.at[1] - function.at[0]) * function.is_used + len(function.scope) // _NAMES_A_BYTE
        if self._length > self._limits.source_bytes:
            error = exceeded(self._limits, "source_bytes")
            message = f"with each LAMBDA written out, {error.message}"
            raise LimitExceeded(message, code=error.code, hint="call it less often, or use MAP")._at(self._source, *at)
        outer, self._scope, function.is_used = self._scope, dict(function.scope), True
        are_cells = chain(cells, repeat(False))
        variables = [self._bound(name, is_cell=is_cell) for name, is_cell in zip(function.parameters, are_cells)]  # noqa: B905
        self._omitted_slots.update(each.slot for n, each in enumerate(variables) if n in omitted or n >= len(cells))
        with self._nesting.level(function.at, visible=False):
            body = self._value(function.body)
        self._scope = outer
        return variables, body

    def _written_out(self, function: Definition, arguments: _Arguments, at: Stretch) -> Node:
        values = [self._argument(each, at) for each in arguments]
        if function.misfit(len(values)):
            return self._misfit(function, len(values), values, at)
        omitted = {place for place, each in enumerate(arguments) if self._is_omitted(each)}
        variables, body = self._inside(function, list(map(self._is_cell, values)), omitted, at)
        return Let(*at, tuple(zip_longest(variables, values, fillvalue=Constant(*at, None))), body)  # type: ignore[arg-type]

    def _misfit(self, function: Definition, given: int, values: Sequence[Node], at: Stretch) -> Node:
        return Call(*at, wrong_count, (Constant(*at, function.misfit(given)), *values, self._unused(function)))

    def _unused(self, function: Definition) -> Node:
        """A branch that is never taken, so that its mistakes and its fields count all the same."""
        at, blank = function.at, Constant(*function.at, None)
        return Conditional(*at, ((blank, self._callback(function, len(function.parameters), at)),), blank)

    def _callback(self, function: Definition, count: int, at: Stretch) -> Node:
        variables, body = self._inside(function, [True] * count, (), at)
        if blanks := tuple((each, Constant(body.start, body.end, None)) for each in variables[count:]):
            body = Let(body.start, body.end, blanks, body)
        return Lambda(*at, tuple(variables[:count]) or (Variable(*at, "", next(self._slots)),), body)

    def _with_lambda(self, function: SheetFunction, arguments: _Arguments, at: Stretch) -> Node:
        *given, last = arguments
        values = [
            self._argument(each, at, OMITTED if function.folds and not n else None) for n, each in enumerate(given)
        ]
        count = len(function.passes(*[ANY] * len(given))) if function.passes else 0
        if (passed := self._lambda_in(last) or self._as_lambda(last, count)) is None:
            message, hint = f"{function.name} needs a LAMBDA as its last argument", function.examples[0][0]
            raise self._mistake(message, extent(last) if last else at, f"for example: {hint}", "wrong-arguments")
        if passed.misfit(count):
            return self._misfit(passed, count, values, at)
        return Call(*at, function, (*values, self._callback(passed, count, extent(last) if last else at)))

    def _as_lambda(self, name: _Parsed | None, count: int) -> Definition | None:
        """`SUM` for `LAMBDA(x, SUM(x))`."""
        if not isinstance(name, Leaf) or name.type != "NAME" or name.casefold() in self._scope:
            return None
        if not self._hosted(function_name(name)) and function_name(name) not in SHEET_FUNCTIONS:
            return None
        return Definition.calling(name, count)

    def _mistake(self, message: str, at: Stretch, hint: str | None, code: str | None = None) -> InvalidFormula:
        return InvalidFormula(message, code=code, hint=hint)._at(self._source, *at)
