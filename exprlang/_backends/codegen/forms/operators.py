"""Forms for Python's operators, displays and subscripts."""

import ast
from dataclasses import replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from types import NoneType
from typing import Any

from exprlang._backends.codegen.builder import EXACT_KINDS, SCALARS, Operand
from exprlang._backends.codegen.forms import Site, form, require
from exprlang._backends.codegen.pricing import Price
from exprlang._backends.codegen.profile import FEW_DIGITS, merge
from exprlang._core.types import INT
from exprlang._core.values import ABSENT, CONTAINERS, DECIMALS
from exprlang._library.dicts import SMALL_DICT
from exprlang._library.python.arithmetic import DECIMAL_OPERATIONS, not_
from exprlang._library.python.comparison import COMPARISONS, in_, is_
from exprlang._library.python.containers import make_list, make_tuple

WHOLE = frozenset({bool, int})
REAL = WHOLE | {float}

_TEMPORAL = frozenset({date, datetime, timedelta})
_WIDEST_UNGUARDED_BITS = 128
_PART_BITS = 30  # As a duration's days.


def beside(operand: Operand, other: Operand, site: Site) -> Operand:
    """A whole constant as the float or Decimal that it would become anyway, which CPython handles faster."""
    if type(operand.constant) is int and abs(operand.constant) < 2**53 and list(other.sizes) in ([float], [Decimal]):
        (kind,) = other.kinds
        return replace(operand, code=site.builder.code.constant(kind(operand.constant)))
    return operand


def infix(site: Site, symbol: str, left: Operand, right: Operand) -> ast.expr:
    return site.code(f"a {symbol} b", a=beside(left, right, site), b=beside(right, left, site))


def _present(site: Site) -> tuple[Operand, Operand]:
    left, right = (each.without_none() for each in site.operands)
    require(left.kinds and right.kinds)
    return left, right


def _bits(operand: Operand) -> int:
    return max(1, operand.size(int))


def whole_result(site: Site, operand: Operand, bits: int) -> Operand:
    """The operand, whose ints have at most `bits`; guarded if that is not enough to keep within the limit."""
    if bits <= min(_WIDEST_UNGUARDED_BITS, site.builder.limits.int_bits):
        return replace(operand, sizes={**operand.sizes, int: bits})
    return site.builder.bounded(replace(operand, sizes={**operand.sizes, int: None}), {int})


@form("python", "add subtract multiply divide floor_divide modulo power bit_and bit_or bit_xor shift_right")
def _real(site: Site) -> Operand:
    (left, right), symbol = _present(site), site.function.name
    require(left.kinds | right.kinds <= REAL)
    if {float} in (left.kinds, right.kinds):
        if symbol == "**" and float in right.kinds:
            return site.observed(site.code("a ** b", a=left, b=right))  # It may be complex.
        return site.result(infix(site, symbol, left, right), float)
    left, right = (site.builder.bounded(each, {int}) for each in (left, right))
    require(symbol != "**" or (type(right.constant) is int and 0 <= right.constant <= 16))
    site.pay(left, right)
    code = site.code(f"a {symbol} b", a=left, b=right)
    if symbol == "/":
        return site.result(code, float)
    bits = max(_bits(left), _bits(right)) + 1
    bits = _bits(left) + _bits(right) if symbol == "*" else _bits(left) * right.constant + 1 if symbol == "**" else bits
    others = ({float} & (left.kinds | right.kinds)) | ({bool} & left.kinds & right.kinds if symbol in "&|^" else set())
    return whole_result(site, Operand(code, dict.fromkeys(others, 0), site.place), bits)


@form("python", "add subtract multiply divide floor_divide modulo")
def _decimal(site: Site) -> Operand:
    left, right = _present(site)
    require({Decimal} in (left.kinds, right.kinds) and left.kinds | right.kinds <= WHOLE | {Decimal})
    left, right = (site.builder.bounded(each, EXACT_KINDS, exponent=False) for each in (left, right))
    site.pay(left, right)
    code = site.call(DECIMAL_OPERATIONS[site.function.name], beside(left, right, site), beside(right, left, site))
    return site.result(code, Decimal, FEW_DIGITS)


@form("python", "add subtract multiply divide floor_divide modulo")
def _temporal(site: Site) -> Operand:
    left, right = _present(site)
    require((left.kinds <= _TEMPORAL or right.kinds <= _TEMPORAL) and left.kinds | right.kinds <= _TEMPORAL | REAL)
    left, right = (site.builder.bounded(each) for each in (left, right))
    site.pay(left, right)
    return site.observed(site.code(f"a {site.function.name} b", a=left, b=right))


@form("python", "negate plus not")
def _unary(site: Site) -> Operand:
    if site.function is not_:
        return site.result(site.code("not a", a=site.operands[0]), bool)
    operand, symbol = site.operands[0].without_none(), site.function.name
    require(operand.kinds and (operand.kinds <= {int, float, timedelta} or operand.kinds == {Decimal}))
    operand = site.builder.bounded(operand, exponent=False)
    site.pay(operand)
    if operand.kinds == {Decimal}:
        return site.result(site.call(DECIMALS.minus if symbol == "-" else DECIMALS.plus, operand), Decimal, FEW_DIGITS)
    return Operand(site.code(f"{symbol}a", a=operand), operand.sizes)


def comparable_pair(site: Site, left: Operand, right: Operand) -> tuple[Operand, Operand]:
    """Two operands whose comparison has a bounded cost."""
    require(not left.kinds & right.kinds & CONTAINERS)
    if Decimal in left.kinds | right.kinds:
        left, right = (site.builder.bounded(each, EXACT_KINDS, exponent=False) for each in (left, right))
    # The smaller side decides the cost, so one bound is enough.
    unbounded = {kind for kind in left.kinds & right.kinds if left.sizes[kind] is None}
    return left, site.builder.bounded(right, unbounded, exponent=False)


