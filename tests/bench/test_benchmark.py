from dataclasses import replace

import pytest

import exprlang
from tests.bench import beyond, databases, files, rules, tables, windows
from tests.bench.everyday import DOTTED, EVERYDAY
from tests.bench.report import Figure
from tests.bench.workloads import CORE, DECLARED, RECORDS, SHEET, WrongResult
from tests.sql.databases import FAILED, DuckDB

WORKLOADS = [*CORE.values(), *DECLARED, *EVERYDAY, *(dotted for _, dotted in DOTTED), *SHEET]


@pytest.mark.parametrize("workload", WORKLOADS, ids=lambda workload: workload.name)
def test_a_formula_gives_its_lambdas_result_cold_and_hot(workload):
    formula = workload.compile()
    for _ in range(30):
        workload.check(formula.evaluate, exact=workload not in SHEET)


def test_lookups_and_named_formulas_give_the_wanted_result_cold_and_hot():
    for workload, formula in [*beyond.lookups(beyond.FEW), *beyond.named()] * 15:
        workload.check(formula.evaluate)


@pytest.mark.parametrize("name", CORE)
def test_a_lambda_gives_the_recorded_result(name):
    assert CORE[name].by_hand(RECORDS[name]["row"]) == pytest.approx(RECORDS[name]["expect"])


@pytest.mark.parametrize(("got", "exact"), [(2.5, True), (2.5, False), (2, True)])
def test_a_wrong_value_or_type_is_noticed(got, exact):
    with pytest.raises(WrongResult):
        replace(CORE["money"], by_hand=lambda row: 2.0).check(lambda row: got, exact=exact)


def test_the_command_and_the_loop_write_the_same_table_and_a_difference_is_noticed(tmp_path, monkeypatch):
    assert all(cost.cpu_seconds > 0 and cost.megabytes > 1 for cost in tables.compare(tmp_path, 200, turns=1))
    monkeypatch.setitem(tables.FIELDS, "net", "price")
    with pytest.raises(WrongResult):
        tables.compare(tmp_path, 200, turns=1)


def test_columns_and_rows_write_the_same_table_and_a_difference_is_noticed(tmp_path, monkeypatch):
    tables.write_orders(source := tmp_path / "orders.csv", 200)
    job = files.JOBS["report", "spreadsheet"]
    assert all(cost.cpu_seconds > 0 for cost in files.compare(tmp_path, source, job, turns=1))
    monkeypatch.setattr(files, "BY_ROWS", ["sh", "-c", f'echo > "{tmp_path}/rows.csv"'])
    with pytest.raises(WrongResult):
        files.compare(tmp_path, source, job, turns=1)


def test_a_figure_is_missed_only_beyond_its_target():
    assert [Figure("", value, "", at_most=2).missed for value in (1, 2, 3)] == [False, False, True]
    assert [Figure("", value, "", at_least=2).missed for value in (1, 2, 3)] == [True, False, False]


def test_a_running_total_is_checked(tmp_path):
    assert windows.running_total(tmp_path, 50, turns=1).cpu_seconds > 0
    with pytest.raises(WrongResult):
        windows.running_total(tmp_path, 50, turns=1, formula="qty")


@pytest.mark.parametrize("shape", rules.PATHS)
def test_the_table_and_the_rule_set_of_a_price_list_agree(shape):
    lines = rules.price_list(rules.FEW)
    table, rule_set = rules.our_table(rules.cells(lines), shape, "all"), rules.our_rules(lines, shape)
    found = [
        [[each.outputs for each in ours.evaluate(event)] for event in rules.events(shape)] for ours in (table, rule_set)
    ]
    assert found[0] == found[1]
    assert sum(map(len, found[0])) > 50


def test_the_naive_queries_compute_what_the_formulas_do():
    databases._fill(database := DuckDB(), 500)
    database.columns = databases._TYPES
    for name, naive in databases._NAIVE.items():
        wanted = [each for (each,) in database.connection.execute(f"SELECT {naive} FROM t ORDER BY id").fetchall()]
        pairs = zip(database.values(exprlang.compile(RECORDS[name]["python"])), wanted, strict=True)
        assert sum(got != FAILED and abs(got - float(own or 0)) < 0.011 for got, own in pairs) > 380, name
