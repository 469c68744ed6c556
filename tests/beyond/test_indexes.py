"""A search in a constant gives what the same search in a field gives, and does not read the constant through."""

import random
import tracemalloc
from collections import Counter
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pytest

from exprlang import Environment, LimitExceeded, Limits
from exprlang._library.sheet import conditional
from tests.compiler.running import Compiled, Failure, interpreted, interpreter, outcome, program_of, served_alike, typed
from tests.properties.checks import LONG, scaled

TEXTS = ["a", "A", "b", "ab", "AB", "a*", "a?", "a~*", "~~", "~", "", " ", "é", "É", "e", "ß", "SS", "a-b", "TRUE"]
TEXTS += ["1", "01", "1.0", "2.5", "50%", "2026-01-31", "2026-01-31T00:00", "#N/A"]
WHOLE = [0, 1, 2, 3, 5, 8, -1, -2, 46053, 2**53 + 1, 2**61, 10**30]
NUMBERS = [*WHOLE, 0.0, -0.0, 1.0, 2.5, 0.5, 0.1 + 0.2, 0.3, 2.0**53, Decimal(1), Decimal("2.50"), Decimal("0.3")]
DAYS = [date(2026, 1, 31), date(2026, 2, 1), date(1900, 1, 1), date(2025, 12, 24)]
MOMENTS = [*DAYS, datetime(2026, 1, 31), datetime(2026, 1, 31, tzinfo=UTC), time(12), timedelta(1)]
ODD = [None, None, True, False, float("inf"), float("nan"), Decimal("NaN"), {"a": 1}]
EVERYTHING = TEXTS + NUMBERS + MOMENTS + ODD
CRITERIA = ["=a", "=", "=1", "<>a", ">1", "<b", "*", "a*", "=A~~", "true", "=2026-01-31"]

SHEET = [
    *(f"=MATCH(x, {{T.k}}, {kind})" for kind in (-1, 0, 1)),
    *(f"=XMATCH(x, K, {match}, {search})" for match in (-1, 0, 1, 2) for search in (1, -1, 2, -2)),
    *(f'=XLOOKUP(x, {{T.k}}, {{T.v}}, "none", {match}, {search})' for match in (-1, 0, 1) for search in (1, -1, 2)),
    "=XLOOKUP(x, K, V)",
    "=XLOOKUP(x, K, V, x)",
    "=XLOOKUP(x, K, G,, 2)",
    "=XLOOKUP(x, Across, {T.more.w}, 0.5)",
    "=XMATCH(x, K, 3)",
    "=VLOOKUP(x, G, 2, FALSE)",
    "=VLOOKUP(x, G, 2)",
    "=VLOOKUP(x, K, 1, 0)",
    "=HLOOKUP(x, H, 2, FALSE)",
    "=HLOOKUP(x, H, 2)",
    "=LOOKUP(x, K, V)",
    "=LOOKUP(x, G)",
    "=INDEX(V, MATCH(x, K, 0))",
    "=INDEX(G, MATCH(x, INDEX(G, 0, 1), 0), 2)",
    "=INDEX(G, x, 0)",
    "=INDEX(K, x)",
    "=LET(keys, K, XMATCH(x, keys))",
    "=COUNTIF(K, x)",
    "=COUNTIF(G, x)",
    "=SUMIF(K, x)",
    "=SUMIF({T.k}, x, {T.v})",
    "=SUMIF(K, x, G)",
    "=AVERAGEIF(K, x, V)",
    '=SUMIFS(V, K, x, V, ">2")',
    "=COUNTIFS(V, 3, Across, x)",
    "=MAXIFS(V, K, x)",
    "=MINIFS(K, K, x)",
    "=AVERAGEIFS(V, K, x)",
    "=COUNTIFS(K, x, K, x)",
    "=GET(D, x)",
    "=GET(D, x, 0)",
]
PYTHON = ["x in K", "x not in Across", "(x, 1) in Pairs", "[x, 1] in G", "x in D", "D[x]", "get(D, x, -1)"]


def tables(chance):
    pool = chance.choice([TEXTS, WHOLE, NUMBERS, DAYS, [*DAYS, *TEXTS], [*WHOLE, None, "a"], EVERYTHING])
    keys = chance.choices(pool, k=chance.choice([1, 2, 5, 12, 40]))
    if pool in (WHOLE, NUMBERS, DAYS, TEXTS) and chance.random() < 0.7:
        keys = sorted(dict.fromkeys(keys) if chance.random() < 0.5 else keys, reverse=chance.random() < 0.3)
    values = [chance.choice([place, place, place + 0.5, None]) for place in range(len(keys))]
    pairs = list(zip(keys, values, strict=True))
    return pool, {
        "K": keys,
        "V": values,
        "Across": tuple(keys),
        "T": [{"k": key, "v": value, "more": {"w": value}} for key, value in pairs],
        "G": list(map(list, pairs)),
        "H": [keys, values],
        "Pairs": pairs,
        "D": {key: value for key, value in pairs if type(key) is not dict},
    }


