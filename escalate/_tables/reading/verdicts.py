"""One type for a whole column, and one way to read its numbers or dates, decided from its tally."""

import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from escalate._tables.errors import quoted
from escalate._tables.options import DateOrder
from escalate._tables.reading.dates import read_day
from escalate._tables.reading.forms import MEASURE, MISSING_IN_TEXT, TRUTHS, Kind
from escalate._tables.reading.numbers import MARKS, read_number
from escalate._tables.reading.tally import DATES, NUMBERS, Example, Tally

_RARE = 0.1  # Up to this share of a column, cells that disagree with the rest are slips.
_DATE_NAME = re.compile(r"(?i)(?<![a-z])(?:date|datum|fecha|day|due|at|on|created|timestamp)(?![a-z])")
_REGION = re.compile("[A-Z]{2}|EMEA|APAC|LATAM")  # Among these, NA is Namibia or North America.


@dataclass(frozen=True, slots=True)
class Verdict:
    kind: Kind
    mark: str = "."
    order: DateOrder = DateOrder.DMY
    blanks: frozenset[str] = frozenset()  # What else is a blank in a column of text.
    caution: str | None = None
    is_inferred: bool = False  # Neither the column nor an option gave the mark or the order.
    kept: frozenset[str] = frozenset()  # In lower case, the words that stay text in a column of another type.
    spellings: Mapping[bool, str] = field(default_factory=dict)  # How the column first writes true and false.


@dataclass(frozen=True, slots=True)
class Doubt:
    """Why a column can be read in two ways, and what settles it."""

    row: int
    problem: str
    fix: str


def family_of(tally: Tally) -> Kind:
    """What at least half of the cells are: FLOAT stands for all numbers and DATE for all dates."""
    filled = tally.filled
    if tally.of_kind(Kind.OTHER):
        return Kind.OTHER
    counts = {
        Kind.FLOAT: tally.count(lambda form: form.marks),
        Kind.DATE: 0 if tally.has_real_dates is False else tally.of_kind(*DATES),
        Kind.BOOLEAN: tally.of_kind(Kind.BOOLEAN),
    }
    family = max(counts, key=counts.__getitem__)
    if family is Kind.FLOAT and tally.of_kind(Kind.CODE) and not tally.count(lambda form: form.marks != form.whole):
        return Kind.TEXT
    if family is Kind.BOOLEAN and not tally.has_native_cells and not tally.truths & {"true", "false"}:
        # Yes, no and maybe are three answers; a lone F or N is a letter.
        is_lone_letter = tally.truths in ({"f"}, {"t"}, {"n"}, {"f", "n"})
        if is_lone_letter or filled - counts[family] > _RARE * filled:
            return Kind.TEXT
    return family if filled and 2 * counts[family] >= filled else Kind.TEXT


def shown_marks(tallies: Iterable[Tally]) -> set[str]:
    """The decimal marks for which these columns are evidence."""
    shown = set()
    for tally in tallies:
        if family_of(tally) is Kind.FLOAT:
            votes = _votes(tally)
            shown |= {mark for mark in MARKS if votes[mark] and votes[mark] == max(votes.values())}
    return shown


def shown_orders(tallies: Iterable[Tally]) -> set[DateOrder]:
    """The orders of day and month for which these columns are evidence."""
    return {orders[0] for tally in tallies if family_of(tally) is Kind.DATE and len(orders := _fitting(tally)) == 1}


def is_more_than_numbers(tally: Tally) -> bool:
    """Whether numbers alone would lose something: which of several units a cell has, or the digits of a code."""
    return len(_units(tally) - {""}) > 1 or any(form.is_like_code for form in tally.forms) or holds_parts(tally)


def holds_parts(tally: Tally) -> bool:
    """Whether some numbers are like 41E3, and no other has a fraction or an exponent."""
    others = tally.count(lambda form: form.marks != form.whole and not form.digits_before_e)
    return not others and any(form.digits_before_e for form in tally.forms)


