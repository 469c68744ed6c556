import csv
import io
import json
import os
import pty
import signal
import subprocess
from contextlib import suppress

import pytest

from escalate._sandboxes.local import LocalSandbox
from tests.cli.command import PROGRAM, ROOT, exprlang, in_process

WEATHER = ROOT.parent / "shared/tables/seattle-weather.csv"


def test_inputs_stay_as_they_came_and_fields_use_earlier_ones(table):
    path = table('a,b,note\n1.50,2,"x\ry"\n')
    done = exprlang("run", path, "--field", "c", "-a", "--field", "b", "b * c", "--field", "d", "[b, None]")
    assert (done.returncode, done.stdout) == (0, 'a,b,note,c,d\n1.50,-3.0,"x\ry",-1.5,"[-3.0, null]"\n')


def test_failed_rows_are_empty_and_counted_by_cause(table):
    path = table("a,b\n4,2\n4,0\n4,\n4,0\n")
    done = exprlang("run", path, "--field", "c", "a / b", "--field", "d", "coalesce(c, 0)")
    assert (done.returncode, done.stdout) == (1, "a,b,c,d\n4,2,2.0,2.0\n4,0,,\n4,,,\n4,0,,\n")
    for said in ["`c` failed in 2 rows: 3, 5", "`c` failed in row 4", "needs it: field `d`", "3 rows failed"]:
        assert said in done.stderr


def test_rows_that_the_filter_drops_do_not_fail(table):
    path = table("a,b\n4,2\n4,0\n")
    done = exprlang("run", path, "--field", "c", "a / b", "--field", "ok", "b != 0", "--where", "ok")
    assert (done.returncode, done.stdout) == (0, "a,b,c,ok\n4,2,2.0,True\n")


def test_a_filter_must_be_a_condition(table):
    done = exprlang("run", table("a\nnever\n"), "--where", "a")
    assert (done.returncode, done.stdout) == (1, "a\n")
    assert "true or false" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["--field", "x", "prise"], 1, "`price`"),
        (["--field", "x", "prise.real"], 1, "prise"),
        (["--field", "x", "y", "--field", "y", "x"], 1, "x → y → x"),
        (["--field", "prize", "prize * 2"], 1, "did you mean `price`"),
        (["--total", "t", "sum(x)", "--field", "x", "price / t"], 1, "x → t → x"),
        (["--total", "t", "=SUM(prise)"], 1, "in total `t`"),
        (["--total", "price", "1"], 2, "a column is already named"),
        (["--total", "t"], 2, "--total needs a name and then a formula"),
        (["--derive", "x", "1", "--field", "x", "2"], 2, "two fields"),
        (["--sort", "prise"], 2, "did you mean `price`"),
        (["--desc"], 2, "needs --sort"),
        (["--json", "--to", "tsv"], 2, "different formats"),
        (["--field", "x=1", "--where", "True"], 2, "a name and then a formula"),
        (["--field", "x", "1", "--field", "x", "2"], 2, "two fields"),
        (["-o", "no/such/folder.csv"], 2, "cannot write"),
    ],
)
def test_mistakes_stop_it_before_any_output(table, arguments, code, said):
    done = in_process("run", table("price\n1\n"), *arguments)
    assert (done.returncode, done.stdout) == (code, "")
    assert said in done.stderr


def test_fields_use_each_other_in_any_order_and_derived_ones_are_not_written(table):
    fields = ["--field", "c", "b * k", "--field", "b", "=a+1", "--derive", "k", "a * 10"]
    assert in_process("run", table("a\n2\n"), *fields).stdout == "a,c,b\n2,60,3\n"


def test_a_derived_value_that_replaces_a_column_is_written_in_every_format(table):
    arguments = ["run", table("a\n2\n"), "--derive", "a", "a * 2"]
    assert in_process(*arguments).stdout == "a\n4\n"
    assert json.loads(in_process(*arguments, "--json").stdout) == [{"a": 4}]


def test_each_condition_guards_the_next(table):
    arguments = ["--field", "c", "a / b", "--where", "b != 0", "--where", "c > 1"]
    done = in_process("run", table("a,b\n4,2\n4,0\n4,8\n"), *arguments)
    assert (done.returncode, done.stdout) == (0, "a,b,c\n4,2,2.0\n")


def test_decimal_is_exact_in_run_and_eval(table):
    assert in_process("run", table("a\n0.10\n"), "--field", "b", "a * 3", "--decimal").stdout == "a,b\n0.10,0.30\n"
    assert in_process("eval", "a + 0.2", "--set", "a=0.10", "--decimal").stdout == "0.30\n"


