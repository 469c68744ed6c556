"""The walk over the spreadsheet functions and operators. To see the worst at the defaults: python -m tests.costs.sheet

The syntax has no loop, so a call is repeated in the two ways that it allows: over a list, and in a long flat formula.
"""

import pkgutil
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import cache, partial
from importlib import import_module
from itertools import combinations, pairwise, product

from exprlang import FormulaError
from exprlang._core.budget import Budget
from exprlang._core.function import Variant
from exprlang._core.types import ANY
from exprlang._core.values import admit
from exprlang._library.sheet import SHEET_FUNCTIONS, operators
from exprlang._library.sheet.grids import ARRAYS
from exprlang._library.sheet.registry import SheetFunction
from tests.costs import arguments, capped, families
from tests.costs.heavy import Heavy
from tests.costs.meter import Scale, interpret, outcome, peak_bytes, seconds
from tests.costs.walk import MEMORY_ALLOWANCE, TIME_ALLOWANCE

_NOW = datetime(2026, 3, 1, tzinfo=UTC)
_FLOWS, _DAYS = [-3, 2, 2], [1, 200, 400]
_SMALL_BYTES = 16_384
_FLAT_CALLS_A_STEP = 1 / 100
_LONG_TEXT = 100
_SUSPECTS = 3

# Arguments that reach a function's real work, where 1, "a" and a short list do not.
_USUAL = {
    "DATEDIF": (1, 400, "YD"),
    "DATEVALUE": ("1 March 2026",),
    "TIMEVALUE": ("9:30 PM",),
    "NUMBERVALUE": ("1", ".", ","),
    "TEXT": (1.5, "#,##0.00"),
    "LOG": (3, 2),
    "MODE.SNGL": ([1, 1], [1, 1]),
    "IRR": (_FLOWS, 0.1),
    "XIRR": (_FLOWS, _DAYS, 0.1),
    "XNPV": (0.1, _FLOWS, _DAYS),
    "RATE": (9, -1, 5, 0, 0, 0.1),
    "NPER": (0.1, -1, 5, 0, 0),
    "IPMT": (0.1, 2.5, 9, 5, 0, 0),
    "PPMT": (0.1, 2.5, 9, 5, 0, 0),
    "SORT": ([2, 1], 1, 1, 0),
    "UNIQUE": ([2, 1], 0, 0),
    "TEXTSPLIT": ("bab", "a", "\n", 1, 1, 1),
    "TEXTBEFORE": ("bab", "a", -1, 1, 1, 1),
    "TEXTAFTER": ("bab", "a", 1, 1, 1, 1),
    "REGEXREPLACE": ("a", "a", "b", 0, 1),
    "GET": ({"a": 1}, "a", 0),
    "MATCH": (2, [1, 2, 3], 0),
    "VLOOKUP": (2, [1, 2, 3], 1, 0),
    "HLOOKUP": (2, [1, 2, 3], 1, 0),
}
_FAMILIES = [import_module(each.name) for each in pkgutil.iter_modules(families.__path__, f"{families.__name__}.")]
_USUAL |= {name: usual for family in _FAMILIES for name, usual in family.USUAL.items()}
_LOWERED = {"IFS", "SWITCH", "LET", "LAMBDA"}  # These have no body to call; `heavy` tries them.
_LIFTED = ("floats", "ragged table", "shared lists", "list in itself", "dict in itself")


