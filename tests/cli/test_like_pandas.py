"""A join, a running total, a rank, month-over-month and a pivot are one command each, and give what pandas gives."""

import pandas as pd
import pytest

from tests.examples.test_against_pandas import MASS, PENGUINS, TABLES, WEATHER, assert_same, frame_of, printed

pytestmark = pytest.mark.skipif(not TABLES.is_dir(), reason="the public tables in ../shared/tables are absent")

MONTH = ["--derive", "month", '=TEXT(date, "yyyy-mm")']


@pytest.fixture
def weather():
    return pd.read_csv(WEATHER.path).assign(month=lambda t: t.date.str[:7])


def test_a_join(weather):
    """Each egg, with the weather in Seattle five years later."""
    join = ["--field", "wind", "=XLOOKUP(EDATE({Date Egg}, 60), {Weather.date}, {Weather.wind})"]
    ours = frame_of(printed("run", PENGUINS.path, "--lookup", f"Weather={WEATHER.path}", *join))
    eggs = PENGUINS.read().assign(date=lambda t: (t["Date Egg"] + pd.DateOffset(years=5)).dt.strftime("%Y-%m-%d"))
    assert_same(ours[["wind"]], eggs.merge(weather, on="date", how="left")[["wind"]])


@pytest.mark.parametrize("formula", ["cumsum(precipitation)", "=CUMSUM(precipitation)"])
def test_a_running_total(weather, formula):
    options = ["--window", "rain", formula, "--order", "date desc", "--partition", "weather"]
    theirs = weather.assign(rain=weather[::-1].groupby("weather").precipitation.cumsum())
    assert_same(frame_of(printed("run", WEATHER.path, *options)), theirs.drop(columns="month"))


@pytest.mark.parametrize("formula", [f'ranks(field("{MASS}"), True, "min")', f'=RANKS({{{MASS}}}, TRUE, "min")'])
def test_a_rank(formula):
    ours = frame_of(printed("run", PENGUINS.path, "--window", "place", formula, "--partition", "Species"))
    theirs = PENGUINS.read().groupby("Species")[MASS].rank(method="min", ascending=False)
    assert_same(ours[["place"]], theirs.to_frame("place"))


def test_month_over_month(weather):
    fields = ["--field", "wind", "=SUM(wind)", "--window", "change", '=IFERROR(wind / SHIFT(wind) - 1, "")']
    ours = frame_of(printed("report", WEATHER.path, *MONTH, "--by", "month", *fields, "--order", "month"))
    theirs = weather.groupby("month", as_index=False).wind.sum().assign(change=lambda t: t.wind.pct_change())
    assert_same(ours, theirs)


def test_a_pivot(weather):
    options = ["--by", "month", "--pivot", "weather", "--field", "high", "=AVERAGE(temp_max)"]
    theirs = weather.pivot_table(index="month", columns="weather", values="temp_max").rename_axis(columns=None)
    assert_same(frame_of(printed("report", WEATHER.path, *MONTH, *options)), theirs.reset_index())
