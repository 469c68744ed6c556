"""The pass over the core tree. It mirrors the interpreter, with a set of rows in place of one."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import assert_never

from exprlang._backends.columns.calls import Tab, call
from exprlang._backends.columns.masks import Mask, both, either, is_empty, without
from exprlang._backends.columns.parts import Column, Part, constant, covered, fault, merged, restricted
from exprlang._backends.columns.rules import Site
from exprlang._backends.columns.truths import truths
from exprlang._core.errors import FormulaError
from exprlang._core.errors.faults import Fault
from exprlang._core.function import Function
from exprlang._core.program import Program
from exprlang._core.rows import Failed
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
)
from exprlang._core.values import lets_nan_be_ordered

Read = Callable[[str], Column | None]
"""Gives a field's column, or None if the rows have no such field."""

# Below these, a number or a struct that a series holds could pass the limit.
_LEAST_BITS, _LEAST_DEPTH = 256, 32
_CATCHING_STEPS, _CATCHING_MEMORY = 256, 4096


class Evaluation:
    """One program over some rows. Each part that it makes lies within the rows that reach its node."""

    def __init__(self, program: Program, read: Read, rows: int, now: datetime | None, *, is_last: bool) -> None:
        """With `is_last`, no other formula reads the result."""
        self._program, self._read, self._rows, self._now = program, read, rows, now
        self._variables: dict[int, Column] = {}
        self._failures: list[Part] = []
        self.tab = Tab(program.limits)
        self._last = program.root
        while isinstance(self._last, Call) and self._last.function.id == "core.detach":
            self._last = self._last.arguments[0]
        self._is_last = is_last

    def run(self, where: Mask) -> list[Part]:
        """Single values, and the rows that are sure to fail."""
        program, limits = self._program, self._program.limits
        if program.decimal and lets_nan_be_ordered():
            return self._give_up(program.root, "the thread's decimal context lets NaN be ordered")
        if limits.int_bits < _LEAST_BITS or limits.depth < _LEAST_DEPTH:
            return self._give_up(program.root, "the limits are too tight to be sure of over columns")
        try:
            value = self._value(program.root, where)
        except RecursionError:
            return self._give_up(program.root, "it nests too deeply for columns")
        if not self.tab.is_within_limits:
            return self._give_up(program.root, "the limits are too tight to be sure of over columns")
        if any(part.kind is object or part.kind is dict for part in value):
            self.tab.note(program.root, "it gives values that are made row by row, such as lists")
        singles = [part for part in value if part.kind not in (object, dict, Fault)]
        return merged([*singles, *self._failures], self._rows)

    def _give_up(self, place: Located, problem: str) -> list[Part]:
        self.tab.note(place, problem)
        return []

    def _value(self, node: Node, where: Mask) -> Column:
        """The rows that fail are put aside, as an exception would take them out of the interpreter."""
        self.tab.steps += 1
        if is_empty(where):
            return []
        match node:
            case Constant():
                return [constant(node.value, where)]
            case Field():
                return self._field(node, where)
            case Variable():
                return restricted(self._variables[node.slot], where)
            case Now():
                return [constant(self._now, where)]
            case Call():
                arguments, reached = self._in_turn(node.arguments, where)
                return self._call(node.function, arguments, reached, node, node.keywords)
            case Chain():
                return self._chain(node, where)
            case Comparison():
                return self._comparison(node, where)
            case Logic():
                return self._logic(node, where)
            case Conditional():
                return self._conditional(node, where)
            case Choice():
                return self._choice(node, where)
            case Let():
                return self._let(node, where)
            case HostCall():
                return self._give_up(node, f"`{node.name}` is the program's own function, which gets one row at a time")
            case Generator():
                return self._give_up(node, "a comprehension runs row by row")
            case Lambda():
                return self._give_up(node, "a lambda runs row by row")
            case _:
                assert_never(node)

    def _field(self, node: Field, where: Mask) -> Column:
        if (column := self._read(node.name)) is None:
            if node.otherwise and node.name not in self._program.optional:
                return self._value(node.otherwise, where)
            if node.name in self._program.optional and not node.otherwise:
                return [constant(None, where)]
            return self._give_up(node, f"there is no column `{node.name}`")
        self.tab.steps += 4  # Admitting one of the host's own types.
        parts = restricted(column, where)
        return self._sorted_out(map(_caught, parts) if self._program.syntax.has_faults else parts)

    def _sorted_out(self, parts: Iterable[Part]) -> list[Part]:
        values: list[Part] = []
        for part in parts:
            (self._failures if part.kind is FormulaError else values).append(part)
        return values

    def _in_turn(self, nodes: Iterable[Node], where: Mask) -> tuple[list[Column], Mask]:
        """Each on the rows for which those before it gave a value. Also gives the rows for which all did."""
        values = []
        for node in nodes:
            values.append(value := self._value(node, where))
            where = covered(value, self._rows)
        return values, where

    def _call(
        self, function: Function, arguments: Sequence[Column], where: Mask, place: Located, named: tuple[str, ...] = ()
    ) -> list[Part]:
        return merged(self._unmerged(function, arguments, where, place, named), self._rows)

    def _unmerged(
        self, function: Function, arguments: Sequence[Column], where: Mask, place: Located, named: tuple[str, ...] = ()
    ) -> list[Part]:
        self.tab.steps += 1
        if not all(arguments):
            return []
        site = Site(function, self._rows, named, self._is_last and place is self._last)
        return self._sorted_out(call(site, arguments, where, place, self.tab))

    def _chain(self, node: Chain, where: Mask) -> Column:
        value = self._value(node.first, where)
        for link in node.links:
            (right,), reached = self._in_turn([link.operand], covered(value, self._rows))
            value = self._call(link.function, [value, right], reached, link)
        return value

    def _comparison(self, node: Comparison, where: Mask) -> Column:
        left, found = self._value(node.first, where), list[Part]()
        where = covered(left, self._rows)
        for link in node.links:
            (right,), reached = self._in_turn([link.operand], where)
            holds = self._call(link.function, [left, right], reached, link)
            if link is node.links[-1]:
                found += holds
            else:
                (where, fails), left = self._split(holds), right
                found.append(constant(False, fails))
        return merged(found, self._rows)

    def _split(self, column: Column) -> tuple[Mask, Mask]:
        """The rows in which it is true, and those in which it is false."""
        pairs = []
        for part in column:
            if isinstance(truth := truths(part), bool):
                pairs.append((truth, part.where))
            else:
                pairs += (True, both(part.where, truth)), (False, both(part.where, ~truth))
        true, false = (either((mask for truth, mask in pairs if truth is each), self._rows) for each in (True, False))
        return true, false

    def _logic(self, node: Logic, where: Mask) -> Column:
        found: list[Part] = []
        for operand in node.operands[:-1]:
            value = self._value(operand, where)
            true, false = self._split(value)
            stopped, where = (true, false) if node.stop_at else (false, true)
            found += restricted(value, stopped)
        return merged([*found, *self._value(node.operands[-1], where)], self._rows)

    def _conditional(self, node: Conditional, where: Mask) -> Column:
        found: list[Part] = []
        for test, result in node.cases:
            true, where = self._split(self._value(test, where))
            found = merged([*found, *self._value(result, true)], self._rows)
        return merged([*found, *self._value(node.otherwise, where)], self._rows)

    def _choice(self, node: Choice, where: Mask) -> Column:
        selector = self._value(node.selector, where)
        count = [constant(len(node.options))]
        picks = self._unmerged(node.pick.function, [selector, count], covered(selector, self._rows), node.pick)
        found = [part for part in picks if part.kind is Fault]

        def picking(index: int) -> Mask:
            masks = []
            for part in picks:
                if part.is_constant:
                    masks += [part.where] if part.kind in (int, bool) and part.value == index else []
                elif part.kind is int or (part.kind is bool and index in (0, 1)):
                    chosen = part.raw == index if part.kind is int else part.raw if index else ~part.raw
                    masks.append(both(part.where, chosen))
            return either(masks, self._rows)

        found += restricted(selector, picking(SELECTOR)) if any(part.kind is int for part in picks) else ()
        for index, option in enumerate(node.options):
            found = merged([*found, *self._value(option, picking(index))], self._rows)
        return found

    def _let(self, node: Let, where: Mask) -> Column:
        for variable, value in node.bindings:
            (self._variables[variable.slot],), where = self._in_turn([value], where)
        if not (isinstance(node, Inlined) and node.faults):
            return self._value(node.body, where)
        found: list[Part] = []
        for variable, _ in node.bindings:
            faults = restricted((part for part in self._variables[variable.slot] if part.kind is Fault), where)
            if faults:
                found, where = found + faults, without(where, covered(faults, self._rows), self._rows)
        self.tab.steps += _CATCHING_STEPS + (node.body.end >> 9)
        self.tab.memory += _CATCHING_MEMORY
        earlier, self._failures = self._failures, []
        found += self._value(node.body, where)
        inner, self._failures = self._failures, earlier
        return merged([*found, *self._sorted_out(map(_caught, inner))], self._rows)


def _caught(part: Part) -> Part:
    if part.kind is FormulaError and Failed(part.value).is_catchable:
        return fault(Fault.passing_on(part.value).code, part.where)
    return part
