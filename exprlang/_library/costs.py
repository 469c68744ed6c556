"""Costs that many built-ins share."""

from dataclasses import dataclass

from exprlang._core.budget import ITEM_BYTES, OBJECT_BYTES, Budget


@dataclass(frozen=True, slots=True)
class ByLength:
    """A cost that depends only on how long the text arguments are, and grows with them."""

    growth: int = 0
    """The most characters that the result can have for each character of the first argument."""
    characters_per_step: int = 128
    searches: bool = False
    """Whether the second argument is looked for in the first."""
    strips: bool = False
    """Whether each character of the first argument is looked for in the second."""

    def __call__(self, budget: Budget, text: object, sought: object = None, *_: object) -> None:
        if not isinstance(text, str):
            return
        budget.spend(len(text) // self.characters_per_step)
        if self.searches and isinstance(sought, str):
            charge_search(budget, text, sought)
        if self.strips and isinstance(sought, str):
            budget.spend(((len(text) + 1) * (4 + len(sought))) >> 10)
        if self.growth:
            budget.allocate_text(self.growth * len(text))


def charge_search(budget: Budget, text: str, sought: str) -> None:
    # CPython's search is quadratic until the text is long enough to repay a linear algorithm.
    budget.spend((len(text) * (4 + min(len(sought), 512)) + len(sought)) >> 10)


def charge_pieces(budget: Budget, count: int, length: int) -> None:
    """For a list of `count` new texts that have `length` characters between them."""
    budget.spend(count >> 3)
    budget.allocate(count * (OBJECT_BYTES + ITEM_BYTES))
    budget.allocate_text(length)
