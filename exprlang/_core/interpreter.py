"""The definition of what a core tree means, and the source of every error. Each node costs a step."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from decimal import InvalidOperation, localcontext
from functools import partial
from typing import Any, assert_never

from exprlang._core.budget import Budget
from exprlang._core.errors import EvaluationError
from exprlang._core.errors.exceptions import HostFailure, UnsupportedValue, from_exception
from exprlang._core.errors.faults import Fault, Unhandled
from exprlang._core.limits import exceeded
from exprlang._core.program import Program
from exprlang._core.rows import Failed, Row, blame, read, require_row
from exprlang._core.tree import (
    EVERY_OPTION,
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
    Unpacking,
    Variable,
)
from exprlang._core.values import ABSENT, admit, iterate, lets_nan_be_ordered, plain, unpack

HostOutcome = tuple[Any, Exception | None]

_CAUGHT_STEPS, _CAUGHT_BYTES = 30, 4096


class Interpreter:
    """One evaluation of a program on a row."""

    def __init__(
        self,
        program: Program,
        row: Row,
        now: datetime | None,
        observe: Callable[[Node | Link | Unpacking, Any], None] | None = None,
        outcomes: Iterable[HostOutcome] = (),
    ) -> None:
        """`observe` hears of every value. `outcomes` stand in for the first host calls, which were already made."""
        require_row(row)
        self._program = program
        self._row = row
        self._now = now
        self._observe = observe
        self._outcomes = iter(outcomes)
        self.budget = Budget(program.limits)
        self._fields: dict[str, Any] = {}
        self._variables: dict[int, Any] = {}

    def run(self) -> Any:
        if self._program.decimal and lets_nan_be_ordered():
            with localcontext() as context:
                context.traps[InvalidOperation] = True
                return self.run()
        root = self._program.root
        try:
            value = self._evaluate(root)
            return value if type(value) is str else plain(value, self.budget)
        except HostFailure as failure:
            error = failure.error
        except Exception as problem:
            error = self._located(problem, root)
        try:
            raise error  # Out here, so that no traceback of ours is chained to it.
        finally:
            del error  # Its traceback holds this frame, which would make a cycle.

    def _located(self, problem: Exception, place: Node | Link | Unpacking) -> Exception:
        if isinstance(problem, HostFailure):
            return problem
        if isinstance(problem, Unhandled):
            stretch = problem.fault.stretch or (place.start, place.end)
            return self._program.locate(problem.fault.as_error(), *stretch)
        error = blame(problem, self._fields) if isinstance(problem, UnsupportedValue) else from_exception(problem)
        return self._program.locate(error, place.start, place.end)._detached()

    def _evaluate(self, node: Node) -> Any:
        budget = self.budget
        try:
            budget.steps -= 1
            if budget.steps < 0:
                raise exceeded(budget.limits, "steps")
            match node:
                case Variable():
                    value = self._variable(node)
                case Constant():
                    value = node.value
                case Field():
                    value = self._field(node)
                case Chain():
                    value = self._chain(node)
                case Call():
                    value = node.function.call(budget, [self._evaluate(each) for each in node.arguments], node.keywords)
                case Comparison():
                    value = self._comparison(node)
                case Logic():
                    value = self._logic(node)
                case Conditional():
                    value = self._conditional(node)
                case Choice():
                    value = self._choice(node)
                case Let():
                    value = self._let(node)
                case Generator():
                    value = self._generate(node, self._iterate(node.loops[0].iterable))
                case Lambda():
                    value = partial(self._apply, node)
                case HostCall():
                    value = self._host_call(node)
                case Now():
                    value = self._now
                case _:
                    assert_never(node)
        except Exception as problem:
            raise self._located(problem, node)  # noqa: B904
        if type(value) is Fault and not value.stretch:
            value.stretch = node.start, node.end
        if self._observe:
            self._observe(node, value)
        return value

    def _variable(self, node: Variable) -> Any:
        try:
            return self._variables[node.slot]
        except KeyError:
            raise EvaluationError(f"`{node.name}` is used before its loop gives it a value", code="raised") from None

    def _field(self, node: Field) -> Any:
        name = node.name
        if name not in self._fields:
            value = read(self._row, name)
            if value is ABSENT and node.otherwise:
                return self._evaluate(node.otherwise)
            if value is ABSENT and name not in self._program.optional:
                raise self._program.syntax.missing_field(name, self._row)
            if type(value) is Failed:
                if self._program.syntax.has_faults and value.is_catchable and isinstance(value.error, EvaluationError):
                    return Fault.passing_on(value.error)
                raise copy.copy(value.error)
            self._fields[name] = None if value is ABSENT else value
            # Stored before it is admitted, so that an error can name the field.
            self._fields[name] = admit(self._fields[name], self.budget)
        return self._fields[name]

    def _link(self, link: Link, left: Any, right: Any) -> Any:
        try:
            self.budget.spend(1)
            value = link.function.call(self.budget, (left, right))
        except Exception as problem:
            raise self._located(problem, link)  # noqa: B904
        if type(value) is Fault and not value.stretch:
            value.stretch = link.start, link.end
        if self._observe:
            self._observe(link, value)
        return value

    def _chain(self, node: Chain) -> Any:
        value = self._evaluate(node.first)
        for link in node.links:
            value = self._link(link, value, self._evaluate(link.operand))
        return value

    def _comparison(self, node: Comparison) -> Any:
        left = self._evaluate(node.first)
        for link in node.links:
            right = self._evaluate(link.operand)
            if not self._link(link, left, right):
                return False
            left = right
        return True

    def _logic(self, node: Logic) -> Any:
        for operand in node.operands:
            value = self._evaluate(operand)
            if bool(value) is node.stop_at:
                break
        return value

    def _conditional(self, node: Conditional) -> Any:
        for test, result in node.cases:
            if self._evaluate(test):
                return self._evaluate(result)
        return self._evaluate(node.otherwise)

    def _choice(self, node: Choice) -> Any:
        value = self._evaluate(node.selector)
        picked = self._link(node.pick, value, len(node.options))
        if picked == EVERY_OPTION:
            return node.merge.call(self.budget, [value, *map(self._evaluate, node.options)])
        return (
            picked if type(picked) is Fault else value if picked == SELECTOR else self._evaluate(node.options[picked])
        )

    def _let(self, node: Let) -> Any:
        for variable, value in node.bindings:
            self._bind(variable, self._evaluate(value))
        return self._catching(node) if isinstance(node, Inlined) and node.faults else self._evaluate(node.body)

    def _catching(self, node: Inlined) -> Any:
        if faults := [value for each, _ in node.bindings if type(value := self._variables[each.slot]) is Fault]:
            return faults[0]
        try:
            return self._evaluate(node.body)
        except EvaluationError as error:
            if not Failed(error).is_catchable:
                raise
            self.budget.spend(_CAUGHT_STEPS + (node.body.end >> 9))
            self.budget.allocate(_CAUGHT_BYTES)
            return Fault.passing_on(error._detached())

    def _iterate(self, node: Node) -> Iterator[Any]:
        values = self._evaluate(node)
        try:
            self.budget.spend(2)
            return iterate(values, self.budget)
        except Exception as problem:
            raise self._located(problem, node)  # noqa: B904

    def _generate(self, node: Generator, outermost: Iterator[Any]) -> Iterator[Any]:
        for slot in node.slots:
            self._variables.pop(slot, None)
        open_loops = [outermost]
        while open_loops:
            loop = node.loops[len(open_loops) - 1]
            for item in open_loops[-1]:
                self._bind(loop.target, item)
                if loop.filters and not all(map(self._evaluate, loop.filters)):
                    continue
                if loop is node.loops[-1]:
                    yield self._evaluate(node.element)
                else:
                    open_loops.append(self._iterate(node.loops[len(open_loops)].iterable))
                    break
            else:
                open_loops.pop()

    def _bind(self, target: Variable | Unpacking, value: Any) -> None:
        if self._observe:
            self._observe(target, value)
        if isinstance(target, Variable):
            self._variables[target.slot] = value
            return
        try:
            parts = unpack(value, len(target.targets), target.star, self.budget)
        except Exception as problem:
            raise self._located(problem, target)  # noqa: B904
        for inner, part in zip(target.targets, parts, strict=True):
            self._bind(inner, part)

    def _apply(self, function: Lambda, *values: Any) -> Any:
        for parameter, value in zip(function.parameters, values, strict=True):
            self._bind(parameter, value)
        return self._evaluate(function.body)

    def _host_call(self, node: HostCall) -> Any:
        values = [self._evaluate(each) for each in node.arguments]
        self.budget.spend(4)
        if faults := [value for value in values if type(value) is Fault]:
            return faults[0]
        result = self._call_host(node, [plain(value, self.budget) for value in values])
        try:
            return result if type(result) is Fault else plain(result, self.budget)
        except UnsupportedValue as problem:
            message = f"`{node.name}` gave a value of type `{type(problem.value).__name__}`, which formulas cannot use"
            raise EvaluationError(message, code="unsupported-value", hint=problem.hint) from None

    def _call_host(self, node: HostCall, values: Sequence[Any]) -> Any:
        split = len(values) - len(node.keywords)
        named = dict(zip(node.keywords, values[split:], strict=True))
        try:
            if (outcome := next(self._outcomes, None)) is None:
                return self._program.functions[node.name](*values[:split], **named)
            result, failure = outcome
            if failure is not None:
                raise failure
            return result
        except EvaluationError as error:
            if node.faults:
                return Fault.of(error)
            raise
        except Exception as error:
            raise HostFailure(error) from None
