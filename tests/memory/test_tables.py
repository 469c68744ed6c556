"""Batches count bytes."""

import json
import random

import openpyxl
import pytest

from escalate._tables.computing.slicing import sliced
from escalate._tables.reading import Block, open_table
from escalate._tables.reading.source import BATCH_BYTES

LONG = 30_000


def write(path, cells):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in [("n", "text"), *enumerate(cells)]:
            book.active.append(row)
        book.save(path)
    elif path.suffix == ".csv":
        path.write_text("n,text\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells)))
    else:
        lines = [json.dumps({"n": n, "text": cell}) for n, cell in enumerate(cells)]
        path.write_text("\n".join(lines) if path.suffix == ".jsonl" else f"[{','.join(lines)}]")


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".json", ".xlsx"])
def test_long_cells_come_in_small_batches(tmp_path, suffix):
    path = tmp_path / f"table{suffix}"
    write(path, [random.Random(n).randbytes(LONG // 2).hex() for n in range(400)])
    with open_table(path) as table:
        blocks = list(table.blocks(table.survey(needed=["n"])))
    assert [row["n"] for block in blocks for row in block.values] == list(range(400))
    assert max(len(block.values) for block in blocks) * LONG < 1.5 * BATCH_BYTES


def test_rows_are_computed_a_few_at_a_time_while_their_fields_are_large():
    block = Block(range(9000), [[]] * 9000, [{"n": n} for n in range(9000)])
    sizes, large = [], "x" * 10**6
    for part in sliced([block], ["text"]):
        assert [row["n"] for row in part.values] == list(part.numbers)
        for row in part.values:
            row["text"] = large if row["n"] < 100 else ""
        sizes.append(len(part.values))
    assert (sum(sizes), max(sizes[:25]), max(sizes)) == (9000, 4, 2000)
    assert not block.values
