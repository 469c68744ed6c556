"""What `translate` covers, refuses and promises, on real databases."""

import math
import sys
import unicodedata
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from random import Random
from typing import Literal

import pytest

import exprlang
from exprlang import Environment, FieldSet, FormulaError, Limits, sql
from exprlang._backends.sql import texts
from tests.sql import generated
from tests.sql.databases import FAILED

COVERED = [
    *"x + y - z * 2; i / j; i // j; i % j; x > 5; x != y; s == t; s < t; s not in ['a', 'EU']; i in (1, 2)".split("; "),
    *"p and x > 1 or q; x if p else 0; max(x, y); min(i, 3); round(x, 2); round(x); int(x); s + t; len(s)".split("; "),
    *"t in s; startswith(s, t); endswith(s, t); strip(s); replace(s, 'a', t); days(d - e); weekday(d)".split("; "),
    *"add_months(d, i); m + n; m * n; round_half_up(m, 2); x is None; coalesce(x, 0); not p; abs(x)".split("; "),
    *"floor(x); ceil(x); sqrt(x); year(d) + month(d) + day(d); days(today() - d); x * VAT; RATES[s]".split("; "),
    *'=x+y-z*2; =i/j; =MOD(i,j); =s&t&i; =x>=100; =x<y; =s="eu"; =ROUND(x,2); =IF(x>1,x,0); =AND(p,x>1)'.split("; "),
    *"=OR(p,q); =NOT(p); =IFERROR(x/y,0); =ISBLANK(x); =MAX(x,y); =MIN(i,3); =ABS(x); =INT(x); =SQRT(x)".split("; "),
    *'=FLOOR(x); =CEILING(x); =LEN(s); =TRIM(s); =LEFT(s,2)="eu"; =SUBSTITUTE(s,"a",t); =ISNUMBER(FIND(t,s))'.split(
        "; "
    ),
    *"=YEAR(d)+MONTH(d)+DAY(d); =WEEKDAY(d); =EDATE(e,i); =TODAY()-e; =d-e; =DAYS(d,e); =m+n; =ROUND(m*n,2)".split(
        "; "
    ),
    *"=gross(x,VAT); =IFERROR(share(x,y),-1); gross(x, 0.07); =XLOOKUP(s,Keys,Fees,VAT); =IF(ISBLANK(d),0,e-d)".split(
        "; "
    ),
]
ENV = Environment(constants=generated.CONSTANTS, formulas=generated.FORMULAS, functions={"vat": float}, dots=True)


def by_rows(formula, rows):
    return [
        FAILED if isinstance(each, FormulaError) else each for each in formula.evaluate_many(rows, return_errors=True)
    ]


def test_the_everyday_forms_translate_and_lose_no_ordinary_row(translating):
    random = Random(0)
    rows = translating.load(generated.COLUMNS, [generated.row(random, is_extreme=False) for _ in range(200)])
    for source in COVERED:
        formula = ENV.compile(source)
        assert translating.values(formula) == by_rows(formula, rows), source


@pytest.mark.parametrize(
    ("source", "part", "problem"),
    [
        ("len(upper(s)) + 1", "upper(s)", "`upper`"),
        ("1 + x ** 2", "x ** 2", "`**`"),
        ("-(x // 2)", "x // 2", "`//` for a float"),
        ("int(s) + 1", "int(s)", "`int` for text"),
        ("str(x) + s", "str(x)", "write a float"),
        ("f'{x:.2f}'", "x:.2f", "no exact form"),
        ("abs(m / n)", "m / n", "division of decimals"),
        ("m * x", "m * x", "a decimal and a float"),
        ("log(x)", "log(x)", "`log`"),
        ("matches(s, 'a+')", "matches(s, 'a+')", "`matches`"),
        ("1 + vat(x)", "vat(x)", "program's own function"),
        ("sum(each for each in [x, y])", "each for each in [x, y]", "items of a list"),
        ("len(s if p else 0)", "s if p else 0", "text or a whole number"),
        ("max([x, y])", "[x, y]", "must be constant"),
        ("=COUNT(x,y)", "COUNT(x,y)", "`COUNT`"),
        ("=SUM(x,s)", "SUM(x,s)", "text in a field"),
        ("ZONES", "ZONES", "a list"),
        ("s == 'a\\0'", "s == 'a\\0'", "no exact form"),
        ("now() > w", "now()", "`now`"),
        ("x + nothing", "nothing", "no column `nothing`"),
        ("=NOT(s=t)", "s=t", "two texts"),
        ('=NOT(s<"m")', 's<"m"', "another order"),
        ("=ABS(s+1)", "s+1", "text as a number"),
        ('=LEN(x&"")', 'x&""', "write a float"),
        ("=YEAR(d+30)", "d+30", "blank date"),
        ("=ABS(m+0.1)", "m+0.1", "a decimal in some rows"),
        ('=IF(x>0,x,"")', 'IF(x>0,x,"")', "one type"),
        ("=1+share(s,2)", "share(s,2)", "share"),
    ],
)
def test_a_refusal_names_the_part(source, part, problem):
    with pytest.raises(sql.Untranslatable) as caught:
        sql.translate(ENV.compile(source), generated.COLUMNS, dialect="postgresql")
    error = caught.value
    assert isinstance(error, FormulaError)
    assert source[error.span.start : error.span.end].strip("{}") == part
    assert problem in error.message
    assert (error.code, "store it in a column" in error.hint) == ("untranslatable", True)


