"""Plain values as one line of JSON. What JSON lacks is an object whose only key is a tag.

    {"$int": "-1f"}                  past 64 bits, in hexadecimal
    {"$float": "nan"}                also "inf" and "-inf"
    {"$text": "eda080"}              text with lone surrogates: its UTF-8, in hexadecimal
    {"$decimal": "1.50"}
    {"$date": "2024-02-29"}
    {"$datetime": [iso, fold, zone]} the zone is null, a name, or [offset in microseconds, label]
    {"$time": [iso, fold, zone]}
    {"$timedelta": microseconds}
    {"$tuple": [item, ...]}
    {"$dict": [key, value, ...]}     where some key is not ordinary text, or starts with `$`

Decoding trusts nothing, since the host uses it on what a guest returns.
"""

import datetime as dt
import functools
import itertools
import json
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from decimal import Decimal
from json.encoder import encode_basestring
from typing import Any
from zoneinfo import ZoneInfo

from exprlang._core.budget import Budget, coefficient_bits
from exprlang._core.limits import Limits, exceeded
from exprlang._library.dicts import build_dict

VALUE_BYTES = 8 * 1024 * 1024
"""The most that one row, or one result, may take."""

VALUE_CONTAINERS = 500_000
"""Two bytes of JSON can ask for a list of eighty, so size alone does not bound the reader's memory."""

JSON_LEVELS = 200
"""How deep the host's parser goes. A tag takes a level of its own."""

_MICROSECOND = dt.timedelta(microseconds=1)
_SHORT_CHARS = 64
_SCALARS = frozenset({int, float, bool, type(None), dt.date})
_LABEL_CHARS = 100
_SURROGATE = re.compile("[\ud800-\udfff]")
_ZONE_NAME = re.compile(r"[A-Za-z][\w+-]{0,31}(/[A-Za-z][\w+-]{0,31}){0,3}", re.ASCII)
_DECIMAL = re.compile(r"-?(\d++(\.\d++)?(E[+-]\d{1,18})?|Infinity|s?NaN\d*+)", re.ASCII)
_JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.?)*+"?', re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_parse = json.JSONDecoder().raw_decode


class TooLarge(Exception):
    """The value is past `VALUE_BYTES` or `VALUE_CONTAINERS`."""


class Malformed(Exception):
    """The JSON is nothing that `dumps` writes."""


def dumps(value: object, limits: Limits) -> bytes:
    """Encode a plain value. Raises `TooLarge`, or `LimitExceeded` for its depth or its numbers."""
    try:
        line = _write(value, limits, limits.depth + 1).encode()  # A row is one level above its fields.
    except RecursionError:
        raise exceeded(limits, "depth") from None
    check_size(line)
    return line


def flat_dumper(names: Iterable[str], limits: Limits) -> Callable[[dict[str, Any]], bytes | None]:
    """A shortcut for `dumps` of the named fields that a row has. It gives None unless all are small and plain."""
    labels = {name: f"{encode_basestring(name)}:" for name in names}
    if not all(map(_is_ordinary_key, labels)):
        return lambda _: None
    bits = min(64, limits.int_bits)

    def dump(row: dict[str, Any]) -> bytes | None:
        parts = []
        for name, label in labels.items():
            if name in row:
                value = row[name]
                kind = type(value)
                if kind is str and len(value) < _SHORT_CHARS and value.isascii():
                    parts.append(label + encode_basestring(value))
                elif kind in _SCALARS and (kind is not int or value.bit_length() <= bits):
                    parts.append(label + _write(value, limits, 0))
                else:
                    return None
        line = f"{{{','.join(parts)}}}".encode()
        return line if len(line) <= VALUE_BYTES else None

    return dump


def loads(line: bytes, limits: Limits) -> Any:
    """Decode a row that the host wrote. The host parses a guest's lines itself, then calls `untag`."""
    tree = _parse(line.decode())[0]
    return untag(tree, limits, is_row=True) if b'"$' in line else tree


