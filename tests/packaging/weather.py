"""The main job: two fields over four years of weather, one in each tier."""

import csv
import io
from datetime import date, timedelta

from tests.rig.parts import CHECKOUT

SPREAD = ["--field", "spread", "temp_max - temp_min"]
LABEL = ["--field", "label", 'f"{weather.title()} {year(date)}"']
ROWS = 1461


def write_table(folder):
    """The public table where there is one, and otherwise one like it."""
    table = folder / "weather.csv"
    if (public := CHECKOUT.parent / "shared/tables/seattle-weather.csv").exists():
        table.write_bytes(public.read_bytes())
    else:
        days = [f"{date(2012, 1, 1) + timedelta(n)},{n % 31}.5,{n % 7}.2,{('sun', 'fog')[n % 2]}" for n in range(ROWS)]
        table.write_text("\n".join(["date,temp_max,temp_min,weather", *days, ""]))
    return table


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def assert_computed(table, output):
    rows = rows_of(output)
    assert_values(table, [float(row["spread"]) for row in rows], [row["label"] for row in rows])


def assert_values(table, spreads, labels):
    expected = [
        (float(row["temp_max"]) - float(row["temp_min"]), f"{row['weather'].title()} {row['date'][:4]}")
        for row in rows_of(table.read_text())
    ]
    assert len(expected) == ROWS
    assert list(zip(spreads, labels, strict=True)) == expected
