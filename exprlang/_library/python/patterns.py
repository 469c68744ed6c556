r"""Patterns. They are RE2's: no lookaround or backreferences, and `\w`, `\d` and `\b` know only ASCII (use `\pL`).
They find what Python's `re` finds, empty matches included, except that `$` is the very end, `\s` lacks `\v`, and a
repeated group that can be empty may match otherwise.
"""

import re

from exprlang._core.budget import ITEM_BYTES, Budget
from exprlang._core.parameters import Compared
from exprlang._library.python.registry import builtin
from exprlang._library.regex import Match, compile_pattern, group, substitute

_REFERENCE = re.compile(r"\\(?:(\d{1,2})|g<(\w{1,100})>|(\\))")


@builtin()
def matches(budget: Budget, text: Compared[str], pattern: Compared[str]) -> bool:
    r"""Whether the pattern occurs anywhere in the text. `(?i)` at its start ignores case.

    > matches("Order 66", r"\d+")
    True

    Keywords: regex, regular expression, contains, like
    """
    return compile_pattern(budget, pattern).test(budget, text)


@builtin()
def fullmatch(budget: Budget, text: Compared[str], pattern: Compared[str]) -> bool:
    r"""Whether the pattern matches the whole text.

    > fullmatch("Order 66", r"\d+")
    False

    Keywords: regex, regular expression, validate
    """
    return compile_pattern(budget, pattern).test(budget, text, whole=True)


def _chosen(budget: Budget, match: Match, which: int | str | None) -> str | None:
    return group(budget, match, min(1, match.re.groups) if which is None else which)


@builtin()
def extract(budget: Budget, text: Compared[str], pattern: Compared[str], group: int | str | None = None) -> str | None:
    """The first match, or None. If the pattern has groups, it is the first group, or the one asked for.

    > extract("ada@example.com", "@(.+)")
    "example.com"

    Keywords: regex, regular expression, capture, substring
    """
    match = compile_pattern(budget, pattern).search(budget, text)
    return None if match is None else _chosen(budget, match, group)


@builtin()
def extract_all(
    budget: Budget, text: Compared[str], pattern: Compared[str], group: int | str | None = None
) -> list[str | None]:
    r"""Like `extract`, for every match.

    > extract_all("3 x 12", r"\d+")
    ["3", "12"]

    Keywords: regex, regular expression, find all
    """
    return [_chosen(budget, match, group) for match in compile_pattern(budget, pattern).scan(budget, text)]


@builtin()
def replace_matches(budget: Budget, text: Compared[str], pattern: Compared[str], replacement: str) -> str:
    r"""The text with every match replaced. `\1` or `\g<name>` stands for a group, and `\\` for a backslash.

    > replace_matches("Lovelace, Ada", r"(\w+), (\w+)", r"\2 \1")
    "Ada Lovelace"

    Keywords: regex, regular expression, substitute
    """
    budget.spend((len(replacement) >> 6) + replacement.count("\\"))
    budget.allocate_text(len(replacement))
    parts = _REFERENCE.split(replacement)

    def expand(match: Match) -> list[str]:
        pieces = [parts[0]]
        for number, name, backslash, literal in zip(parts[1::4], parts[2::4], parts[3::4], parts[4::4], strict=True):
            which = number or name
            pieces += [backslash or group(budget, match, int(which) if which.isdecimal() else which) or "", literal]
        return pieces

    return substitute(budget, text, compile_pattern(budget, pattern).scan(budget, text), expand)


@builtin()
def split_matches(budget: Budget, text: str, pattern: str) -> list[str]:
    r"""The pieces between matches.

    > split_matches("a, b;c", r"[,;]\s*")
    ["a", "b", "c"]

    Keywords: regex, regular expression, separate
    """
    budget.allocate_text(len(text))
    pieces, position = [], 0
    for match in compile_pattern(budget, pattern).scan(budget, text):
        budget.allocate(3 * ITEM_BYTES)
        pieces.append(text[position : match.start()])
        position = match.end()
    return [*pieces, text[position:]]
