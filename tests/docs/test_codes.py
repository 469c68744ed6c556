"""The lists of codes in language.md, against the codes in the source."""

import ast
import dataclasses
import functools
import re

import exprlang
from exprlang._core.errors.faults import CODES as SHEET_CODES
from exprlang._core.limits import exceeded
from tests.docs.pages import ROOT, prose, spans

SECTION = prose(ROOT / "docs/language.md").split("\n## Errors\n")[1]
LISTED = {code for codes in re.findall(r"(?m)^- (.*?`): ", SECTION) for code in spans(codes)}
CODE = re.compile(r"[a-z]+(-[a-z]+)*")
ROUTING = {"not-found", "method-not-allowed"}  # Made from the web framework's own words.


@functools.cache
def source_nodes():
    paths = [path for name in ("exprlang", "restricted", "escalate") for path in (ROOT / name).rglob("*.py")]
    kinds = ast.FunctionDef | ast.ClassDef | ast.Assign | ast.Call | ast.keyword
    return [node for path in paths for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, kinds)]


@functools.cache
def constants():
    found = {}
    for node in source_nodes():
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Constant(value=str(text))):
                found.setdefault(name, set()).add(text)
    return found


def texts(node):
    """The texts that an expression may give."""
    match node:
        case ast.Constant(value=str(text)):
            return {text}
        case ast.IfExp():
            return texts(node.body) | texts(node.orelse)
        case ast.Name(id=name) if name.isupper():
            return constants().get(name, set())
    return set()


def bound_to_code(target, value):
    match target, value:
        case ast.Name(id="code"), _:
            return texts(value)
        case ast.Tuple(), ast.IfExp():
            return bound_to_code(target, value.body) | bound_to_code(target, value.orelse)
        case ast.Tuple(), ast.Tuple():
            return set().union(*map(bound_to_code, target.elts, value.elts))
    return set()


@functools.cache
def codes_in_source():
    """Each text that is assigned to `code`, passed as `code`, or returned to be unpacked as `code`."""
    nodes = source_nodes()
    functions = [(node.name, node) for node in nodes if isinstance(node, ast.FunctionDef)]
    classes = [node for node in nodes if isinstance(node, ast.ClassDef)]
    functions += [
        (each.name, part) for each in classes for part in each.body if getattr(part, "name", "") == "__init__"
    ]
    places = {}
    for name, function in functions:
        parameters = [each.arg for each in function.args.args if each.arg != "self"]
        if "code" in parameters:
            places.setdefault(name, set()).add(parameters.index("code"))

    found = set()
    for node in nodes:
        match node:
            case ast.keyword(arg="code"):
                found |= texts(node.value)
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
                found.update(*(texts(each) for at, each in enumerate(node.args) if at in places.get(name, ())))
            case ast.Assign(targets=[ast.Tuple() as target], value=ast.Call(func=ast.Name(id=called))):
                parts = [part for name, each in functions if name == called for part in ast.walk(each)]
                found.update(*(bound_to_code(target, each.value) for each in parts if isinstance(each, ast.Return)))
            case ast.Assign(targets=[target]):
                found |= bound_to_code(target, node.value)
    limits = {exceeded(exprlang.Limits(), each.name).code for each in dataclasses.fields(exprlang.Limits)}
    return set(filter(CODE.fullmatch, found)) | limits | set(SHEET_CODES) | ROUTING


def test_every_code_is_listed():
    assert codes_in_source() - LISTED == set()


def test_every_listed_code_exists():
    assert LISTED - codes_in_source() == set()
