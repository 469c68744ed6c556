import weakref
from decimal import Decimal

import numpy
import pytest

from exprlang import Environment, EvaluationError, InvalidFormula, LimitExceeded, Limits, Summary

SALES = [
    {"region": "US", "net": 10, "tax": 1, "Body Mass (g)": 4},
    {"region": "EU", "net": 20, "tax": 4, "Body Mass (g)": None},
    {"region": "US", "net": 30, "tax": 3, "Body Mass (g)": 8},
    {"region": "EU", "net": 40, "tax": 8, "Body Mass (g)": 5},
]


def test_groups_come_in_the_order_first_seen():
    sources = {"rate": "taxes / revenue", "revenue": "sum(net)", "taxes": "=SUM(tax)", "label": "lower(region)"}
    summary = Summary(sources | {"mass": "=AVERAGE({Body Mass (g)})"}, by=["region"])
    assert summary.evaluate(iter(SALES)) == [
        {"region": "US", "rate": 0.1, "revenue": 40, "taxes": 4, "label": "us", "mass": 6},
        {"region": "EU", "rate": 0.2, "revenue": 60, "taxes": 12, "label": "eu", "mass": 5},
    ]
    assert summary.fields == {"region", "net", "tax", "Body Mass (g)"}


def test_without_by_there_is_one_group_even_of_no_rows():
    summary = Summary({"eu": '=SUMIF(region,"EU",net)', "gross": "=SUM(net+tax)", "rows": "len(net)"})
    assert summary.evaluate(SALES) == [{"eu": 60, "gross": 116, "rows": 4}]
    assert Summary({"rows": "len(net)"}).evaluate([]) == [{"rows": 0}]
    assert Summary({"rows": "len(net)"}, by=["region"]).evaluate([]) == []


@pytest.mark.parametrize(
    "source",
    [
        "sum(net + tax)",
        "mean(net * 2)",
        "sum(-net)",
        "mean(net[:5] * 2)",
        "mean((net if region else tax) * 2)",
        "net / sum(net)",
        "sum(net) if net == 10 else 0",
        "1 < net",
        'sum(field("Body Mass (g)") + net)',
        "mean(doubled + doubled)",
        "statistics.mean(net + tax)",
        'statistics.mean(field("net") * 2)',
    ],
)
@pytest.mark.parametrize("decimal", [False, True])
def test_pythons_operators_on_columns_are_refused(engine, source, decimal):
    evaluator = engine.using(Environment(decimal=decimal))
    with pytest.raises(InvalidFormula) as caught:
        Summary({"x": source, "doubled": "=net*2"}, by=["region"], evaluator=evaluator)
    assert caught.value.code == "column-arithmetic"
    assert "`=`" in caught.value.hint


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("sum(net + tax for net, tax in zip(net, tax))", 44),
        ("max(net + [99])", 99),
        ("net[0] + tax[0]", 11),
        ("10 in net and region == 'US'", True),
        ("statistics.mean([net + tax for net, tax in zip(net, tax)] + [22])", 22),
    ],
)
def test_what_means_a_list_is_allowed(engine, source, value):
    assert Summary({"x": source}, by=["region"], evaluator=engine).evaluate(SALES)[0]["x"] == value


@pytest.mark.parametrize("env", [Environment(), Environment(decimal=True)], ids=repr)
def test_a_figure_may_take_its_columns_name_but_not_pass_for_the_column(env):
    sources = {"net": "sum(net)", "tax": "=SUM(tax)", "gross": "net + tax", "top": "=MAX(net, tax)"}
    summary = Summary(sources, evaluator=env)
    assert summary.evaluate(SALES) == [{"net": 100, "tax": 16, "gross": 116, "top": 100}]
    for source in ("=AVERAGE(net)", "mean(net)", '=SUMIF(region,"EU",net)', "=SUM(net*tax)"):
        with pytest.raises(InvalidFormula, match="`net` here is the figure"):
            Summary({"net": "sum(net)", "x": source}, evaluator=env)


def test_a_sandboxed_figure_does_not_pass_for_its_column_either(engine):
    with pytest.raises(InvalidFormula, match="`net` here is the figure"):
        Summary({"net": "math.fsum(net)", "x": "=AVERAGE(net)"}, evaluator=engine)


@pytest.mark.parametrize(("function", "remedy"), [("sum", "=SUM"), ("mean", "=AVERAGE"), ("max", "=MAX")])
def test_a_blank_hints_at_the_spreadsheet_function(function, remedy):
    with pytest.raises(EvaluationError) as caught:
        Summary({"x": f'{function}(field("Body Mass (g)"))'}, by=["region"]).evaluate(SALES)
    assert caught.value.message.startswith("group `EU`: field `x`: ")
    assert caught.value.hint.endswith(remedy + "({Body Mass (g)})")


