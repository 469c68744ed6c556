"""`run` and `report` on a clean CSV: over columns, by rows, and on Miller and DuckDB. Each is a whole process.

Our two ways must write the same bytes. Miller and DuckDB round in their own ways, and `make bench` installs no Miller.
About a third of the time over columns goes to starting Python and Polars.
"""

import filecmp
import shutil
import sys
import tempfile
from pathlib import Path

from tests.bench.frames import ONE_THREAD
from tests.bench.report import Figure, table
from tests.bench.tables import BY_ROWS, FIELDS, PROGRAM, Cost, cost_of, write_orders
from tests.bench.workloads import WrongResult

_ROWS, _MOST_ROWS, _TURNS = 1_000_000, 10_000_000, 4
_SHEET_FIELDS = {
    "net": "=price*qty",
    "gross": "=ROUND(net*(1-discount)*1.19,2)",
    "size": '=IF(gross>1000,"large","small")',
}


def _run(fields):
    return ["run", *(part for pair in fields.items() for part in ("--field", *pair))]


def _report(net, revenue):
    return ["report", "--by", "region", "--derive", "net", net, "--field", "revenue", revenue]


JOBS = {
    ("run", "Python"): _run(FIELDS),
    ("run", "spreadsheet"): _run(_SHEET_FIELDS),
    ("report", "Python"): _report("price * qty", "sum(net)"),
    ("report", "spreadsheet"): _report("=price*qty", "=SUM(net)"),
}
_TARGETS = {"run": 4, "report": 3}
_MILLER = {
    "run": [
        "put",
        "$net = $price * $qty; $gross = roundm($net * (1 - $discount) * 1.19, 0.01);"
        '$size = $gross > 1000 ? "large" : "small"',
    ],
    "report": ["put", "$net = $price * $qty", "then", "stats1", "-a", "sum", "-f", "net", "-g", "region"],
}
_DUCKDB = {
    "run": "select *, price * qty as net, round(net * (1 - discount) * 1.19, 2) as gross, "
    "if(gross > 1000, 'large', 'small') as size from orders",
    "report": "select region, sum(price * qty) from orders group by region",
}
_QUERY = """
import duckdb, sys
duckdb.sql("set threads = 1")
orders = duckdb.read_csv(sys.argv[2])
duckdb.sql(sys.argv[1]).write_csv(sys.argv[3])
"""


def _least(commands, folder, turns):
    """By turns. Bytecode is cached, as in an installed package."""
    variables = ONE_THREAD | {"PYTHONPYCACHEPREFIX": str(Path(folder, "bytecode")), "PYTHONDONTWRITEBYTECODE": ""}
    costs = zip(*([cost_of(command, env=variables) for command in commands] for _ in range(turns)), strict=True)
    return [Cost(min(each.cpu_seconds for each in of), max(each.megabytes for each in of)) for of in costs]


def compare(folder, source, job, turns, peers=()):
    ours, by_rows = Path(folder, "columns.csv"), Path(folder, "rows.csv")
    commands = [[PROGRAM, *job, source, "-o", ours], [*BY_ROWS, *job, source, "-o", by_rows], *peers]
    costs = _least(commands, folder, turns)
    filecmp.clear_cache()
    if not filecmp.cmp(ours, by_rows, shallow=False):
        raise WrongResult(f"{job}: columns and rows wrote different files")
    return costs


def _peers(command, source, target):
    yield [sys.executable, "-c", _QUERY, _DUCKDB[command], source, target]
    if miller := shutil.which("mlr"):
        yield ["sh", "-c", 'exec "$@" > "$0"', target, miller, "--icsv", "--ocsv", *_MILLER[command], source]


def _widened(source, target):
    with source.open() as narrow, target.open("w") as wide:
        wide.write(next(narrow).rstrip() + "".join(f",unread {n}" for n in range(10)) + "\n")
        wide.writelines(line.rstrip() + f",some text {len(line)}" * 10 + "\n" for line in narrow)


def files():
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        source, other, out = (Path(folder, name) for name in ("orders.csv", "other.csv", "out.csv"))
        write_orders(source, _ROWS)
        peaks = {}
        for (command, syntax), job in JOBS.items():
            ours, by_rows, *peers = compare(folder, source, job, _TURNS, list(_peers(command, source, out)))
            what, peaks[command] = f"`{command}` in {syntax} syntax", ours.megabytes
            gain = by_rows.cpu_seconds / ours.cpu_seconds
            yield Figure(f"{what}, against the row path", gain, "× faster", at_least=_TARGETS[command])
            for miller in peers[1:]:
                yield Figure(f"{what}, against Miller", miller.cpu_seconds / ours.cpu_seconds, "× faster", at_least=1)
            costs = [f"{each.cpu_seconds:.2f} s, {each.megabytes:.0f} MB" for each in (ours, by_rows, *peers)]
            lines.append([what, *costs, "not installed"][:5])

        def peak(command):
            return _least([[PROGRAM, *JOBS[command, "spreadsheet"], other, "-o", out]], folder, 1)[0].megabytes

        _widened(source, other)
        yield Figure(
            "`report`'s memory with ten unread columns more", peak("report") / peaks["report"], "×", at_most=1.1
        )
        write_orders(other, _MOST_ROWS)
        yield Figure(f"`run`'s memory for {_MOST_ROWS:,} rows", most := peak("run"), "MB", at_most=300)
        yield Figure(f"That against {_ROWS:,} rows", most / peaks["run"], "×", at_most=1.2)
        yield Figure(f"`report`'s memory for {_MOST_ROWS:,} rows", peak("report"), "MB")
    yield table([f"CPU time for {_ROWS:,} rows", "Over columns", "By rows", "DuckDB", "Miller"], lines)
