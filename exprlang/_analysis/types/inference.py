"""The pass that gives each node a type. What a call or an operator gives is left to each syntax."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple, Protocol, assert_never

from exprlang._analysis.constants import Named
from exprlang._analysis.context import Context
from exprlang._analysis.findings import Findings
from exprlang._analysis.types.narrowing import HELD, Identity, Narrowing, identity
from exprlang._core.errors.quoting import quoted, shorten
from exprlang._core.function import Function
from exprlang._core.tree import (
    Between,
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
    Unpacking,
    Variable,
    slots_of,
    walk,
)
from exprlang._core.types import ANY, BOOL, NONE, SEQUENCES, EitherRecord, Type, list_of, of_constant, of_kinds, union
from exprlang._core.values import CONTAINERS
from exprlang._library.python.containers import subscript
from exprlang._schema.annotations import type_of
from exprlang._schema.classes import result_of
from exprlang._schema.decimal import exact
from exprlang._schema.returns import conform

_MOST_TRIALS = 4


class Argument(NamedTuple):
    type: Type
    place: Located
    """Its node, unless it is the earlier part of a chain."""


class Calls(Protocol):
    def apply(self, function: Function, arguments: Sequence[Argument], keywords: tuple[str, ...], at: Located) -> Type:
        """The type of the result. Reports what is wrong with the arguments."""

    def choose(self, node: Choice, selector: Type, options: Sequence[Type]) -> Type: ...

    def passed(self, call: Call, before: Sequence[Argument]) -> Sequence[Type]:
        """What the call's lambda is called with, given the arguments before it."""

    def reporting_to(self, findings: Findings) -> "Calls": ...

    def narrowing(self) -> Narrowing: ...


def _folds(node: Node) -> bool:
    return isinstance(node, Call) and getattr(node.function, "folds", False)


