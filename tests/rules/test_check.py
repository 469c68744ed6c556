from typing import Literal

import pytest

from exprlang import DecisionTable, Diagnostic, Environment


def found(rows, policy="first", fields=None, inputs=("x",), **options):
    table = DecisionTable(inputs, ["y"], rows, policy=policy, evaluator=Environment(fields=fields), **options)
    return [(each.severity, each.code, each.rows, each.example) for each in table.check()]


def test_a_finding_is_a_diagnostic_in_plain_words():
    rows = [["< 18", "-", 1], ["[16..65)", "gold", 2], ["< 10", "gold", 3]]
    unique, first = (
        DecisionTable(["age", 'c["tier"]'], ["y"], rows, policy=each).check() for each in ("unique", "first")
    )
    assert isinstance(unique[0], Diagnostic)
    assert unique[0].example == {"age": 16, "c": {"tier": "gold"}}
    assert [str(each).splitlines()[0] for each in (unique[0], *first[:2])] == [
        'error[overlap]: row 1 and row 2 both match age = 16, c["tier"] = "gold"',
        "warning[unreachable-row]: row 3 can never win, as row 1 takes all that it matches, "
        'such as age = 9, c["tier"] = "gold"',
        'warning[gap]: no row matches age = 18, c["tier"] = "other"',
    ]


@pytest.mark.parametrize(
    "cells",
    [
        ["< 18", ">= 18"],
        ["true", "false"],
        ["<= 2026-01-31", ">= 2026-02-01"],
        ["a", "not(a)"],
        ["-"],
        ["not(null)", "null"],
    ],
)
def test_a_complete_table_has_no_findings(cells):
    assert found([[cell, 1] for cell in cells], "unique") == []


def test_declared_types_narrow_what_can_come():
    adults = [["<= 17", 1], [">= 18", 2]]
    assert found(adults) == [("warning", "gap", (), {"x": 17.5})]
    assert found(adults, fields={"x": int}) == []
    assert found(adults, fields={"x": int | None}) == [("warning", "gap", (), {"x": None})]
    tiers = [["a", 1], ["typo", 2]]
    assert found(tiers, fields={"x": Literal["a", "b"]}) == [
        ("warning", "unreachable-row", (2,), None),
        ("warning", "gap", (), {"x": "b"}),
    ]


def test_a_last_row_for_blanks_is_not_called_dead():
    rows = [["< 18", 1], [">= 18", 2], ["-", 3]]
    assert found(rows) == []
    assert found(rows, fields={"x": float}) == [("warning", "unreachable-row", (3,), {"x": 17})]


def test_defaults_fill_every_gap():
    assert found([["1", 1]], defaults={"y": 0}) == []


def test_a_formula_in_a_cell_makes_no_false_claim():
    assert found([["> limit", 1], ["> 5", 2], ["< 9", 2]], "unique") == [
        ("error", "overlap", (2, 3), {"x": 6}),
        ("info", "check-incomplete", (1,), None),
    ]
    assert found([["-", 1], ["> limit", 2]])[0][1:3] == ("unreachable-row", (2,))
    assert found([["-", "=a"], ["-", "=b"], ["-", "=a"]], "any")[0][:3] == ("warning", "overlap", (1, 2))


def test_findings_are_capped():
    findings = found([["-", 1]] * 3000, "unique")
    assert (len(findings), findings[-1][1]) == (101, "check-incomplete")


def test_a_long_table_is_checked_whole():
    rows = [[f"k{n // 100}", f"[{n % 100}..{n % 100 + 1})", n] for n in range(10_000)] + [["k99", "99.5", 0]]
    assert found(rows, "unique", inputs=("k", "x"), defaults={"y": 0}) == [
        ("error", "overlap", (10_000, 10_001), {"k": "k99", "x": 99.5})
    ]