def test_the_sandbox_and_tight_limits_are_refused(engine):
    with pytest.raises(sql.Untranslatable, match="needs the sandbox"):
        sql.translate(engine.compile("x.real"), {"x": float})
    with pytest.raises(sql.Untranslatable, match="limits are so tight"):
        sql.translate(Environment(limits=Limits(steps=3)).compile("x + x + x + x"), {"x": float})


def test_a_refusal_within_a_set_names_the_field():
    fields = FieldSet({"loud": "upper(s)", "size": "len(loud)"})
    with pytest.raises(sql.Untranslatable, match=r"field `loud`: .*\n.*\n +upper\(s\)"):
        sql.translate(fields.formulas["size"], {"s": str}, fields=fields)


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        (("x + 1", {"x": int}), {}, TypeError, "compiled first"),
        ((exprlang.compile("x"), {"x": int}), {"dialect": "sqlite"}, ValueError, "use sql.register"),
        ((exprlang.compile("x"), {"x": int}), {"fields": {"x": int}}, TypeError, "FieldSet"),
        (("nett", {"x": int}), {"fields": FieldSet({"net": "x"})}, ValueError, "did you mean `net`"),
        ((exprlang.compile("x + 1"), ["x"]), {}, sql.Untranslatable, "cannot read `x`.*no known type"),
    ],
)
def test_a_wrong_call_says_what_to_do(arguments, options, error, message):
    with pytest.raises(error, match=message):
        sql.translate(*arguments, **options)


def test_a_fields_own_name_is_its_input(database):
    fields = FieldSet({"x": "x * 2", "more": "x + 1", "twice": "x * 2"})
    database.load({"x": int}, [{"x": 5}])
    assert [database.values(name, fields=fields) for name in fields.formulas] == [[10], [11], [20]]
    assert database.values(exprlang.compile("more + x"), fields=fields) == [21]
    assert fields.formulas["x"] is fields.formulas["twice"]
    with pytest.raises(ValueError, match="share this formula"):
        database.values(fields.formulas["twice"], fields=fields)


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("i / 2", float),
        ("=i*2", int),
        ("m + 1", Decimal),
        ("s", str),
        ("x > 1", bool),
        ("e", date),
        ("e - f", timedelta),
    ],
)
def test_the_type_is_that_of_the_values(translating, source, kind):
    row = {"i": 3, "m": Decimal("1.5"), "s": "a", "x": 2.0, "e": date(2026, 1, 2), "f": date(2026, 1, 1)}
    translating.load({name: type(value) for name, value in row.items()}, [row])
    formula = exprlang.compile(source)
    assert (translating.query(formula).type, type(translating.values(formula)[0])) == (kind, kind)


@pytest.mark.parametrize(
    ("source", "returns"),
    [
        ("i", int),
        ("i", float | None),
        ("i", Decimal),
        ("=i/2", float),
        ("s", Literal["a", "b"]),
        ("s", Literal["a"] | None),
    ],
)
def test_a_result_that_is_not_as_declared_fails(translating, source, returns):
    rows = translating.load(
        {"i": int | None, "s": str | None}, [{"i": 4, "s": "a"}, {"i": 1, "s": "c"}, {"i": None, "s": None}]
    )
    formula = exprlang.compile(source, returns=returns)
    assert list(map(repr, translating.values(formula))) == list(map(repr, by_rows(formula, rows)))


