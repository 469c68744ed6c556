"""The nodes of a formula, for those who only read them."""

from exprlang._analysis.purposes import applications
from exprlang._core.function import Shape
from exprlang._core.parameters import Role
from exprlang._core.tree import Call, Field, walk
