"""Finds the rates that no formula gives. Every trial of a rate is charged."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress

from exprlang._core.budget import Budget
from exprlang._core.errors.faults import NUM, Fault

_Curve = Callable[[float], tuple[float, float]]
"""From a rate to the balance that it leaves, and the slope there."""

_MOST_ITERATIONS = 100
_TOLERANCE = 1e-10
_NEARLY_ZERO = 1e-8
_TRIAL_STEPS = 4
# How far from the guess to look for a change of sign, as logarithms of growth.
_DISTANCES = [0.01 * 1.5**power for power in range(27)]
_LEAST_GROWTH, _MOST_GROWTH = math.log(1e-12), math.log(1e150)


def annuity_rate(
    budget: Budget, *, periods: float, payment: float, present: float, future: float, due: bool, guess: float
) -> float:
    """Like Excel, it gives up when the guess leads nowhere."""

    def balance(rate: float) -> tuple[float, float]:
        budget.spend(_TRIAL_STEPS)
        gain = math.expm1(periods * math.log1p(rate))
        gain_slope = periods * (1 + gain) / (1 + rate)
        annuity = gain / rate if rate else periods
        annuity_slope = (gain_slope - annuity) / rate if abs(rate) > _NEARLY_ZERO else periods * (periods - 1) / 2
        paid = payment * (1 + rate * due)
        return (
            present * (1 + gain) + paid * annuity + future,
            present * gain_slope + paid * annuity_slope + payment * due * annuity,
        )

    return _found(_follow_slope(balance, guess))


def rate_of_return(budget: Budget, amounts: Sequence[float], times: Sequence[float], guess: float) -> float:
    def present_value(rate: float) -> tuple[float, float]:
        budget.spend(_TRIAL_STEPS + len(amounts) // 2)
        value = slope = 0.0
        for amount, time in zip(amounts, times, strict=True):
            discounted = amount * (1 + rate) ** -time
            value += discounted
            slope -= time * discounted
        return value, slope / (1 + rate)

    rate = _follow_slope(present_value, guess)
    return _found(_search_outwards(present_value, guess) if rate is None else rate)


def _found(rate: float | None) -> float:
    if rate is None:
        raise Fault(NUM, "no rate was found for these amounts", "give a guess nearer to the rate that you expect")
    return rate


def _follow_slope(curve: _Curve, rate: float) -> float | None:
    """Newton's method."""
    with suppress(OverflowError, ZeroDivisionError):
        for _ in range(_MOST_ITERATIONS):
            value, slope = curve(rate)
            step = value / slope if value else 0
            rate -= step
            if not (-1 < rate < math.inf and math.isfinite(slope)):
                break
            if abs(step) < _TOLERANCE * (1 + rate):
                return rate
    return None


def _search_outwards(curve: _Curve, guess: float) -> float | None:
    """Bisect the nearest change of sign on either side of the guess."""

    def sign(growth: float) -> float:
        with suppress(OverflowError, ZeroDivisionError):
            if math.isfinite(value := curve(math.expm1(growth))[0]) and value:
                return math.copysign(1, value)
        return 0

    start = math.log1p(guess)
    start_sign = sign(start)
    for distance in _DISTANCES:
        for far in (min(start + distance, _MOST_GROWTH), max(start - distance, _LEAST_GROWTH)):
            if sign(far) * start_sign < 0:
                near = start
                while abs(far - near) > _TOLERANCE / 100:
                    middle = (near + far) / 2
                    near, far = (middle, far) if sign(middle) == start_sign else (near, middle)
                return math.expm1(far)
    return None