def guessed_cell(tally: Tally, verdict: Verdict) -> Example | None:
    """A cell whose reading rests on more than the column shows."""
    if verdict.kind is Kind.BOOLEAN and tally.truths - {"true", "false"}:
        return tally.first(lambda form: form.kind is Kind.BOOLEAN)
    if verdict.kind in DATES and tally.ambiguous_date and verdict.is_inferred:
        return tally.ambiguous_date
    if verdict.kind in NUMBERS and verdict.is_inferred:
        doubtful = (each for form, each in tally.examples.items() if form.marks and form.is_ambiguous)
        if found := next((each for each in doubtful if verdict.mark == "," or "," in each.cell), None):
            return found
    is_typed = verdict.kind in (*NUMBERS, *DATES)
    guesses = [
        each
        for form, each in tally.examples.items()
        if form.is_guess and (form.kind in DATES) == (verdict.kind in DATES)
    ]
    return min(guesses, default=None) if is_typed else None


def judge_numbers(
    name: str, tally: Tally, mark: str | None, files_mark: Callable[[bool], str | None]
) -> Verdict | Doubt:
    """`files_mark` is asked when the column has no evidence, and is told whether Python would read it as it is."""
    fix = "give the decimal mark with --decimal-mark '.' or --decimal-mark ','"
    is_inferred = False
    if mark is None:
        votes = _votes(tally)
        is_inferred = not any(votes.values())
        if not is_inferred:
            mark = max(votes, key=votes.__getitem__)
            if votes["."] == votes[","]:
                point, comma = tally.first(lambda form: form.shows == "."), tally.first(lambda form: form.shows == ",")
                return _conflict(name, point, "a decimal point", comma, "a decimal comma", fix)
        elif tally.count(lambda form: form.marks and form.is_ambiguous):
            mark = files_mark(not tally.count(lambda form: form.is_ambiguous and "." in form.whole))
            if mark is None:
                row, cell = tally.first(lambda form: form.marks and form.is_ambiguous)
                readings = " or ".join(f"{float(n.plain):g}" for each in MARKS if (n := read_number(cell, each)))
                return Doubt(row, f"{quoted(cell)} in column {quoted(name)} could be {readings}", fix)
    chosen = mark or "."
    caution = _mixed_units(name, tally) or _codes_among_numbers(name, tally) or _serial_dates(name, tally)
    has_fractions = tally.count(lambda form: chosen in form.marks and chosen not in form.whole)
    return Verdict(Kind.FLOAT if has_fractions else Kind.INTEGER, mark=chosen, caution=caution, is_inferred=is_inferred)


def judge_dates(
    name: str, tally: Tally, order: DateOrder | None, files_order: Callable[[], DateOrder | None]
) -> Verdict | Doubt:
    days, naive, zoned = (tally.of_kind(kind) for kind in DATES)
    kind = Kind.ZONED_DATETIME if zoned > days + naive else Kind.DATETIME if naive else Kind.DATE
    if order is not None or not tally.unordered:
        return Verdict(kind, order=order or DateOrder.DMY)

    fix = "give the order with --dates dmy, --dates mdy or --dates ymd"
    fitting, example = _fitting(tally), tally.ambiguous_date
    if len(tally.order_examples) > 1 and tally.orders[fitting[0]] < (1 - _RARE) * tally.unordered:
        day_first, month_first = tally.order_examples[DateOrder.DMY], tally.order_examples[DateOrder.MDY]
        return _conflict(name, day_first, "the day first", month_first, "the month first", fix)
    if example is None:
        return Verdict(kind, order=fitting[0])
    order = fitting[0] if len(fitting) == 1 else files_order()
    if order is None and "." in example.cell:  # No country writes the month first with dots.
        order = DateOrder.DMY
    if order is None or order not in fitting:
        readings = " or ".join(dict.fromkeys(str(day) for each in DateOrder if (day := read_day(example.cell, each))))
        return Doubt(example.row, f"{quoted(example.cell)} in column {quoted(name)} could be {readings}", fix)
    caution = None
    if order is not DateOrder.YMD and tally.orders[DateOrder.YMD] == tally.orders[order]:
        reading = f"{quoted(example.cell)} in column {quoted(name)} is read as {read_day(example.cell, order)}"
        caution = f"{reading}; if the year comes first, give --dates ymd"
    return Verdict(kind, order=order, caution=caution, is_inferred=len(fitting) > 1)


