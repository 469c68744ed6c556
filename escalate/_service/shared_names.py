"""A request's constants and named formulas. Their size is capped before any work is done on them."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

from escalate._service.bodies import invalid
from escalate._service.errors import RequestError
from exprlang import FormulaError, Limits
from exprlang._bridge.json import codec
from exprlang._bridge.quoting import shorten

MOST_NAMES = 1_000
MOST_VALUES = 500_000

TAG_HINT = 'a key that starts with `$` is a tag; for an ordinary one, write {"$dict": [key, value, ...]}'


def read_constants(tree: Mapping[str, Any], limits: Limits) -> dict[str, Any]:
    _require_few("constants", tree)
    level, count = list(tree.values()), 0
    while level:
        if (count := count + len(level)) > MOST_VALUES:
            message = f"constants: there are more than {MOST_VALUES:,} values"
            raise RequestError(413, "too-large", message, "send only the rows and columns that the formula needs")
        containers = (each.values() if type(each) is dict else each for each in level if type(each) in (dict, list))
        level = list(chain.from_iterable(containers))
    return {name: _untagged(name, value, limits) for name, value in tree.items()}


def check_formulas(formulas: Mapping[str, Any], limits: Limits) -> None:
    """Together they may take as long to read as one formula."""
    _require_few("formulas", formulas)
    for heading, source in formulas.items():
        if not isinstance(source, str):
            raise invalid(f"formulas.{shorten(heading)}: should be text", 'write it as in {"double(x)": "x * 2"}')
    if sum(len(text.encode()) for text in chain(formulas, formulas.values())) > limits.source_bytes:
        message = f"formulas: together they have more than {limits.source_bytes:,} bytes"
        raise RequestError(413, "too-large", message, "send only those that the formula calls")


def _require_few(key: str, named: Mapping[str, Any]) -> None:
    if len(named) > MOST_NAMES:
        message = f"{key}: there are more than {MOST_NAMES:,}"
        raise RequestError(413, "too-large", message, "send only those that the formula needs")


def _untagged(name: str, tree: object, limits: Limits) -> object:
    try:
        return codec.untag(tree, limits)
    except codec.Malformed as error:
        raise invalid(f"constants.{shorten(name)}: {error}", TAG_HINT) from None
    except FormulaError as error:
        raise invalid(f"constants.{shorten(name)}: {error.message}", error.hint) from None
