"""The functions of the spreadsheet syntax, a module for each family."""

from exprlang._library.sheet import (
    arrays,
    conditional,
    dates,
    day_counts,
    finance,
    information,
    logic,
    lookup,
    mathematics,
    number_text,
    patterns,
    rounding,
    splitting,
    statistics,
    text,
    trigonometry,
)
from exprlang._library.sheet.registry import SHEET_FUNCTIONS

__all__ = ["FAMILIES", "SHEET_FUNCTIONS"]

FAMILIES = (
    logic,
    information,
    rounding,
    mathematics,
    trigonometry,
    statistics,
    conditional,
    text,
    splitting,
    number_text,
    patterns,
    dates,
    day_counts,
    lookup,
    arrays,
    finance,
)
