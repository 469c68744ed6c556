import itertools
import pickle
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pytest

import exprlang
from exprlang import DecisionTable, Environment, EvaluationError, Match
from exprlang._sets.decisions import definition, scale, trial

SHARED = Path(__file__).parents[3] / "shared" / "conformance"
BANDS = [["> 0", 10, "low"], ["> 5", 30, "high"], ["> 8", 20, "mid"]]
RANKS = {"level": ["high", "mid", "low"]}


def bands(policy, rows=BANDS, **options):
    return DecisionTable(["x"], ["points", "level"][: len(rows[0]) - 1], rows, policy=policy, **options)


@pytest.mark.skipif(not SHARED.is_dir(), reason="the corpus is other people's data, kept in ../shared")
@pytest.mark.parametrize("corpus", ["decisions-dmn.jsonl", "decisions-zen.jsonl"])
def test_the_shared_corpus_agrees(corpus):
    scored = subprocess.run(
        [sys.executable, SHARED / "run_decisions.py", SHARED / corpus], capture_output=True, text=True
    )
    assert scored.returncode == 0, scored.stdout + scored.stderr


def test_the_designs_example():
    table = DecisionTable(
        inputs=["age", 'customer["tier"]'],
        outputs=["discount"],
        rows=[[">= 65", "-", "0.2"], ["[18..65)", '"gold", "silver"', "=base*2"]],
    )
    row = {"age": 30, "customer": {"tier": "gold"}, "base": 0.05}
    assert table.evaluate(row) == [Match("row 2", {"discount": 0.1})]
    assert table.evaluate(row | {"age": None}) == []
    assert (table.fields, table.paths) == ({"age", "customer", "base"}, {("age",), ("customer", "tier"), ("base",)})
    assert list(map(str, table.explain(row))) == [
        "row 1: does not match, as this is false: age is >= 65 (age = 30)",
        'row 2: matches, as this is true: age is [18..65) and customer["tier"] is "gold", "silver" '
        """(age = 30, customer["tier"] = 'gold')""",
    ]
    assert len(table.explain(row | {"age": 70}, first=True)) == 1


@pytest.mark.parametrize(
    ("policy", "names"),
    [("first", [1]), ("priority", [2]), ("all", [1, 2, 3]), ("output order", [2, 3, 1])],
)
def test_a_policy_picks_and_orders_rows(policy, names):
    table = bands(policy, priorities=RANKS)
    assert [each.name for each in table.evaluate({"x": 9})] == [f"row {number}" for number in names]
    assert table.evaluate({"x": 0}) == []


@pytest.mark.parametrize(
    ("policy", "name", "points"),
    [
        ("sum", "row 1, row 2, row 3, row 4", 60),
        ("min", "row 1", 10),
        ("max", "row 2", 30),
        ("count", "row 1, row 2, row 3, row 4", 4),
    ],
)
def test_a_policy_totals_rows_and_passes_over_blanks(policy, name, points):
    table = bands(policy, [*(row[:2] for row in BANDS), ["> 8", ""]])
    assert table.evaluate({"x": 9}) == [Match(name, {"points": points})]
    assert table.evaluate({"x": 0}) == [Match("default", {"points": 0})] * (policy == "count")


def test_a_sum_is_exact_under_decimal():
    table = bands("sum", [["-", "0.1"], ["-", "=0.2"], ["-", 1]], evaluator=Environment(decimal=True))
    assert table.evaluate({"x": 1})[0].outputs == {"points": Decimal("1.3")}


@pytest.mark.parametrize("policy", ["unique", "any"])
def test_a_broken_policy_is_an_error_that_names_both_rows(policy):
    table = bands(policy, names=["small", None, None])
    assert table.evaluate({"x": 1}) == [Match("small", {"points": 10, "level": "low"})]
    with pytest.raises(EvaluationError, match=r"row 1 \(`small`\) and row 2 both match") as caught:
        table.evaluate({"x": 6})
    assert caught.value.code == "overlap"
    assert [each.code for each in table.evaluate({"x": 6}, return_errors=True)] == ["overlap"]


def test_any_takes_rows_that_agree_and_true_is_not_one():
    assert bands("any", [["> 0", 1], ["> 1", "=x/2"]]).evaluate({"x": 2}) == [Match("row 1", {"points": 1})]
    with pytest.raises(EvaluationError):
        bands("any", [["> 0", 1], ["> 1", True]]).evaluate({"x": 2})


