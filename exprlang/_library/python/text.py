"""Text. A name that is a method of Python's `str` means the same here, with the text as first argument."""

from typing import Annotated, Any

from exprlang._core.budget import Budget
from exprlang._core.errors.exceptions import Mismatch
from exprlang._core.function import Shape
from exprlang._core.parameters import Compared, Role, Value
from exprlang._core.values import describe, gather, iterate
from exprlang._library.costs import ByLength, charge_pieces, charge_search
from exprlang._library.python.comparison import same
from exprlang._library.python.parameters import Iterated
from exprlang._library.python.registry import builtin

_RECASING = ByLength(growth=3, characters_per_step=64)
_STRIPPING = ByLength(growth=1, strips=True)
_SEARCHING = ByLength(searches=True)


@builtin(cost=_RECASING, inline="text.upper()", method=str.upper)
def upper(text: str) -> str:
    """The text in capitals.

    > upper("straße")
    "STRASSE"

    Keywords: uppercase, upper case, all caps
    """
    return text.upper()


@builtin(cost=_RECASING, inline="text.lower()", method=str.lower)
def lower(text: str) -> str:
    """The text in small letters.

    > lower("ADA")
    "ada"

    Keywords: lowercase, lower case
    """
    return text.lower()


@builtin(cost=_RECASING, inline="text.capitalize()", method=str.capitalize)
def capitalize(text: str) -> str:
    """The first letter as a capital and the rest small.

    > capitalize("ada LOVELACE")
    "Ada lovelace"

    Keywords: sentence case, uppercase first letter
    """
    return text.capitalize()


@builtin(cost=_RECASING, inline="text.casefold()", method=str.casefold)
def casefold(text: str) -> str:
    """The form in which to compare texts without regard to case.

    > casefold("Straße") == casefold("STRASSE")
    True

    Keywords: case-insensitive, ignore case, lowercase
    """
    return text.casefold()


@builtin(cost=_STRIPPING, inline="text.strip(characters)", method=str.strip)
def strip(text: str, characters: str | None = None) -> str:
    """The text without white space, or without any of `characters`, at either end.

    > strip("  a b ")
    "a b"

    Keywords: trim, remove spaces, whitespace
    """
    return text.strip(characters)


@builtin(cost=_STRIPPING, inline="text.lstrip(characters)", method=str.lstrip)
def lstrip(text: str, characters: str | None = None) -> str:
    """Like `strip`, at the start only.

    > lstrip("0070", "0")
    "70"

    Keywords: trim left, leading spaces, leading zeros
    """
    return text.lstrip(characters)


@builtin(cost=_STRIPPING, inline="text.rstrip(characters)", method=str.rstrip)
def rstrip(text: str, characters: str | None = None) -> str:
    """Like `strip`, at the end only.

    > rstrip("Hello!?", "?!")
    "Hello"

    Keywords: trim right, trailing spaces
    """
    return text.rstrip(characters)


@builtin(cost=ByLength(growth=1), inline=str.removeprefix, method=str.removeprefix)
def removeprefix(text: Compared[str], prefix: Compared[str]) -> str:
    """The text without `prefix`, if it starts with that.

    > removeprefix("SKU-12", "SKU-")
    "12"

    Keywords: drop beginning, cut start
    """
    return text.removeprefix(prefix)


@builtin(cost=ByLength(growth=1), inline=str.removesuffix, method=str.removesuffix)
def removesuffix(text: Compared[str], suffix: Compared[str]) -> str:
    """The text without `suffix`, if it ends with that.

    > removesuffix("sales.csv", ".csv")
    "sales"

    Keywords: drop ending, cut end, file extension
    """
    return text.removesuffix(suffix)


@builtin(method=str.split)
def split(budget: Budget, text: str, sep: str | None = None, maxsplit: int = -1) -> list[str]:
    """The pieces between separators, or between runs of white space.

    > split("a,b,c", ",", 1)
    ["a", "b,c"]

    Keywords: separate, words, explode, tokenize, text to columns
    """
    charge_search(budget, text, sep or "")
    most = text.count(sep) if sep else len(text) // 2
    charge_pieces(budget, 1 + (most if maxsplit < 0 else min(most, maxsplit)), len(text))
    return text.split(sep, maxsplit)


@builtin(method=str.splitlines)
def splitlines(budget: Budget, text: str) -> list[str]:
    """The lines, without their ends.

    > splitlines("a\\nb")
    ["a", "b"]

    Keywords: line breaks, newline
    """
    budget.spend(len(text) >> 6)
    charge_pieces(budget, 1 + sum(map(text.count, "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029")), len(text))
    return text.splitlines()


