"""`exprlang run`, by rows, against the `csv` loop that one would write by hand, each in its own process."""

import filecmp
import os
import random
import subprocess
import sys
import sysconfig
import tempfile
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from tests.bench.report import Figure, table
from tests.bench.workloads import WrongResult

PROGRAM = Path(sysconfig.get_path("scripts"), "exprlang")
BY_ROWS = [sys.executable, "-c", "import sys; sys.modules['polars'] = None; from escalate._cli import main; main()"]
"""The command as it is without `[frames]`."""

_MANY_ROWS = 1_000_000
_FEW_ROWS = 100_000
_TURNS = 3
_NOISE = 1.2  # How far apart two timings of the same work may lie.

FIELDS = {
    "net": "price * qty",
    "gross": "round(net * (1 - discount) * 1.19, 2)",
    "size": '"large" if gross > 1000 else "small"',
}

_BY_HAND = """
import csv, sys

def main(source, target):
    with open(source, newline="", encoding="utf-8") as given, open(target, "w", newline="", encoding="utf-8") as out:
        reader, writer = csv.reader(given), csv.writer(out, lineterminator="\\n")
        writer.writerow([*next(reader), "net", "gross", "size"])
        for row in reader:
            net = float(row[4]) * int(row[5])
            gross = round(net * (1 - float(row[6])) * 1.19, 2)
            row += net, gross, "large" if gross > 1000 else "small"
            writer.writerow(row)

main(*sys.argv[1:])
"""

# A child's peak memory starts at its parent's, so each command is started by a small process, which reports its use.
_MEASURE = """
import os, subprocess, sys
_, status, use = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(status, use.ru_utime + use.ru_stime, use.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


class Cost(NamedTuple):
    cpu_seconds: float
    megabytes: float


def write_orders(path, rows):
    chance = random.Random(1)
    days = [date(2025, 1, 1) + timedelta(days) for days in range(730)]
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("order,placed,customer,region,price,qty,discount\n")
        for order in range(1, rows + 1):
            who = f"customer {chance.randrange(50_000)},{chance.choice(['EU', 'US', 'APAC'])}"
            amounts = f"{chance.uniform(1, 500):.2f},{chance.randint(1, 20)},{chance.choice([0, 0.05, 0.1]):.2f}"
            file.write(f"{order},{chance.choice(days)},{who},{amounts}\n")


def compare(folder, rows, turns):
    """The least time and the most memory of `exprlang run`, and of the loop, which must write the same bytes."""
    source, ours, theirs = (Path(folder, f"{name}.csv") for name in ("orders", "ours", "theirs"))
    write_orders(source, rows)
    fields = [part for name, formula in FIELDS.items() for part in ("--field", name, formula)]
    commands = [
        [*BY_ROWS, "run", source, *fields, "-o", ours],
        [sys.executable, "-c", _BY_HAND, source, theirs],
    ]
    costs = zip(*([cost_of(command) for command in commands] for _ in range(turns)), strict=True)
    filecmp.clear_cache()
    if not filecmp.cmp(ours, theirs, shallow=False):
        raise WrongResult(f"on {rows:,} rows, `exprlang run` and the loop wrote different files")
    return [Cost(min(each.cpu_seconds for each in of), max(each.megabytes for each in of)) for of in costs]


def cost_of(command, exit_code=0, **options):
    measuring = [sys.executable, "-S", "-c", _MEASURE, *map(os.fspath, command)]
    status, seconds, peak = subprocess.check_output(measuring, text=True, **options).split()
    if os.waitstatus_to_exitcode(int(status)) != exit_code:
        raise WrongResult(f"{command[0]} failed")
    return Cost(float(seconds), int(peak) / 1e6)


def tables():
    with tempfile.TemporaryDirectory() as folder:
        costs = {rows: compare(folder, rows, _TURNS) for rows in (1, _FEW_ROWS, _MANY_ROWS)}
    (start, _), (few, _), (many, by_hand) = costs.values()
    ratio = many.cpu_seconds / by_hand.cpu_seconds
    yield Figure(f"`run` by rows, three fields on {_MANY_ROWS:,} rows, against a `csv` loop", ratio, "×", at_most=3)
    yield Figure("Its peak memory", many.megabytes, "MB", at_most=150)
    # Starting up would weigh on the smaller table, and so hide growth that is worse than linear.
    growth = (many.cpu_seconds - start.cpu_seconds) / (few.cpu_seconds - start.cpu_seconds) * _FEW_ROWS / _MANY_ROWS
    yield Figure(f"Its time for a row, against that in {_FEW_ROWS:,} rows", growth, "×", at_most=_NOISE)
    yield table(
        ["Rows", "`run`, CPU s", "`csv` loop, CPU s", "`run`, MB"],
        [
            (f"{rows:,}", f"{ours.cpu_seconds:.2f}", f"{theirs.cpu_seconds:.2f}", f"{ours.megabytes:.0f}")
            for rows, (ours, theirs) in costs.items()
        ],
    )
