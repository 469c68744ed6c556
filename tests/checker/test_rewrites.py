"""A rewrite, put in the place that its diagnostic marks, is fast and gives what the guest gives."""

import inspect
import math
import re
import statistics
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pytest

import exprlang
from exprlang._library.python import FUNCTIONS
from restricted.guardrail.program import Program

NOW = datetime(2026, 3, 4, 5, 6, tzinfo=UTC)
COLUMNS = {
    "name": [" Straße am  Meer ", "", "a,b\nA.a", "0042", "ǅa"],
    "due": [date(2026, 3, 4), datetime(2027, 1, 1, 5, 6, 7), datetime(2024, 2, 29, 23, 1, 2, 5, UTC), time(9, 30)],
    "span": [timedelta(days=3, hours=5), timedelta(seconds=-1), timedelta(0)],
    "x": [0.25, 1, -2.5, Decimal("0.5"), True, 7],
    "n": [5, 0, 12],
    "xs": [[1, 2, 4, 8], [2.5, 1.5, 2.5], (3, 1, 1), [Decimal(1), Decimal("2.5")], [1, 2, 2]],
    "tags": [{"b": 1, "a": 2}, {}, {"a": None, 1: 5}, {"a": {"b": 3}}],
    "key": ["a", "1", "a.b", 1, "z"],
    "iso": ["2026-03-01", "20260301"],
}
ROWS = [{name: cells[place % len(cells)] for name, cells in COLUMNS.items()} for place in range(24)]

TEXT_ARGUMENTS = {"text": None, "width": "7", "old": '"a"', "new": '"o"'}
NUMBER_ARGUMENTS = {"items": "xs", "n": "n", "k": "2", "numbers": "n, 18"}


def _required(function, known, default):
    parameters = [each for each in function.signature.parameters.values() if each.default is inspect.Parameter.empty]
    return ", ".join(filter(None, (known.get(each.name, default) for each in parameters)))


FROM_THE_REGISTRY = [
    *(
        f"name.{name}({_required(function, TEXT_ARGUMENTS, repr('a'))})"
        for name, function in FUNCTIONS.items()
        if hasattr(str, name) and name not in ("join", "count")
    ),
    *(
        f"{module.__name__}.{name}({_required(function, NUMBER_ARGUMENTS, 'n' if name == 'factorial' else 'x')})"
        for module in (math, statistics)
        for name, function in FUNCTIONS.items()
        if callable(getattr(module, name, None)) and (module is math or name in statistics.__all__)
    ),
]
EXPECTED = {
    "name.strip().upper()": "upper(strip(name))",
    "name.lower().split(',')[0].strip()": "strip(split(lower(name), ',')[0])",
    "name.split(sep=',', maxsplit=1)": "split(name, sep=',', maxsplit=1)",
    "name.count('a') + xs.count(1)": "count(name, 'a') + count(xs, 1)",
    "name.find('a', 1)": "find(name, 'a', 1)",
    "1 + len(name.upper())": "upper(name)",
    "max(name.upper(), name.lower())": "max(upper(name), lower(name))",
    "'-'.join(part.upper() for part in name.split())": "join('-', (upper(part) for part in split(name)))",
    "f'{name.upper()}: {due.year}'": "f'{upper(name)}: {year(due)}'",
    **{f"due.{part}": f"{part}(due)" for part in ("year", "month", "day", "hour", "minute", "second")},
    **{f"due.{part}()": f"{part}(due)" for part in ("weekday", "isoformat", "date", "time")},
    "due.isocalendar().week": "isoweek(due)",
    "due.strftime('%d.%m.%Y %H:%M')": 'f"{due:%d.%m.%Y %H:%M}"',
    "(span + span).days": "days(span + span)",
    "span.total_seconds() / 60": "total_seconds(span)",
    "date.fromisoformat(iso).year": "year(parse_date(iso))",
    "import math\nmath.sqrt(n) + 1": "sqrt(n) + 1",
    "import math as m, re\nm.floor(x) + len(name.upper())": "floor(x) + len(upper(name))",
    "(date.today() + span).day": "day(today() + span)",
    "math.pi * x": "pi()",
    "math.log(n + 1, 2)": "log(n + 1, 2)",
    "math.isclose(x, 1, abs_tol=0.8)": "isclose(x, 1, abs_tol=0.8)",
    "statistics.mean(v * 2 for v in xs)": "mean(v * 2 for v in xs)",
    "tags.get('a', 0)": "get(tags, 'a', 0)",
    "tags.get('a.b')": "(tags['a.b'] if 'a.b' in tags else None)",
    "[tags.get(key, n + 1)]": "(tags[key] if key in tags else (n + 1))",
    "key in tags.keys()": "keys(tags)",
    "[k for k, v in tags.items() if v]": "items(tags)",
    "max(tags.values(), default=0)": "values(tags)",
}


