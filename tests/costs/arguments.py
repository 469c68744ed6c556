"""Arguments for the walk: an ordinary value of each type, and the worst_case values of each kind."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from zoneinfo import ZoneInfo

HASH_MODULUS = 2**61 - 1

ORDINARY = {
    "3": 3,
    "0.5": 0.5,
    "decimal": Decimal("1.5"),
    "word": "a",
    "list": [1, 2, 3],
    "tuple": (None, None, -1),
    "dict": {"a": 1},
    "date": date(2026, 3, 1),
    "datetime": datetime(2026, 3, 1, tzinfo=ZoneInfo("Europe/Berlin")),
    "time": time(9, 30, tzinfo=UTC),
    "duration": timedelta(1),
}


def nested(depth, wrap, core=0):
    for _ in range(depth):
        core = wrap(core)
    return core


def _self_containing():
    items, mapping = [], {}
    items.append(items)
    mapping["a"] = mapping
    return {"list in itself": items, "dict in itself": mapping}


def _numbers(size):
    return {
        "billion": 10**9,
        "minus billion": -(10**9),
        "size": size * 10,
        "400": 400,
        "minus 300": -300,
        "wide int": 3**150,
        "widest int": 3**2580,
        "half-wide int": 7**720,
        "too wide int": (1 << size * 100) - 1,
        "largest float": 1.7e308,
        "smallest float": 2.3e-308,
        "decimal of 140 digits": Decimal("1." + "37" * 70),
        "decimal of 1,100 digits": Decimal("1." + "37" * 550),
        "too long decimal": Decimal("0." + "7" * size * 10),
        "large decimal": Decimal("7e1200"),
        "small decimal": Decimal("7e-1200"),
        "too large decimal": Decimal("7e999990"),
        "too small decimal": Decimal("7e-999990"),
    }


def _texts(size):
    length = size * 10
    return {
        "long text": "a" * length,
        "wide text": "ΐΣ😀" * (length // 3),
        "near miss": "a" * 40 + "b" + "a" * 40,
        "long near miss": "a" * (size // 2) + "ba",
        "late letter": "ā" * length + "a",
        "spaces": " " * length,
        "lines": "ā\n" * (length // 10),
        "digits": "7" * length,
        "1,200 digits": "7" * 1200,
        "wide digits": "٧" * length,
        "path": "a." * size + "a",
        "format width": f"0{length},",
        "format precision": ".300f",
        "percent signs": "%c" * (size // 10),
        "keyed percents": "%(a)s" * (size // 10),
        "zone": "Asia/Tokyo",
    }


def _containers(size):
    scrambled = [n * 7919 % size for n in range(size)]
    few = scrambled[: size // 10]
    return {
        "ints": scrambled,
        "floats": [n / 7 for n in scrambled],
        "scattered floats": [1.1 * 2.0 ** (n % 2000 - 1000) for n in few],
        "decimals": [Decimal(n) / 7 for n in few],
        "decimals and floats": [2.3e-308 * n if n % 2 else Decimal(n) * Decimal("2.3e-308") for n in few],
        "decimals and wide ints": [3**2500 + n if n % 2 else Decimal(3**2500 + n) for n in few[: size // 100]],
        "wide ints": [3**2500 + n for n in few],
        "colliding ints": [n * HASH_MODULUS for n in few],
        "words": [f"w{n}" for n in scrambled],
        "long texts": ["ā" * size + str(n) for n in few[:50]],
        "shared text": ["a" * size] * (size // 10),
        "moments": [datetime(2026, 1, 1, tzinfo=ZoneInfo(("Asia/Tokyo", "CET")[n % 2])) + timedelta(n) for n in few],
        "pairs": [(n, n) for n in few],
        "empty lists": [[]] * size,
        "records": [{"a": n} for n in few],
        "long tuple": tuple(scrambled),
        "large dict": {f"w{n}": n for n in scrambled},
        "colliding dict": {n * HASH_MODULUS: n for n in few[:2000]},
        "shared lists": nested(40, lambda part: [part, part]),
        "shared tuples": nested(40, lambda part: (part, part)),
        "shared dicts": nested(40, lambda part: {"a": part, "b": part}),
        "deep list": nested(95, lambda part: [part]),
        "deep dict": nested(95, lambda part: {"a": part}),
        "too deep tuple": nested(5000, lambda part: (part,)),
    } | _self_containing()


@cache
def hostile(size, copy=0):
    """Families of values with about `size` parts. Each `copy` is made afresh, as identity would be a shortcut."""
    return _numbers(size), _texts(size), _containers(size)
