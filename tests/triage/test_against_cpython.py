import random
import re
import sys

import pytest

from exprlang._core.errors import FormulaError
from exprlang._library.python.modules import MODULES, module_members
from exprlang._triage.members import INTERPRETERS_MEMBERS
from restricted.guardrail.guards import READABLE_DUNDERS
from restricted.guardrail.modules import VIEWS
from tests.triage import literals
from tests.triage.oracle import FORMULAS, is_broken_expression, is_python, library_files, mutants, outcome, statements

# Valid Python that is refused on purpose, as it can only be a slip.
_SLIPS = re.compile("is not a function|starts a new statement|is empty|how a spreadsheet")
_LATER_SYNTAX = re.compile("(t-string|`lazy`|without brackets|in a comprehension) is not available")
# Patch releases disagree about these in a format spec: a line break, `{{`, and escapes in raw text.
_UNSETTLED = re.compile(r":.*(\n|\{\{)|^rf.*:.*\\|[=!].*\n", re.DOTALL)
_BRACES_IN_SPEC = re.compile(r'f".*:[^{}]*\{\w+\}[^{}]*\{\{')


def _is_refused_as_syntax(source):
    error = outcome(source)
    if not isinstance(error, FormulaError) or error.code != "syntax":
        return False
    return not (_SLIPS.search(error.message) or _LATER_SYNTAX.search(error.message))


def test_a_sample_of_the_standard_library_is_valid():
    sample = [source for path in random.Random(1).sample(library_files(), 15) for source in statements(path)]
    assert len(sample) > 100
    assert [source for source in sample if _is_refused_as_syntax(source)] == []


def test_a_typo_is_refused_just_when_cpython_refuses_it():
    assert [formula for formula in FORMULAS if isinstance(outcome(formula), FormulaError)] == []
    judged = [(source, is_python(source) or is_broken_expression(source)) for source in mutants(2500, seed=1)]
    assert 500 < sum(valid for _, valid in judged) < 2000
    refused = [source for source, valid in judged if valid and _is_refused_as_syntax(source)]
    assert [source for source in refused if not (sys.version_info >= (3, 12) and _BRACES_IN_SPEC.search(source))] == []
    assert [source for source, valid in judged if not valid and not isinstance(outcome(source), FormulaError)] == []


def test_literals_are_read_as_cpython_reads_them():
    accepted = 0
    for source in [*literals.texts(3000, seed=1), *literals.numbers(1000, seed=1)]:
        if sys.version_info >= (3, 12) and _UNSETTLED.search(source):
            continue
        if not is_python(source):
            assert isinstance(outcome(source), FormulaError), source
            continue
        assert not _is_refused_as_syntax(source), source
        # Sorted, because CPython puts the text of `{a=}` before the value, and the lexer after it.
        assert sorted(literals.our_text(source)) == sorted(literals.cpythons_text(source)), source
        accepted += 1
    assert accepted > 500


def test_newer_syntax_follows_the_running_python():
    assert isinstance(outcome('f"{a["k"]}"'), FormulaError) == (sys.version_info < (3, 12))
    assert outcome("type Pair = tuple\n1").code == ("syntax" if sys.version_info < (3, 12) else "not-allowed")


@pytest.mark.parametrize(
    ("source", "marked", "hint"),
    [
        ("t'{a}'", "t", "f-string"),
        ("x = Rt'{a}'\nx", "Rt", "f-string"),
        ("lazy import math\n1", "lazy", "leave it out"),
        ("if a:\n  lazy from math import pi\n1", "lazy", "leave it out"),
        ("try: 1\nexcept KeyError, TypeError: 2\n1", ",", "except ("),
        ("[*x for x in xs]", "*", "add a loop"),
        ("{**x for x in xs}", "**", "add a loop"),
    ],
)
def test_syntax_after_python_3_13_is_a_mistake_on_every_host(source, marked, hint):
    error = outcome(source)
    assert (error.code, source[error.span.start : error.span.end]) == ("syntax", marked)
    assert _LATER_SYNTAX.search(error.message)
    assert hint in error.hint


@pytest.mark.skipif(sys.version_info < (3, 12), reason="f-strings cannot hold comments")
def test_an_echo_leaves_out_comments():
    assert literals.our_text('f"""{a # one\n+ b = # two\n}"""') == "a \n+ b = \n"


def test_the_host_refuses_nothing_that_the_guardrail_offers():
    assert INTERPRETERS_MEMBERS.isdisjoint(READABLE_DUNDERS)
    assert set(VIEWS) == MODULES
    for name, view in VIEWS.items():
        assert set(view.__all__) <= module_members(name)
