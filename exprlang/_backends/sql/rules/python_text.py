"""Python's text."""

import operator as op
from datetime import date
from types import NoneType

from exprlang._backends.facts import SPACES
from exprlang._backends.sql import dates
from exprlang._backends.sql.arithmetic import arithmetic
from exprlang._backends.sql.choices import choose
from exprlang._backends.sql.expressions import Expr, Form, any_of, sql
from exprlang._backends.sql.rules import Site, rule
from exprlang._backends.sql.texts import digits, head, joined, length, position, replaced, require_texts, spelled, tail
from exprlang._backends.sql.values import Value, constant, fixed, require, truth
from exprlang._core.function import Variant

_TRIMS: dict[str, Form | str] = {
    "strip": Form("btrim({0}, {1})", "trim({0}, {1})"),
    "lstrip": "ltrim({0}, {1})",
    "rstrip": "rtrim({0}, {1})",
}


@rule("python", "concatenate")
def _concatenate(site: Site, *pieces: Value) -> Value:
    return joined(pieces)


@rule("python", "str convert format", Variant.USUAL, Variant.DECIMAL, takes_blanks=True)
def _str(site: Site, value: Value, manner: Value | None = None) -> Value:
    require(manner is None or fixed(manner, str) == ("s" if site.word == "convert" else ""))
    if value.kind is int:
        text = digits(value)
    elif value.kind is bool:
        text = spelled(value, "True", "False")
    elif value.kind is date:
        text = Value(str, dates.as_text(value), high=10)
    else:
        require(value.kind is str, f"the databases write {value.described} in other ways than Python")
        text = value
    return choose(value.blank, constant("None"), text.computed(text.sql))


@rule("python", "isoformat")
def _isoformat(site: Site, day: Value) -> Value:
    require(day.kind is date)
    return _str(site, day)


@rule("python", "len")
def _len(site: Site, text: Value) -> Value:
    return length(text)


@rule("python", "strip lstrip rstrip")
def _strip(site: Site, text: Value, characters: Value | None = None) -> Value:
    require_texts(text)
    taken = None if characters is None else fixed(characters, str, NoneType)
    require_texts(chosen := constant(SPACES if taken is None else taken))
    return text.computed(sql(_TRIMS[site.word], text.sql, chosen.sql))


def _has_affix(text: Value, affix: Value, *, is_prefix: bool) -> Expr:
    require_texts(text, affix)
    return sql("starts_with({0}, {1})" if is_prefix else "(right({0}, length({1})) = {1})", text.sql, affix.sql)


@rule("python", "startswith endswith startswith_method endswith_method")
def _starts_or_ends(site: Site, text: Value, affix: Value) -> Value:
    several = (tuple,) if site.word.endswith("method") else (tuple, list)
    affixes = [affix] if affix.kind is str else list(map(constant, fixed(affix, *several)))
    require(affixes)
    return truth(any_of(*(_has_affix(text, each, is_prefix=site.word.startswith("starts")) for each in affixes)))


@rule("python", "removeprefix removesuffix")
def _remove(site: Site, text: Value, affix: Value) -> Value:
    is_prefix = site.word == "removeprefix"
    rest = (tail if is_prefix else head)(text, arithmetic(op.sub, length(text), length(affix)))
    return choose(_has_affix(text, affix, is_prefix=is_prefix), rest, text)


@rule("python", "find")
def _find(site: Site, text: Value, sought: Value) -> Value:
    return arithmetic(op.sub, position(text, sought), constant(1))


@rule("python", "replace replace_method")
def _replace(site: Site, text: Value, old: Value, new: Value) -> Value:
    # For empty text, Python puts `new` between all characters.
    require(fixed(old, str), "the text to replace is empty")
    return replaced(text, old, new)


@rule("python", "slice")
def _slice(site: Site, text: Value, bounds: Value) -> Value:
    require_texts(text)
    start, stop, step = fixed(bounds, tuple)
    require(step is None and {type(start), type(stop)} <= {int, NoneType} and ((start or 0) >= 0 or stop is None))
    text = text if stop is None else head(text, constant(stop))
    return tail(text, constant(-start)) if start else text
