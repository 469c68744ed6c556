import itertools
import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

import exprlang
from exprlang import Environment, EvaluationError, FieldSet, InvalidFormula, LimitExceeded, OutsideGrammar
from exprlang._sets.dependencies import Dependencies, Reads

INVOICE = {"gross": "=net+tax", "tax": "net * rate", "net": "price * qty", "label": "upper(name)"}
ROW = {"price": 2.5, "qty": 4, "rate": 0.5, "name": "ink"}


def counting():
    """An environment in which `count(name, value)` notes that a field was computed."""
    calls = []
    return Environment(functions={"count": lambda name, value: calls.append(name) or value}), calls


def test_fields_use_each_other_in_any_order():
    row = dict(ROW)
    fields = FieldSet(INVOICE)
    assert list(fields.evaluate(row).items()) == [("gross", 15), ("tax", 5.0), ("net", 10.0), ("label", "INK")]
    assert fields.fields == {"price", "qty", "rate", "name"}
    assert row == ROW


def test_thousands_deep():
    sources = {f"f{n}": f"f{n - 1} + 1" if n % 2 else f"=f{n - 1}+1" for n in range(3000, 0, -1)}
    fields = FieldSet(sources)
    assert fields.evaluate({"f0": 0})["f3000"] == 3000
    assert len(fields.affected_by(["f0"])) == 3000
    assert fields.evaluate({"f0": None}, return_errors=True)["f3000"].message.startswith("field `f1`: cannot use")
    with pytest.raises(InvalidFormula, match=r"f3000 → f2999 → .*\(2,902 more\).* f0 → f3000"):
        FieldSet(sources | {"f0": "f3000"})


def test_its_own_name_is_the_input_and_others_see_the_result():
    fields = FieldSet({"total": "price * qty", "price": "price * 2"})
    assert fields.evaluate({"price": 1, "qty": 3}) == {"total": 6, "price": 2}
    assert fields.fields == {"price", "qty"}
    assert fields.affected_by(["price"]) == {"price", "total"}


def test_a_stored_result_in_the_row_is_not_used():
    assert FieldSet(INVOICE).evaluate(ROW | {"net": 1})["tax"] == 5.0


def test_a_cycle_spells_out_its_path():
    with pytest.raises(InvalidFormula) as caught:
        FieldSet({"x": "1", "a": "x + b", "b": "=c*2", "c": "a"})
    assert caught.value.code == "cycle"
    assert "a → b → c → a" in caught.value.message
    assert (caught.value.span.start, caught.value.span.end) == (4, 5)


def test_a_name_with_a_dot_is_a_field_before_it_is_a_path():
    fields = FieldSet({"net.total": "=1", "x": "={net.total}+{order.qty}", "net": "x * 2"})
    assert fields.evaluate({"order": {"qty": 2}}) == {"net.total": 1, "x": 3, "net": 6}
    assert fields.fields == {"order"}


def test_a_mistake_names_its_field():
    with pytest.raises(InvalidFormula, match="field `b`"):
        FieldSet({"a": "1", "b": "1 +"})
    with pytest.raises(OutsideGrammar, match="field `b`"):
        FieldSet({"b": "name.title()"})


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [((["a"],), "must map names"), (({"a": 1},), "write '1'"), (({1: "1"},), "must be text"), (({" ": "1"},), "empty")],
)
def test_misuse(arguments, problem):
    with pytest.raises((TypeError, ValueError), match=problem):
        FieldSet(*arguments)


def test_declared_fields_gain_the_computed_ones():
    env = Environment(fields={"price": float, "qty": int, "note": str | None})
    fields = FieldSet({"b": "a * 2", "a": "price * qty", "note": "coalesce(note, '-')"}, evaluator=env)
    assert fields.evaluate({"price": 1.5, "qty": 2}) == {"b": 6.0, "a": 3.0, "note": "-"}
    with pytest.raises(InvalidFormula, match="did you mean `price`"):
        FieldSet({"a": "prise"}, evaluator=env)
    with pytest.raises(InvalidFormula, match="its own name means an input"):
        FieldSet({"a": "a + 1"}, evaluator=env)


