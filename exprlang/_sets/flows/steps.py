"""What a flow needs to know of its steps: what each reads and gives, and that they are in an order that works."""

from collections.abc import Collection, Iterator, Sequence

from exprlang._api.formula import Formula
from exprlang._core.errors import InvalidFormula
from exprlang._core.errors.quoting import shorten
from exprlang._sets.decisions.table import DecisionTable
from exprlang._sets.dependencies import reads_of
from exprlang._sets.fields import FieldSet
from exprlang._sets.members import field_label
from exprlang._sets.rules import RuleSet

Step = FieldSet | DecisionTable | RuleSet


def outputs_of(step: Step) -> Collection[str]:
    return step._formulas if isinstance(step, FieldSet) else step._outputs


def labelled(step: Step) -> Iterator[tuple[str, Formula]]:
    """Each formula, with what messages call it."""
    if isinstance(step, FieldSet):
        yield from ((field_label(name), formula) for name, formula in step._formulas.items())
    elif isinstance(step, RuleSet):
        for rule in step._compiled:
            yield from ((rule.label, rule.when), *((rule._of(name), each) for name, each in rule.then.items()))
    else:
        yield from ((step._definition.place(row, at), formula) for formula, row, at in step._compiled.placed)


def inputs_of(steps: Sequence[Step]) -> list[frozenset[str]]:
    """For each step, the names that it is sure to read and that no earlier step gives."""
    given, found = set[str](), []
    for step in steps:
        names = step.fields
        if dotted := {name for name in step._reads if "." in name and name in given}:
            own = outputs_of(step) if isinstance(step, FieldSet) else ()
            sure = {name for _, each in labelled(step) for name in reads_of(each, {*dotted, *own}, "").sure}
            names = names.intersection(sure)
        found.append(names - given)
        given.update(outputs_of(step))
    return found


def mistakes_of_order(steps: Sequence[Step], inputs: Collection[str] = ()) -> Iterator[tuple[int, InvalidFormula]]:
    """Each with its step's place. A step that reads a name and gives it too shows that name to be an input."""
    reads, givers = inputs_of(steps), dict[str, int]()
    for place, step in reversed(list(enumerate(steps))):
        givers.update(dict.fromkeys(outputs_of(step), place))
    for place, step in enumerate(steps):
        for name in sorted(reads[place].difference(inputs)):
            if (giver := givers.get(name, place)) > place and name not in reads[giver]:
                label, formula = next(each for each in labelled(step) if name in each[1].fields)
                message = f"no earlier step gives `{shorten(name)}`: it comes from {_named(steps, giver)}"
                error = InvalidFormula(message, code="step-order", hint="move that step before this one")
                yield place, error._at(formula.source, *formula._place_of(name))._within(label)


def _named(steps: Sequence[Step], place: int) -> str:
    step = steps[place]
    if isinstance(step, DecisionTable) and step._definition.name:
        return f"the later {step._definition.place()}"
    return "a later " + ("field" if isinstance(step, FieldSet) else "rule" if isinstance(step, RuleSet) else "table")
