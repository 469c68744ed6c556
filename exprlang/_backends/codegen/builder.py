"""Operands in generated code: what is known of them, the guards that establish it, and what using them costs."""

import ast
import math
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, time
from decimal import Decimal
from itertools import product
from types import NoneType
from typing import Any

from exprlang._backends.codegen.code import Code
from exprlang._backends.codegen.pricing import Price, Unfit, measure, worst_case
from exprlang._backends.codegen.profile import FEW_DIGITS, MODEST, MODEST_EXPONENT, Profile, Sizes, merge, size_of
from exprlang._core.budget import SMALL_DECIMAL_BYTES, Budget
from exprlang._core.function import Function
from exprlang._core.limits import Limits
from exprlang._core.values import ABSENT, ADMITTED, CONTAINERS, ZONES, plain
from exprlang._library.shared import shared

SIZED = frozenset({str, int, Decimal})
EXACT_KINDS = frozenset({int, Decimal})
VALUES = ADMITTED | {datetime, time}
SCALARS = VALUES - CONTAINERS

_MOST_TRIALS = 256
_FLOAT_BITS, _FLOAT_DIGITS = 1024, 308
_UNSEEN_SIZES = {int: 30, str: 64}


class Unreached(Exception):
    """No evaluation has got this far yet, so the code for it is a miss."""


@dataclass(frozen=True, slots=True)
class Operand:
    """An admitted value. Its `code` must be placed exactly once, and in the formula's order."""

    code: ast.expr
    sizes: Sizes
    place: Hashable = None
    """Where the profile says what to expect of it."""
    name: ast.Name | None = None
    """The variable that holds it once its code has run."""
    constant: Any = ABSENT
    items: Sizes | None = None
    """For a list or a tuple whose items are known to be admitted: what they are."""
    lazy: bool = False
    """Whether it is a list that stands for a generator."""
    keys: "Operand | None" = None
    """For a `key=` function: the list of what it gives for each item."""

    @property
    def kinds(self) -> frozenset[type]:
        return frozenset(self.sizes)

    def size(self, kind: type) -> int:
        size = self.sizes.get(kind, 0)
        if size is None:
            raise Unfit
        return size

    def without_none(self) -> "Operand":
        """For an operation that raises by itself on None, which makes a miss."""
        return replace(self, sizes={kind: size for kind, size in self.sizes.items() if kind is not NoneType})


def unsized(kinds: Iterable[type]) -> Sizes:
    return {kind: None if kind in SIZED or kind is dict else 0 for kind in kinds}


def _could_be_written(value: Any) -> bool:
    """Forms work a literal out as they compile it, and expect a number to fit a float."""
    if type(value) is int:
        return value.bit_length() < _FLOAT_BITS
    if type(value) is Decimal:
        return value.is_finite() and value.adjusted() < _FLOAT_DIGITS
    return type(value) is not float or math.isfinite(value)


