"""The functions of the spreadsheet syntax, a module for each family. A family is loaded when it is first needed."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from types import ModuleType

from exprlang._library.sheet.registry import DECLARED, SheetFunction

_FAMILIES = """
    logic information lambdas* rounding mathematics trigonometry numerals* units* statistics conditional
    spread* ranks* regression* distributions* text splitting number_text patterns links* dates day_counts
    lookup arrays shaping* matrices* windows* finance investments*
    other_tools.dates* other_tools.lists* other_tools.text*
""".split()
"""In the order of the reference. Those with a star are rarely used, and so are the last to be searched."""


def _load(family: str) -> ModuleType:
    return import_module(f"{__name__}.{family.removesuffix('*')}")


def families() -> list[ModuleType]:
    return list(map(_load, _FAMILIES))


class _Library(Mapping[str, SheetFunction]):
    def __init__(self) -> None:
        self._unloaded = sorted(_FAMILIES, key=lambda family: family.endswith("*"))
        self._found: dict[str, SheetFunction] = {}

    def __getitem__(self, name: str) -> SheetFunction:
        return self._found.get(name) or self._found.setdefault(name, self._find(name))

    def _find(self, name: str) -> SheetFunction:
        while name not in DECLARED and (unloaded := self._unloaded):
            _load(unloaded[0])
            self._unloaded = unloaded[1:]  # Threads may undo each other's progress here, but cannot skip a family.
        import_module(DECLARED[name].body.__module__)  # Waits, if another thread is still in the middle of it.
        return DECLARED[name]

    def __iter__(self) -> Iterator[str]:
        order = {module.__name__: place for place, module in enumerate(families())}
        return iter(sorted(DECLARED, key=lambda name: order.get(DECLARED[name].body.__module__, 0)))

    def __len__(self) -> int:
        families()
        return len(DECLARED)


SHEET_FUNCTIONS: Mapping[str, SheetFunction] = _Library()
