import pickle
import typing
from datetime import date
from decimal import Decimal
from types import NoneType
from typing import Any, TypedDict

import pytest

from escalate import Engine
from exprlang import Environment, EvaluationError, FieldSet, InvalidFormula, Limits, Rule, RuleSet, Summary

ENV = Environment(
    dots=True,
    functions={"host": len},
    constants={"VAT": 0.19, "Rates": [{"zip": "1", "rate": 0.1}]},
    formulas={
        "total(xs)": "sum(x['Net'] for x in xs)",
        "units(xs)": "=SUM({xs.Qty})*VAT",
        "age(day)": "=TODAY()-day",
        "late(day)": "age(day) > 30",
    },
)
ENGINE = Engine(ENV, sandbox="process")


class Line(TypedDict):
    Net: float


def spelt(paths):
    return " ".join(sorted(map("/".join, paths)))


@pytest.mark.parametrize(
    ("source", "paths"),
    [
        ("1 + 2", ""),
        ("=SUM({Lines.Net})*zip", "Lines/Net zip"),
        ("={Lines.0.Net}&{Rate.10115}", "Lines/Net Rate"),
        ("={Sales.2024.Net}", "Sales/2024/Net Sales/Net"),
        ("=LET(big, FILTER(Lines, {Lines.Qty}>1), SUM({big.Net}))", "Lines/Net Lines/Qty"),
        ("=LET(c, XLOOKUP(id, {C.id}, C), {c.Name})", "C/Name C/id id"),
        ("=SUM(MAP(A, B, LAMBDA(a, b, {a.x}*{b.y})))", "A/x B/y"),
        ("=REDUCE(0, Lines, LAMBDA(t, x, t+{x.Net}))", "Lines/Net"),
        ('=IF(ISBLANK(C), "", {C.Name})', "C/Name"),
        ("=ROWS(Lines)+SUM({Lines.Net})", "Lines"),
        ('=GET(GET(O, "C"), "a.b", d)&GET(Sales, key)', "O/C/a.b Sales d key"),
        ("=host({O.C})+{O.C.x}+{O.y}", "O/C O/y"),
        ('C["Name"] + field("a b")["c.d"] + C.Home.City', "C/Home/City C/Name a b/c.d"),
        ('Lines[0]["Net"] + Lines[-1:][0].Qty', "Lines/Net Lines/Qty"),
        ('C[key]["x"] + Sales[2024]["x"]', "C Sales key"),
        ('get(O, "Lines.0.Net", d)["x"] + O.get("y")', "O/Lines/Net/x O/y d/x"),
        ('get(default=0, path="a", value=O)', "O/a"),
        ('sum(get(x, "Net", 0) for o in Orders or [] for x in o.Lines if o.Paid)', "Orders/Lines/Net Orders/Paid"),
        ("max(Lines, key=lambda x: x.Qty).Net if Lines else 0", "Lines/Net Lines/Qty"),
        ("[a.x * b.y for i, (a, b) in enumerate(zip(A, B))]", "A/x B/y"),
        ("len([x for x in Lines if x.Net > 0])", "Lines/Net"),
        ("[x for x in Lines if x.Net > 0]", "Lines"),
        ("sorted(Lines)[0].Net + unique(A)[0].x", "A Lines"),
        ("C.Name if C else ''", "C"),
        ("C.x / sum(1 for _ in C)", "C"),
        ("[1 for a in A if a.x or b.y for b in B]", "A/x B"),
        ("O.Due.year", "O/Due"),
        ("=XLOOKUP(zip, {Rates.zip}, {Rates.rate}, VAT)", "zip"),
        ("=total({O.Lines})+units(Lines)", "Lines/Qty O/Lines/Net"),
        ("total(Lines) + units(Lines)", "Lines/Net Lines/Qty"),
        # The sandbox.
        ('C["Name"].title() + str(math.sqrt(VAT) + Rates[0].rate + field("VAT"))', "C/Name"),
        ("t = 0\nfor x in O.items:\n  t += x.get('Net', 0)\nt", "O/items/Net"),
        ("c = O.C\nc.Name.title()", "O/C/Name"),
        ("def f(x):\n  return x.Net\nf(O.C)", "O/C"),
        ("if a:\n  b = 1\nb", "a b"),
        ("x = field\n[x('O'), O.C]", "O field"),
        ("x = field + O.C\nx", "O/C field"),
        ("O.x = 1\nO.y", "O"),
        ("[type, isinstance(x, str), list(map(int, y))]", "type x y"),
        ("t = total(Lines) + units(Lines)\nt", "Lines/Net Lines/Qty"),
        ("list(map(total, Orders))", "Orders"),
    ],
)
def test_paths(source, paths):
    formula = ENGINE.compile(source)
    assert spelt(formula.paths) == paths
    declared = ENGINE._replace(
        fields=formula._reads - {name for name in formula._reads - formula.fields if "." in name}
    )
    assert declared.check(source).paths == ENGINE.check(source).paths == formula.paths


