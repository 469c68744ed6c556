"""All that is known about a function is declared with it."""

import ast
import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import pytest

import exprlang
from exprlang._backends.codegen.forms import FORMS
from exprlang._backends.columns import rules as columns
from exprlang._backends.sql import rules as sql_rules
from exprlang._core.function import Function, Shape, Variant
from exprlang._core.parameters import NO_ROLE, Reading, Role, Value
from exprlang._core.tree import Call, walk
from exprlang._core.types import ANY
from exprlang._library.decimal.sheet import exact_variant
from exprlang._library.python import FUNCTIONS
from exprlang._library.python.parameters import Items
from exprlang._library.sheet import SHEET_FUNCTIONS
from exprlang._library.sheet.parameters import Amount, Range
from exprlang._library.sheet.registry import SheetFunction
from exprlang._schema.annotations import type_of
from tests.compiler.running import Compiled, program_of
from tests.structure.functions import every_function

ROOT = Path(__file__).parents[2]
COLLECTIONS = ast.Set | ast.Tuple | ast.List | ast.Dict | ast.Constant
EVERY = every_function()


def lacking(function):
    roles = [function.roles(place) | each.role for place, each in enumerate(function.parameters)]
    found = ["a shape"] * (function.shape is None) + ["a role"] * (not all(roles))
    if isinstance(function, SheetFunction):
        is_passed_on = any(Role.RETURNED in each for each in roles)
        is_known = function.gives or is_passed_on or function.returns is Amount or type_of(function.returns) != ANY
        found += ["a type"] * (not is_known)
    return found


def test_every_function_has_a_shape_and_roles():
    assert len(EVERY) > 330
    assert {each.id: lacking(each) for each in EVERY if lacking(each)} == {}


def shapeless(items: Items) -> Any: ...
def roleless(one: Value, other: Annotated[Any, Reading(role=NO_ROLE)]) -> int: ...
def typeless(cells: Range) -> Any: ...


def test_a_function_that_lacks_them_is_found():
    assert lacking(Function(shapeless)) == ["a shape"]
    assert lacking(Function(roleless)) == ["a role"]
    assert lacking(SheetFunction(typeless, shape=Shape.LIST)) == ["a type"]


@pytest.mark.parametrize("function", [*FUNCTIONS.values(), *SHEET_FUNCTIONS.values()], ids=lambda each: each.id)
def test_the_examples_bear_out_the_shape(function):
    for source, result in function.examples:
        program = program_of(source)
        if isinstance(call := program.expression, Call) and call.function is function and "error" not in result:
            is_list = type(exprlang.evaluate(source)) in (list, tuple, dict)
            may_pass_one_on = any(
                Role.RETURNED in each.role and Role.VALUE in each.role for each in function.parameters
            )
            may_pass_one_on |= is_list and function.returns is Any
            assert is_list == (function.shape is Shape.LIST) or may_pass_one_on, source


def test_ids_are_stable_and_shared_only_by_other_names_for_one_function():
    assert sorted({each.id for each in EVERY}) == Path(__file__).with_name("ids.txt").read_text().split()
    assert max(Counter(id for id, _ in {(each.id, each.body) for each in EVERY}).values()) == 1
    assert SHEET_FUNCTIONS["STDEV"].id == "sheet.STDEV.S"


@pytest.mark.parametrize(
    ("source", "decimal", "id", "variant"),
    [
        ("=a-b", False, "sheet.subtract", Variant.LAST),
        ("=a-b", True, "sheet.subtract", Variant.DECIMAL),
        ("=(a-b)", False, "sheet.subtract", Variant.USUAL),
        ("a/b", True, "python.divide", Variant.DECIMAL),
        ("a[b]", True, "python.subscript", Variant.RAW),
    ],
)
def test_a_variant_has_the_id_of_its_function(source, decimal, id, variant):
    nodes = walk(program_of(source, decimal=decimal).root)
    (function,) = (link.function for node in nodes for link in getattr(node, "links", ()))
    assert (function.id, function.variant, function.usual.variant) == (id, variant, Variant.USUAL)


def test_every_form_is_for_a_function_that_exists():
    Compiled(program_of("=1"))
    for each in EVERY:
        exact_variant(each)
    known = {(each.id, variant) for each in EVERY for variant in (Variant.USUAL, *each.variants)}
    strays = {(id, variant) for id, variant in FORMS if not id.endswith("*")} - known
    assert strays == {("sheet.multiply", Variant.LAST), ("sheet.divide", Variant.LAST)}  # Declared beside + and -.


@pytest.mark.parametrize("rules", [columns, sql_rules], ids=["columns", "sql"])
def test_every_rule_is_for_a_function_that_exists(rules):
    for each in EVERY:
        rules.rule_for(exact_variant(each))
    assert {id for id, _ in rules._TABLE._rules} <= {each.id for each in EVERY}
    assert rules._TABLE._loaded >= set(rules._MODULES)


def names_in(source):
    """Function names in strings: one by which a function is found or told, or a list of them."""
    names = {*FUNCTIONS, *SHEET_FUNCTIONS}
    for node in ast.walk(ast.parse(source)):
        texts = [each.value for each in ast.walk(node) if isinstance(each, ast.Constant) and type(each.value) is str]
        words = {word for text in texts for word in text.split()}
        if isinstance(node, ast.Compare | ast.Subscript):
            if words & names and re.search(r"FUNCTIONS\b|(function|merge)\.(name|id)\b", ast.unparse(node)):
                yield node.lineno
        elif isinstance(node, COLLECTIONS) and len(words & names) > max(2, 0.8 * len(words)):
            yield node.lineno


def test_no_function_is_named_outside_the_library_the_lowerings_the_hints_and_the_back_ends():
    assert list(names_in('x = f.function.name == "LEFT"\ny = {"sum", "min", "max"}\nz = "a text"')) == [1, 2]
    files = [path for package in ("exprlang", "escalate", "restricted") for path in (ROOT / package).rglob("*.py")]
    allowed = {"_library", "lowering.py", "dot_lowering.py", "hints", "forms", "columns", "sql"}
    others = [path for path in files if allowed.isdisjoint(path.parts)]
    assert [f"{path.relative_to(ROOT)}:{line}" for path in others for line in names_in(path.read_text("utf-8"))] == []


def test_the_core_can_be_read_in_an_afternoon():
    assert sum(path.read_text("utf-8").count("\n") for path in (ROOT / "exprlang/_core").rglob("*.py")) <= 2300
