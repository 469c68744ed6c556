"""What users stored under a released version opens whole.

`v1/` is what commit 77bbec2 released, and never changes. A later release gets a folder of its own.
"""

import hashlib
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.cli.command import in_process
from tests.language.cases import read_cases

V1 = Path(__file__).with_name("v1")
COMMANDS = {"fields": ["run", "--formulas"], "report": ["report", "--formulas"], "rules": ["rules"]}


def test_the_released_files_are_unchanged():
    content = b"".join(path.name.encode() + b"\0" + path.read_bytes() for path in sorted(V1.iterdir()))
    assert hashlib.sha256(content).hexdigest() == "1c254af997c7945ec5e2efe516f6224f45e05a9f04e051a9f39c9287b0b97b2a"


@pytest.mark.parametrize("name", COMMANDS)
def test_a_file_gives_what_it_gave(name):
    done = in_process(*COMMANDS[name], V1 / f"{name}.toml", V1 / "table.csv", "--sandbox", "process")
    assert (done.returncode, done.stdout) == (0, (V1 / f"{name}.csv").read_text()), done.stderr


@pytest.mark.parametrize("name", ["fields", "rules"])
def test_a_later_version_is_refused(name, tmp_path):
    later = tmp_path / "later.toml"
    later.write_text((V1 / f"{name}.toml").read_text().replace("version = 1", "version = 999\nnovelty = true"))
    done = in_process(*COMMANDS[name], later, V1 / "table.csv")
    assert (done.returncode, done.stdout) == (2, "")
    assert "version 999" in done.stderr


def test_a_formula_keeps_its_value():
    def evaluate(env, source, row):
        return env._replace(clock=lambda: datetime(2026, 1, 2, 9, 30, tzinfo=UTC)).evaluate(source, row)

    cases = list(read_cases(V1))
    assert len(cases) > 300
    for case in cases:
        case.check(evaluate)