@pytest.mark.parametrize("decimal", [False, True])
@pytest.mark.parametrize("source", SHEET + PYTHON)
def test_an_index_gives_what_a_scan_gives(source, decimal):
    chance, tally = random.Random(None if LONG else source), Counter()
    scan = program_of(source, decimal=decimal)
    for _ in range(scaled(2 if decimal else 8)):
        pool, constants = tables(chance)
        indexed = program_of(source, constants=constants, decimal=decimal)
        sought = [*chance.choices(pool, k=8), *chance.choices(EVERYTHING + CRITERIA, k=6), constants["K"][-1], 1]
        rows = [{"x": each} for each in [*sought, *sought[:4]]]
        expected = [interpreted(scan, row | constants) for row in rows]
        assert [interpreted(indexed, row) for row in rows] == expected, constants
        served_alike(indexed, rows, expected, known=rows[:1])
        served_alike(indexed, rows, expected, known=rows)
        tally["values"] += sum(not isinstance(each, Failure) for each in expected)
    assert tally["values"] or source.endswith(("2, 2)", "2, -2)"))


SIZE = 10_000
LARGE = {
    "Codes": [f"c{n:05}" for n in range(SIZE)],
    "Ids": list(range(0, 3 * SIZE, 3)),
    "Falling": list(range(SIZE, 0, -1)),
    "Days": [date(2000, 1, 1) + timedelta(n) for n in range(SIZE)],
    "T": [{"code": f"c{n:05}", "rate": n / 4, "at": {"zip": n}} for n in range(SIZE)],
    "G": [[n, f"c{n:05}"] for n in range(SIZE)],
    "ById": {n: n + 1 for n in range(SIZE)},
}
NAMED = {"has(items, x)": "x in items", "find(x, keys)": "=XMATCH(x, keys)"}
ROW = {"code": "C00008", "id": 9, "real": 10.5, "day": date(2000, 1, 3)}
LOOKUPS = {
    "=XLOOKUP(code, {T.code}, {T.rate})": 2,
    "=XLOOKUP(id, {T.at.zip}, Codes)": "c00009",
    '=XLOOKUP(code&"?", Codes, Ids, "none")': "none",
    "=XLOOKUP(real, Ids, Codes,, 1)": "c00004",
    "=XLOOKUP(real, Ids, Codes,, -1, 2)": "c00003",
    "=XMATCH(day, Days)": 3,
    "=MATCH(real, Ids)": 4,
    "=VLOOKUP(id, G, 2, FALSE)": "c00009",
    "=VLOOKUP(real, G, 2)": "c00010",
    "=INDEX(G, MATCH(code, INDEX(G, 0, 2), 0), 1)": 8,
    "=GET(ById, id)": 10,
    "=find(code, Codes)": 9,
    "=has(Ids, id)": True,
    "lower(code) in Codes": True,
    "id + 1 not in Ids": True,
    "ById[id]": 10,
    "get(ById, id)": 10,
}
CHECKED = {
    "=MATCH(real, Falling, -1)": SIZE - 10,
    "=XMATCH(real, Falling, 1, -2)": SIZE - 10,
    "=MATCH(id, Falling)": None,
    "=LOOKUP(code, Codes, Ids)": 24,
    "=COUNTIF(Codes, code)": 1,
    "=SUMIF(Codes, code, Ids)": 24,
    '=SUMIF(Codes, "none", Ids)': 0,
    '=SUMIFS({T.rate}, Ids, ">0", {T.code}, code)': 2,
    "=MAXIFS(Ids, Days, day)": 6,
    "sum(ById[n] for n in range(70))": 2485,
}


@pytest.fixture(scope="module")
def large():
    return Environment(constants=LARGE, formulas=NAMED, limits=Limits(steps=2_000, memory_bytes=50_000))


@pytest.mark.parametrize("decimal", [False, True])
@pytest.mark.parametrize(("source", "value"), (LOOKUPS | CHECKED).items())
def test_a_lookup_takes_far_fewer_steps_than_there_are_rows_and_as_many_each_time(large, source, value, decimal):
    program = large._replace(decimal=decimal).compile(f"=IFNA({source[1:]},BLANK())" if value is None else source)
    runs = [interpreter(program._accelerator.program, ROW) for _ in range(2)]
    assert [run.run() for run in runs] == [value, value]
    assert runs[0].budget.steps == runs[1].budget.steps


