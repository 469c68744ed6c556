"""Loans, returns and depreciation. A rate is for one period, and periods are counted from 1."""

import math
from decimal import Decimal
from typing import Annotated, Any, NamedTuple

from exprlang._core.budget import Budget
from exprlang._core.errors.faults import DIV0, NUM, Fault
from exprlang._library.sheet.coercion import finite, to_amount, to_decimal
from exprlang._library.sheet.finance import compounded, pmt
from exprlang._library.sheet.grids import grid_of
from exprlang._library.sheet.parameters import (
    Amount,
    Coercion,
    Number,
    Numbers,
    StrictAmount,
    StrictNumber,
    Whole,
    charge_parsing,
    without_logicals,
)
from exprlang._library.sheet.registry import sheet_function
from exprlang._library.sheet.rounding import round_

_MONTHS = 12
_SERIES_BELOW = 1e-4


def _rates(value: Any, budget: Budget) -> list[Any]:
    cells = grid_of(value, budget).cells
    budget.spend(2 * len(cells))
    charge_parsing(cells, budget)
    return list(map(without_logicals(to_amount, "a rate"), cells))


Rates = Annotated[list[Any], Coercion(_rates, exact=True, needs_argument=True)]


def _like(amount: Any, number: float) -> Any:
    """The number as a `Decimal` if the amount is one."""
    return to_decimal(finite(number)) if type(amount) is Decimal else number


class _Payments(NamedTuple):
    """How many payments' worth goes to each."""

    interest: float
    principal: float


def _split(rate: float, periods: float, start: float, end: float, due: float) -> _Payments:
    """The principal within a payment is the payment, discounted from the period after the loan's last."""
    first, last = math.ceil(start), math.floor(end)
    if start < 1 or first > last or last > periods:
        raise Fault(NUM, "the start and the end must lie between 1 and the number of periods, in that order")
    if due not in (0, 1):
        raise Fault(NUM, "`due` must be 0 for the end of each period, or 1 for its start")
    upfront = bool(due) and first == 1  # No interest has built up yet.
    count, force = last - first + 1 - upfront, math.log1p(rate)
    discount = math.exp((last - periods) * force)
    annuity = -math.expm1(-count * force) / rate
    # This is count - annuity, whose digits would cancel at a low rate.
    shortfall = force / rate * count * (_curvature(force) - _curvature(-count * force))
    return _Payments(discount * shortfall - count * math.expm1((last - periods) * force), discount * annuity + upfront)


def _curvature(x: float) -> float:
    """(exp(x) - 1) / x - 1"""
    return x / 2 * (1 + x / 3 + x * x / 12) if abs(x) < _SERIES_BELOW else math.expm1(x) / x - 1


def _loan_payment(budget: Budget, rate: Any, periods: Any, present: Any, due: float) -> Any:
    if min(rate, periods, present) <= 0:
        raise Fault(NUM, "the rate, the number of periods and the loan must be above 0")
    return pmt(budget, rate, periods, present, 0, bool(due))


@sheet_function(steps=14)
def cumipmt(
    budget: Budget,
    rate: StrictAmount,
    periods: StrictAmount,
    present: StrictAmount,
    start: StrictNumber,
    end: StrictNumber,
    due: StrictNumber,
) -> Amount:
    """The interest paid on a loan from period `start` to period `end`, as a negative number. A `due` of 0 puts payments
    at the end of each period, and 1 at its start.

    > =ROUND(CUMIPMT(6%/12, 360, 200000, 1, 12, 0), 2)
    -11933.19

    Keywords: cumulative, amortization, mortgage
    """
    payment = _loan_payment(budget, rate, periods, present, due)
    interest = payment * _like(payment, _split(float(rate), float(periods), start, end, due).interest)
    return interest or abs(interest)


@sheet_function(steps=14)
def cumprinc(
    budget: Budget,
    rate: StrictAmount,
    periods: StrictAmount,
    present: StrictAmount,
    start: StrictNumber,
    end: StrictNumber,
    due: StrictNumber,
) -> Amount:
    """The principal paid off a loan from period `start` to period `end`, as a negative number. See CUMIPMT.

    > =ROUND(CUMPRINC(6%/12, 360, 200000, 1, 12, 0), 2)
    -2456.02

    Keywords: cumulative, amortization, mortgage
    """
    payment = _loan_payment(budget, rate, periods, present, due)
    return payment * _like(payment, _split(float(rate), float(periods), start, end, due).principal)


@sheet_function(steps=4)
def ispmt(rate: Amount, period: Amount, periods: Amount, present: Amount) -> Amount:
    """The interest for one period of a loan whose principal is paid off in equal parts. Here the first period is 0.

    > =ISPMT(10%, 1, 4, 4000)
    -300

    Keywords: amortization, straight-line loan
    """
    if not periods:
        raise Fault(DIV0, "the number of periods cannot be 0")
    return present * rate * (period - periods) / periods + 0  # Never a negative zero.


@sheet_function(steps=4)
def fvschedule(principal: StrictAmount, rates: Rates) -> Amount:
    """The future value of a sum that grows by each of the rates in turn. A blank is a rate of 0.

    > =FVSCHEDULE(1000, {0.25, 0.5})
    1875

    Keywords: compound interest, variable rate
    """
    return math.prod((1 + rate for rate in rates), start=principal)


