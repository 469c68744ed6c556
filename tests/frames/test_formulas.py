"""A formula's `evaluate_frame` and `plan`, as a program uses them."""

import math
import pickle
import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import exprlang
from exprlang import Environment, EvaluationError, LimitExceeded, Limits
from exprlang._api.formula import FastFormula
from exprlang._frames import running
from tests.frames.comparing import cells_of, check_formula

ROWS = 2000
LIBRARIES = {
    "polars": pl.DataFrame,
    "pandas": pd.DataFrame,
    "table": pa.table,
    "batch": pa.RecordBatch.from_pydict,
}


@pytest.fixture(params=LIBRARIES)
def make(request):
    return LIBRARIES[request.param]


@pytest.fixture
def redone(monkeypatch):
    """The rows that have reached the row evaluator."""
    rows, outcomes = [], FastFormula._outcomes

    def watched(self, given, now):
        return outcomes(self, (rows.append(row) or row for row in given), now)

    monkeypatch.setattr(FastFormula, "_outcomes", watched)
    return rows


def orders(rows=ROWS):
    return {"price": [n / 8 for n in range(rows)], "qty": [n % 100 for n in range(rows)], "name": ["Zoë"] * rows}


@pytest.mark.parametrize(
    ("library", "kind"), [("polars", pl.Series), ("pandas", pd.Series), ("table", pa.ChunkedArray), ("batch", pa.Array)]
)
def test_the_column_is_of_the_frames_own_library(library, kind, redone):
    column = exprlang.compile("price * qty").evaluate_frame(LIBRARIES[library](orders()))
    assert isinstance(column, kind)
    assert cells_of(column) == [n / 8 * (n % 100) for n in range(ROWS)]
    assert redone == []


def test_pandas_keeps_its_index_and_errors_go_by_position():
    frame = pd.DataFrame({"a": [1, 0, 2]}, index=["x", "x", "z"])
    column, errors = exprlang.compile("4 // a").evaluate_frame(frame, return_errors=True)
    assert column.equals(pd.Series([4, None, 2], frame.index, "Int64"))
    assert list(errors) == [1]


def test_errors_are_made_only_when_they_are_read(make, redone):
    formula = exprlang.compile("price / qty")
    column, errors = formula.evaluate_frame(make(orders()), return_errors=True)
    assert (len(errors), list(errors), 100 in errors, 101 in errors) == (20, [*range(0, ROWS, 100)], True, False)
    assert [at for at, cell in enumerate(cells_of(column)) if cell is None] == list(errors)
    assert redone == []
    assert errors[np.int64(300)].code == "division-by-zero"
    assert redone == [{"price": 37.5, "qty": 0}]
    assert errors.get(1) is errors.get("a") is errors.get(-1) is None
    assert list(map(str, pickle.loads(pickle.dumps(errors)).values())) == list(map(str, errors.values()))


def test_a_later_change_of_the_frame_changes_no_error():
    frame = pd.DataFrame(orders()).astype({"price": "Float64"})
    _, errors = exprlang.compile("1 / qty + 1 / price").evaluate_frame(frame, return_errors=True)
    frame.loc[:, ["price", "qty"]] = 1
    assert {error.code for error in errors.values()} == {"division-by-zero"}


def test_the_first_failed_row_raises_and_no_later_row_runs(make, monkeypatch):
    monkeypatch.setattr(running, "SLICE_ROWS", 700)
    calls = []
    formula = Environment(functions={"seen": lambda x: calls.append(x) or x}).compile("1 / (n - 900) + seen(n)")
    with pytest.raises(EvaluationError, match="division by zero"):
        formula.evaluate_frame(make({"n": list(range(ROWS))}))
    assert calls == list(range(900))


def test_only_rows_that_reach_a_part_without_a_rule_are_redone(redone):
    formula = exprlang.compile("sum(c for c in [price, qty]) if qty == 7 else price")
    check_formula(formula, pl.DataFrame(orders()))
    assert [row["qty"] for row in redone] == [7] * 20


def test_a_small_frame_goes_by_rows_and_has_the_same_type(make, redone):
    formula = exprlang.compile("=qty*2")
    small, large, empty = (formula.evaluate_frame(make(orders())[:rows]) for rows in (3, ROWS, 0))
    assert len(redone) == 3
    assert len({str(getattr(each, "dtype", None) or each.type) for each in (small, large, empty)}) == 1


