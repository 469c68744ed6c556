"""Hosts whose Python is hard to start again."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from escalate import Engine, _python
from escalate._sandboxes.image import guest_layers
from tests.sandboxes.watching import UPPER


def test_a_server_that_embeds_python_is_not_taken_for_it(kind, monkeypatch):
    stamps = [layer.stamp for layer in guest_layers()]
    monkeypatch.setattr(sys, "executable", "/bin/false")
    assert [layer.stamp for layer in guest_layers()] == stamps
    with Engine(sandbox=kind) as engine:
        assert engine.evaluate(UPPER) == "A"


def test_a_python_that_needs_ld_library_path(kind, tmp_path, monkeypatch):
    """A copy of this Python that asks for its library by a name which only that variable leads to."""
    name, program = sysconfig.get_config_var("INSTSONAME").encode(), Path(sys.executable).resolve().read_bytes()
    if name + b"\0" not in program or not name.startswith(b"libpython"):
        pytest.skip("this Python has no shared library")
    odd = name.replace(b"libpython", b"libserpen")
    (tmp_path / odd.decode()).symlink_to(Path(sysconfig.get_config_var("LIBDIR"), name.decode()))
    (tmp_path / "bin").mkdir()
    (tmp_path / "lib").symlink_to(Path(sys.base_prefix, "lib"))
    (python := tmp_path / "bin/python").write_bytes(program.replace(name + b"\0", odd + b"\0"))
    python.chmod(0o755)
    assert subprocess.run([python, "-V"], capture_output=True, env={}).returncode != 0
    code = f"import escalate; print(escalate.Engine(sandbox={kind!r}).evaluate({UPPER!r}))"
    roots = os.pathsep.join(_python.import_roots(["escalate", "pydantic"]))
    variables = os.environ | {"LD_LIBRARY_PATH": str(tmp_path), "PYTHONPATH": roots}
    if kind == "gvisor":
        variables["EXPRLANG_HOME"] = str(tmp_path / "home")
    assert subprocess.check_output([python, "-c", code], env=variables, text=True) == "A\n"


def test_the_image_has_a_source_of_entropy_before_anything_is_mounted():
    (node,) = (entry for entry in guest_layers()[0].entries() if entry.path == "dev/urandom")
    assert node.device == (os.major(real := os.stat("/dev/urandom").st_rdev), os.minor(real))
