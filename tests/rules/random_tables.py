"""Small random tables. Each cell comes with its meaning as a plain function, which shares nothing with the product."""

import itertools
import operator
from datetime import date, datetime, timedelta

ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_DAYS = [date(2026, 1, day) for day in (2, 3, 5, 8)]
# For each kind of column: the literals of its cells, and values from every stretch between them.
KINDS = {
    "number": ([1, 2, 3.5, 5], [0, 1, 1.5, 2, 3, 3.5, 4, 5, 6]),
    "text": (["b", "d", "f"], ["a", "b", "c", "d", "e", "f", "g"]),
    "flag": ([True, False], [True, False]),
    "day": (_DAYS, [_DAYS[0] + timedelta(days) for days in (-1, 0, 1, 2, 3, 4, 6, 7)]),
}


def _written(value):
    return f'"{value}"' if isinstance(value, str) else str(value).lower()


def _day_of(value):
    return value.date() if isinstance(value, datetime) else value


def _test(chance, kind):
    literals = KINDS[kind][0]
    one, other = sorted(chance.choices(literals, k=2))
    form = chance.choice(["=", "=", "=", "!=", "null"] + ["order", "order", "interval", "and"] * (kind != "flag"))
    if form == "null":
        return "null", lambda value: value is None
    if form in ("=", "!="):
        return "!= " * (form == "!=") + _written(one), lambda value: (value == one) is (form == "=")
    low, high = chance.choice([">", ">="]), chance.choice(["<", "<="])
    if form == "order":
        symbol = chance.choice([low, high])
        return f"{symbol} {_written(one)}", lambda value: value is not None and ORDERINGS[symbol](value, one)
    text = f"{'(' if low == '>' else '['}{_written(one)}..{_written(other)}{')' if high == '<' else ']'}"
    text = text if form == "interval" else f"{low} {_written(one)} and {high} {_written(other)}"
    return text, lambda value: value is not None and ORDERINGS[low](value, one) and ORDERINGS[high](value, other)


def cell(chance, kind):
    if chance.random() < 0.3:
        return "-", lambda value: True
    texts, tests = zip(*(_test(chance, kind) for _ in range(chance.choice([1, 1, 1, 2, 3]))), strict=True)
    is_negated = chance.random() < 0.15
    text = f"not({', '.join(texts)})" if is_negated else ", ".join(texts)
    return text, lambda value: any(test(_day_of(value)) for test in tests) is not is_negated


class RandomTable:
    def __init__(self, chance, most_rows=7):
        self.kinds = {f"x{place}": chance.choice(list(KINDS)) for place in range(chance.randint(1, 3))}
        self.inputs = [*self.kinds, *["x0"] * (chance.random() < 0.2)]
        cells = [[cell(chance, self.kinds[name]) for name in self.inputs] for _ in range(chance.randint(1, most_rows))]
        self.results = [chance.randint(1, 3) for _ in cells]
        self.rows = [[*(text for text, _ in row), result] for row, result in zip(cells, self.results, strict=True)]
        self._tests = [[test for _, test in row] for row in cells]

    def events(self):
        values = itertools.product(*([*KINDS[kind][1], None] for kind in self.kinds.values()))
        return [dict(zip(self.kinds, each, strict=True)) for each in values]

    def matching(self, event):
        """The rows, counted from 1."""
        values = [event[name] for name in self.inputs]
        return [row for row, tests in enumerate(self._tests, 1) if all(map(operator.call, tests, values))]
