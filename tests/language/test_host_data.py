"""The host's data becomes plain values as it is read, and none of its methods run."""

import collections
import datetime as dt
import decimal
import enum
import types
import uuid
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

import exprlang


def booby_trapped(base):
    def trap(*_):
        pytest.fail("a method of the host's data ran")

    names = ["__add__", "__len__", "__iter__", "__getitem__", "__str__", "__format__", "__bool__", "__float__", "upper"]
    return type("Trapped", (base,), dict.fromkeys(names, trap))


class Status(enum.Enum):
    OPEN = "open"


class Level(enum.IntEnum):
    HIGH = 3


class Berlin(dt.tzinfo):
    zone = "Europe/Berlin"

    def utcoffset(self, _):
        return dt.timedelta(hours=1)


CONVERSIONS = [
    (booby_trapped(str)("a"), "a"),
    (booby_trapped(int)(3), 3),
    (booby_trapped(float)(1.5), 1.5),
    (booby_trapped(Decimal)("1.50"), Decimal("1.50")),
    (booby_trapped(list)([1]), [1]),
    (booby_trapped(tuple)([1]), (1,)),
    (booby_trapped(dt.date)(2026, 1, 2), dt.date(2026, 1, 2)),
    (booby_trapped(dt.datetime)(2026, 1, 2, 3, fold=1), dt.datetime(2026, 1, 2, 3, fold=1)),
    (booby_trapped(dt.time)(3, 4), dt.time(3, 4)),
    (booby_trapped(dt.timedelta)(2), dt.timedelta(2)),
    (Status.OPEN, "open"),
    (Level.HIGH, 3),
    (uuid.UUID(int=1), "00000000-0000-0000-0000-000000000001"),
    (types.MappingProxyType({Status.OPEN: Level.HIGH}), {"open": 3}),
    (collections.OrderedDict(a=1), {"a": 1}),
    (collections.namedtuple("Point", "x y")(1, 2), (1, 2)),
    (dt.datetime(2026, 1, 2, tzinfo=Berlin()), dt.datetime(2026, 1, 2, tzinfo=ZoneInfo("Europe/Berlin"))),
    (dt.datetime(2026, 7, 2, tzinfo=Berlin()), dt.datetime(2026, 7, 2, tzinfo=dt.timezone(dt.timedelta(hours=1)))),
    (np.float32(0.5), 0.5),
    (np.float64(0.5), 0.5),
    (np.int64(7), 7),
    (np.True_, True),
    (np.str_("a"), "a"),
    (np.datetime64("2026-01-02"), dt.date(2026, 1, 2)),
    (np.datetime64("2026-01-02T03:04:05.000006007"), dt.datetime(2026, 1, 2, 3, 4, 5, 6)),
    (np.datetime64("NaT", "ns"), None),
    (pd.NaT, None),
    (pd.NA, None),
    (np.timedelta64(1500, "ns"), dt.timedelta(microseconds=1)),
]


@pytest.mark.parametrize("index", range(len(CONVERSIONS)))
@pytest.mark.parametrize("source", ["x", "box['k'][0]", "box", "[y for y in box['k']]", "str(box)", "box['k'] == [x]"])
def test_foreign_data_acts_as_its_plain_value(source, index):
    foreign, value = ({"x": each, "box": {"k": [each]}} for each in CONVERSIONS[index])
    wanted = repr(exprlang.evaluate(source, value))
    assert [repr(exprlang.evaluate(source, foreign)) for _ in range(20)] == [wanted] * 20


@pytest.mark.parametrize("stray", [object(), {1}, b"a", 1j, len, np.array([1]), np.complex64(1)], ids=type)
@pytest.mark.parametrize("source", ["order['lines'][1]", "order", "str(order)", "1 in order['lines']"])
def test_other_objects_fail_naming_the_field(source, stray):
    with pytest.raises(exprlang.EvaluationError) as caught:
        exprlang.evaluate(source, {"order": {"lines": [0, stray]}})
    assert caught.value.code == "unsupported-value"
    assert 'order["lines"][1]' in caught.value.message


def test_data_that_is_not_read_is_not_checked():
    assert exprlang.evaluate("order['id'] or other", {"order": {"id": 7, "x": object()}, "other": object()}) == 7


def test_a_defaultdict_never_grows():
    inner = collections.defaultdict(int)
    row = collections.defaultdict(int, inner=inner)
    for source, code in ("absent", "missing-field"), ("inner['absent']", "missing-key"):
        with pytest.raises(exprlang.EvaluationError) as caught:
            exprlang.evaluate(source, row)
        assert caught.value.code == code
    assert row == {"inner": {}}


@pytest.mark.parametrize("source", ["loop", "loop == loop[:]", "str(loop)", "{(loop,): 1}", "sorted(loop)"])
def test_a_list_that_contains_itself_passes_the_depth_limit(source):
    loop = []
    loop.append(loop)
    with pytest.raises(exprlang.LimitExceeded, match="depth"):
        exprlang.evaluate(source, {"loop": loop})


def test_as_row_reads_only_listed_attributes_when_needed():
    class Order:
        price, secret = 2, "s"

        @property
        def broken(self):
            raise KeyError("the host's own")

    row = exprlang.as_row(Order(), ["price", "broken"])
    assert exprlang.evaluate("price or broken", row) == 2
    with pytest.raises(exprlang.EvaluationError, match="no field `secret`"):
        exprlang.evaluate("secret", row)
    with pytest.raises(KeyError, match="the host's own"):
        exprlang.evaluate("broken", row)


def test_a_row_must_be_a_mapping():
    with pytest.raises(TypeError, match="as_row"):
        exprlang.evaluate("a", object())


@pytest.mark.parametrize(
    "source", ["x / 7", "-x", "abs(x)", "round(x, 2)", "sum([x, x])", "f'{x:.2f}'", "mean([x, 1])", "median([x, 1])"]
)
def test_the_hosts_decimal_context_changes_nothing(source):
    row = {"x": Decimal("1234.565")}
    wanted = repr(exprlang.evaluate(source, row))
    with decimal.localcontext(prec=2, rounding=decimal.ROUND_UP, traps=[decimal.Inexact]):
        assert [repr(exprlang.evaluate(source, row)) for _ in range(20)] == [wanted] * 20


def test_a_row_of_pandas_or_numpy_is_not_misread():
    frame = pytest.importorskip("pandas").DataFrame({"name": ["Ada"], "size": [38], "price": [2.5]})
    with pytest.raises(TypeError, match=r"\.to_dict\(\)"):
        exprlang.evaluate("size", frame.iloc[0])
    for record in frame.iloc[0], frame.to_records(index=False)[0]:
        row = exprlang.as_row(record, ["name", "size", "price", "ndim"])
        assert exprlang.evaluate("[name, size, price]", row) == ["Ada", 38, 2.5]
        with pytest.raises(exprlang.EvaluationError, match="no field `ndim`"):
            exprlang.evaluate("ndim", row)
