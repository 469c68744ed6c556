import itertools
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from escalate import Engine, SandboxError
from escalate._sandboxes import exchange
from exprlang import Environment, EvaluationError, InvalidFormula, Limits
from tests.wire.samples import AWKWARD


@pytest.fixture
def guests(monkeypatch):
    """The real guests that have served a job, by their channels."""
    served, run_job = [], exchange.run_job
    monkeypatch.setattr(exchange, "run_job", lambda channel, *rest: served.append(channel) or run_job(channel, *rest))
    return served


def test_only_evaluating_other_python_starts_a_guest(engine, guests):
    assert engine.evaluate("a * 2", {"a": 2}) == 4
    with pytest.raises(InvalidFormula):
        engine.compile("a *")
    formula = engine.compile("name.title()")
    assert (formula.tier, formula.fields, list(formula.evaluate_many([])), guests) == ("sandbox", {"name"}, [], [])
    assert formula.evaluate({"name": "ada", "unmentioned": object()}) == "Ada"
    assert len(guests) == 1


def test_values_cross_both_ways_unchanged(sandbox):
    with Engine(sandbox=sandbox, cpu_seconds=10) as engine:
        results = engine.compile("[x].pop()").evaluate_many({"x": value} for value in AWKWARD)
        assert list(map(repr, results)) == list(map(repr, AWKWARD))


def test_a_guest_has_the_environments_clock_and_zone(sandbox):
    env = Environment(timezone="Europe/Paris", clock=lambda: datetime(2024, 7, 1, tzinfo=UTC))
    with Engine(env, sandbox=sandbox, cpu_seconds=10) as engine:
        assert engine.evaluate("now().strftime('%H:%M %Z'), str(now().tzinfo)") == ("02:00 CEST", "Europe/Paris")


def test_what_loads_on_first_use_works_under_confinement(sandbox):
    source = """
import datetime, random, zoneinfo
moment = datetime.datetime.strptime("2024-03-01 +0000", "%Y-%m-%d %z")
there = moment.astimezone(zoneinfo.ZoneInfo("America/Argentina/Salta"))
[there.strftime("%d %b %H"), matches("ab", "a."), random.random() < 1,
 statistics.stdev([1, 2, 3]), "é".encode("cp1252")[0]]
"""
    with Engine(sandbox=sandbox, cpu_seconds=10) as engine:
        assert engine.evaluate(source) == ["29 Feb 21", True, True, 1.0, 0xE9]


def test_rows_are_read_lazily_with_one_guest_a_batch(sandbox):
    numbers = itertools.count()
    with Engine(sandbox=sandbox) as engine:
        results = engine.compile("name.title()").evaluate_many({"name": f"a{n}"} for n in numbers)
        assert list(itertools.islice(results, 10_000)) == [f"A{n}" for n in range(10_000)]
    assert next(numbers) == 10_000


def test_large_rows_and_large_results_take_more_guests(engine, guests):
    assert list(engine.compile("s.count('x')").evaluate_many([{"s": "x" * 2**22}] * 3)) == [2**22] * 3
    assert len(guests) == 2
    results = engine.compile("s.upper() * 2**22").evaluate_many({"s": s} for s in "abc")
    assert [(text[0], len(text)) for text in results] == [(s, 2**22) for s in "ABC"]
    assert len(guests) == 4


def test_a_bad_row_fails_alone(engine):
    rows = [{"s": "a"}, {"s": object()}, {}, {"s": 1}, {"s": "x" * 2**23}, {"s": "b"}]
    formula = engine.compile("t = s\nt.upper()")
    first, *errors, last = formula.evaluate_many(rows, return_errors=True)
    assert (first, last, errors[2].span.line) == ("A", "B", 2)
    assert [e.code for e in errors] == ["unsupported-value", "missing-field", "type-mismatch", "limit-row-bytes"]
    results = formula.evaluate_many(rows)
    assert next(results) == "A"
    with pytest.raises(EvaluationError, match="`s`"):
        next(results)


