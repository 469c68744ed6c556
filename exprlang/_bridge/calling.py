"""Named formulas in a guest."""

from exprlang._api.calling import as_functions, preload
