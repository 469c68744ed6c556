import itertools
import json
import os
import pickle
import random
import subprocess
import sys
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

import exprlang
from exprlang import Decision, DecisionTable, Environment, FieldSet, Flow, Match, Rule, RuleSet

AT = datetime(2026, 3, 1, 23, 30, tzinfo=UTC)
ORDER = {"price": 30, "qty": 4, "customer": {"tier": "gold", "iban": "secret"}, "card": "secret"}


def pricing(rate="10%", evaluator=None):
    rows = [[">= 100", "gold", rate], ["-", "-", 0]]
    rules = [
        Rule("review", 'rate > 0 and customer["tier"] != "staff"', {"queue": "'sales'"}),
        Rule("rest", "True", {"queue": "'auto'", "due": "today()"}),
    ]
    return Flow(
        [
            FieldSet({"net": "price * qty"}, evaluator=evaluator),
            DecisionTable(["net", 'customer["tier"]'], ["rate"], rows, name="rates", evaluator=evaluator),
            RuleSet(rules, evaluator=evaluator),
        ]
    )


def test_each_step_reads_those_before_it_and_the_first_rule_to_give_an_output_wins():
    flow = pricing(evaluator=Environment(clock=lambda: AT))
    assert flow.evaluate(ORDER) == {"net": 120, "rate": 0.1, "queue": "sales", "due": date(2026, 3, 1)}
    assert list(flow.evaluate_many([ORDER])) == [flow.evaluate(ORDER)] == [flow.decide(ORDER).outputs]
    assert (flow.fields, flow.uses_clock) == ({"price", "qty", "customer"}, True)
    assert flow.paths == {("price",), ("qty",), ("customer", "tier")}


def test_an_output_that_no_match_gives_is_blank_and_a_collecting_table_gives_lists():
    fees = DecisionTable(["x"], ["fee"], [["> 0", 1], ["> 1", 2]], policy="all")
    flow = Flow(
        [fees, DecisionTable(["sum(fee)"], ["big"], [["> 2", True]]), RuleSet([Rule("r", "x > 5", {"z": "1"})])]
    )
    assert [flow.evaluate({"x": x, "big": "stale"}) for x in (0, 2)] == [
        {"fee": [], "big": None, "z": None},
        {"fee": [1, 2], "big": True, "z": None},
    ]


def test_reading_an_output_too_early_is_a_mistake_when_the_flow_is_made():
    fields, table, rules = pricing().steps
    with pytest.raises(exprlang.InvalidFormula, match="column `net`: no earlier step gives `net`") as caught:
        Flow([table, fields])
    assert caught.value.code == "step-order"
    with pytest.raises(exprlang.InvalidFormula, match=r"rule `review`: .* comes from the later table `rates`"):
        Flow([fields, rules, table])
    with pytest.raises(TypeError, match="not Summary"):
        Flow([exprlang.Summary({"a": "1"})])


def test_a_step_may_replace_an_input_that_it_reads():
    flow = Flow([FieldSet({"before": "price"}), FieldSet({"price": "price * 2"}), FieldSet({"after": "price"})])
    assert (flow.evaluate({"price": 1}), flow.fields) == ({"before": 1, "price": 2, "after": 2}, {"price"})


def test_an_output_may_have_a_dot_in_its_name():
    flow = Flow([DecisionTable([], ["fee.net"], [[2]]), FieldSet({"gross": "={fee.net}*2"})])
    assert (flow.decide({}).outputs["gross"], flow.fields, flow.paths) == (4, set(), set())


def test_the_record_has_what_was_read_and_why_and_nothing_else():
    flow = pricing(evaluator=Environment(timezone="Europe/Berlin"))
    decision = flow.decide(ORDER, now=AT)
    assert decision.matches[0] == Match("row 1", {"rate": 0.1})
    assert "secret" not in decision.to_json()
    assert json.loads(decision.to_json()) == {
        "version": flow.version,
        "now": "2026-03-02T00:30:00+01:00",
        "inputs": {"customer": {"tier": "gold"}, "price": 30, "qty": 4},
        "matches": [
            {
                "step": "rates",
                "name": "row 1",
                "reason": """net is >= 100 and customer["tier"] is gold (net = 120, customer["tier"] = 'gold')""",
                "outputs": {"rate": 0.1},
            },
            {
                "step": None,
                "name": "review",
                "reason": """rate > 0 and customer["tier"] != "staff" (rate = 0.1, customer = {'tier': 'gold'})""",
                "outputs": {"queue": "sales"},
            },
            {
                "step": None,
                "name": "rest",
                "reason": "True",
                "outputs": {"queue": "auto", "due": {"$date": "2026-03-02"}},
            },
        ],
        "outputs": {"net": 120, "rate": 0.1, "queue": "sales", "due": {"$date": "2026-03-02"}},
    }


def test_a_stored_record_can_be_decided_again():
    flow = pricing(evaluator=Environment(decimal=True))
    row = ORDER | {"price": Decimal("30.10"), "customer": {"tier": "gold"}}
    decision = flow.decide(row)
    row["customer"]["tier"] = "changed"
    stored = Decision.from_json(decision.to_json())
    assert stored == decision == flow.decide(stored.inputs, now=stored.now)
    with pytest.raises(ValueError, match="not the JSON of a decision"):
        Decision.from_json("[]")
    with pytest.raises(TypeError, match="time zone"):
        flow.decide(row, now=datetime(2026, 1, 1))