def check_size(line: bytes) -> None:
    if len(line) > VALUE_CONTAINERS and (
        len(line) > VALUE_BYTES
        or (_openers(line) > VALUE_CONTAINERS and _openers(_JSON_STRING.sub(b"", line)) > VALUE_CONTAINERS)
    ):
        raise TooLarge


def nests_too_deeply(line: bytes) -> bool:
    if _openers(line) <= JSON_LEVELS:
        return False
    brackets = _JSON_STRING.sub(b"", line).translate(None, _NOT_BRACKETS)
    return max(itertools.accumulate(1 if each in b"[{" else -1 for each in brackets), default=0) > JSON_LEVELS


def untag(tree: object, limits: Limits, *, is_row: bool = False) -> object:
    """The value that parsed JSON stands for. Raises `Malformed`, or a `FormulaError` where it passes a limit."""
    try:
        return _read(tree, limits, limits.depth + is_row)
    except RecursionError:
        raise exceeded(limits, "depth") from None
    except (ValueError, TypeError, ArithmeticError) as error:
        raise Malformed("a tagged value is out of range or ill-formed") from error


def _openers(line: bytes) -> int:
    return line.count(b"[") + line.count(b"{")


def _write(value: Any, limits: Limits, depth: int) -> str:
    kind = type(value)
    if kind is str:
        if len(value) > VALUE_BYTES:
            raise TooLarge
        if value.isascii() or not _SURROGATE.search(value):
            return encode_basestring(value)
        return f'{{"$text":"{value.encode(errors="surrogatepass").hex()}"}}'
    if kind is float:
        return repr(value) if math.isfinite(value) else f'{{"$float":"{value}"}}'
    if kind is int:
        return str(value) if _checked_int(value, limits).bit_length() <= 64 else f'{{"$int":"{value:x}"}}'
    if value is None:
        return "null"
    if kind is bool:
        return "true" if value else "false"
    if kind is dict or kind is list or kind is tuple:
        return _write_container(value, limits, depth)
    if kind is Decimal:
        return f'{{"$decimal":"{str(checked_decimal(value, limits)).replace("e", "E")}"}}'
    if kind is dt.date:
        return f'{{"$date":"{value.isoformat()}"}}'
    if kind is dt.datetime or kind is dt.time:
        return json.dumps({f"${kind.__name__}": [value.replace(tzinfo=None).isoformat(), value.fold, _zone_of(value)]})
    if kind is dt.timedelta:
        return f'{{"$timedelta":{value // _MICROSECOND}}}'
    raise TypeError(f"{kind.__name__} is not a plain value")


def _write_container(value: Any, limits: Limits, depth: int) -> str:
    if depth <= 0:
        raise exceeded(limits, "depth")
    is_dict = type(value) is dict
    if is_dict and not all(map(_is_ordinary_key, value)):
        flat = [part for pair in value.items() for part in pair]
        return f'{{"$dict":{_write_container(flat, limits, depth)}}}'
    parts, size = [], 0
    for each in value:
        if is_dict:
            part = f"{encode_basestring(each)}:{_write(value[each], limits, depth - 1)}"
        else:
            part = _write(each, limits, depth - 1)
        # Counted on the way, since a small value that shares its parts can stand for terabytes.
        size += len(part) + 1
        if size > VALUE_BYTES:
            raise TooLarge
        parts.append(part)
    body = ",".join(parts)
    return f"{{{body}}}" if is_dict else f"[{body}]" if type(value) is list else f'{{"$tuple":[{body}]}}'


def _is_ordinary_key(key: object) -> bool:
    return type(key) is str and key[:1] != "$" and (key.isascii() or not _SURROGATE.search(key))