@pytest.mark.parametrize(
    ("source", "dtype"),
    [
        ("qty * 2", pl.Int64),
        ("qty if qty > 1 else 0.5", pl.Float64),
        ("qty > 1", pl.Boolean),
        ("None if qty >= 0 else upper(name)", pl.String),
        ("date(2026, 1, 1) + timedelta(days=qty)", pl.Date),
        ("datetime(2026, 1, 1, qty % 24)", pl.Datetime("us")),
        ("to_timezone(now(), 'Asia/Tokyo')", pl.Datetime("us", "Asia/Tokyo")),
        ("time(qty % 24)", pl.Time),
        ("timedelta(hours=qty)", pl.Duration("us")),
        ("decimal(price) * 3", pl.Decimal(38, 3)),
        ("decimal(qty + 1) / 3", pl.Decimal(38, 28)),
        ("[qty, price][: qty % 3] if qty else None", pl.List(pl.Float64)),
        ("{'a': [name], 'b': qty or None} if qty > 1 else None", pl.Struct({"a": pl.List(pl.String), "b": pl.Int64})),
        ("name if qty else qty", pl.Object),
        ("qty > 1 and qty", pl.Object),
        ("qty * 2**62", pl.Object),
        ("2**53 + 1 if qty else 0.5", pl.Object),
        ("(qty, 1)", pl.Object),
        ("decimal(price) if qty else 0", pl.Object),
        ("name + '\\ud800'", pl.Object),
    ],
)
def test_the_type_of_a_result(source, dtype):
    formula = Environment(clock=lambda: datetime(2026, 1, 1, tzinfo=UTC)).compile(source)
    assert check_formula(formula, pl.DataFrame(orders())).dtype == dtype
    check_formula(formula, pd.DataFrame(orders()))
    if dtype == pl.Object:
        with pytest.raises(EvaluationError, match="no Arrow type holds all that the formula gives"):
            formula.evaluate_frame(pa.table(orders()))
    else:
        check_formula(formula, pa.table(orders()))


@pytest.mark.parametrize("returns", [float, Decimal, int, str, float | None])
def test_returns(returns, redone):
    formula = exprlang.compile("qty if qty > 1 else None", returns=returns)
    check_formula(formula, pl.DataFrame(orders()))
    assert len(redone) < 41 or returns is str  # Each error has been read.


def test_nan_is_a_blank_only_in_pandas(make):
    column = exprlang.compile("coalesce(x, 1.0) > 0").evaluate_frame(make({"x": [math.nan] * ROWS}))
    assert set(cells_of(column)) == {make is pd.DataFrame}


def test_a_list_finds_its_own_nan():
    assert exprlang.compile("x in [x]").evaluate_frame(pl.DataFrame({"x": [math.nan, 1.0] * ROWS})).all()


def test_a_column_made_of_one_literal_is_no_reciprocal():
    frame = pl.DataFrame({"x": [n / 7 for n in range(ROWS)]}).with_columns(y=pl.lit(100.0))
    check_formula(exprlang.compile("x / y"), frame)


WARSAW = ZoneInfo("Europe/Warsaw")
PANDAS_COLUMNS = {
    "masked": (pd.array([1, None], "Int64"), [1, None]),
    "masked float": (pd.array([1.5, None], "Float32"), [1.5, None]),
    "boolean": (pd.array([True, None], "boolean"), [True, None]),
    "half": (np.array([1.5, np.nan], "float16"), [1.5, None]),
    "text": (pd.array(["a", None], "string[python]"), ["a", None]),
    "surrogate": (pd.array(["\ud800", None], "string[python]"), ["\ud800", None]),
    "category": (pd.Categorical(["b", None], ["b", "a"]), ["b", None]),
    "category of ints": (pd.Categorical([3, None]), [3, None]),
    "seconds": (np.array(["2026-01-05", "NaT"], "M8[s]"), [datetime(2026, 1, 5), None]),
    "nanoseconds": (np.array([1999, "NaT"], "M8[ns]"), [datetime(1970, 1, 1, 0, 0, 0, 1), None]),
    "zoned": (pd.to_datetime(["2026-01-05", None]).tz_localize(WARSAW), [datetime(2026, 1, 5, tzinfo=WARSAW), None]),
    "spans": (pd.to_timedelta(["1h", None]), [timedelta(hours=1), None]),
    "objects": (np.array([Decimal("1.50"), 2], object), [Decimal("1.50"), 2]),
    "days": (np.array([date(2026, 1, 5), np.nan], object), [date(2026, 1, 5), None]),
    "dicts": (np.array([{"a": 1}, pd.NA], object), [{"a": 1}, None]),
    "arrow": (pd.array([[1], None], pd.ArrowDtype(pa.list_(pa.int64()))), [[1], None]),
}


