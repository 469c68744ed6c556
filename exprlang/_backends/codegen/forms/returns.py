"""`returns=` costs nothing where the value is known to fit."""

from exprlang._backends.codegen.builder import SCALARS, Operand
from exprlang._backends.codegen.forms import Site, form, require


@form("core", "conform")
def _conform(site: Site) -> Operand:
    value, wanted, _ = site.operands
    require(wanted.constant.choices is None and value.kinds <= wanted.constant.kinds & SCALARS)
    return value
