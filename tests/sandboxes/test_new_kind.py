"""Adding a sandbox adds one module: here, to a copy of the package."""

import json
import shutil
from pathlib import Path

import escalate
from tests.cli.command import exprlang
from tests.service.servers import serving

MODULE = """
from escalate._sandboxes.kinds.process.launcher import ProcessLauncher as make_launcher

ISOLATION = "process"
"""


def test_the_commands_and_the_service_find_a_new_module(tmp_path):
    copy = tmp_path / "escalate"
    shutil.copytree(Path(escalate.__file__).parent, copy, ignore=shutil.ignore_patterns("source"))
    (copy / "_sandboxes/kinds/playpen.py").write_text(MODULE)
    variables = {"PYTHONPATH": str(tmp_path), "EXPRLANG_HOME": str(tmp_path / "home")}
    for slow_to_build in ("gvisor", "wasm"):
        shutil.rmtree(copy / "_sandboxes/kinds" / slow_to_build)

    assert "playpen" in exprlang("eval", "--help", **variables).stdout
    assert exprlang("eval", "'ada'.title()", "--sandbox", "playpen", **variables).stdout == "Ada\n"
    report = json.loads(exprlang("doctor", "--sandbox", "playpen", "--json", **variables).stdout)
    assert (report["ok"], list(report["sandboxes"])) == (True, ["firecracker", "playpen", "process"])
    with serving(sandbox="playpen", **variables) as server:
        assert server.client.get("/healthz").json() == {"status": "ok", "isolation": "process"}
        assert "the playpen sandbox shares this machine's kernel" in server.log.read_text()
