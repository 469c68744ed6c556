import subprocess

import pytest

from tests.cli.command import PROGRAM


@pytest.mark.parametrize(
    ("command", "code", "message"),
    [
        ("run - <&-", 2, "cannot read standard input"),
        ("run table.csv >&-", 2, "cannot write the output"),
        ("eval 1 >&-", 2, "cannot write the output"),
        ("check a >&-", 2, "cannot write the output"),
        ("--version >&-", 2, "cannot write the output"),
        ("eval 1/0 2>&-", 1, ""),
        ("run table.csv -o out.csv <&- >&- 2>&-", 0, ""),
    ],
)
def test_a_closed_stream_fails_only_when_it_is_needed(table, command, code, message):
    folder = table("a\n1\n").parent
    done = subprocess.run(["sh", "-c", f"{PROGRAM} {command}"], cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (code, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
