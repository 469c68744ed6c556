"""What formulas do with their fields."""

from exprlang._api.formula import FastFormula
from exprlang._core.function import Function
from exprlang._core.tree import (
    Call,
    Chain,
    Choice,
    Comparison,
    Conditional,
    Constant,
    Field,
    Generator,
    Let,
    Link,
    Logic,
    Node,
    Variable,
    children,
    walk,
)
from exprlang._library.sheet.registry import SheetFunction
