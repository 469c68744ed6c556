"""The formulas file and the `exprlang run` command that repeat the page's work."""

import shlex
from collections.abc import Iterator
from pathlib import PurePath

from starlette.responses import Response

from escalate._sandboxes import kinds
from escalate._service.assistance import answer
from escalate._service.bodies import parse
from escalate._service.desk import Desk
from escalate._service.playground.uploads import Upload, flag
from escalate._service.playground.work import FILE_NAME, Work
from escalate._service.settings import Settings
from escalate._tables.options import Format


def recipe(desk: Desk, body: bytes) -> Response:
    """It does not read the table's content."""
    asked = Work.of(parse(body))
    asked.require_names()
    engine = asked.engine(desk)
    needs_sandbox = any(engine.check(each.formula).tier == "sandbox" for each in asked.formulas)
    commands = {each: _command(asked.table, each, desk.settings, needs_sandbox) for each in (Format.CSV, Format.XLSX)}
    document = {"name": FILE_NAME, "content": asked.file(), "commands": commands, "needs_sandbox": needs_sandbox}
    return answer(document, desk.settings)


def _command(table: Upload, format: Format, settings: Settings, needs_sandbox: bool) -> str:
    words = ["exprlang", "run", _path(table.name), "--formulas", FILE_NAME, *_reading(table)]
    if needs_sandbox:
        words += ["--sandbox", settings.sandbox] * (settings.sandbox != kinds.DEFAULT)
        words += [word for module in settings.modules for word in ("--module", module)]
    return shlex.join([*words, "-o", _path(output_name(table, format))])


def output_name(table: Upload, format: Format) -> str:
    return f"{PurePath(table.name).stem}-result.{format}"


def _reading(table: Upload) -> Iterator[str]:
    for key, given in table.options.items():
        for value in given if isinstance(given, list) else [given]:
            if isinstance(value, bool):
                yield from [flag(key)] * value
            elif str(value).startswith("-"):
                yield f"{flag(key)}={value}"
            else:
                yield from (flag(key), str(value))


def _path(name: str) -> str:
    return f"./{name}" if name.startswith("-") else name
