"""Random literals, and what our lexer and CPython each make of them."""

import ast
import random
import warnings

from exprlang._syntax.python.lexer import tokenize
from tests.triage.oracle import LIMITS

_IN_TEXT = [
    *"{}{}{}a:!=, '\"\\\n#()é",
    *["{a}", "{a}", "{a:", "{a!r", "{a=", "{{", "}}", "!r", ">5", "!=", ":=", "'b'", '"b"', "f'{a}'", 'f"{a}"'],
    *["\\n", "\\N{DIGIT ONE}", "\\x41", "\\x4", "\\u0141", "\\777", "\\\n", "\r\n", "lambda", "*a", "{a:{a}}"],
]
_IN_NUMBERS = [*"0011279_..eEjxob+-f ", "if a else 2", "or 1", "and 1", "in a", "else 2"]


def texts(count, seed):
    rng = random.Random(seed)
    for _ in range(count):
        prefix = rng.choice(["f", "f", "f", "f", "rf", "F", "", "r", "b", "Rb", "u"])
        quote = rng.choice(['"', "'", '"""', "'''"])
        inside = "".join(rng.choices(_IN_TEXT, k=rng.randint(0, 5)))
        yield prefix + quote + rng.choice([inside, "{a" + inside + "}", "{a:" + inside + "}"]) + quote


def numbers(count, seed):
    rng = random.Random(seed)
    for _ in range(count):
        yield rng.choice("0019.") + "".join(rng.choices(_IN_NUMBERS, k=rng.randint(0, 4)))


def our_text(source):
    """All the constant text of the literals, decoded."""
    return "".join(
        token.value for token in tokenize(source, LIMITS) if token.kind in ("STRING", "FSTRING_TEXT", "ECHO")
    )


def cpythons_text(source):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return "".join(_constants(ast.parse(source)))


def _constants(node):
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    for child in ast.iter_child_nodes(node):
        yield from _constants(child)
