"""Mathematics. A name that Python's `math` module has means the same here."""

import math
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation, localcontext

from exprlang._core.budget import Budget
from exprlang._core.errors.exceptions import BadValue
from exprlang._core.errors.quoting import quoted, shorten
from exprlang._core.values import DECIMALS
from exprlang._library.python import results
from exprlang._library.python.arithmetic import BINARY
from exprlang._library.python.parameters import Number, Numbers
from exprlang._library.python.registry import builtin

_MOST_PLACES = 100_000


@builtin(inline=math.sqrt)
def sqrt(number: Number) -> float:
    """The square root.

    > sqrt(6.25)
    2.5

    Keywords: radical
    """
    if number < 0:
        raise BadValue("a negative number has no square root")
    return math.sqrt(number)


@builtin(inline=math.floor)
def floor(number: Number) -> int:
    """The largest whole number that is not above `number`.

    > floor(-2.5)
    -3

    Keywords: round down
    """
    return math.floor(number)


@builtin(inline=math.ceil)
def ceil(number: Number) -> int:
    """The smallest whole number that is not below `number`.

    > ceil(2.1)
    3

    Keywords: ceiling, round up
    """
    return math.ceil(number)


@builtin(inline=math.trunc)
def trunc(number: Number) -> int:
    """The number without its fraction.

    > trunc(-2.9)
    -2

    Keywords: truncate, integer part, drop decimals
    """
    return math.trunc(number)


def _to_decimal_and_back(budget: Budget, number: Number, _: object) -> None:
    budget.weigh_number(number)


@builtin(steps=4, cost=_to_decimal_and_back)
def round_half_up(number: Number, ndigits: int | None = None) -> Number:
    """Rounding as taught at school and done on invoices: by the digits as written, with a tie going away from zero.

    > round_half_up(2.675, 2)
    2.68
    > round_half_up(2.5)
    3

    Keywords: currency, money, cents, commercial rounding, decimal places
    """
    exact = Decimal(repr(number)) if isinstance(number, float) else Decimal(number)
    places = max(-_MOST_PLACES, ndigits or 0)
    exponent = exact.as_tuple().exponent
    if isinstance(exponent, int) and (places < -exponent or (isinstance(number, Decimal) and ndigits is not None)):
        with localcontext(DECIMALS, prec=DECIMALS.prec if isinstance(number, Decimal) else _MOST_PLACES):
            exact = exact.quantize(Decimal((0, (1,), -places)), ROUND_HALF_UP)
    if ndigits is None or isinstance(number, int):
        return int(exact) if exact else 0
    return float(exact) if isinstance(number, float) else exact


@builtin(steps=6)
def clamp(number: Number, low: Number, high: Number) -> Number:
    """The number, or the nearer bound if it lies outside them.

    > clamp(120, 0, 100)
    100

    Keywords: limit, cap, between, clip, restrict
    """
    if low > high:
        raise BadValue("the low bound of `clamp` is above the high one")
    return low if number < low else high if number > high else number


@builtin()
def sign(number: Number) -> int:
    """-1, 0 or 1.

    > sign(-0.2)
    -1

    Keywords: positive or negative, signum
    """
    return (number > 0) - (number < 0)


@builtin(steps=3)
def decimal(budget: Budget, value: Number | str) -> Decimal:
    """An exact decimal number. A float gives the digits that it shows.

    > decimal(0.1) + decimal("0.2")
    Decimal("0.3")

    Keywords: money, currency, precise, convert
    """
    budget.spend(len(value) >> 5 if isinstance(value, str) else 0)
    try:
        exact = Decimal(repr(value) if isinstance(value, float) else value, DECIMALS)
    except InvalidOperation:
        raise BadValue(f"{quoted(shorten(str(value)))} is not a number") from None
    budget.weigh_number(exact)
    budget.allocate(exact.__sizeof__())
    return exact


@builtin(inline=math.exp)
def exp(number: Number) -> float:
    """e to the power of `number`.

    > exp(0)
    1.0

    Keywords: exponential, euler
    """
    return math.exp(number)


def _positive(number: Number) -> Number:
    if number <= 0:
        raise BadValue("only a number above zero has a logarithm")
    return number


@builtin()
def log(number: Number, base: Number | None = None) -> float:
    """The natural logarithm, or the one to `base`.

    > log(8, 2)
    3.0

    Keywords: ln
    """
    return math.log(_positive(number)) if base is None else math.log(_positive(number), _positive(base))


@builtin(inline=math.log10)
def log10(number: Number) -> float:
    """The logarithm to base 10.

    > log10(1000)
    3.0

    Keywords: common logarithm, order of magnitude
    """
    return math.log10(_positive(number))


@builtin(inline=math.log2)
def log2(number: Number) -> float:
    """The logarithm to base 2.

    > log2(1024)
    10.0

    Keywords: binary logarithm, bits
    """
    return math.log2(_positive(number))


@builtin()
def pi() -> float:
    """The ratio of a circle's circumference to its diameter.

    > round(pi(), 4)
    3.1416

    Keywords: circle, 3.14
    """
    return math.pi


