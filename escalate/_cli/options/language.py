"""The options that say how formulas are read, and where they run. Every command that takes a formula has them."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from escalate import Engine
from escalate._cli.options.constants import read_constants
from escalate._cli.options.shared import DEFAULT_SANDBOX, ModulesOption, SandboxOption, open_engine, require_timezone
from escalate._cli.output.messages import tell
from escalate._tables.definitions import BadFormula, Formulas, Missing, Setting, Source
from escalate._tables.formulas.constants import require_own_names, with_constants
from escalate._tables.lookups.loading import Lookups
from exprlang import Environment
from exprlang._bridge.formulas import Evaluator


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
    constants: Annotated[
        list[str] | None, _option("--constant", "A value that every formula may read. Repeatable.", "NAME=VALUE")
    ] = None
    lookups: Annotated[
        list[str] | None,
        _option("--lookup", "Another table, whose columns formulas read as {NAME.column}. Repeatable.", "NAME=FILE"),
    ] = None
    sandbox: SandboxOption = DEFAULT_SANDBOX
    modules: ModulesOption = None

    def setting(self) -> Setting:
        if self.timezone is not None:
            require_timezone(self.timezone)
        constants = read_constants(self.constants or (), self.lookups or ())
        return Setting(
            decimal=self.decimal, dots=self.dots, missing=self.missing, timezone=self.timezone, constants=constants
        )

    @contextmanager
    def for_one_row(self, formula: str, fields: Collection[str], *, declared: bool) -> Iterator[Evaluator]:
        """With the constants and lookups, for a row that has these fields."""
        formulas = Formulas(setting=self.setting())
        require_own_names(formulas, fields, "field")
        with ExitStack() as stack:
            engine = stack.enter_context(self.open_engine(Environment(**formulas.setting.options)))
            lookups = Lookups(stack)
            try:
                evaluator = lookups.load(
                    with_constants(engine, formulas.setting), formulas, [Source(formula, "formula")]
                )
            except BadFormula as bad:
                raise bad.error from None
            tell(*(f"note: {line}" for line in lookups.notes))
            yield evaluator._replace(fields=list(fields)) if declared else evaluator

    def open_engine(self, environment: Environment | None = None) -> Engine:
        return open_engine(environment or Environment(), self.sandbox, self.modules)
