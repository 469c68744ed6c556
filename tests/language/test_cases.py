from contextlib import suppress

import pytest

from exprlang import Environment, FormulaError
from exprlang._backends.codegen.accelerator import Accelerator
from exprlang._library.reference import catalogue
from tests.compiler.running import program_of
from tests.frames.comparing import over_columns
from tests.language import backends
from tests.language.cases import Case, read_cases

EXAMPLES = [
    Case(each.name, source, {}, result, is_compiled=source != "=ISNA(NA())")
    for each in catalogue()
    for source, result in each.examples
]


@pytest.mark.parametrize("case", [*read_cases(), *EXAMPLES], ids=lambda case: case.place)
def test_case(case, backend):
    backend(case)


@pytest.mark.parametrize("accepted", [True, False])
def test_a_case_fails_with_the_compiler_switched_off(monkeypatch, accepted):
    monkeypatch.setattr(Accelerator, "compile", lambda self: accepted)
    with pytest.raises(AssertionError):
        backends.compiled(Case("", "1 + 1", {}, "2"), program_of("1 + 1"))


def test_most_cases_are_served_over_columns():
    cases, served = list(read_cases()), 0
    for case in cases:
        with suppress(FormulaError):
            program = Environment(**case.options).compile(case.source)._program
            served += bool(over_columns(program, [case.row] * 2)[0])
    assert served > len(cases) / 2


def test_every_function_has_a_description_and_an_example():
    assert [each.name for each in catalogue() if not (each.description and each.examples)] == []
