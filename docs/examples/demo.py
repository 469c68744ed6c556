"""Computes fields over orders.csv, showing where each formula ran and how long it took, then runs the examples."""

import csv
import runpy
import sys
import time
from datetime import date
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

import escalate
import exprlang

FIELDS = {
    "total": "round(price * qty * (1 - coalesce(discount, 0)), 2)",
    "status": '"paid" if paid else "chase" if total > 500 else "open"',
    "label": 'f"{upper(item)} x{qty}"',
    "name": "customer.title()",  # A method is outside the language, so this one escalates.
}
MISHAPS = ["prise * qty", "9 ** 9 ** 9"]
PARSERS = {"placed": date.fromisoformat, "price": float, "qty": int, "discount": float, "paid": "true".__eq__}
JOBS = {
    "invoice": "Formula fields: the lines of an invoice, in exact decimals",
    "approvals": "Workflow rules: where each expense claim goes",
    "sales": "A report: revenue by month",
}

console = Console(markup=False, highlight=False, emoji=False)


def read_orders():
    with Path(__file__).with_name("orders.csv").open(encoding="utf-8", newline="") as file:
        return [
            {name: PARSERS.get(name, str)(cell) if cell else None for name, cell in row.items()}
            for row in csv.DictReader(file)
        ]


def choose_sandbox():
    """An engine never falls back by itself, so a program that wants to must name both."""
    try:
        try_sandbox("firecracker")
    except escalate.SandboxUnavailable:
        console.print("Sandbox: wasm, one WebAssembly instance for each job.")
        console.print("Firecracker does not work here yet; `exprlang doctor` says why.")
        return try_sandbox("wasm")
    console.print("Sandbox: firecracker, one microVM for each job.")
    return "firecracker"


def try_sandbox(name):
    with escalate.Engine(sandbox=name, warm=0) as engine:
        engine.evaluate("'a'.upper()")
    return name


def compute(engine, orders):
    timings = Table("field", "formula", "tier", f"{len(orders)} rows took", box=box.SIMPLE)
    for name, source in FIELDS.items():
        formula = engine.compile(source)
        if formula.tier == "fast":
            list(formula.evaluate_many(orders * 10))  # A formula is compiled after its first few rows.
        started = time.perf_counter()
        values = list(formula.evaluate_many(orders))
        timings.add_row(name, source, formula.tier, f"{(time.perf_counter() - started) * 1000:,.3f} ms")
        for order, value in zip(orders, values, strict=True):
            order[name] = value
    return timings


def show_jobs():
    for name, title in JOBS.items():
        console.print(f"\n{title} (docs/examples/{name}.py)", style="bold", soft_wrap=True)
        runpy.run_path(str(Path(__file__).with_name(f"{name}.py")), run_name="__main__")


def main():
    orders = read_orders()
    environment = exprlang.Environment(fields=[*orders[0], *FIELDS])
    with escalate.Engine(environment, sandbox=choose_sandbox()) as engine:
        console.print(compute(engine, orders))

        results = Table("order", *FIELDS, box=box.SIMPLE)
        for order in orders:
            results.add_row(*(str(order[name]) for name in ("order", *FIELDS)))
        console.print(results)

        console.print("A mistake or a runaway formula is an error, and starts no guest:")
        for source in MISHAPS:
            try:
                engine.evaluate(source, orders[0])
            except exprlang.FormulaError as error:
                console.print(f"\n{error}", soft_wrap=True)

    show_jobs()

    console.print("\nThe command line does the same from TOML files:")
    for name in JOBS:
        first_line = Path(__file__).with_name(f"{name}.toml").read_text("utf-8").splitlines()[0]
        console.print(f"  .venv/bin/{first_line.removeprefix('# ')}", soft_wrap=True)
    console.print("\nNow try your own:")
    console.print("  .venv/bin/exprlang run docs/examples/orders.csv --field net 'price * qty'", soft_wrap=True)


if __name__ == "__main__":
    try:
        main()
    except escalate.SandboxError as error:
        sys.exit(f"error: {error}")
