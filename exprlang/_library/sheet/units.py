"""Units. Their names and prefixes are Excel's, and case matters."""

from fractions import Fraction
from itertools import product
from typing import Annotated

from exprlang._core.errors.faults import NA, Fault
from exprlang._core.errors.quoting import quoted, shorten
from exprlang._library.sheet.coercion import to_decimal, to_text
from exprlang._library.sheet.measures import Unit, readings
from exprlang._library.sheet.parameters import StrictNumber, one, without_logicals
from exprlang._library.sheet.registry import sheet_function

UnitName = Annotated[str, one(without_logicals(to_text, "a unit"))]


def _known(name: str) -> list[Unit]:
    if found := readings(name):
        return found
    hint = f'write "{name.lower()}"' if len(name) < 20 and readings(name.lower()) else None
    raise Fault(NA, f"there is no unit {quoted(shorten(name))}", hint)


@sheet_function(steps=24)
def convert(number: StrictNumber, from_unit: UnitName, to_unit: UnitName) -> float:
    """Converts between units of mass ("g", "lbm", "ozm"), length ("m", "mi", "ft", "in"), area ("m2", "ha"), volume
    ("l", "gal", "m3"), time ("s", "hr", "day"), speed ("m/s", "mph"), temperature ("C", "F", "K"), pressure, force,
    energy, power, magnetism or information. Metric units take prefixes, as in "km2"; "bit" and "byte" also take binary
    ones, as in "Mibyte".

    > =CONVERT(10, "mi", "km")
    16.09344
    > =CONVERT(68, "F", "C")
    20

    Keywords: metric, imperial, celsius, fahrenheit, miles, kilometres, pounds, kilograms
    """
    sources, targets = _known(from_unit), _known(to_unit)
    for source, target in product(sources, targets):
        if source.quantity == target.quantity:
            # By the digits that the number shows, or 273.15 K would not be 0 °C.
            return float((Fraction(to_decimal(number)) * source.size + (source.zero - target.zero)) / target.size)
    raise Fault(NA, f'"{from_unit}" measures {sources[0].quantity}, but "{to_unit}" measures {targets[0].quantity}')
