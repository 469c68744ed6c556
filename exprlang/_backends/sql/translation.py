"""The pass over the core tree. It mirrors the interpreter, with an expression in place of each value."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import cached_property
from types import NoneType
from typing import assert_never

from exprlang._backends.sql.choices import choose, is_true
from exprlang._backends.sql.expressions import FALSE, TRUE, either, negated
from exprlang._backends.sql.rendering import DIALECTS
from exprlang._backends.sql.rules import Site, rule_for
from exprlang._backends.sql.values import Opaque, Unfit, Value, constant, failure, first_fault, given, require, truth
from exprlang._backends.table import takes
from exprlang._core.budget import Budget
from exprlang._core.errors import FormulaError
from exprlang._core.errors.faults import Fault
from exprlang._core.errors.quoting import shorten
from exprlang._core.function import Function
from exprlang._core.parameters import Role
from exprlang._core.program import Program
from exprlang._core.tree import (
    SELECTOR,
    Call,
    Chain,
    Choice,
    Comparison,
    Conditional,
    Constant,
    Field,
    Generator,
    HostCall,
    Inlined,
    Lambda,
    Let,
    Located,
    Logic,
    Node,
    Now,
    Variable,
    walk,
)
from exprlang._core.types import ANY, Type, of_kinds

STORE_HINT = "compute it in Python when a row is written, and store it in a column"
# Enough for any number that SQL holds, and more than a node with a rule charges for values of a usual size.
_LEAST_BITS, _NODE_STEPS, _NODE_MEMORY = 256, 32, 1024


class Untranslatable(FormulaError):
    """SQL cannot give this part's value exactly."""

    code = "untranslatable"


class Translation:
    def __init__(self, program: Program, fields: Mapping[str, Value], dialect: str) -> None:
        self._program, self._fields, self._floats_abort = program, fields, DIALECTS[dialect].floats_abort
        self._variables: dict[int, Value] = {}
        self._has_faults = program.syntax.has_faults
        self._budget = Budget(program.limits)
        self._nodes = 0

    def run(self) -> Value:
        root, limits = self._program.root, self._program.limits
        try:
            value = self._value(root)
        except RecursionError:
            raise self.refusal(root, "it nests too deeply for SQL") from None
        is_roomy = self._nodes * _NODE_STEPS <= self._budget.steps and self._nodes * _NODE_MEMORY <= self._budget.memory
        if limits.int_bits < _LEAST_BITS or not is_roomy:
            raise self.refusal(root, "its limits are so tight that a row may pass them, which SQL would not notice")
        return value

    def refusal(self, place: Located, problem: str, hint: str | None = None) -> FormulaError:
        error = Untranslatable(problem, hint=f"{hint}; or {STORE_HINT}" if hint else STORE_HINT)
        return self._program.locate(error, place.start, place.end)

    @cached_property
    def _types(self) -> Mapping[Hashable, Type]:
        names = {node.name for node in walk(self._program.root) if isinstance(node, Field)}
        return self._program.types({name: _type_of(self._fields[name]) for name in names if name in self._fields})

    def _value(self, node: Node) -> Value:
        self._nodes += 1
        try:
            match node:
                case Constant():
                    return constant(node.value)
                case Field():
                    return self._narrowed(self._field(node), node)
                case Variable():
                    return self._narrowed(self._variables[node.slot], node)
                case Now():
                    return Value(object, TRUE)
                case Call():
                    return self._call(node.function, self._arguments(node), node, node.keywords)
                case Chain():
                    value = self._value(node.first)
                    for link in node.links:
                        value = self._call(link.function, [value, self._value(link.operand)], link)
                    return value
                case Comparison():
                    return self._comparison(node)
                case Logic():
                    return self._logic(node, as_test=False)
                case Conditional():
                    return self._conditional(node)
                case Choice():
                    return self._choice(node)
                case Let():
                    return self._let(node)
                case HostCall():
                    raise Unfit(f"`{node.name}` is the program's own function, which the database cannot call")
                case Generator() | Lambda():
                    raise Unfit("SQL cannot go through the items of a list")
                case _:
                    assert_never(node)
        except Unfit as unfit:
            raise self.refusal(node, unfit.problem or "SQL has no exact form for this", unfit.hint) from None

    def _field(self, node: Field) -> Value:
        if node.otherwise and node.name not in self._fields:
            return self._value(node.otherwise)
        value = self._fields[node.name]
        require(value.kind is not Opaque, f"SQL cannot read `{shorten(node.name)}`, which holds {value.described}")
        return value

    def _narrowed(self, value: Value, node: Node) -> Value:
        """Within `IF(ISBLANK(due), …)`, the checker knows where `due` is not."""
        matters = self._has_faults and value.kind in (date, Decimal) and value.blank is not FALSE
        return replace(value, blank=FALSE) if matters and NoneType not in self._types.get(node, ANY).kinds else value

    def _arguments(self, node: Call) -> list[Value]:
        function = node.function
        if function.library == "python" and len(node.arguments) == 1 and function.roles(0) == Role.TEST:
            return [self._test(node.arguments[0])]
        return list(map(self._value, node.arguments))

    def _call(self, function: Function, values: Sequence[Value], place: Located, named: tuple[str, ...] = ()) -> Value:
        site = Site(function, self._budget, self._floats_abort, named)
        try:
            if all(each.is_constant for each in values) and not function.lazy:
                return site.fold(*(each.constant for each in values))
            return _apply(site, values)
        except Unfit as unfit:
            kinds = " and ".join(dict.fromkeys(each.described for each in values if each.kind is not Fault))
            problem = unfit.problem or f"SQL has no exact form of {_named(function)} for {kinds}"
            raise self.refusal(place, problem, unfit.hint) from None

    def _test(self, node: Node) -> Value:
        """Where only its truth counts, the operands of `and` and `or` may be of any types."""
        value = self._logic(node, as_test=True) if isinstance(node, Logic) else self._value(node)
        return replace(truth(is_true(value)), not_available=value.not_available)

    def _comparison(self, node: Comparison) -> Value:
        left, results = self._value(node.first), []
        for link in node.links:
            right = self._value(link.operand)
            results.append(self._call(link.function, [left, right], link))
            left = right
        return _first_that(False, results)

    def _logic(self, node: Logic, *, as_test: bool) -> Value:
        values = []
        for operand in node.operands:
            values.append(value := self._test(operand) if as_test else self._value(operand))
            if value.is_constant and bool(value.constant) is node.stop_at:
                break
        return _first_that(node.stop_at, values)

    def _conditional(self, node: Conditional) -> Value:
        cases, last = [], node.otherwise
        for test, result in node.cases:
            if (value := self._test(test)).sql is TRUE:
                last = result
                break
            cases += [] if value.sql is FALSE else [(value, self._value(result))]
        chosen = self._value(last)
        for value, then in reversed(cases):
            chosen = _after(value, choose(value.sql, then, chosen))
        return chosen

    def _choice(self, node: Choice) -> Value:
        selector, site = self._value(node.selector), Site(node.pick.function, self._budget, self._floats_abort)
        if not selector.is_constant:
            return _apply(site, [selector, *map(self._value, node.options)])
        require(selector.kind is not object, "SQL cannot choose item by item")
        if (picked := site.fold(selector.constant, len(node.options))).kind is Fault:
            return picked
        return selector if picked.constant == SELECTOR else self._value(node.options[picked.constant])

    def _let(self, node: Let) -> Value:
        values = []
        for variable, value in node.bindings:
            values.append(self._variables.setdefault(variable.slot, self._value(value)))
        had_faults = self._has_faults
        self._has_faults = node.syntax.has_faults if isinstance(node, Inlined) else had_faults
        body, has_faults, self._has_faults = self._value(node.body), self._has_faults, had_faults
        return body if had_faults and has_faults else given(body, *values)


