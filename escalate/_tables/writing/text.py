"""One value as the text of a cell, or as JSON."""

import math
from datetime import date, time, timedelta
from decimal import Decimal
from json.encoder import encode_basestring

from exprlang._bridge.values import Failed

TRIGGERS = "-=+@\t\r＝＋－＠"
"""A cell that starts with one may need an apostrophe."""
_MOST_ZEROS = 40


def cell_text(value: object) -> str:
    if value is None or isinstance(value, Failed):
        return ""
    if isinstance(value, list | tuple | dict):
        return json_text(value, space=" ")
    if isinstance(value, Decimal):
        return decimal_text(value)
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, timedelta) and value < timedelta(0) and value != timedelta.min:
        return f"-{-value}"  # Python would write an hour ago as "-1 day, 23:00:00".
    return value.isoformat() if isinstance(value, date | time) else str(value)


def decimal_text(value: Decimal) -> str:
    """Every digit, and 1000 rather than 1E+3."""
    text = str(value)
    return f"{value:f}" if "E" in text and abs(value.adjusted()) <= _MOST_ZEROS else text


def json_text(value: object, space: str = "") -> str:
    """JSON that any tool reads: a `Decimal` is a number with all its digits, and dates and durations are ISO text."""
    match value:
        case str():
            return encode_basestring(value)
        case None:
            return "null"
        case bool():
            return "true" if value else "false"
        case int():
            return str(value)
        case float():
            return repr(value) if math.isfinite(value) else f'"{Decimal(value)}"'
        case Decimal():
            return decimal_text(value) if value.is_finite() else f'"{value}"'
        case timedelta():
            return f'"{_iso_duration(value)}"'
        case list() | tuple():
            return "[" + f",{space}".join([json_text(item, space) for item in value]) + "]"
        case dict():
            members = [f"{_json_key(key)}:{space}{json_text(item, space)}" for key, item in value.items()]
            return "{" + f",{space}".join(members) + "}"
        case _:
            return encode_basestring(cell_text(value))


def _json_key(key: object) -> str:
    text = json_text(key)
    return text if text.startswith('"') else encode_basestring(text)


def _iso_duration(span: timedelta) -> str:
    total = span // timedelta.resolution
    seconds, microseconds = divmod(abs(total), 1_000_000)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    fraction = f".{microseconds:06}".rstrip(".0")
    return f"{'-' if total < 0 else ''}P{days}DT{hours}H{minutes}M{seconds}{fraction}S"
