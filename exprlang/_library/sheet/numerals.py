"""Numerals and bits. A number that is written in another base, or in Roman numerals, is text."""

import math
import string
from functools import cache
from typing import Annotated, Any

from exprlang._core.budget import Budget
from exprlang._core.errors.faults import NUM, VALUE, Fault
from exprlang._core.errors.quoting import quoted, shorten
from exprlang._library.sheet.coercion import to_number, to_text
from exprlang._library.sheet.parameters import NOT_GIVEN, Number, StrictWhole, Text, Whole, one, strict
from exprlang._library.sheet.registry import sheet_function

_DIGITS = string.digits + string.ascii_uppercase
_LONGEST_NUMERAL = 255
_SIGNED_WIDTH = 10
"""The digits of a two's complement."""
_BITS = 48

_LETTERS = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}
_PAIRS_BY_FORM = ["IV IX XL XC CD CM", "VL VC LD LM", "IL IC XD XM", "VD VM", "ID IM"]
"""Each form may subtract as those before it do, and in these ways too."""
_SHORTEST_FORM = len(_PAIRS_BY_FORM) - 1
_LARGEST_ROMAN = 3999


def _form(cell: Any) -> int:
    if type(cell) is bool:
        return 0 if cell else _SHORTEST_FORM
    if not 0 <= (form := math.floor(to_number(cell))) <= _SHORTEST_FORM:
        raise Fault(VALUE, f"the form must be from 0 to {_SHORTEST_FORM}")
    return form


def _bits(cell: Any) -> int:
    if (number := to_number(cell)) % 1 or not 0 <= number < 2**_BITS:
        raise Fault(NUM, f"bits need a whole number from 0 to 2^{_BITS}-1")
    return int(number)


Form = Annotated[int, one(_form)]
Bits = Annotated[int, one(_bits)]
Digits = Annotated[str, strict(to_text)]


def _require_radix(radix: int) -> None:
    if not 2 <= radix <= len(_DIGITS):
        raise Fault(NUM, f"the radix must be from 2 to {len(_DIGITS)}")


def _require_length(text: str, most: int, code: str) -> None:
    if len(text) > most:
        raise Fault(code, f"the numeral has {len(text)} characters, but may have only {most}")


def _write(number: int, radix: int) -> str:
    digits = ""
    while number:
        number, digit = divmod(number, radix)
        digits = _DIGITS[digit] + digits
    return digits or "0"


def _read(text: str, radix: int) -> int:
    # `int` alone would take signs, spaces, underscores, "0x" and the digits of other scripts.
    if not text.isascii() or text.upper().strip(_DIGITS[:radix]):
        raise Fault(NUM, f"the text {quoted(shorten(text))} is not a number in base {radix}")
    return int(text or "0", radix)


@sheet_function(steps=12)
def base(budget: Budget, number: Number, radix: Whole, length: Whole = 0) -> str:
    """A number from 0 to below 2^53, without its fraction, in a base from 2 to 36. Zeros fill it up to `length`.

    > =BASE(255, 16, 4)
    "00FF"

    Keywords: binary, octal, hexadecimal, convert
    """
    if not 0 <= number < 2**53:
        raise Fault(NUM, "the number must be from 0 to below 2^53")
    _require_radix(radix)
    if not 0 <= length <= _LONGEST_NUMERAL:
        raise Fault(NUM, f"the length must be from 0 to {_LONGEST_NUMERAL}")
    budget.allocate_text(max(length, int(number).bit_length()))
    return _write(int(number), radix).zfill(length)


@sheet_function(steps=4)
def decimal(text: Text, radix: Whole) -> float:
    """The number that the text stands for in a base from 2 to 36. Its letters may be in either case.

    > =DECIMAL("zz", 36)
    1295

    Keywords: binary, octal, hexadecimal, parse
    """
    _require_length(text, _LONGEST_NUMERAL, VALUE)
    _require_radix(radix)
    return float(_read(text, radix))


def _write_signed(budget: Budget, number: int, radix: int, places: int) -> str:
    half = radix**_SIGNED_WIDTH // 2
    if not -half <= number < half:
        raise Fault(NUM, f"the number must be from {-half:,} to {half - 1:,}", "BASE takes larger numbers")
    budget.allocate_text(_SIGNED_WIDTH)
    digits = _write(number % (2 * half), radix)
    if places is NOT_GIVEN:
        return digits
    if not 1 <= places <= _SIGNED_WIDTH:
        raise Fault(NUM, f"the places must be from 1 to {_SIGNED_WIDTH}")
    if number >= 0 and len(digits) > places:
        raise Fault(NUM, f"the number needs {len(digits)} places, not {places}")
    return digits.zfill(places)