@cache
def hostile(size):
    """Numbers, texts and containers by name: those of any syntax, and those that are dear only here."""
    numbers, texts, containers = arguments.hostile(size)
    few = range(size // 10)
    numbers = numbers | {
        "fraction": 1234.5678,
        "tiny fraction": 1.2345678901234567e-300,
        "170": 170,
        "decimal": Decimal("1.37"),
        "moment": _NOW,
        "last day": date.max,
        "longest duration": timedelta.max,
        "infinity": float("inf"),
        "not a number": float("nan"),
        "signalling decimal": Decimal("sNaN"),
        "blank": None,
    }
    texts = texts | {
        "date text": "March 1, 2026 9:30:15 PM",
        "accents": "é" * size,
        "stars": "*a" * (size // 10) + "b",
        "question marks": "*" + "a?" * (size // 10) + "b*",
        "ordering criterion": ">é",
        "number format": "#,##0.0" + "0" * 200,
        "date format": "dddd mmmm " * 24,
        "fraction format": "# ?????/?????",
        "text format": "@" * 250,
        "groups": "(a?)" * 50,
        "references": "$0" * (size // 10),
        "surrogate": "\ud800",
    }
    containers = containers | {
        "table": [[n, 1.5, "a"] for n in few],
        "float table": [[n / 7] for n in few],
        "ragged table": [[1.5] * 30] + [[]] * len(few),
        "shared rows": [[1.5] * size] * size,
        "blanks": [None] * size,
        "cash flows": [-1e3] + [1.5] * len(few),
        "largest floats": [1.7e308 / (n + 1) for n in few],
        "tiny floats": [2.3e-308 * (n + 1) for n in few],
        "large decimals": [Decimal(f"{n}.7e300") for n in few],
        "date texts": ["March 1, 2026 9:30:15 PM"] * len(few),
        "accented words": [f"éé{n}" for n in few],
    }
    return numbers, texts, containers


@dataclass(frozen=True)
class Target:
    function: SheetFunction
    template: str = ""
    """For an operator: its source, with a `{}` for each operand."""

    def is_single(self, place):
        return self.function.coercion(place + self.function.clocked).single is not None

    @property
    def usual(self):
        """The arguments of the longest call, with two for a variadic parameter."""
        if self.function.name in _USUAL:
            return _USUAL[self.function.name]
        declared = [each.declared for each in self.function.parameters[self.function.clocked :]]
        count = len(declared) + any(each.kind == each.VAR_POSITIONAL for each in declared)
        return tuple(map(self._usual_at, range(count)))

    def _usual_at(self, place):
        if not self.is_single(place):
            return [1, 2, 3]
        return "a" if self.function.coercion(place + self.function.clocked).single.__name__ == "to_text" else 1

    def source(self, count):
        fields = [f"arg_{place}" for place in range(count)]
        if self.function.passes:  # The usual function stands for this text.
            fields[-1] = f"LAMBDA({','.join('xyz'[: len(self.function.passes(*[ANY] * (count - 1)))])},x)"
        return self.template.format(*fields) or f"{self.function.name}({','.join(fields)})"


# A function's other names share its body.
_BY_BODY = {function.body: function for function in reversed(list(SHEET_FUNCTIONS.values()))}
TARGETS = {
    **{each.name: Target(each) for each in reversed(_BY_BODY.values()) if each.name not in _LOWERED},
    **{f"a {symbol} b": Target(function, f"({{}}{symbol}{{}})") for symbol, function in operators.BINARY.items()},
    **{
        f"last {symbol}": Target(operators.BINARY[symbol].variants[Variant.LAST], f"({{}}{symbol}{{}})")
        for symbol in "+-"
    },
    "-a": Target(operators.NEGATE, "(-{})"),
    "a%": Target(operators.PERCENT, "({}%)"),
}


@dataclass(frozen=True)
class Case:
    target: Target
    changes: tuple[tuple[int, str], ...]
    """The places whose usual argument gives way to a hostile one, and its name."""

    def __str__(self):
        return f"{self.target.source(len(self.target.usual))} with {dict(self.changes)}"

    def values(self, scale):
        values = list(self.target.usual)
        for place, name in self.changes:
            values[place] = next(family[name] for family in hostile(scale.size) if name in family)
        return values

    def repeated(self, scale):
        """A formula that makes the call until a limit stops it, or about as often as its source has room for."""
        values = self.values(scale)
        source = self.target.source(len(values))
        row = {f"arg_{place}": value for place, value in enumerate(values)}
        singles = [place for place in range(len(values)) if self.target.is_single(place)]
        # The lightest argument becomes the list. One of long texts would use up the steps before the first call.
        light = [place for place in singles if type(values[place]) is not str or len(values[place]) < _LONG_TEXT]
        if light and not any(type(values[place]) in ARRAYS for place in singles):
            place = min(light, key=lambda place: (place in dict(self.changes), type(values[place]) is not int))
            row[f"arg_{place}"] = [values[place]] * (scale.size // 10)
        count = min(int(scale.limits.steps * _FLAT_CALLS_A_STEP), scale.limits.source_bytes // (len(source) + 12))
        return Heavy("=" + "+".join([f"COUNTA({source})"] * count), row)


def cases(target, scale):
    """One hostile argument among usual ones, then two of a family together."""
    numbers, texts, containers = hostile(scale.size)
    usual = target.usual
    places = range(len(usual) - bool(target.function.passes))
    ranges = [place for place in places if not target.is_single(place)]
    yield Case(target, ())
    for place in places:
        for name in (*numbers, *texts, *(containers if place in ranges else _LIFTED * (place == 0))):
            yield Case(target, ((place, name),))
    if len(ranges) > 1:
        yield from (Case(target, tuple((place, name) for place in ranges)) for name in containers)
    for first, second in combinations(places[:3], 2):
        if first in ranges or second in ranges:
            pairs = product(("words", "shared text", "date texts"), ("stars", "question marks", "ordering criterion"))
            pairs = [pair if first in ranges else pair[::-1] for pair in pairs]
        elif type(usual[first]) is type(usual[second]) is str:
            pairs = product(("long text", "wide text", "near miss"), texts)
        else:
            dear = ("largest float", "tiny fraction", "decimal of 140 digits", "large decimal", "small decimal")
            pairs = product(dear, (*dear, "number format", "fraction format"))
        yield from (Case(target, ((first, one), (second, other))) for one, other in pairs)


def _call(function, values, limits):
    """The share of the budget that one call is charged, and whether it was let finish."""
    budget = Budget(limits)
    budget.spend(1 + len(values))
    now = [_NOW] * function.clocked
    result = outcome(
        lambda: function.call(budget, now + [each if callable(each) else admit(each, budget) for each in values])
    )
    left = min(max(0, budget.steps) / limits.steps, max(0, budget.memory) / limits.memory_bytes)
    return (1, False) if isinstance(result, FormulaError) else (1 - left, True)


def _estimate(case, scale):
    """The CPU seconds that the whole budget would buy of this call."""
    taken, (share, _) = seconds(_call, case.target.function, case.values(scale), scale.limits)
    return taken / share


def suspects(target, scale, above):
    """The cases that look slowest for their charge, with their estimates. Each is tried again, as noise adds time."""
    slow = [case for case in cases(target, scale) if all(_estimate(case, scale) > above for _ in range(2))]
    estimates = {case: min(_estimate(case, scale) for _ in range(2)) for case in slow}
    return sorted(estimates.items(), key=lambda entry: -entry[1])[:_SUSPECTS]


def _exhaustion(case, scale):
    heavy = case.repeated(scale)
    return seconds(interpret, scale.environment.compile(heavy.source), heavy.row)[0]


def _greed(case, scale):
    peak, (share, _) = peak_bytes(_call, case.target.function, case.values(scale), scale.limits)
    return (peak - _SMALL_BYTES) / (share * scale.limits.memory_bytes)


def faults(target, scale):
    """The cases that cost too much. An exception that is no `FormulaError` passes through."""
    for case, _ in suspects(target, scale, TIME_ALLOWANCE * scale.yardstick()):
        if (ratio := scale.least_ratio(partial(_exhaustion, case, scale), TIME_ALLOWANCE)) > TIME_ALLOWANCE:
            yield f"time x{ratio:.1f}: {case}"
    bulky = {"wide text", "lines", "floats", "ragged table"}
    for case in cases(target, scale):
        is_bulky = case.changes and all(name in bulky for _, name in case.changes)
        if is_bulky and all((ratio := _greed(case, scale)) > MEMORY_ALLOWANCE for _ in range(2)):
            yield f"memory x{ratio:.1f}: {case}"


def _rebound(step, first):
    names = [f"v_{n}" for n in range(40)]
    bindings = ",".join(f"{new},{step.format(old)}" for old, new in pairwise(names))
    return f"=LET({names[0]},{first},{bindings},{names[-1]})"


def heavy(size):
    """Whole formulas, for what no single call shows: growth, laziness, paths and results."""
    containers = hostile(size)[-1]
    floats, terms = {"xs": containers["floats"]}, size // 25
    return {
        "text doubling": Heavy(_rebound("{0}&{0}", "t"), {"t": "ab"}),
        "text squaring": Heavy(_rebound('SUBSTITUTE({0},"a",{0})', "t"), {"t": "aa"}),
        "decimal squaring": Heavy(_rebound("{0}*{0}", "x"), {"x": Decimal("9.9")}),
        "row times column": Heavy("=xs*ys", floats | {"ys": tuple(floats["xs"]), "xs": containers["float table"]}),
        "texts for each item": Heavy('=REPT("😀",xs*0+30000)', floats),
        "faults for each item": Heavy("=" + "+".join(["COUNTA(xs/0)"] * 50), floats),
        "lookup for each item": Heavy("=MATCH(xs,xs,0)", floats),
        "flat sum": Heavy("=" + "+".join(["xs"] * terms), floats),
        "flat joining": Heavy("=" + "&".join(["t"] * terms), {"t": "ā" * 1000}),
        "fallbacks": Heavy("=" + "+".join(["IFERROR(xs,0)"] * terms), floats),
        "cases": Heavy("=SWITCH(t," + "u,1," * 100 + "0)", {"t": "É" * size + "a", "u": "é" * size + "b"}),
        "sorting accents": Heavy("=SORT(t)", {"t": "ΐ" * size * 10}),
        "tests": Heavy("=IFS(" + "xs<0,1," * 40 + "TRUE,0)", floats),
        "shared result": Heavy("=xs", {"xs": containers["shared lists"]}),
        "shared path": Heavy("={xs.a}", {"xs": arguments.nested(40, lambda part: [part, part], {"a": 1})}),
    } | {name: each for family in _FAMILIES for name, each in family.heavy(size, containers).items()}


def main():
    small, full = Scale(200), Scale(1)
    capped.load_lazy_parts(full.environment)
    above = small.yardstick()
    worst = [entry for target in TARGETS.values() for entry in suspects(target, small, above)[:1]]
    worst.sort(key=lambda entry: -entry[1])
    for name, case in (heavy(full.size) | {str(case): case.repeated(full) for case, _ in worst[:12]}).items():
        taken, peak, ending = capped.usage(full.environment, case, warm=False)
        print(f"{taken:5.2f} s {peak / 1e6:4.0f} MB  {ending:<20} {name}", flush=True)


if __name__ == "__main__":
    main()
