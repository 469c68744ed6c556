"""Reads the keys of a join alike. One `00123` makes a column text, and its `1001` must still match the other's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from escalate._tables.errors import quoted
from escalate._tables.reading import Table
from escalate._tables.reading.forms import Kind
from escalate._tables.reading.tally import NUMBERS, Tally
from exprlang._bridge.analysis import Purpose, Use

_NUMERIC = (Purpose.NUMBER, Purpose.ORDERED, Purpose.AGGREGATED, Purpose.ARITHMETIC)

Column = tuple[Table, str]


@dataclass(slots=True)
class _Key:
    table: Table
    column: str
    kind: Kind
    tally: Tally
    is_calculated: bool

    @property
    def has_strays(self) -> bool:
        return self.kind in NUMBERS and self.tally.of_kind(Kind.TEXT, Kind.CODE) > 0

    def make_text(self, reason: str) -> None:
        self.kind = Kind.TEXT
        self.table.as_text[self.column] = f"column {quoted(self.column)} is read as text, {reason}"


def match_keys(columns: Mapping[str, Column], uses: Mapping[str, Sequence[Use]], main: Table | None) -> Iterator[str]:
    """Has some of the columns, which are by their names in `uses`, read as text. Gives notes on what cannot match."""
    pairs = {
        (name, use.other): None
        for name in columns
        for use in uses.get(name, ())
        if use.other and use.other in columns and columns[use.other][0] is not columns[name][0]
    }
    keys = _judged({name: columns[name] for pair in pairs for name in pair}, uses)
    for name, key in keys.items():
        is_cut_out = any(use.purpose is Purpose.TEXT for use in uses.get(name, ()))  # As by LEFT(code, 4).
        if is_cut_out and key.table is not main and key.kind is Kind.INTEGER and not key.is_calculated:
            key.make_text("because a formula compares it with text")
    pending = [(keys[one], other) for one, other in pairs if one in keys and other in keys]
    while found := next((pair for pair in pending if _needs_text(pair[0], keys[pair[1]])), None):
        pending.remove(found)
        key, other = found
        if not key.is_calculated:
            key.make_text(f"to match {quoted(other)}{_example(keys[other].tally)}")
        elif keys[other].kind is Kind.TEXT:
            problem = f"column {quoted(key.column)} of {key.table.name} is used as {key.kind.value}"
            yield f"{problem}, so it never equals the text in {quoted(other)}: convert it there, as with TEXT"


def _judged(columns: Mapping[str, Column], uses: Mapping[str, Sequence[Use]]) -> dict[str, _Key]:
    keys = {}
    for table in dict.fromkeys(table for table, _ in columns.values()):
        own = {name: table.aliases.get(column, column) for name, (each, column) in columns.items() if each is table}
        judged = table.judge(own.values())
        for name, column in own.items():
            if column in judged:
                keys[name] = _Key(table, column, *judged[column], any(map(_calculates, uses.get(name, ()))))
    return keys


def _calculates(use: Use) -> bool:
    return use.purpose in _NUMERIC or type(use.literal) in (int, float, Decimal, bool)


def _needs_text(key: _Key, other: _Key) -> bool:
    if other.kind is not Kind.TEXT:
        return key.kind is other.kind is Kind.INTEGER and key.has_strays and other.has_strays
    if key.kind is Kind.BOOLEAN:
        return other.tally.of_kind(Kind.BOOLEAN) > 0
    return key.kind in NUMBERS and (other.tally.of_kind(Kind.CODE, Kind.FLOAT) > 0 or key.has_strays)


def _example(tally: Tally) -> str:
    for kind in (Kind.CODE, Kind.TEXT):
        if tally.of_kind(kind):
            cell = min(example for form, example in tally.examples.items() if form.kind is kind).cell
            is_padded = kind is Kind.CODE and cell.startswith("0")
            return f", which has {quoted(cell)}" + "; leading zeros count" * is_padded
    return ""
