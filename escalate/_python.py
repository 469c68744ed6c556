"""How to start the Python that this program runs on."""

import importlib.util
import os
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

_NEEDED_TO_START = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT")
_PROLOGUE = f"""
import os, sys
sys.path += sys.argv.pop(1).split(os.pathsep)
for name in {_NEEDED_TO_START[:2]}: os.environ.pop(name, None)
"""


def executable() -> str:
    """Where a server such as uWSGI embeds Python, `sys.executable` is the server."""
    if Path(sys.executable or "").name.lower().startswith("python"):
        return sys.executable
    places = ("python.exe", f"bin/python{sysconfig.get_config_var('LDVERSION')}")
    found = (Path(prefix, place) for prefix in (sys.exec_prefix, sys.base_exec_prefix) for place in places)
    return str(next(filter(Path.is_file, found), sys.executable))


def command(code: str, packages: Iterable[str]) -> list[str]:
    """Runs `code` in an isolated interpreter that finds `packages` where this one does."""
    return [executable(), "-I", "-S", "-c", _PROLOGUE + code, os.pathsep.join(import_roots(packages))]


def variables() -> dict[str, str]:
    """Only what the interpreter cannot start without. With no zone set, the C library would read the host's."""
    return {"TZ": "UTC0"} | {name: os.environ[name] for name in _NEEDED_TO_START if name in os.environ}


def import_roots(packages: Iterable[str]) -> list[str]:
    specs = filter(None, map(importlib.util.find_spec, packages))
    places = [place for spec in specs for place in spec.submodule_search_locations or ()]
    return list(dict.fromkeys(str(Path(place).absolute().parent) for place in places))