@sheet_function(steps=4)
def mirr(budget: Budget, amounts: Numbers, finance_rate: Number, reinvest_rate: Number) -> float:
    """The rate of return of amounts, one for each period, where money paid out is borrowed at `finance_rate` and money
    received is reinvested at `reinvest_rate`.

    > =ROUND(MIRR({-100, 60, 60}, 10%, 12%), 4)
    0.1278

    Keywords: internal rate of return, yield, cash flow, investment
    """
    budget.spend(len(amounts))
    if len(amounts) < 2 or min(amounts) >= 0:
        raise Fault(DIV0, "MIRR needs two amounts or more, and money paid out", "money paid out must be negative")
    if finance_rate == -1 and min(amounts[1:]) < 0:
        return -1.0  # The later costs are worth infinitely much at the start.
    gains = costs = 0.0
    for amount in amounts:
        gains = gains * (1 + reinvest_rate) + max(amount, 0)
    for amount in reversed(amounts):
        costs = (costs and costs / (1 + finance_rate)) - min(amount, 0)
    return math.pow(gains / finite(costs), 1 / (len(amounts) - 1)) - 1


def _log_growth(present: float, future: float) -> float:
    """log(future / present), which keeps its digits near 1 and cannot overflow."""
    if abs(future - present) < present / 2:
        return math.log1p((future - present) / present)
    return math.log(future) - math.log(present)


@sheet_function(steps=3)
def pduration(rate: Number, present: Number, future: Number) -> float:
    """The number of periods that a sum takes to grow to a future one.

    > =ROUND(PDURATION(5%, 1000, 2000), 2)
    14.21

    Keywords: doubling time, how long
    """
    if min(rate, present, future) <= 0:
        raise Fault(NUM, "the rate and both values must be above 0")
    return _log_growth(present, future) / math.log1p(rate)


@sheet_function(steps=3)
def rri(periods: Number, present: Number, future: Number) -> float:
    """The rate at which a sum grows to a future one in so many periods.

    > =ROUND(RRI(10, 1000, 2000), 4)
    0.0718

    Keywords: cagr, compound annual growth rate
    """
    if periods <= 0:
        raise Fault(NUM, "the number of periods must be above 0")
    if not future:
        return -1.0 if present else 0.0
    if not present or (present < 0) != (future < 0):
        raise Fault(NUM, "no rate leads from this present value to this future one", "give both the same sign")
    return math.expm1(_log_growth(abs(present), abs(future)) / periods)


def _require_values(cost: Any, salvage: Any) -> None:
    if cost < 0 or salvage < 0:
        raise Fault(NUM, "the cost and the salvage value cannot be negative")


def _require_period(period: Any, life: Any, beyond: int = 0) -> None:
    if life <= 0 or not 0 < period <= life + beyond:
        raise Fault(NUM, "the period must be above 0, and within the life")


def _left(budget: Budget, rate: Any, periods: Any) -> Any:
    """What is left of 1 that loses this share in each period."""
    return compounded(budget, -rate, periods) if periods > 0 else 1


@sheet_function(steps=10, omitted_is_default=True)
def db(budget: Budget, cost: Amount, salvage: Amount, life: Number, period: Number, months: Whole = _MONTHS) -> Amount:
    """The depreciation for one period at a fixed rate, rounded to three places, of the declining balance. If the first
    year has fewer than 12 `months`, the rest make one more period at the end.

    > =ROUND(DB(10000, 1000, 5, 2), 2)
    2328.39

    Keywords: declining balance, write off, asset
    """
    _require_values(cost, salvage)
    if not 1 <= months <= _MONTHS:
        raise Fault(NUM, f"the first year must have from 1 to {_MONTHS} months")
    _require_period(period, life, beyond=months < _MONTHS)
    if not cost:
        return abs(cost)
    rate = _like(cost, round_(1 - math.pow(salvage / cost, 1 / life), 3))
    first = cost * rate * months / _MONTHS
    if (whole := int(period)) <= 1:
        return first
    full_year = (cost - first) * _left(budget, rate, whole - 2) * rate
    return full_year * (_MONTHS - months) / _MONTHS if whole > life else full_year


@sheet_function(steps=6, omitted_is_default=True)
def ddb(budget: Budget, cost: Amount, salvage: Amount, life: Amount, period: Amount, factor: Amount = 2) -> Amount:
    """The depreciation for one period at `factor` times the straight-line rate, or twice it, of the declining balance.
    It stops at the salvage value.

    > =DDB(8000, 1500, 4, 3)
    500

    Keywords: declining balance, write off, asset
    """
    _require_values(cost, salvage)
    _require_period(period, life)
    if factor <= 0:
        raise Fault(NUM, "the factor must be above 0")
    rate = min(factor, life) / life
    balance = cost * _left(budget, rate, period - 1)
    return max(type(cost)(0), min(balance * rate, balance - salvage))


@sheet_function(steps=4)
def syd(cost: Amount, salvage: Amount, life: Amount, period: Amount) -> Amount:
    """The depreciation for one period by the sum of the years' digits.

    > =SYD(16000, 1000, 5, 2)
    4000

    Keywords: accelerated, write off, asset
    """
    _require_period(period, life)
    return (cost - salvage) * (life - period + 1) * 2 / life / (life + 1)
