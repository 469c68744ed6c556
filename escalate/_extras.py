"""Tells a user how to install an optional part."""

import shlex

from escalate import _python

_PACKAGES = {
    "server": "fastapi prometheus-client uvicorn",
    "wasm": '"componentize-py>=0.25.1,<0.26" filelock "wasmtime>=51,<52"',
    "xlsx": '"openpyxl>=3.1.5,<3.2"',
}


def install_command(extra: str) -> str:
    return f"{shlex.quote(_python.executable())} -m pip install {_PACKAGES[extra]}"
