"""What a job says while it runs, kept for the page."""

import re
from collections.abc import Collection
from dataclasses import asdict
from itertools import count

from escalate._json.documents import Document
from escalate._tables.formulas.aggregates import LoneCall
from escalate._tables.job import Listener
from exprlang import Span

_NAME_CHARACTERS = 30


class Advice(Listener):
    def __init__(self) -> None:
        self.notes: list[str] = []
        self.warnings: list[LoneCall] = []

    def note(self, *lines: str) -> None:
        self.notes += lines

    def warn(self, warning: LoneCall) -> None:
        self.warnings.append(warning)


def warning_document(call: LoneCall, taken: Collection[str]) -> Document:
    """With a `remedy` where a total would mend it: that total, and the formula as it is with the total's name."""
    text, first = call.source.text, min(call.starts)
    span = Span._of(text, first, first + len(call.text))
    document = {"severity": "warning", "message": call.problem, "hint": call.hint, "span": asdict(span)}
    if call.kind != "total":
        return document
    name = _free_name(call.text, taken)
    for start in sorted(call.starts, reverse=True):
        text = text[:start] + name + text[start + len(call.text) :]
    hint = f"for the whole column, add the total `{call.formula}` and use its name here"
    total = {"kind": "total", "name": name, "formula": call.formula}
    return document | {"hint": hint, "remedy": {"total": total, "formula": text}}


def _free_name(call: str, taken: Collection[str]) -> str:
    """One that both syntaxes can write bare. With its underscore, it is no function and no cell."""
    words = re.findall("[a-z0-9]+", call.lower())
    stem = f"{words[0]}_{'_'.join(words[1:]) or 'all'}"[:_NAME_CHARACTERS]
    folded = {name.casefold() for name in taken}
    return next(name for n in count(1) if (name := stem if n == 1 else f"{stem}_{n}") not in folded)