@form("python", "eq ne lt le gt ge")
def _compare(site: Site) -> Operand:
    left, right = comparable_pair(site, *site.operands)
    site.pay(left, right)
    return site.result(infix(site, site.function.name, left, right), bool)


@form("python", "is is_not")
def _identity(site: Site) -> Operand:
    left, right = site.operands
    if not isinstance(left.code, ast.Name):  # CPython warns of `is` on whatever it can fold into a literal.
        left = replace(left, code=site.code("(x := y)", x=site.builder.code.temporary(), y=left))
    return site.result(site.code("a is b" if site.function is is_ else "a is not b", a=left, b=right), bool)


def _keyed(site: Site, mapping: Operand, key: Operand) -> tuple[Operand, Operand]:
    """A dict and a key whose lookup has a bounded cost."""
    # A float, a Decimal or a wide int is charged for each key that shares its hash, which no guard can foresee.
    require(mapping.kinds == {dict} and key.kinds <= SCALARS - {float, Decimal})
    key = site.builder.bounded(key)
    require(key.size(int) <= _WIDEST_UNGUARDED_BITS)
    if key.kinds != {str}:
        mapping = site.builder.bounded(mapping, {dict})
        require(mapping.size(dict) <= SMALL_DICT)
    return mapping, key


@form("python", "in not_in")
def _contains(site: Site) -> Operand:
    item, container = site.operands[0], site.operands[1].without_none()
    if container.kinds == {str}:
        require(item.without_none().kinds == {str})
        item, container = site.builder.bounded(item), site.builder.bounded(container)
        site.pay(item, container)
    elif type(container.constant) is tuple and container.items is not None:
        member, item = comparable_pair(site, Operand(container.code, container.items or {}), item)
        each = site.builder.quote(COMPARISONS["=="].call, [member, item]).plus(Price(1))
        site.builder.spend(Price(each.steps * len(container.constant)))
    else:
        container, item = _keyed(site, container, item)
        site.pay(item, container)
    return site.result(site.code("a in b" if site.function is in_ else "a not in b", a=item, b=container), bool)


@form("python", "subscript")
def _subscript(site: Site) -> Operand:
    container, key = site.operands[0].without_none(), site.operands[1]
    if not (container.kinds and container.kinds <= {list, tuple, str} and key.kinds <= WHOLE):
        container, key = _keyed(site, container, key)
        site.pay(container, key)
    return site.builder.read(site.code("a[b]", a=container, b=key), site.place)


@form("python", "dot dot_past_blank optional_dot")
def _dot(site: Site) -> Operand:
    dot: Any = site.function  # Its class is loaded only by those who use it.
    value, name = site.operands
    require(value.without_none().kinds == {dict})
    site.pay(site.builder.literal({}), name)
    read = "x.get(key)" if dot.optional else "x[key]"
    if not (dot.past_blank and NoneType in value.kinds):
        return site.builder.read(site.code(read, x=value, key=name), site.place)
    first, again = site.builder.named(value)
    code = site.code(f"None if first is None else {read}", first=first, x=again, key=name)
    return site.builder.read(code, site.place)


@form("python", "dot dot_past_blank optional_dot")
def _part(site: Site) -> Operand:
    from exprlang._library.python.dots import PARTS

    value, name = site.operands
    part = next((each for each in PARTS if each == name.constant and PARTS[each].type is INT), None)
    require(part and value.kinds <= PARTS[part].holders - WHOLE)
    return whole_result(site, site.result(site.code(f"x.{part}", x=value), int), _PART_BITS)


@form("python", "slice")
def _slice(site: Site) -> Operand:
    text, bounds = site.operands[0].without_none(), site.operands[1].constant
    require(text.kinds == {str} and bounds is not ABSENT)
    require(all(each is None or (type(each) is int and each.bit_length() < 8) for each in bounds))
    text = site.builder.bounded(text)
    site.pay(text, site.builder.literal((None, None, None)))
    site.pay(site.builder.literal(""), site.operands[1])
    return site.result(site.code("a[b]", a=text, b=slice(*bounds)), str, text.size(str))


@form("python", "make_list make_tuple")
def _sequence(site: Site) -> Operand:
    site.pay(*[site.builder.literal(None)] * len(site.operands))
    if site.function is make_tuple and all(each.constant is not ABSENT for each in site.operands):
        return site.builder.literal(tuple(each.constant for each in site.operands))
    codes = [each.code for each in site.operands]
    code, kind = (
        (ast.List(codes, ast.Load()), list) if site.function is make_list else (ast.Tuple(codes, ast.Load()), tuple)
    )
    return replace(site.result(code, kind), items=merge(*(each.sizes for each in site.operands)))


@form("python", "make_dict")
def _dict(site: Site) -> Operand:
    keys, values = site.operands[::2], site.operands[1::2]
    require(all(key.constant is not ABSENT for key in keys))
    site.pay(*(part for key in keys for part in (key, site.builder.literal(None))))
    return site.result(ast.Dict([key.code for key in keys], [value.code for value in values]), dict, len(keys))


@form("core", "detach")
def _detach(site: Site) -> Operand:
    require(site.operands[0].kinds.isdisjoint(CONTAINERS))
    return site.operands[0]


@form("core", "conform")
def _conform(site: Site) -> Operand:
    """`returns=` costs nothing where the value is known to fit."""
    value, wanted, _ = site.operands
    require(wanted.constant.choices is None and value.kinds <= wanted.constant.kinds & SCALARS)
    return value
