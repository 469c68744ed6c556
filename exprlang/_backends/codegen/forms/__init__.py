"""Calls: in line where a form fits the operands, else directly, else through the interpreter's own checked path."""

import ast
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from itertools import product
from typing import Any, TypeVar

from exprlang._backends.codegen.builder import EXACT_KINDS, SIZED, Builder, Operand, unsized
from exprlang._backends.codegen.pricing import Unfit
from exprlang._core.function import Function, Variant
from exprlang._core.signatures import places
from exprlang._library.costs import ByLength

_TRUSTED_RESULTS = (bool, int, float, str)


@dataclass(frozen=True, slots=True)
class Site:
    """One call to compile. `keywords` names the last operands."""

    builder: Builder
    function: Function
    operands: Sequence[Operand]
    keywords: tuple[str, ...]
    place: Hashable

    def positional(self, *counts: int) -> Sequence[Operand]:
        require(len(self.operands) in counts and not self.keywords)
        return self.operands

    def pay(self, *operands: Operand) -> int:
        """Charge for the call on these operands, and give the bytes that it may allocate."""
        return self.builder.pay(self.function, operands, self.keywords).memory

    def code(self, template: str, /, **parts: Any) -> ast.expr:
        return self.builder.code.expression(template, **{name: _code(part) for name, part in parts.items()})

    def call(self, function: Any, *arguments: Any) -> ast.expr:
        return self.builder.code.call(function, *map(_code, arguments))

    def result(self, code: ast.expr, kind: type, size: int | None = None) -> Operand:
        return Operand(code, unsized([kind]) if size is None else {kind: size}, self.place)

    def observed(self, code: ast.expr) -> Operand:
        return self.builder.observed(code, self.place)

    def checked(self, operands: Sequence[Operand]) -> ast.expr:
        values = ast.Tuple([self._argument(index, each) for index, each in enumerate(operands)], ast.Load())
        return self.call(self.function.call, self.builder.budget(), values, self.keywords)

    def _argument(self, index: int, operand: Operand) -> ast.expr:
        # A body that looks at its argument's type must not take a generator for a list.
        parameter = self.function.parameter(index)
        return (
            self.call(iter, operand) if operand.lazy and not (parameter and parameter.reading.prepare) else operand.code
        )


def _code(part: Any) -> Any:
    return part.code if isinstance(part, Operand) else part


def require(condition: object) -> None:
    if not condition:
        raise Unfit


Form = Callable[[Site], Operand]
_Form = TypeVar("_Form", bound=Form)
FORMS: dict[tuple[str, Variant], list[Form]] = {}


def form(library: str, words: str, *variants: Variant) -> Callable[[_Form], _Form]:
    """Declare a way to compile the functions with these ids, or with `*` all those of the library, after their own.

    It raises `Unfit` for operands that it does not cover.
    """

    def declare(make: _Form) -> _Form:
        for word, variant in product(words.split(), variants or [Variant.USUAL]):
            FORMS.setdefault((f"{library}.{word}", variant), []).append(make)
        return make

    return declare


def compile_call(site: Site) -> Operand:
    return by_form(site) or site.observed(site.checked(site.operands))


def by_form(site: Site) -> Operand | None:
    id, variant = site.function.id, site.function.variant
    for make in (*FORMS.get((id, variant), ()), *FORMS.get((f"{site.function.library}.*", variant), ()), _direct):
        if operand := site.builder.attempt(lambda: make(site)):  # noqa: B023
            return replace(operand, place=site.place)
    return None


def accepted(site: Site, kinds: frozenset[type]) -> list[Operand]:
    """The operands, guarded to be of their parameters' types, with sizes for `kinds`."""
    operands = []
    for place, operand in zip(places(len(site.operands), site.keywords), site.operands, strict=True):
        parameter = site.function.parameter(place)
        if parameter is None or parameter.reading.prepare or parameter.reading.consumes:
            raise Unfit
        if parameter.types:
            require(operand.kinds & parameter.types)
            operand = site.builder.bounded(site.builder.only(operand, parameter.types), kinds)
        operands.append(operand)
    return operands


def _direct(site: Site) -> Operand:
    """A call of the body itself, once guards have done the work of checking its arguments."""
    function, code, cost = site.function, site.builder.code, site.function.cost
    by_length = isinstance(cost, ByLength)
    require(cost is None or by_length)
    operands = accepted(site, SIZED if by_length else EXACT_KINDS)
    split = len(operands) - len(site.keywords)
    positional = [each.code for each in operands[:split]]
    # Keywords are the function's own names here: `accepted` found a parameter for each.
    named = {name: each.code for name, each in zip(site.keywords, operands[split:], strict=True)}
    if function.metered:
        site.builder.spend(site.builder.quote(partial(function.check, keywords=site.keywords), operands))
        return site.observed(code.call(function.body, site.builder.budget(), *positional, **named))
    site.pay(*operands)
    # C functions make a float of a Decimal first, which lets through a NaN that a body's own checks refuse.
    inline = None if named or any(Decimal in each.kinds for each in operands) else function.inline
    if isinstance(inline, str):
        defaults = {each.name: each.declared.default for each in function.parameters}
        call = code.expression(inline, **defaults | dict(zip(defaults, positional, strict=False)))
    else:
        call = code.call(inline or function.body, *positional, **named)
    if function.returns not in _TRUSTED_RESULTS:
        return site.observed(call)
    growth = cost.growth if isinstance(cost, ByLength) and not named else 0
    return site.result(call, function.returns, growth * operands[0].size(str) if growth else None)
