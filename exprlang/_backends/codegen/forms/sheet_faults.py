"""Calls at which a fault has been seen. The rows that have none keep their form, and the commonest faults are cheap."""

import ast
from dataclasses import replace
from decimal import Decimal
from types import NoneType

from exprlang._backends.codegen.builder import SCALARS, Operand
from exprlang._backends.codegen.forms import Site, by_form, form, require
from exprlang._backends.codegen.forms.sheet import pay_for_call, sheet_function_of
from exprlang._backends.codegen.pricing import Price
from exprlang._backends.codegen.profile import Faultless
from exprlang._core.budget import CHARACTER_BYTES, OBJECT_BYTES
from exprlang._core.errors.faults import NA, Fault
from exprlang._core.function import Variant
from exprlang._core.tree import SELECTOR
from exprlang._library.sheet.coercion import to_amount, to_number, to_text
from exprlang._library.sheet.operators import BINARY
from exprlang._library.sheet.registry import division_by_zero

_CELLS = SCALARS | {Fault}
_AMOUNTS = frozenset({int, float, Decimal, NoneType, Fault})
_LONGEST_MESSAGE = 400
_FAULT = Price(8, OBJECT_BYTES + CHARACTER_BYTES * (100 + _LONGEST_MESSAGE))

# Generated code never lets a fault out, and so never says where one arose. All its rows can share this one.
_BY_ZERO = division_by_zero()
_BY_ZERO.is_settled = True


@form("sheet", "ISERROR ISERR ISNA ISNUMBER")
def _test(site: Site) -> Operand:
    (value,) = site.operands
    require(Fault in value.kinds and value.kinds <= _CELLS)
    pay_for_call(site, [value := site.builder.bounded(value)])
    return site.result(site.call(site.function.body, value), bool)


@form("sheet", "pick_on_na")
def _pick_on_na(site: Site) -> Operand:
    require(site.operands[0].kinds <= _CELLS)
    first, again = site.builder.named(site.operands[0])
    template = "0 if type(first) is fault and x.code == code else keep"
    return site.result(site.code(template, first=first, x=again, fault=Fault, code=NA, keep=SELECTOR), int)


@form("sheet", "*", Variant.USUAL, Variant.LAST, Variant.DECIMAL)
def _with_faults(site: Site) -> Operand:
    builder, code, sound = site.builder, site.builder.code, Faultless(site.place)
    sheet_function_of(site)
    require(type(site.place) is not Faultless and Fault in builder.profile.at(site.place) and builder.profile.at(sound))
    require(all(each.kinds <= _CELLS and each.kinds != {Fault} for each in site.operands))
    operands = [builder.spill(builder.bounded(builder.spill(each))) for each in site.operands]
    result = code.temporary()
    with builder.branch(), code.block() as usual:
        values = [builder.only(each, SCALARS) for each in operands]
        require(value := by_form(replace(site, operands=values, place=sound)))
        code.emit("result = value", result=result, value=value and value.code)
    for test, fault in reversed(_shortcuts(site, operands)):
        usual = [ast.If(test, code.statement("result = fault", result=result, fault=fault), usual)]
    builder.spend(_FAULT)
    template = "try:\n usual\nexcept Exception:\n result = checked"
    code.emit(template, usual=usual, result=result, checked=site.checked(operands))
    return site.observed(result)


def _shortcuts(site: Site, operands: list[Operand]) -> list[tuple[ast.expr, ast.expr]]:
    """Tests in turn, each with the fault that the call gives if it holds."""
    function, found = sheet_function_of(site), list[tuple[ast.expr, ast.expr]]()
    for place, operand in enumerate(operands):
        coercion = function.coercion(place)
        if not coercion.single or coercion.takes_faults:
            return found
        if Fault in operand.kinds:
            passed = site.code("x if len(x.message) <= most else miss()", x=operand, most=_LONGEST_MESSAGE)
            found.append((site.code("type(x) is fault", x=operand, fault=Fault), passed))
        is_lenient = coercion.single in (to_number, to_amount, to_text) or function.usual in BINARY.values()
        if not (is_lenient and operand.kinds <= _AMOUNTS):  # Its own coercion may fail first.
            return found
    if function.id == "sheet.divide":
        # A blank passes as 0. CPython would warn of `is None` on a literal.
        test = site.code("not b and (not a or -1e300 < a < 1e300)", a=operands[0], b=operands[1])
        found.append((test, site.builder.code.constant(_BY_ZERO)))
    return found
