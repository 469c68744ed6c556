"""Texts with formulas in them."""

import asyncio
import html
import json
import pickle
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import count
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exprlang import Environment, FormulaError, LimitExceeded, Limits, OutsideGrammar
from tests.compiler.running import Compiled

ENV = Environment(
    constants={"VAT": 0.25, "Rates": [{"zip": "1", "rate": 2}]},
    formulas={"gross(net)": "=net*(1+VAT)", "share(a, b)": "a / b"},
)
ROW = {
    "name": "Ada",
    "total": 12.5,
    "none": None,
    "Unit Price": 3.0,
    "Owner's": "x",
    "when": [date(2026, 3, 1), datetime(2026, 3, 1, 9, 30), time(9), timedelta(1)],
    "lines": [{"net": 1, "qty": 2}, {"net": 3, "qty": 4}],
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        (" no {holes} }} ", " no {holes} }} "),
        ("= {{name}}{{ none }}{{ =none }}\n", "= Ada\n"),
        ('{{ =TEXT(total,"0.00") }}', "12.50"),
        ("{{ ={Unit Price}}} {{ field('Unit Price') }}", "3 3.0"),
        ("{{ ={Owner's} }}'{{=[@Owner's]}}'", "x'x'"),
        ('{{ {"a": {"b": 1}}["a"]["b"] }}{{{"a": 2}["a"]}}', "12"),
        ("""{{ "}}" + '\\'}}' }}{{ ="}}""}}" }}{{ ={"}}","a"} }}""", """}}'}}}}"}}}}, a"""),
        ("""{{ ="C:\\" }}"{{ '\'\'it's }}'\'\' }}""", """C:\\"it's }}"""),
        ('{{ "{{" }} x }}', "{{ x }}"),
        ('{"a":{"b":{{total}}}}', '{"a":{"b":12.5}}'),
        ("{{ f'{total:.2f}' }} {{ total # it's due }}'", "12.50 12.5'"),
        ("{{\n  total +\n  1\n}}", "13.5"),
        ("{{ when }}", "2026-03-01, 2026-03-01T09:30:00, 09:00:00, 1 day, 0:00:00"),
        ("{{ =DATE(2026,3,1)+1 }}", "2026-03-02"),
        ("{{ 1 < 2 }} {{ =1<2 }} {{ 0.1 + 0.2 }} {{ =0.1+0.2 }}", "True TRUE 0.30000000000000004 0.3"),
        ("{{ lines[0] }}; {{ decimal('1E+2') }}", "net: 1, qty: 2; 100"),
        ("{{ [x['net'] for x in lines] }} {{ [x['qty'] for x in lines] }} {{ =LET(x,5,x) }}", "1, 3 2, 4 5"),
        ('{{ gross(8) }} {{ =share(1,2) }} {{ =XLOOKUP("1",{Rates.zip},{Rates.rate}) }}', "10 0.5 2"),
    ],
)
def test_the_interpreter_and_compiled_code_give_the_text(text, expected):
    template = ENV.template(text)
    assert (template.evaluate(ROW), template.source, template.tier) == (expected, text, "fast")
    compiled = Compiled(template._accelerator.program, many=False)
    compiled.evaluate(ROW)
    assert compiled.compile()
    compiled.misses = 0
    assert (compiled.evaluate(ROW), compiled.misses) == (expected, 0)


@settings(deadline=None)
@given(st.text(), st.sampled_from([1, 400]))
def test_an_escape_can_be_undone_and_spares_the_templates_own_text(value, times):
    row = {"v": (value + "<&\"'/ \\\n") * times}
    page = ENV.template("<{{ v }}>", escape="html").evaluate(row)
    assert (page[0], page[1:-1], page[-1]) == ("<", html.escape(row["v"]), ">")
    link = ENV.template("/a?q={{ [v] }}", "url").evaluate(row).removeprefix("/a?q=")
    assert unquote(link) == row["v"]
    assert set(link).isdisjoint("/&?= +#")
    document = ENV.template('{"v": "{{ v }}", "b": {{ =1<2 }}}', escape="json").evaluate(row)
    assert json.loads(document) == row | {"b": True}


@pytest.mark.parametrize(
    ("text", "code", "marked"),
    [
        ("a\n{{ name", "syntax", "{{"),
        ("{{ ={name }}", "syntax", "{{"),
        ("a {{  }}", "syntax", "{{  }}"),
        ("{{ name }} {{ 1 + uper(name) }}", "unknown-function", "uper"),
        ('{{ name }} {{ ="open }}', "syntax", '"'),
        ("{{ name }} {{ 'open }}", "syntax", "'open"),
        ("a\n{{ name }} {{ 1 + nme }}", "missing-field", "nme"),
        ("{{ gross(1) }}\n{{ 2 + 1/0 }}", "division-by-zero", "1/0"),
        ("{{ name }}\n{{ =2+1/0 }}", "#DIV/0!", "1/0"),
        ("{{ gross(1) }} {{ 1 + share(1, 0) }}", "division-by-zero", "share(1, 0)"),
        ("{{ gross(1) }} {{ =1+share(1, 0) }}", "division-by-zero", "share(1, 0)"),
        ("a {{ odd }}", "unsupported-value", "{{ odd }}"),
    ],
)
def test_an_error_points_into_the_template(text, code, marked):
    with pytest.raises(FormulaError) as caught:
        ENV.template(text).evaluate(ROW | {"odd": [object()]})
    error, span = caught.value, caught.value.span
    assert (error.code, span.start, text[span.start : span.end]) == (code, text.rindex(marked), marked)
    assert span.line == text.count("\n") + 1
    assert text.splitlines()[-1] in str(error)


