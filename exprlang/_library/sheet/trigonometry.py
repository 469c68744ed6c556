"""Trigonometry. Angles are in radians."""

import math
from typing import Annotated, Any

from exprlang._core.errors.faults import DIV0, NUM, Fault
from exprlang._library.sheet.coercion import to_number
from exprlang._library.sheet.parameters import Number, one
from exprlang._library.sheet.registry import sheet_function

_LARGEST_ANGLE = 2**27  # Excel gives #NUM! from here on.


def _angle(cell: Any) -> float:
    if abs(angle := to_number(cell)) >= _LARGEST_ANGLE:
        raise Fault(NUM, f"an angle must be smaller than {_LARGEST_ANGLE:,} radians")
    return angle


def _ratio(cell: Any) -> float:
    if abs(ratio := to_number(cell)) > 1:
        raise Fault(NUM, "a sine or a cosine must lie between -1 and 1")
    return ratio


Angle = Annotated[float, one(_angle)]
Ratio = Annotated[float, one(_ratio)]


@sheet_function()
def pi() -> float:
    """The constant π.

    > =PI()
    3.141592653589793

    Keywords: circle, 3.14
    """
    return math.pi


@sheet_function()
def sin(angle: Angle) -> float:
    """The sine.

    > =SIN(PI()/2)
    1

    Keywords: trigonometry
    """
    return math.sin(angle)


@sheet_function()
def cos(angle: Angle) -> float:
    """The cosine.

    > =COS(PI())
    -1

    Keywords: trigonometry
    """
    return math.cos(angle)


@sheet_function()
def tan(angle: Angle) -> float:
    """The tangent.

    > =ROUND(TAN(PI()/4), 9)
    1

    Keywords: trigonometry
    """
    return math.tan(angle)


@sheet_function()
def asin(sine: Ratio) -> float:
    """The angle with this sine, from -π/2 to π/2.

    > =DEGREES(ASIN(1))
    90

    Keywords: arcsine, inverse sine
    """
    return math.asin(sine)


@sheet_function()
def acos(cosine: Ratio) -> float:
    """The angle with this cosine, from 0 to π.

    > =DEGREES(ACOS(-1))
    180

    Keywords: arccosine, inverse cosine
    """
    return math.acos(cosine)


@sheet_function()
def atan(tangent: Number) -> float:
    """The angle with this tangent, from -π/2 to π/2.

    > =DEGREES(ATAN(1))
    45

    Keywords: arctangent, inverse tangent
    """
    return math.atan(tangent)


@sheet_function()
def atan2(x: Number, y: Number) -> float:
    """The angle from the x-axis to the point, from -π to π. Unlike in Python, `x` comes first.

    > =DEGREES(ATAN2(-1, 1))
    135

    Keywords: arctangent, bearing, direction
    """
    if not x and not y:
        raise Fault(DIV0, "the point (0, 0) has no angle")
    return math.atan2(y or 0.0, x)  # A negative zero would give -π.


@sheet_function()
def radians(angle: Number) -> float:
    """Turns degrees into radians.

    > =RADIANS(180)
    3.141592653589793

    Keywords: convert angle
    """
    return math.radians(angle)


@sheet_function()
def degrees(angle: Number) -> float:
    """Turns radians into degrees.

    > =DEGREES(PI())
    180

    Keywords: convert angle
    """
    return math.degrees(angle)


@sheet_function()
def sinh(number: Number) -> float:
    """The hyperbolic sine.

    > =ROUND(SINH(1), 4)
    1.1752

    Keywords: hyperbola
    """
    return math.sinh(number)


@sheet_function()
def cosh(number: Number) -> float:
    """The hyperbolic cosine.

    > =ROUND(COSH(1), 4)
    1.5431

    Keywords: hyperbola
    """
    return math.cosh(number)


@sheet_function()
def tanh(number: Number) -> float:
    """The hyperbolic tangent.

    > =ROUND(TANH(1), 4)
    0.7616

    Keywords: hyperbola
    """
    return math.tanh(number)


@sheet_function()
def asinh(number: Number) -> float:
    """The inverse hyperbolic sine.

    > =ROUND(ASINH(1), 4)
    0.8814

    Keywords: hyperbola
    """
    return math.asinh(number)


@sheet_function()
def acosh(number: Number) -> float:
    """The inverse hyperbolic cosine, of a number from 1 up.

    > =ROUND(ACOSH(2), 4)
    1.317

    Keywords: hyperbola
    """
    if number < 1:
        raise Fault(NUM, "a hyperbolic cosine must be at least 1")
    return math.acosh(number)


@sheet_function()
def atanh(number: Number) -> float:
    """The inverse hyperbolic tangent, of a number above -1 and below 1.

    > =ROUND(ATANH(0.5), 4)
    0.5493

    Keywords: hyperbola
    """
    if abs(number) >= 1:
        raise Fault(NUM, "a hyperbolic tangent must be above -1 and below 1")
    return math.atanh(number)