class Inference:
    def __init__(self, context: Context, findings: Findings, calls_for: Callable[[Context, Findings], Calls]) -> None:
        self.types: dict[Hashable, Type] = {}
        """For each node and link."""
        self._context, self._findings, self._calls_for = context, findings, calls_for
        self._calls = calls_for(context, findings)
        self._converts = context.decimal and not context.is_final  # A final tree has its conversions in it.
        self._narrowing = self._calls.narrowing()
        self._fields: dict[str, Type] = {}
        self._variables: dict[int, Type] = {}
        self._rebound: set[Hashable] = set()
        """The slots that two loops of one comprehension bind. Either value may be the current one, anywhere."""
        self._present: set[Identity] = set()
        """What the tests around this place have shown not to be None."""

    def of(self, node: Node) -> Type:
        return self._note(node, self._infer(node), self._narrowing.identity(node))

    def _note(self, place: Hashable, found: Type, name: Identity | None) -> Type:
        found = found.without_none() if name in self._present else found
        found = self.types[place] = exact(found) if self._converts else found
        return found

    def _infer(self, node: Node) -> Type:
        match node:
            case Named():
                return node.held.type
            case Constant():
                return of_constant(node.value)
            case Field():
                return self._field(node)
            case Variable():
                return self._variables.get(node.slot, ANY)
            case Now():
                return of_kinds(datetime)
            case Call(arguments=(_, Constant(value=Type() as wanted), _)) if node.function is conform:
                self._arguments(node)
                return wanted
            case Call():
                return self._calls.apply(node.function, self._arguments(node), node.keywords, node)
            case HostCall():
                return self._host_call(node)
            case Chain():
                return self._chain(node)
            case Comparison():
                return self._comparison(node)
            case Logic():
                return self._logic(node)
            case Conditional():
                return self._conditional(node)
            case Choice():
                self.types[node.pick] = of_kinds(bool, int)
                return self._calls.choose(node, self.of(node.selector), list(self._options(node)))
            case Let():
                for variable, value in node.bindings:
                    self._variables[variable.slot] = self.of(value)
                    self._narrowing.bind(variable, value)
                return self._inlined(node) if isinstance(node, Inlined) else self.of(node.body)
            case Generator():
                return self._generator(node)
            case Lambda():
                return self.of(node.body)
            case _:
                assert_never(node)

    def _field(self, node: Field) -> Type:
        context, name = self._context, node.name
        if name not in self._fields:
            declared = context.declared(name) or ANY
            if context.missing_is_none and name not in context.constants:
                declared = union([declared, NONE])
            self._fields[name] = context.known.get(name, declared)
        return union([self._fields[name], self.of(node.otherwise)]) if node.otherwise else self._fields[name]

    def _inlined(self, node: Inlined) -> Type:
        outer = self._context, self._findings, self._calls, self._narrowing
        if node.syntax is not self._context.syntax:
            self._context = replace(self._context, syntax=node.syntax, strict=False)
            self._findings = self._findings.under(self._context)
            self._calls = self._calls_for(self._context, self._findings)
            self._narrowing = self._calls.narrowing()
        result = self.of(node.body)
        self._context, self._findings, self._calls, self._narrowing = outer
        return result

    def _arguments(self, node: Call) -> list[Argument]:
        arguments: list[Argument] = []
        for argument in node.arguments:
            given = self._lambda(argument, node, arguments) if isinstance(argument, Lambda) else self.of(argument)
            arguments.append(Argument(given, argument))
        return arguments

    def _lambda(self, function: Lambda, call: Call, before: Sequence[Argument]) -> Type:
        slots = [each.slot for each in function.parameters]
        self._variables.update(zip(slots, self._calls.passed(call, before), strict=False))
        if not _folds(call):
            return self.of(function)
        so_far = self._variables[slots[0]] = self._so_far(function)
        result = self.of(function)
        # Of unknown values so far it could make anything, even where such a value is taken for one cell.
        return ANY if so_far.is_vague else result

    def _so_far(self, function: Lambda) -> Type:
        """A type that holds the first value, and all that the LAMBDA makes of such values."""
        slot, quiet = function.parameters[0].slot, Findings(self._context)
        trial = Inference(self._context, quiet, self._calls_for)
        trial._calls = self._calls.reporting_to(quiet)
        trial._variables, trial._fields = self._variables, self._fields
        # Trials within trials would multiply.
        for _ in range(0 if any(map(_folds, walk(function))) else _MOST_TRIALS):
            wider = replace(union([self._variables[slot], trial.of(function)]), choices=None)
            if wider == self._variables[slot]:
                return wider
            self._variables[slot] = wider
        return ANY

    def _host_call(self, node: HostCall) -> Type:
        for argument in node.arguments:
            self.of(argument)
        function = self._context.functions.get(node.name)
        return ANY if function is None or isinstance(function, type) else type_of(result_of(function))

    def _chain(self, node: Chain) -> Type:
        left = Argument(self.of(node.first), node.first)
        for count, link in enumerate(node.links, 1):
            result = self._calls.apply(link.function, [left, Argument(self.of(link.operand), link.operand)], (), link)
            name = identity(node, count)
            if link.function is subscript and name and self._is_settled(name[0]):
                self._check_key_is_held(left, name, link)
            left = Argument(self._note(link, result, name), Between(link.start, link.end))
        return left.type

    def _check_key_is_held(self, holder: Argument, name: Identity, at: Located) -> None:
        """A subscript fails on an absent key. One whose value may be None is taken to be there, as in a model."""
        record, key = holder.type.record, name[-1]
        # Of several records, a test of another key may have shown which one this is.
        if not record or isinstance(record, EitherRecord) or not isinstance(key, str) or key not in record.optional:
            return
        if not record.members[key].kinds >= NONE.kinds and self._present.isdisjoint((name, (*name, HELD))):
            text, written = self._findings.text(holder.place), quoted(shorten(key))
            hint = f"write get({text}, {written}, default); or test `{written} in {text}` first"
            self._findings.warn(at, "may-be-none", f"`{text}` may lack the key {written}, and then this fails", hint)

    def _comparison(self, node: Comparison) -> Type:
        left = Argument(self.of(node.first), node.first)
        for link in node.links:
            right = Argument(self.of(link.operand), link.operand)
            self._calls.apply(link.function, [left, right], (), link)
            self.types[link] = BOOL
            left = right
        return BOOL

    def _logic(self, node: Logic) -> Type:
        results = []
        with self._assumptions() as assumed:
            for operand in node.operands:
                result = self.of(operand)
                results.append(result.without_none() if node.stop_at and operand is not node.operands[-1] else result)
                self._assume(self._narrowing.present_if(operand, not node.stop_at), assumed)
        return union(results)

    def _conditional(self, node: Conditional) -> Type:
        results = []
        with self._assumptions() as failed:
            for test, result in node.cases:
                self.of(test)
                with self._assumptions() as held:
                    self._assume(self._narrowing.present_if(test, True), held)
                    results.append(self.of(result))
                self._assume(self._narrowing.present_if(test, False), failed)
            return union([*results, self.of(node.otherwise)])

    def _options(self, node: Choice) -> Iterator[Type]:
        for place, option in enumerate(node.options):
            with self._assumptions() as held:
                self._assume(self._narrowing.present_in(node, place), held)
                yield self.of(option)

    def _generator(self, node: Generator) -> Type:
        bindings = Counter(slot for loop in node.loops for slot in slots_of(loop.target))
        self._rebound.update(slot for slot, count in bindings.items() if count > 1)
        with self._assumptions() as assumed:
            for loop in node.loops:
                self._bind(loop.target, self._items(loop.iterable))
                for test in loop.filters:
                    self.of(test)
                    self._assume(self._narrowing.present_if(test, True), assumed)
            return list_of(self.of(node.element))

    def _items(self, iterable: Node) -> Type:
        given = self.of(iterable)
        if given.kinds and not given.kinds & {str, *CONTAINERS}:
            hint = "for the numbers up to it, write range(x)" if int in given.kinds else "`for` needs a list"
            self._findings.mismatch(iterable, f"cannot go through the items of {given.described}", hint)
        elif given.kinds >= NONE.kinds and not given.is_vague:
            text = self._findings.text(iterable)
            self._findings.warn(iterable, "may-be-none", f"`{text}` may be None", f"write coalesce({text}, [])")
        return given.iterated

    def _bind(self, target: Variable | Unpacking, given: Type) -> None:
        if isinstance(target, Variable):
            self._variables[target.slot] = ANY if target.slot in self._rebound else given
            return
        self._check_unpacking(target, given)
        parts = given.parts if given.kinds <= SEQUENCES - {list} and target.star is None else None
        if parts is None or len(parts) != len(target.targets):
            item = given.iterated
            parts = tuple(list_of(item) if place == target.star else item for place in range(len(target.targets)))
        for inner, part in zip(target.targets, parts, strict=True):
            self._bind(inner, part)

    def _check_unpacking(self, target: Unpacking, given: Type) -> None:
        count = len(target.targets)
        if given.kinds and not given.kinds & CONTAINERS:
            message = f"each item is {given.described}, not {count} values"
            hint = "for a dict's keys and values, go through items(x); for positions, enumerate(x)"
            self._findings.warn(target, "type-mismatch", message, hint)
        elif given.kinds <= SEQUENCES and given.parts and target.star is None and len(given.parts) != count:
            message = f"each item has {len(given.parts)} values, not {count}"
            self._findings.warn(target, "type-mismatch", message, "write one name for each value")

    @contextmanager
    def _assumptions(self) -> Iterator[set[Identity]]:
        assumed: set[Identity] = set()
        yield assumed
        self._present -= assumed

    def _is_settled(self, origin: Hashable) -> bool:
        return isinstance(origin, str) or (origin in self._variables and origin not in self._rebound)

    def _assume(self, names: Iterable[Identity], assumed: set[Identity]) -> None:
        new = {name for name in names if self._is_settled(name[0])} - self._present
        assumed |= new
        self._present |= new
