"""Parquet and gzip."""

import gzip
import json
from datetime import date, datetime
from decimal import Decimal

import polars as pl
import pyarrow.parquet as pq
import pytest
from polars.testing import assert_frame_equal

from escalate._tables.reading import delimited, feeding
from tests.cli.command import exprlang, in_process

ROWS = 3000


@pytest.fixture
def orders(tmp_path):
    n = pl.int_range(ROWS)
    frame = pl.select(
        id=n.cast(pl.Int32),
        zip=(n % 7).cast(pl.String).str.zfill(5),
        price=(n / 4).cast(pl.Float32),
        amount=(n / 4).cast(pl.Decimal(10, 2)),
        day=n.cast(pl.Date),
        at=(n * 1001).cast(pl.Datetime("ns", "Europe/Berlin")),
        tier=pl.when(n % 2 == 0).then(pl.lit("gold")).cast(pl.Categorical),
        tags=pl.concat_list(n, n),
        customer=pl.struct(name=pl.lit("=Ada"), vip=n > 1),
    )
    frame.write_parquet(tmp_path / "orders.parquet", row_group_size=700)
    return tmp_path / "orders.parquet"


@pytest.mark.parametrize("options", [[], ["--sort", "id"], ["--limit", ROWS]], ids=["columns", "sorted", "rows"])
def test_columns_keep_their_types_and_values(orders, tmp_path, options):
    fields = {"net": "=price*2", "code": "zip + '!'", "due": "=day+1", "tax": "amount * 2", "vip": "={customer.vip}"}
    given = [part for pair in fields.items() for part in ("--field", *pair)]
    done = in_process("run", orders, *given, "--where", "id != 1", *options, "-o", tmp_path / "out.parquet")
    assert (done.returncode, done.stderr) == (0, "")
    written = pl.read_parquet(tmp_path / "out.parquet")
    assert_frame_equal(written.drop(fields), pl.read_parquet(orders).filter(pl.col("id") != 1))
    assert written.select(*fields).row(2) == (1.5, "00003!", date(1970, 1, 5), Decimal("1.50"), True)
    assert pq.read_table(tmp_path / "out.parquet").num_rows == ROWS - 1


def test_parquet_as_text_is_the_same_over_columns_and_by_rows(orders):
    command = "run", orders, "--field", "each", "1 / id", "--field", "name", "={customer.name}"
    by_rows, over_columns = in_process(*command, "--limit", ROWS), in_process(*command)
    assert by_rows == over_columns
    assert by_rows.stdout.splitlines()[2].startswith("1,00001,0.25,0.25,1970-01-02,1970-01-01T01:00:00.000001+01:00,,")
    assert by_rows.stdout.splitlines()[2].endswith(",1.0,'=Ada")
    assert "field `each` failed in row 2" in by_rows.stderr


def test_parquet_in_a_report_a_lookup_and_a_pipe(orders, tmp_path):
    done = in_process("report", orders, "--by", "tier", "--field", "sum", "=SUM(amount)", "--json")
    assert json.loads(done.stdout) == [{"tier": "gold", "sum": 562125}, {"tier": None, "sum": 562500}]
    (tmp_path / "lines.csv").write_text("id\n5\n")
    found = "=XLOOKUP(id,{Orders.id},{Orders.zip})"
    done = in_process("run", tmp_path / "lines.csv", "--lookup", f"Orders={orders}", "--field", "z", found)
    assert done.stdout == "id,z\n5,00005\n", done.stderr
    done = exprlang("run", "-", "--where", "id == '2'", "--text", "id", "--json", stdin=orders.read_bytes())
    assert [row["id"] for row in json.loads(done.stdout)] == ["2"]


