"""Checks the time zone that an option or a file names."""

from escalate._tables.errors import TableError
from exprlang import Environment
from exprlang._bridge.quoting import did_you_mean


def require_zone(name: str) -> None:
    try:
        Environment(timezone=name)
    except ValueError as error:
        from zoneinfo import available_timezones

        zones, wish = sorted(available_timezones()), f"/{name.replace(' ', '_')}".casefold()
        meant = next((f"did you mean `{each}`?" for each in zones if f"/{each}".casefold().endswith(wish)), None)
        raise TableError(str(error), meant or did_you_mean(name, zones)) from None
