"""`functions`: all that an author may call."""

from collections.abc import Iterator
from functools import cache

from exprlang._analysis.context import Context
from exprlang._authoring.callees import field_reader, hosted
from exprlang._authoring.function_info import FunctionInfo
from exprlang._core.syntax import Syntax
from exprlang._library.reference import catalogue, keywords_in
from exprlang._syntax.hints.wording import PYTHON, SHEET

_SYNTAXES = {"Python": PYTHON, "spreadsheet": SHEET}


def callable_in(context: Context) -> Iterator[FunctionInfo]:
    """In the context's syntax, with the environment's own first."""
    syntax = context.syntax
    for name, function in sorted(context.functions.items(), key=lambda each: each[0] in context.formulas):
        callee, is_formula = hosted(name, function, syntax), name in context.formulas
        family = "Named formulas" if is_formula else "This app's functions"
        keywords = () if is_formula else keywords_in(function.__doc__)
        yield FunctionInfo(name, syntax.name, family, callee.usage, callee.description, (), keywords)
    shadowed = set(map(syntax.word, context.functions))
    yield from (each for each in _built_in(syntax) if each.name not in shadowed)


@cache
def _built_in(syntax: Syntax) -> list[FunctionInfo]:
    reader = field_reader(syntax)
    return [
        *(
            FunctionInfo(e.name, syntax.name, e.family, e.usage, e.description, tuple(e.examples), e.keywords)
            for e in catalogue()
            if _SYNTAXES[e.syntax] is syntax
        ),
        FunctionInfo(reader.name, syntax.name, "Fields", reader.usage, reader.description, (), ("column", "spaces")),
    ]
