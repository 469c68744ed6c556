"""What a guest offers to a submission."""

from exprlang._library.decimal import numbers
from exprlang._library.decimal.python import SWAP_SEPARATORS, VARIANTS, groups_by_underscore
from exprlang._library.python.guest import BUILTINS, MIRRORED, PRELOADED_MODULES, guest_functions, unmetered
