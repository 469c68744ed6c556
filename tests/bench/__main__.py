"""Print the benchmark's figures as Markdown. Exits with 1 if a target is missed, and 2 if it could not measure."""

import argparse
import sys

from exprlang import FormulaError
from tests.bench.report import Figure, machine, table
from tests.bench.sections import SECTIONS
from tests.bench.workloads import WrongResult


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
    choices = ", ".join(SECTIONS)
    parser.add_argument("sections", nargs="*", default=list(SECTIONS), metavar="SECTION", help=f"any of {choices}")
    names = parser.parse_args().sections
    if unknown := [name for name in names if name not in SECTIONS]:
        parser.error(f"there is no section {unknown[0]!r}; choose from {choices}")

    figures, details = [], []
    for name in names:
        print(f"measuring {name}", file=sys.stderr)
        try:
            for finding in SECTIONS[name]():
                (figures if isinstance(finding, Figure) else details).append(finding)
        except ModuleNotFoundError as error:
            parser.exit(2, f"{name}: {error}; `make bench` installs the peers\n")
        except (FormulaError, WrongResult) as error:
            parser.exit(2, f"{name}: {error}\n")

    summary = table(["What", "Measured", "Target", "Met"], [figure.cells() for figure in figures])
    print(f"{machine()}.", summary, *details, sep="\n\n")
    return 1 if any(figure.missed for figure in figures) else 0


if __name__ == "__main__":
    sys.exit(main())
