"""Decides what a command in the rig can see, and does natively whatever would be slow under emulation."""

import compileall
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.rig import machine
from tests.rig.parts import CACHE, CHECKOUT, firecracker_home, require_packages

INSIDE = "EXPRLANG_IN_RIG"
_PASSED_ON = ("CI", "COLUMNS", "EXPRLANG_", "HOME", "LANG", "LC_", "NO_COLOR", "PYTEST_", "PYTHON", "TERM", "TZ")
_BUILD_IMAGE = """
import sys
from pathlib import Path
from escalate._sandboxes.kinds.firecracker.home import Home
from escalate._sandboxes.kinds.firecracker.launcher import guest_image
guest_image(Home(Path(sys.argv[1])))
guest_image(Home(Path(sys.argv[1])), ("numpy", "pandas"))
"""


def enter(command, *, shares=()):
    """Runs `command` in the rig and gives its exit status. A share that is a venv gets its guest image built."""
    require_packages()
    home = firecracker_home()
    home.images.mkdir(0o755, exist_ok=True)
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    program = Path(shutil.which(command[0], path=search_path) or command[0]).absolute()
    shares = [Path(share).resolve() for share in shares]
    venvs = {path for path in [Path(sys.prefix), program.parent.parent, *shares] if (path / "pyvenv.cfg").exists()}
    pythons = {Path(sys.executable), *(venv / "bin" / "python" for venv in venvs)}

    for package in ("exprlang", "restricted", "escalate"):
        compileall.compile_dir(CHECKOUT / package, quiet=2)
    for python in pythons:  # One that has no exprlang needs no image, and any other fault shows again inside.
        subprocess.run([python, "-P", "-c", _BUILD_IMAGE, home.path], capture_output=True)

    environment = {name: value for name, value in os.environ.items() if name.startswith(_PASSED_ON)}
    environment |= {"PATH": search_path, "PYTHONUNBUFFERED": "1", INSIDE: "1"}
    environment |= {"EXPRLANG_HOME": machine.HOME_INSIDE, "EXPRLANG_BOOT_TIMEOUT": "300"}
    readable = [CACHE, CHECKOUT.parent / "shared", *venvs, *(python.resolve().parent.parent for python in pythons)]
    return machine.run(
        command,
        home=home,
        readable=[path for path in readable if path.is_dir()],
        writable=[path for path in [CHECKOUT, Path.cwd(), *shares] if path != Path("/")],
        environment=environment,
    )
