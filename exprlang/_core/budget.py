"""What one evaluation may still spend. Work is charged before it is done; memory is never refunded."""

import sys
from decimal import Decimal
from typing import Any

from exprlang._core.limits import Limits, exceeded

CHARACTER_BYTES = 4
SLOT_BYTES = 8
ITEM_BYTES = 40  # A slot, and the number that may have been made to fill it.
ENTRY_BYTES = 120
OBJECT_BYTES = 64

SMALL_DECIMAL_BYTES = Decimal(0).__sizeof__() + 64


class Budget:
    """A step is about a microsecond of the interpreter's work, or less."""

    __slots__ = ("limits", "memo", "memory", "steps")

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.steps = limits.steps
        self.memory = limits.memory_bytes
        self.memo: dict[object, Any] = {}
        """Work that is paid for once an evaluation, such as compiling a pattern."""

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise exceeded(self.limits, "steps")

    def allocate(self, size: int) -> None:
        self.memory -= size
        if self.memory < 0:
            raise exceeded(self.limits, "memory_bytes")

    def allocate_text(self, length: int) -> None:
        self.allocate(OBJECT_BYTES + CHARACTER_BYTES * length)

    def allow_bits(self, bits: float) -> None:
        if bits > self.limits.int_bits:
            raise exceeded(self.limits, "int_bits")

    def weigh_bits(self, bits: int) -> None:
        """Charge for arithmetic on a number of this size, which is quadratic at worst."""
        self.allow_bits(bits)
        if bits >> 8:
            self.spend((bits >> 8) + (bits >> 10) ** 2)

    def weigh_operand(self, number: object) -> None:
        """Charge for an exact number by its digits. To an operator, a `Decimal`'s exponent costs nothing."""
        if type(number) is int:
            self.weigh_bits(number.bit_length())
        elif type(number) is Decimal:
            self.weigh_bits(coefficient_bits(number))

    def weigh_number(self, number: object) -> None:
        """Charge for an exact number by the size that it has when written out in full."""
        if type(number) is int:
            self.weigh_bits(number.bit_length())
        elif type(number) is Decimal:
            self.weigh_bits(max(coefficient_bits(number), abs(number.adjusted()) * 10 // 3))


UNLIMITED = Limits(steps=sys.maxsize, memory_bytes=sys.maxsize, int_bits=sys.maxsize, depth=sys.maxsize)
"""For work that something else bounds."""


def coefficient_bits(number: Decimal) -> int:
    """About how large a `Decimal`'s digits are, in constant time; 0 for up to about 150 of them."""
    extra = number.__sizeof__() - SMALL_DECIMAL_BYTES
    return 8 * (extra + 64) if extra > 0 else 0
