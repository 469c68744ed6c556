"""The function reference."""

from exprlang._library.reference import catalogue
