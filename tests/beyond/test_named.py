"""`formulas=`."""

import pickle
from datetime import date
from decimal import Decimal

import pytest

from exprlang import Environment, EvaluationError, FormulaError, InvalidFormula, LimitExceeded, Limits
from tests.compiler.running import Compiled, clock, interpreted

FORMULAS = {
    "gross(net, rate)": "=ROUND(net*(1+rate), 2)",
    "taxed(net)": "gross(net, VAT)",
    "per(a, b)": "a / b",
    "ratio(a, b)": "=a/b",
    "safely(x)": "=IFERROR(x, 0)",
    "twice(VAT)": "VAT * 2",
    "total(items)": "sum(x for x in items)",
    "amounts(lines)": "={lines.amount}",
    "this_year()": "=YEAR(TODAY())",
    "across(xs)": "=TRANSPOSE(xs)",
    "share(part, whole)": "=\n  100 * per(part, whole)",
    "spin(n)": "sum(1 for _ in range(n))",
    "grade(level)": "1 if level == 'gold' else 0",
}


@pytest.fixture(scope="module")
def env():
    return Environment(constants={"VAT": 0.19}, formulas=FORMULAS, clock=clock)


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("gross(n, 0.5)", 15),
        ("gross(rate=0.5, net=n)", 15),
        ("=GROSS(n, 50%)", 15),
        ("=taxed(n)", 11.9),
        ("twice(n) + VAT", 20.19),
        ("=per(n, 4)", 2.5),
        ("per(per(n, 2), per(n, 5))", 2.5),
        ("[total([x, total([x, n])]) for x in [1, 2]]", [12, 14]),
        ("max([1, 3, 2], key=twice)", 3),
        ("=LET(net, 1, rate, 2, gross(rate, net))", 4),
        ("=safely(n/0)", 0),
        ("=amounts(lines)", [1, 2]),
        ("this_year()", 2024),
        ("=SUM({1;2}*across({1;2}))", 9),
    ],
)
def test_either_syntax_calls_either_and_the_whole_is_compiled(env, source, value):
    row = {"n": 10, "net": "not seen", "lines": [{"amount": 1}, {"amount": 2}]}
    program = env.compile(source)._accelerator.program
    assert repr(env.evaluate(source, row)) == repr(value)
    assert Compiled(program, [row]).serve(row) == (interpreted(program, row), True)
    assert env.compile(source).fields <= {"n", "lines"}


def test_a_function_that_takes_a_lambda_takes_a_named_formula(env):
    assert env.evaluate("=MAP({1;2}, twice)") == [2, 4]


def test_a_named_formula_shadows_a_built_in_and_may_call_the_host():
    calls = []
    env = Environment(formulas={"abs(x)": "note(x) + note(x)"}, functions={"note": lambda x: calls.append(x) or x})
    assert env.evaluate("abs(note(-1))") == env.evaluate("=ABS(-1)") == -2
    assert len(calls) == 5


@pytest.mark.parametrize(
    ("source", "code", "call", "inside"),
    [
        ("1 + per(1, 0)", "division-by-zero", "per(1, 0)", "in `per` (line 1, column 1: `a / b`): "),
        ("1 + ratio(1, 0)", "#DIV/0!", "ratio(1, 0)", "in `ratio` (line 1, column 2: `a/b`): "),
        ("=1+ratio(1, 0)", "#DIV/0!", "ratio(1, 0)", "in `ratio` (line 1, column 2: `a/b`): "),
        ("=1+share(1, 0)", "division-by-zero", "share(1, 0)", "in `share` → `per` (line 1, column 1: `a / b`): "),
        ("share(1e308, 1)", "#NUM!", "share(1e308, 1)", "in `share` (line 2, column 3: `100 * per(part, whole)`): "),
        ("=ratio(1, 2/0)", "#DIV/0!", "2/0", "division"),
        ("=per(1, 2/0)", "#DIV/0!", "2/0", "division"),
        ("per(1, per(1, 0))", "division-by-zero", "per(1, 0)", "in `per` (line 1"),
        ("=IFERROR(amounts(1), 0)", "unknown-key", "amounts(1)", "in `amounts` (line 1, column 2: `{lines.amount}`)"),
        ("=IFERROR(spin(10^7*1), 0)", "limit-steps", "spin(10^7*1)", "in `spin` (line 1"),
    ],
)
def test_an_error_shows_the_call_and_the_place_inside(env, source, code, call, inside):
    with pytest.raises(FormulaError) as caught:
        env.evaluate(source)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.code, source[error.span.start : error.span.end]) == (code, call)
    assert error.message.startswith(inside)
    assert source in str(error)


