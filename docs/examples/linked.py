"""Linked tables: formula columns over customers, orders and lines, stored in SQLite and kept up to date.

A formula that is not stored can still sort and page them. Names go into SQL as they are, so a real program must vet
those that its users choose.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

import exprlang
from exprlang import sql

# The table, the link's name, the other table, the column here and the column there. A link from `id` gives a list.
LINKS = [
    ("customers", "Orders", "orders", "id", "customer_id"),
    ("orders", "Customer", "customers", "customer_id", "id"),
    ("orders", "Lines", "lines", "id", "order_id"),
]
TYPES = {"INTEGER": int, "REAL": float, "TEXT": str}


def select(db, table, column, value):
    return [dict(row) for row in db.execute(f"SELECT * FROM {table} WHERE {column} = ?", [value])]


def columns(db, table):
    return {row["name"]: TYPES[row["type"]] for row in db.execute(f"PRAGMA table_info({table})")}


def add_column(db, table, name, source):
    declared = columns(db, table)
    for _, link, other, here, _ in (each for each in LINKS if each[0] == table):
        declared[link] = list[columns(db, other)] if here == "id" else columns(db, other)
    analysis = exprlang.Environment(fields=declared).check(source)
    stored = next((each for each, kind in TYPES.items() if analysis.python_type in (kind, kind | None)), None)
    if not (analysis.ok and stored):
        raise ValueError(f"{name} cannot be stored:\n{analysis}")
    db.execute(f"ALTER TABLE {table} ADD COLUMN {name} {stored}")
    db.execute("INSERT INTO formulas VALUES (?, ?, ?)", [table, name, source])
    for row in db.execute(f"SELECT id FROM {table}").fetchall():
        update(db, table, row["id"], {}, due=[name])


def update(db, table, id, changes, paths=(), due=()):
    """Stores the changes and all that follows from them, here and in linked rows. Gives the cells that it wrote."""
    sources = {row["name"]: row["source"] for row in select(db, "formulas", "owner", table)}
    fields, (old,) = exprlang.FieldSet(sources), select(db, table, "id", id)
    relinked = [link for owner, link, _, here, _ in LINKS if owner == table and here in changes]
    if due := fields.affected_by([*changes, *relinked, *paths]).union(due):
        row = old | changes
        for _, link, other, here, there in (each for each in LINKS if each[0] == table and each[1] in fields.fields):
            linked = select(db, other, there, row[here])
            row[link] = linked if here == "id" else linked[0]
        changes = changes | {name: value for name, value in fields.evaluate(row).items() if name in due}
    for name, value in changes.items():
        db.execute(f"UPDATE {table} SET {name} = ? WHERE id = ?", [value, id])
    written = [f"{table} {id} {name}" for name in changes]
    for owner, link, _, here, there in (each for each in LINKS if each[2] == table and changes):
        changed = [link] if there in changes else [(link, name) for name in changes]
        for key in {old[there], changes.get(there, old[there])}:
            for row in select(db, owner, here, key):
                written += update(db, owner, row["id"], {}, changed)
    return written


def rename_column(db, table, old, new):
    with db:  # If any formula cannot follow, nothing is renamed.
        for owner, path in [(table, (old,)), *((each[0], (each[1], old)) for each in LINKS if each[2] == table)]:
            for row in select(db, "formulas", "owner", owner):
                source = exprlang.Environment().rename(row["source"], path, new)
                db.execute("UPDATE formulas SET source = ? WHERE (owner, name) = (?, ?)", [source, owner, row["name"]])
        db.execute("UPDATE formulas SET name = ? WHERE (owner, name) = (?, ?)", [new, table, old])
        db.execute(f"ALTER TABLE {table} RENAME COLUMN {old} TO {new}")


def page(db, table, source, number, size=2):
    """Rows from the highest value of a formula down. It is stored nowhere: the query computes it."""
    declared = columns(db, table)
    key = sql.register(db, "sort_key", exprlang.Environment(fields=declared).compile(source))
    query = f"SELECT *, {key.text} AS Key FROM {table} ORDER BY Key DESC NULLS LAST, id LIMIT ? OFFSET ?"
    return [dict(row) for row in db.execute(query, [size, size * (number - 1)])]


def create():
    db = sqlite3.connect(":memory:")
    db.row_factory = sqlite3.Row
    db.executescript(Path(__file__).with_suffix(".sql").read_text("utf-8"))
    with db:
        add_column(db, "lines", "Net", "Price * Qty")
        add_column(db, "orders", "Total", "=ROUND(SUM({Lines.Net}) * (1 - {Customer.Discount}), 2)")
        add_column(db, "orders", "Items", 'sum(line["Qty"] for line in Lines)')
        add_column(db, "orders", "Label", '={Customer.Name} & " #" & id')
        add_column(db, "customers", "Revenue", "=SUM({Orders.Total})")
    return db


def main():
    def show():
        print("Revenue:", *("{Name} {Revenue:.2f}".format(**row) for row in db.execute("SELECT * FROM customers")))

    with closing(create()) as db:
        print("Stored as:", *("{name} {type}".format(**row) for row in db.execute("PRAGMA table_info(orders)")))
        show()
        with db:
            print("A new price writes:", ", ".join(update(db, "lines", 1, {"Price": 35.0})))
        show()
        for number in 1, 2:
            rows = page(db, "orders", "=ROUND(Total / Items, 2)", number)
            print(f"By the price of an item, page {number}:", ", ".join("{Label} {Key}".format(**row) for row in rows))
        rename_column(db, "lines", "Net", "Amount")
        print("After the renaming:", select(db, "formulas", "name", "Total")[0]["source"])


if __name__ == "__main__":
    main()
