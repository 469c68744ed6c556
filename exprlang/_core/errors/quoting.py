"""Other people's text within a message: made safe, cut short, quoted, or matched to what was probably meant."""

import difflib
import heapq
import keyword
import unicodedata
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from itertools import islice, pairwise

Hint = str | Callable[[], str | None] | None
"""A function stands for a hint that is slow to make. It is called when the hint is read."""
_Suggest = Callable[[str, list[str]], str | None]

_QUOTED_WIDTH = 60
_SHORTLIST = 20
_MOST_NAMES_COMPARED = 2000
_MOST_KEYS_COMPARED = 200


def printable(text: str) -> str:
    """Replace whatever could steer a terminal or forge a log line, one character for one."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else " " if char.isspace() else "\ufffd" for char in text)


def shorten(text: str) -> str:
    """Cut an author's or a row's text to a length that fits in a message."""
    return text if len(text) <= _QUOTED_WIDTH else text[: _QUOTED_WIDTH - 1] + "…"


def quoted(text: str) -> str:
    """Text as a literal, in double quotes where that needs no escapes."""
    literal = repr(text)
    return literal if '"' in text else f'"{literal[1:-1]}"'


def closest(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` is probably a slip for."""
    if len(name) > _QUOTED_WIDTH:
        return None
    by_folded = {each.casefold(): each for each in sorted(known) if each != name}
    matches = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.7)
    if not matches and len(letters := sorted(name.casefold())) > 2:
        # In a short name, two swapped letters leave too little that is alike.
        matches = [each for each in by_folded if len(each) == len(letters) and sorted(each) == letters]
    return by_folded[matches[0]] if matches else None


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    match = closest(name, known)
    return None if match is None else f"did you mean `{shorten(match)}`?"


def when_read(suggest: _Suggest, name: str, known: Iterable[object]) -> Hint:
    """What `suggest` makes of `name` and the few `known` names like it. Most hints of a batch are never read."""
    if len(name) > _QUOTED_WIDTH:  # Nothing is suggested for so long a name, so it need not be kept.
        return suggest(name, [])
    return _search(suggest, name, tuple(islice(known, _MOST_NAMES_COMPARED)))


@lru_cache(maxsize=64)
def _search(suggest: _Suggest, name: str, known: tuple[object, ...]) -> Hint:
    """Cached, so that the errors of rows with the same keys share one copy of those, and one search."""
    found: list[str | None] = []

    def search() -> str | None:
        if not found:
            found.append(suggest(name, shortlist(name, (each for each in known if isinstance(each, str)))))
        return found[0]

    return search


def spelled_out(hint: Hint) -> str | None:
    return hint() if callable(hint) else hint


def keys_to_compare(keys: Collection[object]) -> list[str]:
    """Of a dict that a formula may have made, and so of any size: the keys that a hint may keep."""
    if len(keys) > _MOST_KEYS_COMPARED:
        return []
    return [key for key in keys if type(key) is str and len(key) <= 2 * _QUOTED_WIDTH]


def shortlist(name: str, known: Iterable[str]) -> list[str]:
    """The few names that share most pairs of letters with `name`, as a close comparison takes cubic time."""
    pairs = _letter_pairs(name)
    return heapq.nsmallest(_SHORTLIST, known, key=lambda each: len(pairs ^ _letter_pairs(each)))


def _letter_pairs(name: str) -> set[tuple[str, str]]:
    return set(pairwise(f" {shorten(name).casefold()} "))


def is_python_name(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name) and unicodedata.is_normalized("NFKC", name)


def reference(name: str) -> str:
    """How Python syntax reads the field of this name."""
    return name if is_python_name(name) else f"field({quoted(name)})"
