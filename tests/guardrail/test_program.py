"""Names, results, the clock, errors, and what one row can leave for the next."""

from datetime import date, datetime

import pytest

import exprlang
from exprlang._library.python.modules import MODULES, PRELOADED_MODULES
from restricted.guardrail.modules import VIEWS
from restricted.guardrail.program import Program
from tests.guardrail.running import NOW, failure, run

DAY = date(2019, 5, 6)


@pytest.mark.parametrize(
    ("source", "row"),
    [
        ("date(2020, 1, 1) > date", {"date": DAY}),
        ("max(max, 3)", {"max": 7}),
        ("[upper(max) for max in xs] + [max(xs)]", {"xs": ["a", "b"]}),
        ("sorted(xs, key=len) + [len]", {"xs": ["bb", "a"], "len": 1}),
        ("dict(key=max)", {"max": 1}),
        ("field('Unit Price') * field", {"Unit Price": 2, "field": 3}),
        ("[_id, printed, print, _getattr_, math]", {"_id": 1, "printed": 2, "print": 3, "_getattr_": 4, "math": 5}),
        ("[__builtins__, __name__]", {"__builtins__": 1, "__name__": 2}),
        ("[absent, coalesce(max, 0), date is None, type or 'x', field('a b'), f'{year}']", {}),
        pytest.param(" + ".join(["n"] * 2000), {"n": 2}, id="long sum"),
    ],
)
def test_both_tiers_agree(source, row):
    fast = exprlang.Environment(missing="none").evaluate(source, row)
    assert Program(source, now=NOW, missing_is_none=True).run(row) == fast


@pytest.mark.parametrize(
    ("source", "row", "value"),
    [
        ("price = price * 2\nprice, field('price')", {"price": 2}, (4, 2)),
        ("_getattr_ = print = 1\n'{}'.format(print)", {}, "1"),
        ("isinstance(date, (date, str)), isinstance(1, date | str)", {"date": DAY}, (True, False)),
        ("list(map(upper, 'a')), math.floor(1.5)", {}, (["A"], 1)),
        ("for x in xs:\n  try:\n    return sqrt(x)\n  except ValueError:\n    pass", {"xs": [-1, 4]}, 2),
        ("if x:\n  return 1", {"x": 0}, None),
        ("  \t1 + 1", {}, 2),
        ("\n    x = '''a\r\n    b'''\r\n    x", {}, "a\n    b"),
        ("today(), date.today(), now()", {}, (NOW.date(), NOW.date(), NOW)),
        ("from datetime import datetime\ndatetime.now()", {}, datetime(2021, 3, 1, 0, 30)),
        ("import datetime as d\nd.datetime.now(d.UTC).day, d.datetime.utcnow().hour", {}, (28, 23)),
    ],
)
def test_value(source, row, value):
    assert run(source, **row) == value


@pytest.mark.parametrize(
    ("source", "code", "marked"),
    [
        ("x = 'Łódź'\n'żó' + str(1 / 0)", "division-by-zero", "1 / 0"),
        ("  def f(d):\r\n    return d['k']\r\n  f({})", "missing-key", "d['k']"),
        ("'é'.title() + pirce", "missing-field", "pirce"),
        ("date > 1", "missing-field", "date"),
        ("x = x + 1\nx", "missing-field", "x"),
        ("1 + field('a b')", "missing-field", "field('a b')"),
        ("[len(len) for len in 'a']", "type-mismatch", "len(len)"),
        ("def f(): return f()\nf()", "limit-depth", "f()"),
        ("class E(Exception):\n  def __str__(s): return 1\nraise E()\n1", "failed", "raise E()"),
        ("status = 'open'", "no-result", "status = 'open'"),
        ("", "no-result", ""),
        ("'é'; break; 1", "syntax", "break"),
        ("1 +\0", "syntax", "\0"),
        ("import os\n1", "not-allowed", "os"),
        ("yield 1", "not-allowed", "yield 1"),
    ],
)
def test_error_points_at_its_cause(source, code, marked):
    error = failure(source)
    assert (error.code, source[error.span.start : error.span.end]) == (code, marked)


def test_print_works_and_shows_nothing(capsys):
    assert Program("for _ in range(n): print('a', 1, sep='-')\nn", now=NOW).run({"n": 2}) == 2
    assert failure("print(1, sep=2)\n1").code == "type-mismatch"
    assert capsys.readouterr().out == ""


def test_a_row_leaves_nothing_for_the_next():
    source = """
import decimal, random
if first:
    decimal.getcontext().prec = kept = 3
    random.seed(1)
    return random.Random(1).random()
decimal.getcontext().prec, kept, random.random()"""
    program = Program(source, now=NOW, missing_is_none=True)
    seeded = program.run({"first": True})
    precision, kept, drawn = program.run({"first": False})
    assert (precision, kept) == (28, None)
    assert drawn != seeded


def test_the_guest_offers_the_modules_that_the_host_expects():
    assert PRELOADED_MODULES <= set(VIEWS) == MODULES


@pytest.mark.parametrize(
    "source",
    [
        "1 if order.items else 0",
        "lines = order.items\nbool(lines)",
        "[bool(each.values) for each in order['items']]",
        "try:\n    return not order.items\nexcept Exception:\n    return 0",
    ],
)
def test_a_dot_does_not_hide_a_key_behind_a_method(engine, source):
    with pytest.raises(exprlang.InvalidFormula, match="not its key") as caught:
        engine.evaluate(source, {"order": {"items": [{"values": []}]}})
    assert caught.value.code == "dot-on-field"


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("[key for key, _ in counts.items()]", ["get", "items"]),
        ("max(counts, key=counts.get)", "items"),
        ("list(map(counts.get, ['get']))", [1]),
        ("own = dict(counts)\nfind = own.get\nfind('get')", 1),
        ("find = counts.keys\nlen(find())", 2),
    ],
)
def test_methods_of_a_dict_with_such_keys_still_work(engine, source, value):
    assert engine.evaluate(source, {"counts": {"get": 1, "items": 2}}) == value