@pytest.mark.parametrize("policy", definition.POLICIES)
def test_defaults_stand_in_where_no_row_matches(policy):
    table = DecisionTable(["x"], ["a", "b"], [["> 0", 1, 1]], policy=policy, priorities={"a": [1]}, defaults={"b": [7]})
    table.evaluate({"x": 0})[0].outputs["b"].append(8)
    assert table.evaluate({"x": 0}) == [Match("default", {"a": None, "b": [7]})]


def test_a_value_that_the_policy_cannot_use_is_refused_as_early_as_it_shows():
    with pytest.raises(exprlang.InvalidFormula, match=r'row 1, column `level`: "hihg" is not among(.|\n)*`high`'):
        bands("priority", [["-", 1, "hihg"]], priorities=RANKS)
    with pytest.raises(exprlang.InvalidFormula, match='"sum" cannot use text'):
        bands("sum")
    with pytest.raises(EvaluationError, match="row 1, column `level`: 3 is not among"):
        bands("priority", [["-", 1, "=x"]], priorities=RANKS).evaluate({"x": 3})
    with pytest.raises(EvaluationError, match="cannot compare a whole number with text"):
        bands("max", [["-", 1], ["-", "a"]]).evaluate({"x": 3})
    with pytest.raises(EvaluationError, match="out of range"):
        bands("sum", [["-", 1e308], ["-", 1e308]]).evaluate({"x": 3})


def test_a_failure_counts_only_in_a_row_that_nothing_else_rules_out():
    rows = [["hotel", "> 200", "ask"], ["-", "-", "pay"]]
    table = DecisionTable(["kind", "amount / nights"], ["action"], rows)
    assert table.evaluate({"kind": "meal", "amount": 5, "nights": 0})[0].outputs == {"action": "pay"}
    with pytest.raises(EvaluationError, match="row 1, column `amount / nights`: division by zero"):
        table.evaluate({"kind": "hotel", "amount": 5, "nights": 0})
    with pytest.raises(EvaluationError, match=r"row 1, column `kind`(.|\n)*did you mean `kimd`"):
        table.evaluate({"kimd": "hotel", "amount": 500, "nights": 1})
    collecting = DecisionTable(["kind", "amount / nights"], ["action"], rows, policy="all")
    failure, match = collecting.evaluate({"kind": "hotel", "amount": 5, "nights": 0}, return_errors=True)
    assert (failure.code, match.name) == ("division-by-zero", "row 2")


@pytest.mark.parametrize("value", ["12", True, [1], date(2026, 1, 1)])
def test_ordering_a_value_of_another_type_fails_and_does_not_fall_through(value):
    with pytest.raises(EvaluationError, match="row 1, column `x`: cannot compare"):
        bands("first", [["< 18", 1], ["-", 2]]).evaluate({"x": value})


def test_a_word_after_a_comparison_is_a_field_and_the_error_says_how_to_write_text():
    with pytest.raises(EvaluationError, match='for the text, write "Gold"'):
        bands("first", [["!= Gold", 1]]).evaluate({"x": "a"})


def test_words_head_a_field_and_a_missing_one_follows_the_environment():
    table = DecisionTable(["Order Total"], ["y"], [["< 5", 1], ["null", 2]], evaluator=Environment(missing="none"))
    assert [table.evaluate(row)[0].outputs["y"] for row in ({"Order Total": 1}, {})] == [1, 2]


def test_a_host_function_is_called_once_and_the_clock_is_read_once():
    calls, ticks = [], itertools.count(1)
    env = Environment(
        functions={"seen": lambda value: calls.append(value) or value},
        clock=lambda: datetime(2026, 1, next(ticks), tzinfo=UTC),
    )
    rows = [["> seen(5)", "-", "=today()"], ["< seen(5)", "<= today()", "=today()"], ["1", "-", "=seen(0)"]]
    table = DecisionTable(["seen(x)", "today()"], ["y"], rows, policy="all", evaluator=env)
    assert [each.outputs["y"] for each in table.evaluate({"x": 1})] == [date(2026, 1, 1), 0]
    assert (calls, table.uses_clock) == ([1, 5, 0], True)


def test_an_input_and_an_output_see_one_reading_of_the_clock():
    ticks = itertools.count(1)
    env = Environment(clock=lambda: datetime(2026, 1, next(ticks), tzinfo=UTC))
    table = DecisionTable(["today()"], ["y"], [["2026-01-01", "=today()"]], evaluator=env)
    assert [each.outputs["y"] for each in table.evaluate({})] == [date(2026, 1, 1)]
    assert next(ticks) == 2


