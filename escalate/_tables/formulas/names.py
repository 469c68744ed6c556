"""Checks the names that options and formulas use, and those that they define."""

from collections.abc import Collection, Iterable

from escalate._tables.definitions import BadFormula, Formulas, Source
from escalate._tables.errors import TableError, quoted
from exprlang import FieldSet, Formula, InvalidFormula
from exprlang._bridge.quoting import did_you_mean, shorten


def require_no_self_reference(name: str, source: Source, formula: Formula, inputs: Iterable[str]) -> None:
    """A formula's own name means the input of that name, and the caller has found that there is none."""
    if name in formula.fields:
        message = f"the formula of {quoted(name)} uses {quoted(name)}, but the table has no such column"
        raise BadFormula(source.place, InvalidFormula(message, code="unknown-field", hint=did_you_mean(name, inputs)))


def require_known(names: Iterable[Source], known: Collection[str]) -> None:
    for name in names:
        if name.text not in known:
            hint = did_you_mean(name.text, known) or f"choose from {shorten(', '.join(known))}"
            if "," in name.text and all(part.strip() in known for part in name.text.split(",")):
                hint = "give one name at a time, and repeat the option"
            elif name.text.startswith("-") and name.text[1:] in known:
                hint = f"for the largest first, write --order '{shorten(name.text[1:])} desc', or add --desc to --sort"
            raise TableError(f"{name.place}: there is no column or field {quoted(name.text)}", hint)


def users_of(graph: FieldSet, names: Collection[str]) -> set[str]:
    """These formulas of a set, and all that need them."""
    return {name for name in graph.formulas if not graph._needs([name]).isdisjoint(names)} if names else set()


def require_distinct(columns: Collection[str], formulas: Formulas) -> None:
    computed = {*formulas.fields, *formulas.derive, *formulas.windows}
    for name, source in formulas.totals.items():
        if name in columns or name in computed:
            kind = "column" if name in columns else "field"
            raise TableError(f"{source.place}: a {kind} is already named {quoted(name)}", "give the total its own name")
    for name, source in formulas.derive.items():
        if name in formulas.fields:
            raise TableError(f"{source.place}: two fields are named {quoted(name)}", "give each its own name")
    for name, source in formulas.windows.items():
        if name in formulas.fields or name in formulas.derive:
            raise TableError(f"{source.place}: a field is already named {quoted(name)}", "give the window its own name")