@pytest.mark.parametrize("decimal", [False, True])
@pytest.mark.parametrize("source", LOOKUPS)
def test_generated_code_uses_the_index_itself_and_keeps_to_the_limits(large, source, decimal):
    program = large._replace(decimal=decimal).compile(source)._accelerator.program
    compiled = Compiled(program, [ROW], many=False)
    assert compiled.serve(ROW) == (interpreted(program, ROW), True)
    if not source.startswith(("get", "=GET")):  # These name the checked call for a key that is not there.
        compiled.evaluate.__globals__["Budget"] = None
        assert compiled.serve(ROW)[1], "it went through the checked call"
    run = interpreter(program, ROW)
    run.run()
    tight = replace(program, limits=replace(program.limits, steps=program.limits.steps - run.budget.steps - 1))
    assert outcome(Compiled(tight, profile=compiled.profile, many=False).evaluate, ROW).code == "limit-steps"


@pytest.mark.parametrize(
    "source",
    [
        '=MATCH("*z", Ids, 0)',
        '=XMATCH("z", Codes, 3)',
        '=COUNTIF(Ids, ">1")',
        '=SUMIF(Codes, "c*", Ids)',
        "=SUMIF(Codes, code, G)",
        "=SUM({T.rate})",
        "=INDEX(G, 0, 0)",
        "[1] in G",
        "Ids",
    ],
)
def test_what_no_index_serves_is_charged_as_a_scan(large, source):
    with pytest.raises(LimitExceeded):
        large.evaluate(source, ROW)


TOTALS = [source for source in CHECKED if "IF" in source] + ['=COUNTIFS(Ids, ">"&id, Days, day)', "=SUMIF(Ids, real)"]


@pytest.mark.parametrize("decimal", [False, True])
@pytest.mark.parametrize("source", TOTALS)
def test_generated_code_remembers_a_total_and_still_pays_for_it(large, source, decimal, monkeypatch):
    program = large._replace(decimal=decimal).compile(source)._accelerator.program
    wanted = interpreted(program, ROW)
    compiled = Compiled(program, [ROW], many=False)
    assert compiled.serve(ROW) == (wanted, True)
    monkeypatch.setattr(conditional, "_shortlisted", None)
    assert compiled.serve(ROW) == (wanted, True)


def test_a_remembered_total_costs_what_it_first_did():
    env = Environment(constants={"K": ["a"] * 500}, formulas={"n(x)": "=COUNTIF(K, x)"}, limits=Limits(steps=50_000))
    compiled = Compiled(env.compile("sum([n(x) for x in xs])")._accelerator.program, [{"xs": ["a"]}])
    assert compiled.serve({"xs": ["a"] * 5}) == (typed(2500), True)
    assert compiled.serve({"xs": ["a"] * 100})[0].code == "limit-steps"


def test_what_is_remembered_is_bounded_by_the_table():
    formula = Environment(constants={"K": ["a", "b"]}).compile("=COUNTIF(K, x)")
    for n in range(100):
        formula.evaluate({"x": str(n)})
    tracemalloc.start()
    try:
        assert sum(formula.evaluate({"x": f"{n}"}) for n in range(3000)) == 0
        assert tracemalloc.get_traced_memory()[0] < 100_000
    finally:
        tracemalloc.stop()


def test_numbers_that_share_a_hash_make_no_index_slow():
    ids = [n * (2**61 - 1) for n in range(1, 60_000)]  # In a dict, these would take minutes.
    env = Environment(constants={"Ids": ids}, limits=Limits(steps=2_000))
    assert env.evaluate("=MATCH(x, Ids, 0)", {"x": ids[-1]}) == len(ids)
    assert env.evaluate("x in Ids", {"x": 5}) is False
    with pytest.raises(LimitExceeded):
        env.evaluate("x in Ids", {"x": 0})


def test_a_sparse_table_is_charged_and_not_kept():
    sparse = [{f"k{n}": n} for n in range(3000)]
    ragged = [list(range(3000)), *[[0]] * 3000]
    env = Environment(constants={"S": sparse, "R": ragged}, missing="none", limits=Limits(steps=2_000))
    for source in "=ROWS({S.k1})", "=XMATCH(1, {S.k1})", "=VLOOKUP(0, R, 1)":
        with pytest.raises(LimitExceeded):
            env.evaluate(source)
