"""Patterns. They are RE2's: no lookahead, lookbehind or backreference, and `\\w` and `\\d` are ASCII."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from exprlang._core.budget import Budget
from exprlang._core.errors.exceptions import BadValue
from exprlang._core.errors.faults import NA, VALUE, Fault
from exprlang._core.parameters import Compared
from exprlang._library.regex import Match, Pattern, compile_pattern, group, substitute
from exprlang._library.sheet import results
from exprlang._library.sheet.grids import Leaning
from exprlang._library.sheet.parameters import Flag, Text, Whole
from exprlang._library.sheet.registry import sheet_function
from exprlang._library.sheet.replacement import Replacement

_FIRST, _ALL, _GROUPS = _RETURN_MODES = range(3)


def _compiled(budget: Budget, pattern: str, ignores_case: bool) -> Pattern:
    if not ignores_case:
        return compile_pattern(budget, pattern)
    try:
        return compile_pattern(budget, f"(?i){pattern}")
    except BadValue:
        compile_pattern(budget, pattern)  # Its error quotes the pattern as the author wrote it.
        raise


@sheet_function(reads_escapes=True)
def regextest(budget: Budget, text: Compared[Text], pattern: Compared[Text], ignore_case: Flag = False) -> bool:
    """Whether the pattern matches anywhere in the text. Case matters unless `ignore_case` is 1.

    > =REGEXTEST("Order 66", "^order [0-9]+$", 1)
    True

    Keywords: regex, regular expression, contains, like
    """
    return _compiled(budget, pattern, ignore_case).search(budget, text) is not None


@sheet_function(gives=results.an_extract, direction="leaning", reads_escapes=True)
def regexextract(
    budget: Budget, text: Compared[Text], pattern: Compared[Text], return_mode: Whole = 0, ignore_case: Flag = False
) -> Any:
    """The first match, or #N/A. Return mode 1 gives a list of all the matches, and 2 the groups of the first.

    > =REGEXEXTRACT("3 of 12", "[0-9]+")
    "3"
    > =REGEXEXTRACT("ada@example.org", "(.+)@(.+)", 2)
    ["ada", "example.org"]

    Keywords: regex, regular expression, capture, substring
    """
    if return_mode not in _RETURN_MODES:
        raise Fault(VALUE, "the return mode must be 0 (the first match), 1 (all matches) or 2 (the groups)")
    regex = _compiled(budget, pattern, ignore_case)
    if return_mode == _GROUPS and not regex.compiled.groups:
        raise Fault(VALUE, "the pattern has no groups", "put brackets around each part that you want")
    if return_mode == _ALL:
        if found := [group(budget, match, 0) for match in regex.scan(budget, text)]:
            return Leaning(found)
    elif first := regex.search(budget, text):
        if return_mode == _FIRST:
            return group(budget, first, 0)
        return Leaning(group(budget, first, number + 1) or "" for number in range(regex.compiled.groups))
    raise Fault(
        NA, "the pattern does not match the text", "IFNA(REGEXEXTRACT(…), fallback) gives a value for this case"
    )


def _occurrence(budget: Budget, regex: Pattern, text: str, occurrence: int) -> Iterator[Match]:
    if occurrence < 0:  # Counting first takes a second scan, but keeps no match in memory.
        occurrence += 1 + sum(1 for _ in regex.scan(budget, text))
    if 1 <= occurrence <= 2 * len(text) + 1:  # Each place may have an empty match and another.
        yield from islice(regex.scan(budget, text), occurrence - 1, occurrence)


@sheet_function(steps=4, reads_escapes=True)
def regexreplace(
    budget: Budget,
    text: Compared[Text],
    pattern: Compared[Text],
    replacement: Text,
    occurrence: Whole = 0,
    ignore_case: Flag = False,
) -> str:
    r"""The text with every match replaced, or only that `occurrence`, which counts from the end if it is negative.
    In the replacement `$1` or `${name}` is a group, `$0` the match and `$$` a dollar sign. `\U` and `\L` change case
    up to `\E`, and `\u` and `\l` that of one letter.

    > =REGEXREPLACE("Ada Lovelace", "(\w+) (\w+)", "$2, $1")
    "Lovelace, Ada"
    > =REGEXREPLACE("a-b-c", "-", "+", -1)
    "a-b+c"

    Keywords: regex, regular expression, substitute
    """
    regex = _compiled(budget, pattern, ignore_case)
    matches = _occurrence(budget, regex, text, occurrence) if occurrence else regex.scan(budget, text)
    return substitute(budget, text, matches, Replacement(budget, replacement).pieces)
