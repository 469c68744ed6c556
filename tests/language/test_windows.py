"""The list functions for windows: against pandas, in a guest, and beside fields of their names."""

from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import escalate
import exprlang

COLUMNS = st.lists(st.none() | st.integers(-3, 3) | st.sampled_from([0.5, -2.25]), max_size=12)


def listed(series):
    return [None if value != value else value for value in series]


@settings(deadline=None)
@given(COLUMNS, st.integers(-4, 4), st.integers(1, 5), st.integers(0, 5), st.booleans())
def test_both_syntaxes_give_what_pandas_gives(column, periods, window, least, descending):
    series = pytest.importorskip("pandas").Series(column, dtype=float)
    least = min(least, window)
    expected = {
        "cumsum(x)": series.cumsum(),
        f"shift(x, {periods})": series.shift(periods),
        f"rolling_mean(x, {window})": series.rolling(window).mean(),
        f"rolling_mean(x, {window}, {least})": series.rolling(window, min_periods=least).mean(),
        "ranks(x)": series.rank(),
    }
    for ties in ("average", "min", "max", "dense", "first"):
        expected[f'ranks(x, {descending}, "{ties}")'] = series.rank(method=ties, ascending=not descending)
    for source, result in expected.items():
        for written in (source, f"={source}"):
            assert exprlang.evaluate(written, {"x": column}) == pytest.approx(listed(result)), written


@settings(deadline=None)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), max_size=12), st.integers(1, 4))
def test_a_moving_average_is_the_nearest_float_whatever_came_before(column, window):
    ends = range(window, len(column) + 1)
    exact = [float(sum(map(Fraction, column[end - window : end])) / window) for end in ends]
    assert exprlang.evaluate("rolling_mean(x, n)", {"x": column, "n": window})[window - 1 :] == exact


def test_the_steps_do_not_depend_on_the_window():
    env = exprlang.Environment(limits=exprlang.Limits(steps=60_000))
    for window in (2, 5_000):
        assert env.evaluate("rolling_mean(x, n)[-1]", {"x": [1.5] * 10_000, "n": window}) == 1.5


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("cumsum(counts)", "list[int]"),
        ("cumsum(prices)", "list[float | None]"),
        ("shift(names)", "list[str | None]"),
        ("shift(counts, fill_value=0)", "list[int]"),
        ('ranks(names, ties="min")', "list[int]"),
        ("ranks(counts)", "list[float]"),
        ("rolling_mean(counts, 3)", "list[float | None]"),
        ("=CUMSUM(counts)", "list[float]"),
        ("=SHIFT(names)", "list[str | None]"),
        ("=ROLLING_MEAN(prices, 3)", "list[float | None]"),
    ],
)
def test_types(source, expected):
    analysis = exprlang.Environment(
        fields={"counts": list[int], "prices": list[float | None], "names": list[str]}
    ).check(source)
    assert (analysis.type, list(analysis.diagnostics)) == (expected, [])


def test_a_guest_has_them():
    source = "y = [cumsum(x), shift(x), ranks(x), rolling_mean(x, 2), *map(cumsum, [x]), max([x], key=cumsum)]\ny"
    totals, half = [1, 2], Decimal("1.5")
    for decimal, kind in ((False, float), (True, Decimal)):
        with escalate.Engine(exprlang.Environment(decimal=decimal), sandbox="process") as engine:
            result = engine.evaluate(source, {"x": [1, 1]})
        assert result == [totals, [None, 1], [half, half], [None, 1], totals, [1, 1]]
        assert type(result[2][0]) is type(result[3][1]) is kind


@pytest.mark.parametrize(
    "source",
    [
        "shift",
        "=shift",
        "x = shift\nx",
        "def pick(key):\n    return key\npick(key=shift)",
        "next(iter([shift]))",
        "[each for each in map(lambda v: v, [shift])][0]",
    ],
)
def test_a_field_of_such_a_name_is_still_a_field(source):
    with escalate.Engine(exprlang.Environment(missing="none"), sandbox="process") as engine:
        formula = engine.compile(source)
        assert formula.fields == {"shift"}
        assert formula.evaluate({"shift": "night"}) == "night"
        assert formula.evaluate({}) is None
