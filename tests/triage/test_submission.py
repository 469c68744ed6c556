import builtins
import math
import random
import statistics
from datetime import datetime

import pytest

import exprlang
from exprlang._library.python import FUNCTIONS
from exprlang._triage import triage
from tests.triage.oracle import LIMITS, outcome


@pytest.mark.parametrize(
    ("source", "fields", "only_mentioned", "calls"),
    [
        ('f"{weather.title()} {year(date):{width}}"', "weather date width", "", "year"),
        ('field("_id").title() + field("a" "b")', "_id ab", "", ""),
        ("price = price * 2\nprice", "price", "", ""),
        ("total = 0; total += 1; total", "", "", ""),
        ("for w in ws:\n    total += w\ntotal", "ws total", "", ""),
        ("if a:\n    b = 1\nb", "a", "b", ""),
        ("if a:\n    b = 1\nelif c:\n    return 0\nelse:\n    b = 2\nb", "a c", "", ""),
        ("for x in xs:\n    pass\nx", "xs", "x", ""),
        ("for x in xs:\n    if x:\n        print(last)\n    last = x\n1", "xs", "last", "print"),
        ("try:\n    n = int(a)\nexcept ValueError as e:\n    n = str(e)\nn", "a", "ValueError", "int str"),
        ("try:\n    n = int(a)\nexcept:\n    pass\nn", "a", "n", "int"),
        ("doubled = [n * 2 for n in sizes]\nn", "sizes n", "", ""),
        ("[x.title() for x in x]", "x", "", ""),
        ("[(last := x) for x in xs] and last", "xs", "last", ""),
        ("def f(a, b=c):\n    d = a + b\n    return d * rate\nf(1)", "c rate", "", ""),
        ("def f(n):\n    return f(n - 1) * rate\nrate = 2\nf(1)", "", "", ""),
        ("def f():\n    return rate\na = f()\nrate = 2\na", "", "rate", ""),
        ("def f():\n    global n\n    n += 1\nf()\nn", "", "n", ""),
        ("class A:\n    price = price\n    twice = price * 2\n    def f(self): return twice\nA", "price twice", "", ""),
        ("n: Count = 1\ndef f(a: Money) -> Money: return a\nf(n)", "", "", ""),
        ("import math as m, re\nfrom json import loads\nm.pi, re, loads", "", "", ""),
        ("math.sqrt(x)", "x", "math", ""),
        ("json.strip() + str(math + 1)", "json math", "", "str"),
        ("list(map(upper, xs))", "xs", "upper", "list map"),
        ("isinstance(x, (date, int))", "x", "date int", "isinstance"),
        ("date.today(), str.title(a)", "a", "date str", ""),
        ("date.strftime('%Y'), max + 1, format.upper()", "date max format", "", ""),
        ("xs.sort(key=len), dict(key=code)", "xs code", "", "len dict"),
        ("year = year(due)\nyear", "due", "year", "year"),
    ],
    ids=ascii,
)
def test_names(source, fields, only_mentioned, calls):
    submission = outcome(source)
    assert set(submission.fields) == set(fields.split())
    assert submission.mentions == set(fields.split() + only_mentioned.split())
    assert set(submission.calls) == set(calls.split())


def test_a_name_is_placed_where_it_first_stands():
    submission = outcome("vat(b).real if b else vat(field('c d'))", functions={"vat"})
    assert submission.fields == {"b": (4, 5), "c d": (26, 38)}
    assert submission.calls == {"vat": (0, 3)}


def _block(rng, depth):
    """Lines of a random program over the variables a, b, c and d."""
    for _ in range(rng.randint(1, 3)):
        x, y = rng.choices("abcd", k=2)
        simple = [f"{x} = 1", f"{x} = 1", f"{x} = {y}", f"{x} += 1", x, f"coin() and ({x} := 1)", "1 / coin()"]
        simple += [f"[{x} for {y} in range(coin())]", f"f = lambda: {x}", "f()", f"{x}, {y} = 1, 1"]
        compound = [
            ["if coin():"],
            ["if coin():", f"elif ({x} := coin()):", "else:"],
            [f"for {x} in range(coin() * 2):", "else:"],
            ["while coin():"],
            ["try:", "except ZeroDivisionError:"],
            ["try:", "except ZeroDivisionError:", "else:", "finally:"],
            ["def f():"],
            ["class K:"],
        ]
        if not depth or rng.random() < 0.6:
            yield rng.choice(simple)
            continue
        for header in rng.choice(compound):
            yield header
            yield from (f"    {line}" for line in _block(rng, depth - 1))
            if header.startswith(("for", "while")) and rng.random() < 0.3:
                yield "    break"