@pytest.mark.parametrize(
    "source",
    [
        "a" + "['k']" * 5000,
        "[x['k'] for x in [" + ", ".join(f"a{n}" for n in range(3000)) + "]]",
        "x = a\n" + "x = [x, x]\n" * 2000 + "x",
        "x0 = a\n" + "".join(f"x{n + 1} = [x{n}, x{n}]\n" for n in range(1500)) + "x1500[0]",
        "a.title()" + " if b else a['k']" * 40,
    ],
    ids=range(5),
)
def test_a_long_formula_is_followed_only_so_far(source):
    formula = Engine(Environment(limits=Limits(source_bytes=100_000)), sandbox="process").compile(source)
    assert {path[0] for path in formula.paths} == formula.fields
    assert max(map(len, formula.paths)) <= 64


def test_text_with_mistakes_has_paths_too():
    assert spelt(ENV.check('uper(C["Name"]) + get(O) + sorted(key=lambda x: x)').paths) == "C/Name O"
    assert spelt(Environment().check("C.Name").paths) == "C"
    assert (ENV.check("(").paths, ENV.check(None).uses_clock) == (frozenset(), False)


@pytest.mark.parametrize(
    ("source", "uses_clock"),
    [
        *((each, True) for each in ("today()", "=IF(a, NOW(), 0)", "date.today()", "late(d)", "x = now()\nx")),
        *((each, True) for each in ("import time\ntime.time()", "x = datetime.utcnow\nx()", "list(map(late, d))")),
        *((each, False) for each in ("today", "=now+1", "name.title()", "x = today - due\nx", "x = a.now + 1\nx")),
        ("def now():\n  return 1\nnow()", False),
    ],
)
def test_uses_clock(source, uses_clock):
    assert ENGINE.compile(source).uses_clock is ENGINE.check(source).uses_clock is uses_clock
    assert FieldSet({"p": "1", "q": source}, evaluator=ENGINE).uses_clock is uses_clock
    assert RuleSet([Rule("r", "True", {"q": source})], evaluator=ENGINE).uses_clock is uses_clock
    assert Summary({"q": source}, by=["today", "due"], evaluator=ENGINE).uses_clock is uses_clock


@pytest.mark.parametrize(
    ("source", "annotation"),
    [
        ("n / 2 if n else None", float | None),
        ("[str(n)]", list[str]),
        ("(n, due)", tuple[int, date | None]),
        ("{'a': n}", dict[str, int]),
        ("lines", list[Line]),
        ("inline", dict),
        ("None", NoneType),
        ("anything", Any),
        ("=NA()", typing.Never),
        ("str(n).title()", Any),
    ],
)
def test_python_type(source, annotation):
    fields = {"n": int, "due": date | None, "lines": list[Line], "inline": {"a": int}, "anything": Any}
    analysis = Environment(fields=fields).check(source)
    copy = pickle.loads(pickle.dumps(analysis))
    assert analysis.python_type == copy.python_type == annotation
    assert copy.paths == analysis.paths


def test_python_type_under_decimal():
    env = Environment(fields={"lines": list[Line]}, decimal=True)
    assert env.check('(lines[0], lines[0]["Net"])').python_type == tuple[Line, Decimal]


def test_the_paths_of_sets_are_those_of_their_inputs():
    sources = {"net": "=SUM({Lines.Net})", "C": "C['Home']", "city": "C['City']", "a.b": "1", "d": "={a.b}+net"}
    assert spelt(FieldSet(sources).paths) == "C/Home Lines/Net"
    assert (
        spelt(RuleSet([Rule("r", "C['Vip']", {"to": "C['Home']['City']", "all": "C['Home']"})]).paths) == "C/Home C/Vip"
    )
    assert spelt(Summary({"net": "=SUM({Lines.Net})", "half": "net / 2"}, by=["region"]).paths) == "Lines/Net region"


@pytest.mark.parametrize("fields", [None, ["Lines", "Sales", "rate"]])
@pytest.mark.parametrize(
    ("changed", "affected"),
    [
        (("Lines", "Net"), "count gross net"),
        (("Lines", 3, "Net"), "count gross net"),
        (["Lines", "Net", "Currency"], "count gross net"),
        (("Lines", "Note"), "count"),
        (("Lines", "Part"), "count names"),
        (("Lines", "Part.Name"), "count names"),
        (("Lines",), "count gross names net"),
        ("Lines", "count gross names net"),
        ("Lines.Net", "count gross net"),
        ("Lines.0.Part", "count names"),
        (("Sales", "1", "Net"), "first"),
        (("Sales", "1", "Tax"), ""),
        (("net", "x"), "gross"),
        (("Other", "Net"), ""),
    ],
)
def test_affected_by_a_path(fields, changed, affected):
    sources = {"net": "=SUM({Lines.Net})", "gross": "net * rate", "count": "len(Lines)", "first": "={Sales.1.Net}"}
    sources["names"] = "[x['Part']['Name'] for x in Lines]"
    assert FieldSet(sources, evaluator=Environment(fields=fields)).affected_by([changed]) == set(affected.split())


