"""Reads the language tests in tests/cases.

given name = "Ada"          a field for the cases below it, as a Python expression
with decimal=True           an option of the environment, for the cases below it

> upper(name)
"ADA"                       the value, which must also have the same type

> upper(3)
error type-mismatch at 1-8  the code, and the first and last columns if given
only interpreted            after a value: generated code leaves this case to the interpreter
"""

import datetime
import re
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import exprlang

_INTERPRETED = "only interpreted"
NAMES = vars(datetime) | {"Decimal": Decimal, "ZoneInfo": ZoneInfo, "nan": float("nan"), "inf": float("inf")}


@dataclass(frozen=True)
class Case:
    place: str
    source: str
    row: dict
    expected: str
    options: dict = field(default_factory=dict)
    is_compiled: bool = True

    def check(self, evaluate):
        try:
            outcome = repr(evaluate(exprlang.Environment(**self.options), self.source, self.row))
        except exprlang.FormulaError as error:
            outcome = f"error {error.code}"
            if re.search(r" at \d+-\d+$", self.expected):
                outcome += f" at {error.span.start + 1}-{error.span.end}"
        wanted = self.expected if self.expected.startswith("error ") else repr(python_value(self.expected))
        assert outcome == wanted, f"{self.place}: {self.source}"


def python_value(text):
    return eval(text, dict(NAMES))


def read_cases(folder=Path(__file__).parents[1] / "cases"):
    for path in sorted(folder.glob("*.txt")):
        row, options = {}, {}
        text = [*path.read_text("utf-8").split("\n"), ""]
        lines = enumerate(text, 1)
        for number, line in lines:
            if line.startswith("given "):
                name, value = line.removeprefix("given ").split(" = ", 1)
                row = row | {name: python_value(value)}
            elif line.startswith("with "):
                name, value = line.removeprefix("with ").split("=", 1)
                options = options | {name: python_value(value)}
            elif line.startswith("> "):
                yield Case(
                    f"{path.name}:{number}", line[2:], row, next(lines)[1], options, text[number + 1] != _INTERPRETED
                )
            else:
                assert line in ("", _INTERPRETED) or line.startswith("#"), f"{path.name}:{number} is not part of a case"
