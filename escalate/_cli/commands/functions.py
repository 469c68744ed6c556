"""`exprlang functions`: the registry, as a list or as one function's help."""

import json
from typing import Annotated

import typer

from escalate._cli.output.messages import ExitCode, complain
from exprlang._bridge.quoting import did_you_mean, shorten
from exprlang._bridge.reference import catalogue


def functions(
    name: Annotated[str | None, typer.Argument(help="A function to explain, in either syntax and any case.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Give names, signatures and examples as JSON.")] = False,
) -> None:
    """List the functions, or explain one."""
    entries = catalogue()
    found = [each for each in entries if name is None or each.name.casefold() == name.casefold()]
    if name is not None and not found:
        hint = did_you_mean(name, [each.name for each in entries]) or "`exprlang functions` lists them all"
        complain(f"there is no function `{shorten(name)}`", hint)
        raise typer.Exit(ExitCode.USAGE)
    if as_json:
        print(json.dumps([each._asdict() for each in found], ensure_ascii=False, indent=2))
    elif name is None:
        for syntax, family in dict.fromkeys((each.syntax, each.family) for each in found):
            print(f"{family} ({syntax} syntax)")
            print(*(f"  {each.usage}" for each in found if (each.syntax, each.family) == (syntax, family)), sep="\n")
    else:
        for each in found:
            print(f"{each.usage}  ({each.syntax} syntax)\n  {each.description}")
            print(*(f"    {source}  →  {result}" for source, result in each.examples), sep="\n")