def test_sandboxed_formulas_take_one_guest_each_for_a_batch(engine, jobs):
    rows = [["Ada", '=f"{name.swapcase()}"'], ["> name.title()[:0]", "=name.zfill(4)"]]
    table = DecisionTable(["name.title()"], ["y"], rows, evaluator=engine)
    given = [{"name": "ada"}, {"name": "bo"}, {"name": 1}] * 20
    found = list(table.evaluate_many(given, return_errors=True))
    assert jobs() == 4
    assert [each[0].outputs["y"] for each in found[:2]] == ["ADA", "00bo"]
    assert found[2][0].message.startswith("row 1, column `name.title()`")
    assert table.evaluate(given[1]) == found[1]


@pytest.mark.parametrize("count", [300, 5_000])
def test_an_event_tries_no_row(count, monkeypatch):
    table = DecisionTable(
        ["k", "x"], ["y"], [[f"k{n % 50}", f"[{n}..{n + 60})", n] for n in range(count)], policy="all"
    )
    monkeypatch.delattr(scale.Scale, "holds")
    if count == 300:
        monkeypatch.delattr(trial.Trial, "run")
    assert [each.outputs["y"] for each in table.evaluate({"k": "k49", "x": count - 1})] == [count - 51, count - 1]


def test_the_index_grows_no_faster_than_the_table():
    def mask_bits(count):
        table = DecisionTable(["x"], ["y"], [[f">= {n}", n] for n in range(count)])
        return sum(mask.bit_length() for block in table._columns.index.blocks for mask in block[0].masks)

    assert mask_bits(16_384) <= 4 * mask_bits(4_096)


def test_a_table_past_the_limit_is_refused_before_any_cell_is_read():
    for rows in ([["[", 1]] * 250_001, itertools.repeat(["[", 1])):
        with pytest.raises(exprlang.LimitExceeded, match="at most 250,000 rows"):
            DecisionTable(["x"], ["y"], rows)
    with pytest.raises(exprlang.LimitExceeded, match="5,000,000 cells"):
        DecisionTable(["x"] * 99, ["y"], [["["] * 100] * 50_001)


def test_it_keeps_its_own_copy_and_pickles():
    rows = [[["a"], [1]]]
    table = DecisionTable(["x"], ["y"], rows, names=["n"], evaluator=Environment(decimal=True))
    rows[0][0].append("b")
    table.evaluate({"x": "a"})[0].outputs["y"].append(2)
    for each in table, pickle.loads(pickle.dumps(table)):
        assert [each.evaluate({"x": x}) for x in "ab"] == [[Match("n", {"y": [1]})], []]
    assert b"_sets" not in pickle.dumps(table)


@pytest.mark.parametrize(
    ("changes", "error", "words"),
    [
        ({"inputs": "x"}, TypeError, "inputs must be a list"),
        ({"outputs": []}, ValueError, "at least one output"),
        ({"outputs": ["y", "y"]}, ValueError, "two outputs"),
        ({"rows": [["-", 1], ["-"]]}, ValueError, "row 2 has 1 cells, but needs 2"),
        ({"rows": ["-1"]}, TypeError, "row 1 must be a list"),
        ({"policy": "collect"}, ValueError, "write `all`"),
        ({"policy": "priority"}, ValueError, "needs priorities"),
        ({"priorities": {"y": "ab"}}, TypeError, "must be a list"),
        ({"defaults": {"z": 1}}, ValueError, "which is no output"),
        ({"defaults": {"y": object()}}, ValueError, "cannot hold"),
        ({"names": []}, ValueError, "one text for each"),
        ({"inputs": ["x +"]}, exprlang.InvalidFormula, "column `x \\+`"),
    ],
)
def test_a_wrong_argument_is_named(changes, error, words):
    with pytest.raises(error, match=words):
        DecisionTable(**{"inputs": ["x"], "outputs": ["y"], "rows": [["-", 1]]} | changes)


def test_a_table_may_have_no_rows_and_a_row_must_be_a_mapping():
    assert DecisionTable(["x"], ["y"], []).evaluate({"x": 1}) == []
    with pytest.raises(TypeError, match="must be a mapping"):
        bands("first").evaluate([1])