def test_reading_and_writing_options_arrive():
    options = ["--delimiter", "|", "--dates", "dmy", "--text", "n", "--skip-footer", "1", "--to", "jsonl"]
    done = in_process("run", "-", "--field", "m", "month(d)", *options, stdin="d|n\n03/04/2026|1\nsum|1\n")
    assert json.loads(done.stdout) == {"d": "2026-04-03", "n": "1", "m": 4}


def test_computed_text_never_runs_in_a_spreadsheet_unless_raw(table):
    arguments = ["run", table("t\n1+1\n"), "--field", "u", '"=" + t']
    assert in_process(*arguments).stdout == "t,u\n1+1,'=1+1\n"
    assert in_process(*arguments, "--raw").stdout == "t,u\n1+1,=1+1\n"


def test_json_from_a_pipe():
    done = exprlang("run", "/dev/stdin", "--field", "y", "year(d)", "--json", stdin=b'd,$\n2026-01-05,"a,b"\n')
    assert json.loads(done.stdout) == [{"d": "2026-01-05", "$": "a,b", "y": 2026}]


def test_the_output_may_be_the_input_and_keeps_its_mode(table):
    path = table("a\n1\n")
    path.chmod(0o600)
    assert exprlang("run", path, "--field", "b", "a + 1", "-o", path).returncode == 0
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("a,b\n1,2\n", 0o600)


def test_with_no_sandbox_nothing_is_written(table, tmp_path):
    path = table("a\nada\n")
    bare = {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": "", "XDG_DATA_HOME": "", "PATH": ""}
    if exprlang("doctor", **bare).returncode == 0:
        pytest.skip("Firecracker is configured for the whole machine")
    for destination in [(), ("-o", path)]:
        done = exprlang("run", path, "--field", "b", "a.title()", *destination, **bare)
        assert (done.returncode, done.stdout) == (3, "")
        assert "process" in done.stderr
    assert path.read_text() == "a\nada\n"
    assert not list(tmp_path.glob(".*.part"))


def test_a_name_that_a_submission_rebinds_starts_as_the_column(table):
    done = exprlang("run", table("a\n2\n"), "--field", "b", "a = a * 2\na", "--sandbox", "process")
    assert done.stdout == "a,b\n2,4\n"


def test_one_guest_for_each_batch(table, monkeypatch):
    jobs, run = [], LocalSandbox.run
    monkeypatch.setattr(LocalSandbox, "run", lambda self, job, _: jobs.append(len(job.rows)) or run(self, job))
    done = in_process("run", table("a\n" + "x\n" * 10_001), "--field", "b", "a.title()", "--sandbox", "process")
    assert done.stdout == "a,b\n" + "x,X\n" * 10_001
    assert jobs == [10_000, 1]


@pytest.mark.skipif(not WEATHER.exists(), reason="../shared/tables is absent")
def test_a_real_table_in_both_tiers():
    fields = ["--field", "spread", "temp_max - temp_min", "--field", "label", 'f"{weather.title()} {year(date)}"']
    rows = list(csv.DictReader(io.StringIO(exprlang("run", WEATHER, *fields, "--sandbox", "process").stdout)))
    assert len(rows) == 1461
    for row in rows:
        assert float(row["spread"]) == float(row["temp_max"]) - float(row["temp_min"])
        assert row["label"] == f"{row['weather'].title()} {row['date'][:4]}"


@pytest.mark.parametrize(("number", "code"), [(None, 141), (signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_closed_pipe_or_a_signal_ends_it_quietly(table, number, code):
    with subprocess.Popen(
        [PROGRAM, "run", table("a\n" + "some text\n" * 50_000)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits it ignored.
    ) as process:
        process.stdout.readline()
        if number:
            process.send_signal(number)
            process.stdout.read()
        process.stdout.close()
        assert (process.stderr.read(), process.wait(60)) == (b"", code)


def on_a_terminal(stream, *arguments):
    screen, terminal = pty.openpty()
    subprocess.run([PROGRAM, *arguments], **{stream: terminal}, check=True, timeout=60)
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as file, suppress(OSError):
        while chunk := file.read(4096):
            shown += chunk
    return shown


def test_progress_shows_on_a_terminal_and_is_wiped(table, tmp_path):
    shown = on_a_terminal("stderr", "run", table("a\n" + "1\n" * 20_000), "-o", tmp_path / "out.csv").decode()
    assert "of 20,000 rows" in shown
    assert shown.split("\r")[-2].isspace()


def test_on_a_terminal_a_cell_is_never_markup_or_an_escape(table):
    shown = on_a_terminal("stdout", "run", table("[b]a,b\n[red]x[/red] :smile:,\x1b]0;title\x07\n"))
    assert all(part in shown.decode() for part in ["[b]a", "[red]x[/red] :smile:", "─", "\ufffd]0;title\ufffd"])
