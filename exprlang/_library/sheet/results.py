"""How the type of a result follows from the arguments, for the functions whose annotation cannot say it.

A rule gets one cell's type where its function works item by item. An argument that is left out has no value.
"""

from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from itertools import product
from types import NoneType

from exprlang._core.types import ANY, INT, NEVER, NONE, SEQUENCES, STR, Type, list_of, of_kinds, union
from exprlang._library.sheet.coercion import MOMENTS, NUMERIC

DATES = frozenset({date, datetime})
_WHOLE = frozenset({int, bool, NoneType})


class Serial:
    """Among a rule's kinds, the number that stands for a day which the calendar lacks, such as one after 9999."""


def single(given: Type) -> Type:
    return given.only(given.kinds - SEQUENCES)


def items(given: Type) -> Type:
    return given.item or ANY if given.kinds & SEQUENCES else NEVER


def cells(given: Type) -> Type:
    """Of a value that is taken as a range. The short rows of a table are filled up with blanks."""
    rows = items(given)
    return union([single(given), single(rows), *([items(rows), NONE] if rows.kinds & SEQUENCES else [])])


def innermost(given: Type) -> Type:
    while not given.is_vague and given.kinds & SEQUENCES:
        given = union([single(given), items(given)])
    return ANY if given.is_vague else given


def is_line(given: Type) -> bool:
    return not items(given).kinds & SEQUENCES


def is_flat(given: Type) -> bool:
    return tuple not in given.kinds and is_line(given)


def line(cell: Type) -> Type:
    """A flat list or a row of such cells."""
    return Type(SEQUENCES, cell)


def grid(cell: Type, *, flat: bool) -> Type:
    """A list of such cells, or else a row or a table of them."""
    return list_of(cell) if flat else Type(SEQUENCES, union([cell, list_of(cell)]))


def _always(*kinds: type) -> Callable[..., Type]:
    return lambda *_: of_kinds(*kinds)


nothing, text, a_number, a_day = _always(), _always(str), _always(int, float), _always(date, Serial)


def exported(value: Type) -> Type:
    if value.is_vague:
        return ANY
    lists = [list_of(exported(items(value)))] if value.kinds & SEQUENCES else []
    return union([single(value), *lists, INT if float in value.kinds else NEVER])


def a_range(unchanged: frozenset[type], value: Type) -> Type:
    """Any value may be a fault, which becomes a range too."""
    return union([value.only(unchanged), list_of(value.only(value.kinds - unchanged))])


def _shifted(left: type, right: type) -> set[type]:
    if left not in DATES or right in DATES:
        return {Decimal if Decimal in (left, right) and MOMENTS.isdisjoint((left, right)) else float}
    return {left, Serial} if right in _WHOLE else {left, datetime, float} | ({int} if left is date else set())


def a_difference(left: Type, right: Type) -> Type:
    return of_kinds(*(kind for pair in product(left.kinds, right.kinds) for kind in _shifted(*pair)))


def a_sum(left: Type, right: Type) -> Type:
    pairs = (pair[::-1] if pair[1] in DATES else pair for pair in product(left.kinds, right.kinds))
    return of_kinds(*(kind for pair in pairs for kind in _shifted(*pair)))


def a_number_or_zero(value: Type) -> Type:
    return of_kinds(float, *value.kinds & {Decimal})


def a_number_among(*ranges: Type) -> Type:
    """What is typed in is converted."""
    converts = any(single(each).kinds - NUMERIC for each in ranges)
    return of_kinds(*union(map(cells, ranges)).kinds & NUMERIC, *[float] * converts)


def a_ranked_number(numbers: Type, place: Type) -> Type:
    return a_number_among(numbers)


def an_extreme(*ranges: Type) -> Type:
    """Of no numbers, it is 0."""
    has_one = any(each.kinds.isdisjoint(SEQUENCES) for each in ranges)
    return union([a_number_among(*ranges), NEVER if has_one else INT])


def an_extreme_where(numbers: Type, *_: Type) -> Type:
    return of_kinds(int, *cells(numbers).kinds & NUMERIC)


def the_cells(table: Type, *_: Type) -> Type:
    return line(cells(table)) if tuple in table.kinds and is_line(table) else grid(cells(table), flat=is_flat(table))


def the_kept_cells(table: Type, include: Type, if_empty: Type = NEVER) -> Type:
    return union([the_cells(table), if_empty])


def a_part(table: Type, *positions: Type) -> Type:
    """Position 0 stands for a whole row or column."""
    are_places = all(each.kinds == {int} and 0 not in (each.choices or [0]) for each in positions)
    is_cell = are_places and (len(positions) > 1 or not items(table).kinds & SEQUENCES)
    return cells(table) if is_cell else union([cells(table), the_cells(table)])


def a_match(value: Type, keys: Type, results: Type, if_not_found: Type = NEVER, *_: Type, paired: bool = False) -> Type:
    """A single key stands for all of the results, unless they are known to be `paired` with the keys."""
    is_cell = paired and not items(results).kinds & SEQUENCES
    return union([cells(results), if_not_found, NEVER if is_cell else the_cells(results)])


def a_member(record: Type, key: Type, if_not_found: Type = NEVER) -> Type:
    return union([record.values if dict in record.kinds else NEVER, if_not_found])


def a_looked_up_cell(value: Type, *ranges: Type, paired: bool = False) -> Type:
    return cells(ranges[-1])


def text_or_fallback(*arguments: Type) -> Type:
    return union([STR, *(each.without_none() for each in arguments[5:])])


def pieces(text: Type, by_column: Type, by_row: Type = NEVER, *options: Type) -> Type:
    return list_of(union([STR, list_of(union([STR, *options[2:]]))]) if by_row.kinds else STR)


def an_extract(text: Type, pattern: Type, mode: Type = NEVER, *_: Type) -> Type:
    return STR if not mode.kinds or mode.constant == 0 else union([STR, list_of(STR)])
