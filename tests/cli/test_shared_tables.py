"""`[constants]`, `[lookups]` and `[formulas]`, in both kinds of file."""

import json

import pytest

from tests.cli.command import in_process

SHARED = """
[constants]
VAT = 0.190
since = 2026-01-01
bonus = { trade = 1.0 }

[lookups]
C = "data/c.csv"
D = { file = "data/c.csv", text = ["rate"], skip_footer = 0 }

[formulas]
"segment(key)" = '=XLOOKUP(key, {C.id}, {C.segment})'
"gross(net)" = 'net * (1 + VAT)'
"""
FIELDS = """
[fields]
kind = 'segment(cust).title()'
due = '=gross(amount) + GET(bonus, segment(cust), 0)'
label = 'D[0]["rate"] + str(year(since))'
"""
RULE = "[[rules]]\nname = 'large'\nwhen = 'gross(amount) > 20'\n"


@pytest.fixture
def orders(table, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/c.csv").write_text("id,segment,rate\n007,state,0.10\n1,retail,0.2\n2,trade,0.3\n")
    return table("cust,amount\n1,10\n2,20\n")


def test_a_formulas_file_and_a_rules_file(orders, toml):
    options = ["--decimal", "--sandbox", "process"]
    done = in_process("run", orders, "--formulas", toml(SHARED + FIELDS), *options)
    lines = ["1,10,Retail,11.900,0.102026", "2,20,Trade,24.800,0.102026"]
    assert done.stdout.splitlines()[1:] == lines, done.stderr
    done = in_process("rules", file := toml(SHARED + FIELDS + RULE), orders, *options)
    assert done.stdout.splitlines()[1:] == [f"{lines[0]},", f"{lines[1]},large"], done.stderr
    assert in_process("check", file, "--table", orders).stdout.endswith("no mistakes in 6 formulas\n")


def test_keys_match_in_a_named_formula_that_only_the_sandbox_calls(orders, toml):
    options = ["--field", "x", "segment(cust).title()", "--sandbox", "process"]
    assert in_process("run", orders, "--formulas", toml(SHARED), *options).stdout.splitlines()[1] == "1,10,Retail"


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("[formulas]\nf(x) = 'x'", "heading in quotes"),
        ("[constants]\na =\u00a01", "no-break space"),
        ("[constants]\ra = 1\r", "CR alone"),
        ("```toml\n[constants]\n```", "remove the ```"),
    ],
)
def test_invalid_toml_gets_the_remedy_for_its_cause(toml, text, remedy):
    assert remedy in in_process("check", toml(text)).stderr


def test_an_option_replaces_the_files_constant(orders, toml):
    done = in_process("run", orders, "--formulas", toml(SHARED), "--constant", "VAT=1", "--field", "x", "gross(amount)")
    assert done.stdout == "cust,amount,x\n1,10,20\n2,20,40\n"


def test_the_new_names_are_still_free_for_fields(orders, toml):
    file = toml("version = 1\n[fields]\nconstants = '1'\nlookups = 'constants + 1'\nformulas = 'lookups + 1'")
    assert in_process("run", orders, "--formulas", file).stdout.splitlines()[1] == "1,10,1,2,3"


def test_the_output_cannot_be_a_files_lookup(orders, toml, tmp_path):
    done = in_process("run", orders, "--formulas", toml(SHARED), "-o", tmp_path / "data/c.csv")
    assert done.returncode == 2
    assert (tmp_path / "data/c.csv").read_text().startswith("id,segment")


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("constants = 1", 1, "`constants` must be a table"),
        ("[[lookups]]\nC = 'c.csv'", 1, "`lookups` must be a table"),
        ("[constants]\na = 1\ndecimal = true", 3, "stands under [constants]"),
        ('[constants]\n"tax rate" = 1', 2, "not a plain name"),
        ("[constants]\namount = 1", 2, "a column is already named `amount`"),
        ("[constants]\na = 1\n[fields]\na = '2'", 2, "a field is already named `a`"),
        ("[constants]\na = 0x" + "f" * 2000, 2, "passes a limit"),
        ("[constants]\nC = 1\n[lookups]\nC = 'data/c.csv'", 4, "a constant is already named `C`"),
        ("[lookups]\nC = 1", 2, "needs a file's name"),
        ("[lookups]\nC = { path = 'data/c.csv' }", 2, "needs a file's name"),
        ("[lookups]\nC = 'absent.csv'", 2, "cannot read"),
        ("[lookups]\nC = { file = 'data/c.csv', shet = 1 }", 2, "did you mean `sheet`?"),
        ("[lookups]\nC = { file = 'data/c.csv', text = 1 }", 2, "needs the names of columns"),
        ("[formulas]\ndouble = 'x * 2'", 2, "needs a name and its parameters"),
        ("[formulas]\n'f(x)' = 2", 2, "must be a formula"),
        ("[formulas]\n'f(x)' = 'x'\n'f(y)' = 'y'", 3, "two formulas are named `f`"),
    ],
)
def test_a_badly_laid_out_table_is_refused_with_its_line(orders, toml, text, line, message):
    file = toml(text)
    for done in (in_process("run", orders, "--formulas", file), in_process("check", file, "--table", orders)):
        assert done.returncode == 2
        assert f"formulas.toml, line {line}: " in done.stderr
        assert message in done.stderr


def test_check_finds_every_mistake_in_named_formulas_and_no_other(orders, toml):
    file = toml(
        "[lookups]\nC = 'data/c.csv'\n[formulas]\n"
        "'a(x)' = 'x +'\n'b(x)' = 'x * amount'\n'c(x)' = 'c(x)'\n'd(x)' = '=XLOOKUP(x,{C.id},{C.sgment})'\n"
        "[fields]\nfine = 'a(1) + b(2) + len(c(3))'\nwrong = '1 + d(cust)'\n"
    )
    found = json.loads(in_process("check", file, "--table", orders, "--json").stdout)["diagnostics"]
    assert [(each["line"], each["column"], each["code"]) for each in found if each["severity"] == "error"] == [
        (4, 13, "syntax"),
        (5, 15, "unknown-field"),
        (6, 11, "cycle"),
        (10, 14, "unknown-key"),
    ]
    done = in_process("run", orders, "--formulas", file)
    assert (done.returncode, done.stdout) == (1, "")
    assert "line 4, key `formulas.a(x)`" in done.stderr
