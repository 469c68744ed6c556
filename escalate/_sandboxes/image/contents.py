"""What goes into a guest image, in layers that change at different rates."""

import importlib.util
import marshal
import os
import stat
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from escalate import _python
from escalate._errors import SandboxUnavailable
from escalate._sandboxes.image import elf
from escalate._sandboxes.image.cpio import DIRECTORY, PROGRAM, SYMLINK, Entry
from escalate._sandboxes.image.installed import installed_files
from escalate._sandboxes.image.packages import files_of, package_path
from escalate._sandboxes.image.stdlib import build_settings_modules, further_modules, standard_modules
from restricted.machine import KERNEL_MODULES, LIBRARIES, PACKAGE_LIST

_OWN_PACKAGES = ("exprlang", "restricted")
_DEPENDENCIES = ("RestrictedPython", "cachetools", "re2", "tzdata")

PYTHON = "/usr/bin/python3"
_PYTHON = PYTHON.lstrip("/")
_LIBRARIES = LIBRARIES.lstrip("/")
_MODULES = f"{_LIBRARIES}/python"
_INIT = f"#!/{_PYTHON} -IBXutf8\nfrom restricted.init import main\nmain()\n"

# For the kernel's command line. The loader's default directories differ between distributions, and it cannot work
# out $ORIGIN before /proc is mounted.
LOADER_VARIABLES = f"LD_LIBRARY_PATH=/{_LIBRARIES} LD_ORIGIN_PATH=/{os.path.dirname(_PYTHON)}"


@dataclass(frozen=True, slots=True)
class Layer:
    """Part of an image. `stamp` is cheap to find, and changes whenever the costly `entries` would."""

    stamp: str
    entries: Callable[[], Iterable[Entry]]


def guest_layers(kernel_modules: Sequence[Path] = (), *, modules: Sequence[str] = ()) -> list[Layer]:
    """The layers of the image for this interpreter. `kernel_modules` are loaded in the order given.

    `modules` are installed packages for submissions to import.
    """
    return [
        _runtime_layer(),
        *([_package_layer(modules)] if modules else []),
        _own_layer(),
        _kernel_layer(kernel_modules),
    ]


def _runtime_layer() -> Layer:
    python = Path(_python.executable()).resolve()
    dependencies = [package_path(name) for name in _DEPENDENCIES]
    # Installers replace whole packages, so one file stands for each. The loader's cache stands for system libraries.
    witnesses = [python, Path(os.__file__), Path("/etc/ld.so.cache"), *(path / "__init__.py" for path in dependencies)]
    recipe = files_of(Path(__file__).parent)
    stamp = sys.version + os.environ.get("LD_LIBRARY_PATH", "") + _stamp([*witnesses, *recipe])
    return Layer(stamp, lambda: _runtime(python, dependencies))


def _package_layer(modules: Sequence[str]) -> Layer:
    files = installed_files(modules)
    return Layer(repr([_runtime_layer().stamp, modules, _stamp(files.values())]), lambda: _packages(modules, files))


def _own_layer() -> Layer:
    packages = [package_path(name) for name in _OWN_PACKAGES]
    files = [file for package in [*packages, Path(__file__).parent] for file in files_of(package)]
    return Layer(sys.version + _stamp(files), lambda: _as_imported(_by_path(packages)))


def _kernel_layer(modules: Sequence[Path]) -> Layer:
    entries = [
        Entry(f"{KERNEL_MODULES.lstrip('/')}/{position:02}-{module.name}", module.read_bytes())
        for position, module in enumerate(modules)
    ]
    return Layer(str([(entry.path, importlib.util.source_hash(entry.content)) for entry in entries]), lambda: entries)


def _runtime(python: Path, dependencies: list[Path]) -> Iterator[Entry]:
    program = python.read_bytes()
    if not elf.is_elf(program):
        raise SandboxUnavailable(f"A guest image needs a 64-bit Linux build of Python, which {python} is not.")
    yield from (Entry(name, mode=DIRECTORY) for name in ("dev", "proc"))
    yield Entry("dev/console", mode=stat.S_IFCHR | 0o600, device=(5, 1))
    yield Entry("dev/urandom", mode=stat.S_IFCHR | 0o444, device=(1, 9))  # Without getrandom, Python reads it to start.
    yield Entry("init", _INIT.encode(), PROGRAM)
    yield Entry(_PYTHON, elf.stripped(program), PROGRAM)
    yield Entry(f"{_PYTHON}._pth", f"/{_MODULES}\n".encode())  # Fixes sys.path, whatever prefix was compiled in.

    files = _by_path([*standard_modules(), *dependencies])
    yield from _as_imported(files)
    for name in build_settings_modules():  # zoneinfo reads one setting. The real ones describe the host.
        yield Entry(f"{_MODULES}/{name}.pyc", _bytecode(b"build_time_vars = {'TZPATH': ''}", name))

    libraries = _libraries_of(files.values()) | elf.libraries_of(python)
    if loader := elf.loader_of(program):
        libraries[Path(loader).name] = Path(loader)
        yield Entry(loader.lstrip("/"), f"/{_LIBRARIES}/{Path(loader).name}".encode(), SYMLINK)
    yield from _shared(libraries)


def _packages(modules: Sequence[str], installed: dict[str, Path]) -> Iterator[Entry]:
    files = _by_path(further_modules()) | installed
    yield Entry(PACKAGE_LIST.lstrip("/"), "\n".join(modules).encode())
    yield from _as_imported(files)
    own = {file.resolve() for file in files.values()}  # Those are found beside the module that needs them.
    yield from _shared(
        {name: path for name, path in _libraries_of(files.values()).items() if path.resolve() not in own}
    )


def _libraries_of(files: Iterable[Path]) -> dict[str, Path]:
    libraries: dict[str, Path] = {}
    for binary in (file for file in files if file.suffix == ".so"):
        libraries = elf.libraries_of(binary) | libraries
    return libraries


def _shared(libraries: dict[str, Path]) -> Iterator[Entry]:
    for name, library in libraries.items():
        yield Entry(f"{_LIBRARIES}/{name}", elf.stripped(library.read_bytes()), PROGRAM)


def _by_path(modules: Iterable[Path]) -> dict[str, Path]:
    return {str(file.relative_to(module.parent)): file for module in modules for file in files_of(module)}


def _as_imported(files: dict[str, Path]) -> Iterator[Entry]:
    """Bytecode in place of source."""
    for name, file in files.items():
        path, content = f"{_MODULES}/{name}", file.read_bytes()
        if file.suffix == ".py":
            try:
                yield Entry(f"{path}c", _bytecode(content, f"/{path}"))
            except SyntaxError:  # A template, or code for another version.
                yield Entry(path, content)
        elif elf.is_loadable(content):
            yield Entry(path, elf.stripped(content), PROGRAM)
        else:
            yield Entry(path, content)


def _bytecode(source: bytes, filename: str) -> bytes:
    with warnings.catch_warnings(action="ignore"):
        code = compile(source, filename, "exec", dont_inherit=True, optimize=0)
    return importlib.util.MAGIC_NUMBER + bytes(12) + marshal.dumps(code)


def _stamp(paths: Iterable[Path]) -> str:
    statuses = ((path, path.stat()) for path in paths if path.exists())
    return str([(str(path), status.st_size, status.st_mtime_ns) for path, status in statuses])
