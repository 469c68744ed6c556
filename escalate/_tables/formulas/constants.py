"""Gives an evaluator a command's constants and named formulas, and says where a mistake in them was written."""

import keyword
from collections.abc import Collection, Mapping
from typing import Any

from escalate._tables.definitions import BadFormula, Constant, Formulas, Setting, Source, texts, unlabelled
from escalate._tables.errors import TableError, quoted
from exprlang import Environment, FormulaError
from exprlang._bridge.formulas import Evaluator


def require_plain_name(source: Source) -> None:
    """Its text is the name of a constant or a lookup, which both syntaxes must be able to write."""
    name = source.text
    if not name.isidentifier() or name.startswith("__"):
        hint = "start with a letter, and use only letters, digits and _, as in tax_rate"
        raise TableError(f"{source.place}: {quoted(name)} is not a plain name", hint)
    if keyword.iskeyword(name) or name.upper() in ("TRUE", "FALSE"):
        raise TableError(f"{source.place}: {quoted(name)} is a word of the language", "choose another name")


def require_own_names(formulas: Formulas, inputs: Collection[str], noun: str = "column") -> None:
    """`inputs` are the names that a row has."""
    fields = {*formulas.fields, *formulas.derive}
    taken = [(noun, inputs), ("field", fields), ("total", formulas.totals), ("window", formulas.windows)]
    for name, each in formulas.setting.constants.items():
        for kind, names in taken:
            if name in names:
                raise TableError(f"{each.source.place}: a {kind} is already named {quoted(name)}", "rename one of them")


def with_constants(evaluator: Evaluator, setting: Setting, rows: Mapping[str, Any] | None = None) -> Evaluator:
    """Over those that it has. Until `rows` has them, the lookups are empty, which is enough to compile."""
    if not setting.constants and not setting.named:
        return evaluator
    values = {
        name: _value(name, each, setting) if isinstance(each, Constant) else (rows or {}).get(name, [])
        for name, each in setting.constants.items()
    }
    env, own = evaluator._env, set(map(name_in, setting.named))
    given = env._formulas.given if env._formulas else {}
    named = {heading: text for heading, text in given.items() if name_in(heading) not in own}
    try:
        return evaluator._replace(constants={**env._constants, **values}, formulas=named | texts(setting.named))
    except FormulaError as error:
        for source in setting.named.values():
            if source.label == error._origin:
                raise BadFormula(source.place, unlabelled(error)) from None
        raise
    except (TypeError, ValueError) as error:  # A lookup's JSON nests too deeply, or the like.
        raise TableError(str(error)) from None


def name_in(heading: str) -> str:
    return heading.partition("(")[0].strip()


def _value(name: str, constant: Constant, setting: Setting) -> object:
    value = constant.exact if setting.decimal else constant.value
    try:
        Environment(constants={name: value})
    except (TypeError, ValueError) as error:
        raise TableError(f"{constant.source.place}: {error}") from None
    return value
