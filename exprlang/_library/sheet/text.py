"""Text. Positions count characters from 1."""

import re
from itertools import cycle, islice
from typing import Annotated, Any

from exprlang._core.budget import Budget
from exprlang._core.errors.faults import NA, VALUE, Fault
from exprlang._core.errors.quoting import quoted, shorten
from exprlang._core.parameters import Compared
from exprlang._library.costs import charge_pieces, charge_search
from exprlang._library.sheet.coercion import LONGEST_TEXT, to_number
from exprlang._library.sheet.delimiters import find_delimiter
from exprlang._library.sheet.parameters import Logical, Range, Text, Texts, Whole, one, texts_of
from exprlang._library.sheet.registry import sheet_function
from exprlang._library.sheet.wildcards import Wildcard

_WORD = re.compile(r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f])*+")
_CONTROLS = dict.fromkeys(range(32))
# Windows gives the five codes that its character set leaves out to the control characters of the same numbers.
_WINDOWS_1252 = "".join(bytes([code]).decode("cp1252", "ignore") or chr(code) for code in range(256))
_SURROGATES = range(0xD800, 0xE000)
_LAST_CODE_POINT = 0x10FFFF


def _count(cell: Any) -> int:
    if (number := to_number(cell)) < 0:
        raise Fault(VALUE, "a count cannot be negative")
    return int(number)


def _position(cell: Any) -> int:
    if (number := to_number(cell)) < 1:
        raise Fault(VALUE, "positions count from 1")
    return int(number)


Count = Annotated[int, one(_count)]
Position = Annotated[int, one(_position)]
OptionalPosition = Annotated[int | None, one(_position)]


def _make_room(budget: Budget, length: int) -> None:
    if length > LONGEST_TEXT:
        raise Fault(VALUE, f"the result would be longer than {LONGEST_TEXT:,} characters")
    budget.spend(length >> 8)
    budget.allocate_text(length)


@sheet_function()
def concat(budget: Budget, *texts: Texts) -> str:
    """Joins texts and the items of lists, up to 32,767 characters.

    > =CONCAT("A-", {1,2,3})
    "A-123"

    Keywords: combine, merge, append, string
    """
    _make_room(budget, sum(map(len, texts)))
    return "".join(texts)


@sheet_function()
def concatenate(*texts: Text) -> str:
    """Joins texts, as `&` does.

    > =CONCATENATE("Room ", 12)
    "Room 12"

    Keywords: combine, merge, append, string
    """
    return "".join(texts)