@builtin()
def join(budget: Budget, separator: Annotated[Iterated, Role.TEXT], items: Annotated[Iterated, Role.TEXT]) -> str:
    """The texts in `items`, with `separator` between them. The list may come first instead.

    > join(", ", ["a", "b"])
    "a, b"
    > join(["a", "b"], "-")
    "a-b"

    Keywords: concatenate, combine, merge, comma-separated
    """
    if type(separator) is not str:
        separator, items = items, separator
    if type(separator) is not str:
        raise Mismatch("`join` needs text as its separator", 'join(", ", items)')
    texts = gather(items, budget)
    if not {str}.issuperset(map(type, texts)):
        stray = describe(next(item for item in texts if type(item) is not str))
        raise Mismatch(f"`join` needs text, but an item is {stray}", 'join(", ", [str(x) for x in items])')
    budget.allocate_text(sum(map(len, texts)) + len(separator) * len(texts))
    return separator.join(texts)


@builtin(method=str.replace)
def replace(budget: Budget, text: Compared[str], old: Compared[str], new: str, count: int = -1) -> str:
    """The text with every `old`, or the first `count` of them, changed to `new`.

    > replace("1 000 000", " ", "")
    "1000000"

    Keywords: substitute, swap, remove text
    """
    charge_search(budget, text, old)
    found = text.count(old)
    budget.spend(found >> 5)
    budget.allocate_text(len(text) + max(0, len(new) - len(old)) * (found if count < 0 else min(found, count)))
    return text.replace(old, new, count)


def _affixes(budget: Budget, affixes: Any) -> tuple[str, ...]:
    texts = (affixes,) if type(affixes) is str else tuple(gather(affixes, budget))
    budget.spend(sum(len(each) for each in texts if type(each) is str) >> 9)
    return texts


@builtin(shape=Shape.SCALAR)
def startswith(budget: Budget, text: Compared[str], prefix: Compared[str | tuple[Any, ...] | list[Any]]) -> bool:
    """Whether the text starts with `prefix`, or with one of several.

    > startswith("DE-81", ("AT", "DE"))
    True

    Keywords: starts with, begins with
    """
    return text.startswith(_affixes(budget, prefix))


@builtin(shape=Shape.SCALAR)
def endswith(budget: Budget, text: Compared[str], suffix: Compared[str | tuple[Any, ...] | list[Any]]) -> bool:
    """Whether the text ends with `suffix`, or with one of several.

    > endswith("ada@example.com", ".org")
    False

    Keywords: ends with, file extension
    """
    return text.endswith(_affixes(budget, suffix))


@builtin(cost=_SEARCHING, inline=str.find, method=str.find)
def find(text: Compared[str], sought: Compared[str], start: int | None = None, end: int | None = None) -> int:
    """The position, from 0, where `sought` first occurs; -1 if it does not.

    > find("a@b", "@")
    1

    Keywords: contains, includes, substring, index of, position
    """
    return text.find(sought, start, end)


@builtin(method=str.count)
def count(budget: Budget, within: Compared[str | list[Any] | tuple[Any, ...]], sought: Compared[Value]) -> int:
    """How often `sought` occurs in a text or a list.

    > count("banana", "an")
    2
    > count([1, 2, 1], 1)
    2

    Keywords: occurrences, how many, contains, frequency
    """
    if not isinstance(within, str):
        return sum(same(budget, item, sought) for item in iterate(within, budget))
    if type(sought) is not str:
        raise Mismatch(f"only text can be counted in text, not {describe(sought)}")
    charge_search(budget, within, sought)
    return within.count(sought)


def _padding(budget: Budget, text: str, width: int, *_: object) -> None:
    budget.allocate_text(max(len(text), width))


@builtin(cost=_padding, method=str.zfill)
def zfill(text: str, width: int) -> str:
    """The text with zeros in front, up to `width`.

    > zfill("42", 5)
    "00042"

    Keywords: pad, leading zeros
    """
    return text.zfill(width)


@builtin(cost=_padding, method=str.ljust)
def ljust(text: str, width: int, fill: str = " ") -> str:
    """The text with `fill` after it, up to `width`.

    > ljust("ab", 4, ".")
    "ab.."

    Keywords: pad right, align left
    """
    return text.ljust(width, fill)


@builtin(cost=_padding, method=str.rjust)
def rjust(text: str, width: int, fill: str = " ") -> str:
    """The text with `fill` before it, up to `width`.

    > rjust("ab", 4)
    "  ab"

    Keywords: pad left, align right
    """
    return text.rjust(width, fill)


@builtin(cost=ByLength(), inline="text.isdigit()", method=str.isdigit)
def isdigit(text: str) -> bool:
    """Whether the text has digits and nothing else.

    > isdigit("0042")
    True

    Keywords: numeric, is number, only digits
    """
    return text.isdigit()


@builtin(cost=ByLength(), inline="text.isalpha()", method=str.isalpha)
def isalpha(text: str) -> bool:
    """Whether the text has letters and nothing else.

    > isalpha("Łódź")
    True

    Keywords: alphabetic, only letters
    """
    return text.isalpha()
