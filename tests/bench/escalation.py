"""Print the process sandbox's figures as Markdown. Exits with 1 if a target is missed."""

import asyncio
import statistics
import sys
import time

from escalate import Engine
from tests.bench.report import Figure, machine, table
from tests.bench.workloads import WrongResult

SOURCE = "name.title()"


def call_milliseconds(engine):
    began = time.perf_counter()
    value = engine.evaluate(SOURCE, {"name": "ada lovelace"})
    elapsed = time.perf_counter() - began
    if value != "Ada Lovelace":
        raise WrongResult(f"{SOURCE} gave {value!r}")
    return elapsed * 1000


def warm_call_milliseconds(engine):
    while not engine._sandbox.counts().warm:
        time.sleep(0.005)
    time.sleep(0.01)
    return call_milliseconds(engine)


def batch_seconds(count, sandbox="process"):
    """On a new engine, so that starting and closing count too."""
    rows = [{"name": f"ada lovelace {n}"} for n in range(count)]
    began = time.perf_counter()
    with Engine(sandbox=sandbox) as engine:
        values = list(engine.compile(SOURCE).evaluate_many(rows))
    elapsed = time.perf_counter() - began
    if values != [row["name"].title() for row in rows]:
        raise WrongResult(f"{SOURCE} gave wrong values in a batch")
    return elapsed


async def awaited_microseconds(count):
    formula, row = Engine().compile("price * 2 + 1"), {"price": 4}
    await formula.aevaluate(row)
    began = time.perf_counter()
    for _ in range(count):
        if await formula.aevaluate(row) != 9:
            raise WrongResult(f"{formula.source} gave a wrong value")
    return (time.perf_counter() - began) / count * 1e6


def figures(calls=200, rows=100_000):
    with Engine(sandbox="process") as engine:
        engine.compile(SOURCE)  # The first one builds the grammars, which is no cost of the sandbox.
        yield Figure("First call, with no guest waiting", call_milliseconds(engine), "ms")
        warm = [warm_call_milliseconds(engine) for _ in range(calls)]
        yield Figure("Warm call, median", statistics.median(warm), "ms", at_most=10)
        yield Figure("Warm call, 95th percentile", statistics.quantiles(warm, n=20)[-1], "ms")
        unpaused = [call_milliseconds(engine) for _ in range(calls)]
        yield Figure("Calls with no pause between them, median", statistics.median(unpaused), "ms")
    seconds = statistics.median(batch_seconds(rows) for _ in range(3))
    yield Figure(f"{rows:,} rows on a new engine, median of 3", seconds, "s", at_most=2)
    yield Figure("`aevaluate` of a quick fast-tier formula", asyncio.run(awaited_microseconds(10 * calls)), "µs")


def main():
    found = list(figures())
    print(f"{machine()}.", table(["What", "Measured", "Target", "Met"], [each.cells() for each in found]), sep="\n\n")
    return 1 if any(figure.missed for figure in found) else 0


if __name__ == "__main__":
    sys.exit(main())