@sheet_function(omitted_is_default=True)
def textjoin(budget: Budget, delimiter: Range, ignore_empty: Logical = True, *texts: Texts) -> str:
    """Joins texts with a delimiter between them, up to 32,767 characters. A list of delimiters is used in turn.

    > =TEXTJOIN(", ", TRUE, "a", "", "b")
    "a, b"

    Keywords: concatenate, combine, merge, comma-separated
    """
    delimiters = texts_of(delimiter.cells, budget) or [""]
    kept = list(filter(None, texts) if ignore_empty else texts)
    pieces = [""] * (2 * len(kept) - 1)
    pieces[::2], pieces[1::2] = kept, islice(cycle(delimiters), len(pieces) // 2)
    _make_room(budget, sum(map(len, pieces)))
    return "".join(pieces)


@sheet_function(steps=4)
def rept(budget: Budget, text: Text, times: Count) -> str:
    """The text repeated, up to 32,767 characters.

    > =REPT("ab", 3)
    "ababab"

    Keywords: repeat, pad, fill
    """
    _make_room(budget, len(text) * times)
    return text and text * times


@sheet_function(steps=4)
def len_(text: Text) -> int:
    """The number of characters.

    > =LEN("Zürich")
    6

    Keywords: length, size, count characters
    """
    return len(text)


@sheet_function()
def left(text: Text, count: Count = 1) -> str:
    """The first characters.

    > =LEFT("Sweden", 3)
    "Swe"

    Keywords: starts with, begins with, prefix, substring
    """
    return text[:count]


@sheet_function()
def right(text: Text, count: Count = 1) -> str:
    """The last characters.

    > =RIGHT("Sweden", 3)
    "den"

    Keywords: ends with, suffix, substring
    """
    return text[-count:] if count else ""


@sheet_function()
def mid(text: Text, start: Position, count: Count) -> str:
    """`count` characters from `start` on.

    > =MID("Sweden", 2, 3)
    "wed"

    Keywords: substring, slice, middle, extract
    """
    return text[start - 1 : start - 1 + count]


@sheet_function(steps=4)
def upper(text: Text) -> str:
    """In capitals. A letter with no single capital, such as ß, stays as it is.

    > =UPPER("Straße 7")
    "STRAßE 7"

    Keywords: uppercase, upper case, all caps
    """
    capitals = text.upper()
    if len(capitals) == len(text):
        return capitals
    return text.translate({ord(char): char.upper() for char in set(text) if len(char.upper()) == 1})


@sheet_function(steps=4)
def lower(text: Text) -> str:
    """In small letters.

    > =LOWER("E. E. Cummings")
    "e. e. cummings"

    Keywords: lowercase, lower case
    """
    return text.replace("İ", "i").lower()


@sheet_function(steps=4)
def proper(budget: Budget, text: Text) -> str:
    """Each letter is a capital if no letter stands before it, and small otherwise.

    > =PROPER("anne-marie O'NEIL")
    "Anne-Marie O'Neil"

    Keywords: title case, capitalize, uppercase first letter
    """
    budget.allocate_text(len(text))
    if text.isascii():
        return text.title()
    budget.spend(len(text))
    charge_pieces(budget, len(text), len(text))
    return _WORD.sub(lambda word: upper(word[0][0]) + lower(word[0])[1:], text)


@sheet_function(steps=4)
def trim(budget: Budget, text: Text) -> str:
    """Without spaces at the ends, and with one space between words. Tabs and no-break spaces stay.

    > =TRIM("  two   words ")
    "two words"

    Keywords: strip, remove spaces, whitespace
    """
    charge_pieces(budget, text.count(" "), 2 * len(text))
    return " ".join(filter(None, text.split(" ")))


@sheet_function(steps=4)
def clean(text: Text) -> str:
    """Without the control characters that have the codes 0 to 31, such as tabs and line breaks.

    > =CLEAN("a" & CHAR(10) & "b")
    "ab"

    Keywords: non-printable, remove line breaks
    """
    return text.translate(_CONTROLS)


@sheet_function(steps=4)
def exact(first: Compared[Text], second: Compared[Text]) -> bool:
    """Whether two texts are the same. Unlike `=`, it minds case.

    > =EXACT("Word", "word")
    False

    Keywords: case-sensitive, equal, compare
    """
    return first == second


def _found_at(index: int, sought: str) -> int:
    if index < 0:
        raise Fault(VALUE, f"{quoted(shorten(sought))} is not in the text", "test for it with ISNUMBER(...)")
    return index + 1


@sheet_function(omitted_is_default=True)
def find(budget: Budget, sought: Compared[Text], text: Compared[Text], start: Position = 1) -> int:
    """Where `sought` first is in the text, or #VALUE!. It minds case and has no wildcards.

    > =FIND("m", "Miriam")
    6

    Keywords: contains, includes, substring, index of, position
    """
    charge_search(budget, text, sought)
    return _found_at(text.find(sought, start - 1), sought)


@sheet_function(omitted_is_default=True)
def search(budget: Budget, sought: Compared[Text], text: Compared[Text], start: Position = 1) -> int:
    """Like FIND, but it ignores case. `?` is any character, `*` is any text, and `~` makes the next character plain.

    > =SEARCH("R?A", "Miriam")
    3

    Keywords: contains, includes, substring, index of, position
    """
    return _found_at(Wildcard(sought).find(text, start - 1, budget), sought)


@sheet_function()
def replace(text: Text, start: Position, count: Count, new: Text) -> str:
    """Puts `new` in the place of `count` characters from `start` on.

    > =REPLACE("2009", 3, 2, "26")
    "2026"

    Keywords: overwrite, insert, mask
    """
    return text[: start - 1] + new + text[start - 1 + count :]


@sheet_function()
def substitute(
    budget: Budget, text: Compared[Text], old: Compared[Text], new: Text, instance: OptionalPosition = None
) -> str:
    """Puts `new` in the place of each `old`, or only of the one numbered `instance`. It minds case.

    > =SUBSTITUTE("1-2-3", "-", "+", 2)
    "1-2+3"

    Keywords: find and replace, swap, remove text
    """
    if not old:
        return text
    if instance is not None:
        span = find_delimiter(budget, text, [old], instance)
        budget.allocate_text(len(text) + len(new))
        return text[: span[0]] + new + text[span[1] :] if span else text
    charge_search(budget, text, old)
    count = text.count(old)
    budget.allocate_text(length := len(text) + count * (len(new) - len(old)))
    budget.spend((count >> 5) + (length >> 8))
    return text.replace(old, new)


@sheet_function()
def char(number: Whole) -> str:
    """The character with a code from 1 to 255 in Windows-1252.

    > =CHAR(128)
    "€"

    Keywords: ascii, symbol, line break, chr
    """
    if not 0 < number < len(_WINDOWS_1252):
        raise Fault(VALUE, "CHAR needs a number from 1 to 255", "UNICHAR takes larger numbers")
    return _WINDOWS_1252[number]


def _first(text: str) -> str:
    if not text:
        raise Fault(VALUE, "empty text has no first character")
    return text[0]


@sheet_function(steps=4)
def code(text: Text) -> int:
    """The Windows-1252 code of the first character, or that of `?` if it has none.

    > =CODE("Alphabet")
    65

    Keywords: ascii, ord
    """
    return found if (found := _WINDOWS_1252.find(_first(text))) >= 0 else ord("?")


@sheet_function()
def unichar(number: Whole) -> str:
    """The character with this Unicode code point.

    > =UNICHAR(937)
    "Ω"

    Keywords: ascii, symbol, line break, chr
    """
    if not 0 < number <= _LAST_CODE_POINT:
        raise Fault(VALUE, f"UNICHAR needs a number from 1 to {_LAST_CODE_POINT}")
    if number in _SURROGATES:
        raise Fault(NA, f"{number} is half of a surrogate pair, not a character")
    return chr(number)


@sheet_function(steps=4)
def unicode(text: Text) -> int:
    """The Unicode code point of the first character.

    > =UNICODE("Ω")
    937

    Keywords: ascii, ord
    """
    return ord(_first(text))
