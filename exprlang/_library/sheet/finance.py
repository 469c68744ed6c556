"""Finance. Money paid out is negative, a rate is for one period, and a `due` of 1 puts payments at its start."""

import math
from decimal import Decimal
from typing import Annotated, Any

from exprlang._core.budget import Budget
from exprlang._core.errors.faults import DIV0, NUM, VALUE, Fault
from exprlang._library.sheet.coercion import NUMERIC, to_amount, to_decimal, to_number, unusable
from exprlang._library.sheet.date_arguments import whole_day
from exprlang._library.sheet.grids import grid_of
from exprlang._library.sheet.parameters import (
    Amount,
    Amounts,
    Coercion,
    Number,
    Numbers,
    StrictAmount,
    StrictNumber,
    StrictWhole,
    one,
)
from exprlang._library.sheet.rates import annuity_rate, rate_of_return
from exprlang._library.sheet.registry import sheet_function

_DAYS_A_YEAR = 365
_DECIMAL_POWER_STEPS = 150


def _only_numbers(value: Any, budget: Budget) -> list[Any]:
    cells = grid_of(value, budget).cells
    budget.spend(2 * len(cells))
    for cell in cells:
        if type(cell) not in NUMERIC:
            raise (
                cell if type(cell) is Fault else Fault(NUM, "every amount and date must be filled in, and not as text")
            )
    return list(map(to_amount, cells))


def _numbers_or_blanks(value: Any, budget: Budget) -> list[float]:
    cells = grid_of(value, budget).cells
    budget.spend(sum(12 if type(cell) is str else 2 for cell in cells))
    if bool in map(type, cells):
        raise unusable(True, "an amount or a date")
    return list(map(to_number, cells))


Due = Annotated[bool, one(lambda cell: to_number(cell) != 0)]
OnlyNumbers = Annotated[list[Any], Coercion(_only_numbers, exact=True)]
NumbersOrBlanks = Annotated[list[float], Coercion(_numbers_or_blanks)]


def compounded(budget: Budget, rate: Any, periods: Any) -> Any:
    """What 1 grows to."""
    if rate == -1 and periods <= 0:
        raise Fault(DIV0 if periods else NUM, "a rate of -100% leaves nothing to discount")
    if type(rate) is not Decimal:
        return math.pow(1 + rate, periods)
    budget.spend(_DECIMAL_POWER_STEPS)
    return (1 + rate) ** periods


def _future_value(budget: Budget, rate: Any, periods: Any, payment: Any, present: Any, due: bool) -> Any:
    if not rate:
        return -(present + payment * periods)
    growth = compounded(budget, rate, periods)
    return -(present * growth + payment * (1 + rate * due) * (growth - 1) / rate)


@sheet_function(steps=4)
def fv(budget: Budget, rate: Amount, periods: Amount, payment: Amount, present: Amount = 0, due: Due = False) -> Amount:
    """The future value of a present sum and of equal payments.

    > =ROUND(FV(6%/12, 120, -100), 2)
    16387.93

    Keywords: savings, compound interest, annuity
    """
    return _future_value(budget, rate, periods, payment, present, due)


@sheet_function(steps=4)
def pv(budget: Budget, rate: Amount, periods: Amount, payment: Amount, future: Amount = 0, due: Due = False) -> Amount:
    """The present value of equal payments and of a future sum.

    > =ROUND(PV(6%/12, 120, -100), 2)
    9007.35

    Keywords: discount, annuity, loan amount
    """
    if not (growth := compounded(budget, rate, periods)):
        raise Fault(DIV0, "this rate leaves nothing to discount")
    return (_future_value(budget, rate, periods, payment, 0, due) - future) / growth


