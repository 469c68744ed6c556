"""Constants and named formulas in the sandbox."""

import pickle
from dataclasses import replace
from decimal import Decimal

import pytest

from escalate import Engine
from exprlang import Environment, EvaluationError, InvalidFormula, LimitExceeded, Limits
from tests.compiler.running import clock
from tests.sandboxes.kinds import WITHOUT_KVM, ready
from tests.service.servers import serving

CONSTANTS = {"VAT": 0.19, "Unit Rate": 2, "Xs": [3, 1, 2], "D": {"a": [1], "n": 1}, "Secret": "unmentioned"}
FORMULAS = {
    "gross(net)": "=ROUND(net*(1+VAT), 2)",
    "per(VAT, b)": "VAT\n/ b",
    "rare(x)": '=ROMAN(x)&TEXT(TODAY(), "yyyy")&REGEXTEST("a", "a")',
    "spin(n)": "sum(1 for _ in range(n))",
    "hosted(x)": "indirect(x)",
    "indirect(x)": "note(x)",
}
ENV = Environment(constants=CONSTANTS, formulas=FORMULAS, functions={"note": abs}, clock=clock)
ALL_AT_ONCE = "t = gross(n)\n[t, per(b=2, VAT=field('Unit Rate')), list(map(gross, Xs)), rare(4), D]"
ITS_VALUE = [11.9, 1.0, [3.57, 1.19, 2.38], "IV2024TRUE", CONSTANTS["D"]]


@pytest.fixture(scope="module")
def engine():
    with Engine(ENV, sandbox="process") as engine:
        yield engine


@pytest.mark.parametrize("kind", [*WITHOUT_KVM, pytest.param("firecracker", marks=pytest.mark.vm)])
def test_each_kind_of_guest_has_them(kind):
    with Engine(ENV, sandbox=ready(kind), cpu_seconds=30, timeout=300) as engine:
        formula = engine.compile(ALL_AT_ONCE)
        assert (formula.tier, formula.fields, engine.check(ALL_AT_ONCE).fields) == ("sandbox", {"n"}, {"n"})
        assert list(formula.evaluate_many([{"n": 10, "VAT": 9, "Xs": []}] * 30)) == [ITS_VALUE] * 30


def test_a_remote_worker_has_them_and_refuses_what_is_malformed():
    with serving() as server, Engine(ENV, sandbox=server.url) as engine:
        assert engine.evaluate(ALL_AT_ONCE, {"n": 10}) == ITS_VALUE
        formula = engine.compile("t = gross(1)\nt")
        formula._formulas = (("gross(net)", "net +"),)
        with pytest.raises(InvalidFormula, match="formula `gross`"):
            formula.evaluate({})
        formula._constants = ("[1]",)
        with pytest.raises(Exception, match=r"constants\.0: should be one line"):
            formula.evaluate({})


def test_a_job_has_only_what_is_mentioned_and_has_it_once(engine, monkeypatch):
    jobs, run = [], engine._sandbox.run
    monkeypatch.setattr(engine._sandbox, "run", lambda job, *rest: jobs.append(job) or run(job, *rest))
    list(engine.compile("t = gross(n)\nt + len(Xs)").evaluate_many([{"n": 1, "Xs": 1}] * 3))
    (job,) = jobs
    assert job.constants == ('{"VAT":0.19}', '{"Xs":[3,1,2]}')
    assert job.formulas == (("gross(net)", FORMULAS["gross(net)"]),)
    assert job.rows == [b'{"n":1}'] * 3


@pytest.mark.parametrize("options", [{}, {"decimal": True}, {"dots": True}])
@pytest.mark.parametrize(
    "change",
    [
        "Xs.append(0)",
        "f = Xs.pop\nf()",
        "list.sort(Xs)",
        "Xs[0] += 1",
        "del Xs[:1]",
        "t = Xs\nt += [1]",
        "t = Xs\nt *= 2",
        "for Xs[0] in [7]: pass",
        "D['a'].clear()",
        "t = {'k': D['a']}\nt['k'] += [1]",
        "t = [Xs]\nt[0] *= 2",
        "t = D\nt |= {'z': len(D)}",
        "D.update(z=len(D))",
        "import heapq\nheapq.heappop(Xs)",
        "from operator import setitem as put\nput(Xs, 0, Xs[0] + 1)",
        "import bisect\nbisect.insort(Xs, 1)",
        "from collections import ChainMap\nChainMap(D)['z'] = len(D)",
    ],
)
def test_a_row_may_change_a_constant_but_no_other_row_sees_that(engine, change, options):
    view = engine.using(Environment(constants=CONSTANTS, **options))
    formula = view.compile(f"before = str([Xs, D])\n{change}\n[before, str([Xs, D])]")
    first, second = formula.evaluate_many([{}, {}])
    assert first == second
    assert first[0] == str([CONSTANTS["Xs"], CONSTANTS["D"]]) != first[1]


def test_rows_that_change_only_their_own_lists_share_one_copy(engine):
    source = "t = []\nt.append(1)\nc = {'n': 0}\nc['n'] += 1\nt += Xs\nhash(Xs.count)"  # That of the list's identity.
    assert len(set(engine.compile(source).evaluate_many([{}] * 50))) == 1


def test_an_error_shows_the_call_and_the_place_inside(engine):
    with pytest.raises(EvaluationError) as caught:
        engine.evaluate(source := "t = 0\n1 + per(1, t)")
    error = caught.value
    assert (error.code, source[error.span.start : error.span.end]) == ("division-by-zero", "per(1, t)")
    assert error.message.startswith("in `per` (line 1, column 1: `VAT / b`)")
    with pytest.raises(EvaluationError, match="`per` needs a value for `b`"):
        engine.evaluate("t = 0\nper(t)")


def test_the_limits_and_the_options_hold_in_a_guest(engine):
    with pytest.raises(LimitExceeded, match=r"in `spin`.*500 steps"):
        engine.using(ENV._replace(limits=replace(Limits(), steps=500))).evaluate("t = spin(1000)\nt")
    exact = engine.using(ENV._replace(decimal=True))
    assert exact.evaluate("t = gross(1)\nt + VAT") == Decimal("1.38")


@pytest.mark.parametrize("source", ["t = hosted(1)\nt", "list(map(hosted, [1]))"])
def test_a_named_formula_that_reaches_the_host_cannot_be_called_from_a_guest(engine, source):
    with pytest.raises(InvalidFormula, match="`hosted` calls `note`, and so is not available in the sandbox"):
        engine.compile(source)
    assert "host-function" in [each.code for each in engine.check(source).diagnostics]


def test_constants_too_large_for_a_guest_are_refused_before_one_starts(engine):
    view = engine.using(Environment(constants={"Big": ["x" * 1000] * 9000}))
    with pytest.raises(LimitExceeded, match="with `Big`, the constants are too large"):
        view.compile("t = Big\nlen(t)")
    assert view.evaluate("len(Big)") == 9000


def test_a_pickled_submission_keeps_them(engine):
    view = engine.using(Environment(constants=CONSTANTS, formulas={"gross(net)": FORMULAS["gross(net)"]}))
    assert pickle.loads(pickle.dumps(view.compile("t = gross(10)\nt + len(Xs)"))).evaluate({}) == 14.9
