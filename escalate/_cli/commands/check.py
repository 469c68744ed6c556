"""`exprlang check`: the mistakes in formulas and in files of them, without running any."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from escalate._cli.options.language import Language
from escalate._cli.options.reading import Reading
from escalate._cli.options.shared import JsonOption
from escalate._cli.output.findings import Checked, findings_document, findings_lines
from escalate._cli.output.messages import ExitCode, UsageError, complain, reported, tell
from escalate._tables.definitions import BadFormula, Formulas, Setting, Source
from escalate._tables.errors import TableError
from escalate._tables.formulas.checking import Entry, check_fields, check_formulas, check_named
from escalate._tables.formulas.column_types import column_types
from escalate._tables.formulas.constants import require_own_names, with_constants
from escalate._tables.formulas.inputs import match_names
from escalate._tables.formulas.places import Places
from escalate._tables.lookups.loading import Lookups
from escalate._tables.reading import Table, open_table
from escalate._tables.rules.checking import check_steps, findings_among, mistake_of_order
from escalate._tables.rules.files import load_rules
from escalate._tables.rules.policy import Policy
from escalate._tables.rules.sheets import is_table
from exprlang._bridge.formulas import Evaluator

_MOST_SCHEMA_BYTES = 4 << 20
# No formula starts or ends so. Slips for `.toml` are here too, since a file that is not there must not pass as ok.
_FILE_NAME = re.compile(
    r"(?:\.{1,2}[/\\]|[/\\][\w.]|~/|[a-z]:\\).*|[^=\n][^\n]*\.(?:to?m+l*|tmol|tolm?|oml|[ct]sv|jsonl?|xlsx|gz|parquet|ya?ml|txt)",
    re.IGNORECASE,
)


def check(
    targets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FORMULA|FILE...", help="Formulas, quoted for the shell, TOML files of them, or decision tables."
        ),
    ] = None,
    *,
    files: Annotated[
        list[Path] | None, typer.Option("--formulas", metavar="FILE", help="A file, whatever its name. Repeatable.")
    ] = None,
    table: Annotated[
        Path | None, typer.Option("--table", metavar="FILE", help="Take the fields and their types from this table.")
    ] = None,
    schema: Annotated[
        Path | None, typer.Option("--fields", metavar="SCHEMA.json", help="Take them from a JSON Schema of a row.")
    ] = None,
    is_report: Annotated[bool, typer.Option("--report", help="The files are for `report`, even without `by`.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    language: Language,
    as_json: JsonOption = False,
    reading: Reading,
) -> None:
    """Find the mistakes in formulas, files of formulas or rules, and decision tables. Runs nothing.

    Example: exprlang check formulas.toml --table orders.csv
    """
    with reported(), ExitStack() as stack:
        given: list[str | Path] = [*map(_formula_or_file, targets or []), *(files or [])]
        if not given:
            raise UsageError("there is nothing to check", "write exprlang check 'price * qty', or give a TOML file")
        if table and schema:
            raise UsageError("--table and --fields both give the fields", "give one of them")
        setting, engine = language.setting(), stack.enter_context(language.open_engine())
        checker = _Checker(engine, setting, _Fields(stack, table, reading, schema), is_report)
        results = [checker.check(each) for each in given]
        for result in results:
            if result.failure:
                complain(str(result.failure), result.failure.hint)
        if as_json:
            print(json.dumps(findings_document(results, strict=strict)))
        else:
            print(*(f"{line}\n" for line in findings_lines(results)), sep="", end="")
    if any(result.failure for result in results):
        raise typer.Exit(ExitCode.USAGE)
    if not all(result.passes(strict=strict) for result in results):
        raise typer.Exit(ExitCode.FORMULA)


def _formula_or_file(argument: str) -> str | Path:
    if re.fullmatch(r"--[a-z][\w-]*(=.*)?", argument):
        raise UsageError(f"there is no option {argument.partition('=')[0]}", "`exprlang check --help` lists them")
    # Unlike a Path, os.path takes any text, however long.
    is_there = os.path.isfile(argument) or (os.sep in argument and os.path.isdir(argument))
    if not is_there and os.path.isfile(f"{argument}.toml"):
        hint = f"write {argument}.toml for the file, or '({argument})' for the formula"
        raise UsageError(f"there is no file {argument}", hint)
    return Path(argument) if is_there or _FILE_NAME.fullmatch(argument) else argument


class _Fields:
    """What the options say of a row."""

    def __init__(self, stack: ExitStack, table: Path | None, reading: Reading, schema: Path | None) -> None:
        self._declared = _read_schema(schema) if schema else None
        self._table: Table | None = None
        self.options = options = reading.options(decimal=False)
        if table:
            self._table = stack.enter_context(open_table(table, options))
        self._lookups = Lookups(stack, self._table, options)

    def declare(
        self, evaluator: Evaluator, formulas: Formulas, others: Sequence[Source], policy: Policy | None = None
    ) -> tuple[Evaluator, list[BadFormula]]:
        """`evaluator` has the constants, and here gets the rows of its lookups too."""
        given, compared = (policy.given, policy.comparisons(evaluator, lambda *_: None)) if policy else ([], iter(()))
        if self._table:
            require_own_names(formulas, self._table.columns)
            match_names(self._table, [*formulas.sources, *(("", each) for each in others)], (), evaluator, given)
        else:
            schema = evaluator._replace(constants={}, formulas={}, fields=self._declared)._env._schema
            require_own_names(formulas, schema.names if schema else (), "field")
        mistakes: list[BadFormula] = []
        evaluator = self._lookups.load(evaluator, formulas, others, on_mistake=mistakes.append)
        tell(*(f"note: {line}" for line in self._lookups.notes))
        if self._table is None:
            return evaluator._replace(fields=self._declared), mistakes
        types, mistake = column_types(self._table, formulas, others, evaluator, given, compared)
        tell(*(f"note: {line}" for line in self._table.notes_on_names()))
        return evaluator._replace(fields=types), [*mistakes, mistake] if mistake else mistakes


class _Checker:
    def __init__(self, evaluator: Evaluator, setting: Setting, fields: _Fields, is_report: bool) -> None:
        self._evaluator, self._setting, self._fields, self._is_report = evaluator, setting, fields, is_report

    def check(self, target: str | Path) -> Checked:
        if isinstance(target, str):
            source = Source(target, "formula")
            evaluator = with_constants(self._evaluator._replace(**self._setting.options), self._setting)
            evaluator, mistakes = self._fields.declare(evaluator, Formulas(setting=self._setting), [source])
            result = Checked(None, {(): Entry(source, evaluator._analyse(target, known={}, strict=True))})
        else:
            try:
                result, mistakes = self._check_file(target)
            except TableError as failure:
                return Checked(target, {}, failure=failure)
        by_place = {entry.source.place: entry for entry in result.entries.values()} if mistakes else {}
        for mistake in mistakes:
            if mistake.place in by_place:
                by_place[mistake.place].add(mistake.error)
        return result

    def _check_file(self, path: Path) -> tuple[Checked, list[BadFormula]]:
        places = None if is_table(path) else Places(path)
        loaded = load_rules(path, self._fields.options, or_formulas=True)
        tell(*(f"note: {line}" for line in loaded.notes))
        setting = loaded.formulas.setting.overlaid(self._setting)
        evaluator = self._evaluator._replace(**setting.options)
        named, setting = check_named(setting, evaluator)
        formulas, policy = replace(loaded.formulas, setting=setting), Policy(loaded)
        evaluator = with_constants(evaluator, setting)
        evaluator, mistakes = self._fields.declare(
            evaluator, formulas, policy.sources(evaluator, lambda *_: None), policy
        )
        if not loaded.steps:
            return Checked(
                path, named | check_formulas(formulas, evaluator, is_report=self._is_report), places
            ), mistakes
        entries, later = check_fields(formulas, evaluator)
        of_steps, findings = check_steps(policy, later)
        mistakes += filter(None, [mistake_of_order(policy, evaluator._replace(fields=None))])
        findings += findings_among(mistakes, policy)
        tables = sum(len(step.table.definition.rows) for step in loaded.steps if step.table)
        return Checked(path, named | entries | of_steps, places, of_tables=findings, table_rows=tables), mistakes


def _read_schema(path: Path) -> Any:
    from escalate._json.schema import InvalidSchema, declaration_of  # Only --fields needs it.

    hint = 'write a JSON Schema of a row, such as {"properties": {"price": {"type": "number"}}}'
    try:
        with path.open("rb") as file:
            data = file.read(_MOST_SCHEMA_BYTES + 1)
        if len(data) > _MOST_SCHEMA_BYTES:
            raise UsageError(f"{path} is larger than {_MOST_SCHEMA_BYTES >> 20} MiB, too large for a schema")
        declared = declaration_of(json.loads(data))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except InvalidSchema as error:
        raise UsageError(f"{path}: {error}", error.hint or hint) from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}", hint) from None
    if declared is None:
        raise UsageError(f"{path} lists no properties", hint)
    return declared