def test_today_is_a_parameter_in_the_environments_zone(translating):
    translating.load({"due": date}, [{"due": date(2026, 3, 1)}])
    queries = []
    for day in 1, 9:
        env = Environment(clock=lambda day=day: datetime(2026, 3, day, 23, tzinfo=UTC), timezone="Asia/Tokyo")
        formula = env.compile("days(today() - due)")
        assert translating.values(formula) == [day]
        queries.append(translating.query(formula))
    assert queries[0].text == queries[1].text
    assert queries[1].parameters == {"today": date(2026, 3, 10)}


AWKWARD = ["a'b", 'a"b', "100%", "%s", "%(x)s", "a;--", "a\\", "{0}", ":x", "$1", "?", "_stage", "v0", "select", "é 😀"]


def test_text_and_names_stay_data(database):
    database.load(dict.fromkeys(AWKWARD, str), [{name: name for name in AWKWARD}])
    for name in AWKWARD:
        fields = FieldSet({"f0": f"field({name!r})"} | {f"f{n + 1}": f"max(f{n}, f{n}[:99])" for n in range(9)})
        formula = exprlang.compile(f"f9 + {name + '!'!r}")
        assert database.values(formula, fields=fields) == [f"{name}{name}!"]
        assert name + "!" not in database.query(formula, fields=fields).text


def test_each_expression_runs_alone_and_queries_merge(translating):
    translating.load({"s": str | None}, [{"s": "a"}, {"s": None}])
    first, second = (translating.query(exprlang.compile(each), table="o") for each in ("s == 'a'", "s + 'b'"))
    run = translating.connection.execute
    assert run(f"SELECT {first.failed} FROM t AS o", first.parameters).fetchall() == [(False,), (False,)]
    both = f"SELECT {second.text} FROM t AS o JOIN t AS u ON o.id = u.id WHERE {first.text}"
    assert run(both, first.parameters | second.parameters).fetchall() == [("ab",)]


@pytest.mark.parametrize("source", ["1", "True", "None", "'a'", "1 / 0", "x if x > 9 else 1 / 0", "date(2026, 1, 1)"])
def test_a_constant_can_be_sorted_by(translating, source):
    translating.load({"x": int}, [{"x": 1}])
    query = translating.query(exprlang.compile(source))
    assert translating.connection.execute(f"SELECT id FROM t ORDER BY {query.text}", query.parameters).fetchall() == [
        (0,)
    ]


@pytest.mark.parametrize("source", ["None", "=IF(x>0,BLANK(),NA())"])
def test_a_formula_without_any_value_suits_every_column(translating, source):
    translating.load({"x": float}, [{"x": 1.0}])
    query = translating.query(exprlang.compile(source))
    translating.connection.execute(f"UPDATE t SET x = {query.text} WHERE ({query.text} > 100) IS NULL")
    assert translating.connection.execute("SELECT x FROM t").fetchall() == [(None,)]


@pytest.mark.parametrize(
    "source", ["=e+100", "=DATE(2024,1,1)-e", "=c+0.1+0.2", "=IFERROR(EDATE(e,1),TODAY())", "=ISERROR(MAX(e,e))"]
)
def test_a_blank_that_the_types_rule_out_is_out_of_range_where_it_would_change_the_type(translating, source):
    translating.load({"e": date, "c": Decimal}, [{"e": None, "c": None}])
    assert translating.values(exprlang.compile(source)) == [FAILED]
    assert translating.values(exprlang.compile("=AND(ISBLANK(e),c=0)")) == [True]


def test_a_blank_that_the_formula_tests_for_is_in_range(translating):
    translating.load({"d": date | None}, [{"d": None}])
    assert translating.values(exprlang.compile("=IFERROR(IF(ISBLANK(d),1/0,YEAR(d+1)),5)")) == [5]


def test_text_sorts_as_in_python_whatever_the_column_says(translating):
    words = ["b", "A", "a", "B", "é", "z", "😀", "\uffff"]
    own = "text" if translating.name == "postgresql" else "text COLLATE NOCASE"
    translating.load({"s": str}, [{"s": each} for each in words], {"s": own})
    query = translating.query(exprlang.compile("strip(s)"))
    found = translating.connection.execute(f"SELECT s FROM t ORDER BY {query.text}", query.parameters).fetchall()
    assert [each for (each,) in found] == sorted(words)
    assert translating.values(exprlang.compile("s == 'a'")) == [each == "a" for each in words]