class Builder:
    def __init__(self, code: Code, profile: Profile, limits: Limits) -> None:
        self.code = code
        self.profile = profile
        self.limits = limits
        self.price = Price()
        """Of the innermost loop's body so far, or of the whole formula outside its loops."""
        self.known: dict[Hashable, Operand] = {}
        """Fields, variables and guarded temporaries that are sure to be set at this point."""
        self.uses: set[str] = set()
        """Which of `steps`, `memory`, `budget` and `outcomes` the code needs."""

    # Operands

    def literal(self, value: Any) -> Operand:
        if not _could_be_written(value):
            return Operand(self.code.constant(value), {type(value): size_of(value)})
        is_display = type(value) is tuple and not shared(value)
        items = merge(*({type(each): size_of(each)} for each in value)) if is_display else None
        return Operand(self.code.constant(value), {type(value): size_of(value)}, constant=value, items=items)

    def named(self, operand: Operand) -> tuple[Operand, Operand]:
        """The operand for its first use, and for any later one."""
        if isinstance(operand.code, ast.Constant | ast.Name):
            return operand, operand
        if (name := operand.name) is None:
            name = self.code.temporary()
            operand = replace(operand, code=self.code.expression("(x := y)", x=name, y=operand.code), name=name)
        return operand, replace(operand, code=name)

    def spill(self, operand: Operand) -> Operand:
        """Run the operand's code now, as a statement. Every operand before it must have been spilled."""
        if isinstance(operand.code, ast.Constant | ast.Name):
            return operand
        name = operand.name or self.code.temporary()
        match operand.code:
            case ast.IfExp(test=failure, body=ast.Call(func=ast.Name(id="miss")), orelse=held) if held is name:
                self.code.emit("if failure: miss()", failure=failure)
            case code:
                self.code.emit("x = y", x=name, y=code)
        return replace(operand, code=name, name=name)

    def in_order(self, makers: Iterable[Callable[[], Operand]]) -> list[Operand]:
        """Operands side by side. If one needs statements, those before it run first."""
        operands: list[Operand] = []
        spilled = 0
        for make in makers:
            with self.code.block() as statements:
                operand = make()
            if statements:
                operands[spilled:], spilled = map(self.spill, operands[spilled:]), len(operands)
                self.code.statements += statements
            operands.append(operand)
        return operands

    @contextmanager
    def branch(self) -> Iterator[None]:
        """For code that may not run: what it establishes is forgotten afterwards."""
        known = dict(self.known)
        try:
            yield
        finally:
            self.known = known

    # Guards

    def guard(self, operand: Operand, failure: str, /, **parts: Any) -> Operand:
        """Miss if `failure` holds. In it, `first` is the operand's first use and `x` any later one."""
        first, again = self.named(operand)
        test = self.code.expression(failure, first=first.code, x=again.code, **parts)
        code = self.code.expression("miss() if test else x", test=test, x=again.code)
        return replace(first, code=code, name=again.code if isinstance(again.code, ast.Name) else None)

    def only(self, operand: Operand, kinds: Collection[type]) -> Operand:
        sizes = {kind: size for kind, size in operand.sizes.items() if kind in kinds}
        if not sizes:
            raise Unreached
        return operand if len(sizes) == len(operand.sizes) else self._typed(operand, sizes)

    def _typed(self, operand: Operand, sizes: Sizes) -> Operand:
        kinds = list(sizes)
        if len(kinds) == 1:
            guarded = self.guard(operand, "type(first) is not a", a=kinds[0])
        elif len(kinds) == 2 and NoneType in kinds:
            guarded = self.guard(operand, "type(first) is not a and x is not None", a=kinds[kinds[0] is NoneType])
        elif len(kinds) == 2:
            guarded = self.guard(operand, "type(first) is not a and type(x) is not b", a=kinds[0], b=kinds[1])
        else:
            guarded = self.guard(operand, "type(first) not in kinds", kinds=frozenset(kinds))
        return replace(guarded, sizes=sizes)

    def observed(self, code: ast.expr, place: Hashable) -> Operand:
        """An admitted value of no known type, guarded to be of a type seen at `place`."""
        if not (seen := self.profile.at(place)):
            raise Unreached
        return self._typed(Operand(code, {}, place), unsized(seen))

    def read(self, code: ast.expr, place: Hashable) -> Operand:
        """The same for the host's data, which is not yet admitted."""
        kinds = [kind for kind in self.profile.at(place) if kind in VALUES]
        raw = Operand(code, {}, place)
        if self.profile.converts:
            first, again = self.named(raw)
            template = "x if type(first) in admitted else admit(x, budget)"
            parts = {"first": first.code, "x": again.code, "admitted": ADMITTED, "budget": self.budget()}
            raw = Operand(self.code.expression(template, **parts), {}, place)
            kinds = kinds if self.profile.at(place).keys() <= VALUES else list(VALUES)
        if not kinds:
            raise Unreached
        operand = self._typed(raw, unsized(kinds))
        if moments := operand.kinds & {datetime, time}:
            failure = "type(first) in moments and type(x.tzinfo) not in zones"
            alone = "type(first.tzinfo) not in zones"
            operand = self.guard(operand, alone if moments == operand.kinds else failure, moments=moments, zones=ZONES)
        return operand

    def bounded(self, operand: Operand, kinds: Collection[type] = SIZED, *, exponent: bool = True) -> Operand:
        """The operand with a size for each of `kinds`, by the profile where none is known."""
        if operand.name and (guarded := self.known.get(operand.name.id)):
            operand = replace(
                operand, sizes={kind: guarded.sizes.get(kind, size) for kind, size in operand.sizes.items()}
            )
        for kind, size in operand.sizes.items():
            if kind in kinds and (size is None or (kind is Decimal and exponent and size != MODEST)):
                operand = self._bound(operand, kind, exponent)
        if operand.name:
            self.known[operand.name.id] = operand
        return operand

    def _bound(self, operand: Operand, kind: type, exponent: bool) -> Operand:
        size = self.profile.at(operand.place).get(kind, _UNSEEN_SIZES.get(kind, MODEST))
        if size is None or (kind is int and size > self.limits.int_bits) or (kind is Decimal and exponent and size):
            raise Unfit
        if kind is int:
            tests, parts = ["not low <= {} <= high"], {"low": -(1 << size) + 1, "high": (1 << size) - 1}
        elif kind is Decimal:
            size = MODEST if exponent else FEW_DIGITS
            tests = ["{}.__sizeof__() > most"] * (operand.sizes[kind] is None)
            tests += ["not low <= {}.adjusted() <= high"] * exponent
            parts = {"most": SMALL_DECIMAL_BYTES, "low": -MODEST_EXPONENT, "high": MODEST_EXPONENT}
        else:
            tests, parts = ["len({}) > most"], {"most": size}
        for test in tests:
            failure = test.format("first") if len(operand.sizes) == 1 else f"type(first) is kind and {test.format('x')}"
            operand = self.guard(operand, failure, kind=kind, **parts)
        return replace(operand, sizes={**operand.sizes, kind: size})

    # Costs

    def spend(self, price: Price) -> None:
        self.price = self.price.plus(price)

    def spend_each(self, count: ast.expr, price: Price) -> None:
        """Charge `count` times the price as the code runs."""
        for name, amount in price._asdict().items():
            if amount:
                self.uses.add(name)
                template = "if (left := left - count * amount) < 0: miss()"
                self.code.emit(template, left=ast.Name(name, ast.Load()), count=count, amount=amount)

    @contextmanager
    def repeated(self) -> Iterator[list[Price]]:
        """For the body of a loop. Afterwards the list holds the price of one pass."""
        outer, self.price, found = self.price, Price(), list[Price]()
        try:
            with self.branch():
                yield found
        finally:
            found.append(self.price)
            self.price = outer

    def quote(self, run: Callable[[Budget, Sequence[Any]], Any], operands: Sequence[Operand]) -> Price:
        """The most that `run` charges for these operands. Where one has no size, the price must not depend on it."""
        largest = merge(*({kind: size or 1 for kind, size in each.sizes.items()} for each in operands))
        choices = [
            [each.constant]
            if each.constant is not ABSENT
            else [
                worst_case(kind, size if size is not None else largest[kind] or 1) for kind, size in each.sizes.items()
            ]
            for each in operands
        ]
        if math.prod(map(len, choices)) > _MOST_TRIALS:
            raise Unfit
        return measure(run, product(*choices), self.limits)

    def pay(self, function: Function, operands: Sequence[Operand], keywords: Sequence[str] = ()) -> Price:
        """Charge for a call that is compiled in line."""
        price = self.quote(lambda budget, values: function.call(budget, values, keywords), operands)
        self.spend(price)
        return price

    def budget(self) -> ast.expr:
        """A real budget, for what is not compiled in line. It is made on first use."""
        self.uses.add("budget")
        return self.code.expression("budget or (budget := Budget(allowance))")

    def attempt(self, make: Callable[[], Operand]) -> Operand | None:
        """The operand, or None and no trace of the attempt if it turns out `Unfit`."""
        known, price = dict(self.known), self.price
        try:
            with self.code.block() as statements:
                operand = make()
        except Unfit:
            self.known, self.price = known, price
            return None
        self.code.statements += statements
        return operand

    def plain(self, operand: Operand, kinds: Collection[type] = SIZED) -> Operand:
        """The operand as it leaves the formula, for the caller or a host function."""

        def scalar() -> Operand:
            if operand.kinds & CONTAINERS:
                raise Unfit
            small = self.bounded(operand, kinds)
            self.spend(self.quote(lambda budget, values: plain(values[0], budget), [small]))
            return small

        if small := self.attempt(scalar):
            return small
        return Operand(self.code.call(plain, operand.code, self.budget()), unsized(operand.sizes), operand.place)
