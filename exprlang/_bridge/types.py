"""Declared types."""

from exprlang._core.types import ANY, SEQUENCES, STR, Type, dict_of, list_of, of_constant, of_kinds, tuple_of, union
from exprlang._schema.fields import schema_of
