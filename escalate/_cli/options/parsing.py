"""Two things that Typer lacks: groups of options that commands share, and repeatable options of two values."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from itertools import islice
from typing import Any

from typer.core import TyperCommand

from escalate._cli.output.messages import UsageError, reported

PAIR_EXAMPLES = {
    "--field": "write it as --field net 'price * qty'",
    "--derive": "write it as --derive net 'price * qty'",
    "--window": "write it as --window running 'cumsum(net)'",
    "--total": "write it as --total grand '=SUM(Amount)'",
}


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer each parameter that is a dataclass as its fields, and puts them together again for the call."""
    parameters: list[inspect.Parameter] = []
    groups: dict[str, Any] = {}
    for name, parameter in inspect.signature(command).parameters.items():
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(parameter.annotation).parameters.values()
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def flat(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{member: given.pop(member) for member in inspect.signature(group).parameters})
        command(**given)

    signature = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in parameters])
    flat.__signature__ = signature  # type: ignore[attr-defined]
    flat.__annotations__ = {each.name: each.annotation for each in parameters}
    return flat


class PairedOptions(TyperCommand):
    """Passes `--field A B` on as `--field=A --field=B`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = {name for parameter in self.params for name in parameter.opts if name.startswith("-")}
        rewritten: list[str] = []
        rest = iter(args)
        for argument in rest:
            option, equals, attached = argument.partition("=")
            if option not in PAIR_EXAMPLES or option not in options:
                rewritten += [argument, *rest] if argument == "--" else [argument]
                continue
            pair = [attached, *islice(rest, 1)] if equals else list(islice(rest, 2))
            if len(pair) < 2 or options.intersection(pair):
                with reported():
                    raise UsageError(f"{option} needs a name and then a formula", PAIR_EXAMPLES[option])
            rewritten += [f"{option}={part}" for part in pair]
        return super().parse_args(ctx, rewritten)