ROUNDINGS = "round(x, 2); round(x, 1); round(x); round_half_up(x, 2); =ROUND(x,2); =ROUND(x,-1); =ROUNDUP(x,2); "
ROUNDINGS += "=ROUNDDOWN(x,3); =INT(x); =CEILING(x,0.05); =x>=y; =x=y; =x-y"


def test_near_ties_round_and_compare_as_in_python(translating):
    random, rows = Random(0), []
    for _ in range(3000):
        mark = random.randrange(-(size := 10 ** random.randint(1, 13)), size) * 5 / 10 ** random.randint(2, 4)
        rows.append({"x": mark + random.choice([0, 1, 40]) * random.randint(-3, 3) * math.ulp(mark or 1), "y": mark})
    translating.load({"x": float, "y": float}, rows)
    for formula in map(exprlang.compile, ROUNDINGS.split("; ")):
        assert translating.values(formula) == by_rows(formula, rows), formula


def test_every_letter_folds_as_in_python(translating):
    cased = [letter for letter in map(chr, range(sys.maxunicode + 1)) if letter.casefold() != letter]
    assert cased == list(texts._foldings()), unicodedata.unidata_version
    rows = translating.load({"s": str}, [{"s": each} for each in {*cased, *map(str.casefold, cased)}])
    for letter in "ksßσǆİﬃᾳꭰ":
        formula = exprlang.compile(f'=s="{letter}"')
        assert translating.values(formula) == by_rows(formula, rows), letter


@pytest.mark.parametrize(
    ("source", "inside", "outside"),
    [
        ("=x*x", 1e50, 1e200),
        ("=1/x", 1e-50, 5e-324),
        ("x * x", 2**26, 2**40),
        ("x / 3", 2**53, 2**53 + 1),
        ("-x", 2**53, -(2**63)),
        ("round(x, 2)", 1e12 + 0.125, 1e20),
        ("round_half_up(x, 2)", 1e11 + 0.125, 1e20),
        ("=ROUND(x,2)", 1e14 + 0.125, 1e20),
        ("=IFERROR(x*x,0)", 1e50, 1e200),
        ("=ISERROR(x+1)", 1.0, math.nan),
        ("x * 2", Decimal("999999999999.000000000001"), Decimal("0.0000000000001")),
        ("x + x", "a" * 50_000, "a" * 200_000),
        ("replace(x, 'a', x)", "a" * 300, "a" * 90_000),
        ("=YEAR(x)", date(1900, 3, 1), date(1900, 2, 28)),
    ],
    ids=lambda value: str(value)[:20],
)
def test_out_of_range_is_a_failure_and_never_a_fallback(translating, source, inside, outside):
    formula = exprlang.compile(source)
    translating.load({"x": type(inside)}, [{"x": inside}, {"x": outside}])
    assert translating.values(formula) == [formula.evaluate({"x": inside}), FAILED]


@pytest.mark.parametrize(
    ("kind", "postgresql", "duckdb"),
    [
        (date, ("date", "infinity", "5000000-01-01", "0044-03-15 BC"), ("date", "infinity", "5000000-01-01")),
        (datetime, ("timestamp", "-infinity", "200000-01-01"), ("timestamp", "-infinity", "200000-01-01")),
        (
            Decimal,
            ("numeric", "NaN", "Infinity", "1e100000", "1e-16000"),
            ("decimal(38, 37)", "1e-37", "9." + "9" * 37),
        ),
        (Decimal, ("numeric(40, 0)", "9" * 40), ("decimal(38, 0)", "9" * 38)),
        (int, ("bigint", str(2**63 - 1)), ("hugeint", str(2**100))),
    ],
)
def test_cells_that_python_has_no_value_for_abort_nothing(translating, kind, postgresql, duckdb):
    own, *cells = postgresql if translating.name == "postgresql" else duckdb
    translating.load({"x": kind}, [{"x": each} for each in cells], {"x": own})
    days = ["year(x)", "date(x) - date(2026, 1, 1)", "=IFERROR(DAY(x),0)", "x", "=x*1"]
    for source in (
        days if issubclass(kind, date) else ["x * x", "x + 1", "round(x * 3, 2)", "=IFERROR(x*2,0)", "x * 1 / 10"]
    ):
        assert translating.values(exprlang.compile(source)) == [FAILED] * len(cells), source


