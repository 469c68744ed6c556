"""Forms for the spreadsheet syntax. None of them makes a fault: `sheet_faults` is for where one has been seen."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal, localcontext
from operator import pos
from types import NoneType
from typing import Any

from exprlang._backends.codegen.builder import SCALARS, Operand
from exprlang._backends.codegen.forms import Site, form, require
from exprlang._backends.codegen.forms.functions import joined
from exprlang._backends.codegen.pricing import Price, Unfit
from exprlang._backends.codegen.profile import FEW_DIGITS, merge
from exprlang._core.budget import CHARACTER_BYTES, OBJECT_BYTES
from exprlang._core.errors.faults import Fault
from exprlang._core.function import Variant
from exprlang._core.tree import SELECTOR
from exprlang._core.values import ABSENT, DECIMALS
from exprlang._library.python.arithmetic import DECIMAL_OPERATIONS
from exprlang._library.sheet.boundary import AsCell
from exprlang._library.sheet.coercion import MOST_WHOLE, significant, to_amount, to_decimal, to_number, to_text
from exprlang._library.sheet.grids import ARRAYS, weigh
from exprlang._library.sheet.operators import CANCELLATION
from exprlang._library.sheet.ordering import same_to_15_digits
from exprlang._library.sheet.parameters import PARSING_STEPS, Amounts, Numbers, NumericCells
from exprlang._library.sheet.registry import TEXT_GROWTH, SheetFunction

_NUMBERS = frozenset({int, float, NoneType})
_PYTHON_SYMBOLS = {"=": "==", "<>": "!="}
_LONGEST_NUMBER_TEXT = 32
_BITS_IN_15_DIGITS = 49
_WHOLE_FLOAT_BITS = 54


@dataclass(frozen=True, slots=True)
class _Finite(Operand):
    """A float whose `guarded` code misses on infinity and NaN. `raw` may be used where those would carry through."""

    guarded: ast.expr | None = None
    raw: ast.expr | None = None


def _finite(site: Site, raw: ast.expr) -> Operand:
    code = site.code("miss() if (x := raw) - x else x", x=site.builder.code.temporary(), raw=raw)
    return _Finite(code, {float: 0}, site.place, guarded=code, raw=raw)


def faultless(site: Site) -> list[Operand]:
    """Small single values, for a call that has given only such."""
    require(site.builder.profile.at(site.place).keys() <= SCALARS)
    require(all(each.kinds <= SCALARS for each in site.operands))
    return [site.builder.bounded(each) for each in site.operands]


def pay_for_call(site: Site, operands: list[Operand]) -> None:
    """For the call's own part, up to where its body starts."""
    function, builder = site.function, site.builder
    builder.spend(Price(function.steps + 3 * len(operands)))
    for operand in operands:
        if str in operand.kinds:  # It may be parsed, or compared for equality.
            builder.spend(Price(PARSING_STEPS + (operand.size(str) >> 4)))
        builder.spend(builder.quote(lambda budget, values: weigh(values[0], budget), [operand]))
    if function.returns is str and not function.metered:
        length = sum(max(each.size(str), _LONGEST_NUMBER_TEXT) for each in operands)
        builder.spend(Price(0, OBJECT_BYTES + CHARACTER_BYTES * TEXT_GROWTH * length))


def _number(site: Site, operand: Operand, *, finite: bool) -> ast.expr:
    """An int or a float, and 0 for a blank."""
    if operand.constant is not ABSENT:
        return ast.Constant(to_number(operand.constant))
    if isinstance(operand, _Finite) and operand.code is operand.guarded:
        return operand.code if finite else operand.raw or operand.code
    code = operand.code
    if NoneType in operand.kinds:
        code = site.code("0.0 if (x := value) is None else x", x=site.builder.code.temporary(), value=code)
    return _finite(site, code).code if finite and float in operand.kinds else code


def _float(site: Site, operand: Operand, *, finite: bool) -> ast.expr:
    code = _number(site, operand, finite=finite)
    return site.code("x * 1.0", x=code) if int in operand.kinds and operand.constant is ABSENT else code


@form("sheet", "add subtract multiply divide", Variant.USUAL, Variant.LAST)
def _arithmetic(site: Site) -> Operand:
    left, right = faultless(site)
    require(left.kinds | right.kinds <= _NUMBERS)
    pay_for_call(site, [left, right])
    symbol = site.function.name
    a = (_number if int not in right.kinds or right.constant is not ABSENT else _float)(site, left, finite=False)
    b = _number(site, right, finite=symbol == "/")
    if site.function.variant is not Variant.LAST:
        return _finite(site, site.code(f"a {symbol} b", a=a, b=b))
    names = {"x": site.builder.code.temporary(), "total": site.builder.code.temporary()}
    template = f"0.0 if size(total := (x := a) {symbol} b) < size(x) * noise else total"
    return _finite(site, site.code(template, a=a, b=b, size=abs, noise=CANCELLATION, **names))


