"""Compiles the formulas of a table: its inputs, and those in its cells."""

import re
from contextlib import suppress

from exprlang._api.environment import Evaluator
from exprlang._api.formula import Formula
from exprlang._core.errors import FormulaError
from exprlang._core.errors.quoting import quoted, shorten
from exprlang._sets.decisions.cells import Cells, OnMistake

_WORDS = re.compile(r"\w++(?: \w++)++")


class Formulas:
    def __init__(self, cells: Cells, evaluator: Evaluator, on_mistake: OnMistake) -> None:
        self.inputs: list[Formula] = []
        self.by_text: dict[str, Formula] = {}
        self.placed: list[tuple[Formula, int | None, int]] = []
        """Each with its row and its column."""
        for column, heading in enumerate(cells.definition.inputs):
            try:
                self.inputs.append(_input(heading, evaluator))
                self.placed.append((self.inputs[-1], None, column))
            except FormulaError as error:
                on_mistake(error, None, column)
                self.inputs.append(evaluator.compile("=NA()"))
        for (text, column), row in cells.computed.items():
            try:
                if text not in self.by_text:
                    self.by_text[text] = _in_either_syntax(text, evaluator)
                self.placed.append((self.by_text[text], row, column))
            except FormulaError as error:
                on_mistake(with_hint_at_quotes(error, text), row, column)
        self.all = list(dict.fromkeys(formula for formula, _, _ in self.placed))


def with_hint_at_quotes(error: FormulaError, text: str) -> FormulaError:
    """After a comparison a word is a field, though alone it is text."""
    if (text.isidentifier() or _WORDS.fullmatch(text)) and error.code in ("unknown-field", "missing-field", "syntax"):
        error.hint = "; ".join(filter(None, (error.hint, f"for the text, write {quoted(shorten(text))}")))
    return error


def _input(heading: str, evaluator: Evaluator) -> Formula:
    """Words that are no formula, such as `Order Total`, are a field's name."""
    try:
        return evaluator.compile(heading)
    except FormulaError as error:
        if error.code != "syntax" or not _WORDS.fullmatch(heading.strip()):
            raise
    return evaluator.compile(f"={{{heading.strip()}}}")


def _in_either_syntax(text: str, evaluator: Evaluator) -> Formula:
    """A cell has no other way to choose: `=` starts every output's formula, and `> =TODAY()` would read badly."""
    other = text[1:].lstrip() if text[0] == "=" else f"={text}"
    try:
        formula = evaluator.compile(text)
    except FormulaError as error:
        if other and other[0] != text[0]:
            with suppress(FormulaError):
                return evaluator.compile(other)
        raise error from None
    if formula.tier != "fast":
        with suppress(FormulaError):
            return evaluator.compile(other)
    return formula
