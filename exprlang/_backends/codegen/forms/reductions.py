"""Forms for the built-ins that go through a list: guard its items in a tight loop, then let CPython do the work."""

import ast
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from functools import partial, reduce
from typing import Any

from exprlang._backends.codegen.builder import SCALARS, SIZED, Builder, Operand
from exprlang._backends.codegen.forms import Site, form, require
from exprlang._backends.codegen.forms.operators import REAL, WHOLE, comparable_pair
from exprlang._backends.codegen.pricing import Price, measure, worst_case
from exprlang._backends.codegen.profile import Sizes, merge
from exprlang._core.values import ABSENT, DECIMALS
from exprlang._library.python.comparison import COMPARISONS, in_

_Arrange = Callable[[Any], list[Any]]

_SAMPLE_LENGTH = 16
_SORTING_FACTOR = 4  # An item of the longest list costs less than this many of the sample's to sort.
_LENGTH_BITS = 40


def _is_sequence(operand: Operand) -> bool:
    kinds = operand.without_none().kinds
    return bool(kinds) and kinds <= {list, tuple}


def _item(builder: Builder, sequence: Operand, variable: ast.Name) -> Operand:
    place = builder.profile.items_of(sequence.place)
    if sequence.items is not None:
        require(sequence.items)
        return Operand(variable, sequence.items, place, variable)
    require(builder.profile.at(place) and not builder.profile.converts)
    return builder.read(variable, place)


def _pay_for_each(site: Site, sequence: Operand, sample: list[Any], arrange: _Arrange = lambda items: [items]) -> None:
    """Charge for the call by the list's length. `arrange` makes the call's arguments from a sample list."""

    def quote(items: list[Any]) -> Price:
        trial = arrange(iter(items) if sequence.lazy else items)
        return measure(partial(site.function.call, keywords=site.keywords), [trial], site.builder.limits)

    short, long = quote(sample), quote(sample * (1 + _SAMPLE_LENGTH))
    steps, memory = (-((less - more) // _SAMPLE_LENGTH) for less, more in zip(short, long, strict=True))
    site.builder.spend(short)
    factor = _SORTING_FACTOR if site.function.name == "sorted" else 1
    site.builder.spend_each(site.code("len(x)", x=sequence), Price(steps * factor, memory))


def _surveyed(
    site: Site, sequence: Operand, kinds: frozenset[type], arrange: _Arrange = lambda items: [items]
) -> Sizes:
    """Pay for the call, and guard each item of a spilled list to be a small one of `kinds`."""
    builder, variable = site.builder, site.builder.code.temporary()
    require(_is_sequence(sequence))
    with builder.branch():
        item = _item(builder, sequence, variable)
        require(item.kinds & kinds)
        item = builder.bounded(builder.only(item, kinds))
    # With other types, a sample could fail before all that a list of one type is charged.
    require(len(item.sizes) == 1 or item.kinds <= REAL)
    _pay_for_each(site, sequence, [worst_case(kind, item.size(kind)) for kind in item.sizes], arrange)
    if item.code is not variable:
        builder.code.emit("for x in items: check", x=variable, items=sequence.code, check=[ast.Expr(item.code)])
    return item.sizes


def _spilled(site: Site) -> list[Operand]:
    return [site.builder.spill(each) for each in site.operands]


@form("python", "list")
def _list(site: Site) -> Operand:
    site.positional(1)
    require(site.operands[0].lazy)
    (items,) = _spilled(site)
    _pay_for_each(site, items, [None])
    return replace(items, lazy=False)


@form("python", "sum")
def _sum(site: Site) -> Operand:
    site.positional(1)
    (items,) = _spilled(site)
    sizes = _surveyed(site, items, REAL | {Decimal})
    if Decimal in sizes:
        require(sizes.keys() == {Decimal})
        return site.observed(site.call(reduce, DECIMALS.add, items, 0))
    bits = max(1, sizes.get(int) or 0) + _LENGTH_BITS if sizes.keys() & WHOLE else 0
    require(bits <= min(255, site.builder.limits.int_bits))
    return Operand(site.call(sum, items), merge({int: bits}, {float: 0} if float in sizes else {}))


@form("python", "min max sorted")
def _ordering(site: Site) -> Operand:
    require(len(site.operands) == 1 + len(site.keywords))
    items, *options = _spilled(site)
    named = dict(zip(site.keywords, options, strict=True))
    require("reverse" not in named or named["reverse"].kinds == {bool})
    keys = named.get("key")
    require(keys is None or keys.keys is not None)
    samples = [(lambda item: item) if name == "key" else True for name in named]
    sizes = _surveyed(site, keys.keys if keys and keys.keys else items, SCALARS, lambda sample: [sample, *samples])
    native = {"min": min, "max": max, "sorted": sorted}[site.function.name]
    code = site.builder.code.call(native, items.code, **{name: each.code for name, each in named.items()})
    if native is sorted:
        return replace(site.result(code, list), items=items.items if keys else sizes)
    return site.observed(code) if keys else Operand(code, merge(sizes, *(each.sizes for each in options)))


@form("python", "join")
def _join(site: Site) -> Operand:
    site.positional(2)
    separator, items = sorted(_spilled(site), key=_is_sequence)
    require(type(separator.constant) is str)
    _surveyed(site, items, frozenset({str}), lambda sample: [separator.constant, sample])
    return site.result(site.code("a.join(b)", a=separator, b=items), str)


@form("python", "in not_in")
def _search(site: Site) -> Operand:
    builder, (sought, items) = site.builder, site.operands
    require(_is_sequence(items) and items.constant is ABSENT and sought.kinds <= SCALARS)
    sought, items = builder.spill(builder.bounded(sought, SIZED, exponent=False)), builder.spill(items)
    variable, found = builder.code.temporary(), builder.code.temporary()
    with builder.branch():
        item = comparable_pair(site, sought, _item(builder, items, variable))[1]
    price = builder.quote(COMPARISONS["=="].call, [item, sought]).plus(Price(1))
    builder.spend_each(site.code("len(x)", x=items), price)
    # In a container, even NaN is equal to itself.
    maybe_nan = sought.kinds & {float, Decimal} and sought.constant is ABSENT
    test = "item == sought or x is sought" if maybe_nan else "item == sought"
    builder.code.emit(
        "for x in items:\n if test:\n  found = yes\n  break\nelse:\n found = no",
        x=variable,
        items=items.code,
        test=site.code(test, item=item, sought=sought, x=variable),
        found=found,
        yes=site.function is in_,
        no=site.function is not in_,
    )
    return site.result(found, bool)
