"""A file of rules or formulas as a `Flow`, for programs, for `exprlang test` and for the service."""

import logging
import os
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from escalate._tables.definitions import BadFormula
from escalate._tables.errors import TableError
from escalate._tables.formulas.constants import require_own_names, with_constants
from escalate._tables.formulas.names import require_distinct
from escalate._tables.lookups.loading import Lookups
from escalate._tables.rules.files import load_rules
from escalate._tables.rules.policy import Policy
from escalate._tables.rules.sources import Rules
from exprlang import Flow, InvalidFormula
from exprlang._bridge.formulas import Evaluator
from exprlang._bridge.sets import evaluator_or_default

_log = logging.getLogger("escalate.load")


def load(path: str | os.PathLike[str], *, evaluator: Evaluator | None = None) -> Flow:
    """The flow of a rules file, of a formulas file, or of a decision table in CSV or xlsx.

    `evaluator` is an `Environment` or an `Engine`, to which the file's settings, constants and formulas are added.
    Raises `OSError` if the file cannot be opened, and a `FormulaError` that names the place for any mistake in it.
    """
    evaluator = evaluator_or_default(evaluator)
    Path(path).open("rb").close()
    try:
        return flow_of(load_rules(Path(path), or_formulas=True), evaluator, _log.warning)
    except BadFormula as bad:
        raise bad.error._within(bad.place, again=True) from None
    except TableError as error:
        raise InvalidFormula(str(error), code="bad-file", hint=error.hint) from None


def flow_of(rules: Rules, evaluator: Evaluator, on_note: Callable[[str], None]) -> Flow:
    formulas, setting = rules.formulas, rules.formulas.setting
    whole = (*formulas.where, *formulas.keys, *formulas.totals.values(), *formulas.windows.values())
    for source in whole[:1]:
        hint = "run this file with `exprlang run` or `exprlang report`; in Python, group rows with an exprlang.Summary"
        raise TableError(f"{source.place}: {source.label} needs a whole table, and a flow sees one row", hint)
    if not (rules.steps or formulas.fields or formulas.derive):
        raise TableError("the file has no fields and no rules", "add [fields], [[steps]] or [[rules]]")
    schema, policy = evaluator._env._schema, Policy(rules)
    require_distinct((), formulas)
    require_own_names(formulas, schema.names if schema else (), "field")
    stated = {name: value for name, value in setting.options.items() if getattr(setting, name)}
    evaluator = with_constants(evaluator._replace(**stated, fields=None), setting)
    notes = rules.notes
    if formulas.lookups:
        with ExitStack() as stack:
            lookups = Lookups(stack)
            evaluator = lookups.load(evaluator, formulas, policy.sources(evaluator))
            notes += lookups.notes
    flow = policy.flow(evaluator._replace(fields=schema), {**formulas.derive, **formulas.fields})
    for note in notes:
        on_note(note)
    return flow