class _Row(dict):
    """Stands for the builtins, which CPython asks for just the names that are not bound yet."""

    def __missing__(self, name):
        self["read"].add(name)
        return 1


def test_every_name_that_a_run_reads_before_binding_it_is_mentioned():
    rng = random.Random(1)
    runs_that_read = 0
    for _ in range(400):
        source = "\n".join(["f = lambda: 0", *_block(rng, 2), rng.choice("abcd")])
        submission = outcome(source, functions={"coin"})
        for _ in range(5):
            row = _Row(read=set(), coin=lambda: rng.randint(0, 1), range=range, ZeroDivisionError=ZeroDivisionError)
            row |= {"__build_class__": builtins.__build_class__, "__name__": ""}
            try:
                exec(source, {"__builtins__": row})
            except (ZeroDivisionError, NameError, RecursionError):
                continue
            runs_that_read += bool(row["read"])
            assert row["read"] <= submission.mentions, source
    assert runs_that_read > 500


@pytest.mark.parametrize(
    ("source", "construct", "stretch"),
    [
        ("1 + len(name.strip().title())", "the method `.title()`", "name.strip().title()"),
        ("span.days", "the attribute `.days`", "span.days"),
        ("math.pi * r", "`math.pi`", "math.pi"),
        ("a = 1\na.real", "an assignment", "a = 1"),
        ("import re\nre.escape(a)", "an import", "import re"),
        ("len({x for x in a})", "a set comprehension", "{x for x in a}"),
        ("max(*a)", "unpacking with `*`", "*a"),
        (
            "sorted(range(3), key=lambda x: x)[0].real",
            "the attribute `.real`",
            "sorted(range(3), key=lambda x: x)[0].real",
        ),
        ("(lambda a, b: a)(1, 2)", "a `lambda`", "lambda a, b: a"),
        ("divmod(a.real, 2)", "the function `divmod`", "divmod"),
        ("a + 1j", "a complex number", "1j"),
        ("a\nb", "more than one statement", "b"),
    ],
)
def test_the_first_construct_is_named(source, construct, stretch):
    submission = outcome(source)
    assert (submission.construct, source[slice(*submission.stretch)]) == (construct, stretch)


def test_the_callers_construct_is_kept():
    submission = triage("a is b", LIMITS, functions=FUNCTIONS, outside=("`is`", 2, 4))
    assert (submission.construct, submission.stretch, set(submission.fields)) == ("`is`", (2, 4), {"a", "b"})


@pytest.mark.parametrize(
    "source",
    [
        *(f"name.{call}" for call in ("upper()", "lower()", "strip()", "lstrip(' S')", "rstrip()", "split()")),
        *(f"name.{call}" for call in ("split('a')", "startswith(' S')", "endswith(('x', ' '))", "replace('a', 'o')")),
        *(f"due.{part} + 1" for part in ("year", "month", "day", "hour", "minute", "second")),
        *(f"math.{name}(6.25)" for name in ("sqrt", "floor", "ceil")),
        "statistics.median([1, 2, 4, 8])",
        "', '.join(key for key in tags)",
        "sum(tags.values())",
        "sorted(tags.keys())",
        "[pair for pair in tags.items()]",
    ],
)
def test_a_rewrite_is_in_the_language_and_keeps_the_value(source):
    row = {"name": " Straße am  Meer ", "due": datetime(2026, 3, 4, 5, 6, 7), "tags": {"b": 1, "a": 2}}
    submission = outcome(source)
    start, end = submission.stretch
    value = exprlang.evaluate(source[:start] + submission.rewrite + source[end:], row)
    assert repr(value) == repr(eval(source, {"math": math, "statistics": statistics, **row}))


@pytest.mark.parametrize(
    "source",
    [
        "name.title()",
        "name.upper",
        "str.upper(name)",
        "b'a'.upper()",
        "name.startswith('a', 1)",
        "due.replace(2020, 1)",
        "tags.keys() == other.keys()",
        "re.split('a', name)",
        "[name.upper() for upper in a if upper]",
    ],
)
def test_no_rewrite_is_offered_where_the_value_might_differ(source):
    assert outcome(source).rewrite is None
