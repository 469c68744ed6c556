"""What a guest offers to a submission."""

from exprlang._library.decimal import numbers
from exprlang._library.decimal.python import SWAP_SEPARATORS, VARIANTS, groups_by_underscore
from exprlang._library.python.guest import BUILTINS, MIRRORED, TAKE_A_KEY, guest_functions, unmetered
from exprlang._library.python.modules import MODULES, PRELOADED_MODULES, modules_hint, offered_members
from exprlang._library.python.registry import ONLY_CALLED
