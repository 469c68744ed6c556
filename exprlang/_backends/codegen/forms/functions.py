"""Forms for f-strings, and for the built-ins on single values that a direct call would not make fast."""

import ast
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time
from decimal import Decimal
from types import NoneType

from exprlang._backends.codegen.builder import EXACT_KINDS, SCALARS, SIZED, Operand
from exprlang._backends.codegen.forms import Site, accepted, form, require
from exprlang._backends.codegen.forms.operators import REAL
from exprlang._backends.codegen.pricing import Unfit
from exprlang._backends.codegen.profile import FEW_DIGITS, merge
from exprlang._backends.codegen.runtime import format_moment
from exprlang._core.budget import CHARACTER_BYTES, Budget
from exprlang._core.errors.exceptions import BadValue
from exprlang._core.values import ABSENT, DECIMALS
from exprlang._library.regex import compile_pattern

_STRFTIME_KINDS = frozenset({date, datetime, time})
_LENGTH_BITS = 63


def joined(site: Site, texts: Sequence[Operand]) -> Operand:
    """Bounded texts as one f-string, which is faster than adding them in turn."""
    parts: list[ast.expr] = []
    for text in texts:
        if isinstance(text.code, ast.JoinedStr):
            parts += text.code.values
        else:
            parts.append(text.code if isinstance(text.code, ast.Constant) else ast.FormattedValue(text.code, -1, None))
    return site.result(ast.JoinedStr(parts), str, sum(text.size(str) for text in texts))


@form("python", "add concatenate")
def _concatenate(site: Site) -> Operand:
    require(all(each.without_none().kinds == {str} for each in site.operands))
    texts = [site.builder.bounded(site.builder.only(each, {str})) for each in site.operands]
    site.pay(*texts)
    return joined(site, texts)


@form("python", "format str")
def _format(site: Site) -> Operand:
    value, *rest = site.positional(1, 2)
    spec = rest[0].constant if rest else ""
    require(spec is not ABSENT and value.kinds <= SCALARS - {Decimal})
    value = site.builder.bounded(value)
    length = site.pay(value, *rest) // CHARACTER_BYTES
    if not spec and value.kinds == {str}:
        return value
    if spec and value.kinds & _STRFTIME_KINDS:
        return site.result(site.call(format_moment, value, spec), str)
    formatted = ast.FormattedValue(value.code, -1, ast.Constant(spec) if spec else None)
    return site.result(ast.JoinedStr([formatted]), str, max(length, value.size(str)))


@form("python", "len")
def _len(site: Site) -> Operand:
    (value,) = accepted(site, frozenset())
    site.pay(value)
    fits = site.builder.limits.int_bits >= _LENGTH_BITS
    return site.result(site.code("len(x)", x=value), int, _LENGTH_BITS if fits else None)


@form("python", "abs")
def _abs(site: Site) -> Operand:
    (number,) = accepted(site, EXACT_KINDS)
    require(number.kinds <= {int, float})
    site.pay(number)
    return Operand(site.call(abs, number), number.sizes)


@form("python", "round")
def _round(site: Site) -> Operand:
    site.positional(1, 2)
    number, *digits = accepted(site, EXACT_KINDS)
    require(not digits or (type(digits[0].constant) is int and abs(digits[0].constant) < 20))
    site.pay(number, *digits)
    if not digits:
        return site.builder.bounded(site.result(site.call(round, number), int))
    if number.kinds == {Decimal}:
        unit = Decimal((0, (1,), -digits[0].constant))
        code = site.code("x.quantize(unit, None, context)", x=number, unit=unit, context=DECIMALS)
        return site.result(code, Decimal, FEW_DIGITS)
    require(number.kinds <= REAL)
    code = site.code("x.__round__(digits)", x=number, digits=digits[0])
    return site.result(code, float) if number.kinds == {float} else site.observed(code)


@form("python", "int")
def _int(site: Site) -> Operand:
    site.positional(1)
    (value,) = accepted(site, SIZED)
    site.pay(value)
    return site.builder.bounded(site.result(site.call(int, value), int))


