"""The sections that show a number as digits: plain, scientific or as a fraction."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import takewhile

from exprlang._library.sheet.formats.digits import (
    PADDING,
    UNROUNDED,
    count_places,
    fill_decimals,
    fill_whole,
    general,
    rounded,
    split,
    split_scientific,
)
from exprlang._library.sheet.formats.tokens import Kind, Token, invalid

_MOST_DENOMINATOR_DIGITS = 7


class GeneralLayout:
    """Literals, with or without `General` among them."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self._tokens = tokens

    def show(self, number: Decimal, sign: str) -> str:
        shown = general(number)
        body = "".join(shown if kind in (Kind.GENERAL, Kind.TEXT) else text for kind, text in self._tokens)
        return body and sign + body


class _DigitLayout:
    """Takes the commas out of the tokens, and notes what they and the percent signs ask for."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self._tokens: list[Token] = []
        self._grouped = False
        self._shift = 2 * sum(token.kind is Kind.PERCENT for token in tokens)
        previous, commas, in_whole = None, 0, True
        for token in tokens:
            if token.kind is Kind.COMMA and previous in (Kind.DIGIT, Kind.POINT):
                commas += 1
                continue
            if token.kind is not Kind.DIGIT:
                self._shift -= 3 * commas
            elif commas and in_whole:
                self._grouped = True
            previous, commas, in_whole = token.kind, 0, in_whole and token.kind is not Kind.POINT
            self._tokens.append(token)
        self._shift -= 3 * commas


class DecimalLayout(_DigitLayout):
    def __init__(self, tokens: Sequence[Token]) -> None:
        super().__init__(tokens)
        mantissa, self._exponent = _cut(self._tokens, Kind.EXPONENT)
        self._whole, self._decimals = _cut(mantissa, Kind.POINT)
        self._places = count_places(self._decimals)
        if self._exponent and not (count_places(mantissa) and count_places(self._exponent)):
            raise invalid("needs a digit placeholder on each side of its exponent, as in 0.0E+0")

    def show(self, number: Decimal, sign: str) -> str:
        number, power = UNROUNDED.scaleb(number, self._shift), ""
        if self._exponent:
            whole, decimals, exponent = split_scientific(number, count_places(self._whole), self._places)
            mark = self._exponent[0].text
            power = mark[0] + "-" if exponent < 0 else mark.removesuffix("-")
            power += fill_whole(self._exponent[1:], str(abs(exponent)))
        else:
            whole, decimals = split(number, self._places)
        body = fill_whole(self._whole, whole, grouped=self._grouped) + fill_decimals(self._decimals, decimals)
        return sign * bool(whole or decimals) + body + power


class FractionLayout(_DigitLayout):
    def __init__(self, tokens: Sequence[Token]) -> None:
        super().__init__(tokens)
        before, (_, *after) = _cut(self._tokens, Kind.SLASH)
        left_gap, right_gap = _spaces(before[::-1]), _spaces(after)
        self._bar = " " * left_gap + "/" + " " * right_gap
        before, after = before[: len(before) - left_gap], after[right_gap:]
        self._over = list(takewhile(lambda token: token.kind is Kind.DIGIT, reversed(before)))[::-1]
        self._whole = before[: len(before) - len(self._over)]
        under = list(takewhile(lambda token: token.kind is Kind.DIGIT or _is_figure(token), after))
        self._under, self._rest = "".join(token.text for token in under), after[len(under) :]
        self._fixed = int(self._under) if self._under.isdigit() else 0
        unfit = any(token.kind in (Kind.POINT, Kind.EXPONENT) for token in before)
        if unfit or not (self._over and under) or any(token.kind is Kind.SLASH for token in after):
            raise invalid("has a / that is not part of a fraction such as # ?/?")

    def show(self, number: Decimal, sign: str) -> str:
        number = UNROUNDED.scaleb(number, self._shift)
        whole = int(number)
        over, under = self._ratio(UNROUNDED.subtract(number, whole))
        over += whole * under
        sign, rest = sign * bool(over), fill_decimals(self._rest, "")
        if not count_places(self._whole):
            return sign + fill_whole(self._whole, "") + self._fraction(over, under) + rest
        whole, over = divmod(over, under)
        start = fill_whole(self._whole, "" if over and not whole else _digits(whole), grouped=self._grouped)
        fraction = self._fraction(over, under)
        if over:
            return sign + start + fraction + rest
        aligned = "?" in self._under or any(token.text == "?" for token in self._over)
        return sign + (start + " " * len(fraction) if aligned else start.rstrip(" ")) + rest

    def _ratio(self, part: Decimal) -> tuple[int, int]:
        if self._fixed:
            return int(rounded(UNROUNDED.multiply(part, self._fixed), 0)), self._fixed
        return _convergent(float(part), 10 ** min(len(self._under), _MOST_DENOMINATOR_DIGITS) - 1)

    def _fraction(self, over: int, under: int) -> str:
        spare = "".join(PADDING.get(place, "") for place in self._under[len(str(under)) :])
        denominator = "0" * spare.count("0") + str(under) + " " * spare.count(" ")
        return fill_whole(self._over, _digits(over)) + self._bar + denominator


def _convergent(part: float, most: int) -> tuple[int, int]:
    """The last step of the continued fraction whose denominator fits. Excel does not look for a closer fraction."""
    earlier, (over, under) = (1, 0), (int(part), 1)
    part %= 1
    while part * (most + 1) > 1:
        term, part = divmod(1 / part, 1)
        following = int(term) * over + earlier[0], int(term) * under + earlier[1]
        if following[1] > most:
            break
        earlier, (over, under) = (over, under), following
    return over, under


def _digits(whole: int) -> str:
    return f"{Decimal(whole):f}"  # str() refuses very long ints.


def _is_figure(token: Token) -> bool:
    return token.text.isascii() and token.text.isdigit()


def _spaces(tokens: Sequence[Token]) -> int:
    return len(list(takewhile(lambda token: token.text == " ", tokens)))


def _cut(tokens: Sequence[Token], kind: Kind) -> tuple[Sequence[Token], Sequence[Token]]:
    """The tokens before the first of this kind, and the rest."""
    at = next((at for at, token in enumerate(tokens) if token.kind is kind), len(tokens))
    return tokens[:at], tokens[at:]