def _decimal(site: Site, operand: Operand, convert: Callable[[float], float] = float) -> ast.expr:
    if type(operand.constant) in (int, float):
        return site.builder.code.constant(to_decimal(convert(operand.constant)))
    if operand.kinds == {Decimal}:
        return site.builder.guard(operand, "not first.is_finite()").code
    require(operand.kinds == {int} and operand.size(int) <= _BITS_IN_15_DIGITS)
    return operand.code


@form("sheet", "add subtract multiply divide", Variant.USUAL, Variant.LAST)
def _exact_arithmetic(site: Site) -> Operand:
    operands = faultless(site)
    require(any(each.kinds == {Decimal} for each in operands))
    pay_for_call(site, operands)
    code = site.call(DECIMAL_OPERATIONS[site.function.name], *(_decimal(site, each) for each in operands))
    return site.result(code, Decimal, FEW_DIGITS)


def _difference(left: float, right: float) -> float:
    difference = left - right
    if abs(difference) > abs(left) * 1e-13:
        return difference
    return (significant(left) > significant(right)) - (significant(left) < significant(right))


@form("sheet", "eq ne lt le gt ge")
def _compare_with_constant(site: Site) -> Operand:
    (value, other), symbol = site.operands, _PYTHON_SYMBOLS.get(site.function.name, site.function.name)
    require(value.kinds == {type(other.constant)})
    require(value.kinds == {int} or (value.kinds == {str} and symbol in ("==", "!=")))
    site.pay(other, other)
    if value.kinds == {int}:
        return site.result(site.code(f"a {symbol} b", a=value, b=other), bool)
    (first, again), folded = site.builder.named(value), other.constant.casefold()
    template = "not " * (symbol == "!=") + "(first == text or len(x) <= most and x.casefold() == folded)"
    return site.result(site.code(template, first=first, x=again, text=other, most=len(folded), folded=folded), bool)


@form("sheet", "eq ne lt le gt ge")
def _compare(site: Site) -> Operand:
    left, right = faultless(site)
    pay_for_call(site, [left, right])
    kinds, symbol = left.kinds | right.kinds, _PYTHON_SYMBOLS.get(site.function.name, site.function.name)
    a, b, template = left.code, right.code, f"a {symbol} b"
    if kinds <= {str, NoneType} and {str} in (left.kinds, right.kinds) and symbol in ("==", "!="):
        a, b = (_folded(site, each) for each in (left, right))
    elif {Decimal} in (left.kinds, right.kinds):
        a, b = (_decimal(site, each, significant) for each in (left, right))
    elif len(kinds) > 1 or not kinds <= {int, bool, date}:
        require(kinds <= _NUMBERS and max(left.size(int), right.size(int)) <= _BITS_IN_15_DIGITS)
        a, b = (_number(site, each, finite=True) for each in (left, right))
        if right.constant is ABSENT or abs(to_number(right.constant)) > 1e300:
            a, b = site.call(_difference, a, b), ast.Constant(0)
        else:
            low, high = same_to_15_digits(to_number(right.constant))
            b = ast.Constant(low if symbol in ("<", ">=") else high)
            if symbol in ("==", "!="):
                return site.result(site.code(f"{'not ' * (symbol == '!=')}low <= a <= b", low=low, a=a, b=b), bool)
    return site.result(site.code(template, a=a, b=b), bool)


def _folded(site: Site, text: Operand) -> ast.expr:
    if text.constant is not ABSENT:
        return ast.Constant(to_text(text.constant).casefold())
    return site.code("(x or '').casefold()" if NoneType in text.kinds else "x.casefold()", x=text)


@form("sheet", "concatenate")
def _concatenate(site: Site) -> Operand:
    operands = faultless(site)
    require(not any(Decimal in each.kinds for each in operands))
    pay_for_call(site, operands)
    return joined(site, [each if each.kinds == {str} else _text(site, each) for each in operands])


def _text(site: Site, operand: Operand) -> Operand:
    return site.result(site.call(to_text, operand), str, max(operand.size(str), _LONGEST_NUMBER_TEXT))


@form("sheet", "AND OR XOR")
def _logic(site: Site) -> Operand:
    require(all(each.kinds == {bool} for each in site.operands) and len(site.operands) < 50)
    site.pay(*site.operands)
    code = site.operands[0].code
    for operand in site.operands[1:]:
        code = site.code({"AND": "a & b", "OR": "a | b", "XOR": "a ^ b"}[site.function.name], a=code, b=operand)
    return site.result(code, bool)


@form("sheet", "*", Variant.USUAL, Variant.LAST)
def _direct(site: Site) -> Operand:
    """The body itself, on arguments that are coerced in line."""
    function, operands = sheet_function_of(site), faultless(site)
    require(not any(Decimal in each.kinds for each in operands))
    arguments = [_coerced(site, _coercion(function, place, each), each) for place, each in enumerate(operands)]
    pay_for_call(site, operands)
    result = site.observed(site.call(function.body, *_budget(site), *arguments))
    if result.kinds == {float}:
        return _finite(site, result.code)
    return site.builder.guard(result, "type(first) is real and x - x", real=float) if float in result.kinds else result