def _zone_of(value: dt.datetime | dt.time) -> str | tuple[int, str | None] | None:
    zone = value.tzinfo
    if isinstance(zone, ZoneInfo) and zone.key and _ZONE_NAME.fullmatch(zone.key):
        return zone.key
    offset = value.utcoffset()
    if offset is None:
        return None
    label = value.tzname() if type(zone) is dt.timezone else None
    if label is not None and (label == dt.timezone(offset).tzname(None) or not _is_label(label)):
        label = None
    return offset // _MICROSECOND, label


def _is_label(label: str) -> bool:
    return len(label) <= _LABEL_CHARS and label.isprintable()


def _read(tree: Any, limits: Limits, depth: int) -> object:
    kind = type(tree)
    if kind is int:
        return _checked_int(tree, limits)
    if kind is not list and kind is not dict:
        return tree
    if kind is dict and any(key[:1] == "$" for key in tree):
        ((tag, body),) = tree.items()
        return _read_tagged(tag, body, limits, depth)
    if depth <= 0:
        raise exceeded(limits, "depth")
    if kind is list:
        return [_read(item, limits, depth - 1) for item in tree]
    return {key: _read(item, limits, depth - 1) for key, item in tree.items()}


def _read_tagged(tag: str, body: object, limits: Limits, depth: int) -> object:
    match tag, body:
        case "$date", str(iso):
            return dt.date.fromisoformat(iso)
        case "$decimal", str(digits) if _DECIMAL.fullmatch(digits):
            return checked_decimal(Decimal(digits), limits)
        case "$datetime" | "$time", [str(iso), 0 | 1 as fold, zone]:
            moment = dt.time.fromisoformat(iso) if tag == "$time" else dt.datetime.fromisoformat(iso)
            return moment.replace(fold=fold, tzinfo=_read_zone(zone))
        case "$timedelta", int(microseconds):
            return dt.timedelta(microseconds=microseconds)
        case "$int", str(digits):
            return _checked_int(int(digits, 16), limits)
        case "$float", "nan" | "inf" | "-inf" as name:
            return float(name)
        case "$text", str(digits):
            return bytes.fromhex(digits).decode(errors="surrogatepass")
        case "$tuple" | "$dict", list():
            items: Any = _read(body, limits, depth)
            if tag == "$tuple":
                return tuple(items)
            return build_dict(zip(items[::2], items[1::2], strict=True), roomy_budget(limits))
    raise Malformed("a tag is unknown, or its content has the wrong shape")


def _read_zone(zone: object) -> dt.tzinfo | None:
    match zone:
        case None:
            return None
        case [int(offset), None]:
            return dt.timezone(offset * _MICROSECOND)
        case [int(offset), str(label)] if _is_label(label):
            return dt.timezone(offset * _MICROSECOND, label)
        case str() if _ZONE_NAME.fullmatch(zone):  # The name becomes a path, so it has no dot and no leading slash.
            try:
                return ZoneInfo(zone)
            except (KeyError, OSError, ValueError):
                raise Malformed(f"the time zone {zone} is unknown") from None
    raise Malformed("a time zone is ill-formed")


def roomy_budget(limits: Limits) -> Budget:
    """A budget that keeps the limits on depth and integers, and otherwise covers any value that can cross."""
    return Budget(_roomy(limits))


@functools.lru_cache(maxsize=16)
def _roomy(limits: Limits) -> Limits:
    return replace(limits, steps=VALUE_BYTES, memory_bytes=64 * VALUE_BYTES)


def _checked_int(value: int, limits: Limits) -> int:
    if value.bit_length() > limits.int_bits:
        raise exceeded(limits, "int_bits")
    return value


def checked_decimal(value: Decimal, limits: Limits) -> Decimal:
    """`1E+999999999` is short, but would stall the first `int()` or `format()` that met it."""
    if max(coefficient_bits(value), abs(value.adjusted()) * 10 // 3) > limits.int_bits:
        raise exceeded(limits, "int_bits")
    return value
