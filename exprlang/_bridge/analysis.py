"""What formulas do with their fields."""

from exprlang._analysis.purposes import Purpose
from exprlang._analysis.shapes import lone_aggregates
from exprlang._analysis.uses import Manner, Use, aggregated_by, find_uses