def _read_signed(text: str, radix: int) -> int:
    _require_length(text, _SIGNED_WIDTH, NUM)
    number, whole = _read(text, radix), int(radix**_SIGNED_WIDTH)
    return number if 2 * number < whole else number - whole


@sheet_function(steps=5, omitted_is_default=True)
def dec2bin(budget: Budget, number: StrictWhole, places: StrictWhole = NOT_GIVEN) -> str:
    """A number from -512 to 511 in binary, filled up to `places` with zeros. A negative one is its two's complement
    in ten digits.

    > =DEC2BIN(9, 6)
    "001001"

    Keywords: base 2, convert
    """
    return _write_signed(budget, number, 2, places)


@sheet_function(steps=5, omitted_is_default=True)
def dec2hex(budget: Budget, number: StrictWhole, places: StrictWhole = NOT_GIVEN) -> str:
    """A number from -2^39 to 2^39-1 in hexadecimal, filled up to `places` with zeros. A negative one is its two's
    complement in ten digits.

    > =DEC2HEX(-54)
    "FFFFFFFFCA"

    Keywords: base 16, convert
    """
    return _write_signed(budget, number, 16, places)


@sheet_function(steps=4)
def bin2dec(digits: Digits) -> int:
    """The number that up to ten binary digits stand for. Ten that start with 1 are a negative number.

    > =BIN2DEC(1001)
    9

    Keywords: base 2, convert
    """
    return _read_signed(digits, 2)


@sheet_function(steps=4)
def hex2dec(digits: Digits) -> int:
    """The number that up to ten hexadecimal digits stand for. Ten that start with 8 to F are a negative number.

    > =HEX2DEC("ff")
    255

    Keywords: base 16, convert
    """
    return _read_signed(digits, 16)


def _roman_value(letters: str) -> int:
    """A letter is subtracted if a greater one comes anywhere after it."""
    total = greatest = 0
    for letter in reversed(letters):
        value = _LETTERS[letter]
        total += value if value >= greatest else -value
        greatest = max(greatest, value)
    return total


@cache
def _roman_parts(form: int) -> list[tuple[int, str]]:
    parts = [*_LETTERS, *" ".join(_PAIRS_BY_FORM[: form + 1]).split()]
    return sorted(((_roman_value(part), part) for part in parts), reverse=True)


@sheet_function(steps=8)
def roman(budget: Budget, number: Number, form: Form = 0) -> str:
    """A number from 0 to 3999 in Roman numerals. Form 0 or TRUE is the classic one; 1 to 4, or FALSE for 4, are ever
    shorter.

    > =ROMAN(1999)
    "MCMXCIX"
    > =ROMAN(1999, 4)
    "MIM"

    Keywords: latin numbers, convert
    """
    if not 0 <= (rest := math.floor(number)) <= _LARGEST_ROMAN:
        raise Fault(VALUE, f"Roman numerals go from 0 to {_LARGEST_ROMAN}")
    budget.allocate_text(len("MMMDCCCLXXXVIII"))
    letters = ""
    for value, part in _roman_parts(form):
        times, rest = divmod(rest, value)
        letters += part * times
    return letters


@sheet_function(steps=4)
def arabic(budget: Budget, text: Text) -> int:
    """The number that Roman numerals stand for, in any form and either case. A minus sign may come first.

    > =ARABIC("mmxxvi")
    2026

    Keywords: latin numbers, convert
    """
    _require_length(text, _LONGEST_NUMERAL, VALUE)
    budget.spend(len(text) >> 1)
    signed = text.strip(" ").upper()
    letters = signed.removeprefix("-")
    if not text.isascii() or signed == "-" or not _LETTERS.keys() >= set(letters):
        raise Fault(VALUE, f"the text {quoted(shorten(text))} is not a Roman numeral")
    return _roman_value(letters) * (1 if letters == signed else -1)


@sheet_function()
def bitand(first: Bits, second: Bits) -> int:
    """The bits that are set in both of two whole numbers, each from 0 to 2^48-1.

    > =BITAND(12, 10)
    8

    Keywords: bitwise, flags, mask
    """
    return first & second


@sheet_function()
def bitor(first: Bits, second: Bits) -> int:
    """The bits that are set in either of two whole numbers, each from 0 to 2^48-1.

    > =BITOR(12, 10)
    14

    Keywords: bitwise, flags, mask
    """
    return first | second


@sheet_function()
def bitxor(first: Bits, second: Bits) -> int:
    """The bits that are set in just one of two whole numbers, each from 0 to 2^48-1.

    > =BITXOR(12, 10)
    6

    Keywords: bitwise, flags, mask
    """
    return first ^ second
