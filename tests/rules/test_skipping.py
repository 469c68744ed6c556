"""A rule set that skips rules gives the matches, the order and the errors of one that tries each."""

import copy
import enum
import random
from collections import Counter
from datetime import date
from decimal import Decimal
from types import MappingProxyType

import pytest

import exprlang
from exprlang import Environment, FormulaError, Limits, Rule, RuleSet
from exprlang._sets import sieve


class Colour(enum.Enum):
    A = "a"


NEAR_ONE = 1 + 2**-52
CONSTANTS = ["a", "A", "ß", "", 0, 1, 1.0, 2, 0.5, -1, True, False, None, "1", 1.0000000005, 2**70]
VALUES = [
    *CONSTANTS * 2,
    *("SS", "b", "a" * 300, NEAR_ONE, 1.0000000004999998, float("nan"), float("inf"), 2**5000, [1], (1,), {}),
    *(Decimal(1), Decimal("0.5"), Decimal("NaN"), Decimal("sNaN"), date(1899, 12, 31), Colour.A, object()),
]
SUBJECTS = ["a", "b", 'n["k"]', 'get(n, "k")', "lower(a)", "n.k"]
OTHERS = ["1 / c > 0", "c", "True", "a == b", "len(a) == 1", "not a == 1", "a == 1 == b"]
SHEET_OTHERS = ["1/c>0", "c", "a=b"]


def python_test(chance):
    subject, (one, other) = chance.choice(SUBJECTS), chance.sample(CONSTANTS, 2)
    return chance.choice(
        [
            *[f"{subject} == {one!r}", f"{one!r} == {subject}", f"{subject} in [{one!r}, {other!r}]"] * 2,
            *(f"{subject} != {one!r}", f"{subject} not in {{{one!r}, {other!r}}}", f"{subject} in Listed"),
            *(f"{subject} is None", f"{subject} is not None", f"{subject} in 'abc'", f"{subject} in ()"),
            *(f"{subject} > {one!r}", f"0 <= {subject} < 2", f"({subject} == {one!r} or {subject} == {other!r})"),
            *(f"({subject} == {one!r} or b == 1)", chance.choice(OTHERS)),
        ]
    )


def sheet_test(chance):
    subject = chance.choice(["a", "b", "{n.k}"])
    one, other = (f'"{each}"' if isinstance(each, str) else str(each or 0) for each in chance.sample(CONSTANTS, 2))
    tests = [f"{subject}={one}", f"{one}={subject}", f"OR({subject}={one}, {subject}={other})", f"{subject}=TRUE"]
    return chance.choice([*tests, *tests, f"{subject}>{one}", f"{subject}<>{one}", chance.choice(SHEET_OTHERS)])


def condition(chance):
    count = chance.randint(1, 3)
    if chance.random() < 0.6:
        return " and ".join(python_test(chance) for _ in range(count))
    tests = [sheet_test(chance) for _ in range(count)]
    lazy = f"=IF({tests[0]}, {tests[-1]}, {chance.choice(['FALSE', 'FALSE', 'TRUE', '0'])})"
    return chance.choice([f"=AND({', '.join(tests)})", f"=AND({', '.join(tests)})", f"={tests[0]}", lazy])


def random_row(chance):
    row = {name: chance.choice(VALUES) for name in "ab"} | {"c": chance.choice([0, 1])}
    row["n"] = chance.choice([{"k": chance.choice(VALUES)}] * 6 + [{}, None, MappingProxyType({"k": "a"})])
    return {name: value for name, value in row.items() if chance.random() < 0.95}


def told(found):
    return [(type(each), str(each)) if isinstance(each, FormulaError) else each for each in found]