def rewrite_of(source, **options):
    first = exprlang.Environment(**options).check(source).diagnostics[0]
    assert first.code == "needs-sandbox"
    found = re.fullmatch("write `(.*)` to do without it", first.hint)
    return found and (found[1], source[: first.span.start] + found[1] + source[first.span.end :])


@pytest.mark.parametrize("decimal", [False, True])
@pytest.mark.parametrize("source", [*FROM_THE_REGISTRY, *EXPECTED])
def test_a_rewrite_is_fast_and_keeps_value_and_type(source, decimal):
    offered = rewrite_of(source, decimal=decimal)
    if decimal and re.search("mean|median|variance", source):
        assert offered is None  # The library's are exact where the module's are floats.
        return
    assert offered[0] == EXPECTED.get(source, offered[0])
    formula = exprlang.Environment(decimal=decimal, clock=lambda: NOW).compile(offered[1])
    program, compared = Program(source, now=NOW, decimal=decimal), 0
    for row in ROWS:
        try:
            expected = program.run(row)
        except exprlang.EvaluationError:
            continue
        if decimal and type(expected) is float:
            expected = Decimal(repr(expected))  # As the host does with a guest's result.
        assert repr(formula.evaluate(row)) == repr(expected), row
        compared += 1
    assert formula.tier == "fast"
    assert compared


@pytest.mark.parametrize(
    "source",
    [
        "name.strip().title()",
        "name.upper() if name is key else 0",
        "a = name.upper()\na",
        "due.replace(2020, 1)",
        "due.isoformat('_')",
        "due.strftime(name)",
        "due.strftime('')",
        "due.strftime('{%Y}')",
        "f\"{due.strftime('%Y')}\"",
        "from math import pi\npi * x",
        "import math\n[math, math.pi]",
        "x.max(n)",
        "span.seconds",
        "str.strip(name)",
        "name.count('a', 1)",
        "tags.values()",
        "max(tags.keys(), tags.keys())",
        "statistics.stdev(xs, 2)",
        "math.pow(x, 2)",
        "range(3).count(1)",
        "[name.upper() for upper in xs]",
    ],
)
def test_none_is_offered_where_it_might_differ_or_would_not_be_enough(source):
    assert rewrite_of(source) is None


def test_a_host_function_or_a_field_shadows_the_library():
    assert rewrite_of("name.upper()", functions={"upper": str.title}) is None
    assert rewrite_of("sum(tags.values())", functions={"sum": repr}) is None
    assert rewrite_of("math.sqrt(x)", fields=["math", "x"]) is None


def test_a_declared_type_settles_whose_method_it_is():
    assert rewrite_of("name.replace(a, b)") is None
    assert rewrite_of("name.replace(a, b)", fields=dict.fromkeys(["name", "a", "b"], str))[0] == "replace(name, a, b)"


def test_the_construct_that_has_no_rewrite_is_the_one_named():
    assert "`.title()`" in exprlang.Environment().check("name.strip().title()").diagnostics[0].message