@pytest.mark.parametrize("name", PANDAS_COLUMNS)
def test_what_a_formula_sees_in_pandas(name):
    column, values = PANDAS_COLUMNS[name]
    frame = pd.DataFrame({"x": column, 0: 1}).iloc[[0, 1] * 300]
    found = exprlang.compile("[str(x), x is None]").evaluate_frame(frame).tolist()
    assert found == [[str(value), value is None] for value in values] * 300


@pytest.mark.parametrize(
    "array",
    [
        pa.array([Decimal("1.5"), None], pa.decimal256(50, 1)),
        pa.array([time(1), None], pa.time32("s")),
        pa.array([date(2026, 1, 5), None], pa.date64()),
        pa.array([datetime(2026, 1, 5), None], pa.timestamp("s")),
        pa.array([datetime(2026, 1, 5, tzinfo=timezone(timedelta(minutes=330))), None]),
        pa.array([[("a", 1)], None], pa.map_(pa.string(), pa.int8())),
        pa.array([{"a": [1]}, None]),
        pa.array([b"a", None]),
        pa.array(["a", None]).dictionary_encode(),
        pa.array([None, None]),
    ],
    ids=lambda array: str(array.type),
)
def test_what_a_formula_sees_in_arrow(array):
    check_formula(exprlang.compile("str(x)"), pa.table({"x": pa.chunked_array([array] * 300)}))


@pytest.mark.parametrize("name", ["", "*", "^p.*$", "column_0"])
def test_a_name_is_only_a_name(name):
    frame = pl.DataFrame({name: [1.25, None] * 300, "x": [{name: 1}] * 600})
    fields = exprlang.FieldSet({"a": f"round(field({name!r}) or 0, 1)", "b": f"x[{name!r}] + 1", "c": "[x]"})
    assert fields.evaluate_frame(frame).to_dicts()[0] == {
        name: 1.25,
        "x": {name: 1},
        "a": 1.2,
        "b": 2,
        "c": [{name: 1}],
    }


@pytest.mark.parametrize("dtype", [pl.Date, pl.Datetime("ms"), pl.Duration("ms")], ids=str)
def test_a_moment_that_python_cannot_hold_fails_only_its_row(dtype):
    frame = pl.DataFrame({"x": [1] * 700 + [2**30 if dtype == pl.Date else 2**62]}).cast(dtype)
    for source in "x", "[x]":
        _, errors = exprlang.compile(source).evaluate_frame(frame, return_errors=True)
        assert {at: error.code for at, error in errors.items()} == {700: "unsupported-value"}


def test_a_plan_says_when_the_rules_leave_most_rows_out():
    formula = exprlang.compile('=price/7&""')
    assert "its rules leave out 86% of the first rows" in str(formula.plan(pl.DataFrame(orders())))


def test_a_missing_column_fails_each_row_with_a_suggestion(make):
    with pytest.raises(EvaluationError, match="did you mean `price`"):
        exprlang.compile("prize * 2").evaluate_frame(make(orders()))
    column = Environment(missing="none").compile("coalesce(prize, qty)").evaluate_frame(make(orders()))
    assert cells_of(column) == orders()["qty"]


def test_limits_hold():
    frame = pl.DataFrame({"s": ["a"] * ROWS + ["a" * 200_000]})
    formula = Environment(limits=Limits(memory_bytes=1_000_000)).compile("len(s + s)")
    _, errors = formula.evaluate_frame(frame, return_errors=True)
    assert {at: type(error) for at, error in errors.items()} == {ROWS: LimitExceeded}


