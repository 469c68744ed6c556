"""Prints all that stays compatible: `python -m tests.compatibility.surface > tests/compatibility/surface.txt`."""

import dataclasses
import inspect
import re
from pathlib import Path

import typer

import escalate
import exprlang
import restricted
from escalate._cli import _application
from exprlang import sql
from exprlang._library.python import FUNCTIONS
from exprlang._library.sheet import SHEET_FUNCTIONS
from tests.service.servers import serving

ROOT = Path(__file__).parents[2]
MADE_BY_USERS = (
    "DecisionTable",
    "Engine",
    "Environment",
    "FieldSet",
    "Flow",
    "Limits",
    "Match",
    "Rule",
    "RuleSet",
    "Summary",
)


def surface():
    with serving() as server:
        document = server.client.get("/openapi.json").json()
    return [*python_names(), *commands(), *variables(), *routes(document), *functions()]


def python_names():
    for package in exprlang, sql, escalate, restricted:
        for name in sorted(package.__all__):
            thing, path = getattr(package, name), f"{package.__name__}.{name}"
            if not isinstance(thing, type):
                yield path + parameters(thing)
                continue
            bases = [base.__name__ for base in thing.__bases__ if issubclass(base, Exception)]
            is_made = name in MADE_BY_USERS or (bases and inspect.isfunction(thing.__init__))
            yield path + (parameters(thing.__init__) if is_made else "") + "".join(f" is a {base}" for base in bases)
            yield from (f"{path}.{member}" for member in members(thing))


def members(kind):
    private_bases = [base for base in kind.__mro__ if base.__module__.startswith("exprlang._")]
    names = {*inspect.get_annotations(kind)}.union(*map(vars, (kind, *private_bases)))
    if issubclass(kind, Exception):
        names |= vars(kind("message")).keys() - set(vars(kind.__base__("message")))
    for name in sorted(name for name in names if not name.startswith("_")):
        member = getattr(kind, name, None)
        yield name + (parameters(member) if inspect.isfunction(member) else "")


def parameters(function):
    signature = inspect.signature(function)
    shown = [
        each.replace(annotation=each.empty, default=Default(each.default))
        if each.default is not each.empty
        else each.replace(annotation=each.empty)
        for each in signature.parameters.values()
        if each.name != "self"
    ]
    return str(inspect.Signature(shown))


@dataclasses.dataclass(repr=False)
class Default:
    value: object

    def __repr__(self):
        return repr(self.value) if isinstance(self.value, str | int | float | tuple | None) else "..."


def commands():
    root = typer.main.get_command(_application([]))
    for name, command in [("", root), *sorted(root.commands.items())]:
        start = f"$ exprlang {name}".strip()
        arguments = ["ARGUMENT" for each in command.params if each.param_type_name == "argument"]
        yield " ".join([start, *arguments])
        options = (option for each in command.params if each.param_type_name == "option" for option in each.opts)
        yield from (f"{start} {option}" for option in sorted(options))


def variables():
    sources = (path.read_text("utf-8") for path in (ROOT / "escalate").rglob("*.py"))
    return sorted({f"${name}" for text in sources for name in re.findall(r"\bEXPRLANG_[A-Z_]+", text)})


def routes(document):
    for path, operations in sorted(document["paths"].items()):
        yield from (f"{method.upper()} {path}" for method in operations)
        for operation in operations.values():
            if body := operation.get("requestBody"):
                yield from (
                    f"{path} takes {key}" for key in keys(body["content"]["application/json"]["schema"], document)
                )
            reply = operation["responses"]["200"].get("content", {}).get("application/json", {}).get("schema", {})
            yield from (f"{path} gives {key}" for key in keys(reply, document))


def keys(schema, document, within=()):
    """The paths of the keys in a JSON Schema."""
    if reference := schema.get("$ref"):
        target = document["components"]["schemas"][reference.rpartition("/")[2]]
        return [] if reference in within else keys(target, document, (*within, reference))
    inner = [*schema.get("anyOf", ()), *schema.get("allOf", ()), *filter(None, [schema.get("items")])]
    found = {key for each in inner for key in keys(each, document, within)}
    for name, each in schema.get("properties", {}).items():
        found |= {name, *(f"{name}.{key}" for key in keys(each, document, within))}
    return sorted(found)


def functions():
    yield from sorted(f"> {function.usage}" for function in FUNCTIONS.values())
    yield from sorted(f"> ={function.usage}" for function in SHEET_FUNCTIONS.values())


if __name__ == "__main__":
    print(*surface(), sep="\n")