@sheet_function(steps=4)
def pmt(budget: Budget, rate: Amount, periods: Amount, present: Amount, future: Amount = 0, due: Due = False) -> Amount:
    """The equal payment that pays off a loan, or saves up a future sum.

    > =ROUND(PMT(6%/12, 360, 200000), 2)
    -1199.1

    Keywords: mortgage, instalment, monthly repayment, annuity
    """
    _require_rate(rate)
    if not periods:
        raise Fault(NUM, "the number of periods cannot be 0")
    if 1 + rate == 1:
        return -(present + future) / periods
    if rate * periods > 0:  # Seen from the end, so that a long loan cannot overflow.
        return -pmt(budget, rate, -periods, future, present, due)
    if type(rate) is Decimal:
        gain = (growth := compounded(budget, rate, periods)) - 1
    else:
        exponent = periods * math.log1p(rate)
        growth, gain = math.exp(exponent), math.expm1(exponent)
    return -(present * growth + future) * rate / ((1 + rate * due) * gain)


def _require_rate(rate: Any) -> None:
    if rate <= -1:
        raise Fault(NUM, "the rate must be above -100%")


@sheet_function(steps=8)
def ipmt(
    budget: Budget, rate: Amount, period: Amount, periods: Amount, present: Amount, future: Amount = 0, due: Due = False
) -> Amount:
    """The interest within the payment of one period, counted from 1.

    > =ROUND(IPMT(6%/12, 2, 360, 200000), 2)
    -999

    Keywords: amortization, mortgage, loan
    """
    if not 1 <= period < periods + 1:
        raise Fault(NUM, "the period must lie between 1 and the number of periods")
    payment = pmt(budget, rate, periods, present, future, due)
    if due and period == 1:
        return type(payment)(0)
    if rate * (period - 1) > 1:  # Counting from the start would subtract two huge sums.
        balance = _future_value(budget, rate, period - 1 - periods, payment, -future, due)
    else:
        balance = _future_value(budget, rate, period - 1, payment, present, due)
    return balance * rate / (1 + rate * due)


@sheet_function(steps=10)
def ppmt(
    budget: Budget, rate: Amount, period: Amount, periods: Amount, present: Amount, future: Amount = 0, due: Due = False
) -> Amount:
    """The principal within the payment of one period, counted from 1.

    > =ROUND(PPMT(6%/12, 1, 360, 200000), 2)
    -199.1

    Keywords: amortization, mortgage, loan
    """
    interest = ipmt(budget, rate, period, periods, present, future, due)
    return pmt(budget, rate, periods, present, future, due) - interest


@sheet_function(steps=4)
def nper(rate: Number, payment: Number, present: Number, future: Number = 0, due: Due = False) -> float:
    """The number of periods that equal payments take to pay off a loan, or to save up a future sum.

    > =ROUND(NPER(1%, -100, 1000), 2)
    10.59

    Keywords: loan term, how long
    """
    _require_rate(rate)
    if not rate and payment:
        return -(present + future) / payment
    paid = payment * (1 + rate * due)
    net = paid + present * rate
    if not net or (gain := -(present + future) * rate / net) <= -1:
        raise Fault(NUM, "these payments never reach the future value", "money paid out must be negative")
    return math.log1p(gain) / math.log1p(rate)


@sheet_function(steps=4, omitted_is_default=True)
def rate(
    budget: Budget,
    periods: Number,
    payment: Number,
    present: Number,
    future: Number = 0,
    due: Due = False,
    guess: Number = 0.1,
) -> float:
    """The rate for one period of a loan or of savings, found by iteration from `guess`.

    > =ROUND(RATE(48, -200, 8000), 5)
    0.0077

    Keywords: interest rate, apr, yield
    """
    if periods <= 0:
        raise Fault(NUM, "the number of periods must be above 0")
    _require_guess(guess, VALUE)
    _require_both_signs([payment, present, future])
    return annuity_rate(budget, periods=periods, payment=payment, present=present, future=future, due=due, guess=guess)


def _require_guess(guess: float, code: str) -> None:
    if guess <= -1:
        raise Fault(code, "the guess must be above -100%")


def _require_both_signs(amounts: list[float]) -> None:
    if not min(amounts, default=0) < 0 < max(amounts, default=0):
        raise Fault(NUM, "a rate needs both money paid out and money received", "money paid out must be negative")