@pytest.mark.parametrize("own", ["decimal(4, 2)", "decimal(18, 3)", "decimal(38, 30)", "decimal(38, 2)"])
def test_decimals_of_any_width_keep_their_digits(translating, own):
    cells = [None, *map(Decimal, ["99.99", "-0.25", "0", "12.35"])]
    rows = translating.load({"m": Decimal | None}, [{"m": each} for each in cells], {"m": own})
    for source in "m * m * 1000000; m + 100000000000; round(m, 1); m > 12; bool(m); =m*1.19; =MAX(m,1); =-m".split(
        "; "
    ):
        formula = exprlang.compile(source)
        assert translating.values(formula) == by_rows(formula, rows), source


@pytest.mark.parametrize("source", ["x" + " * x" * 11, "1" + " / x" * 12, "=x" + "*x" * 11, "x * 1e-200 * x * x * x"])
def test_many_factors_neither_overflow_nor_underflow(translating, source):
    rows = translating.load({"x": float}, [{"x": each} for each in (1.5, 1e-45, -1e45)])
    found, wanted = translating.values(exprlang.compile(source)), by_rows(exprlang.compile(source), rows)
    assert found[0] == wanted[0] or abs(wanted[0]) < 1e-40
    assert all(got in (own, FAILED) for got, own in zip(found, wanted, strict=True))


def test_narrow_ints_do_not_overflow(translating):
    translating.load({"i": int}, [{"i": 32767}], {"i": "smallint"})
    assert translating.values(exprlang.compile("i * i * i")) == [32767**3]


STEPS = [
    "round({0} * 1.01 + 0.005, 2)",
    "=ROUND({0}*1.01+0.005,2)",
    "{0} + {0} / 7 if {0} > 1 else {0}",
    "=IFERROR({0}/y,{0})+MAX({0},1)/100",
]


@pytest.mark.parametrize("step", STEPS)
def test_a_long_chain_of_fields_grows_in_a_line(translating, step):
    rows = translating.load({"f0": float | None, "y": float}, [{"f0": each, "y": 1.5} for each in (0.285, 17.0, None)])
    sizes = []
    for count in 25, 50:
        fields = FieldSet({f"f{n + 1}": step.format(f"f{n}") for n in range(count)})
        sizes.append(len(translating.query(f"f{count}", fields=fields).text))
    assert sizes[1] < 2.3 * sizes[0]
    wanted = [each["f50"] for each in fields.evaluate_many(rows, return_errors=True)]
    assert translating.values("f50", fields=fields) == [FAILED if isinstance(e, FormulaError) else e for e in wanted]


@pytest.mark.parametrize(
    "source",
    [
        "round(" * 30 + "x" + " * 1.1, 2)" * 30,
        "=" + "ROUND(" * 30 + "x" + "*1.1,2)" * 30,
        " + ".join(["x"] * 1000),
        " else ".join(f"{n} if x < {n}" for n in range(300)) + " else 0",
        " or ".join(f"x == {n}" for n in range(300)),
    ],
    ids=lambda source: source[:12],
)
def test_a_deep_or_long_formula_runs(translating, source):
    formula, rows = exprlang.compile(source), translating.load({"x": float}, [{"x": 2.675}, {"x": 250.0}])
    assert translating.values(formula) == by_rows(formula, rows)


def test_text_cannot_double_until_the_database_gives_up(translating):
    translating.load({"f0": str}, [{"f0": "ab"}, {"f0": ""}])
    fields = FieldSet({f"f{n + 1}": f"f{n} + f{n}" for n in range(40)})
    assert translating.values("f40", fields=fields) == [FAILED, ""]


@pytest.mark.parametrize(("count", "problem"), [(500, "stages"), (3000, "5,000 parts")])
def test_what_is_too_large_is_refused(count, problem):
    fields = FieldSet({f"f{n + 1}": f"round(f{n} * 1.1, 2)" for n in range(count)})
    with pytest.raises(sql.Untranslatable, match=f"too large for SQL.*{problem}"):
        sql.translate(f"f{count}", {"f0": float}, fields=fields)
