"""`time` on the environment's clock, and in its zone."""

import datetime as dt
import math
import re
import time
from typing import Any, SupportsFloat

_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_DIRECTIVE = re.compile("%[%s]")


def members(now: dt.datetime) -> dict[str, object]:
    def moment(seconds: SupportsFloat | None, zone: dt.tzinfo | None) -> time.struct_time:
        at = (now if seconds is None else _EPOCH + dt.timedelta(seconds=math.floor(seconds))).astimezone(zone)
        offset = int((at.utcoffset() or dt.timedelta()).total_seconds())
        return time.struct_time((*at.timetuple()[:8], int(bool(at.dst())), at.tzname(), offset))

    def gmtime(seconds: SupportsFloat | None = None, /) -> time.struct_time:
        return moment(seconds, dt.UTC)

    def localtime(seconds: SupportsFloat | None = None, /) -> time.struct_time:
        return moment(seconds, now.tzinfo)

    def mktime(parts: tuple[int, ...], /) -> float:
        if not isinstance(parts, tuple) or len(parts) != 9:
            raise TypeError("mktime() needs a struct_time, or a tuple of nine whole numbers")
        year, month, day, hours, minutes, seconds, _, _, is_summer = parts
        years, month = divmod(month - 1, 12)  # Parts that are out of range carry over, as in C.
        first = dt.datetime(year + years, month + 1, 1, tzinfo=now.tzinfo)
        at = first + dt.timedelta(days=day - 1, hours=hours, minutes=minutes, seconds=seconds)
        if is_summer < 0 or bool(at.dst()) == bool(is_summer):
            return at.timestamp()
        # The caller insists on the other season's offset.
        nearby = [at.replace(fold=1), *(at + dt.timedelta(days=days) for days in (-90, 90, -180, 180))]
        offset = next((each for each in nearby if bool(each.dst()) == bool(is_summer)), at).utcoffset()
        return at.replace(tzinfo=dt.timezone(offset or dt.timedelta())).timestamp()

    def strftime(layout: str, parts: Any = None, /) -> str:
        parts = localtime() if parts is None else parts
        if isinstance(layout, str):  # The C library would count the seconds in the guest's own zone.
            layout = _DIRECTIVE.sub(lambda each: str(int(mktime(parts))) if each[0] == "%s" else each[0], layout)
        return time.strftime(layout, parts)

    def asctime(parts: Any = None, /) -> str:
        return time.asctime(localtime() if parts is None else parts)

    def ctime(seconds: SupportsFloat | None = None, /) -> str:
        return time.asctime(localtime(seconds))

    return {
        **{each.__name__: each for each in (asctime, ctime, gmtime, localtime, mktime, strftime)},
        "time": lambda: now.timestamp(),
        "time_ns": lambda: (now - _EPOCH) // dt.timedelta(microseconds=1) * 1000,
    }