def trying_each(rules):
    plain = copy.copy(rules)
    plain._sieve.is_useful = False
    return plain


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"decimal": True},
        {"missing": "none"},
        {"limits": Limits(steps=9)},
        {"limits": Limits(steps=2_000, int_bits=80)},
        {"limits": Limits(memory_bytes=300)},
    ],
    ids=["plain", "decimal", "missing", "few steps", "some steps", "little memory"],
)
def test_skipping_changes_nothing(options, monkeypatch):
    monkeypatch.setattr(sieve, "BLOCK", 16)
    chance, tally = random.Random(str(options)), Counter()
    env = Environment(dots=True, constants={"Listed": ["a", 2]}, **options)
    for _ in range(12):
        sources = filter(lambda each: env.check(each).ok, (condition(chance) for _ in range(40)))
        rules = RuleSet([Rule(f"r{n}", each, {"y": "1 / c"}) for n, each in enumerate(sources)], evaluator=env)
        plain = trying_each(rules)
        for row in (random_row(chance) for _ in range(60)):
            first = chance.random() < 0.2
            found = told(rules.evaluate(row, first=first, return_errors=True))
            assert found == told(plain.evaluate(row, first=first, return_errors=True)), row
            assert found == told(*rules._evaluate_batch([row], None, first)), row
            tally.update(rules=len(rules.rules), skipped=len(rules.rules) - len(list(rules._to_try(row))))
            tally.update(errors=sum(isinstance(each, tuple) for each in found), found=len(found))
    assert 0 < tally["errors"] < tally["found"]
    assert "limits" in options or tally["skipped"] > tally["rules"] / 4


@pytest.mark.parametrize(
    "when",
    [
        "kind == {n} and total > 5",
        "total > 5 and {n} == kind",
        "kind in ({n}, -1)",
        "kind == {n} or kind == -1",
        'order["kind"] == {n} and slow(total)',
        "order.kind in {{{n}}}",
        "=kind={n}",
        "=AND(total>5, {{order.kind}}={n})",
        "=IF(OR(kind={n}, kind=-1), slow(total), FALSE)",
    ],
)
@pytest.mark.parametrize("decimal", [False, True])
def test_only_the_rule_that_can_hold_is_tried(when, decimal):
    env = Environment(dots=True, decimal=decimal, functions={"slow": bool})
    rules = RuleSet([Rule(f"r{n}", when.format(n=n)) for n in range(50)], evaluator=env)
    row = {"kind": 7, "total": 9.5, "order": {"kind": 7}}
    assert (rules._to_try(row), [each.name for each in rules.evaluate(row)]) == ([7], ["r7"])


def test_a_key_that_only_some_events_have_is_read_only_for_those():
    rules = RuleSet(
        [Rule(f"{kind}{n}", f'kind == "{kind}" and body["{kind}"] == {n}') for kind in "ab" for n in range(9)]
    )
    assert rules._to_try({"kind": "b", "body": {"b": 2}}) == [11]


def test_a_host_function_is_called_as_often_as_without_skipping():
    calls = []
    env = Environment(functions={"seen": lambda value: calls.append(value) or value})
    RuleSet([Rule(f"r{n}", f"seen(a) == {n}") for n in range(5)], evaluator=env).evaluate({"a": 1})
    assert calls == [1] * 5


def test_the_hosts_own_failure_is_raised_only_if_a_rule_gets_to_it():
    class Lazy(dict):
        def __getitem__(self, name):
            raise ConnectionError

    rules = RuleSet([Rule("all", "True"), *(Rule(f"r{n}", f"a == {n}") for n in range(5))])
    assert len(rules.evaluate(Lazy(a=1), first=True)) == 1
    with pytest.raises(ConnectionError):
        rules.evaluate(Lazy(a=1))


def test_check_reports_every_bad_rule():
    rules = [
        Rule("good", "total > 1", {"a": "other"}),
        Rule("typo", "totl > 1", {"a": "1 +", "b": "nosuch(1)"}),
        Rule("number", "total + 1"),
        Rule("twice", "True"),
        Rule("twice", "False"),
    ]
    found = RuleSet.check(rules, evaluator=Environment(fields={"total": float, "other": int}))
    assert {name: [each.code for each in analysis.diagnostics] for name, analysis in found.items()} == {
        "good": [],
        "typo": ["unknown-field", "syntax", "unknown-function"],
        "number": ["type-mismatch"],
        "twice": ["duplicate-name"],
    }
    assert (found["good"].ok, found["good"].fields) == (True, {"total", "other"})
    assert "output `a`" in str(found["typo"].diagnostics[1])
    assert "1 +" in str(found["typo"].diagnostics[1])


def test_explain_can_stop_at_the_first_match():
    rules = exprlang.RuleSet([Rule("no", "a > 5"), Rule("yes", "a > 0"), Rule("later", "True")])
    assert [each.matched for each in rules.explain({"a": 1}, first=True)] == [False, True]
    assert [each.matched for each in rules.explain({}, first=True)] == [None]