def test_results_come_before_a_fault_in_the_rows_source(engine):
    results = engine.compile("n.bit_length()").evaluate_many({"n": 4 // n} for n in (1, 0))
    assert next(results) == 3
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_results_become_plain_or_say_why_not(engine):
    expected = {
        "Counter('aab')": "{'a': 2, 'b': 1}",
        "defaultdict(list, a=[1])": "{'a': [1]}",
        "namedtuple('P', 'x y')(1, 2)": "(1, 2)",
        "[{1}]": "unsupported-value",
        "1j": "unsupported-value",
        "b'a'": "unsupported-value",
        "(i for i in 'a')": "unsupported-value",
        "Thing()": "unsupported-value",
        "cycle": "limit-depth",
        "nest(101, list)": "limit-depth",
        "nest(100, list)": "[" * 100 + "0" + "]" * 100,
        "nest(100, tuple)": "(" * 100 + "0" + ",)" * 100,
        "2**4096": "limit-int-bits",
        "[['x' * 10**4] * 10**4] * 10**4": "limit-result-bytes",
        "{i * (2**61 - 1): 0 for i in range(99)}": "limit-steps",
    }
    source = (
        "from collections import Counter, defaultdict, namedtuple\n"
        "class Thing: pass\n"
        "def nest(n, kind): return kind([nest(n - 1, kind)]) if n else 0\n"
        "cycle = []\ncycle.append(cycle)\n"
        f"[{', '.join(f'lambda: {case}' for case in expected)}][n]()"
    )
    outcomes = list(engine.compile(source).evaluate_many(({"n": n} for n in range(len(expected))), return_errors=True))
    assert [getattr(each, "code", repr(each)) for each in outcomes] == list(expected.values())
    assert all(each.hint for each in outcomes if isinstance(each, Exception))


def test_a_refusal_by_the_guardrail_fails_every_row(engine):
    errors = list(engine.compile("x = 1\nx.__class__").evaluate_many([{}, {}], return_errors=True))
    assert [(type(error), error.span.line) for error in errors] == [(InvalidFormula, 2)] * 2


def test_a_view_brings_its_own_environment(engine):
    clock = lambda: datetime(2024, 1, 1, 23, tzinfo=UTC)  # noqa: E731
    env = Environment(missing="none", timezone="Asia/Tokyo", clock=clock, limits=Limits(int_bits=20_000))
    with engine.using(env) as view:
        assert view.evaluate("[today().isoformat(), absent, 10**5000]") == ["2024-01-02", None, 10**5000]
    assert engine.compile("'a'.upper()").evaluate() == "A"


def test_host_functions_do_not_cross(engine):
    with pytest.raises(InvalidFormula) as caught:
        engine.using(Environment(functions={"vat": abs})).compile("1 + vat(x).real")
    assert (caught.value.code, caught.value.span.start) == ("host-function", 4)


def test_a_sandbox_error_is_raised_even_with_return_errors(engine):
    engine.close()
    with pytest.raises(SandboxError, match="closed"):
        list(engine.compile("s.upper()").evaluate_many([{"s": ""}], return_errors=True))


@pytest.mark.parametrize(
    "option",
    [
        {"sandbox": "docker"},
        {"sandbox": "http://"},
        {"timeout": float("nan")},
        {"cpu_seconds": "1"},
        {"memory_bytes": 1},
        {"env": {}},
        {"warm": -1},
        {"warm": 3, "max_guests": 2},
        {"max_guests": 0},
        {"token": b"a"},
    ],
)
def test_a_bad_option_is_named(option):
    with pytest.raises((TypeError, ValueError), match=next(iter(option))):
        Engine(**option)


def test_the_host_needs_no_posix_module_and_never_loads_the_guardrail():
    code = """
import sys
sys.modules.update(dict.fromkeys(["resource", "fcntl", "pwd", "RestrictedPython"]))
import escalate
print(escalate.Engine().evaluate("1 + 1"), escalate.Engine(sandbox="process").evaluate("'a'.upper()"))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "2 A\n"
