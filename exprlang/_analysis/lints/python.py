"""Warnings for Python that runs, but rarely does what its author meant."""

import operator as op
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import pairwise
from types import NoneType
from typing import Any

from exprlang._analysis.context import Context
from exprlang._analysis.findings import Findings
from exprlang._analysis.types.inference import Argument
from exprlang._analysis.types.narrowing import Identity, identity
from exprlang._analysis.types.probing import samples_of
from exprlang._core.errors.quoting import closest, quoted, shorten, shortlist
from exprlang._core.function import Function
from exprlang._core.tree import Comparison, Constant, Field, Located, Logic, Node
from exprlang._core.types import SEQUENCES, Type
from exprlang._core.values import NUMBERS
from exprlang._library.python.arithmetic import BINARY, mismatch
from exprlang._library.python.builtins import round_
from exprlang._library.python.comparison import COMPARISONS
from exprlang._syntax.hints.wording import OTHER_LANGUAGES

# A word may end a compound, as in `subtotal`, unless it is so short that it ends others by chance: `coffee`, `syntax`.
_MONEY = re.compile(
    r"(?:(?i:amount|balance|cents|charge|cost|discount|dollar|euro|gross|income|invoice|money|paid|price|profit|refund"
    r"|revenue|salary|total|wage|pay(?:ment|out|able|roll))|(?:(?<![a-zA-Z])|(?<=[a-z])(?=[A-Z]))"
    r"(?i:fee|pay|tax|net|vat|usd|eur|gbp))(?i:e?[sd]|able)?(?![a-z])"
)
_BIT_PATTERN = re.compile(r"0[xXbBoO]")
_BITWISE = {
    BINARY["^"]: ("`^` is not a power in Python syntax; it compares bits", "a power is written **"),
    BINARY["&"]: ("`&` works on bits in Python syntax", "join conditions with `and`, and text with +"),
}
_SYMBOLS = {function: symbol for symbol, function in COMPARISONS.items()}
_TESTS = {"<": op.lt, "<=": op.le, ">": op.gt, ">=": op.ge, "==": op.eq}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "=="}
_MOST_BOUNDS = 16

_Bound = tuple[str, Any]


def check_call(
    function: Function, arguments: Sequence[Argument], at: Located, context: Context, findings: Findings
) -> None:
    if function in _BITWISE and not any(_BIT_PATTERN.match(findings.text(each.place)) for each in arguments):
        findings.warn(at, "bitwise-operator", *_BITWISE[function])
    elif function.body is round_ and _is_money(arguments[0], findings):
        message = "`round` takes a half to the even neighbour, so that 0.125 becomes 0.12"
        findings.warn(at, "rounding-money", message, "for money, write round_half_up")
    elif (symbol := _SYMBOLS.get(function)) and (reason := _never_equal(symbol, *(each.type for each in arguments))):
        truth = "true" if symbol in ("!=", "not in") else "false"
        findings.warn(at, f"always-{truth}", f"this is always {truth}: {reason[0]}", reason[1])


def check_nodes(nodes: Iterable[Node], context: Context, findings: Findings) -> None:
    for node in nodes:
        if isinstance(node, Field) and context.schema is None and node.name.lower() in OTHER_LANGUAGES:
            if findings.text(node) == node.name:
                hint = f"write `{OTHER_LANGUAGES[node.name.lower()]}`"
                findings.warn(node, "unknown-field", f"`{node.name}` is read as a field's name", hint)
        elif isinstance(node, Logic) and node.stop_at:
            _check_alternatives(node, findings)
        elif isinstance(node, Logic | Comparison) and _is_contradiction(node):
            hint = "to accept either, join the conditions with `or`"
            findings.warn(node, "always-false", "this is always false: no value meets all its conditions", hint)


