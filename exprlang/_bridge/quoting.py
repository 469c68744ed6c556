"""Other people's text within a message."""

from exprlang._core.errors import render
from exprlang._core.errors.quoting import did_you_mean, printable, quoted, shorten
from exprlang._syntax.hints.wording import PYTHON, SHEET
