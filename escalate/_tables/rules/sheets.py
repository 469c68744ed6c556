"""Reads a decision table from CSV or xlsx, where the header marks its columns as `in: age` and `out: discount`.

The readers' guesses at headers, units and totals are not used, since any row may be a rule.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from escalate._tables.errors import TableError, quoted
from escalate._tables.options import Format, ReadOptions, format_of
from escalate._tables.reading.grid import Grid
from escalate._tables.reading.margins import Numbered, extent, filled, is_blank, is_remark
from escalate._tables.reading.opening import open_source
from escalate._tables.reading.table import column_name
from escalate._tables.reading.workbook import Workbook
from escalate._tables.rules.sources import SheetPlaces, TableSource
from escalate._tables.rules.spelling import Spelling
from exprlang._bridge.decisions import POLICIES, define, most_rows, too_large

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls")

_TITLE_ROWS = 100
_MOST_SHEETS = 20
_MARK = re.compile(r"(in|out)(?:put)?\s*:\s*(.*)", re.IGNORECASE | re.DOTALL)
_POLICY = re.compile(rf"(?:hit )?policy(?:\s*[:=]\s*| (?=(?:{'|'.join(POLICIES)})$))(.+)", re.IGNORECASE)
_UNSPLIT = re.compile(r'([;,\t|])\s*"?out(?:put)?\s*:', re.IGNORECASE)
_SLIP = re.compile(
    r"(?:i|inn|ni|im|inp|ou|ot|uot|otu|oout|outt|inputs|outputs)\s*:.*\S|(?:in|out)\s*[;=].*", re.IGNORECASE
)
_MAY_HEAD = re.compile(r"out(?:put)?\s*:|policy", re.IGNORECASE).search
_HEADER_HINT = "head each column that it tests like `in: age`, and each that it gives like `out: discount`"


def read_table(path: Path, options: ReadOptions, given: Mapping[str, Any]) -> TableSource:
    """`given` has what a rules file says of it, as arguments of `define`."""
    with ExitStack() as stack:
        grid, titles, (header_row, header) = _find(
            path, replace(options, most_rows=most_rows(1) + 2 * _TITLE_ROWS), stack
        )
        headings = _Headings(grid, header_row, header)
        rows = _rules(grid, headings, header_row, header, options.skip_footer or 0)
        notes = [*(note for topic, note in grid.notes.items() if topic in ("encoding", "swallowed", "short", "remark"))]
        notes += headings.notes
        if isinstance(grid, Workbook) and len(grid.titles) > 1 and options.sheet is None:
            notes.append(f"the rules are those of sheet {quoted(grid.title)}")
    numbers, count = [number for number, _ in rows], len(headings.inputs)
    names = [*headings.inputs, *headings.outputs]

    def place(row: int, column: int) -> str:
        return f"{path}, row {numbers[row]}, column {quoted(names[column])}"

    spelling = Spelling([[row[at] for _, row in rows] for at in headings.places], count, options, grid.delimiter)
    cells = list(zip(*spelling.rewritten(place), strict=True))
    named = None if headings.rule is None else [_name(row[headings.rule]) for _, row in rows]
    stated = {"policy": found[1]} if (found := next(_policy_in([*titles, (header_row, header)]), None)) else {}
    if stated and given.get("policy", stated["policy"]) != stated["policy"]:
        problem = f"{path} has the policy {quoted(stated['policy'])}, but the rules file gives it another"
        raise TableError(problem, "state it in one place")
    try:
        arguments = {"names": named, **stated, **given}
        definition = define(inputs=headings.inputs, outputs=headings.outputs, rows=cells, numbers=numbers, **arguments)
    except (TypeError, ValueError) as error:
        hint = (
            "name the table in a rules file, under [[steps]], and give them there"
            if "needs prio" in str(error)
            else None
        )
        raise TableError(f"{path}: {error}", hint) from None
    places = SheetPlaces(path, header_row, [at + 1 for at in headings.places])
    told = [*(f"{path}: {each}" for each in notes), *(note() for note in spelling.notes.values())]
    return TableSource(definition, partial(str, path), places, told)


def _policy_in(rows: Sequence[Numbered]) -> Iterator[tuple[int, str]]:
    """With its row. The name may stand in the cell after `policy`."""
    for number, row in rows:
        texts = [*map(_text, filled(row)), ""]
        for text, following in pairwise(texts):
            if found := _POLICY.fullmatch(text):
                yield number, found[1].lower()
            elif re.fullmatch(r"(?i)(hit )?policy\s*[:=]?", text) and following.lower() in POLICIES:
                yield number, following.lower()


def is_table(path: Path) -> bool:
    return format_of(path) in (Format.CSV, Format.TSV, Format.XLSX, Format.PARQUET) or path.suffix.lower() in SUFFIXES


def _find(path: Path, options: ReadOptions, stack: ExitStack) -> tuple[Grid, list[Numbered], Numbered]:
    """The first sheet that has a header, with the rows above that."""
    grid, _ = stack.enter_context(open_source(path, options))
    if not isinstance(grid, Grid):
        raise TableError(
            f"{path} is {'Parquet' if grid.format is Format.PARQUET else 'JSON'}, and no decision table",
            "save the table as CSV or xlsx",
        )
    others = grid.titles[:_MOST_SHEETS] if isinstance(grid, Workbook) and options.sheet is None else []
    for title in (None, *others):
        if title is not None:
            try:
                grid, _ = stack.enter_context(open_source(path, replace(options, sheet=title)))
            except TableError:  # It is empty.
                continue
        assert isinstance(grid, Grid)
        above: list[Numbered] = []
        for number, row in islice(_numbered(grid, (options.header_row or 1) - 1), _TITLE_ROWS):
            marks = [(found, text) for text in map(_text, row) if (found := _MARK.fullmatch(text))]
            unsplit = next(filter(None, (_UNSPLIT.search(_text(cell)) for cell in row)), None)
            if unsplit and grid.delimiter and options.delimiter is None:  # Rules are too irregular to go by.
                return _find(path, replace(options, delimiter=unsplit[1]), stack)
            if any(found[1].lower() == "out" for found, _ in marks) and (
                len(marks) > 1 or len(filled(row)) > 1 or not above
            ):
                return grid, above, (number, _spread(grid, number, row))
            above.append((number, row))
    hint = f"{_HEADER_HINT}; the table of data comes after the rules"
    raise TableError(f"{path} has no column marked `out:`, so it is no decision table", hint)


def _spread(grid: Grid, number: int, header: list[Any]) -> list[Any]:
    """A heading that is merged over several columns, as over a lower and an upper bound, heads each."""
    for _, first, last in grid.merged(number, number):
        if first < len(header) and _MARK.fullmatch(_text(header[first])):
            header[first : last + 1] = [header[first]] * (last + 1 - first)
    return header


class _Headings:
    def __init__(self, grid: Grid, number: int, header: Sequence[Any]) -> None:
        marked: dict[str, list[tuple[int, str]]] = {"in": [], "out": []}
        self.rule: int | None = None
        self.notes: list[str] = []
        for at, text in enumerate(map(_text, header)):
            if (found := _MARK.fullmatch(text)) and found[2]:
                marked[found[1].lower()].append((at, found[2]))
            elif found or _SLIP.fullmatch(text):
                raise grid.error(number, f"the heading {quoted(text)} is not quite a mark and a name", _HEADER_HINT)
            elif text.lower() == "rule" and self.rule is None:
                self.rule = at
            elif re.match(r"(?i)(in|out)(put)? \S", text):
                self.notes.append(f"column {quoted(text)} is read as remarks, as its heading has no colon")
        self.inputs, self.outputs = ([name for _, name in marked[mark]] for mark in ("in", "out"))
        self.places = [at for at, _ in (*marked["in"], *marked["out"])]


def _rules(grid: Grid, headings: _Headings, header_row: int, header: list[Any], footer: int) -> list[Numbered]:
    most, width, last = most_rows(len(headings.places)), len(header), max(headings.places)
    rows = list(islice(_numbered(grid, header_row), most + footer + 1))
    if len(rows := rows[: len(rows) - footer]) > most:
        raise TableError(f"{grid.name} is too large: {too_large().message}", too_large().hint)
    if isinstance(grid, Workbook):
        rows = _unmerged(grid, [(number, (row + [None] * width)[:width]) for number, row in rows], headings.places)
    else:
        _require_aligned(grid, rows, width)
    kept: list[Numbered] = []
    for place, (number, row) in enumerate(rows):
        if any(map(_MAY_HEAD, (cell for cell in row if type(cell) is str))):
            if list(map(_text, row[:width])) == list(map(_text, header)):
                continue
            _require_no_heading(grid, number, row, headings)
        is_set_apart = place > 0 and number > rows[place - 1][0] + 1
        if len(headings.places) > 1 and is_remark(row, is_set_apart=is_set_apart):
            grid.notes.setdefault("remark", f"row {number}, {quoted(str(row[0]))}, is read as a remark")
            continue
        if len(row) <= last:
            grid.notes.setdefault("short", f"row {number} has {len(row)} of {width} cells; the rest are read as empty")
        row = row + [""] * (width - len(row))
        if not all(is_blank(row[at]) for at in headings.places):
            kept.append((number, row))
    if not kept:
        raise TableError(f"{grid.name} has no rules under its header", "add a row for each rule")
    return kept


def _require_no_heading(grid: Grid, number: int, row: list[Any], headings: _Headings) -> None:
    marks = [found[1].lower() for cell in row if (found := _MARK.fullmatch(_text(cell)))]
    if "out" in marks and len(marks) >= min(2, len(filled(row))):
        raise grid.error(number, "another table starts here", "give each table a sheet or a file of its own")
    is_rule = sum(not is_blank(row[at]) for at in headings.places if at < len(row)) > 1
    if not is_rule and any(name in POLICIES for _, name in _policy_in([(number, row)])):
        raise grid.error(number, "the policy stands below the header", "move it into the header, or above it")


def _require_aligned(grid: Grid, rows: Sequence[Numbered], width: int) -> None:
    """A comma without quotes moves the cells after it, even where the last of them is empty."""
    is_even = len({len(row) for _, row in rows}) == 1
    for number, row in rows:
        if len(row) > width and (extent(row) > width or not is_even):
            hint = f'put double quotes around a cell that holds a {quoted(grid.delimiter or ",")}, as in "Gold, Silver"'
            raise grid.error(number, f"the header has {width} cells, but this row has {len(row)}", hint)


def _unmerged(book: Workbook, rows: list[Numbered], places: Sequence[int]) -> list[Numbered]:
    """A merged cell counts in each row and column that it covers. One that is alone in its row is a caption."""
    numbers, captions, room = [number for number, _ in rows], set(), 2 * len(rows) * len(rows[0][1] if rows else ())
    by_number = dict(rows)
    for (number, at), formula in book.unresolved.items():
        if at < len(by_number.get(number, ())):
            by_number[number][at] = formula
    for down, across in book.merges():
        if (top := by_number.get(down[0])) is None or across[0] >= len(top):
            continue
        if (
            len(down) == 1
            and len(filled(top)) == 1
            and not is_blank(top[across[0]])
            and sum(at in across for at in places) > 1
        ):
            captions.add(down[0])
        covered, columns = (
            rows[bisect_left(numbers, down[0]) : bisect_left(numbers, down.stop)],
            range(across[0], min(across.stop, len(top))),
        )
        if (room := room - len(covered) * len(columns)) < 0:
            raise TableError(f"{book.name} has merged cells that overlap", "save it again as xlsx")
        for _, row in covered:
            row[columns.start : columns.stop] = [top[across[0]]] * len(columns)
    return [(number, row) for number, row in rows if number not in captions]


def _numbered(grid: Grid, after: int) -> Iterator[Numbered]:
    rows = (each for numbers, rows, _ in grid.chunks() for each in zip(numbers, rows, strict=True))
    return ((number, row) for number, row in rows if number > after and not all(map(is_blank, row)))


def _text(cell: object) -> str:
    return "" if cell is None else column_name(str(cell))


def _name(cell: object) -> str | None:
    return _text(cell) or None
