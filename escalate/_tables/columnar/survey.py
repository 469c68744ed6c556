"""Tallies a slab's columns. Polars only counts the cells that are alike; what they are is for the tally to say."""

from collections import Counter
from collections.abc import Mapping

import polars as pl

from escalate._tables.columnar.text import TextSlab
from escalate._tables.reading.forms import shapes_of
from escalate._tables.reading.source import Slab
from escalate._tables.reading.tally import Example, Tally

_MOST_SHAPES_KEPT = 1000


def add_slab(slab: Slab, tallies: Mapping[int, Tally], batch_rows: int) -> None:
    assert isinstance(slab, TextSlab)
    for at, likenesses in slab.likenesses(tallies).items():
        _add_column(slab, at, likenesses, tallies[at], batch_rows)


def _add_column(slab: TextSlab, at: int, likenesses: pl.Series, tally: Tally, batch_rows: int) -> None:
    counts = Counter[str]()
    alike = likenesses.alias("cell").value_counts()
    shapes = shapes_of(alike["cell"].to_list())
    firsts: dict[str, int] = {}
    if not tally.seen.issuperset(shapes):  # Only a new shape's place and order matter, and those take longer to find.
        cells = pl.DataFrame({"cell": likenesses}).with_row_index("first")
        alike = cells.group_by("cell").agg(pl.col("first").min(), count=pl.len()).sort("first")
        shapes = shapes_of(alike["cell"].to_list())
        firsts = dict(zip(reversed(shapes), reversed(alike["first"].to_list()), strict=True))
        tally.seen.update(shapes[: max(0, _MOST_SHAPES_KEPT - len(tally.seen))])
    for shape, count in zip(shapes, alike["count"].to_list(), strict=True):
        counts[shape] += count

    def example_of(shape: str) -> Example:
        (number,), (row,) = slab.part(firsts[shape], firsts[shape] + 1).batch()
        return Example(number, row[at].strip())

    forms = tally.add_shapes(slab.numbers[0], counts, example_of)
    # What is learnt from the cells themselves may depend on the others in their batch.
    for start in range(0, len(slab.numbers), batch_rows):
        if not tally.needs_cells(forms):
            break
        own = slab.columns([at])[at].slice(start, batch_rows).to_list()
        tally.add_cells(slab.numbers[start : start + batch_rows], own, forms if len(forms) == 1 else None)
