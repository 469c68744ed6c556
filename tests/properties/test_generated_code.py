"""The author's text reaches generated code only as constant values."""

import ast
import dis
import re
from types import CodeType

import pytest
from hypothesis import given

from exprlang._backends.codegen import assembly, runtime
from exprlang._library.python import FUNCTIONS
from tests.compiler.running import Compiled, program_of
from tests.properties import checks, strategies

MARK = "zqzq"
AUTHORS_NAMES = re.compile(r"(?<![%\w])(\w+_[ab]|[uvwxyz]|item|echo|picky|value(?==))\b")

HANDED = set(runtime.namespace()) - {"__builtins__"} | {"interpret", "clock"}
CONSTANT = re.compile(r"k[0-9a-f]+")
LIBRARY_KEYWORDS = {parameter.name for function in FUNCTIONS.values() for parameter in function.parameters}
FORBIDDEN = (ast.Import, ast.ImportFrom, ast.Global, ast.Nonlocal, ast.ClassDef, ast.With, ast.While, ast.Delete)
HARMLESS_DUNDERS = {"__round__", "__sizeof__"}


def code_objects(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_objects(constant)


def inspect_tree(module):
    for node in ast.walk(module):
        assert not isinstance(node, FORBIDDEN)
        if isinstance(node, ast.Constant):
            assert type(node.value) in (type(None), bool, int, float, str)
        else:
            assert not any(isinstance(part, str) and MARK in part for _, part in ast.iter_fields(node))
        if isinstance(node, ast.keyword):
            assert node.arg in LIBRARY_KEYWORDS
        if isinstance(node, ast.Attribute):
            assert isinstance(node.ctx, ast.Load)
            assert not node.attr.startswith("_") or node.attr in HARMLESS_DUNDERS


def inspect_function(function):
    assert function.__builtins__ == {}
    for code in code_objects(function.__code__):
        assert MARK not in repr((code.co_names, code.co_varnames, code.co_cellvars, code.co_name, code.co_filename))
        for instruction in dis.get_instructions(code):
            assert not instruction.opname.startswith(("IMPORT", "STORE_GLOBAL", "LOAD_NAME", "LOAD_BUILD_CLASS"))
            if instruction.opname == "LOAD_GLOBAL":
                assert instruction.argval in HANDED or CONSTANT.fullmatch(instruction.argval)
                assert instruction.argval in function.__globals__


def inspect(source, rows):
    """Whether the formula compiled, with the mark among its constants. A warning from compiling is an error."""
    functions = dict.fromkeys([f"echo{MARK}", f"picky{MARK}"], lambda *values, **named: (*values, *named.values())[0])
    compiled = Compiled(program_of(source, functions=functions), rows)
    if not compiled.accepted:
        return False
    for many, function in (False, compiled.evaluate), (True, compiled.many):
        module = assembly.generate(compiled.program, compiled.profile, function.__globals__, many=many)
        inspect_tree(module)
        inspect_function(function)
    return MARK in ast.dump(module)


def test_generated_formulas():
    marked = []

    @checks.runs(100)
    @given(strategies.examples(hosts=True))
    def run(example):
        # Only the host functions' keyword is the author's to choose.
        source = AUTHORS_NAMES.sub(rf"\1{MARK}", example.source)
        source = re.sub(rf"(?<!echo{MARK}\()value{MARK}=", "value=", source)
        marked.append(inspect(source, [{name + MARK: value for name, value in row.items()} for row in example.rows]))

    run()
    assert sum(marked) > len(marked) / 2


@pytest.mark.parametrize(
    "source",
    [
        "dict(zqzq_key=zqzq, __class__=1)",
        "echozqzq(zqzq_keyword=zqzq)",
        "field('zqzq\"); import os #') + zqzq",
        "f'{zqzq:zqzq>9}' if zqzq is None else f'zqzq{zqzq=}'",
        "[row + miss + zqzq for row in [1] for miss in [2]] + [type, budget, __builtins__]",
        "get({'zqzq': zqzq}, 'zqzq.real', 'zqzq')",
        "1 is None or 'a' is True or (1, 2) is None or -1.5 is None or coalesce(1, zqzq)",
    ],
)
def test_text_that_looks_like_code(source):
    row = dict.fromkeys(["zqzq", 'zqzq"); import os #', "type", "budget", "__builtins__"], 1)
    assert inspect(source, [row])
