"""The promise that any text gives a formula or a `FormulaError`, and that the author's tools take any text."""

import contextlib
import keyword
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import exprlang
from exprlang._library.python import FUNCTIONS
from tests.language.cases import read_cases

_NOW = datetime(2026, 3, 1, 9, 30, tzinfo=UTC)
_ENVIRONMENT = exprlang.Environment(limits=exprlang.Limits(steps=2000, memory_bytes=2**20), clock=lambda: _NOW)
_VALUES = [7, 2.5, "Łódź 12", [3, 1, 2], {"a": [1], "b": None}, Decimal("1.50"), None, date(2026, 1, 31), True]
_VALUES += [_NOW, timedelta(1), ("a", "b"), 2**70]
_ITEM = {"a": int, "b": date}
_TYPED = _ENVIRONMENT._replace(
    fields={"a": float | None, "b": str, "x": list[_ITEM], "y": {"a": Decimal, "b": tuple[int, str]}}
)
_RUNS = 12  # Enough for the formula to be compiled.

WORDS = [
    *keyword.kwlist,
    *keyword.softkwlist,
    *(f"{name}(" for name in FUNCTIONS),
    *r"""a b x field(" . , : ; = := ( ) [ ] { } * ** + - ~ / // % @ & | ^ << >> == != < <= -> += ... key= ! !r \ #
    0 1 1.5 1e400 0x 0b1 1_0 1j 99999999999999999999 ' " ''' r' b' f' f" rf' f'{ }' {{ }} :>9 :.2f :{ %s %(a)s %*d
    \N{ \x \u \U \777 \ud800 é ª “ $ ?""".split(),
    *('"""', " ", "\n", "\n  ", "\t", "\r", "\f", "\\\n", " for x in ", " if a else ", "lambda x: ", "\u202e"),
]

_OTHER_PYTHON = [
    "a.title()",
    "import math\nmath.floor(a)",
    "def f(x, /, *a, b=1, **k) -> int:\n    nonlocal y\n    yield x\nreturn f(1)",
    "match a:\n    case [1, *x] | {'a': _, **k} if x: b = 1\n    case int(y) as z: pass\nb",
    "try:\n    x = a / b\nexcept (ValueError, KeyError) as e:\n    raise\nfinally:\n    del y\nx",
    "@a\nclass A(b, k=1):\n    x: int = 1\nwith a as b, c: pass\nA",
    "for x, *y in a:\n    while x: break\nelse:\n    assert a, b\n(z := {x for x in a})",
    "f'{a.real!r:>{b}} {x=}' 'b'",
    "=IF({Unit Price} > 1, a, b)",
    "=LET(n, SUM({x.a}), IFERROR(n / {y.a}, b))",
    "[r['a'] * a for r in x if r['b'] < today()] or y['b'][0]",
]


def seeds():
    examples = [source for function in FUNCTIONS.values() for source, _ in function.examples]
    return [source.encode() for source in (*examples, *(case.source for case in read_cases()), *_OTHER_PYTHON)]


def check(data):
    source = data.decode(errors="surrogateescape")
    check_text(source)
    _check_authoring(source)


def _check_authoring(source):
    analysis = _TYPED.check(source)
    assert str(analysis).replace("\n", "").isprintable()
    for suggestion in _TYPED.complete(source, len(source) * 2 // 3):
        assert 0 <= suggestion.span.start <= suggestion.span.end <= len(source)
    with contextlib.suppress(exprlang.FormulaError):
        _TYPED.rename(source, "a", "New Name")
    try:
        formula = _TYPED.compile(source)
    except exprlang.FormulaError:
        assert not analysis.ok
        return
    assert analysis.ok
    row = {"a": 1.5, "b": "b", "x": [{"a": 1, "b": _NOW.date()}], "y": {"a": Decimal(2), "b": (1, "c")}}
    assert str(formula.explain(row)).replace("\n", "").isprintable()


def check_text(source):
    try:
        formula = _ENVIRONMENT.compile(source)
    except exprlang.FormulaError as error:
        _check_error(error, source)
        return
    # A field's name picks its type. The last run changes them all, to surprise the compiled code.
    for shift in [0] * _RUNS + [1]:
        row = {name: _VALUES[(sum(map(ord, name)) + shift) % len(_VALUES)] for name in formula.fields}
        try:
            formula.evaluate(row)
        except exprlang.FormulaError as error:
            _check_error(error, source)


def _check_error(error, source):
    assert str(error).replace("\n", "").isprintable()
    assert error.span is None or 0 <= error.span.start <= error.span.end <= len(source)
    # The interpreter turns any exception into an error; these would be faults of ours, in the author's name.
    assert error.code != "raised" or "before its loop" in error.message, error.message