@form("python", "min max")
def _extreme(site: Site) -> Operand:
    require(len(site.operands) > 1 and not site.keywords and all(each.kinds <= SCALARS for each in site.operands))
    operands = [site.builder.bounded(each) for each in site.operands]
    sizes = merge(*(each.sizes for each in operands))
    site.pay(*operands)
    best = operands[0]
    for operand in operands[1:]:
        (first, kept), (second, other) = site.builder.named(best), site.builder.named(operand)
        template = "b if first > second else a" if site.function.name == "min" else "b if first < second else a"
        best = Operand(site.code(template, first=first, second=second, a=kept, b=other), sizes)
    return best


@form("python", "coalesce")
def _coalesce(site: Site) -> Operand:
    site.pay(site.builder.literal(None))
    *earlier, result = site.operands
    if any(each.constant is ABSENT for each in site.operands[1:]):
        *earlier, result = map(site.builder.spill, site.operands)  # Each is evaluated, even if it is not needed.
    for operand in reversed(earlier):
        name = site.builder.code.temporary()
        code = site.code("x if (x := value) is not None else other", x=name, value=operand, other=result)
        result = Operand(code, merge(operand.without_none().sizes, result.sizes))
    return result


@form("python", "get")
def _get(site: Site) -> Operand:
    mapping, key, *default = site.positional(2, 3)
    require(mapping.kinds == {dict} and key.kinds == {str})
    key = site.builder.bounded(key)
    site.pay(site.builder.literal({}), key)
    fallback = default[0] if default else site.builder.literal(None)
    if key.constant is not ABSENT and key.constant.isidentifier():
        return site.builder.read(site.code("d.get(k, other)", d=mapping, k=key, other=fallback), site.place)
    # Any other key may be a path or a position.
    mapping, key, fallback = map(site.builder.spill, (mapping, key, fallback))
    parts = {"d": mapping, "k": key, "other": fallback, "checked": site.checked([mapping, key, fallback])}
    return site.builder.read(
        site.code("d.get(k, other) if k in d or k.isidentifier() else checked", **parts), site.place
    )


@form("python", "get_method")
def _get_method(site: Site) -> Operand:
    mapping, key, *default = site.positional(2, 3)
    require(mapping.without_none().kinds == {dict} and key.kinds == {str})
    key, fallback = site.builder.bounded(key), default[0] if default else site.builder.literal(None)
    site.pay(site.builder.literal({}), key)
    return site.builder.read(site.code("d.get(k, other)", d=mapping, k=key, other=fallback), site.place)


@form("python", "startswith endswith startswith_method endswith_method")
def _affix(site: Site) -> Operand:
    text, affix = site.positional(2)
    require(text.without_none().kinds == {str})
    require(affix.kinds == {str} or (type(affix.constant) is tuple and (affix.items or {}).keys() == {str}))
    affix = site.builder.bounded(affix)
    site.pay(site.builder.literal(""), affix)
    return site.result(site.code(f"text.{site.function.name}(affix)", text=text, affix=affix), bool)


@form("python", "replace split")
def _search(site: Site) -> Operand:
    site.positional(1, 2, 3)
    text, *constants = accepted(site, SIZED)
    require(all(type(each.constant) in (str, int, NoneType) for each in constants))
    sought = constants[0].constant if constants else None
    require(len(sought or "") <= 16)
    # The costliest text is longer than any, and has a match for each of their characters.
    length = site.pay(site.builder.literal((sought or " ") * text.size(str)), *constants) // CHARACTER_BYTES
    code = site.call(getattr(str, site.function.name), text, *constants)
    if site.function.name == "replace":
        return site.result(code, str, length)
    return replace(site.result(code, list), items=text.sizes)


@form("python", "matches fullmatch")
def _matches(site: Site) -> Operand:
    site.positional(2)
    text, pattern = accepted(site, SIZED)
    require(type(pattern.constant) is str and site.builder.profile.at(site.place))
    site.pay(text, pattern)
    try:
        compiled = compile_pattern(Budget(site.builder.limits), pattern.constant)
    except BadValue:
        raise Unfit from None
    require(not compiled.may_split)
    tester = compiled.tester(site.function.name == "fullmatch")
    return site.result(site.code("test(text.encode()) is not None", test=tester, text=text), bool)
