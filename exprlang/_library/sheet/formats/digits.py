"""Rounding a number that is not negative, and setting its digits into placeholders."""

from collections.abc import Sequence
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, ROUND_HALF_UP, Context, Decimal

from exprlang._library.sheet.formats.tokens import Kind, Token

UNROUNDED = Context(prec=MAX_PREC, rounding=ROUND_HALF_UP, Emin=MIN_EMIN, Emax=MAX_EMAX)
"""Not for division."""
PADDING = {"0": "0", "?": " ", "#": ""}

_GENERAL_WIDTH = 11
_GENERAL_MANTISSA_PLACES = 5
_SMALLEST_PLAIN_EXPONENT = -4


def shown_digits(amount: float | Decimal) -> Decimal:
    """A float has 15; a `Decimal` keeps all of its own."""
    return amount if isinstance(amount, Decimal) else Decimal(f"{amount:.15g}")


def rounded(number: Decimal, places: int) -> Decimal:
    return UNROUNDED.quantize(number, Decimal((0, (1,), -places)))


def split(number: Decimal, places: int) -> tuple[str, str]:
    """The digits before and after the point once it is rounded, without leading and trailing zeros."""
    whole, _, decimals = f"{rounded(number, places):f}".partition(".")
    return whole.lstrip("0"), decimals.rstrip("0")


def split_scientific(number: Decimal, width: int, places: int) -> tuple[str, str, int]:
    """The same with an exponent, which is a multiple of `width`, the most digits that may stand before the point."""
    if not number:
        return "0" * width, "", 0
    exponent = number.adjusted() // width * width if width else number.adjusted() + 1
    whole, decimals = split(UNROUNDED.scaleb(number, -exponent), places)
    if len(whole) > width:
        exponent += max(width, 1)
        whole, decimals = split(UNROUNDED.scaleb(number, -exponent), places)
    return whole, decimals, exponent


def general(number: Decimal) -> str:
    """As a cell of the usual width shows it."""
    exponent = number.adjusted() if number else 0
    if -_GENERAL_WIDTH < exponent < _GENERAL_WIDTH:
        places = max(0, _GENERAL_WIDTH - 2 - max(exponent, 0))
        whole, decimals = split(number, places if exponent >= _SMALLEST_PLAIN_EXPONENT else _GENERAL_WIDTH + 1)
        if len(plain := f"{whole or 0}.{decimals}".removesuffix(".")) <= _GENERAL_WIDTH:
            return plain
    whole, decimals, exponent = split_scientific(number, 1, _GENERAL_MANTISSA_PLACES)
    return f"{whole}.{decimals}".removesuffix(".") + f"E{exponent:+03}"


def count_places(tokens: Sequence[Token]) -> int:
    return sum(token.kind is Kind.DIGIT for token in tokens)


def fill_whole(tokens: Sequence[Token], digits: str, *, grouped: bool = False) -> str:
    """From the right. The first placeholder takes every digit that the others have no room for."""
    left = count_places(tokens)
    pieces, surplus = [], max(0, len(digits) - left)
    for kind, text in tokens:
        if kind is not Kind.DIGIT:
            pieces.append(text)
            continue
        for power in reversed(range(left - 1, left + surplus)):
            shown = digits[-1 - power] if power < len(digits) else PADDING[text]
            pieces.append(shown)
            if grouped and power and power % 3 == 0:
                pieces.append("," if shown.isdigit() else shown)
        left, surplus = left - 1, 0
    return "".join(pieces) + digits[:surplus]


def fill_decimals(tokens: Sequence[Token], digits: str) -> str:
    unused = iter(digits)
    return "".join(next(unused, PADDING[text]) if kind is Kind.DIGIT else text for kind, text in tokens)
