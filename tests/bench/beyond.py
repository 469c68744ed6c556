"""Lookups in constants against a `dict` in a lambda, and named formulas against their text written in place."""

from time import perf_counter

import exprlang
from tests.bench.report import Figure, table
from tests.bench.timing import calls, race
from tests.bench.workloads import Workload, WrongResult

FEW, MANY = 100, 100_000
_TOTAL = "=SUMIF({T.code}, code, {T.rate})"
LOOKUPS = {
    "=XLOOKUP(code, {T.code}, {T.rate})": "rate of code",
    "=XLOOKUP(id, {T.id}, {T.rate})": "rate of id",
    "=XLOOKUP(id+1, {T.id}, {T.rate}, , -1)": "rate of id",
    "=VLOOKUP(code, Grid, 2, FALSE)": "rate of code",
    "=VLOOKUP(id+1, Bands, 2)": "rate of id",
    "=INDEX({T.rate}, MATCH(code, {T.code}, 0))": "rate of code",
    "=INDEX({T.rate}, XMATCH(id, {T.id}))": "rate of id",
    _TOTAL: "rate of code",
    "=SUMIFS({T.rate}, {T.id}, id)": "rate of id",
    "=COUNTIF({T.code}, code)": "count of code",
    "=GET(Rates, code)": "rate of code",
    "Rates[code]": "rate of code",
    "code in Codes": "has code",
}
FORMULAS = {"gross(net, rate)": "=ROUND(net*(1+rate), 2)", "share(part, whole)": "100 * part / whole if whole else 0.0"}
CALLS = {
    "=gross(net, rate)": "=ROUND(net*(1+rate), 2)",
    "gross(net, rate)": "=ROUND(net*(1+rate), 2)",
    "share(net, total)": "100 * net / total if total else 0.0",
    "=share(net, total)": "=IF(total<>0, 100*net/total, 0)",
}
_ORDERS = [{"net": 12.4, "rate": 0.19, "total": 80.0}, {"net": 7.25, "rate": 0.07, "total": 64.0}]


def lookups(size):
    """Each workload with its formula. The rows seek keys from all over the table."""
    records = [{"id": 3 * n, "code": f"c{n:06}", "rate": n + 0.5} for n in range(size)]
    by_code, by_id = ({each[key]: each["rate"] for each in records} for key in ("code", "id"))
    counts = dict.fromkeys(by_code, 1)
    by_hand = {
        "rate of code": lambda row: by_code[row["code"]],
        "rate of id": lambda row: by_id[row["id"]],
        "count of code": lambda row: counts[row["code"]],
        "has code": lambda row: row["code"] in by_code,
    }
    constants = {
        "T": records,
        "Grid": list(map(list, by_code.items())),
        "Bands": list(map(list, by_id.items())),
        "Rates": by_code,
        "Codes": list(by_code),
    }
    env = exprlang.Environment(constants=constants)
    rows = [{"id": 3 * n, "code": f"c{n:06}"} for n in range(size // 20, size, size // 10)]
    return [(Workload(source, source, by_hand[what], rows), env.compile(source)) for source, what in LOOKUPS.items()]


def named():
    """Each workload with its formula. The text in place gives the wanted values."""
    env = exprlang.Environment(formulas=FORMULAS)
    return [
        (Workload(call, text, env.compile(text).evaluate, _ORDERS), env.compile(call)) for call, text in CALLS.items()
    ]


def _first_microseconds(formula):
    rows = [{"code": f"c{n:06}"} for n in range(1, MANY, 20)]
    start = perf_counter()
    total = sum(formula.evaluate_many(rows))
    taken = perf_counter() - start
    if total != sum(range(1, MANY, 20)) + len(rows) / 2:
        raise WrongResult(f"{formula.source}: the totals add up to {total}")
    return taken / len(rows) * 1e6


def beyond():
    entrants = {}
    for size in (FEW, MANY):
        for each, formula in (prepared := lookups(size)):
            entrants[each.name, size] = calls(each, formula.evaluate)
            entrants[each.name, "lambda"] = calls(each, each.by_hand)
    for each, formula in named():
        entrants[each.name, "named"] = calls(each, formula.evaluate)
        entrants[each.name, "in place"] = calls(each, each.by_hand)
    ns = race(entrants, seconds=8)

    def worst(sources, ours, base):
        return max(ns[source, ours] / ns[source, base] for source in sources)

    what = f"The worst of {len(LOOKUPS)} lookups in a constant of {MANY:,} rows"
    yield Figure(f"{what}, against {FEW} rows", worst(LOOKUPS, MANY, FEW), "×", at_most=2)
    yield Figure("The worst against a `dict` in a lambda", worst(LOOKUPS, MANY, "lambda"), "×", at_most=20)
    totals = {each.name: formula for each, formula in prepared}[_TOTAL]
    yield Figure("`SUMIF` there, on a criterion that it has not met", _first_microseconds(totals), "µs")
    what = f"A named formula against its text in place, the worst of {len(CALLS)}"
    yield Figure(what, worst(CALLS, "named", "in place"), "×", at_most=1.5)
    rows = [[f"`{source}`", *(f"{ns[source, key]:,.0f} ns" for key in ("lambda", FEW, MANY))] for source in LOOKUPS]
    yield table(["Lookup", "lambda", f"{FEW} rows", f"{MANY:,} rows"], rows)
