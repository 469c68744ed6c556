"""Workflow rules: a spreadsheet routes each expense claim. approvals.toml names it, and holds its tests."""

import csv
from pathlib import Path

import escalate

FLOW = escalate.load(Path(__file__).with_suffix(".toml"))
TYPES = {"amount": float, "nights": int, "receipt": lambda cell: cell == "true"}


def read_claims():
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        return [
            {name: TYPES.get(name, str)(cell) if cell else None for name, cell in row.items()}
            for row in csv.DictReader(file)
        ]


def main():
    for claim in read_claims():
        (match,) = FLOW.decide(claim).matches
        print(f"{claim['claim']}  {match.name:<12}", ": ".join(filter(None, match.outputs.values())))


if __name__ == "__main__":
    main()
