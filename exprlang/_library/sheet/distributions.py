"""Distributions. `cumulative` asks for the chance of at most x, not that at x. Counts lose their fractions."""

import math
import sys

from exprlang._core.budget import Budget
from exprlang._core.errors.faults import NUM, Fault
from exprlang._library.sheet import probability
from exprlang._library.sheet.mathematics import total
from exprlang._library.sheet.parameters import Logical, Number, Whole
from exprlang._library.sheet.registry import sheet_function
from exprlang._library.sheet.spread import require_deviation, standardize

_MOST_TRIALS = 2**53


def _flushed(number: float) -> float:
    """Excel has no numbers so small that they have lost digits."""
    return 0.0 if number < sys.float_info.min else number


def _require_between(chance: float) -> None:
    if not 0 < chance < 1:
        raise Fault(NUM, f"the probability must be above 0 and below 1, not {chance:.15g}")


def _require_at_least(least: int, number: float, what: str) -> None:
    if number < least:
        raise Fault(NUM, f"{what} must be at least {least}, not {number:.15g}")


def _require_positive(number: float, what: str) -> None:
    if number <= 0:
        raise Fault(NUM, f"{what} must be above 0, not {number:.15g}")


def _count(number: float, what: str, least: int = 0) -> float:
    _require_at_least(least, number, what)
    return number // 1


def _freedom(number: float) -> float:
    return _count(number, "the degrees of freedom", least=1)


def _normal(z: float, log_scale: float, cumulative: bool) -> float:
    if cumulative:
        return _flushed(math.erfc(-z / math.sqrt(2)) / 2)
    return _flushed(math.exp(-z * z / 2 - log_scale) / math.sqrt(math.tau))


@sheet_function(steps=4, also=("NORMDIST",))
def norm_dist(x: Number, mean: Number, deviation: Number, cumulative: Logical) -> float:
    """The normal distribution with this mean and standard deviation.

    > =ROUND(NORM.DIST(130, 100, 15, TRUE), 4)
    0.9772

    Keywords: bell curve, gaussian, probability
    """
    return _normal(standardize(x, mean, deviation), math.log(deviation), cumulative)


@sheet_function(steps=4, also=("NORMINV",))
def norm_inv(chance: Number, mean: Number, deviation: Number) -> float:
    """The x at which the cumulative NORM.DIST is this chance.

    > =ROUND(NORM.INV(0.9, 100, 15), 2)
    119.22

    Keywords: inverse normal, quantile, z-score
    """
    require_deviation(deviation)
    return float(total([mean, deviation * norm_s_inv(chance)]))


@sheet_function(steps=3)
def norm_s_dist(z: Number, cumulative: Logical) -> float:
    """The standard normal distribution, which has a mean of 0 and a standard deviation of 1.

    > =ROUND(NORM.S.DIST(1.96, TRUE), 3)
    0.975

    Keywords: bell curve, gaussian, probability
    """
    return _normal(z, 0, cumulative)


@sheet_function(steps=3)
def normsdist(z: Number) -> float:
    """The cumulative NORM.S.DIST.

    > =NORMSDIST(0)
    0.5

    Keywords: bell curve, gaussian, probability
    """
    return norm_s_dist(z, cumulative=True)


@sheet_function(steps=3, also=("NORMSINV",))
def norm_s_inv(chance: Number) -> float:
    """The z at which the cumulative NORM.S.DIST is this chance.

    > =ROUND(NORM.S.INV(0.975), 2)
    1.96

    Keywords: inverse normal, quantile, z-score
    """
    _require_between(chance)
    return probability.normal_quantile(chance)


@sheet_function(steps=4)
def lognorm_dist(x: Number, mean: Number, deviation: Number, cumulative: Logical) -> float:
    """The distribution of an x whose natural logarithm is normal, with this mean and standard deviation.

    > =LOGNORM.DIST(1, 0, 2, TRUE)
    0.5

    Keywords: lognormal, probability
    """
    _require_positive(x, "x")
    return _normal(standardize(math.log(x), mean, deviation), math.log(x) + math.log(deviation), cumulative)


@sheet_function(steps=4)
def confidence_norm(alpha: Number, deviation: Number, size: Number) -> float:
    """Half the width of the confidence interval for a mean, from a sample of this size. An `alpha` of 0.05 is for 95%.

    > =ROUND(CONFIDENCE.NORM(0.05, 10, 100), 2)
    1.96

    Keywords: margin of error
    """
    _require_between(alpha)
    require_deviation(deviation)
    root = math.sqrt(_count(size, "the size of the sample", least=1))
    # Excel's digits are those of the upper quantile, though the subtraction rounds a tiny alpha.
    return probability.normal_quantile(1 - alpha / 2) * (deviation / root)