FAILING = {"ratio": "a / b", "double": "ratio * 2", "sheet": "=ratio*2", "safe": "=IFERROR(ratio, -1)", "other": "a"}


def test_a_failure_raises_and_names_the_field_where_it_arose():
    with pytest.raises(EvaluationError, match=r"(?s)field `ratio`: division by zero.*a / b"):
        FieldSet(dict(reversed(FAILING.items()))).evaluate({"a": 1, "b": 0})


def test_a_failure_fails_only_the_fields_that_need_it():
    fields = FieldSet(FAILING | {"skipped": "ratio if b else 0", "seen": "=ISERROR(double)"})
    rows = [{"a": 1, "b": 2}] * 50 + [{"a": 1, "b": 0}]  # The last one meets compiled code.
    *_, good, bad = fields.evaluate_many(rows, return_errors=True)
    assert good == {"ratio": 0.5, "double": 1.0, "sheet": 1, "safe": 0.5, "other": 1, "skipped": 0.5, "seen": False}
    assert [bad[name] for name in ("safe", "other", "skipped", "seen")] == [-1, 1, 0, True]
    for name in ("ratio", "double", "sheet"):
        assert (bad[name].code, bad[name].message) == ("division-by-zero", "field `ratio`: division by zero")


def test_ifna_catches_only_its_own_kind():
    fields = FieldSet({"a": "=NA()", "b": "=1/0", "x": "=IFNA(a, 0)", "y": "=IFNA(b, 0)"})
    result = fields.evaluate({}, return_errors=True)
    assert (result["x"], result["y"].code) == (0, "#DIV/0!")


@pytest.mark.parametrize(("source", "kind"), [("prise", EvaluationError), ("9 ** 9 ** 9", LimitExceeded)])
def test_iferror_does_not_catch_what_it_never_catches(source, kind):
    result = FieldSet({"a": source, "b": "=IFERROR(a, 0)"}).evaluate({"price": 1}, return_errors=True)
    assert type(result["b"]) is kind


def test_a_missing_input_has_a_suggestion():
    with pytest.raises(EvaluationError, match="did you mean `price`"):
        FieldSet({"a": "prise"}).evaluate({"price": 1})


def test_any_mapping_is_a_row_and_stays_as_it_was():
    row = defaultdict(int, price=2)
    assert FieldSet({"a": "price", "b": "qty"}).evaluate(row, return_errors=True)["b"].code == "missing-field"
    assert row == {"price": 2}
    assert FieldSet({"a": "imag"}).evaluate(exprlang.as_row(2j, ["imag", "absent"])) == {"a": 2.0}


def test_a_host_functions_own_exception_reaches_the_caller():
    env = Environment(functions={"broken": lambda: {}["key"]})
    with pytest.raises(KeyError):
        FieldSet({"a": "broken()"}, evaluator=env).evaluate({}, return_errors=True)


def test_update_recomputes_only_what_changed():
    env, calls = counting()
    fields = FieldSet({name: f"count({name!r}, {s.lstrip('=')})" for name, s in INVOICE.items()}, evaluator=env)
    stored = ROW | fields.evaluate(ROW)
    calls.clear()
    assert fields.affected_by(["rate"]) == {"tax", "gross"}
    assert fields.update(stored, {"rate": 1}) == {"gross": 20.0, "tax": 10.0}
    assert calls == ["tax", "gross"]
    assert fields.update(ROW, {"rate": 1}) == {"gross": 20.0, "tax": 10.0}
    assert fields.update(stored, {"unread": 1}) == {}
    with pytest.raises(ValueError, match="`net` is computed"):
        fields.update(stored, {"net": 1})


def test_update_with_a_stored_failure():
    fields = FieldSet({"ratio": "a / b", "shown": "=IFERROR(ratio, fallback)", "scaled": "ratio * factor"})
    row = {"a": 1, "b": 0, "fallback": 0, "factor": 1}
    stored = row | fields.evaluate(row, return_errors=True)
    assert fields.update(stored, {"fallback": 7}) == fields.update(row, {"fallback": 7}) == {"shown": 7}
    with pytest.raises(EvaluationError, match="field `ratio`"):
        fields.update(stored, {"factor": 2})


