"""What is measured. Each section yields `Figure`s for the summary, and tables of detail as text."""

import itertools
import os
import re
import subprocess
import sys
import tempfile
import tracemalloc
from dataclasses import replace
from importlib.metadata import version
from statistics import geometric_mean
from time import perf_counter
from timeit import Timer

import exprlang
from tests.bench import peers
from tests.bench.beyond import beyond
from tests.bench.bounds import bounds
from tests.bench.databases import databases
from tests.bench.everyday import DOTTED, EVERYDAY
from tests.bench.files import files
from tests.bench.frames import frames
from tests.bench.memory import memory, tenants
from tests.bench.report import Figure, table
from tests.bench.rules import rules
from tests.bench.sandboxes import sandboxes
from tests.bench.service import service
from tests.bench.tables import tables
from tests.bench.timing import Entrant, calls, race
from tests.bench.windows import windows
from tests.bench.workloads import CORE, DECLARED, FLAT, SHEET, WrongResult

_MANY_ROWS = 1_000_000
_FEW_ROWS = 10_000
_NOISE = 1.1  # How far apart two timings of the same work may lie.

_FIRST_USES = {
    "exprlang": "import exprlang; print(exprlang.evaluate('price * qty', {'price': 2.5, 'qty': 4}))",
    "simpleeval": "import simpleeval; print(simpleeval.simple_eval('price * qty', names={'price': 2.5, 'qty': 4}))",
}


class _Contest:
    """Workloads timed as lambdas, as formulas and on peers, all in one race."""

    def __init__(self, workloads, rivals, seconds, *, exact=True):
        self._workloads, self._rivals = list(workloads), rivals
        entrants = {}
        for each in self._workloads:
            entrants[each.name, "lambda"] = calls(each, each.by_hand)
            entrants[each.name, "exprlang"] = calls(each, each.compile().evaluate, exact=exact)
            for rival, prepare in rivals.items():
                entrants[each.name, rival] = calls(each, prepare(each), exact=False)
        self._ns = race(entrants, seconds)

    def ratios(self, engine, base):
        return {each.name: self._ns[each.name, engine] / self._ns[each.name, base] for each in self._workloads}

    def mean(self, engine, base):
        return geometric_mean(self.ratios(engine, base).values())

    def worst(self):
        return max(self.ratios("exprlang", "lambda").items(), key=lambda item: item[1])

    def table(self, title, *, sources=False):
        engines = ["exprlang", *self._rivals]
        headings = [title, "lambda", "exprlang", *(f"{rival} {version(rival)}" for rival in self._rivals)]
        rows = []
        for each in self._workloads:
            base, times = self._ns[each.name, "lambda"], [self._ns[each.name, engine] for engine in engines]
            label = f"{each.name}: `{each.source}`" if sources else each.name
            rows.append([label, f"{base:,.0f} ns", *(f"{ns:,.0f} ns ({ns / base:.2f}×)" for ns in times)])
        rows.append(["Geometric mean", "", *(f"{self.mean(engine, 'lambda'):.2f}×" for engine in engines)])
        return table(headings, rows)


def core():
    contest = _Contest(CORE.values(), {"zen-engine": peers.zen_engine, "simpleeval": peers.simpleeval}, seconds=12)
    name, worst = contest.worst()
    yield contest.table("Core workload")
    yield Figure("Core workloads against the lambda", contest.mean("exprlang", "lambda"), "×", at_most=2)
    yield Figure(f"The worst of them ({name})", worst, "×", at_most=3)
    yield Figure("Against zen-engine", contest.mean("zen-engine", "exprlang"), "× faster", at_least=4)
    yield Figure("Against simpleeval", contest.mean("simpleeval", "exprlang"), "× faster", at_least=15)


def declared():
    contest = _Contest(DECLARED, {}, seconds=6)
    label = "With declared types and `returns=`, against the lambda"
    yield Figure(label, contest.mean("exprlang", "lambda"), "×", at_most=1.5)


def everyday():
    contest = _Contest(EVERYDAY, {}, seconds=12)
    name, worst = contest.worst()
    yield contest.table("Everyday formula", sources=True)
    yield Figure("Everyday formulas against the lambda", contest.mean("exprlang", "lambda"), "×")
    yield Figure(f"The worst of them ({name})", worst, "×")


def dots():
    entrants = {(each.name, each.dots): calls(each, each.compile().evaluate) for pair in DOTTED for each in pair}
    ns = race(entrants, seconds=4)
    ratio, name = max((ns[each.name, True] / ns[each.name, False], each.name) for each, _ in DOTTED)
    yield Figure(
        f"Dots against subscripts and functions, the worst of {len(DOTTED)} ({name})", ratio, "×", at_most=_NOISE
    )


def sheet():
    contest = _Contest(SHEET, {"formualizer": peers.formualizer}, seconds=6, exact=False)
    yield contest.table("Spreadsheet workload")
    yield Figure("Spreadsheet syntax against the lambda", contest.mean("exprlang", "lambda"), "×", at_most=4)
    yield Figure("Against formualizer", contest.mean("formualizer", "exprlang"), "× faster")


