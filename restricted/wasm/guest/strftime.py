"""`strftime` with glibc's flags, widths and extra directives. WASI's C library answers those with no text at all."""

import re
import time
from collections.abc import Callable
from typing import Any

_DIRECTIVE = re.compile(r"%([-_0^#]*)([0-9]*)([EO]?)(.?)", re.DOTALL)
_TEXTS = frozenset("aAbBcDFhnprRtTxXzZ%")
_DIGITS = dict.fromkeys("CdegHIklmMSUVWy", 2) | dict.fromkeys("GsuwY", 1) | {"j": 3}
_PADDED_WITH_SPACES = {"e": "d", "k": "H", "l": "I", "s": "s"}
_MOST_WIDTH = 1024


def as_in_glibc(plain: Callable[..., str]) -> Callable[..., str]:
    """`plain` need know only the directives of ISO C."""

    def number(letter: str, moment: Any, pad: str, width: int) -> str:
        value = int(
            time.mktime(moment) if letter == "s" else plain(f"%{_PADDED_WITH_SPACES.get(letter, letter)}", moment)
        )
        pad = pad or ("_" if letter in _PADDED_WITH_SPACES else "0")
        if pad != "-":
            width = max(width, _DIGITS[letter])
        return f"{value:0{width}}" if pad == "0" else str(value).rjust(width)

    def text(letter: str, moment: Any, flags: str) -> str:
        year = number("Y", moment, "", 0)
        layout = {"c": f"%a %b %e %H:%M:%S {year}", "F": f"{year}-%m-%d", "P": "%p"}.get(letter, f"%{letter}")
        written = plain(layout, moment)
        if letter == "P" or ("#" in flags and letter in "pZ"):
            return written.lower()
        return written.upper() if "^" in flags or ("#" in flags and letter in "aAbBh") else written

    def strftime(layout: str, /, *given: Any) -> str:
        plain("%d", *given)  # It checks the arguments.
        moment = given[0] if given else time.localtime()

        def expand(directive: re.Match[str]) -> str:
            flags, wanted, _, letter = directive.groups()
            pad, width = flags.replace("^", "").replace("#", "")[-1:], min(int(wanted[:9] or 0), _MOST_WIDTH)
            if letter in _DIGITS:
                return number(letter, moment, pad, width)
            written = text(letter, moment, flags) if letter in _TEXTS or letter == "P" else directive[0]
            return written.rjust(width, "0" if pad == "0" else " ")

        return _DIRECTIVE.sub(expand, layout)

    return strftime
