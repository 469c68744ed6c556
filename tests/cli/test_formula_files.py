import pytest

from tests.cli.command import in_process

RULE = "[[rules]]\nname = 'r'\nwhen = 'True'\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_options_add_to_a_file(table, toml, encoding):
    content = "version = 1\ndecimal = true\nwhere = 'a > 1'\n[fields]\nb = 'a * k'\n\"é c\" = '0'\n[derive]\nk = '0.1'"
    options = ["--formulas", toml(content.encode(encoding)), "--where", "a < 4", "--field", "é c", "b * 2"]
    assert in_process("run", table("a\n1\n3\n4\n"), *options).stdout == "a,b,é c\n3,0.3,0.6\n"


@pytest.mark.parametrize(
    ("content", "code", "said"),
    [
        ("\n[feilds]\nb = '1'", 2, ["line 2: unknown key `feilds`", "did you mean `fields`"]),
        ("version = 2\nnew = 1", 2, ["line 1", "version 2", "upgrade"]),
        ("version = '1'", 2, ["whole number"]),
        ("decimal = 'yes'", 2, ["true or false"]),
        ("by = [1]", 2, ["list of names"]),
        ("by = ['price']", 2, ["key `by`", "exprlang report"]),
        ("fields = 'a'", 2, ["table of names"]),
        ("[fields]\r\nb = 0.19\r\n", 2, ["line 2", "`fields.b`", "in quotes"]),
        ("[fields]\nb = price * 2", 2, ["not valid TOML", "line 2"]),
        ("[fields]\nb = '1'\nwhere = 'b > 1'", 2, ["line 3", "move it to the top"]),
        ("[fields]\n'' = '1'", 2, ["cannot be empty"]),
        (b"\n# \xe9", 2, ["line 2", "UTF-8"]),
        (RULE, 2, ["exprlang rules"]),
        ("[fields]\nb = '''\nc = 1\nc'''\nc = '''\nprise'''\n", 1, ["line 5, key `fields.c`", "did you mean `price`"]),
        ("[fields]\nb = 'c'\nc = 'b'", 1, ["line 2, key `fields.b`", "b → c → b"]),
        ("[totals]\nt = 'price + price'", 1, ["line 2, key `totals.t`"]),
        ("# orders\nwhere = 'prise > 1'", 1, ["line 2, key `where`"]),
    ],
)
def test_a_mistake_in_a_formulas_file_is_placed(table, toml, content, code, said):
    done = in_process("run", table("price\n1\n"), "--formulas", toml(content))
    assert (done.returncode, done.stdout) == (code, "")
    assert all(part in done.stderr for part in ["formulas.toml", *said])


@pytest.mark.parametrize(
    ("content", "code", "said"),
    [
        ("", 2, ["has no rules"]),
        ("[rules]\nname = 'r'", 2, ["[[rules]]"]),
        (RULE + "[[rules]]\nname = 's'\nwen = 'True'", 2, ["line 6", "did you mean `when`"]),
        (RULE + "[[rules]]\nwhen = 'True'", 2, ["line 4", "needs a name"]),
        ("[[rules]]\nname = 'r'", 2, ["line 1", "needs a condition"]),
        (RULE + RULE, 2, ["line 5", "two rules"]),
        (RULE + "then = 'a'", 2, ["line 4", "then = {"]),
        (RULE + "[rules.then]\nx = 'prise'", 1, ["line 5, key `rules.then.x` of rule `r`", "did you mean `price`"]),
    ],
)
def test_a_mistake_in_a_rules_file_is_placed(table, toml, content, code, said):
    done = in_process("rules", toml(content), table("price\n1\n"))
    assert (done.returncode, done.stdout) == (code, "")
    assert all(part in done.stderr for part in ["formulas.toml", *said])


def test_a_table_in_the_place_of_the_rules_is_noticed(table, toml):
    done = in_process("rules", table("price\n1\n"), toml(RULE))
    assert (done.returncode, "the table of data comes after the rules" in done.stderr) == (2, True)
