import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exprlang._core.errors import InvalidFormula, LimitExceeded
from exprlang._syntax.submission import Submission
from tests.triage.oracle import outcome

_SIZE = 64 * 1024 - 64


def _filled(piece, before="", after=""):
    return before + piece * ((_SIZE - len(before) - len(after)) // len(piece)) + after


LONG = {
    "sum": (_filled("max+", after="a.real"), Submission),
    "statements": (_filled("a;"), Submission),
    "subscripts": (_filled("[0].real", before="a"), Submission),
    "conditionals": (_filled("a if b else ", after="a.real"), Submission),
    "branches": (_filled("elif a:b=1\n", before="if a:b=1\n", after="b"), Submission),
    "loops": (_filled(" for a in a.foo", before="[1 for a in [b]", after="]"), Submission),
    "closures": (_filled("a,", before="lambda:" * 90 + "(", after=")"), Submission),
    "dots": (_filled(".b", before="a"), InvalidFormula),
    "words": (_filled("a "), InvalidFormula),
    "strays": ("“" * (_SIZE // 3), InvalidFormula),
    "strays among names": ("a“1\u0301" * (_SIZE // 7), InvalidFormula),
    "late slip": (_filled("a,", after="a if b"), InvalidFormula),
    "signs": (_filled("-", after="a.real"), LimitExceeded),
    "lambdas": (_filled("lambda:", after="a"), LimitExceeded),
    "brackets": (_filled("("), LimitExceeded),
    "blocks": ("".join(" " * depth + "if a:\n" for depth in range(200)) + " " * 200 + "return 1", LimitExceeded),
    "too long": ("é" * _SIZE, LimitExceeded),
}


@pytest.mark.parametrize("name", LONG)
def test_the_longest_texts_are_told_apart(name):
    source, expected = LONG[name]
    assert isinstance(outcome(source), expected)


_WORDS = """a max math field . , : ; = := ( ) [ ] { } * ** - % 1 'x' f'{ }' if else for in not lambda def class return
    import from as with try except match case type global nonlocal del @ key= ! \\ #""".split()


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.text() | st.lists(st.sampled_from([*_WORDS, "\n", "\n  "])).map(" ".join))
def test_any_text_gives_a_submission_or_a_located_error(source):
    result = outcome(source)
    start, end = result.stretch if isinstance(result, Submission) else (result.span.start, result.span.end)
    assert 0 <= start <= end <= len(source)


def test_the_grammar_is_loaded_only_when_needed():
    program = """
from concurrent.futures import ThreadPoolExecutor
from exprlang._triage.tree import _parser
from exprlang._triage import triage
from exprlang import InvalidFormula, Limits

def fields(source):
    try:
        return "".join(triage(source, Limits(), functions=()).fields)
    except InvalidFormula:
        return "-"

print(*map(fields, ["net income", "(a", "a +", "a && b", "$5"]), _parser.cache_info().misses)
print(*ThreadPoolExecutor(4).map(fields, [name + ".title()" for name in "abcd"]), _parser.cache_info().currsize)
"""
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert ran.stdout.splitlines() == ["- - - - - 0", "a b c d 1"]
