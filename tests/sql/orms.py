"""The same orders in both ORMs, and the formulas that both run."""

from datetime import UTC, date, datetime
from decimal import Decimal

import exprlang
from exprlang import FormulaError

ODD = 'it\'s "100%"; \\{0}'
"""A column's name, and a text in it."""
CUSTOMERS = [{"id": 1, "name": "Ada", "discount": 0.1}, {"id": 2, "name": "Grace", "discount": None}]
_NAMES = "id", "customer_id", "price", "qty", "amount", "note", "due", "paid", "odd"
ORDERS = [
    dict(zip(_NAMES, cells, strict=True))
    for cells in [
        (1, 1, 2.675, 1, Decimal("19.99"), "b", date(2026, 1, 31), True, ODD),
        (2, 1, 817.935, 2_000_000_000, Decimal("0.05"), "A", date(2026, 3, 1), False, "%"),
        (3, 2, 10.0, 0, None, "é", date(2024, 2, 29), None, ""),
        (4, None, 99.5, None, Decimal("-1234.50"), None, date(2026, 2, 1), True, None),
    ]
]
ENV = exprlang.Environment(clock=lambda: datetime(2026, 2, 15, tzinfo=UTC), functions={"own": lambda x: [x]})
FIELDS = exprlang.FieldSet(
    {"net": "=ROUND(price*qty,2)", "tax": "round(net * 0.19, 2)", "gross": "round(net + tax, 2)"}, evaluator=ENV
)
ANYWHERE = [
    *("price / qty", "qty * qty", "=ROUND(price*(1+qty),2)", "round_half_up(amount * qty / 100, 2)", "=amount*1.19"),
    *(
        "note + '%s;'",
        "note < 'a'",
        "paid",
        "not paid and qty > 0",
        "add_months(due, 1)",
        "today() - due",
        "=TODAY()-due",
    ),
    *("gross", "None", f"odd == {ODD!r}", "odd + ':x %(y)s ? \\\\'", "customer_id + id"),
]
ONLY_SQLITE = [
    *("upper(note)", "price ** 2", "f'{amount:,.1f}'", '=IF(paid,price,"no")', "own(qty)[0]", "[id, note]"),
    *('=TEXT(due,"yyyy")', '=DATEVALUE("2026-01-0"&id)', "amount / 8", "time(id, 30)", "datetime(2026, 1, id, 5)"),
]


def wanted(source, rows=ORDERS):
    """For each row, the value and whether it fails."""
    scopes = [row | FIELDS.evaluate(row, return_errors=True) for row in rows]
    outcomes = [
        scope[source]
        if source in FIELDS.formulas
        else next(ENV.compile(source).evaluate_many([row], return_errors=True))
        for row, scope in zip(rows, scopes, strict=True)
    ]
    return [(None, True) if isinstance(each, FormulaError) else (each, False) for each in outcomes]
