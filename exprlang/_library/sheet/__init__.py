"""The functions of the spreadsheet syntax, a module for each family."""

from importlib import import_module

from exprlang._library.sheet.registry import SHEET_FUNCTIONS

__all__ = ["FAMILIES", "SHEET_FUNCTIONS"]

_IN_ORDER = """
    logic information rounding mathematics trigonometry statistics conditional text splitting number_text patterns dates
    day_counts lookup arrays finance
"""
FAMILIES = tuple(import_module(f"{__name__}.{name}") for name in _IN_ORDER.split())
