"""Tells a table from what stands around it: titles above, totals and remarks below."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from escalate._tables.reading.forms import Kind, form_of

Numbered = tuple[int, list[Any]]

_TITLE_ROWS = 50
_WORDS = (Kind.TEXT, Kind.BOOLEAN, Kind.MISSING)
_TOTAL = re.compile(
    r"(?:(?:grand|sub|overall)[- ]?)?totals?(?: \(.*\)| général| general| amount| sum)?|sum|summe|gesamt\w*|insgesamt"
    r"|zwischensumme|totale|totaal|totalt|summa|suma|somme|итого|合計|合计|总计|総計|합계",
    re.IGNORECASE,
)
_BELOW_TOTAL = re.compile(r"(?:average|avg|mean|median|count|min|minimum|max|maximum|vat|tax)\b", re.IGNORECASE)
_UNIT = re.compile(r"[(\[].{1,20}[)\]]|[^\s#]{1,6}")
_REMARK = re.compile(
    r"```|[#*©] |\(?\d+ (?:rows?|records?)\b|(?:sources?|notes?|quelle):|(?:generated|exported|printed|end of) ", re.I
)


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def filled(row: Sequence[Any]) -> list[Any]:
    return [cell for cell in row if not is_blank(cell)]


def extent(row: Sequence[Any]) -> int:
    """The row's length without the blanks at its end."""
    return next((at for at in range(len(row), 0, -1) if not is_blank(row[at - 1])), 0)


def indent(rows: Iterable[Sequence[Any]]) -> int:
    """How many columns at the left are blank in all of these rows, none of which is empty."""
    return min((next(at for at, cell in enumerate(row) if not is_blank(cell)) for row in rows), default=0)


def names_columns(row: Sequence[Any]) -> bool:
    """Whether it is all words, or words and then a run of years or dates."""
    cells = filled(row)
    values = [cell for cell in cells if form_of(cell).kind not in _WORDS]
    if not values:
        return bool(cells)
    are_periods = all(re.fullmatch(r"(19|20)\d\d", str(v).strip()) or form_of(v).kind is Kind.DATE for v in values)
    return are_periods and len(set(values)) == len(values) > 1 and cells[-len(values) :] == values


def find_header(rows: Sequence[Numbered]) -> int:
    """The header's place among a file's first rows that are not empty."""
    extents = Counter(extent(row) for _, row in rows[len(rows) // 2 :])
    width = max(extents, key=lambda each: (extents[each] * (2 if each > 1 else 1), each))
    for at, (_, row) in enumerate(rows[:_TITLE_ROWS]):
        if not _is_title(rows, at, width):
            is_set_apart = at > 0 and (_follows_gap(rows, at) or extent(rows[at - 1][1]) == 1)
            starts_with_name = len(filled(row)) >= width > 2 and names_columns(row[:1])
            return at if names_columns(row) or (is_set_apart and starts_with_name) else 0
    return 0


def joined_names(rows: Sequence[Numbered], merged: Sequence[tuple[int, int, int]]) -> list[str]:
    """The names of a header of several rows. A group's name covers its merged cell, or else the blanks to its right."""
    width = max(len(row) for _, row in rows)
    lines = {
        number: ["" if is_blank(cell) else str(cell).strip() for cell in row] + [""] * (width - len(row))
        for number, row in rows
    }
    for number, start, end in merged:
        for at in range(start + 1, min(end + 1, width)) if number in lines and start >= 0 else ():
            lines[number][at] = lines[number][start]
    *groups, lowest = levels = list(lines.values())
    for level, line in enumerate(() if merged else groups):
        for at in range(1, width):
            is_same_group = all(above[at] == above[at - 1] for above in groups[:level])
            if not line[at] and lowest[at] and lowest[at - 1] and is_same_group:
                line[at] = line[at - 1]
    return [" ".join(dict.fromkeys(filter(None, column))) for column in zip(*levels, strict=True)]


def gives_units(rows: Sequence[Sequence[Any]]) -> bool:
    """Whether the first row under a header has short words above numbers, and little else."""
    if len(rows) < 3:
        return False
    above_numbers = 0
    for at, cell in enumerate(rows[0]):
        if is_blank(cell) or form_of(cell).kind is Kind.MISSING:
            continue
        below = [form_of(row[at]) for row in rows[1:10] if at < len(row)]
        has_numbers = any(form.marks for form in below) and not any(form.kind is Kind.TEXT for form in below)
        if form_of(cell).kind is not Kind.TEXT or not _UNIT.fullmatch(cell.strip()):
            return False
        if not has_numbers and cell.strip()[0] not in "([":
            return False
        above_numbers += has_numbers
    return above_numbers > 1 or (above_numbers == 1 and is_blank(rows[0][0]))


def is_total(row: Sequence[Any]) -> bool:
    """Whether it is a label such as Total, and otherwise only numbers."""
    words = [cell for cell in filled(row) if not form_of(cell).marks and form_of(cell).kind is not Kind.MISSING]
    words = [word for word in words if not str(word).startswith("=")]
    return len(words) == 1 and len(filled(row)) > 1 and bool(_TOTAL.fullmatch(str(words[0]).strip(" :*")))


def may_be_footer(row: Sequence[Any]) -> bool:
    cells = filled(row)
    return extent(row) <= 1 or is_total(row) or bool(_BELOW_TOTAL.match(str(cells[0]).strip()))


def is_remark(row: Sequence[Any], *, is_set_apart: bool) -> bool:
    if extent(row) != 1 or form_of(row[0]).kind is not Kind.TEXT:
        return False
    return (is_set_apart and " " in row[0].strip()) or bool(_REMARK.match(row[0].strip()))


def _is_title(rows: Sequence[Numbered], at: int, width: int) -> bool:
    row, later = rows[at][1], range(at + 1, min(len(rows), _TITLE_ROWS))
    cells = filled(row)
    if not later or not cells:
        return False
    first, following = str(cells[0]).strip(), rows[at + 1][1]
    if len(cells) > 1 and form_of(cells[0]).marks:
        return False
    if first.startswith("```"):
        return True
    if width == 1:
        has_values = len(later) > 1 and not names_columns(rows[at + 2][1])
        return len(cells) == 1 and has_values and _follows_gap(rows, at + 1) and names_columns(following)
    if len(cells) == 1:
        return width > 2 or not is_blank(row[0]) or extent(following) > 2  # `,a` heads an index and one column.
    if extent(row) < width and any(_follows_gap(rows, n) and names_columns(rows[n][1]) for n in later):
        return True
    if len(cells) == 2 and (width > 2 or first.endswith(":") or not names_columns(row)) and extent(row) <= width:
        is_detail = extent(row) < width or width == 2  # Such as `Exported:,2026-01-05`.
        if is_detail and any(names_columns(rows[n][1]) and extent(rows[n][1]) >= width for n in later):
            return True
    # A comment, or a row that names groups of columns.
    is_sparse = len(cells) < len(filled(following)) and len(cells) < width - 1 + (not is_blank(row[0]))
    is_above_values = len(later) > 1 and not names_columns(rows[at + 2][1])
    return (is_sparse or first.startswith("# ")) and names_columns(following) and is_above_values


def _follows_gap(rows: Sequence[Numbered], at: int) -> bool:
    return at > 0 and rows[at][0] > rows[at - 1][0] + 1
