"""The replacement text of REGEXREPLACE, in PCRE2's notation."""

import re
from collections.abc import Callable
from typing import NamedTuple

from exprlang._core.budget import ENTRY_BYTES, Budget
from exprlang._core.errors.faults import VALUE, Fault
from exprlang._core.errors.quoting import quoted, shorten
from exprlang._library.regex import Match, group
from exprlang._library.sheet.registry import TEXT_GROWTH

_TOKEN = re.compile(
    r"""(?P<plain>[^$\\]+)
    | \$(?P<braced>\{)?(?P<group>\d{1,9}|[A-Za-z_]\w*|&)(?(braced)\})
    | \\(?P<case>[ULEul])
    | \\(?P<control>[nrt])
    | (?:\\|\$(?=\$))(?P<escaped>[^A-Za-z0-9])
    | (?P<stray>.)""",
    re.VERBOSE | re.ASCII | re.DOTALL,
)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
_CASES: dict[str, Callable[[str], str]] = {"U": str.upper, "L": str.lower, "E": str}


class _Part(NamedTuple):
    text: str = ""
    group: int | str | None = None
    case: str | None = None


def _part(token: re.Match[str]) -> _Part:
    if token["stray"]:
        shown = quoted(shorten(token.string[token.start() :]))
        raise Fault(
            VALUE, f"the replacement cannot be read at {shown}", "write $$ for $, \\\\ for \\ and $1 for a group"
        )
    if name := token["group"]:
        return _Part(group=0 if name == "&" else int(name) if name.isdigit() else name)
    return _Part(token["plain"] or token["escaped"] or _CONTROLS.get(token["control"], ""), case=token["case"])


class Replacement:
    def __init__(self, budget: Budget, source: str) -> None:
        marks = source.count("$") + source.count("\\")
        budget.spend(2 + 6 * marks)
        budget.allocate(2 * ENTRY_BYTES * marks)
        self._budget, self._parts = budget, list(map(_part, _TOKEN.finditer(source)))

    def pieces(self, match: Match) -> list[str]:
        self._budget.spend(len(self._parts))
        pieces, lasting, initial = [], "E", "E"
        for text, which, case in self._parts:
            if case:
                lasting, initial = (case, initial) if case.isupper() else (lasting, case.upper())
                continue
            piece = text if which is None else group(self._budget, match, which)
            if piece and (lasting, initial) != ("E", "E"):
                self._budget.spend(1 + (len(piece) >> 5))
                self._budget.allocate_text(TEXT_GROWTH * len(piece))
                piece = _CASES[lasting if initial == "E" else initial](piece[0]) + _CASES[lasting](piece[1:])
                initial = "E"
            pieces.append(piece or "")
        return pieces
