"""Every function and operator. `python -m tests.structure.functions > tests/structure/ids.txt` records new ids."""

import pkgutil
from importlib import import_module

from exprlang import _library
from exprlang._core.function import Function
from exprlang._library.sheet.boundary import as_cell
from exprlang._schema.returns import conform


def every_function():
    modules = [import_module(each.name) for each in pkgutil.walk_packages(_library.__path__, "exprlang._library.")]
    values = [value for module in modules for value in vars(module).values()]
    values += [item for value in values if type(value) is dict for item in value.values()]
    found = {value.usual for value in values if isinstance(value, Function)} | {conform, as_cell(frozenset())}
    return sorted(found, key=lambda each: (each.id, each.name))


if __name__ == "__main__":
    print(*sorted({each.id for each in every_function()}), sep="\n")
