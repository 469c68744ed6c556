"""Airtable's and Google Sheets' text. Patterns are RE2's, as they are there, and case matters."""

import re
from typing import Any

from exprlang._core.budget import ENTRY_BYTES, OBJECT_BYTES, Budget
from exprlang._core.errors.faults import NA, VALUE, Fault
from exprlang._core.function import Shape
from exprlang._core.parameters import Compared
from exprlang._core.types import Type, of_kinds
from exprlang._library.regex import compile_pattern, group
from exprlang._library.sheet import grids
from exprlang._library.sheet.coercion import parse_logical, parse_number
from exprlang._library.sheet.other_tools.lists import joined
from exprlang._library.sheet.parameters import PARSING_STEPS, Logical, Text, Texts
from exprlang._library.sheet.patterns import regexreplace, regextest
from exprlang._library.sheet.registry import sheet_function
from exprlang._library.sheet.results import line
from exprlang._library.sheet.splitting import pieces_between

_PLAIN_DOLLAR = re.compile(r"\\.|\$\$|(\$)(?![0-9&{])", re.DOTALL)


def _unescaped(budget: Budget, pattern: str) -> str:
    r"""Airtable's quotes have escapes, so a formula that is copied from there has `\\d` for `\d`."""
    if "\\\\" in pattern:
        budget.allocate_text(len(pattern))
    return pattern.replace("\\\\", "\\")


@sheet_function("REGEX_MATCH", reads_escapes=True)
def regex_match(budget: Budget, text: Compared[Text], pattern: Compared[Text]) -> bool:
    r"""Whether the pattern matches anywhere in the text. As in Airtable's quotes, two backslashes stand for one: `\\d`
    and `\d` are both a digit, and `\\\\` matches a backslash.

    > =REGEX_MATCH("Order 66", "\\d+$")
    True

    Keywords: regex, regular expression, contains, like
    """
    return regextest(budget, text, _unescaped(budget, pattern))


@sheet_function("REGEX_EXTRACT", reads_escapes=True)
def regex_extract(budget: Budget, text: Compared[Text], pattern: Compared[Text]) -> str:
    """The first match, or its first group if the pattern has one; #N/A if there is no match. Backslashes are as in
    REGEX_MATCH.

    > =REGEX_EXTRACT("ada@example.org", "@(.+)")
    "example.org"

    Keywords: regex, regular expression, capture, substring
    """
    regex = compile_pattern(budget, _unescaped(budget, pattern))
    if match := regex.search(budget, text):
        return group(budget, match, min(regex.compiled.groups, 1)) or ""
    raise Fault(NA, "the pattern does not match the text", "IFNA(REGEX_EXTRACT(…), BLANK()) gives a blank instead")


@sheet_function("REGEX_REPLACE", steps=6, reads_escapes=True)
def regex_replace(budget: Budget, text: Compared[Text], pattern: Compared[Text], replacement: Text) -> str:
    """The text with every match replaced. In the replacement `$1` is a group, and a `$` by itself a dollar sign.
    Backslashes in the pattern are as in REGEX_MATCH.

    > =REGEX_REPLACE("Ada Lovelace", "(.+) (.+)", "$2, $1")
    "Lovelace, Ada"

    Keywords: regex, regular expression, substitute
    """
    marks = replacement.count("$") + replacement.count("\\")
    budget.spend(marks)
    budget.allocate(ENTRY_BYTES * marks)
    budget.allocate_text(2 * len(replacement))
    escaped = _PLAIN_DOLLAR.sub(lambda mark: "$$" if mark[1] else mark[0], replacement)
    return regexreplace(budget, text, _unescaped(budget, pattern), escaped)


@sheet_function(reads_escapes=True)
def regexmatch(budget: Budget, text: Compared[Text], pattern: Compared[Text]) -> bool:
    """Whether the pattern matches anywhere in the text, as REGEXTEST says.

    > =REGEXMATCH("A12", "^A[0-9]+$")
    True

    Keywords: regex, regular expression, contains, like
    """
    return regextest(budget, text, pattern)


def _as_typed(piece: str) -> str | float | bool:
    value = parse_logical(piece)
    if value is not None:
        return value
    number = parse_number(piece)
    return piece if number is None else number


def _a_row(*_: Type) -> Type:
    return line(of_kinds(str, float, bool))


@sheet_function(steps=8, omitted_is_default=True, shape=Shape.LIST, gives=_a_row)
def split(
    budget: Budget, text: Text, delimiter: Text, split_by_each: Logical = True, remove_empty_text: Logical = True
) -> Any:
    """A row of the pieces between any of the delimiter's characters, or with `split_by_each` FALSE, between whole
    delimiters. Pieces are read as if typed, so "007" becomes 7; TEXTSPLIT keeps them as text.

    > =SPLIT("a, b;12", ",; ")
    ["a", "b", 12]
    > =SPLIT("a--b----c", "--", FALSE, FALSE)
    ["a", "b", "", "c"]

    Keywords: separate, words, explode, tokenize, text to columns
    """
    if not text:
        raise Fault(VALUE, "there is no text to split", 'test for that first: IF(x="", BLANK(), SPLIT(x, ","))')
    if not delimiter:
        raise Fault(VALUE, "the delimiter cannot be empty")
    if split_by_each:
        budget.spend(len(delimiter) >> 3)
        budget.allocate((ENTRY_BYTES + OBJECT_BYTES) * len(delimiter))
    marks = list(dict.fromkeys(delimiter)) if split_by_each else [delimiter]
    pieces = [piece for piece in pieces_between(budget, text, marks, False) if piece or not remove_empty_text] or [""]
    budget.spend(PARSING_STEPS * len(pieces))
    grids.reserve(budget, 1, len(pieces))
    return grids.array(list(map(_as_typed, pieces)), 1, len(pieces))


@sheet_function(steps=3)
def join(budget: Budget, delimiter: Text, *texts: Texts) -> str:
    """Joins texts and the items of lists, with the delimiter between them. Blanks keep their place.

    > =JOIN("-", {1,2}, "", "c")
    "1-2--c"

    Keywords: concatenate, combine, merge, comma-separated
    """
    return joined(budget, delimiter, texts)
