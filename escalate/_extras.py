"""Tells a user how to install an optional part."""

import importlib.util
import shlex

from escalate import _python

WASM_MODULES = ("componentize_py", "filelock", "wasmtime")

_PACKAGES = {
    "frames": "polars",
    "server": "fastapi prometheus-client uvicorn",
    "wasm": '"componentize-py>=0.25.1,<0.26" filelock "wasmtime>=51,<52"',
    "xlsx": '"openpyxl>=3.1.5,<3.2"',
}


def install_command(extra: str) -> str:
    return f"{shlex.quote(_python.executable())} -m pip install {_PACKAGES[extra]}"


def missing_for_wasm() -> list[str]:
    return _missing(WASM_MODULES)


def missing_for_server() -> list[str]:
    return _missing(("fastapi", "prometheus_client", "uvicorn"))


def _missing(modules: tuple[str, ...]) -> list[str]:
    return [name for name in modules if importlib.util.find_spec(name) is None]