def test_a_failure_stays_in_its_group_and_field():
    summary = Summary({"x": 'sum(field("Body Mass (g)"))', "y": "=IFERROR(x, 0)", "z": "sum(net)"}, by=["region"])
    good, bad = summary.evaluate(SALES, return_errors=True)
    assert (good["x"], bad["x"].code, bad["y"], bad["z"]) == (12, "type-mismatch", 0, 60)


def test_a_row_that_lacks_a_column_is_not_taken_for_a_blank():
    rows = [{"net": 1}, {}]
    with pytest.raises(EvaluationError, match="no field `net`"):
        Summary({"x": "=SUM(net)"}).evaluate(rows)
    with pytest.raises(EvaluationError, match="did you mean `net`"):
        Summary({"x": "=SUM(nett)"}).evaluate(rows)
    for env in (Environment(missing="none"), Environment(fields={"net": int | None})):
        assert Summary({"x": "=SUM(net)", "y": "net"}, evaluator=env).evaluate(rows) == [{"x": 1, "y": [1, None]}]


def test_a_misspelt_grouping():
    with pytest.raises(EvaluationError, match="did you mean `region`"):
        Summary({"x": "sum(net)"}, by=["regoin"]).evaluate(SALES)
    with pytest.raises(InvalidFormula, match="did you mean `region`"):
        Summary({"x": "sum(net)"}, by=["regoin"], evaluator=Environment(fields=["region", "net"]))


def test_what_makes_a_group():
    keys = [1, True, 1.0, numpy.int64(1), None, float("nan"), float("nan"), Decimal("1.0"), "1"]
    groups = Summary({"n": "len(x)"}, by=["key"]).evaluate({"key": key, "x": 0} for key in keys)
    assert [(repr(g["key"]), g["n"]) for g in groups] == [("1", 4), ("True", 1), ("None", 1), ("nan", 2), ("'1'", 1)]
    with pytest.raises(EvaluationError, match="cannot be grouped by `key`, which holds a list"):
        Summary({"n": "1"}, by=["key"]).evaluate([{"key": []}])


def test_paths_go_through_the_rows():
    rows = [{"order": {"net": 1}}, {"order": {"net": 2}}]
    assert Summary({"x": "=SUM({order.net})"}).evaluate(rows) == [{"x": 3}]


def test_it_keeps_only_the_columns_that_it_reads():
    class Bulk:
        pass

    alive, most = weakref.WeakSet(), 0

    def rows():
        nonlocal most
        for n in range(100):
            alive.add(bulk := Bulk())
            most = max(most, len(alive))
            yield {"n": n, "bulk": bulk}

    assert Summary({"x": "sum(n)"}).evaluate(rows()) == [{"x": 4950}]
    assert most <= 2


def test_a_million_rows_sum_at_default_settings():
    summary = Summary({"python": "sum(n)", "sheet": "=SUM(n)"})
    assert summary.evaluate([{"n": 0.5}] * 1_000_000) == [{"python": 500_000.0, "sheet": 500_000}]


def test_the_budget_grows_with_each_group_and_no_faster():
    env = Environment(limits=Limits(steps=20_000))
    sources = {"sum": "sum(n)", "pairs": "sum(1 for a in n for b in n)", "spin": "sum(1 for k in range(10000))"}
    rows = [{"size": "large", "n": 1}] * 30_000 + [{"size": "small", "n": 1}]
    large, small = Summary(sources, by=["size"], evaluator=env).evaluate(rows, return_errors=True)
    assert (large["sum"], large["spin"], small["pairs"]) == (30_000, 10_000, 1)
    assert type(large["pairs"]) is type(small["spin"]) is LimitExceeded


def test_all_groups_share_one_guest(engine, jobs):
    summary = Summary({"x": "statistics.fmean(n)", "y": "=x*2"}, by=["k"], evaluator=engine)
    rows = [{"k": k, "n": k} for k in range(50)] + [{"k": 0, "n": 0}] * 3000
    assert summary.evaluate(rows) == [{"k": k, "x": k, "y": 2 * k} for k in range(50)]
    assert jobs() == 1


@pytest.mark.parametrize(
    ("first", "second", "value"),
    [
        ('=FILTER(net,net>99,"none")', 'a == "none"', True),
        ("=IFERROR(FILTER(net,net>99),0)", "a == 0", True),
        ("=IF(SUM(net)>0,SUM(net),net)", "a * 2", 34),
        ("(min(net), max(net))", "'%s to %s' % a", "7 to 10"),
        ("flatten([net])", "a + a", [10, 7, 10, 7]),
        ("=IF(net>8,net,0)", "=SUM(a)", 10),
    ],
)
def test_a_figure_that_is_no_column_may_stand_beside_an_operator(first, second, value):
    assert Summary({"a": first, "b": second}).evaluate([{"net": 10}, {"net": 7}])[0]["b"] == value


@pytest.mark.parametrize("first", ["sorted(net)", "=net*2", "=IF(net>8,net,0)"])
def test_a_figure_that_is_still_a_column_may_not(first):
    with pytest.raises(InvalidFormula, match="item by item"):
        Summary({"a": first, "b": "a * len(net)"})
