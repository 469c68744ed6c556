"""The nodes of a formula, for those who only read them."""

from exprlang._analysis.constants import Named
from exprlang._analysis.purposes import applications
from exprlang._core.function import Shape
from exprlang._core.parameters import Role
from exprlang._core.tree import (
    Call,
    Chain,
    Constant,
    Field,
    Generator,
    HostCall,
    Inlined,
    Let,
    Node,
    Variable,
    rewrite,
    slots_of,
    walk,
)
from exprlang._library.python.containers import make_dict