def test_the_clock_is_read_once(monkeypatch):
    monkeypatch.setattr(running, "SLICE_ROWS", 600)
    moments = (datetime(2026, 1, day, tzinfo=UTC) for day in range(1, 30))
    formula = Environment(clock=moments.__next__).compile("today() if qty else [today() for _ in 'a'][0]")
    assert formula.evaluate_frame(pl.DataFrame(orders())).unique().to_list() == [date(2026, 1, 1)]


def test_a_sandboxed_formula_takes_a_guest_a_batch(engine, monkeypatch):
    formula, jobs = engine.compile("name.swapcase() + str(1 // qty)"), []
    run = formula._sandbox.run
    monkeypatch.setattr(formula._sandbox, "run", lambda job, *rest: jobs.append(len(job.rows)) or run(job, *rest))
    column, errors = formula.evaluate_frame(pd.DataFrame(orders(25_000)), return_errors=True)
    assert jobs == [10_000, 10_000, 5000]
    assert (column[1], len(errors), errors[0].code) == ("zOË1", 250, "division-by-zero")
    assert len(jobs) == 3
    assert "sandbox" in str(formula.plan(pl.DataFrame(orders())))


@pytest.mark.parametrize(
    ("source", "part", "problem"),
    [
        ("price + vat(qty)", "vat(qty)", "the program's own function"),
        ("price if qty >= 0 else log10(price)", "log10(price)", "`log10` has no rule"),
        ("price % 3", "price % 3", "`%` has no rule for columns of a float"),
        ("sum(n for n in [qty])", "n for n in [qty]", "comprehension"),
        ("len(tags)", "tags", "holds List"),
        ("=PROPER(name)&1", "PROPER(name)", "`PROPER` has no rule"),
        ("prize", "prize", "no column `prize`"),
    ],
)
def test_a_plan_names_what_keeps_a_formula_on_rows(source, part, problem):
    frame = pl.DataFrame(orders()).with_columns(tags=pl.lit(["a"]))
    for each in frame, frame.clear():
        plan = Environment(functions={"vat": abs}).compile(source).plan(each)
        assert not plan.native
        (diagnostic,) = plan.diagnostics
        assert source[diagnostic.span.start : diagnostic.span.end].strip("()") == part.strip("()")
        assert problem in diagnostic.message


@pytest.mark.parametrize(
    "source",
    [
        'f"{name}: {round(price / (qty + 1), 2):,.2f}"',
        "Rates[name] * price if qty in (1, 2) else None",
        '=IFERROR(ROUND(price/qty,2),0)&XLOOKUP(name,{"a","ZOË"},{1,2})',
        "=price*VLOOKUP(price,{0,0.1;100,0.2;200.5,0.3},2)",
        "=SUM(price,qty)*GET(Rates,name,0)",
    ],
)
def test_a_native_plan_keeps_its_word(source, make, redone):
    formula = Environment(constants={"Rates": {"Zoë": 0.5}}).compile(source)
    assert formula.plan(make(orders())).native
    formula.evaluate_frame(make(orders()))
    assert redone == []


def test_what_is_no_frame_is_refused():
    formula = exprlang.compile("a")
    for given, hint in ([{"a": 1}], "evaluate_many"), (pl.LazyFrame({"a": [1]}), "collect it first"):
        with pytest.raises(TypeError, match=hint):
            formula.evaluate_frame(given)
    with pytest.raises(TypeError, match="use evaluate_frame"):
        formula.evaluate(pd.DataFrame({"a": [1]}))
    with pytest.raises(ValueError, match="2 columns are named `a`"):
        formula.evaluate_frame(pd.DataFrame([[1, 2]], columns=["a", "a"]))


@pytest.mark.parametrize(
    ("missing", "shown"), [("polars", "the `frames` extra"), ("pyarrow", "['A1', 'B2']"), ("numpy", "['A1', 'B2']")]
)
def test_without_a_library(missing, shown):
    library = "polars" if missing == "numpy" else "pandas"
    program = f"""
import sys
sys.modules[{missing!r}] = None
import exprlang, {library}
frame = {library}.DataFrame({{"s": ["a", "b"] * 300, "n": [1, 2] * 300}})
print(exprlang.compile("upper(s) + str(n)").evaluate_frame(frame).to_list()[:2])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert shown in done.stdout + done.stderr