def saved():
    def entrant(zeros):
        rows = [{"price": n / 8, "qty": 0 if n % 10 < zeros else 1 + n % 7} for n in range(100)]
        evaluate = exprlang.compile("=IFERROR(price/qty,0)" + " " * zeros).evaluate  # Each has its own profile.
        if list(map(evaluate, rows)) != [row["qty"] and row["price"] / row["qty"] for row in rows]:
            raise WrongResult("IFERROR gave another value")
        return Entrant(Timer(lambda: list(map(evaluate, rows))), len(rows))

    ns = race({zeros: entrant(zeros) for zeros in (0, 3)}, seconds=2)
    yield Figure("`=IFERROR(price/qty,0)` with 30% zeros, against none", ns[3] / ns[0], "×", at_most=3)


def cached():
    entrants = {}
    for each in FLAT:
        entrants[each.name, "formula"] = calls(each, each.compile().evaluate)
        entrants[each.name, "source"] = calls(each, exprlang.evaluate, source=each.source)
    ns = race(entrants, seconds=3)
    extra = max(ns[each.name, "source"] - ns[each.name, "formula"] for each in FLAT)
    yield Figure("`exprlang.evaluate` on a cached source, over `formula.evaluate`", extra / 1e3, "µs", at_most=1)


def first():
    serials = itertools.count()

    def unseen(workload, runs):
        """Renaming a field gives a text that no cache has, with the same result."""
        row = workload.rows[0]
        field, wanted = next(iter(row)), workload.by_hand(row)
        pieces = re.split(rf"\b{field}\b", workload.source)

        def compile_and_run():
            name = f"{field}_{next(serials)}"
            formula, renamed = exprlang.compile(name.join(pieces)), row | {name: row[field]}
            for _ in range(runs):
                if (got := formula.evaluate(renamed)) != wanted:
                    raise WrongResult(f"{workload.name}: got {got!r}, but the lambda gives {wanted!r}")

        return Entrant(Timer(compile_and_run))

    ns = race({(each.name, runs): unseen(each, runs) for each in FLAT for runs in (1, 20)}, seconds=4)
    once, hot = (max(ns[each.name, runs] for each in FLAT) / 1e6 for runs in (1, 20))
    yield Figure("First compile and run of a flat formula", once, "ms", at_most=1.5)
    yield Figure("Compile and 20 runs, which includes generating code", hot, "ms")


def many():
    workload = CORE["arithmetic"]
    formula = workload.compile()

    def stream(count):
        return (workload.rows[0] | {"qty": n % 100, "price": n / 8} for n in range(count))

    def peak_bytes(count):
        tracemalloc.start()
        try:
            for _ in formula.evaluate_many(stream(count)):
                pass
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    rows = list(stream(1000)) * (_MANY_ROWS // 1000)
    wanted = list(map(workload.by_hand, rows))
    if list(formula.evaluate_many(rows)) != wanted or list(map(formula.evaluate, rows)) != wanted:
        raise WrongResult(f"{workload.name}: {_MANY_ROWS:,} rows gave other values than the lambda's")
    loops = {"many": "for _ in formula.evaluate_many(rows): pass", "loop": "for row in rows: formula.evaluate(row)"}
    given = {"given": (formula, rows)}
    timers = {key: Timer(loop, "formula, rows = given", globals=given) for key, loop in loops.items()}
    ns = race({key: Entrant(timer, _MANY_ROWS) for key, timer in timers.items()}, seconds=7)
    what = f"`evaluate_many` over {_MANY_ROWS:,} rows ({ns['many']:.0f} ns each), against a loop of `evaluate`"
    yield Figure(what, ns["many"] / ns["loop"], "×", at_most=1)
    few = peak_bytes(_FEW_ROWS)
    growth = peak_bytes(_MANY_ROWS) - few
    yield Figure(f"Its peak memory, over that for {_FEW_ROWS:,} rows", growth / 1024, "KiB", at_most=16)


def wide():
    unread = {f"unread_{n}": [n, str(n)] for n in range(1000)}
    entrants = {}
    for each in FLAT:
        evaluate = each.compile().evaluate
        entrants[each.name, "narrow"] = calls(each, evaluate)
        entrants[each.name, "wide"] = calls(replace(each, rows=[row | unread for row in each.rows]), evaluate)
    ns = race(entrants, seconds=3)
    ratio = geometric_mean(ns[each.name, "wide"] / ns[each.name, "narrow"] for each in FLAT)
    yield Figure("1,000 unread fields in the row, against none", ratio, "×", at_most=_NOISE)


def startup():
    with tempfile.TemporaryDirectory() as bytecode:
        variables = os.environ | {"PYTHONPYCACHEPREFIX": bytecode, "PYTHONDONTWRITEBYTECODE": ""}

        def seconds(program):
            start = perf_counter()
            value = subprocess.check_output([sys.executable, "-c", program], env=variables, text=True).strip()
            if value != "10.0":
                raise WrongResult(f"the first evaluation gave {value}, not 10.0")
            return perf_counter() - start

        rounds = [list(map(seconds, _FIRST_USES.values())) for _ in range(16)]  # The first writes the bytecode.
    ours, peer = map(min, zip(*rounds, strict=True))
    what = f"A process that imports `exprlang` and evaluates once ({ours * 1e3:.0f} ms), against one with simpleeval"
    yield Figure(what, ours / peer, "×", at_most=7)


SECTIONS = {
    each.__name__: each
    for each in (
        *(core, declared, cached, tenants, first, many, wide, beyond, startup),
        *(everyday, dots, sheet, saved, rules, frames, files, databases, tables, windows, memory, bounds),
        *(sandboxes, service),
    )
}