READS = [
    *('d["a"]["b"]', 'get(d, "a")', '"a" in d', "len(d)", "d[k]", 'd[5]["b"]', 'd["5"]["b"]', "bool(d)", "d == e"),
    *('[x["b"] for x in d["items"]]', 'len(d["items"])', 'd["items"][0]["b"]', 'get(get(d, "z"), "b", 0)', "d.a.b"),
    *("={d.a.b}", "=SUM({d.items.b})", "={d.items.1.b}", "={e.x.y}", "={f.g}", "={d.5.b}", '=GET(d, "k")', "sorted(e)"),
    *('1 if d["a"] else d["a"]["b"]', 'max(d["items"], key=lambda x: x["b"])', "=COUNTA({d.items.c})", 'd["a.b"]'),
]


def test_the_recorded_inputs_give_what_the_whole_row_does():
    chance, env, pruned = random.Random(5), Environment(dots=True), 0
    items = [{"b": 1, "c": 2}, {"b": 3, "c": None}]
    whole = {"a": {"b": 1, "c": 2}, 5: {"b": 2}, "5": {"b": 3}, "items": items, "a.b": 9, "k": date(2026, 1, 1)}
    for _ in range(400):
        flow = Flow([FieldSet({f"f{n}": each for n, each in enumerate(chance.sample(READS, 2))}, evaluator=env)])
        row = {"d": {key: each for key, each in whole.items() if chance.random() < 0.9}, "k": "a", "f.g": 4}
        row["e"] = chance.choice([{"x": {"y": 1, "z": 2}}, {"x.y": 2, "w": 0}])
        (wanted,) = flow.evaluate_many([row], return_errors=True)
        if isinstance(wanted, exprlang.FormulaError):
            with pytest.raises(type(wanted)):
                flow.decide(row)
            continue
        stored = Decision.from_json(flow.decide(row).to_json())
        assert stored.outputs == wanted == flow.evaluate(stored.inputs), flow
        pruned += stored.inputs.get("d", row["d"]) != row["d"]
    assert pruned > 50


def test_decide_evaluates_once_with_one_reading_of_the_clock():
    calls, ticks = [], itertools.count(1)
    env = Environment(
        functions={"seen": lambda value: calls.append(value) or value},
        clock=lambda: datetime(2026, 1, next(ticks), tzinfo=UTC),
    )
    table = DecisionTable(["seen(1)"], ["b"], [["< seen(2)", "=seen(3)"]], evaluator=env)
    rules = RuleSet([Rule("r", "seen(4) > 0", {"c": "seen(5)", "d": "now()"})], evaluator=env)
    decision = Flow([FieldSet({"a": "now()"}, evaluator=env), table, rules]).decide()
    assert calls == [1, 2, 3, 4, 5]
    assert decision.now == decision.outputs["a"] == decision.outputs["d"]


def test_objects_are_recorded_as_data():
    @dataclass
    class Customer:
        tier: str
        iban: str

    row = ORDER | {"customer": exprlang.as_row(Customer("gold", "secret"), ["tier", "iban"]), "card": object()}
    assert pricing().decide(row).inputs["customer"] == {"tier": "gold"}


def test_the_version_follows_the_policy_and_nothing_else():
    changes = [{}, {"decimal": True}, {"timezone": "Asia/Tokyo"}, {"missing": "none"}, {"constants": {"K": 1}}]
    changes += [{"constants": {"K": 1.0}}, {"formulas": {"f(x)": "x"}}, {"formulas": {"f(x)": "-x"}}]
    versions = [pricing("11%").version, *(pricing(evaluator=Environment(**each)).version for each in changes)]
    assert len(set(versions)) == len(versions)
    assert pricing(evaluator=Environment(clock=lambda: AT)).version == pickle.loads(pickle.dumps(pricing())).version
    program = "from tests.rules.test_flows import pricing; print(pricing().version)"
    other = subprocess.check_output(
        [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": "7"}, text=True
    )
    assert other.strip() == versions[1] == "a63b7efcf6a320fc7bfae78fb629fd71edfa3629787881e89c953c58e1d8a541", (
        "stored records hold it, so it must never change"
    )


def test_a_sandboxed_step_takes_one_guest_for_a_batch(engine, jobs):
    steps = [
        FieldSet({"shown": "name.title()"}, evaluator=engine),
        DecisionTable(["shown"], ["n"], [["Ada", 1], ["-", 0]], evaluator=engine),
        RuleSet([Rule("r", "1 / n > 0", {"loud": "shown.swapcase()"})], evaluator=engine),
    ]
    good, bad, worse = list(
        Flow(steps).evaluate_many([{"name": "ada"}, {"name": "bo"}, {"name": 1}] * 9, return_errors=True)
    )[:3]
    assert jobs() == 2
    assert (good, bad._origin, worse._origin) == ({"shown": "Ada", "n": 1, "loud": "aDA"}, "rule `r`", "field `shown`")
    assert Flow(steps).decide({"name": "ada"}).outputs == good
