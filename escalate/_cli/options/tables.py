"""The groups of options that `run`, `rules` and `report` share."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from escalate._cli.options.language import Language
from escalate._cli.options.parsing import PAIR_EXAMPLES
from escalate._cli.output.messages import UsageError
from escalate._tables.definitions import Formulas, Source
from escalate._tables.errors import quoted
from escalate._tables.options import Format
from escalate._tables.writing import output_format

FormulasFileOption = Annotated[
    Path | None, typer.Option("--formulas", metavar="FILE", help="A TOML file of formulas; options add to it.")
]


def pair_option(name: str, meaning: str) -> Any:
    return typer.Option(name, metavar="NAME FORMULA", help=f"{meaning} Repeatable.")


def name_option(name: str, meaning: str) -> Any:
    return typer.Option(name, metavar="NAME", help=f"{meaning} Repeatable.")


def _output_option(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, **settings, rich_help_panel="Writing the result")


@dataclass(frozen=True)
class Computing(Language):
    derive: Annotated[
        list[str] | None, pair_option("--derive", "A value for each row, for other formulas to use; not written.")
    ] = None
    totals: Annotated[
        list[str] | None, pair_option("--total", "A value over the whole table, in which each column is a list.")
    ] = None
    where: Annotated[
        list[str] | None,
        typer.Option("--where", metavar="FORMULA", help="Use only the rows where this is true. Repeatable."),
    ] = None
    windows: Annotated[
        list[str] | None,
        pair_option("--window", "A column from a formula that sees each column as a list, such as cumsum(net)."),
    ] = None
    order: Annotated[
        list[str] | None, name_option("--order", "The order in which windows see the rows: NAME or 'NAME desc'.")
    ] = None
    partition: Annotated[
        list[str] | None, name_option("--partition", "Compute windows apart for each value of this column or field.")
    ] = None

    def formulas(
        self, fields: Sequence[str] | None = None, by: Sequence[str] | None = None, pivot: Sequence[str] | None = None
    ) -> Formulas:
        conditions = self.where or []
        return Formulas(
            fields=_paired("--field", "field", fields or []),
            derive=_paired("--derive", "field", self.derive or []),
            totals=_paired("--total", "total", self.totals or []),
            where=[Source(text, "--where" + f" {quoted(text)}" * (len(conditions) > 1)) for text in conditions],
            windows=_paired("--window", "window", self.windows or []),
            by=_names("--by", by),
            pivot=_names("--pivot", pivot),
            order=_names("--order", self.order),
            partition=_names("--partition", self.partition),
            setting=self.setting(),
        )


@dataclass(frozen=True)
class Writing:
    sort: Annotated[
        list[str] | None, _output_option("--sort", metavar="NAME", help="Sort by this column or field. Repeatable.")
    ] = None
    descending: Annotated[bool, _output_option("--desc", help="Sort from the largest to the smallest.")] = False
    limit: Annotated[int | None, _output_option("--limit", min=0, metavar="N", help="Write only N rows.")] = None
    target: Annotated[
        Path | None, _output_option("--output", "-o", metavar="OUT", help="Write to this file, in its suffix's format.")
    ] = None
    to: Annotated[
        Format | None,
        _output_option("--to", metavar="FORMAT", help="The output's: csv, tsv, json, jsonl, xlsx or parquet."),
    ] = None
    as_json: Annotated[bool, _output_option("--json", help="The same as --to json.")] = False
    raw: Annotated[bool, _output_option("--raw", help="Put no apostrophe before text like a formula.")] = False

    @property
    def path(self) -> Path | None:
        """None for standard output."""
        return None if str(self.target) == "-" else self.target

    @property
    def sort_names(self) -> list[Source]:
        return _names("--sort", self.sort)

    def require_other_than(self, formulas: Path) -> None:
        if self.path and self.path.is_file() and formulas.is_file() and self.path.samefile(formulas):
            raise UsageError(f"-o names {formulas}, which holds the formulas", "give -o another name")

    def checked_format(self) -> Format:
        if self.descending and not self.sort:
            raise UsageError(
                "--desc needs --sort", "write it as --sort revenue --desc; for a window, --order 'net desc'"
            )
        if self.as_json and self.to not in (None, Format.JSON):
            raise UsageError(f"--json and --to {self.to} ask for different formats", "give one of them")
        return output_format(self.path, Format.JSON if self.as_json else self.to)


def _names(option: str, names: Sequence[str] | None) -> list[Source]:
    return [Source(name.strip(), option) for name in names or []]


def _paired(option: str, noun: str, pairs: Sequence[str]) -> dict[str, Source]:
    sources: dict[str, Source] = {}
    for name, text in zip(map(str.strip, pairs[::2]), pairs[1::2], strict=True):
        if not name:
            raise UsageError(f"a {noun} needs a name", PAIR_EXAMPLES[option])
        if name in sources:
            raise UsageError(f"two {noun}s are named {quoted(name)}", "give each its own name")
        sources[name] = Source(text, f"{noun} {quoted(name)}")
    return sources
