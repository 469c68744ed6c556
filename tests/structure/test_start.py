"""A program loads, builds and parses no more than it uses."""

import subprocess
import sys

import pytest

import exprlang
from exprlang._syntax import tokens
from tests.structure.grammars import FOLDERS, build_parser

HOT = "f = exprlang.{}.compile({!r}); [f.evaluate(dict(a=1.5, b=n)) for n in range(99)]; "
HOT += "assert 'miss' in f.evaluate.__code__.co_names or 'type' in f.evaluate.__code__.co_names"


def loaded_by(program):
    script = f"import sys, exprlang; {program}; print(*sys.modules)"
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()


def automaton(parser):
    """Its states in the order in which they are reached, as lark numbers them by chance."""
    table = parser.parser.parser._parse_table
    order, rows = [table.start_states["start"]], []
    for state in order:
        actions = sorted(table.states[state].items())
        order += dict.fromkeys(to for _, (_, to) in actions if type(to) is int and to not in order)
        rows.append([(word, order.index(to) if type(to) is int else to) for word, (_, to) in actions])
    shaping = {rule: (rule.alias, rule.options.expand1, rule.options.keep_all_tokens) for rule in parser.rules}
    return rows, shaping, sorted((each.name, each.pattern.value) for each in parser.terminals)


@pytest.mark.parametrize("folder", FOLDERS)
def test_the_stored_tables_are_those_of_the_grammar(folder):
    assert len(FOLDERS) == 3
    assert automaton(tokens.Parser(folder)._lark) == automaton(build_parser(folder)), "run `make grammars`"


def test_a_changed_grammar_is_noticed():
    changed = build_parser("_syntax/sheet", lambda grammar: grammar.replace('"&"', '"&" "&"'))
    assert automaton(changed) != automaton(tokens.Parser("_syntax/sheet")._lark)


def test_no_tables_are_built_and_nothing_is_unpickled():
    broken = "import lark.lark, pickle; lark.lark.load_grammar = pickle.load = pickle.loads = None"
    assert "exprlang._triage" in loaded_by(f"{broken}; [exprlang.Environment().check(x) for x in ('1', '=1', 'a.b()')]")


def test_a_first_evaluation_loads_no_checker_sets_or_authoring():
    unused = ("_analysis.types", "_analysis.lints", "_sets", "_authoring", "_triage", "_library.sheet")
    loaded = loaded_by("exprlang.evaluate('a * 2', {'a': 1})")
    assert [name for name in loaded if name.removeprefix("exprlang.").startswith(unused)] == []


@pytest.mark.parametrize("env", ["Environment()", "Environment(decimal=True, fields=dict(a=float, b=int))"])
def test_a_hot_formula_in_python_syntax_loads_no_spreadsheet_module(env):
    loaded = loaded_by(HOT.format(env, "round(a * b / 3, 2)"))
    assert "exprlang._backends.codegen.emitter" in loaded
    assert [name for name in loaded if "sheet" in name] == []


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