def test_a_field_with_a_dot_in_its_name_is_not_that_path():
    fields = FieldSet({"flat": 'field("a.b")', "deep": 'a["b"]', "c.d": "1", "user": "={c.d}", "other": "c"})
    assert (fields.affected_by(["a.b"]), fields.affected_by(["c.d"])) == ({"flat"}, {"user"})


def test_templates_have_paths():
    text = "{{ C.Name }} owes {{ =units(Lines)*VAT }}"
    assert (spelt(ENV.template(text).paths), ENV.template(text).uses_clock) == ("C/Name Lines/Qty", False)
    assert ENV.template(text + "{{ late(d) }}").uses_clock


@pytest.mark.parametrize("path", [(), (1, "a"), ("a", None)])
def test_a_path_that_is_none(path):
    with pytest.raises(TypeError, match="a field and then its keys"):
        FieldSet({"b": "a"}).affected_by([path])


def test_required_types_hold_for_each_row_and_survive_a_pickle():
    made = FieldSet({"half": "n // 2", "label": "str(half)"}, returns={"half": float})
    for fields in made, pickle.loads(pickle.dumps(made)):
        assert fields.evaluate({"n": 5}) == {"half": 2.0, "label": "2.0"}
        assert "returns={'half': <class 'float'>}" in repr(fields)
    with pytest.raises(EvaluationError, match="field `due`: the result must be a date"):
        FieldSet({"due": "day"}, returns={"due": date | None}).evaluate({"day": "soon"})


def test_required_types_are_checked_and_known_to_the_other_fields():
    engine, sources = ENGINE.using(Environment(fields={"name": str})), {"a": "name.title()", "b": "a + 1", "c": "name"}
    assert all(each.ok for each in FieldSet.check(sources, evaluator=engine).values())
    found = FieldSet.check(sources, evaluator=engine, returns={"a": str, "c": int})
    assert [each.ok for each in found.values()] == [True, False, False]
    with pytest.raises(InvalidFormula, match="field `b`"):
        FieldSet(sources, evaluator=engine, returns={"a": str})


@pytest.mark.parametrize("make", [FieldSet, FieldSet.check])
def test_mistakes_in_returns(make):
    with pytest.raises(ValueError, match="`nett`, which is no computed field; did you mean `net`"):
        make({"net": "1"}, returns={"nett": int})
    with pytest.raises(TypeError, match="field `net`: returns must be a type"):
        make({"net": "1"}, returns={"net": "int"})
    with pytest.raises(TypeError, match="must map names"):
        make({"net": "1"}, returns=int)


@pytest.mark.parametrize("make", [FieldSet, FieldSet.check, Summary])
def test_a_computed_field_cannot_have_a_constants_name(make):
    with pytest.raises(ValueError, match="`VAT` is both a computed field and a constant"):
        make({"VAT": "1"}, evaluator=ENV)


def test_constants_are_no_inputs_of_a_set():
    fields = FieldSet({"a": "n * VAT", "b": "x = Rates[0].rate\nx * a"}, evaluator=ENGINE)
    assert (fields.fields, fields.paths) == ({"n"}, {("n",)})
    with pytest.raises(ValueError, match="is a constant"):
        Summary({"a": "sum(n)"}, by=["VAT"], evaluator=ENV)


def test_a_summary_sees_arithmetic_on_columns_inside_a_named_formula():
    env = Environment(formulas={"add(a, b)": "a + b", "twice(x)": "add(x, x)", "each(a, b)": "=a+b"})
    with pytest.raises(InvalidFormula, match=r"`a \+ b`.*`net` is a list here") as caught:
        Summary({"typical": "mean(twice(net))"}, evaluator=env)
    assert (caught.value.code, caught.value.span.start) == ("column-arithmetic", 5)
    sources = {"items": "each(net, net)", "total": "twice(sum(net))", "padded": "add(net, [0])"}
    found = Summary(sources, evaluator=env).evaluate([{"net": 1}, {"net": 2}])
    assert found == [{"items": [2, 4], "total": 6, "padded": [1, 2, 0]}]


def test_sets_keep_constants_and_named_formulas_in_a_pickle():
    row = {"Lines": [{"Net": 100, "Qty": 1}]}
    fields = FieldSet({"net": "total(Lines)", "tax": "=net*VAT"}, evaluator=ENV)
    rules = RuleSet([Rule("big", "total(Lines) > VAT", {"rate": "Rates[0].rate"})], evaluator=ENV)
    summary = Summary({"tax": "sum(total(each) for each in Lines) * VAT"}, evaluator=ENV)
    fields, rules, summary = pickle.loads(pickle.dumps((fields, rules, summary)))
    assert fields.evaluate(row | {"VAT": 1}) == {"net": 100, "tax": 19}
    assert [match.outputs for match in rules.evaluate(row)] == [{"rate": 0.1}]
    assert summary.evaluate([row, row]) == [{"tax": 38}]
    assert fields.paths == rules.paths == summary.paths == {("Lines", "Net")}