@sheet_function(steps=12)
def t_dist(budget: Budget, x: Number, freedom: Number, cumulative: Logical) -> float:
    """Student's t distribution with these degrees of freedom.

    > =ROUND(T.DIST(1, 1, TRUE), 4)
    0.75

    Keywords: t-test, p-value, probability
    """
    return t_dist_rt(budget, -x, freedom) if cumulative else _flushed(probability.t_density(x, _freedom(freedom)))


@sheet_function(steps=12)
def t_dist_rt(budget: Budget, x: Number, freedom: Number) -> float:
    """The chance of a t above x.

    > =ROUND(T.DIST.RT(2, 10), 4)
    0.0367

    Keywords: t-test, p-value, probability
    """
    return _flushed(probability.t_above(x, _freedom(freedom), budget))


@sheet_function("T.DIST.2T", steps=12)
def t_dist_2t(budget: Budget, x: Number, freedom: Number) -> float:
    """The chance of a t above x or below -x.

    > =ROUND(T.DIST.2T(2, 10), 4)
    0.0734

    Keywords: t-test, p-value, probability
    """
    return tdist(budget, x, freedom, 2)


@sheet_function(steps=12)
def tdist(budget: Budget, x: Number, freedom: Number, tails: Whole) -> float:
    """T.DIST.RT for 1 tail, and T.DIST.2T for 2. Here x must not be negative.

    > =ROUND(TDIST(2, 10, 1), 4)
    0.0367

    Keywords: t-test, p-value, probability
    """
    if x < 0:
        raise Fault(NUM, f"x must be at least 0, not {x:.15g}", "use its size: ABS(x)")
    if tails not in (1, 2):
        raise Fault(NUM, "the number of tails must be 1 or 2")
    return tails * t_dist_rt(budget, x, freedom)


@sheet_function(steps=4)
def t_inv(budget: Budget, chance: Number, freedom: Number) -> float:
    """The x at which the cumulative T.DIST is this chance.

    > =ROUND(T.INV(0.95, 10), 3)
    1.812

    Keywords: critical value, t-test
    """
    _require_between(chance)
    size = probability.t_with_tail(min(chance, 1 - chance), _freedom(freedom), budget)
    return -size if chance < 0.5 else size


@sheet_function("T.INV.2T", steps=4, also=("TINV",))
def t_inv_2t(budget: Budget, chance: Number, freedom: Number) -> float:
    """The x at which T.DIST.2T is this chance.

    > =ROUND(T.INV.2T(0.05, 10), 3)
    2.228

    Keywords: critical value, t-test
    """
    if not 0 < chance <= 1:
        raise Fault(NUM, f"the probability must be above 0 and at most 1, not {chance:.15g}")
    return probability.t_with_tail(chance / 2, _freedom(freedom), budget)


@sheet_function(steps=16, also=("BINOMDIST",))
def binom_dist(budget: Budget, successes: Number, trials: Number, chance: Number, cumulative: Logical) -> float:
    """The distribution of the number of successes in independent trials that each have this chance.

    > =BINOM.DIST(2, 4, 0.5, FALSE)
    0.375

    Keywords: binomial, probability
    """
    wins, tries = int(_count(successes, "the number of successes")), int(_count(trials, "the number of trials"))
    if tries > _MOST_TRIALS:
        raise Fault(NUM, f"the number of trials must be at most {_MOST_TRIALS:,}")
    if wins > tries:
        raise Fault(NUM, "there cannot be more successes than trials")
    if not 0 <= chance <= 1:
        raise Fault(NUM, f"the probability must be from 0 to 1, not {chance:.15g}")
    if cumulative:
        return _flushed(probability.binomial_at_most(wins, tries, chance, budget))
    return _flushed(probability.binomial_mass(wins, tries, chance))


@sheet_function(steps=8, also=("POISSON",))
def poisson_dist(budget: Budget, events: Number, mean: Number, cumulative: Logical) -> float:
    """The distribution of the number of independent events in a period that has `mean` of them on average.

    > =ROUND(POISSON.DIST(2, 3, TRUE), 4)
    0.4232

    Keywords: arrivals, probability
    """
    count = _count(events, "the number of events")
    _require_at_least(0, mean, "the mean")
    if cumulative:
        return _flushed(probability.poisson_at_most(count, mean, budget))
    return _flushed(probability.poisson_mass(count, mean))


@sheet_function(steps=3)
def expon_dist(x: Number, rate: Number, cumulative: Logical) -> float:
    """The distribution of the time until the next event, when they come independently at this rate.

    > =ROUND(EXPON.DIST(0.5, 2, TRUE), 4)
    0.6321

    Keywords: exponential, waiting time, probability
    """
    _require_at_least(0, x, "x")
    _require_positive(rate, "the rate")
    if cumulative:
        return _flushed(-math.expm1(-rate * x))
    root = math.exp(-rate * x / 2)  # Its square alone may vanish where the density does not.
    return _flushed(rate * root * root)
