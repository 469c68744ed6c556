"""`--window` and `--pivot`, and the settings `--missing` and `--timezone`."""

import pytest

from tests.cli.command import in_process

SALES = "day,shop,n\n3,a,30\n1,a,10\n2,b,5\n4,b,15\n"


def column(done, place=-1):
    return [line.split(",")[place] for line in done.stdout.splitlines()[1:]]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], "30 40 45 60"),
        (["--order", "day"], "45 10 15 60"),
        (["--order", "day desc", "--partition", "shop"], "30 40 20 15"),
        (["--where", "n > 5"], "30 40 55"),
        (["--where", "run > 40"], "45 60"),
    ],
)
def test_a_window_sees_its_rows_in_order_and_leaves_them_in_place(table, options, expected):
    assert column(in_process("run", table(SALES), "--window", "run", "cumsum(n)", *options)) == expected.split()


@pytest.mark.parametrize("name", ["all", "all.shops"])
def test_windows_groups_and_the_sandbox_read_a_total(table, name):
    total = ["--total", name, "sum(n)", "--sandbox", "process"]
    done = in_process("run", table(SALES), *total, "--window", "share", f"=CUMSUM(n)*6/{{{name}}}")
    assert column(done) == ["3", "4", "4.5", "6"], done.stderr
    done = in_process("report", table(SALES), *total, "--by", "shop", "--field", "x", f"field({name!r}).bit_length()")
    assert column(done) == ["6", "6"], done.stderr


def test_only_the_items_of_a_window_that_fail_are_lost(table):
    done = in_process("run", table(SALES), "--window", "growth", "=n/SHIFT(n)", "--order", "day")
    assert (done.returncode, column(done)) == (1, ["6", "", "0.5", "0.5"])
    assert "failed in row 3" in done.stderr


def test_a_pivot_of_several_fields_leaves_absent_groups_blank(table):
    fields = ["--field", "s", "sum(n)", "--field", "c", "len(n)"]
    done = in_process("report", table(SALES), "--by", "day", "--pivot", "shop", *fields, "--sort", "day", "--limit", 2)
    assert done.stdout == "day,s_a,c_a,s_b,c_b\n1,10,1,,\n2,,,5,1\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--window", "w", "sum(n)"], "one value for each row"),
        (["--order", "day"], "applies only to windows"),
        (["--window", "w", "n", "--order", "shop,day"], "repeat the option"),
        (["--window", "w", "n", "--order=-day"], "--order 'day desc'"),
        (["--timezone", "new york"], "did you mean `America/New_York`?"),
        (["--timezone", "europe/berlin"], "did you mean `Europe/Berlin`?"),
    ],
)
def test_a_slip_gets_its_remedy(table, options, message):
    done = in_process("run", table(SALES), *options)
    assert done.returncode
    assert message in done.stderr


def test_a_missing_column_and_a_zone(table):
    fields = ["--field", "x", "coalesce(fee, 7)", "--field", "zone", 'f"{now():%z}"', "--raw"]
    done = in_process("run", table(SALES), *fields, "--missing", "none", "--timezone", "Asia/Tokyo", "--limit", 1)
    assert done.stdout == "day,shop,n,x,zone\n3,a,30,7,+0900\n"
    assert "no column `fee`" in done.stderr


def test_a_reports_file_with_derived_values_is_checked_without_a_table(toml):
    file = toml("by = 'shop'\n[derive]\nm = 'n * 2'\n[fields]\ns = 'sum(m) + w'\n[windows]\nw = 'cumsum(s)'")
    assert "error[cycle]" in in_process("check", file).stdout
