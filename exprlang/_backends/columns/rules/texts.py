"""Work on text that both syntaxes build on."""

from collections.abc import Sequence

import polars as pl

from exprlang._backends.columns.masks import Mask
from exprlang._backends.columns.parts import Joined, Part, of
from exprlang._backends.columns.rules import Site, require
from exprlang._backends.columns.rules.numbers import chosen

# Polars and Python have different versions of Unicode, and these blocks have the same cases in all. Sigma's depends on
# its neighbours, and a spreadsheet has rules of its own for the other three.
_RISKY_CASE = r"[^\x00-\u017f\u0386-\u03ce\u0400-\u045f\u2000-\u20bf\u3000-\u30ff\u4e00-\u9fff]|[Σ\u0390\u03b0ßİŉ]"
_RISKY_FOLD = _RISKY_CASE + "|[µſς]"
_MOST_PIECES = 64
_SHORT = 256


def joined(site: Site, parts: Sequence[Part]) -> Part:
    site.make_room(longest := sum(part.longest for part in parts))
    pieces: list[pl.Series | str] = []
    for part in parts:
        is_few = len(pieces) < _MOST_PIECES
        pieces += part.vector.pieces if is_few and isinstance(part.vector, Joined) else [part.raw]
    return Part(str, Joined(pieces, longest))


def recased(text: Part, *, upper: bool = False, folded: bool = False) -> Part:
    series: pl.Series = text.raw
    result = series.str.to_uppercase() if upper else series.str.to_lowercase()
    return of(str, result, _matching_none(text, _RISKY_FOLD if folded else _RISKY_CASE))


def _matching_none(text: Part, pattern: str) -> Mask:
    """For a pattern that no ASCII text has."""
    assert text.vector
    if text.vector.is_ascii:
        return None
    series = text.vector.series
    others = series.filter(series.str.len_bytes() != series.str.len_chars())
    return ~series.str.contains(pattern) if others.str.contains(pattern).any() else None


def short_rows(left: Part, right: Part, rows: int) -> Mask:
    """For a test of equality, whose cost follows the shorter side. One constant of a usual size settles that."""
    if left.kind is not str or any(each.is_constant and each.longest <= _SHORT for each in (left, right)):
        return None
    require(not left.is_constant and not right.is_constant)
    return None if left.longest <= _SHORT else left.series(rows).str.len_bytes() <= _SHORT


def ascii_rows(text: Part) -> Mask:
    assert text.vector
    series = text.vector.series
    return None if text.vector.is_ascii else series.str.len_bytes() == series.str.len_chars()


def length(text: Part) -> Part:
    return of(int, text.raw.str.len_chars().cast(pl.Int64))


def replaced(site: Site, text: Part, old: str, new: str) -> Part:
    require(old)
    site.make_room(text.longest * -(-max(1, len(new.encode())) // len(old.encode())))
    require(len(new) <= 8 * len(old))  # What a call is charged allows for that much growth.
    return of(str, text.raw.str.replace_many([old], [new]))


def position(text: Part, sought: str) -> pl.Series:
    """In characters from 0, or -1."""
    require(sought)
    series: pl.Series = text.raw
    before = series.str.splitn(sought, 2).struct.field("field_0").str.len_chars().cast(pl.Int64)
    return chosen(before == series.str.len_chars(), -1, before)


def fixed_point(units: pl.Series, places: int, *, is_grouped: bool = False) -> pl.Series:
    """Ints that are not negative, in units of the last place."""
    whole = (units // 10**places if places else units).cast(pl.String)
    if is_grouped and whole.str.len_bytes().gt(3).any():
        whole = whole.str.reverse().str.replace_all("(...)", "$1,").str.strip_suffix(",").str.reverse()
    return whole + "." + (units % 10**places).cast(pl.String).str.zfill(places) if places else whole


def with_minus(texts: pl.Series, is_negative: pl.Series) -> pl.Series:
    return chosen(is_negative, "-" + texts, texts) if is_negative.any() else texts
