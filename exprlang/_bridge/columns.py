"""Formulas over columns. Importing this needs Polars."""

from exprlang._backends.columns.conversion import decimals_in, from_cells, from_series
from exprlang._backends.columns.distinct import distinct
from exprlang._backends.columns.masks import Mask, both, count, either, nowhere, positions, without
from exprlang._backends.columns.parts import Column, Part, constant, covered, of, placed, restricted, taken
from exprlang._backends.columns.rules.printing import printed
from exprlang._backends.facts import MOST_EXACT
from exprlang._frames.dtypes import DIGITS, NoType, cells_of, series_from_cells, series_of
from exprlang._frames.scope import Scope, TooLarge
from exprlang._frames.sources import Computed, Held, Source
from exprlang._sets.frames.fields import add_fields
from exprlang._sets.frames.groups import bundles_of
from exprlang._sets.groups import Bundle
