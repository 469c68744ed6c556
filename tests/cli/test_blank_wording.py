"""An error calls a blank a blank, in either tier."""

import pytest

from tests.cli.command import in_process


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("n * gap", "cannot use `*` on a whole number and a blank"),
        ("upper(gap)", "but got a blank"),
        ("gap.title()", "a blank has no attribute 'title'"),
        ("x = n\nx * gap", "'int' and a blank"),
        ("x = gap\nx[0]", "a blank is not subscriptable"),
        ("'a'.title().count(gap)", "must be str, not a blank"),
        ("x = gap\nf'{x:.2f}'", "a blank"),
    ],
)
def test_no_error_speaks_of_nonetype(formula, message):
    done = in_process("run", "-", "--sandbox", "process", "--field", "out", formula, stdin="n,gap\n1,\n")
    assert message in done.stderr
    assert "NoneType" not in done.stderr