@pytest.mark.parametrize("least", [0, 10**9], ids=["columns", "rows"])
def test_a_columns_type_follows_all_its_rows(tmp_path, monkeypatch, least):
    monkeypatch.setattr(delimited, "LEAST_BYTES", least)
    monkeypatch.setattr(feeding, "MOST_CHARACTERS", 32 * 1024)
    lines = [f"{n},{n:05},2026-01-05 09:30,{'oops' if n == 9000 else n}," for n in range(12_000)]
    (tmp_path / "in.csv").write_text("\n".join(["n,code,at,qty,none", *lines, ""]))
    fields = {"half": "n if n < 11000 else 0.5", "late": "date(at) if n > 11000 else None"}
    fields |= {"mixed": "n if n < 11000 else 'many'", "exact": "1 if n < 11000 else decimal('1.5')"}
    fields |= {
        "list": "[n] if n < 11000 else [0.5]",
        "wide": "2**60 + 1 if n < 11000 else 0.5",
        "same": "=IFERROR(qty,0)",
    }
    given = [part for pair in fields.items() for part in ("--field", *pair)]
    done = in_process("run", tmp_path / "in.csv", *given, "-o", tmp_path / "out.parquet")
    assert [line.split("`")[1] for line in done.stderr.splitlines()] == ["qty", "mixed", "wide"]
    written = pl.read_parquet(tmp_path / "out.parquet")
    at, day = datetime(2026, 1, 5, 9, 30), date(2026, 1, 5)
    assert written.row(9000) == (9000, "09000", at, "oops", None, 9000, None, "9000", 1, [9000], str(2**60 + 1), 0)
    assert written.row(-1) == (11999, "11999", at, "11999", None, 0.5, day, "many", 1.5, [0.5], "0.5", 11999)
    assert written["exact"].dtype == pl.Decimal(38, 1)


def test_decimals_that_need_too_many_digits_together_are_text(tmp_path):
    (tmp_path / "in.csv").write_text("a\n" + "1" * 30 + "\n" + "1\n" * 30_000 + "0.123456789012345\n")
    done = in_process("run", tmp_path / "in.csv", "--decimal", "--field", "b", "a", "-o", tmp_path / "out.parquet")
    assert "column `b` is written as text" in done.stderr
    assert pl.read_parquet(tmp_path / "out.parquet")["b"].gather([0, -1]).to_list() == ["1" * 30, "0.123456789012345"]


@pytest.mark.parametrize("job", [["run", "--field", "y", "id + 1"], ["report", "--field", "last", "max(day)"]])
def test_a_date_that_python_cannot_hold_is_refused(tmp_path, job):
    pl.select(id=pl.int_range(1000), day=pl.int_range(1000).replace(7, 3_000_000).cast(pl.Date)).write_parquet(
        tmp_path / "in.parquet"
    )
    done = in_process(*job, tmp_path / "in.parquet")
    assert (done.returncode, "cannot be read as Parquet" in done.stderr) == (2, True)


def test_a_decision_table_may_be_packed(tmp_path):
    (tmp_path / "sizes.csv.gz").write_bytes(gzip.compress(b"in: n,out: size\n> 1,big\n-,small\n"))
    assert in_process("check", tmp_path / "sizes.csv.gz").returncode == 0
    assert in_process("rules", tmp_path / "sizes.csv.gz", "-", stdin="n\n2\n").stdout.endswith(",big\n")


def test_no_rows(orders, tmp_path):
    in_process("run", orders, "--where", "id < 0", "--field", "a", "1", "-o", empty := tmp_path / "empty.parquet")
    assert pl.read_parquet(empty).drop("a").schema == pl.read_parquet(orders).schema
    assert in_process("report", empty, "--field", "count", "len(id)").stdout == "count\n0\n"


def test_what_cannot_be_done_is_refused(orders, tmp_path):
    (cut := tmp_path / "cut.parquet").write_bytes(orders.read_bytes()[:-20])
    before = orders.read_bytes()
    for arguments, problem in [
        ((cut,), "cannot be read as Parquet"),
        ((orders, "--delimiter", ";"), "--delimiter does not apply"),
        ((orders, "-o", orders), "would lose its metadata"),
        ((orders, "--to", "parquet", "-o", tmp_path / "out.csv"), "cannot write parquet to a .csv file"),
    ]:
        done = exprlang("run", *arguments)
        assert (done.returncode, done.stdout) == (2, "")
        assert problem in done.stderr
    assert orders.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv.gz", "a;b\n1;é\n"), ("a.jsonl.GZ", '{"a": 1, "b": "é"}\n'), ("a", "a\tb\n1\té\n")]
)
def test_gzip(tmp_path, name, content):
    packed = gzip.compress(content[:5].encode()) + gzip.compress(content[5:].encode())
    (tmp_path / name).write_bytes(packed)
    for done in in_process("run", tmp_path / name, "--json"), exprlang("run", "-", "--json", stdin=packed):
        assert json.loads(done.stdout) == [{"a": 1, "b": "é"}]
    for damaged in packed[:-3], packed[:12] + b"\xff" * 9 + packed[21:]:
        (tmp_path / name).write_bytes(damaged)
        assert "damaged or cut short" in in_process("run", tmp_path / name).stderr