def test_iferror_catches_a_failure_in_python_syntax_as_the_like_error(env):
    formula = env.compile("=IFERROR(per(1, n), ERROR.TYPE(per(1, n)))")
    assert list(formula.evaluate_many([{"n": 2}, {"n": 0}] * 20)) == [0.5, 2] * 20


def test_all_calls_spend_the_callers_one_budget(env):
    tight = env._replace(limits=Limits(steps=3_000))
    assert tight.evaluate("spin(500)") == 500
    with pytest.raises(LimitExceeded, match="3,000 steps"):
        tight.evaluate("spin(500) + spin(500) + spin(500)")


def test_calls_that_multiply_or_nest_without_end_are_refused_unrun():
    doubling = {"f0(x)": "x"} | {f"f{n}(x)": f"f{n - 1}(x) + f{n - 1}(x)" for n in range(1, 60)}
    nesting = {"f0(x)": "x"} | {f"f{n}(x)": f"f{n - 1}(x)" for n in range(1, 2_000)}
    for formulas, source, code in (doubling, "f59(1)", "limit-source-bytes"), (nesting, "f1999(1)", "limit-depth"):
        env = Environment(formulas=formulas)
        with pytest.raises(LimitExceeded, match="with each named formula written out") as caught:
            env.compile(source)
        assert (caught.value.code, caught.value.span.start) == (code, 0)
        assert [each.code for each in env.check(source).diagnostics] == [code]
        assert env.evaluate("f5(1)") in (1, 32)


def test_the_checker_follows_the_types_through(env):
    typed = env._replace(fields={"n": int, "name": str, "maybe": int | None})
    assert [typed.check(each).type for each in ("twice(n)", "twice(name)", "per(n, n)")] == ["int", "str", "float"]
    assert typed.check("grade('silver') + grade(name)").diagnostics == ()
    (warning,) = typed.check("1 + twice(maybe)").diagnostics
    assert (warning.code, warning.span.start, warning.message[:10]) == ("may-be-none", 4, "in `twice`")
    with pytest.raises(InvalidFormula, match=r"type-mismatch\]: in `per`"):
        typed.compile("per(name, 2)")


@pytest.mark.parametrize("source", ["gross(1)", "=gross(1, 2, 3)", "gross(1, net=2)", "gross(1, rat=2)"])
def test_a_call_that_does_not_fit_is_a_mistake(env, source):
    with pytest.raises(InvalidFormula, match="wrong-arguments"):
        env.compile(source)
    assert [each.code for each in env.check(source).diagnostics] == ["wrong-arguments"]


def test_completion_offers_them_and_knows_what_they_give(env):
    for source in "gro", "=gro":
        first = env.complete(source, len(source))[0]
        assert (first.insert, first.detail, first.doc) == ("gross(", "gross(net, rate)", FORMULAS["gross(net, rate)"])
    shaped = Environment(fields={"order": {"total": float}}, formulas={"same(x)": "x"})
    assert [each.label for each in shaped.complete("same(order)['", 13)] == ["total"]