@sheet_function()
def npv(budget: Budget, rate: Amount, *amounts: Amounts) -> Amount:
    """The net present value of amounts that come at the end of each period.

    > =NPV(100%, 10, {20, 40})
    15

    Keywords: discounted cash flow, dcf, investment
    """
    budget.spend(len(amounts))
    if rate == -1:
        raise Fault(DIV0, "a rate of -100% leaves nothing to discount")
    total = 0
    for amount in reversed(amounts):
        total = (total + amount) / (1 + rate)
    return total


@sheet_function(steps=4, omitted_is_default=True)
def irr(budget: Budget, amounts: Numbers, guess: Number = 0.1) -> float:
    """The rate at which amounts, one for each period, have a net present value of 0. Of several, one near `guess`.

    > =ROUND(IRR({-100, 60, 60}), 4)
    0.1307

    Keywords: internal rate of return, yield, cash flow, investment
    """
    _require_guess(guess, VALUE)
    _require_both_signs(amounts)
    return rate_of_return(budget, amounts, range(len(amounts)), guess)


@sheet_function(steps=4)
def xnpv(budget: Budget, rate: StrictAmount, amounts: OnlyNumbers, dates: OnlyNumbers) -> Amount:
    """The net present value, on the first date, of amounts on any dates. The rate is for a year of 365 days.

    > =XNPV(100%, {-100, 300}, {46023, 46388})
    50

    Keywords: discounted cash flow, dcf, investment
    """
    if rate <= 0:
        raise Fault(NUM, "the rate must be above 0")
    budget.spend(4 * len(dates))
    discounts = [math.pow(1 + float(rate), -years) for years in _years_from_first(dates, len(amounts))]
    factors = map(to_decimal, discounts) if type(rate) is Decimal else discounts
    return sum(amount * factor for amount, factor in zip(amounts, factors, strict=True))


@sheet_function(steps=4, omitted_is_default=True)
def xirr(budget: Budget, amounts: NumbersOrBlanks, dates: NumbersOrBlanks, guess: StrictNumber = 0.1) -> float:
    """The yearly rate at which amounts on any dates have a net present value of 0.

    > =ROUND(XIRR({-100, 110}, {"2026-01-01", "2026-07-01"}), 4)
    0.2119

    Keywords: internal rate of return, yield, cash flow, investment
    """
    years = _years_from_first(dates, len(amounts))
    _require_guess(guess, NUM)
    _require_both_signs(amounts)
    return rate_of_return(budget, amounts, years, guess)


def _years_from_first(dates: list[Any], amounts: int) -> list[float]:
    if len(dates) != amounts or not dates:
        raise Fault(NUM, f"each amount needs one date, but the counts are {amounts} and {len(dates)}")
    serials = list(map(whole_day, dates))
    if min(serials) < serials[0]:
        raise Fault(NUM, "no date may be earlier than the first one")
    return [(serial - serials[0]) / _DAYS_A_YEAR for serial in serials]


@sheet_function()
def sln(cost: Amount, salvage: Amount, life: Amount) -> Amount:
    """The straight-line depreciation for one period.

    > =SLN(30000, 7500, 10)
    2250

    Keywords: linear, write off, asset
    """
    if not life:
        raise Fault(DIV0, "the life cannot be 0")
    return (cost - salvage) / life


@sheet_function()
def effect(nominal_rate: StrictNumber, periods: StrictWhole) -> float:
    """The effective yearly rate of a nominal one that is compounded so many times a year.

    > =ROUND(EFFECT(12%, 12), 4)
    0.1268

    Keywords: apr, apy, annual interest
    """
    _require_compounding(nominal_rate, periods)
    return math.pow(1 + nominal_rate / periods, periods) - 1


@sheet_function()
def nominal(effective_rate: StrictNumber, periods: StrictWhole) -> float:
    """The nominal yearly rate that gives an effective one when it is compounded so many times a year.

    > =ROUND(NOMINAL(21%, 2), 4)
    0.2

    Keywords: apr, apy, annual interest
    """
    _require_compounding(effective_rate, periods)
    return (math.pow(1 + effective_rate, 1 / periods) - 1) * periods


def _require_compounding(rate: float, periods: int) -> None:
    if rate <= 0 or periods < 1:
        raise Fault(NUM, "the rate must be above 0, and the periods at least 1")