@form("sheet", "*", Variant.USUAL, Variant.DECIMAL)
def _direct_exact(site: Site) -> Operand:
    """The same where a `Decimal` makes the arithmetic exact."""
    function, operands = sheet_function_of(site), faultless(site)
    coercions = list(map(function.coercion, range(len(operands))))
    pairs = list(zip(coercions, operands, strict=True))
    require(function.returns is not str and all(coercion.single for coercion in coercions))
    require(any(coercion.exact and each.kinds == {Decimal} for coercion, each in pairs))
    arguments = [_amount(site, each) if how.exact else _coerced(site, how.single, each) for how, each in pairs]
    require(site.builder.profile.at(site.place).keys() <= {Decimal, bool})
    pay_for_call(site, operands)
    return site.observed(site.call(_exactly, function.body, *_budget(site), *arguments))


def sheet_function_of(site: Site) -> SheetFunction:
    if not isinstance(site.function, SheetFunction):
        raise Unfit
    return site.function


def _amount(site: Site, operand: Operand) -> ast.expr:
    code = _decimal(site, operand)
    return site.call(Decimal, code) if operand.kinds == {int} and operand.constant is ABSENT else code


def _budget(site: Site) -> list[ast.expr]:
    return [site.builder.budget()] if site.function.metered else []


def _exactly(body: Callable[..., Any], *arguments: Any) -> Any:
    with localcontext(DECIMALS):
        return body(*arguments)


def _coercion(function: SheetFunction, place: int, operand: Operand) -> Callable[[Any], Any] | None:
    """What one value becomes. In `SUM(a, b)` and the like, a plain number is simply one more argument."""
    declared = (function.parameter(place) or function.parameters[-1]).declared
    if declared.kind is declared.VAR_POSITIONAL and operand.kinds <= {int, float}:
        if declared.annotation is Numbers or declared.annotation is Amounts:
            return to_number
        if declared.annotation is NumericCells:
            return pos
    return function.coercion(place).single


def _coerced(site: Site, coerce: Callable[[Any], Any] | None, operand: Operand) -> ast.expr:
    if coerce is None:
        raise Unfit
    if operand.constant is not ABSENT:
        try:
            return site.builder.code.constant(coerce(operand.constant))
        except Fault:
            raise Unfit from None
    if coerce in (to_number, to_amount) and operand.kinds <= _NUMBERS:
        return _float(site, operand, finite=True)
    return operand.code if coerce is to_text and operand.kinds == {str} else site.call(coerce, operand)


@form("sheet", "pick_branch")
def _pick_branch(site: Site) -> Operand:
    require(site.operands[0].kinds <= _NUMBERS | {bool})
    site.pay(*site.operands)
    return site.result(site.code("not x", x=site.operands[0]), bool)


@form("sheet", "pick_on_error")
def _pick_fallback(site: Site) -> Operand:
    require(site.operands[0].kinds <= SCALARS | {Fault})
    return site.result(
        site.code("0 if type(x) is fault else keep", x=site.operands[0], fault=Fault, keep=SELECTOR), int
    )


@form("sheet", "as_cell")
def _as_cell(site: Site) -> Operand:
    require(isinstance(site.function, AsCell) and site.operands[0].kinds <= site.function.unchanged)
    return site.operands[0]


@form("sheet", "follow")
def _follow(site: Site) -> Operand:
    """Through dicts only, and only while every key is there."""
    builder, (value, step) = site.builder, (site.operands[0], site.operands[1].constant)
    require(value.kinds == {dict} and not builder.profile.converts)
    require(builder.profile.at(site.place).keys() <= SCALARS - {NoneType})
    while step.following:
        builder.spend(Price(2 + (len(step.rest) >> 8)))
        value = builder.guard(value, "rest in first", rest=step.rest)
        value = Operand(site.code("x[key]", x=value, key=step.key), {dict: None})
        value, step = builder.guard(value, "type(first) is not dict"), step.following
    builder.spend(Price(2 + (len(step.key) >> 8)))
    return builder.read(site.code("x[key]", x=value, key=step.key), site.place)


@form("sheet", "finish export")
def _finish(site: Site) -> Operand:
    (value,) = site.operands
    require(value.kinds & SCALARS and not value.kinds & ARRAYS)
    value = site.builder.only(value, SCALARS | {dict})
    if float not in value.kinds:
        return value
    if value.kinds == {float}:
        code, test = _number(site, value, finite=False), "(x := value) % 1.0 > 0.0"
    else:
        code, test = value.code, "type(x := value) is not real or x % 1.0 > 0.0"
    parts = {"x": site.builder.code.temporary(), "value": code, "real": float, "most": float(MOST_WHOLE)}
    narrowed = "x.__trunc__() if least <= x <= most else miss() if x - x else x"
    code = site.code(f"x if {test} else {narrowed}", least=-float(MOST_WHOLE), **parts)
    return replace(site.result(code, float), sizes=merge(value.sizes, {int: _WHOLE_FLOAT_BITS}))
