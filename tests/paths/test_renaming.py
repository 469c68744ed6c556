"""Renaming keys, constants and named formulas."""

import pytest

from exprlang import Environment, InvalidFormula

OPTIONS = {
    "dots": True,
    "functions": {"host": len},
    "constants": {"VAT": 0.19, "Rates": [{"zip": "1", "rate": 0.1}]},
    "formulas": {
        "gross(net)": "net * (1 + VAT)",
        "total(xs)": "=SUM({xs.Net})",
        "first()": "Rates[0]",
        "rate(z)": "=XLOOKUP(z, {Rates.zip}, {Rates.rate})",
    },
}
ENV, DECLARED = Environment(**OPTIONS), Environment(**OPTIONS, fields=["L", "M", "a"])
NET = ("L", "Net")


@pytest.mark.parametrize("env", [ENV, DECLARED])
@pytest.mark.parametrize(
    ("source", "old", "new", "result"),
    [
        ("=SUM({ L.Net })+L.Net.x+{M.Net}+Net", NET, "Sum", "=SUM({ L.Sum })+L.Sum.x+{M.Net}+Net"),
        ('=GET(L, ("Net"), "Net")', NET, 'a."b', '=GET(L, ("a.""b"), "Net")'),
        ("=L.0.Net", NET, "a b", "={L.0.a b}"),
        ("=MAP(L, LAMBDA(x, x.Net))", NET, "Sum", "=MAP(L, LAMBDA(x, x.Sum))"),
        ("=LET(L, M, {L.Net})", NET, "Sum", "=LET(L, M, {L.Net})"),
        ("=SUM({L.Net})/ROWS(L)", NET, "Sum", "=SUM({L.Sum})/ROWS(L)"),
        ("={L.2024.Net}", ("L", "2024"), "Last", "={L.Last.Net}"),
        ("={L.1.Net}", ("L", "1", "Net"), "Sum", "={L.1.Sum}"),
        ("[x['Net'] for x in L] + ['Net']  # Net", NET, "it's", "[x['it\\'s'] for x in L] + ['Net']  # Net"),
        ("L.Net + L.Net.Net", NET, "Sum", "L.Sum + L.Sum.Net"),
        ("L . Net", NET, "class", 'L  ["class"]'),
        ('get(L, "0.Net.x") if "Net" in L else len(L)', NET, "Sum", 'get(L, "0.Sum.x") if "Sum" in L else len(L)'),
        ("f'{L.Net=}'", NET, "a b", "f'L.Net={L[\"a b\"]!r}'"),
        ("t = 0\nfor x in L:\n  t += x['Net']\nt", NET, "Sum", "t = 0\nfor x in L:\n  t += x['Sum']\nt"),
        ("L + 1", ("L",), "N", "N + 1"),
        ("total(M) + gross(L.Net)", NET, "Sum", "total(M) + gross(L.Sum)"),
        ("total(L) + L[0].Qty", ("L", "Qty"), "Sum", "total(L) + L[0].Sum"),
        # Constants.
        ("a * VAT + [VAT for VAT in L][0]", "VAT", "Tax", "a * Tax + [VAT for VAT in L][0]"),
        ("=LET(tax, 1, VAT)+{VAT}", "VAT", "Tax", "=LET(tax, 1, {Tax})+{Tax}"),
        ("=SUM({Rates.rate})", "Rates", "Tax rates", "=SUM({Tax rates.rate})"),
        ("x = VAT\nx", "VAT", "x", 'x = field("x")\nx'),
        ("=SUM({Rates.rate})+rate(a)", ("Rates", "rate"), "pct", "=SUM({Rates.pct})+rate(a)"),
        ("first().rate", ("Rates", "rate"), "pct", "first().pct"),
        ("x = Rates[0]\nx.rate", ("Rates", "rate"), "pct", "x = Rates[0]\nx.pct"),
        # Named formulas.
        ("gross(gross(a)) + max(L, key=gross)", "gross", "full", "full(full(a)) + max(L, key=full)"),
        ("=GROSS(a)+SUM(MAP(L, gross))", "gross", "full", "=full(a)+SUM(MAP(L, full))"),
        ("=LET(f, LAMBDA(x, gross(x)), f(1)+f(2))", "gross", "full", "=LET(f, LAMBDA(x, full(x)), f(1)+f(2))"),
        ("=LET(gross, LAMBDA(x, x), gross(1))", "gross", "full", "=LET(gross, LAMBDA(x, x), gross(1))"),
        ("f'{gross(a)=}'", "gross", "Gross", "f'gross(a)={Gross(a)!r}'"),
        ("x = list(map(gross, L))\ngross(x[0])", "gross", "full", "x = list(map(full, L))\nfull(x[0])"),
        ("def gross(x):\n  return x\ngross(1)", "gross", "full", "def gross(x):\n  return x\ngross(1)"),
        ("gross(gross)", "gross()", "full", "full(gross)"),
        ("gross(gross)", ("gross",), "full", "gross(full)"),
        ("x = gross(gross + 1)\nx", "gross()", "full()", "x = full(gross + 1)\nx"),
    ],
)
def test_renaming(env, source, old, new, result):
    assert env.rename(source, old, new) == result