@pytest.mark.parametrize("seed", range(20))
def test_update_agrees_with_evaluate(seed):
    chance = random.Random(seed)
    names, sources = ["a", "b", "c"], {}
    for n in range(12):
        sources[f"f{n}"] = chance.choice(["", "="]) + " + ".join(chance.sample(names, 2))
        names.append(f"f{n}")
    fields = FieldSet(dict(chance.sample(list(sources.items()), 12)))
    row, changes = {"a": 1, "b": 10, "c": 100}, {chance.choice("abc"): 1000}
    before = fields.evaluate(row)
    assert before | fields.update(row | before, changes) == fields.evaluate(row | changes)


def test_many_rows_are_lazy():
    results = FieldSet({"a": "n + 1"}).evaluate_many({"n": n} for n in itertools.count())
    assert list(itertools.islice(results, 2)) == [{"a": 1}, {"a": 2}]


def test_all_fields_and_both_tiers_share_one_reading_of_the_clock(engine):
    ticks = (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=n) for n in itertools.count())
    view = engine.using(Environment(clock=lambda: next(ticks)))
    fields = FieldSet({"a": "day(today())", "b": "=DAY(TODAY())", "c": "today().day"}, evaluator=view)
    assert list(fields.evaluate_many([{}, {}])) == [dict.fromkeys("abc", 1)] * 2
    assert fields.evaluate({}) == dict.fromkeys("abc", 2)


def test_a_sandboxed_field_takes_one_guest_for_a_batch(engine, jobs):
    fields = FieldSet({"size": "=LEN(title)", "title": "full.title()", "full": "name * (6 // n)"}, evaluator=engine)
    rows = [{"name": "ab", "n": n % 7} for n in range(1, 500)]
    results = list(fields.evaluate_many(rows, return_errors=True))
    assert jobs() == 1
    assert results[2] == {"size": 4, "title": "Abab", "full": "abab"}
    assert {error.message for error in results[6].values()} == {"field `full`: division by zero"}

    strict = fields.evaluate_many(rows)
    assert len(list(itertools.islice(strict, 6))) == 6
    with pytest.raises(EvaluationError, match="field `full`"):
        next(strict)


def test_a_variable_of_sandboxed_code_makes_no_cycle(engine):
    fields = FieldSet({"a": "if n:\n    b = 2\nelse:\n    return 0\nb * 3", "b": "a + 1"}, evaluator=engine)
    assert fields.evaluate({"n": 1}) == {"a": 6, "b": 7}
    looped = FieldSet({"a": "for b in [2]:\n    pass\nb * 3", "b": "a + 1"}, evaluator=engine)
    assert looped.evaluate({}) == {"a": 6, "b": 7}


def test_check_finds_each_of_many_cycles():
    sources = {f"{name}{at}": f"{other}{at} + last" for at in range(1000) for name, other in ("ab", "bc", "ca")}
    analyses = FieldSet.check(sources | {"last": "1", "user": "a0 + b999"})
    assert {each.diagnostics[0].code for name, each in analyses.items() if name in sources} == {"cycle"}
    assert "b7 → c7 → a7 → b7" in analyses["b7"].diagnostics[0].message
    assert analyses["last"].ok


@pytest.mark.parametrize("seed", range(40))
def test_what_is_left_of_tangled_fields_has_an_order(seed):
    chance, names = random.Random(seed), "abcdefg"
    sure = {name: frozenset(chance.sample(names, chance.randint(0, 2))) for name in names}
    reads = {name: Reads(sure[name], sure[name] | {chance.choice(names)}) for name in names}
    found = Dependencies(reads)
    for cycle in found.cycles:
        assert all(needed in sure[name] for name, needed in pairwise([*cycle, cycle[0]]))
    for name in set(names).difference(*found.cycles):
        assert sure[name] - {name} <= set(found.direct_needs(name)) <= set(found.order[: found.order.index(name)])