def test_other_python_is_refused_on_an_engine_too(engine):
    assert engine.template("{{ a }}&", escape="html").evaluate({"a": "&"}) == "&amp;&"
    with pytest.raises(OutsideGrammar, match="template") as caught:
        engine.template("Dear {{ name.title() }}")
    assert caught.value.span.start >= len("Dear {{ ")


def test_bad_arguments():
    for escape in ("xml", "", [], True):
        with pytest.raises(ValueError, match="'html', 'url', 'json'"):
            ENV.template("a", escape)
    with pytest.raises(TypeError, match="must be text"):
        ENV.template(b"a")


@pytest.mark.parametrize(
    ("limits", "hole", "code"),
    [
        (Limits(steps=1000), "{{ sum(range(200)) }}", "limit-steps"),
        (Limits(memory_bytes=100_000), "{{ long }}", "limit-memory-bytes"),
        (Limits(source_bytes=400), "{{ wordy() }}", "limit-source-bytes"),
        (Limits(source_bytes=400), "plain text " * 10, "limit-source-bytes"),
    ],
)
def test_the_limits_are_for_the_whole(limits, hole, code):
    env, row = Environment(limits=limits, formulas={"wordy()": repr("a" * 100)}), {"long": "a" * 5000}
    assert len(set(env.template(hole).evaluate_many([row] * 50))) == 1
    for _ in range(20):
        with pytest.raises(LimitExceeded) as caught:
            env.template(hole * 10).evaluate(row)
        assert caught.value.code == code


def test_escaping_is_charged_for():
    template = Environment(limits=Limits(memory_bytes=500_000)).template("{{ v }}", "html")
    assert len(template.evaluate({"v": "a" * 20_000})) == 20_000
    with pytest.raises(LimitExceeded):
        template.evaluate({"v": '"' * 20_000})


def test_the_clock_is_read_once():
    ticks = count()
    env = Environment(clock=lambda: datetime(2026, 1, 1, tzinfo=UTC) + timedelta(next(ticks)))
    template = env.template("{{ today() }} {{ =TODAY() }}")
    assert (template.evaluate(), template.uses_clock) == ("2026-01-01 2026-01-01", True)
    assert not env.template("{{ a }}").uses_clock


def test_it_says_what_it_reads():
    template = ENV.template("{{ customer['name'] }} {{ =SUM({lines.net})*VAT }} {{ gross(fee) }} {{ address }}")
    assert {("customer", "name"), ("lines", "net"), ("fee",), ("address",)} <= template.paths
    assert (
        template.fields
        == {"customer", "lines", "fee", "address"}
        == {path[0] for path in template.paths} - {"lines.net"}
    )


def test_it_follows_its_environment():
    env = Environment(fields={"a": float, "b": str | None, "o": {"k": int}}, decimal=True, dots=True)
    rows = [{"a": 0.1, "o": {"k": 1}}] * 50
    assert set(env.template("{{ a + 0.2 }}{{ b }} {{ =a*3 }} {{ o.k }}").evaluate_many(rows)) == {"0.3 0.3 1"}
    with pytest.raises(FormulaError, match="no field `c`"):
        env.template("{{ c }}")
    assert Environment(syntax="sheet").template("{{ 2^3 }} {{{a b}}}").evaluate({"a b": Decimal("1.5")}) == "8 1.5"
    assert Environment(missing="none").template("[{{ a }}{{ =b }}]").evaluate() == "[]"


def test_it_is_a_formula_like_any_other():
    template = ENV.template("{{ gross(1/n) }}<{{ '<' }}", "html")
    first, failed = template.evaluate_many([{"n": 1}, {"n": 0}], return_errors=True)
    assert (first, failed.code) == ("1.25<&lt;", "division-by-zero")
    assert [asyncio.run(template.aevaluate({"n": 1})) for _ in range(2)] == [first] * 2
    assert pickle.loads(pickle.dumps(template)).evaluate({"n": 1}) == first
    assert ENV.template(template.source, "html") is template is not ENV.template(template.source)
    assert (ENV.template("1").evaluate(), ENV.evaluate("1")) == ("1", 1)


def test_an_explanation_has_a_part_for_each_formula():
    text = "Hi {{ name }}: {{ =total/n }} {{ none }}"
    tree = ENV.template(text).explain(ROW | {"n": 5})
    assert tree.value == "Hi Ada: 2.5 "
    assert [(each.text, each.value) for each in tree.children] == [
        ("{{ name }}", "Ada"),
        ("{{ =total/n }}", "2.5"),
        ("{{ none }}", ""),
    ]
    (quotient,) = tree.children[1].children
    assert [(text[each.span.start : each.span.end], each.value) for each in quotient.children] == [
        ("total", 12.5),
        ("n", 5),
    ]
    failed = ENV.template(text).explain(ROW | {"n": 0})
    assert [(bool(each.error), each.skipped) for each in failed.children] == [
        (False, False),
        (True, False),
        (False, True),
    ]
