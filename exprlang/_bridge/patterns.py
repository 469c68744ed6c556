"""RE2 under a budget, for a guest that has no RE2 of its own."""

from exprlang._core.errors.exceptions import BadValue
from exprlang._library.regex import Pattern, compile_pattern
