"""The page's formulas. They become the formulas file that it offers, which is loaded as `exprlang run` loads one."""

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from escalate._engine import Engine
from escalate._service.bodies import Body
from escalate._service.desk import Desk
from escalate._service.playground.uploads import Upload
from escalate._tables.definitions import Formulas, Source
from escalate._tables.errors import quoted
from escalate._tables.formulas.files import load_formulas
from escalate._tables.formulas.toml import VERSION
from escalate._tables.job import Job, Listener
from escalate._tables.lookups.loading import Lookups
from escalate._tables.options import Format
from escalate._tables.reading import Table
from exprlang import Environment, InvalidFormula

MOST_FORMULAS = 50
FILE_NAME = "formulas.toml"

Name = Annotated[str, Field(max_length=200)]

_CONTROL = "\x00-\x08\x0b-\x1f\x7f"


class Written(Body):
    kind: Literal["field", "total"]
    name: Name
    formula: str

    @property
    def key(self) -> tuple[str, str]:
        """In the formulas file."""
        return f"{self.kind}s", self.name

    @property
    def label(self) -> str:
        return f"{self.kind} {quoted(self.name)}"


class Language(Body):
    decimal: bool = False
    dots: bool = False

    def engine(self, desk: Desk) -> Engine:
        return _engine(desk, Environment(decimal=self.decimal, dots=self.dots))


class Work(Language):
    table: Upload
    formulas: Annotated[list[Written], Field(max_length=MOST_FORMULAS, fail_fast=True)]

    def misnamed(self) -> dict[int, InvalidFormula]:
        """By their places, the formulas whose names a file cannot hold."""
        found, taken = {}, set()
        for at, each in enumerate(self.formulas):
            if not each.name or each.name != each.name.strip():
                problem = f"a {each.kind} needs a name, with no space at either end"
            elif each.name == "where":
                problem = "a formulas file keeps the name `where` for its filter"
            elif each.name in taken:
                problem = f"two formulas are named {quoted(each.name)}"
            else:
                taken.add(each.name)
                continue
            found[at] = InvalidFormula(problem, code="bad-value", hint=f"give this {each.kind} a name of its own")
        return found

    def require_names(self) -> None:
        for error in self.misnamed().values():
            raise error

    def well_named(self) -> dict[int, Written]:
        misnamed = self.misnamed()
        return {at: each for at, each in enumerate(self.formulas) if at not in misnamed}

    def file(self) -> str:
        """The client's text stands only in keys and texts under two headings, so it can name no other file."""
        return "".join(f"{line}\n" for line in self._lines())

    def loaded(self) -> Formulas:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, FILE_NAME)
            path.write_bytes(self.file().encode())
            formulas = load_formulas(path)
        # Messages name a formula as the page does, and not by its line.
        fields, totals = (
            {name: Source(source.text, source.label) for name, source in each.items()}
            for each in (formulas.fields, formulas.totals)
        )
        return replace(formulas, fields=fields, totals=totals)

    def _lines(self) -> Iterator[str]:
        yield f"version = {VERSION}"
        yield from (f"{key} = true" for key in ("decimal", "dots") if getattr(self, key))
        for kind in "field", "total":
            if written := [each for each in self.well_named().values() if each.kind == kind]:
                yield f"\n[{kind}s]"
                yield from (f"{_key(each.name)} = {_text(each.formula)}" for each in written)


def new_job(desk: Desk, table: Table, formulas: Formulas, listener: Listener, format: Format) -> Job:
    return Job(table, Lookups(ExitStack(), table), formulas, partial(_engine, desk), listener, format)


def _engine(desk: Desk, environment: Environment) -> Engine:
    return desk.engine.using(environment._replace(limits=desk.settings.ceilings.limits))


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _escaped(name)


def _text(text: str) -> str:
    """Without escapes where TOML allows that, since people will edit the file."""
    if not re.search(f"['\n{_CONTROL}]", text):
        return f"'{text}'"
    if not re.search(f"'''|[{_CONTROL}]", text):
        return f"'''\n{text}'''"
    return _escaped(text)


def _escaped(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")
