"""The index and the check against trying every row on every input that the cells can tell apart."""

import itertools
import random
from collections import Counter
from datetime import date

import pytest

from exprlang import DecisionTable, Environment
from exprlang._sets.decisions import checking, index
from tests.rules.random_tables import RandomTable

TYPES = {"number": float, "text": str, "flag": bool, "day": date}
BEST = {
    "first": lambda results, row: row,
    "priority": lambda results, row: [2, 3, 1].index(results[row - 1]),
    "min": lambda results, row: results[row - 1],
    "max": lambda results, row: -results[row - 1],
}


def made(table, policy, **options):
    return DecisionTable(
        table.inputs, ["y"], table.rows, policy=policy, priorities={"y": [2, 3, 1]}, evaluator=Environment(**options)
    )


@pytest.fixture(params=[index.BLOCK, 3], ids=["one block", "many blocks"])
def _blocks(request, monkeypatch):
    monkeypatch.setattr(index, "BLOCK", request.param)


@pytest.mark.usefixtures("_blocks")
def test_the_index_and_the_explanation_give_the_rows_that_match():
    chance, matches = random.Random(1), 0
    for _ in range(150):
        table = RandomTable(chance, most_rows=12)
        options = {"decimal": chance.random() < 0.3}
        collecting, first, events = made(table, "all", **options), made(table, "first", **options), table.events()
        for event in chance.sample(events, min(30, len(events))):
            names = [f"row {row}" for row in table.matching(event)]
            assert [each.name for each in collecting.evaluate(event)] == names, (table.rows, event)
            assert [each.name for each in first.evaluate(event)] == names[:1]
            assert [each.name for each in collecting.explain(event) if each.matched] == names
            matches += len(names)
    assert matches > 3_000


@pytest.mark.usefixtures("_blocks")
@pytest.mark.parametrize("policy", ["first", "unique", "any", "priority", "min", "max", "all"])
def test_the_check_finds_just_what_trying_every_input_does(policy):
    chance, seen = random.Random(policy), Counter()
    for _ in range(120):
        table, has_blanks = RandomTable(chance), chance.random() < 0.5
        types = {name: TYPES[kind] | None if has_blanks else TYPES[kind] for name, kind in table.kinds.items()}
        findings = made(table, policy, fields=types).check()
        by_code = {
            code: [each for each in findings if each.code == code] for code in ("overlap", "gap", "unreachable-row")
        }
        outcomes = [table.matching(event) for event in table.events() if has_blanks or None not in event.values()]

        pairs = {pair for rows in outcomes for pair in itertools.combinations(rows, 2)}
        differing = {(a, b) for a, b in pairs if table.results[a - 1] != table.results[b - 1]}
        wanted = {"unique": pairs, "any": differing}.get(policy, set())
        assert sorted(each.rows for each in by_code["overlap"]) == sorted(wanted), table.rows
        assert all({*each.rows} <= {*table.matching(each.example)} for each in by_code["overlap"])

        assert bool(by_code["gap"]) == ([] in outcomes and policy != "all"), table.rows
        assert not any(table.matching(each.example) for each in by_code["gap"])

        def winners(rows, table=table):
            return [min(rows, key=lambda row: BEST[policy](table.results, row))] if policy in BEST and rows else rows

        dead = set(range(1, len(table.rows) + 1)).difference(*map(winners, outcomes))
        assert [each.rows[0] for each in by_code["unreachable-row"]] == sorted(dead), table.rows
        for each in by_code["unreachable-row"]:
            if each.example is not None:
                assert each.rows[0] in set(rows := table.matching(each.example)) - set(winners(rows))
        seen.update(each.code for each in findings)
    assert seen["unreachable-row"] > 10
    assert policy == "all" or seen["gap"] > 30
    assert policy not in ("unique", "any") or seen["overlap"] > 100


def test_with_nothing_declared_every_finding_is_still_true():
    chance, count = random.Random(3), 0
    for _ in range(200):
        table = RandomTable(chance)
        decisions = made(table, "first")
        winners = {rows[0] for rows in map(table.matching, table.events()) if rows}
        for finding in decisions.check():
            count += 1
            assert winners.isdisjoint(finding.rows)
            if finding.code == "gap":
                assert decisions.evaluate(finding.example) == []
    assert count > 200


def test_a_search_that_runs_out_says_so_and_claims_nothing_false(monkeypatch):
    """Pigeons in holes: the rows leave no gap, and no sweep can see that quickly."""
    monkeypatch.setattr(checking, "_WORK", 200_000)
    pigeons = 14
    rows = [
        [*(hole if place in pair else "-" for place in range(pigeons)), 1]
        for pair in itertools.combinations(range(pigeons), 2)
        for hole in range(pigeons - 1)
    ]
    rows += [
        [*(f"not({', '.join(map(str, range(pigeons - 1)))})" if at == each else "-" for at in range(pigeons)), 1]
        for each in range(pigeons)
    ]
    findings = DecisionTable([f"p{place}" for place in range(pigeons)], ["y"], rows).check()
    assert "the table is too intricate to find all its gaps" in [each.message for each in findings]
    assert "gap" not in [each.code for each in findings]
