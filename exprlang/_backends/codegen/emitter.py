"""The pass over the core tree. It mirrors the interpreter, node for node."""

import ast
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any, assert_never

from exprlang._backends.codegen.builder import EXACT_KINDS, VALUES, Builder, Operand, Unreached
from exprlang._backends.codegen.forms import Site, compile_call
from exprlang._backends.codegen.loops import Loops
from exprlang._backends.codegen.pricing import Price
from exprlang._backends.codegen.profile import merge
from exprlang._core.errors.faults import Fault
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
    Link,
    Logic,
    Node,
    Now,
    Variable,
    walk,
)

_STEP = Price(1)
_HOST_CALL = Price(4)
_LINKS_PER_STATEMENT = 16  # CPython's compiler recurses over a long expression.

_Branch = tuple[list[ast.stmt], Operand]


class Uncompilable(Exception):
    """The formula stays with the interpreter."""


class Emitter:
    def __init__(self, program: Program, builder: Builder) -> None:
        self._program = program
        self._builder, self._code = builder, builder.code
        self._loops = Loops(builder, self._value)

    def result(self) -> ast.expr:
        """Emit the formula's statements, and give the expression for its value."""
        statements, value = self._branch(lambda: self._builder.plain(self._value(self._program.root), EXACT_KINDS))
        self._code.statements += statements
        return value.code

    def _value(self, node: Node) -> Operand:
        self._builder.spend(_STEP)
        operand = self._emit(node)
        if not operand.sizes:
            raise Unreached
        return operand if operand.place is node else replace(operand, place=node)

    def _emit(self, node: Node) -> Operand:
        match node:
            case Constant():
                return self._builder.literal(node.value)
            case Field():
                return self._field(node)
            case Variable():
                return self._recall(node.slot, node)
            case Now():
                return Operand(self._code.expression("now"), {datetime: 0})
            case Call():
                return self._call(node)
            case HostCall():
                return self._host_call(node)
            case Chain():
                return self._chain(node)
            case Comparison():
                return self._comparison(node)
            case Logic():
                return self._short_circuit([partial(self._value, each) for each in node.operands], node.stop_at)
            case Conditional():
                return self._conditional(node)
            case Choice():
                return self._choice(node)
            case Let():
                return self._let(node)
            case Generator():
                return self._loops.collect(node)
            case Lambda():
                raise Uncompilable
            case _:
                assert_never(node)

    def _values(self, nodes: Iterable[Node]) -> list[Operand]:
        return self._builder.in_order(partial(self._value, node) for node in nodes)

    def _field(self, node: Field) -> Operand:
        if node.otherwise and node.name in self._program.optional:
            raise Uncompilable  # With `FIELD("a.b")` beside `{a.b}`, a blank may or may not stand for the path.
        key = Field, node.name
        if key in self._builder.known:
            return self._recall(key, node)
        if node.otherwise and self._builder.profile.at(node.otherwise):
            self._code.emit("if name in row: miss()", name=node.name)
            return self._value(node.otherwise)
        template = "row.get(name)" if node.name in self._program.optional else "row[name]"
        first, again = self._builder.named(self._builder.read(self._code.expression(template, name=node.name), node))
        self._builder.known[key] = again
        return first

    def _recall(self, key: Any, node: Node) -> Operand:
        """A value read before. Here it may have been seen with fewer types, as after `is not None`."""
        if key not in self._builder.known:
            raise Unreached
        operand, seen = self._builder.known[key], self._builder.profile.at(node)
        return self._builder.only(operand, seen) if seen else operand

    def _call(self, node: Call) -> Operand:
        arguments = node.arguments
        if node.function.stops_at is not None and isinstance(arguments[0], Generator):
            self._builder.spend(Price(1 + node.function.steps))
            return Operand(self._loops.search(arguments[0], node.function.stops_at), {bool: 0})
        if len(arguments) > 1 or node.function.lazy or node.function.id == "python.dict":
            _require_no_lazy_host_calls(arguments)
        key = next((each for each in arguments if isinstance(each, Lambda) and node.keywords), None)
        operands = self._values(each for each in arguments if each is not key)
        if key:
            if "reverse" in node.keywords:  # A bad one fails the call before any key is computed.
                operands[-1] = self._builder.only(operands[-1], {bool, int})
            self._builder.spend(_STEP)
            operands = list(map(self._builder.spill, operands))
            given = operands[: len(arguments) - len(node.keywords)]
            if len(given) == 1:
                operands[0], function = self._loops.keyed(given[0], key)
            else:
                together = Operand(ast.Tuple([each.code for each in given], ast.Load()), {tuple: 0})
                function = self._loops.keyed(together, key)[1]
            operands.insert(arguments.index(key), function)
        return compile_call(Site(self._builder, node.function, operands, node.keywords, node))

    def _host_call(self, node: HostCall) -> Operand:
        builder, function = self._builder, self._program.functions[node.name]
        builder.spend(_HOST_CALL)
        builder.uses.add("outcomes")
        codes = [builder.plain(builder.only(each, VALUES)).code for each in self._values(node.arguments)]
        if node.keywords:
            function = partial(_with_keywords, function, node.keywords)
        call = self._code.call(self._code.expression("call_host"), self._code.expression("outcomes"), function, *codes)
        return builder.plain(builder.read(call, node))

    def _link(self, link: Link, left: Operand, right: Operand) -> Operand:
        self._builder.spend(_STEP)
        return compile_call(Site(self._builder, link.function, (left, right), (), link))

    def _beside(self, left: Operand, link: Link) -> list[Operand]:
        return self._builder.in_order([lambda: left, lambda: self._value(link.operand)])

    def _chain(self, node: Chain) -> Operand:
        value = self._value(node.first)
        for count, link in enumerate(node.links, 1):
            value = self._link(link, *self._beside(value, link))
            if count % _LINKS_PER_STATEMENT == 0:
                value = self._builder.spill(value)
        return value

    def _comparison(self, node: Comparison) -> Operand:
        previous = self._value(node.first)
        _require_no_lazy_host_calls([node.links[-1].operand])

        def compare(link: Link) -> Operand:
            nonlocal previous
            left, right = self._beside(previous, link)
            if link is not node.links[-1]:
                right, previous = self._builder.named(right)
            return self._link(link, left, right)

        return self._short_circuit([partial(compare, link) for link in node.links], stop_at=False)

    def _branch(self, make: Callable[[], Operand]) -> _Branch:
        """Code that may not run. If it never has, it is a miss, which has no type."""
        try:
            with self._code.block() as statements:
                return statements, make()
        except Unreached:
            return [], Operand(self._code.expression("miss()"), {})

    def _short_circuit(self, makers: Sequence[Callable[[], Operand]], stop_at: bool) -> Operand:
        first, rest = makers[0](), list[_Branch]()
        with self._builder.branch():
            for make in makers[1:]:
                rest.append(self._branch(make))
                if not rest[-1][1].sizes:
                    break
        if not rest:
            return first
        *early, last = operands = [first, *(operand for _, operand in rest)]
        sizes = merge(*((each.without_none() if stop_at else each).sizes for each in early), last.sizes)
        if not any(statements for statements, _ in rest):
            return Operand(ast.BoolOp(ast.Or() if stop_at else ast.And(), [each.code for each in operands]), sizes)
        result = self._code.temporary()
        self._code.emit("result = first", result=result, first=first.code)
        for statements, operand in rest:
            template = "if not result:\n before\n result = x" if stop_at else "if result:\n before\n result = x"
            self._code.emit(template, result=result, before=statements, x=operand.code)
        return Operand(result, sizes, name=result)

    def _conditional(self, node: Conditional) -> Operand:
        cases: list[tuple[_Branch, _Branch]] = []
        test: _Branch = [], self._value(node.cases[0][0])
        with self._builder.branch():
            following = [*(each for each, _ in node.cases[1:]), node.otherwise]
            for (_, result), after in zip(node.cases, following, strict=True):
                with self._builder.branch():
                    cases.append((test, self._branch(partial(self._value, result))))
                test = self._branch(partial(self._value, after))
                if not test[1].sizes:
                    break
        return self._choose(cases, otherwise=test)

    def _choice(self, node: Choice) -> Operand:
        builder = self._builder
        selector, again = builder.named(self._value(node.selector))
        picked = self._link(node.pick, selector, builder.literal(len(node.options)))
        options = []
        for option in node.options:
            with builder.branch():
                options.append(self._branch(partial(self._value, option)))
        if picked.kinds == {bool}:
            return self._choose([(([], picked), options[1])], otherwise=options[0])
        first, index = builder.named(picked)
        outcomes: dict[int, _Branch] = dict(enumerate(options))
        if Fault not in picked.kinds:
            outcomes = {SELECTOR: ([], again)} | outcomes
        cases: list[tuple[_Branch, _Branch]] = [
            (([], Operand(self._code.expression("x == n", x=(index if place else first).code, n=n), {bool: 0})), taken)
            for place, (n, taken) in enumerate(outcomes.items())
        ]
        # A list's items would take different options. The interpreter is as good at that.
        rest = builder.only(index, {Fault}) if Fault in picked.kinds else Operand(self._code.expression("miss()"), {})
        return self._choose(cases, otherwise=([], rest))

    def _let(self, node: Let) -> Operand:
        for variable, value in node.bindings:
            operand = self._value(value)
            if isinstance(node, Inlined) and node.faults:
                operand = self._builder.only(operand, VALUES)
            self._builder.known[variable.slot] = self._builder.spill(operand)
        return self._value(node.body)

    def _choose(self, cases: Sequence[tuple[_Branch, _Branch]], otherwise: _Branch) -> Operand:
        sizes = merge(*(result.sizes for _, (_, result) in cases), otherwise[1].sizes)
        if not otherwise[0] and not any(statements for case in cases for statements, _ in case):
            code = otherwise[1].code
            for (_, test), (_, result) in reversed(cases):
                code = ast.IfExp(test.code, result.code, code)
            return Operand(code, sizes)
        chosen = self._code.temporary()

        def assign(branch: _Branch) -> list[ast.stmt]:
            return branch[0] + self._code.statement("chosen = x", chosen=chosen, x=branch[1].code)

        statements = assign(otherwise)
        for (before, test), taken in reversed(cases):
            statements = [*before, ast.If(test.code, assign(taken), statements)]
        self._code.statements += statements
        return Operand(chosen, sizes, name=chosen)


def _require_no_lazy_host_calls(arguments: Iterable[Node]) -> None:
    # A compiled generator runs to its end where it stands. A host function could tell that from laziness.
    for argument in arguments:
        if isinstance(argument, Generator) and any(isinstance(node, HostCall) for node in walk(argument)):
            raise Uncompilable


def _with_keywords(function: Callable[..., Any], keywords: tuple[str, ...], *values: Any) -> Any:
    split = len(values) - len(keywords)
    return function(*values[:split], **dict(zip(keywords, values[split:], strict=True)))
