"""A running total by `exprlang run --window`, on a small table and a large one."""

import csv
import tempfile
from itertools import accumulate
from operator import itemgetter
from pathlib import Path

from tests.bench.report import Figure
from tests.bench.tables import PROGRAM, Cost, cost_of, write_orders
from tests.bench.workloads import WrongResult

_MANY_ROWS = 1_000_000
_FEW_ROWS = 100_000
_TURNS = 3
_NOISE = 1.2  # How far apart two timings of the same work may lie.


def running_total(folder, rows, turns, formula="cumsum(qty)"):
    """The least time and the most memory, once the totals are found to be right."""
    source, target = Path(folder, "orders.csv"), Path(folder, "totals.csv")
    write_orders(source, rows)
    costs = [cost_of([PROGRAM, "run", source, "--window", "sold", formula, "-o", target]) for _ in range(turns)]
    with target.open(encoding="utf-8", newline="") as file:
        written = [(int(row["qty"]), int(row["sold"])) for row in csv.DictReader(file)]
    if len(written) != rows or list(accumulate(map(itemgetter(0), written))) != list(map(itemgetter(1), written)):
        raise WrongResult(f"on {rows:,} rows, `{formula}` is not the running total")
    return Cost(min(each.cpu_seconds for each in costs), max(each.megabytes for each in costs))


def windows():
    with tempfile.TemporaryDirectory() as folder:
        start, few, many = (running_total(folder, rows, _TURNS) for rows in (1, _FEW_ROWS, _MANY_ROWS))
    growth = (many.cpu_seconds - start.cpu_seconds) / (few.cpu_seconds - start.cpu_seconds) * _FEW_ROWS / _MANY_ROWS
    what = f"A running total of {_MANY_ROWS:,} rows ({many.cpu_seconds:.1f} s, {many.megabytes:.0f} MB)"
    yield Figure(f"{what}: its time for a row, against that in {_FEW_ROWS:,}", growth, "×", at_most=_NOISE)
