"""The functions of the Python syntax, a module for each family."""

from exprlang._library.python import builtins, dates, lists, mathematics, patterns, statistics, text, windows
from exprlang._library.python.registry import FUNCTIONS

__all__ = ["FAMILIES", "FUNCTIONS"]

FAMILIES = (builtins, mathematics, statistics, text, patterns, lists, windows, dates)