@builtin(inline=math.sin)
def sin(angle: Number) -> float:
    """The sine of an angle in radians.

    > sin(pi() / 2)
    1.0

    Keywords: trigonometry
    """
    return math.sin(angle)


@builtin(inline=math.cos)
def cos(angle: Number) -> float:
    """The cosine of an angle in radians.

    > cos(0)
    1.0

    Keywords: trigonometry
    """
    return math.cos(angle)


@builtin(inline=math.tan)
def tan(angle: Number) -> float:
    """The tangent of an angle in radians.

    > tan(0)
    0.0

    Keywords: trigonometry
    """
    return math.tan(angle)


@builtin(inline=math.asin)
def asin(number: Number) -> float:
    """The angle, in radians, that has this sine.

    > degrees(asin(1))
    90.0

    Keywords: arcsine, inverse sine
    """
    return math.asin(number)


@builtin(inline=math.acos)
def acos(number: Number) -> float:
    """The angle, in radians, that has this cosine.

    > acos(1)
    0.0

    Keywords: arccosine, inverse cosine
    """
    return math.acos(number)


@builtin(inline=math.atan)
def atan(number: Number) -> float:
    """The angle, in radians, that has this tangent.

    > degrees(atan(1))
    45.0

    Keywords: arctangent, inverse tangent
    """
    return math.atan(number)


@builtin(inline=math.atan2)
def atan2(y: Number, x: Number) -> float:
    """The angle, in radians, from the x axis to the point (x, y).

    > degrees(atan2(1, -1))
    135.0

    Keywords: arctangent, bearing, direction
    """
    return math.atan2(y, x)


@builtin(inline=math.hypot)
def hypot(*coordinates: Number) -> float:
    """The distance from the origin to a point.

    > hypot(3, 4)
    5.0

    Keywords: hypotenuse, euclidean, pythagoras
    """
    return math.hypot(*coordinates)


@builtin(inline=math.degrees)
def degrees(angle: Number) -> float:
    """Radians as degrees.

    > degrees(pi())
    180.0

    Keywords: convert angle
    """
    return math.degrees(angle)


@builtin(inline=math.radians)
def radians(angle: Number) -> float:
    """Degrees as radians.

    > radians(180) == pi()
    True

    Keywords: convert angle
    """
    return math.radians(angle)


@builtin(inline=math.isnan)
def isnan(number: Number) -> bool:
    """Whether the number is NaN, "not a number".

    > isnan(float("nan"))
    True

    Keywords: missing number, invalid
    """
    return math.isnan(number)


@builtin(inline=math.isfinite)
def isfinite(number: Number) -> bool:
    """Whether the number is neither infinite nor NaN.

    > isfinite(1e308 * 10)
    False

    Keywords: infinity, valid number
    """
    return math.isfinite(number)


@builtin(inline=math.isclose)
def isclose(a: Number, b: Number, *, rel_tol: Number = 1e-09, abs_tol: Number = 0.0) -> bool:
    """Whether two numbers are equal but for a float's rounding.

    > isclose(0.1 + 0.2, 0.3)
    True

    Keywords: approximately, almost equal, tolerance
    """
    return math.isclose(a, b, rel_tol=rel_tol, abs_tol=abs_tol)


@builtin(inline=math.gcd)
def gcd(*numbers: int) -> int:
    """The greatest common divisor.

    > gcd(12, 18)
    6

    Keywords: highest common factor
    """
    return math.gcd(*numbers)


@builtin()
def lcm(budget: Budget, *numbers: int) -> int:
    """The least common multiple.

    > lcm(4, 6)
    12

    Keywords: lowest common denominator
    """
    multiple = 1
    for number in numbers:
        multiple = math.lcm(multiple, number)
        budget.weigh_operand(multiple)
    return multiple


@builtin()
def factorial(budget: Budget, number: int) -> int:
    """The product of the whole numbers from 1 to `number`.

    > factorial(5)
    120

    Keywords: permutations, orderings
    """
    budget.allow_bits(number - 2)
    budget.weigh_bits(int(math.lgamma(max(number, 0) + 1) / math.log(2)))
    return math.factorial(number)


@builtin()
def comb(budget: Budget, n: int, k: int) -> int:
    """In how many ways `k` things can be chosen from `n`.

    > comb(5, 2)
    10

    Keywords: combinations, choose, binomial coefficient
    """
    if (fewer := min(k, n - k)) > 0:
        # The result is at least (n / k) ** k.
        budget.allow_bits(fewer * ((n // fewer).bit_length() - 1))
        budget.spend(fewer * (4 + n.bit_length()) >> 5)
    ways = math.comb(n, k)
    budget.weigh_operand(ways)
    return ways


@builtin(gives=results.a_total)
def prod(budget: Budget, items: Numbers, *, start: Number = 1) -> Number:
    """The items multiplied together.

    > prod([2, 3, 4])
    24

    Keywords: product, multiply, times
    """
    product: Number = start
    for item in items:
        budget.spend(1)
        product = BINARY["*"].body(budget, product, item)
    return product
