"""A field whose name needs quotes or braces, written without them."""

import pytest

from exprlang import Environment, FieldSet, InvalidFormula

NAMES = ["Body Mass (g)", "Body Mass", "Mass (g)", "Unit-Price", "Price ($)", "Share %", "2024 Sales", "Date (UTC)"]
NAMES += ["Culmen Length (mm)", "Sales/Unit", "Paid?"]
ENV = Environment(fields=["x", *NAMES])


@pytest.mark.parametrize("sign", ["", "="])
@pytest.mark.parametrize("around", ["{} * 2", "x * {}", "x + abs({})"])
@pytest.mark.parametrize("name", NAMES)
def test_the_hint_mends_it(sign, around, name):
    source = sign + around.format(name.lower())
    (found,) = (each for each in ENV.check(source).diagnostics if each.severity == "error")
    mended = source[: found.span.start] + found.hint.split("`")[1] + source[found.span.end :]
    assert ENV.compile(mended).fields - {"x"} == {name}
    with pytest.raises(InvalidFormula) as raised:
        ENV.compile(source)
    assert str(raised.value) == str(found)


@pytest.mark.parametrize("source", ["Culmen Length / 2", "x + Culmen Lenght (mm)"])
def test_words_that_are_nearly_a_name(source):
    assert ENV.check(source).diagnostics[0].hint == 'did you mean `field("Culmen Length (mm)")`?'
    assert ENV.check(f"={source}").diagnostics[0].hint == "did you mean `{Culmen Length (mm)}`?"


@pytest.mark.parametrize("source", ['field("Body Mass") +', "={Body Mass} x", "={Body Mass", "NetUnit-Price", "y z"])
def test_other_mistakes_keep_their_words(source):
    assert not any("is a field" in each.message for each in ENV.check(source).diagnostics)
    assert not ENV.check(source).ok


def test_a_field_of_the_same_set():
    with pytest.raises(InvalidFormula, match=r"write `\{Mass \(kg\)\}`"):
        FieldSet({"Mass (kg)": "x / 1000", "heavy": "=Mass (kg) > 4"}, evaluator=ENV)
