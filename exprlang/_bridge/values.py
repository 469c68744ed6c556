"""The language's values, and rows of them."""

from exprlang._core.budget import Budget, coefficient_bits
from exprlang._core.rows import NO_FIELDS, Failed, Row
from exprlang._core.values import CONTAINERS, plain
from exprlang._library.dicts import build_dict
