"""Which error wins: that of an argument or of its conversion, from the left, and only then that of a range."""

import pytest

import exprlang
from exprlang._library.sheet import SHEET_FUNCTIONS


def code_of(source):
    try:
        exprlang.evaluate(source)
    except exprlang.FormulaError as error:
        return error.code


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("=WEEKDAY(-3, 4/0)", "#DIV/0!"),
        ('=WEEKDAY(-3, "x")', "#VALUE!"),
        ("=WEEKDAY(-3, 1)", "#NUM!"),
        ('=WEEKDAY("x", 4/0)', "#VALUE!"),
        ("=WEEKDAY(SQRT(-1), 4/0)", "#NUM!"),
        ("=WEEKDAY(SQRT({-1}), 4/0)", "#NUM!"),
        ("=SUM({1,#N/A}, 4/0)", "#N/A"),
        ('=MID("abc", 0, NA())', "#N/A"),
        ("=GCD(-1, -2, 4/0)", "#DIV/0!"),
    ],
)
def test_order(source, code):
    assert code_of(source) == code


def test_no_range_error_hides_an_arguments_error():
    tried, hidden = 0, []
    for name in SHEET_FUNCTIONS.keys() - {"CHOOSE", "IFS"}:  # These evaluate only the argument that they pick.
        for count in range(2, 7) if name[0].isalpha() else ():
            for place in range(count):

                def call(other, name=name, count=count, place=place):
                    return f"={name}({', '.join('#NULL!' if at == place else other for at in range(count))})"

                if code_of(call("1")) == "#NULL!":
                    tried += 1
                    hidden += [
                        each for other in ("-3", "0", "1E+99") if code_of(each := call(other)) not in ("#NULL!", None)
                    ]
    assert hidden == []
    assert tried > 500
