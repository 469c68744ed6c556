"""Sets of rules as the bits of an integer. The first rule has the highest bit, which is the quickest to find."""

from collections.abc import Iterator

BLOCK = 2048
"""The most rules in one mask. Longer masks would take memory in the square of the number of rules."""


def members(mask: int, size: int) -> Iterator[int]:
    while mask:
        length = mask.bit_length()
        mask ^= 1 << (length - 1)
        yield size - length
