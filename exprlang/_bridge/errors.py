"""Errors that have the same codes in both tiers."""

from exprlang._core.errors import detaching
from exprlang._core.errors.exceptions import MIXED_NUMBERS_HINT, Explained, Mismatch, UnsupportedValue, from_exception
from exprlang._core.limits import exceeded
