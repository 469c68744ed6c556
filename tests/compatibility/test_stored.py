"""What users stored under a released version opens whole.

Each release has a folder, which never changes. `v1/` is what commit 77bbec2 released. `v2/` has what the second release
added, though its files still say `version = 1`. Pickles are not for storage, so there are none.
"""

import hashlib
import json
from dataclasses import replace
from datetime import UTC, date, datetime
from pathlib import Path

import pytest

import escalate
import exprlang
from tests.cli.command import in_process
from tests.language.cases import read_cases

HERE = Path(__file__).parent
V2 = HERE / "v2"
HASHES = {
    "v1": "1c254af997c7945ec5e2efe516f6224f45e05a9f04e051a9f39c9287b0b97b2a",
    "v2": "31f474684fe0f699e1839cd25300bd2ee81557f32d7cf27a6f35853e8cb59aa3",
}
COMMANDS = {"fields": ["run", "--formulas"], "report": ["report", "--formulas"], "rules": ["rules"]}


@pytest.mark.parametrize("release", HASHES)
def test_the_released_files_are_unchanged(release):
    content = b"".join(path.name.encode() + b"\0" + path.read_bytes() for path in sorted((HERE / release).iterdir()))
    assert hashlib.sha256(content).hexdigest() == HASHES[release]


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize("release", HASHES)
def test_a_file_gives_what_it_gave(release, name):
    folder = HERE / release
    done = in_process(*COMMANDS[name], folder / f"{name}.toml", folder / "table.csv", "--sandbox", "process")
    assert (done.returncode, done.stdout) == (0, (folder / f"{name}.csv").read_text()), done.stderr


@pytest.mark.parametrize("name", ["fields", "rules"])
@pytest.mark.parametrize("release", HASHES)
def test_a_later_version_is_refused(release, name, tmp_path):
    folder, later = HERE / release, tmp_path / "later.toml"
    later.write_text((folder / f"{name}.toml").read_text().replace("version = 1", "version = 999\nnovelty = true"))
    done = in_process(*COMMANDS[name], later, folder / "table.csv")
    assert (done.returncode, done.stdout) == (2, "")
    assert "version 999" in done.stderr


@pytest.mark.parametrize(("release", "fewest"), [("v1", 300), ("v2", 175)])
def test_a_formula_keeps_its_value(release, fewest):
    def evaluate(env, source, row):
        return env._replace(clock=lambda: datetime(2026, 1, 2, 9, 30, tzinfo=UTC)).evaluate(source, row)

    cases = list(read_cases(HERE / release))
    assert len(cases) > fewest
    for case in cases:
        case.check(evaluate)


def test_a_template_keeps_its_text():
    row = {"name": '<Ada & "Bo">', "total": 12.5, "due": date(2026, 3, 1), "note": None, "tags": ["x", "y"]}
    for each in json.loads((V2 / "templates.json").read_text("utf-8")):
        assert exprlang.Environment().template(each["text"], escape=each["escape"]).evaluate(row) == each["gives"]


def test_each_policy_chooses_the_same_rows():
    done = in_process("rules", V2 / "policies.toml", V2 / "table.csv")
    assert (done.returncode, done.stdout) == (0, (V2 / "policies.csv").read_text()), done.stderr


def test_a_decision_tables_own_file_loads():
    row = {"net": 50, "express": True, "sold": date(2026, 1, 31), "region": "EU"}
    assert escalate.load(V2 / "discounts.csv").evaluate(row) == {"rate": 0.1, "why": "January, EU"}


@pytest.mark.parametrize("name", ["rules.toml", "tested.toml"])
def test_the_tests_in_a_file_pass(name):
    done = in_process("test", V2 / name)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "1 of 1 tests pass" in done.stdout + done.stderr


@pytest.mark.parametrize("line", (V2 / "decisions.jsonl").read_text("utf-8").splitlines(), ids=["gold", "bulk"])
def test_a_decision_is_read_whole_and_is_made_again_under_the_same_version(line):
    def unworded(decision):
        return replace(decision, matches=[replace(match, reason="") for match in decision.matches])

    stored = exprlang.Decision.from_json(line)
    assert json.loads(stored.to_json()) == json.loads(line)
    assert unworded(escalate.load(V2 / "rules.toml").decide(stored.inputs, now=stored.now)) == unworded(stored)
