"""Makes this 32-bit CPython 3.14, which has no files, answer as the host's Python does."""

import builtins
import io
import os
import random
import time
import zoneinfo
from importlib import resources
from typing import Any

from restricted.wasm.guest import strftime, summing

# What a size that 64 bits can count, and no memory hold, gives here.
_TOO_LARGE = ("into an index-sized integer", "repeated string is too long", "repeated bytes are too long")


def install() -> None:
    """Call before the guardrail is imported, since it keeps what it finds."""
    from host_python import VERSION  # Written by the build.

    builtins.sum = summing.sum_of(VERSION)
    time.strftime = strftime.as_in_glibc(time.strftime)
    _keep_zones()
    _seed_briefly()
    _blame_memory()


def _keep_zones() -> None:
    package = resources.files("tzdata")
    names = (package / "zones").read_text().split()
    zones = {name: package.joinpath("zoneinfo", *name.split("/")).read_bytes() for name in names}

    def load(key: str) -> io.BytesIO:
        if key not in zones:
            raise zoneinfo.ZoneInfoNotFoundError(f"No time zone found with key {key}")
        return io.BytesIO(zones[key])

    zoneinfo.reset_tzpath([])
    vars(zoneinfo)["_common"].load_tzdata = load
    vars(zoneinfo)["available_timezones"] = lambda: set(zones)


def _seed_briefly() -> None:
    """A generator's whole state is 2,500 bytes, which take milliseconds to fetch from the agent."""
    seed = random.Random.seed

    def seed_briefly(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed(self, int.from_bytes(os.urandom(16)) if a is None else a, version)

    random.Random.seed = seed_briefly  # type: ignore[method-assign]


def _blame_memory() -> None:
    from restricted.guardrail import program

    explain = vars(program)["from_exception"]

    def from_exception(error: BaseException) -> Any:
        is_size = type(error) is OverflowError and str(error).endswith(_TOO_LARGE)
        return explain(MemoryError() if is_size else error)

    vars(program)["from_exception"] = from_exception
