"""Forms for the parts of a constant, and for Python syntax's searches in one."""

from decimal import Decimal

from exprlang._backends.codegen.builder import SCALARS, Operand
from exprlang._backends.codegen.forms import Site, form, require
from exprlang._backends.codegen.pricing import Price, Unfit
from exprlang._core.budget import Budget
from exprlang._core.errors import FormulaError
from exprlang._library.python.comparison import COMPARISONS, in_, rivals
from exprlang._library.shared import Shared, shared

TEXT_OR_WHOLE = frozenset({str}), frozenset({int})

_WIDEST_BITS = 128


def constant_of(operand: Operand) -> Shared:
    if (found := shared(operand.constant)) is None:
        raise Unfit
    return found


def _key(site: Site, key: Operand) -> Operand:
    """One whose lookup is not charged for the other keys that have its hash."""
    require(key.kinds <= SCALARS - {float, Decimal})
    key = site.builder.bounded(key)
    require(key.size(int) <= _WIDEST_BITS)
    return key


@form("decimal", "*")
@form("sheet", "follow export")
def _part_of_constant(site: Site) -> Operand:
    constant_of(site.operands[0])
    try:
        found = site.function.call(Budget(site.builder.limits), [each.constant for each in site.operands])
    except FormulaError:
        raise Unfit from None
    require(type(found) in SCALARS or shared(found))
    site.pay(*site.operands)
    return site.builder.literal(found)


@form("python", "subscript")
def _subscript(site: Site) -> Operand:
    mapping = site.operands[0]
    require(type(constant_of(mapping).value) is dict)
    key = _key(site, site.operands[1])
    site.pay(mapping, key)
    return site.observed(site.code("a[b]", a=mapping, b=key))


@form("python", "get get_method")
def _get(site: Site) -> Operand:
    """A key that is not there may be a path, so the checked call decides."""
    mapping, key, *default = site.positional(2, 3)
    require(type(constant_of(mapping).value) is dict)
    key, *default = map(site.builder.spill, [_key(site, key), *default])
    site.pay(mapping, key, *[site.builder.literal(None)] * len(default))
    code = site.code("a[b] if b in a else other", a=mapping, b=key, other=site.checked([mapping, key, *default]))
    return site.observed(code)


@form("python", "in not_in")
def _contains(site: Site) -> Operand:
    members, item = constant_of(site.operands[1]), _key(site, site.operands[0])
    site.pay(item, site.operands[1])
    searched, sought = members.value, item.code
    if type(searched) is not dict:
        require(item.kinds in TEXT_OR_WHOLE)
        (kind,) = item.kinds
        require(searched := members.note(_labels, kind))
        each = site.builder.quote(COMPARISONS["=="].call, [item, item]).plus(Price(1))
        site.builder.spend(Price(each.steps * members.note(rivals)))
        sought = site.call(hex, item) if kind is int else sought
    return site.result(site.code("a in b" if site.function is in_ else "a not in b", a=sought, b=searched), bool)


def _labels(members: Shared, kind: type) -> frozenset[str] | None:
    """None unless all are of this kind, or blank."""
    present = [each for each in members.value if each is not None]
    return frozenset(map(hex if kind is int else str, present)) if set(map(type, present)) == {kind} else None
