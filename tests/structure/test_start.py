"""A program loads, builds and parses no more than it uses."""

import subprocess
import sys
from collections import Counter

import lark
import pytest

import exprlang
from exprlang import _triage
from exprlang._syntax import tokens
from exprlang._syntax.cells import lexer as cell_lexer
from exprlang._syntax.python import lexer as python_lexer
from exprlang._syntax.sheet import lexer as sheet_lexer
from exprlang._triage.text import Text
from tests.language.cases import read_cases
from tests.rules.cells import CELLS
from tests.structure.grammars import FOLDERS, build_parser, tables_of
from tests.triage.oracle import FORMULAS, mutants

HOT = "f = exprlang.{}.compile({!r}); [f.evaluate(dict(a=1.5, b=n)) for n in range(99)]; "
HOT += "assert 'miss' in f.evaluate.__code__.co_names or 'type' in f.evaluate.__code__.co_names"


def loaded_by(program):
    script = f"import sys, exprlang; {program}; print(*sys.modules)"
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()


def python_tokens(source):
    return list(python_lexer.tokenize(source, exprlang.Limits()))


LEXERS = {
    "_syntax/cells": cell_lexer.tokenize,
    "_syntax/python": python_tokens,
    "_syntax/sheet": lambda source: list(sheet_lexer.tokenize(source, tokens.after_sign(source), exprlang.Limits())),
    "_triage": lambda source: _triage._tokens(Text(source), exprlang.Limits()),
}


def outline(tree):
    if isinstance(tree, str):
        return tree.type, str(tree)
    return str(tree.data), list(map(outline, tree.children))


@pytest.mark.parametrize("folder", FOLDERS)
def test_the_stored_tables_are_those_of_the_grammar_and_give_larks_own_trees(folder):
    ours, larks, tally = tokens.Parser(folder), build_parser(folder), Counter()
    assert ours._tables == tables_of(larks), "run `make grammars`"
    for source in [*(case.source for case in read_cases()), *FORMULAS, *CELLS, *mutants(400, seed=2)]:
        try:
            given = LEXERS[folder](source)
            expected = outline(larks.parse(given))
        except exprlang.FormulaError:
            continue
        except lark.UnexpectedToken as error:
            wanted = None if error.token.type == "$END" else error.token.start_pos
            with pytest.raises(tokens.Unexpected) as caught:
                ours.parse(given)
            found = caught.value.token
            assert (found and found.start) == wanted, source
            tally["refused"] += 1
        else:
            assert outline(ours.parse(given)) == expected, source
            tally["parsed"] += 1
    assert min(tally["parsed"], tally["refused"]) > 20


def test_no_tables_are_built_and_nothing_is_unpickled():
    loaded = loaded_by("[exprlang.Environment().check(each) for each in ('1', '=1', 'a.b()')]")
    assert "exprlang._triage" in loaded
    assert {"lark", "pickle"}.isdisjoint(loaded)


def test_a_first_evaluation_loads_no_checker_sets_or_authoring():
    unused = ("_analysis.types", "_analysis.lints", "_sets", "_authoring", "_triage", "_library.sheet")
    loaded = loaded_by("exprlang.evaluate('a * 2', {'a': 1})")
    assert [name for name in loaded if name.removeprefix("exprlang.").startswith(unused)] == []


def test_compiling_with_types_loads_no_family_for_a_warnings_sake():
    loaded = loaded_by("exprlang.Environment(fields=dict(a=int)).evaluate('=a*2', dict(a=1))")
    assert "exprlang._analysis.types.sheet" in loaded
    assert {"exprlang._analysis.lints.pasted", "exprlang._library.sheet.number_text"}.isdisjoint(loaded)


@pytest.mark.parametrize("env", ["Environment()", "Environment(decimal=True, fields=dict(a=float, b=int))"])
def test_a_hot_formula_in_python_syntax_loads_no_spreadsheet_module(env):
    loaded = loaded_by(HOT.format(env, "round(a * b / 3, 2)"))
    assert "exprlang._backends.codegen.emitter" in loaded
    assert [name for name in loaded if "sheet" in name] == []


def test_sql_loads_no_orm_and_no_polars():
    loaded = loaded_by("exprlang.sql.translate(exprlang.compile('=a*2'), dict(a=int))")
    assert "exprlang._backends.sql.rules.sheet_numbers" in loaded
    assert {"django", "duckdb", "polars", "psycopg", "sqlalchemy"}.isdisjoint(loaded)


def test_names_that_load_late_are_public_like_the_others():
    assert set(exprlang.__all__) <= set(dir(exprlang))
    classes = [getattr(exprlang, name) for name in exprlang.__all__ if name[0].isupper()]
    assert {each.__module__ for each in classes} == {"exprlang"}
    assert not hasattr(exprlang, "Missing")


@pytest.mark.parametrize("sign", ["", "="])
def test_a_long_source_is_parsed_once(monkeypatch, sign):
    parsed, parse = [], tokens.Parser.parse
    monkeypatch.setattr(tokens.Parser, "parse", lambda *given: parsed.append(1) or parse(*given))
    env = exprlang.Environment(fields={"once": int})
    source = sign + " + ".join(["once"] * 300)
    assert env.check(source).ok
    assert exprlang.FieldSet({"total": source}, evaluator=env).evaluate({"once": 1}) == {"total": 300}
    assert exprlang.Environment(decimal=True).evaluate(source, {"once": 2}) == 600
    assert len(parsed) == 1
    with pytest.raises(exprlang.LimitExceeded):
        exprlang.Environment(limits=exprlang.Limits(source_bytes=100)).compile(source)
