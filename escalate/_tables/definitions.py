"""The formulas that a command is asked to compute, each with the place where it was written."""

import copy
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from escalate._tables.options import ReadOptions
from exprlang import Formula, FormulaError
from exprlang._bridge.formulas import Evaluator
from exprlang._bridge.sets import field_label

Key = tuple[str | int, ...]
"""The way to a value in a TOML file."""


class BadFormula(Exception):
    """One of the formulas is a mistake, or has failed in a way that stops the command."""

    def __init__(self, place: str, error: FormulaError) -> None:
        super().__init__(f"{place}: {error}")
        self.place = place
        self.error = error


@dataclass(frozen=True, slots=True)
class Source:
    text: str
    label: str
    """What it is, as in "field `net`"."""
    locate: Callable[[], str] | None = None
    """Gives its file, line and key. Finding the line is work, so it waits for an error."""

    @property
    def place(self) -> str:
        return self.locate() if self.locate else self.label

    def compile(self, evaluator: Evaluator) -> Formula:
        try:
            return evaluator.compile(self.text)
        except FormulaError as error:
            raise BadFormula(self.place, error) from None


Named = tuple[str, Source, Formula]
"""The name is empty for a formula that no other can use."""


@dataclass(frozen=True, slots=True)
class Constant:
    source: Source
    """Its text is the name, and so in a lookup."""
    value: object
    exact: object
    """With its fractions as they were written, for `decimal`."""


@dataclass(frozen=True, slots=True)
class Lookup:
    source: Source
    path: Path
    options: ReadOptions
    advice: str
    """How to give it an option, where it was written."""


class Missing(StrEnum):
    ERROR = "error"
    NONE = "none"


@dataclass(frozen=True, slots=True, kw_only=True)
class Setting:
    """What holds for all the formulas of a command. None leaves a matter to the file, or to the default."""

    decimal: bool = False
    dots: bool = False
    missing: Missing | None = None
    timezone: str | None = None
    constants: Mapping[str, Constant | Lookup] = field(default_factory=dict)
    named: Mapping[str, Source] = field(default_factory=dict)
    """The named formulas, by their headings."""

    @property
    def options(self) -> dict[str, Any]:
        """As an `Environment` takes them, but for the constants and the named formulas."""
        missing, timezone = str(self.missing or Missing.ERROR), self.timezone or "UTC"
        return {"decimal": self.decimal, "dots": self.dots, "missing": missing, "timezone": timezone}

    def overlaid(self, other: "Setting") -> "Setting":
        return Setting(
            decimal=self.decimal or other.decimal,
            dots=self.dots or other.dots,
            missing=other.missing or self.missing,
            timezone=other.timezone or self.timezone,
            constants={**self.constants, **other.constants},
            named={**self.named, **other.named},
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Formulas:
    """What a formulas file, or the options that stand for one, holds."""

    fields: Mapping[str, Source] = field(default_factory=dict)
    totals: Mapping[str, Source] = field(default_factory=dict)
    derive: Mapping[str, Source] = field(default_factory=dict)
    windows: Mapping[str, Source] = field(default_factory=dict)
    where: Sequence[Source] = ()
    by: Sequence[Source] = ()
    """The text of each is a name, and so in the next three."""
    pivot: Sequence[Source] = ()
    order: Sequence[Source] = ()
    partition: Sequence[Source] = ()
    setting: Setting = Setting()

    @property
    def lookups(self) -> dict[str, Lookup]:
        return {name: each for name, each in self.setting.constants.items() if isinstance(each, Lookup)}

    @property
    def keys(self) -> list[Source]:
        """The names that a report groups its rows by."""
        return [*self.by, *self.pivot]

    @property
    def sources(self) -> list[tuple[str, Source]]:
        """Every formula, with its name if it has one."""
        named = (self.derive, self.fields, self.windows, self.totals)
        return [*(pair for each in named for pair in each.items()), *(("", each) for each in self.where)]

    def names(self, columns: Collection[str]) -> list[str]:
        """The columns and fields that are named outside a formula."""
        order = [ordering_of(each, columns)[0] for each in self.order]
        return [each.text for each in (*self.keys, *order, *self.partition)]

    def overlaid(self, other: "Formulas") -> "Formulas":
        """The other's formulas replace those of the same name, and its conditions must hold as well."""
        return Formulas(
            fields={**self.fields, **other.fields},
            totals={**self.totals, **other.totals},
            derive={**self.derive, **other.derive},
            windows={**self.windows, **other.windows},
            where=[*self.where, *other.where],
            by=other.by or self.by,
            pivot=other.pivot or self.pivot,
            order=other.order or self.order,
            partition=other.partition or self.partition,
            setting=self.setting.overlaid(other.setting),
        )


@contextmanager
def placed(sources: Mapping[str, Source]) -> Iterator[None]:
    """Say where the formula was written in which a set of these finds an error."""
    try:
        yield
    except FormulaError as error:
        for name, source in sources.items():
            if error._origin == field_label(name):
                raise BadFormula(source.place, unlabelled(error)) from None
        raise


def unlabelled(error: FormulaError) -> FormulaError:
    """For showing under a heading that names its origin already."""
    bare = copy.copy(error)
    bare.message = error.message.removeprefix(f"{error._origin}: ")
    return bare


def ordering_of(key: Source, known: Collection[str]) -> tuple[Source, bool]:
    """The name in `net` or `net desc`, and whether it descends."""
    found = None if key.text in known else re.fullmatch(r"(.*\S)\s+(asc|desc)", key.text, re.IGNORECASE)
    return (replace(key, text=found[1]), found[2].lower() == "desc") if found else (key, False)


def in_written_order(formulas: Formulas, windowed: Collection[str]) -> list[str]:
    """The windows stand between the fields that need none and those that need one."""
    early = [name for name in formulas.fields if name not in windowed]
    return [*early, *formulas.windows, *(name for name in formulas.fields if name in windowed)]


def texts(sources: Mapping[str, Source]) -> dict[str, str]:
    return {name: source.text for name, source in sources.items()}