@pytest.mark.parametrize("env", [ENV, DECLARED])
@pytest.mark.parametrize(
    ("source", "old", "new", "reason", "marked"),
    [
        ('L["Net"]', "L.Net", "Sum", "a key inside the field `L`", '"Net"'),
        ("={L.Net.x}", "L.Net", "Sum", "a key inside the field `L`", "{L.Net.x}"),
        ("L[a]", NET, "Sum", "`L` is used whole", "L[a]"),
        ("1 + host(L)", NET, "Sum", "`L` is used whole", "L"),
        ("str(L) + L.x.y", ("L", "x", "y"), "Sum", "`L.x` is used whole", "L"),
        ("[len(k) for k in L]", NET, "Sum", "`L` is used whole", "len(k)"),
        ("'{Net}'.format(**L)", NET, "Sum", "`L` is used whole", "L"),
        ("(L if a else M).Net", NET, "Sum", "or of something else", "Net"),
        ("=LET(f, LAMBDA(x, x.Net), f(L)+f(M))", NET, "Sum", "or of something else", "x.Net"),
        ("L.Net + L.Sum", NET, "Sum", "already reads `Sum`", "Sum"),
        ("={L.Net}", NET, "a.b", "dotted path cannot hold", "{L.Net}"),
        ("={L.Net}", NET, "}", "path cannot hold", "{L.Net}"),
        ("={L.Net}", NET, "0", "dotted path cannot hold", "{L.Net}"),
        ("={L.a.b}", ("L", "a.b"), "Sum", "path or part of a key", "{L.a.b}"),
        ("1 + total(L)", NET, "Sum", "named formula that is called here", "total(L)"),
        ("=total(Rates)", ("Rates", "Net"), "Sum", "named formula that is called here", "total(Rates)"),
        ("a + 1", "a", "VAT", "a constant has that name", "a"),
        ("1 + tax", "VAT", "tax", "already reads `tax`", "tax"),
        ("VAT", "VAT", "Rates", "another constant", "VAT"),
        ("VAT", "VAT", "a.b", "cannot hold a dot", "VAT"),
        ("gross(gross)", "gross", "full", "so has a field", "gross"),
        ("gross(1)", "gross", "HOST", "a function `host` already", "gross(1)"),
        ("gross(1)", "gross", "a b", "plain name", "gross(1)"),
        ("round(1)", "gross", "round", "mean something else", "round(1)"),
        ("=ROUND(gross(1), 0)", "gross", "round", "mean something else", "gross"),
        ("[gross(full) for full in L]", "gross", "full", "mean something else", "gross"),
        ("=LET(full, LAMBDA(x, x), gross(1))", "gross", "full", "mean something else", "gross"),
        ("full = 1\ngross(full)", "gross", "full", "of its own", "gross"),
        ("x = round(1)\nx", "gross", "round", "already reads", "round"),
        ("if a:\n  gross = abs\ngross(1)", "gross", "full", "or a variable", "gross"),
    ],
)
def test_refusals(env, source, old, new, reason, marked):
    with pytest.raises(InvalidFormula, match=reason) as caught:
        env.rename(source, old, new)
    error = caught.value
    assert (error.code, source[error.span.start : error.span.end]) == ("cannot-rename", marked)
    assert error.hint


@pytest.mark.parametrize("options", [{"missing": "none"}, {"fields": {"L": {"Net": int | None}}}])
def test_a_dot_that_may_find_nothing_does_not_become_a_subscript(options):
    env = Environment(dots=True, **options)
    assert env.rename("L.Net", NET, "Sum") == "L.Sum"
    with pytest.raises(InvalidFormula, match="gives a blank"):
        env.rename("L.Net", NET, "a b")


def test_a_declared_name_with_a_dot_is_not_that_path():
    env = Environment(fields=["L", "L.Net"])
    assert env.rename("={L.Net}", NET, "Sum") == "={L.Net}"
    assert env.rename('L["Net"]', "L.Net", "Sum") == 'L["Net"]'


@pytest.mark.parametrize("old", [(), ("L", 0, "Net"), None])
def test_an_old_name_that_is_none(old):
    with pytest.raises(TypeError, match="must be"):
        ENV.rename("L", old, "Sum")


@pytest.mark.parametrize("fields", [None, ["Customer"], {"Customer": {"Name": str}}])
@pytest.mark.parametrize(
    "source", ['Customer["Name"]', "={Customer.Name}", '=GET(Customer, "Name")', 't = Customer["Name"]\nt.title()']
)
def test_two_paths_as_text_rename_the_key_whatever_is_declared(source, fields):
    env = Environment(fields=fields)
    assert env.rename(source, "Customer.Name", "Customer.Full") == source.replace("Name", "Full")
    assert env.rename(source, "Customer.City", "Customer.Town") == source


def test_a_field_whose_own_name_has_a_dot_is_still_renamed_whole():
    assert Environment().rename('field("a.b") + 1', "a.b", "a.c") == 'field("a.c") + 1'
    assert Environment().evaluate(Environment().rename("={a.b}", "a.b", "a.c"), {"a.c": 1}) == 1
    env = Environment(fields=["a.b"])
    assert Environment(fields=["a.c"]).evaluate(env.rename("={a.b}", "a.b", "a.c"), {"a.c": 1}) == 1
