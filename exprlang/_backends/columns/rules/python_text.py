"""Python's text functions and f-strings."""

import operator as op
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import reduce
from types import NoneType

import polars as pl

from exprlang._backends.columns.masks import Mask, both
from exprlang._backends.columns.parts import Column, Part, of
from exprlang._backends.columns.rules import ByValue, Site, Unfit, fixed, require, rule
from exprlang._backends.columns.rules.calendar import DAYS, as_days, layout_is
from exprlang._backends.columns.rules.numbers import as_float, below, half_even, is_signed, quantized, units_of
from exprlang._backends.columns.rules.printing import printed
from exprlang._backends.columns.rules.texts import (
    ascii_rows,
    fixed_point,
    joined,
    length,
    position,
    recased,
    replaced,
    with_minus,
)
from exprlang._backends.facts import MOST_EXACT, SPACES

_NUMBER_FORMAT = re.compile(r"(?:0(?P<width>[1-9][0-9]?)|(?P<comma>,))?(?:\.(?P<places>[0-9])(?P<type>[f%])|(?P<d>d)?)")
_SHORT = 64


def _text(part: Part) -> pl.Series:
    require(part.kind is str and not part.is_constant)
    series: pl.Series = part.raw
    return series


def _short(part: Part) -> str:
    require(len(text := fixed(part, str)) <= _SHORT)
    return str(text)


@rule("python", "concatenate")
def _concatenate(site: Site, *parts: Part) -> Part:
    require(all(part.kind is str for part in parts))
    return joined(site, parts)


@rule("python", "str convert")
def _str(site: Site, value: Part, conversion: Part | None = None) -> Part:
    require(conversion is None or fixed(conversion, str) == "s")
    return printed(value)


def _by_day(site: Site, arguments: Sequence[Column]) -> Sequence[Column]:
    value, layout = arguments
    return [as_days(value) if layout_is(layout, "(?:%[YymdbBaAjGVu]|[-/., ])+") else value, layout]


@rule("python", "strftime_method", simplify=_by_day)
def _strftime(site: Site, moment: Part, layout: Part) -> Part:
    require(moment.kind in DAYS)
    raise ByValue


@rule("python", "format", simplify=_by_day)
def _format(site: Site, value: Part, spec: Part) -> Part:
    if not fixed(spec, str):
        return printed(value)
    if value.kind in DAYS:
        raise ByValue
    if not (found := _NUMBER_FORMAT.fullmatch(spec.value)) or value.kind not in (int, float, Decimal):
        raise Unfit
    places = int(found["places"] or 0)
    if not found["type"]:
        require(value.kind is int)
        units, is_negative, where = value.raw.abs(), value.raw < 0, below(value, 2**62)
    elif value.kind is Decimal:
        require(found["type"] == "f")
        rounded = quantized(value, places, half_even)
        units, is_negative, where = rounded.raw.abs(), value.raw < 0, rounded.where
    else:
        units, is_negative, where = _units(value, places, 100.0 if found["type"] == "%" else 1.0)
    texts = with_minus(fixed_point(units, places, is_grouped=bool(found["comma"])), is_negative)
    texts = texts + "%" if found["type"] == "%" else texts
    return of(str, texts.str.zfill(int(found["width"])) if found["width"] else texts, where)


def _units(number: Part, places: int, factor: float) -> tuple[pl.Series, pl.Series, Mask]:
    scaled = of(float, as_float(number).raw * factor)
    units, where = units_of(scaled, places)
    return units.abs().cast(pl.Int64, strict=False), is_signed(scaled.raw), both(where, below(number, MOST_EXACT))


@rule("python", "upper lower casefold")
def _recase(site: Site, text: Part) -> Part:
    _text(text)
    return recased(text, upper=site.function.name == "upper", folded=site.function.name == "casefold")


@rule("python", "len")
def _len(site: Site, text: Part) -> Part:
    _text(text)
    return length(text)


@rule("python", "strip lstrip rstrip")
def _strip(site: Site, text: Part, characters: Part | None = None) -> Part:
    methods = _text(text).str
    strip = {"strip": methods.strip_chars, "lstrip": methods.strip_chars_start, "rstrip": methods.strip_chars_end}
    require(taken := SPACES if characters is None or characters.kind is NoneType else _short(characters))
    return of(str, strip[site.function.name](taken))


@rule("python", "removeprefix removesuffix")
def _remove(site: Site, text: Part, affix: Part) -> Part:
    methods = _text(text).str
    return of(
        str, (methods.strip_prefix if site.function.name == "removeprefix" else methods.strip_suffix)(_short(affix))
    )


@rule("python", "startswith endswith startswith_method endswith_method")
def _has_affix(site: Site, text: Part, affix: Part) -> Part:
    methods = _text(text).str
    test = methods.starts_with if site.function.name == "startswith" else methods.ends_with
    if affix.kind is str:
        return of(bool, test(affix.raw))
    affixes: Iterable[str] = fixed(affix, object)
    require(type(affixes) is tuple and 0 < len(affixes) <= 12)
    require(all(type(each) is str and each.isprintable() and len(each) <= _SHORT for each in affixes))
    return of(bool, reduce(op.or_, map(test, affixes)))


@rule("python", "replace replace_method")
def _replace(site: Site, text: Part, old: Part, new: Part) -> Part:
    _text(text)
    return replaced(site, text, _short(old), _short(new))


@rule("python", "find")
def _find(site: Site, text: Part, sought: Part) -> Part:
    _text(text)
    return of(int, position(text, _short(sought)))


@rule("python", "count")
def _count(site: Site, text: Part, sought: Part) -> Part:
    require(_short(sought))
    return of(int, _text(text).str.count_matches(sought.value, literal=True).cast(pl.Int64))


@rule("python", "ljust rjust zfill")
def _pad(site: Site, text: Part, width: Part, fill: Part | None = None) -> Part:
    series, filler, name = _text(text), " " if fill is None else fixed(fill, str), site.function.name
    require(0 <= fixed(width, int) <= _SHORT and len(filler) == 1)
    if name == "zfill":
        return of(str, series.str.pad_start(width.value, "0"), ~series.str.contains("^[-+]"))
    return of(str, (series.str.pad_end if name == "ljust" else series.str.pad_start)(width.value, filler))


@rule("python", "isdigit isalpha")
def _is_of_class(site: Site, text: Part) -> Part:
    pattern = r"\A[0-9]+\z" if site.function.name == "isdigit" else r"\A[A-Za-z]+\z"
    return of(bool, _text(text).str.contains(pattern), ascii_rows(text))


@rule("python", "slice")
def _slice(site: Site, text: Part, bounds: Part) -> Part:
    series, (start, stop, step) = _text(text), fixed(bounds, object)
    require(step is None and all(each is None or (type(each) is int and abs(each) < 2**30) for each in (start, stop)))
    start = start or 0
    if start >= 0:
        series = series if stop is None else series.str.head(stop)
        return of(str, series.str.slice(start) if start else series)
    require(stop is None or stop < 0)
    series = series.str.tail(-start)
    return of(str, series if stop is None else series.str.head(stop))
