"""A worker can read no code, so what Python imports on first use is loaded before, and any other import fails alike."""

import codecs
import contextlib
import contextvars
import encodings
import importlib
import importlib.machinery
import importlib.resources
import pkgutil
import sys
import zoneinfo

from exprlang._bridge.guest import MODULES
from restricted.guardrail.stand_ins import digests

# What the views' members, and the methods of numbers, text and dates, import only on first use in some version.
_LAZY_IMPORTS = """
    _pylong _strptime copy copyreg heapq html.entities importlib.readers ipaddress locale numbers struct time warnings
"""
# Modules of `encodings` that encode no text, or do so only on Windows.
_NO_ENCODINGS = frozenset("_win_cp_codecs aliases bz2_codec mbcs oem zlib_codec".split())

_in_row = contextvars.ContextVar("in_row", default=False)
_ROW = contextvars.Context()
_ROW.run(_in_row.set, True)

row_context = _ROW.copy
"""Makes the context for one row, which has its own decimal context and random generator too."""


class _NoFiles:
    """Stands before the finder that reads files, so that no outcome depends on whether a sandbox lets it."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if _in_row.get() and name.partition(".")[0] != "tzdata":  # Its folders are packages, and stay readable.
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def preload() -> None:
    """Import all that a submission may need, while files can still be read."""
    for name in _LAZY_IMPORTS.split():
        with contextlib.suppress(ModuleNotFoundError):
            importlib.import_module(name)
    if sys.version_info >= (3, 15):
        _resolve_lazy_imports()
    for algorithm in digests.ALGORITHMS:
        digests.new(algorithm, usedforsecurity=False)  # OpenSSL reads its settings on first use.
    _load_encodings()
    _load_zone_readers()
    if _NoFiles not in sys.meta_path:
        sys.meta_path.insert(sys.meta_path.index(importlib.machinery.PathFinder), _NoFiles)


def _resolve_lazy_imports() -> None:
    """Those that a module declares with `lazy import` happen when the name is read."""
    for name in (*MODULES, *_LAZY_IMPORTS.split()):
        if module := sys.modules.get(name):
            for member in list(vars(module)):
                with contextlib.suppress(ImportError):
                    getattr(module, member)


def _load_encodings() -> None:
    for module in pkgutil.iter_modules(encodings.__path__):
        if module.name not in _NO_ENCODINGS:
            with contextlib.suppress(LookupError):
                codecs.lookup(module.name)
    b"\\N{DIGIT ONE}".decode("unicode-escape")


def _load_zone_readers() -> None:
    with contextlib.suppress(ImportError, OSError):
        importlib.resources.files("tzdata.zoneinfo").joinpath("UTC").read_bytes()
    with contextlib.suppress(zoneinfo.ZoneInfoNotFoundError):
        zoneinfo.ZoneInfo.no_cache("No/Such_Zone")  # A miss tries every source of zones, and imports what each needs.
