"""The page gives what `exprlang run` gives."""

import csv
import io
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

from tests.cli.command import PROGRAM, ROOT, in_process

PENGUINS = ROOT.parent / "shared/tables/penguins_raw.csv"
BIRDS = "Survey of 2026\n\nSex,Clutch Completion,Body Mass (g)\nMALE,Yes,3750\nNA,No,NA\nFEMALE,Yes,3250\n"
FORMULAS = [
    '=IF(Sex="NA","unknown",Sex)',
    '=IF({Clutch Completion}="Yes",1,0)',
    "={Body Mass (g)}/1000",
    'field("Body Mass (g)") // 10',
    '=IF(sex="MALE","m","")&{Clutch Completion}',
]


def plain(text):
    """The page shows code without its backticks."""
    return re.sub("`([^`]+)`", r"\1", text)


@pytest.mark.parametrize("is_real", [False, True], ids=["made-up", "penguins"])
def test_values_notes_and_failures_are_those_of_the_command(ground, tmp_path, is_real):
    if is_real and not PENGUINS.exists():
        pytest.skip(f"{PENGUINS} is absent")
    (path := tmp_path / "birds.csv").write_bytes(PENGUINS.read_bytes() if is_real else BIRDS.encode())
    ground.page.locator("#file").set_input_files(path)
    for formula in FORMULAS:
        done = in_process("run", path, "--field", "result", formula)
        values = [row["result"] for row in csv.DictReader(io.StringIO(done.stdout))]
        assert len(set(values)) > 1
        notes, failures = (re.findall(each, done.stderr, re.M) for each in ("^note: (.*)", "^field .* failed in .*"))
        ground.write(formula)
        expect(ground.explanation.locator(".part").first).to_have_text(
            re.compile(f"^=?{re.escape(formula.lstrip('='))}$")
        )
        assert ground.all_results() == values
        assert ground.notes.locator("p").all_text_contents() == [f"Note {plain(note)}" for note in notes]
        shown = ground.page.locator("#failures p:not(.hint)").all_text_contents()
        assert [each.rpartition(": ")[0] for each in shown] == [f"Error {plain(each)}" for each in failures]


def test_the_file_and_the_command_repeat_the_download(ground, tmp_path):
    name, column = "-it's $(a) table.csv", "-zip; 'code'"
    content = f'# made up\ndue|{column}|note|n\n01/02/2026|1234|=1+1|1,5\n03/04/2026|99|"a ""b"""|0\n'
    (tmp_path / name).write_text(content)
    ground.page.locator("#file").set_input_files(tmp_path / name)
    expect(ground.caption).to_contain_text(name)
    options = {"Leave out #": True, "Date order": "dmy", "Text columns": column, "Separator": "|", "Header": "2"}
    for label, value in options.items():
        ground.set_option(label, value)
    ground.page.get_by_label("Exact decimals").check()
    ground.add("total", "all", "=SUM(n)")
    ground.add("field", 'a.b "c"', f"'=' + field({column!r}) + '''\\\\'''")
    ground.write("(month(due)\n + all / n)")
    expect(ground.results).to_have_text(["3", "=1234\\", "division by zero", "=99\\"])

    ground.button("Download").click()
    ground.download("Download formulas file", tmp_path)
    for label in "CSV", "Workbook (xlsx)":
        ground.page.get_by_role("radio", name=label).check()
        given = ground.download("Download table", tmp_path / "page")
        expect(ground.page.get_by_role("dialog")).to_contain_text("1 row failed")
        command = ground.page.get_by_label("Command", exact=True).text_content()
        environment = os.environ | {"PATH": str(Path(PROGRAM).parent)}
        done = subprocess.run(command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert "1 row failed" in done.stderr
        repeated = tmp_path / given.name
        if label == "CSV":
            assert given.read_bytes() == repeated.read_bytes()
            assert "|'=1+1|1,5|3|'=1234\\" in given.read_text()
        else:
            own, other = (
                [[(c.value, c.data_type) for c in row] for row in load_workbook(each).active]
                for each in (given, repeated)
            )
            assert own == other
            assert {("1234", "s"), ("=1+1", "s"), ("=1234\\", "s")} <= set(own[1])


def test_a_pasted_table_can_be_had_as_the_commands_file(ground, tmp_path, monkeypatch):
    ground.paste("Name\nLee, Ann\n")
    ground.write("upper(Name)")
    expect(ground.results).to_have_text(["LEE, ANN"])
    ground.button("Download").click()
    for label in "Download formulas file", "Download pasted.tsv":
        ground.download(label, tmp_path)
    monkeypatch.chdir(tmp_path)
    words = ground.page.get_by_label("Command", exact=True).text_content().split()
    assert json.loads(in_process(*words[1:-2], "--json").stdout) == [{"Name": "Lee, Ann", "result": "LEE, ANN"}]
