"""Fits a column's reading to what formulas do with it, so that no result is wrong for its types alone."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal

from escalate._tables.definitions import BadFormula
from escalate._tables.errors import quoted
from escalate._tables.options import DateOrder
from escalate._tables.reading.dates import read_date
from escalate._tables.reading.forms import MISSING, SHEET_ERRORS, TRUTHS, Kind, form_of_text
from escalate._tables.reading.tally import DATES, NUMBERS, Tally
from escalate._tables.reading.verdicts import Verdict, holds_parts, judge_text, text_option
from exprlang import InvalidFormula
from exprlang._bridge.analysis import Manner, Purpose, Use
from exprlang._bridge.quoting import PYTHON, SHEET


def fitted(name: str, verdict: Verdict, tally: Tally, uses: Sequence[Use]) -> Verdict:
    """Raises `BadFormula` where no reading of the column suits the formulas."""
    uses = [_as_meant(use) for use in uses]
    texts = [(use.literal, use) for use in uses if isinstance(use.literal, str)]
    purposes = {use.purpose for use in uses}
    if verdict.kind in NUMBERS and _are_parts(tally, uses):
        verdict = replace(judge_text(name, tally), caution=None)
    cautions = [verdict.caution]
    if verdict.kind is Kind.BOOLEAN and (words := [use for text, use in texts if _is_word(text, use, tally)]):
        _require_words(name, tally, words[0], [use for use in uses if isinstance(use.literal, bool)])
        verdict, cautions = replace(judge_text(name, tally), caution=None), []
    for use in uses:
        if use.manner is Manner.PYTHON and isinstance(use.literal, date):
            _require_same_moments(name, verdict.kind, use)
    for text, use in texts:
        if use.manner in (Manner.PYTHON, Manner.SHEET):
            _require_comparable(name, verdict.kind, text, use)

    compared = {text.lower() for text, _ in texts if text}
    marks = {word for word in tally.words if word.lower() in compared}
    if verdict.kind is Kind.TEXT:
        verdict = replace(verdict, blanks=verdict.blanks - marks)
        cautions.append(_compared_with_number(name, tally, uses))
    elif verdict.kind is not Kind.OTHER:
        verdict = replace(verdict, kept=frozenset(text for text in compared if _is_no_value(text)))
        if marks := {word for word in marks if word in MISSING}:
            kept = f"{quoted(min(marks))} in column {quoted(name)} stays text"
            cautions.append(f"{kept} and is no blank, because a formula compares the column with it")
    takes_zero = any(use.purpose in (Purpose.NUMBER, Purpose.ORDERED) and not use.is_guarded for use in uses)
    if takes_zero and verdict.kind not in (Kind.TEXT, Kind.OTHER) and not marks:
        cautions.append(_taken_for_zero(name, tally))
    if Purpose.AGGREGATED in purposes and verdict.kind is Kind.TEXT and not any(cautions):
        cautions.append(_passed_over(name, tally))
    is_python_blank = any(not text and use.manner is Manner.PYTHON for text, use in texts)
    if is_python_blank and verdict.kind is not Kind.OTHER and tally.of_kind(Kind.BLANK):
        cautions.append(f'an empty cell in column {quoted(name)} is None, which never equals "": test with `is None`')
    return replace(verdict, caution="; ".join(filter(None, cautions)) or None)


def _are_parts(tally: Tally, uses: Sequence[Use]) -> bool:
    """Whether cells such as 41E3 are codes. Nobody writes a number so, but 1e5 may well be one."""
    if not holds_parts(tally) or all(form.digits_before_e < 2 for form in tally.forms):
        return False
    numeric = (Purpose.NUMBER, Purpose.ORDERED, Purpose.AGGREGATED, Purpose.ARITHMETIC)
    if any(use.purpose in numeric or type(use.literal) in (int, float, Decimal) for use in uses):
        return False
    return bool(tally.of_kind(Kind.TEXT)) or any(use.is_as_text for use in uses)


def _taken_for_zero(name: str, tally: Tally) -> str | None:
    if not (count := tally.of_kind(Kind.MISSING)):
        return None
    row, cell = tally.first(lambda form: form.kind is Kind.MISSING)
    cells = f"{count:,} cells of column {quoted(name)}, the first" if count > 1 else f"1 cell of column {quoted(name)},"
    return (
        f"{cells} {quoted(cell)} in row {row}, {'are' if count > 1 else 'is'} blank, which arithmetic and orderings in "
        "spreadsheet syntax take for 0; test with ISBLANK, in the formula or in --where"
    )


def _passed_over(name: str, tally: Tally) -> str | None:
    if not tally.of_kind(Kind.TEXT, Kind.CODE):
        return None
    row, cell = tally.first(lambda form: form.kind in (Kind.TEXT, Kind.CODE))
    return f"column {quoted(name)} is text, such as {quoted(cell)} in row {row}, which SUM and its like pass over"


def _as_meant(use: Use) -> Use:
    if use.manner is not Manner.CRITERION or not isinstance(use.literal, str):
        return use
    text = use.literal.lstrip("<>=")
    return use._replace(literal={"true": True, "false": False}.get(text.lower(), text))


def _is_word(text: str, use: Use, tally: Tally) -> bool:
    word = text.strip().lower()
    if use.manner is not Manner.AS_TEXT:
        return word in TRUTHS or (use.manner is Manner.CRITERION and "*" in text)
    if text in ("True", "False"):  # What Python makes of a truth.
        return not {"True", "False"}.isdisjoint(tally.spellings.values())
    if word and word in "true false":  # It may be meant for a truth that is made text, unless the cells say the same.
        return any(each in "true false" or word in each for each in tally.truths)
    return word in TRUTHS or (bool(word) and any(word in each for each in tally.truths))


def _is_no_value(text: str) -> bool:
    return form_of_text(text).kind in (Kind.TEXT, Kind.MISSING) and text.upper() not in SHEET_ERRORS


def _require_words(name: str, tally: Tally, word: Use, tests: Sequence[Use]) -> None:
    column, text = quoted(name), f'"{word.literal}"'
    if tally.has_native_cells:
        problem = f"column {column} holds true and false, which never equal the text {text}"
        raise _mistake(word, problem, "use the column itself as the condition")
    if tests:
        problem = f"column {column} is used as true or false, but {word.source.label} compares it with the text {text}"
        raise _mistake(tests[0], problem, "use it in one way throughout: compare it with text everywhere, or nowhere")


def _require_comparable(name: str, kind: Kind, text: str, use: Use) -> None:
    form, is_sheet = form_of_text(text), use.manner is Manner.SHEET
    if kind in NUMBERS and form.marks:
        holds, fix = "numbers", "write the number without quotes"
    elif kind in DATES and any(map(str.isdigit, text)) and not (is_sheet and form.kind in DATES and form.is_plain):
        day = (form.is_plain and read_date(text, DateOrder.YMD)) or date(2026, 1, 31)
        maker = (SHEET if is_sheet else PYTHON).word(date.__name__)
        holds, fix = "dates", f"write a date as {maker}({day.year}, {day.month}, {day.day})"
    else:
        return
    problem = f"column {quoted(name)} holds {holds}, which cannot be compared with the text {quoted(text)}"
    raise _mistake(use, problem, f"{fix}, or read the column as text with {text_option(name)}")


def _require_same_moments(name: str, kind: Kind, use: Use) -> None:
    if kind in DATES and (kind is Kind.DATE) == isinstance(use.literal, datetime):
        holds, other = ("dates", "a datetime") if kind is Kind.DATE else ("dates with times of day", "a date")
        problem = f"column {quoted(name)} holds {holds}, which cannot be compared with {other}"
        raise _mistake(use, problem, "take the datetime's day: date(x)")


def _compared_with_number(name: str, tally: Tally, uses: Sequence[Use]) -> str | None:
    for use in uses if tally.of_kind(Kind.CODE, Kind.FLOAT) else ():
        if type(use.literal) in (int, float, Decimal) and use.manner in (Manner.PYTHON, Manner.SHEET):
            return f'column {quoted(name)} is text, so it never equals the number {use.literal}: write "{use.literal}"'
    return None


def _mistake(use: Use, problem: str, hint: str) -> BadFormula:
    return BadFormula(use.source.place, InvalidFormula(problem, code="type-mismatch", hint=hint))
