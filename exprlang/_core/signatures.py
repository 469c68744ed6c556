"""Signatures in the author's words, for built-ins and host functions alike."""

from collections.abc import Sequence
from inspect import Parameter, Signature

from exprlang._core.errors.exceptions import Mismatch
from exprlang._core.errors.quoting import did_you_mean, shorten

_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


def places(count: int, keywords: Sequence[str]) -> list[int | str]:
    """The position or the keyword of each of a call's arguments. `keywords` names the last of them."""
    return [*range(count - len(keywords)), *keywords]


def usage(name: str, signature: Signature) -> str:
    """Such as `round(number, ndigits=None)`. A default that is no literal shows as `…`."""
    return f"{name}({', '.join(map(shown, signature.parameters.values()))})"


def shown(parameter: Parameter) -> str:
    if parameter.default is Parameter.empty:
        stars = "*" * (parameter.kind == Parameter.VAR_POSITIONAL) + "**" * (parameter.kind == Parameter.VAR_KEYWORD)
        return stars + parameter.name
    # Text stays hidden: a host function's default may be a secret.
    literal = parameter.default is None or parameter.default == "" or type(parameter.default) in (bool, int, float)
    return f"{parameter.name}={parameter.default!r}" if literal else f"{parameter.name}=…"


def require_arguments(name: str, signature: Signature, positional: int, keywords: tuple[str, ...]) -> None:
    """Raise `Mismatch` unless a call of this shape fits the signature."""
    try:
        signature.bind(*range(positional), **dict.fromkeys(keywords))
    except TypeError:
        problem, hint = _misfit(signature, positional, keywords)
        raise Mismatch(f"`{name}` {problem}", hint or f"it is called as {usage(name, signature)}") from None


def _misfit(signature: Signature, positional: int, keywords: tuple[str, ...]) -> tuple[str, str | None]:
    parameters = signature.parameters
    kinds = [each.kind for each in parameters.values()]
    ordered = [each.name for each in parameters.values() if each.kind in _POSITIONAL]
    if positional > len(ordered) and Parameter.VAR_POSITIONAL not in kinds:
        return f"takes at most {len(ordered)} argument{'s' * (len(ordered) != 1)} by position, not {positional}", None
    for keyword in keywords:
        if keyword not in parameters and Parameter.VAR_KEYWORD not in kinds:
            return f"has no parameter `{shorten(keyword)}`", did_you_mean(keyword, parameters)
        if keyword in ordered[:positional]:
            return f"is given `{keyword}` twice", None
        if keyword in parameters and parameters[keyword].kind in (Parameter.POSITIONAL_ONLY, Parameter.VAR_POSITIONAL):
            return f"takes `{keyword}` only by position", f"leave out `{keyword}=`"
    given = {*ordered[:positional], *keywords}
    required = (each for each in parameters.values() if each.kind in (*_POSITIONAL, Parameter.KEYWORD_ONLY))
    absent = [each.name for each in required if each.default is Parameter.empty and each.name not in given]
    return f"needs a value for `{'`, `'.join(absent)}`", None
