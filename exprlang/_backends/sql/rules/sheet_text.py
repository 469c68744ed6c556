"""A spreadsheet's text functions."""

import operator as op

from exprlang._backends.sql.arithmetic import unless_zero
from exprlang._backends.sql.expressions import only, sql
from exprlang._backends.sql.numbers import infix
from exprlang._backends.sql.rules import Site, cells, rule
from exprlang._backends.sql.texts import count_of, head, joined, length, position, replaced, tail
from exprlang._backends.sql.values import Value, constant, truth
from exprlang._library.sheet.coercion import LONGEST_TEXT

_TEXTS = [cells.text]
_COUNT, _POSITION = cells.at_least(0), cells.at_least(1)
_ONE = constant(1)


@rule("sheet", "concatenate CONCATENATE", reads=_TEXTS)
def _concatenate(site: Site, *texts: Value) -> Value:
    return joined(texts)


@rule("sheet", "CONCAT", reads=_TEXTS)
def _concat(site: Site, *texts: Value) -> Value:
    text = joined(texts)
    return text.computed(only(sql(f"({{0}} <= {LONGEST_TEXT})", length(text).sql), text.sql))


@rule("sheet", "LEN", reads=_TEXTS)
def _len(site: Site, text: Value) -> Value:
    return length(text)


@rule("sheet", "TRIM", reads=_TEXTS)
def _trim(site: Site, text: Value) -> Value:
    return text.computed(sql("regexp_replace(rtrim(ltrim({0}, ' '), ' '), '  +', ' ', 'g')", text.sql))


@rule("sheet", "EXACT", reads=_TEXTS)
def _exact(site: Site, first: Value, second: Value) -> Value:
    return truth(infix(op.eq, first.sql, second.sql))


@rule("sheet", "LEFT RIGHT", reads=[cells.text, _COUNT])
def _end(site: Site, text: Value, count: Value = _ONE) -> Value:
    return (head if site.word == "LEFT" else tail)(text, count)


@rule("sheet", "MID", reads=[cells.text, _POSITION, _COUNT])
def _mid(site: Site, text: Value, start: Value, count: Value) -> Value:
    return head(text.computed(sql("substr({0}, {1})", text.sql, count_of(start))), count)


@rule("sheet", "SUBSTITUTE", reads=_TEXTS)
def _substitute(site: Site, text: Value, old: Value, new: Value) -> Value:
    return replaced(text, old, new)


@rule("sheet", "FIND", reads=_TEXTS)
def _find(site: Site, sought: Value, text: Value) -> Value:
    found = position(text, sought)
    return found.computed(unless_zero(found))
