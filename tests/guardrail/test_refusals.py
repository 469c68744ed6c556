"""The known ways past RestrictedPython are refused. Each case only reads or changes a harmless object."""

import types

import pytest

from exprlang import FormulaError, InvalidFormula
from exprlang._library.python.guest import BUILTINS
from restricted.guardrail.modules import VIEWS
from restricted.guardrail.program import Program
from tests.guardrail.running import NOW, failure, run

REFUSED = [
    "().__class__",
    "x = ()\nx.__class__",
    "upper.__globals__",
    "len.__self__",
    "int.mro()",
    "list[int].mro()",
    "(x for x in []).gi_frame",
    "try: math.pi.nothing\nexcept AttributeError as e: return e.obj",
    "'{0.real}'.format(1)",
    "'{0:{1.real}}'.format(1, 2)",
    "'{a.real}'.format_map({'a': 1})",
    "str.format('{0.real}', 1)",
    "class S(str):\n  def f(s): return super().format(1)\nS('{0.real}').f()",
    "class S(str): pass\nclass T:\n  def __radd__(s, f): return f(1)\ns = S('{0.real}')\ns.format += T()\n1",
    "try: 1\nexcept* ValueError: pass\n1",
    "match 1:\n  case int(real=x): pass\nx",
    "async def f(): pass\n1",
    "type('A', (), {})",
    "type(int)",
    "class A(metaclass=int): pass\n1",
    "class A:\n  def __del__(s): pass\n1",
    "class A: __module__ = 'x'\n1",
    "def f(__builtins__, /): pass\n1",
    "import io\n1",
    "import json.decoder\n1",
    "from . import math\n1",
    "from math import *\n1",
    "from json import codecs\n1",
    "from math import __dict__\n1",
    "statistics.sys",
    "try: re.enum\nexcept Exception: pass\n1",
    "import random\nclass R(random.Random): pass\nR()._randbelow",
    "math.pi = 3\n1",
    "del math.pi\n1",
    "upper.note = 1\n1",
    "import collections\ncollections.Counter.note = 1\n1",
    "import fractions\nfractions.Fraction.register(int)",
    "json.JSONEncoder.__init__(upper)",
    *(f"{name}('1')" for name in ["eval", "exec", "compile", "open", "getattr", "vars", "globals", "__import__"]),
]


@pytest.mark.parametrize("source", REFUSED)
def test_refused_with_a_place_and_a_hint(source):
    error = failure(source)
    assert isinstance(error, InvalidFormula)
    assert error.code == "not-allowed"
    assert error.span
    assert error.hint


def test_namedtuple_is_not_fooled_by_a_subclass_of_str():
    source = """
from collections import namedtuple
class Name(str):
    def __str__(self): return self
    def isidentifier(self): return True
namedtuple('P', [Name('a=1')])"""
    assert "identifiers" in failure(source).message


def test_public_attributes_lead_to_no_internals_and_no_shared_container():
    frontier = [(name, view) for name, view in VIEWS.items()] + [(name, run(f"x = {name}\nx")) for name in BUILTINS]
    forbidden = (types.ModuleType, types.FrameType, types.CodeType, dict, list, set, bytearray)
    readers = {}
    for _ in range(3):
        found = {}
        for path, value in frontier:
            for name in (name for name in dir(value) if not name.startswith("_")):
                try:
                    if name not in readers:
                        readers[name] = Program(f"x.{name}", now=NOW)
                    reached = readers[name].run({"x": value})
                except FormulaError:
                    continue
                assert not isinstance(reached, forbidden), f"{path}.{name}"
                assert reached is not type, f"{path}.{name}"
                found[id(reached)] = (f"{path}.{name}", reached)
        frontier = list(found.values())
    assert len(readers) > 300