def _is_money(number: Argument, findings: Findings) -> bool:
    kinds = number.type.kinds - {NoneType}
    _, divided, divisor = findings.text(number.place).rpartition("/")
    if divided and _MONEY.search(divisor):
        return False  # A share of one amount in another is no amount.
    if Decimal in kinds and kinds <= {int, Decimal}:
        return True
    return not kinds <= {int, bool} and bool(_MONEY.search(findings.text(number.place)))


def _never_equal(symbol: str, left: Type, right: Type) -> tuple[str, str | None] | None:
    if symbol in ("in", "not in") and right.kinds <= SEQUENCES | {dict}:
        right = right.iterated
    elif symbol not in ("==", "!=", "is") or (symbol == "!=" and {NoneType} in (left.kinds, right.kinds)):
        return None  # A needless test against None does no harm.
    if not right.kinds:
        return None
    shared = _families(left) & _families(right)
    if not shared:
        one, other = samples_of(left)[0], samples_of(right)[0]
        hint = "it is not declared optional" if None in (one, other) else mismatch("==", one, other).hint
        return f"{left.described} is never {right.described}", hint
    are_listed = shared == {str} or (shared == {float} and (left.kinds | right.kinds) & NUMBERS == {int})
    if are_listed and left.choices and right.choices and left.choices.isdisjoint(right.choices):
        written, possible = sorted((left.choices, right.choices), key=len)
        return "the two sides have no value in common", choices_hint(min(map(str, written)), sorted(map(str, possible)))
    return None


def choices_hint(written: str, possible: list[str]) -> str:
    match = closest(written, shortlist(written, possible))
    return f"did you mean {quoted(match)}?" if match else f"it can be {shorten(', '.join(possible))}"


def _families(given: Type) -> set[type]:
    """Numbers of different types can be equal; other values cannot."""
    return {float if kind in NUMBERS else kind for kind in given.kinds}


def _check_alternatives(node: Logic, findings: Findings) -> None:
    for test, other in pairwise(node.operands):
        is_equality = isinstance(test, Comparison) and test.links[-1].function is COMPARISONS["=="]
        if isinstance(test, Comparison) and is_equality and isinstance(other, Constant) and other.value:
            compared = test.links[-1].operand
            if isinstance(compared, Constant) and type(compared.value) is type(other.value):
                hint = f"write {findings.text(test.first)} in ({findings.text(compared)}, {findings.text(other)})"
                findings.warn(node, "always-true", f"this is always true: {findings.text(other)} is not compared", hint)


def _is_contradiction(node: Logic | Comparison) -> bool:
    bounds: dict[Identity, list[_Bound]] = {}
    for test in node.operands if isinstance(node, Logic) else [node]:
        for name, bound in _bounds(test) if isinstance(test, Comparison) else ():
            earlier = bounds.setdefault(name, [])
            if any(_exclude(each, bound) or _exclude(bound, each) for each in earlier[-_MOST_BOUNDS:]):
                return True
            earlier.append(bound)
    return False


def _bounds(test: Comparison) -> Iterator[tuple[Identity, _Bound]]:
    operands = pairwise([test.first, *(link.operand for link in test.links)])
    for link, (left, right) in zip(test.links, operands, strict=True):
        if (symbol := _SYMBOLS[link.function]) in _TESTS:
            if isinstance(right, Constant) and (name := identity(left)):
                yield name, (symbol, right.value)
            elif isinstance(left, Constant) and (name := identity(right)):
                yield name, (_MIRRORED[symbol], left.value)


def _exclude(first: _Bound, second: _Bound) -> bool:
    (symbol, value), (other_symbol, other) = first, second
    if not (type(value) is type(other) is str or {type(value), type(other)} <= NUMBERS):
        return False
    if symbol == "==":
        return not _TESTS[other_symbol](value, other)
    is_between = symbol[0] == ">" and other_symbol[0] == "<"
    return is_between and bool(value > other or (value == other and (symbol, other_symbol) != (">=", "<=")))