def test_an_explanation_goes_inside(env):
    source = "=IFERROR(per(n, 0), taxed(n))"
    explanation = env.compile(source).explain({"n": 10})
    failed, taxed = explanation.children
    assert (explanation.value, failed.error.code, taxed.value) == (11.9, "division-by-zero", 11.9)
    assert [(each.text, each.note) for each in taxed.children] == [("n", "as net"), ("gross(net, VAT)", "inside taxed")]
    assert taxed.children[1].span == taxed.span


def test_the_options_hold_inside():
    formulas = {"third(x)": "x / 3 + 0.1", "fifth(x)": "=x/5+0.1", "since(o)": "o.when.year"}
    env = Environment(formulas=formulas, decimal=True, dots=True)
    assert env.evaluate("=third(x)", {"x": 0.6}) == env.evaluate("fifth(1)") == Decimal("0.3")
    assert env.evaluate("=since(o)", {"o": {"when": date(2026, 1, 1)}}) == 2026
    assert Environment(formulas={"both(a)": "a&a"}, syntax="sheet").evaluate("both(1)") == "11"


def test_they_pickle_as_text_and_are_read_once(env):
    data = pickle.dumps(env.compile("taxed(n)"))
    assert b"exprlang._" not in data
    assert pickle.loads(data).evaluate({"n": 10}) == 11.9
    assert env._replace(fields=["n"])._formulas is env._formulas
    assert [Environment(formulas={"f()": each}).evaluate("f()") for each in "12"] == [1, 2]


@pytest.mark.parametrize(
    ("formulas", "code", "message"),
    [
        ({"a(x)": "1 + a(x)"}, "cycle", "formula `a`: it calls itself: a → a"),
        ({"a(x)": "b(x)", "b(x)": "=C(x)", "c(x)": "max([x], key=a)"}, "cycle", "a → b → c → a"),
        ({"a(x)": "x + price"}, "unknown-field", "does not see the row"),
        ({"a(x)": "={order.total}"}, "unknown-field", "`order` is neither"),
        ({"a(rate)": "=rat"}, "unknown-field", "did you mean `rate`"),
        ({"a(x)": "x.title()"}, "not-allowed", "must be in the language"),
        ({"a(x)": "x +"}, "syntax", "formula `a`: "),
        ({"a(x)": "nope(x)"}, "unknown-function", "formula `a`: "),
        ({"a(x)": "b()", "b(x)": "x"}, "wrong-arguments", "formula `a`: `b` needs"),
    ],
)
def test_a_mistake_in_one_shows_when_the_environment_is_made(formulas, code, message):
    with pytest.raises(InvalidFormula, match=message) as caught:
        Environment(formulas=formulas)
    assert caught.value.code == code
    assert next(iter(formulas.values())) in str(caught.value)


@pytest.mark.parametrize(
    ("formulas", "error", "message"),
    [
        (["a(x)"], TypeError, "must be a mapping"),
        ({"a(x)": 1}, TypeError, "must be text"),
        ({"rate": "1"}, ValueError, r"as in 'rate\(\)'"),
        ({"a(x y)": "1"}, ValueError, "plain name"),
        ({"a(x=1)": "1"}, ValueError, "plain name"),
        ({"if(x)": "1"}, ValueError, "plain name"),
        ({"a(x, x)": "1"}, ValueError, "twice"),
        ({"a(x)": "1", "a(x, y)": "1"}, ValueError, "another formula"),
        ({"hosted(x)": "1"}, ValueError, "a host function"),
        ({"field(x)": "1"}, ValueError, "`field`"),
    ],
)
def test_a_bad_heading_is_the_programs_mistake(formulas, error, message):
    with pytest.raises(error, match=message):
        Environment(formulas=formulas, functions={"hosted": abs})


def test_a_host_functions_own_error_is_not_changed_by_being_placed():
    error = EvaluationError("no")

    def refuse():
        raise error

    env = Environment(formulas={"f()": "refuse()"}, functions={"refuse": refuse})
    for _ in range(2):
        with pytest.raises(EvaluationError, match=r"\]: in `f` \(line 1, column 1: `refuse\(\)`\): no\n"):
            env.evaluate("f()")
