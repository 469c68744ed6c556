"""The files of installed packages, and of all that they require, as their installers recorded them."""

import importlib.util
import re
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata
from pathlib import Path, PurePosixPath

from escalate._errors import SandboxUnavailable
from escalate._sandboxes.image.packages import files_of

_NOT_RUN = frozenset(".a .c .cpp .h .hpp .pth .pxd .pxi .pyc .pyi .pyx".split())
_LEFT_OUT = frozenset({"..", "__pycache__", "tests"})
_REQUIRED = re.compile(r"[\w.-]+")
_ONLY_FOR_AN_EXTRA = re.compile(r";.*\bextra\b")


def installed_files(modules: Iterable[str]) -> dict[str, Path]:
    """Each file that a guest needs to import the top-level `modules`, by its path below `site-packages`."""
    providers = metadata.packages_distributions()
    found: dict[str, Path] = {}
    for module in modules:
        found |= _files_of_module(module)
    for distribution in _with_requirements(name for module in modules for name in providers.get(module, ())):
        recorded = {path.as_posix(): Path(str(path.locate())) for path in distribution.files or ()}
        # An editable install records no code, and a system's package may record nothing.
        for module in (distribution.read_text("top_level.txt") or "").split():
            if module.isidentifier() and not any(re.match(rf"{module}[/.]", path) for path in recorded):
                with suppress(SandboxUnavailable):
                    recorded |= _files_of_module(module)
        found = recorded | found
    return {path: file for path, file in sorted(found.items()) if _is_run(PurePosixPath(path)) and file.is_file()}


def _files_of_module(module: str) -> dict[str, Path]:
    if (spec := importlib.util.find_spec(module)) is None:
        raise SandboxUnavailable(f"the module `{module}` is no longer installed; install it, or leave it out")
    roots = map(Path, spec.submodule_search_locations or filter(None, [spec.origin]))
    return {
        (PurePosixPath(module, file.relative_to(root)) if root.is_dir() else PurePosixPath(file.name)).as_posix(): file
        for root in roots
        for file in files_of(root)
    }


def _with_requirements(names: Iterable[str]) -> list[metadata.Distribution]:
    """A requirement that is not installed is one for another platform, or one whose lack an import will report."""
    found: dict[str, metadata.Distribution] = {}
    waiting = list(names)
    while waiting:
        with suppress(metadata.PackageNotFoundError):
            distribution = metadata.distribution(waiting.pop())
            if distribution.name not in found:
                found[distribution.name] = distribution
                needed = (each for each in distribution.requires or () if not _ONLY_FOR_AN_EXTRA.search(each))
                waiting += [name[0] for each in needed if (name := _REQUIRED.match(each))]
    return list(found.values())


def _is_run(path: PurePosixPath) -> bool:
    return not path.is_absolute() and path.suffix not in _NOT_RUN and _LEFT_OUT.isdisjoint(path.parts[:-1])