def judge_booleans(name: str, tally: Tally) -> Verdict:
    if tally.truths <= {"true", "false"}:
        return Verdict(Kind.BOOLEAN, spellings=tally.spellings)
    caution = f"formulas see column {quoted(name)} as true or false; for its words, give {text_option(name)}"
    return Verdict(Kind.BOOLEAN, caution=caution, spellings=tally.spellings)


def judge_text(name: str, tally: Tally) -> Verdict:
    blanks, caution = MISSING_IN_TEXT, None
    numbers, texts = tally.of_kind(Kind.FLOAT), tally.of_kind(Kind.TEXT)
    if "NA" in tally.words and any(_REGION.fullmatch(word) for word in tally.words - {"NA"}):
        blanks -= {"NA"}
        caution = f"`NA` in column {quoted(name)} is read as a code like the others there, not as a blank"
    elif numbers > tally.of_kind(Kind.CODE) > 0:
        row, cell = tally.first(lambda form: form.kind is Kind.CODE)
        caution = f"column {quoted(name)} is text, because {quoted(cell)} in row {row} is a code"
    elif 2 * tally.forms[MEASURE] > texts:
        cell = tally.examples[MEASURE].cell
        caution = f"column {quoted(name)} is text, because cells such as {quoted(cell)} have more than a number"
    elif numbers > _RARE * tally.forms.total() and texts:
        row, cell = tally.first(lambda form: form.kind is Kind.TEXT)
        caution = f"column {quoted(name)} is text, numbers included, because most is like {quoted(cell)} in row {row}"
    elif len({TRUTHS[word] for word in tally.truths}) > 1 and 2 * tally.of_kind(Kind.BOOLEAN) > texts:
        caution = f"column {quoted(name)} has more than yes and no, so it is text: compare it with `==`"
    return Verdict(Kind.TEXT, blanks=blanks, caution=caution)


def text_option(name: str) -> str:
    return f"--text {shlex.quote(name)}"


def _votes(tally: Tally) -> dict[str, int]:
    return {mark: sum(count for form, count in tally.forms.items() if form.shows == mark) for mark in MARKS}


def _fitting(tally: Tally) -> list[DateOrder]:
    """The orders that most dates fit. A two-digit year seldom comes first, so that order must fit better to count."""
    most = max(tally.orders.values(), default=0)
    best = [order for order in DateOrder if most and tally.orders[order] == most]
    return [order for order in best if order is not DateOrder.YMD] or best


def _conflict(name: str, one: Example, has: str, other: Example, other_has: str, fix: str) -> Doubt:
    first = f"{quoted(one.cell)} in column {quoted(name)} has {has}"
    return Doubt(one.row, f"{first}, but {quoted(other.cell)} in row {other.row} has {other_has}", fix)


def _units(tally: Tally) -> set[str]:
    return {form.unit for form in tally.forms if form.marks}


def _mixed_units(name: str, tally: Tally) -> str | None:
    units = _units(tally)
    if len(units - {""}) > 1:
        return f"column {quoted(name)} mixes {' and '.join(sorted(units - {''}))}, and only the numbers are read"
    if units == {"", "%"}:
        row, cell = tally.first(lambda form: form.marks and not form.unit)
        return f"column {quoted(name)} has percentages, but {quoted(cell)} in row {row} has no % and is read as it is"
    return None


def _codes_among_numbers(name: str, tally: Tally) -> str | None:
    if not any(form.is_like_code for form in tally.forms) and not holds_parts(tally):
        return None
    row, cell = tally.first(lambda form: form.is_like_code or form.digits_before_e)
    reading = f"column {quoted(name)} is read as numbers, though {quoted(cell)} in row {row} may be a code"
    return f"{reading}: to keep its digits, give {text_option(name)}"


def _serial_dates(name: str, tally: Tally) -> str | None:
    cells = [example.cell for form, example in tally.examples.items() if form.marks]
    if _DATE_NAME.search(name) and all(re.fullmatch(r"[345]\d{4}(?:[.,]\d+)?", cell) for cell in cells):
        reading = f"column {quoted(name)} is read as numbers, though {quoted(cells[0])} may be a spreadsheet's date"
        return f"{reading}: format the column as dates, and save the file again"
    return None
