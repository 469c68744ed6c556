"""What a guest offers to a submission."""

from exprlang._library.decimal import numbers
from exprlang._library.decimal.functions import AVERAGES, SWAP_SEPARATORS, groups_by_underscore
from exprlang._library.python.guest import BUILTINS, PRELOADED_MODULES, guest_functions, unmetered
