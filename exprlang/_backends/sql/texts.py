"""Work on text that both syntaxes build on. All of it goes by code points."""

import operator as op
from collections.abc import Collection, Sequence
from functools import cache, reduce

from exprlang._backends.sql.comparisons import compared
from exprlang._backends.sql.expressions import Expr, Form, branch, only, sql, usually, within
from exprlang._backends.sql.numbers import confined
from exprlang._backends.sql.values import CASTS, Value, constant, literal, require, whole

LONGEST_PIECE = 100_000
"""In bytes, of a text that is joined or replaced in. Without a bound, a chain of fields could double one until the
database gives up."""
_LONGEST_RESULT = 4_000_000
_MOST_CHARACTERS = 2**30
_BYTES = Form("octet_length({0})", "strlen({0})")
_LAST_CASED, _GROWTH = 0x1FFFF, 3  # Folding makes up to three letters of one.


def require_texts(*values: Value) -> None:
    require(all(each.kind is str for each in values))


def _short(text: Value, longest: float) -> Value:
    if text.high <= longest:
        return text
    test = sql(f"({{0}} <= {LONGEST_PIECE})", sql(_BYTES, text.sql))
    return text.changed(within(test, "{0}", text.sql), high=LONGEST_PIECE)


def joined(pieces: Sequence[Value]) -> Value:
    def join(left: Value, right: Value) -> Value:
        left, right = _short(left, _LONGEST_RESULT), _short(right, _LONGEST_RESULT)
        return Value(str, sql("({0} || {1})", left.sql, right.sql), high=left.high + right.high)

    require_texts(*pieces)
    return reduce(join, pieces[1:], pieces[0].computed(pieces[0].sql))


def replaced(text: Value, old: Value, new: Value) -> Value:
    """An empty `old` changes nothing."""
    require_texts(text, old, new)
    operands = text.sql, old.sql, new.sql
    if new.is_constant and old.is_constant and new.high <= old.high:
        return text.computed(sql("replace({0}, {1}, {2})", *operands))
    # The length of the result, without making it.
    sizes = [sql(_BYTES, each) for each in (*operands, sql("replace({0}, {1}, '')", text.sql, old.sql))]
    form = f"({{0}} + CAST({{0}} - {{3}} AS bigint) * ({{2}} - {{1}}) / greatest({{1}}, 1) <= {LONGEST_PIECE})"
    return Value(str, within(sql(form, *sizes), "replace({0}, {1}, {2})", *operands), high=LONGEST_PIECE)


def length(text: Value) -> Value:
    require_texts(text)
    return whole(sql("CAST(length({0}) AS bigint)", text.sql), 2**32)


def position(text: Value, sought: Value) -> Value:
    """From 1, or 0 if it is not there."""
    require_texts(text, sought)
    return whole(sql("CAST(strpos({0}, {1}) AS bigint)", text.sql, sought.sql), 2**32)


def count_of(number: Value) -> Expr:
    """An int as a number of characters, in the narrower type that PostgreSQL wants."""
    if number.is_constant:
        return sql(str(max(-_MOST_CHARACTERS, min(number.constant, _MOST_CHARACTERS))))
    form = (
        f"CAST(CASE WHEN abs({{0}}) > {_MOST_CHARACTERS} THEN sign({{0}}) * {_MOST_CHARACTERS} ELSE {{0}} END AS int)"
    )
    return sql(form, confined(number).sql)


def head(text: Value, count: Value) -> Value:
    """`text[:count]`."""
    return text.computed(sql("left({0}, {1})", text.sql, count_of(count)))


def tail(text: Value, count: Value) -> Value:
    """The last characters, or for a negative count all but the first."""
    return text.computed(sql("right({0}, {1})", text.sql, count_of(count)))


def character(text: Value, at: int) -> Value:
    """`text[at]`."""
    piece = tail(head(text, constant(at + 1)), constant(1)) if at >= 0 else head(tail(text, constant(-at)), constant(1))
    return piece.computed(only(compared(op.gt, length(text), constant(max(at, ~at))), piece.sql))


def digits(number: Value) -> Value:
    return Value(str, sql(CASTS[str], number.sql), high=20)


def spelled(test: Value, yes: str, no: str) -> Value:
    return Value(str, branch(test.sql, literal(yes), literal(no)), high=max(len(yes), len(no)))


def folded_for(text: Value, targets: Collection[str]) -> Expr:
    """It equals one of these case-folded texts just where `casefold` of the text does.

    The databases' own cases are Python's only for ASCII. In other text, each letter that could matter is exchanged.
    """
    pieces = {each[at : at + size] for each in targets for at in range(len(each)) for size in range(1, _GROWTH + 1)}
    relevant = {letter: into for letter, into in _foldings().items() if into in pieces}
    if not relevant:
        return text.sql
    singles = {letter: into for letter, into in relevant.items() if len(into) == 1}
    start = head(text, constant(max(map(len, targets)) + 1))  # No longer text can match.
    slowly = sql("translate({0}, {1}, {2})", start.sql, *_pair(singles))
    for letter in sorted(relevant.keys() - singles.keys()):
        slowly = sql("replace({0}, {1}, {2})", slowly, literal(letter), literal(relevant[letter]))
    is_ascii = sql("({0} = length({1}))", sql(_BYTES, text.sql), text.sql)
    return usually(is_ascii, sql("lower({0})", text.sql), slowly)


def equals_folded(text: Value, other: str) -> Expr:
    return sql("({0} = {1})", folded_for(text, [other.casefold()]), literal(other.casefold()))


def _pair(letters: dict[str, str]) -> tuple[Expr, Expr]:
    return literal("".join(letters)), literal("".join(letters.values()))


@cache
def _foldings() -> dict[str, str]:
    letters = map(chr, range(_LAST_CASED + 1))
    return {letter: into for letter in letters if (into := letter.casefold()) != letter}