def _apply(site: Site, values: Sequence[Value]) -> Value:
    rule = rule_for(site.function)
    require(rule, f"SQL has no exact form of {_named(site.function)}")
    assert rule
    require(takes(rule.make, len(values)) and (rule.takes_keywords or not site.keywords))
    if rule.takes_faults:
        return rule.make(site, *values)
    if any(each.kind is Fault for each in values):
        return given(failure(), *values)
    if rule.reads:
        read = [rule.reads[min(place, len(rule.reads) - 1)](each) for place, each in enumerate(values)]
    else:
        read = [each if rule.takes_blanks or each.is_constant else each.computed(each.sql) for each in values]
    result = rule.make(site, *read)
    return replace(result, not_available=first_fault([*values, result]))


def _first_that(stop_at: bool, values: Sequence[Value]) -> Value:
    """The first whose truth is `stop_at`, or else the last."""
    result = values[-1]
    for value in reversed(values[:-1]):
        test = is_true(value)
        if value.kind is result.kind is bool and value.blank is FALSE:
            kept = constant(stop_at)  # It is known where it is kept, so that it is not computed again.
        else:
            kept = value if not stop_at else replace(value, blank=FALSE)
        result = _after(value, choose(test if stop_at else negated(test), kept, result))
    return result


def _after(test: Value, result: Value) -> Value:
    """For a result that already fails where the test does."""
    if test.not_available is FALSE:
        return result
    return replace(result, not_available=either(test.not_available, result.not_available))


def _type_of(value: Value) -> Type:
    if value.kind in (object, Opaque, Fault):
        return ANY
    return of_kinds(value.kind, *[int] * (value.ints is not None), *[NoneType] * (value.blank is not FALSE))


def _named(function: Function) -> str:
    is_syntax = function.implicit or (function.name.islower() and not function.body.__doc__)
    return "this" if is_syntax and function.name.isidentifier() else f"`{function.name}`"
