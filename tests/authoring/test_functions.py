import json
import pickle
import subprocess
import sys

import pytest

from escalate import Engine
from escalate._json.documents import function_document
from exprlang import Environment, FunctionInfo
from exprlang._library.reference import catalogue
from tests.authoring.test_complete import vat


def names(env, syntax):
    return [each.name for each in env.functions() if each.syntax == syntax]


def test_the_built_ins_of_each_syntax_that_is_allowed():
    python, sheet = ([each.name for each in catalogue() if each.syntax == kind] for kind in ("Python", "spreadsheet"))
    assert names(Environment(), "python") == [*python, "field"]
    assert names(Environment(), "sheet") == names(Environment(syntax="sheet"), "sheet") == [*sheet, "FIELD"]
    assert names(Environment(syntax="sheet"), "python") == []


def test_the_environments_own_come_first_in_each_syntax():
    env = Environment(functions={"vat": vat}, formulas={"gross(net)": "net + vat(net)"})
    tax = "The tax on an amount."
    assert [each for each in env.functions() if each.name in ("vat", "gross")] == [
        FunctionInfo("vat", "python", "This app's functions", "vat(amount, rate=0.19, key=…)", tax),
        FunctionInfo("gross", "python", "Named formulas", "gross(net)", "net + vat(net)"),
        FunctionInfo("vat", "sheet", "This app's functions", "vat(amount, [rate])", tax),
        FunctionInfo("gross", "sheet", "Named formulas", "gross(net)", "net + vat(net)"),
    ]
    assert names(env, "sheet")[:2] == ["vat", "gross"]
    with Engine(env) as engine:
        assert engine.functions() == env.functions()


def test_what_is_shadowed_is_left_out():
    env = Environment(functions={"upper": vat, "Lower": vat, "field": vat})
    assert not {"UPPER", "LOWER", "FIELD"} & {*names(env, "sheet")}
    assert [names(env, "python").count(each) for each in ("upper", "lower", "field")] == [1, 1, 1]


def test_a_host_function_may_have_keywords():
    def rate(code):
        """The rate for a code.
        Keywords: Tax, duty
        """

    found = Environment(functions={"rate": rate}).functions()[0]
    assert (found.description, found.keywords) == ("The rate for a code.", ("tax", "duty"))


def test_every_built_in_has_keywords_and_they_stay_out_of_its_text():
    for each in catalogue():
        assert each.keywords, each.name
        assert "Keywords" not in str((each.description, each.examples)), each.name


@pytest.mark.parametrize(
    ("word", "wanted"),
    [
        ("uppercase", {"upper", "UPPER"}),
        ("currency", {"round_half_up", "DOLLAR", "TEXT"}),
        ("contains", {"find", "matches", "SEARCH"}),
        ("end of month", {"add_months", "EOMONTH"}),
        ("remove duplicates", {"unique", "UNIQUE"}),
    ],
)
def test_peoples_words_find_a_function_in_either_syntax(word, wanted):
    assert wanted <= {each.name for each in Environment().functions() if word in each.keywords}


def test_an_entry_is_plain_data():
    entry = next(each for each in Environment().functions() if each.name == "UPPER")
    assert pickle.loads(pickle.dumps(entry)) in {entry}
    document = function_document(entry)
    assert json.loads(json.dumps(document)) == document
    assert (document["usage"], document["keywords"][0]) == ("UPPER(text)", "uppercase")
    assert document["examples"] == list(map(list, entry.examples))


def test_it_is_loaded_on_first_use():
    code = "import exprlang, sys; print([name for name in sys.modules if '_authoring' in name or 'bare_names' in name])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
