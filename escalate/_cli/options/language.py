"""The options that say how formulas are read, and where they run. Every command that takes a formula has them."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from escalate import Engine
from escalate._cli.options.shared import DEFAULT_SANDBOX, ModulesOption, SandboxOption, open_engine, require_timezone
from escalate._tables.definitions import Missing, Setting
from exprlang import Environment


def _option(name: str, meaning: str, metavar: str | None = None) -> Any:
    return typer.Option(name, metavar=metavar, help=meaning, show_default=False)


@dataclass(frozen=True)
class Language:
    decimal: Annotated[bool, _option("--decimal", "Compute with exact decimals, as money needs.")] = False
    dots: Annotated[bool, _option("--dots", "Let order.total read a key, and name.lower() stay fast.")] = False
    missing: Annotated[
        Missing | None, _option("--missing", "With none, a field or column that is not there is a blank.", "error|none")
    ] = None
    timezone: Annotated[
        str | None, _option("--timezone", "The zone of today() and now(), such as Europe/Berlin; else UTC.", "ZONE")
    ] = None
    sandbox: SandboxOption = DEFAULT_SANDBOX
    modules: ModulesOption = None

    def setting(self) -> Setting:
        if self.timezone is not None:
            require_timezone(self.timezone)
        return Setting(decimal=self.decimal, dots=self.dots, missing=self.missing, timezone=self.timezone)

    def open_engine(self, environment: Environment | None = None) -> Engine:
        return open_engine(environment or Environment(), self.sandbox, self.modules)
