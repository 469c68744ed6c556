"""The modules that a submission may import, as views of chosen members.

A real module would expose its own imports. No member holds state that one row could leave for the next.
"""

import collections
import contextlib
import importlib
import random
import sys
import zoneinfo
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any, NoReturn

from exprlang._bridge.quoting import did_you_mean, shorten
from restricted.guardrail.guards import AUTHORS_MODULE
from restricted.guardrail.refusal import Refusal

# None stands for every public name. A name that this version of Python lacks is left out.
_MEMBERS = {
    "collections": "ChainMap Counter OrderedDict defaultdict deque namedtuple",
    "datetime": "MAXYEAR MINYEAR UTC date datetime time timedelta timezone tzinfo",
    "decimal": """
        Clamped Context ConversionSyntax Decimal DecimalException DecimalTuple DivisionByZero DivisionImpossible
        DivisionUndefined FloatOperation Inexact InvalidOperation MAX_EMAX MAX_PREC MIN_EMIN Overflow ROUND_05UP
        ROUND_CEILING ROUND_DOWN ROUND_FLOOR ROUND_HALF_DOWN ROUND_HALF_EVEN ROUND_HALF_UP ROUND_UP Rounded Subnormal
        Underflow getcontext localcontext setcontext
    """,
    "fractions": "Fraction",
    "itertools": None,
    "json": "JSONDecodeError JSONDecoder JSONEncoder dumps loads",
    "math": None,
    "random": """
        Random betavariate binomialvariate choice choices expovariate gammavariate gauss getrandbits getstate
        lognormvariate normalvariate paretovariate randbytes randint random randrange sample seed setstate shuffle
        triangular uniform vonmisesvariate weibullvariate
    """,
    "re": """
        A ASCII DOTALL I IGNORECASE M MULTILINE Match NOFLAG Pattern PatternError S U UNICODE VERBOSE X compile error
        escape findall finditer fullmatch match search split sub subn
    """,
    "statistics": """
        NormalDist StatisticsError correlation covariance fmean geometric_mean harmonic_mean linear_regression mean
        median median_grouped median_high median_low mode multimode pstdev pvariance quantiles stdev variance
    """,
    "textwrap": "dedent fill indent shorten wrap",
    "unicodedata": """
        bidirectional category combining decimal decomposition digit east_asian_width is_normalized lookup mirrored
        name normalize numeric unidata_version
    """,
    "zoneinfo": "ZoneInfo ZoneInfoNotFoundError",
}

# What the members above, and the methods of text and dates, import only on first use.
_LAZY_IMPORTS = "_strptime copy copyreg heapq importlib.readers importlib.resources time tzdata warnings"
_ENCODINGS = """
    ascii cp437 cp850 cp1250 cp1251 cp1252 idna iso8859-2 iso8859-15 latin-1 mac-roman punycode raw-unicode-escape
    unicode-escape utf-8 utf-8-sig utf-16 utf-16-be utf-16-le utf-32 utf-32-be utf-32-le
"""

_generator: ContextVar[random.Random] = ContextVar("generator")


class ModuleView:
    def __init__(self, name: str, members: dict[str, object]) -> None:
        vars(self).update(members, __name__=name, __all__=tuple(members))

    def __getattr__(self, name: str) -> NoReturn:
        module, members = vars(self)["__name__"], vars(self)["__all__"]
        if name.startswith("__"):  # Python itself probes for these.
            raise AttributeError(name)
        hint = did_you_mean(name, members) or f"`{module}` offers {', '.join(members)}"
        raise Refusal(f"`{module}.{shorten(name)}` is not available in a formula", hint)

    def __repr__(self) -> str:
        return f"<module {vars(self)['__name__']!r}>"


def preload() -> None:
    """Import all that a submission may need, while files can still be read."""
    for name in _LAZY_IMPORTS.split():
        importlib.import_module(name)
    if sys.version_info >= (3, 12):
        importlib.import_module("_pylong")  # For the arithmetic of very large numbers.
    for encoding in _ENCODINGS.split():
        "a".encode(encoding)
    b"\\N{DIGIT ONE}".decode("unicode-escape")
    with contextlib.suppress(zoneinfo.ZoneInfoNotFoundError):
        zoneinfo.ZoneInfo.no_cache("No/Such_Zone")  # A miss tries every source of zones, and imports what each needs.


def _namedtuple(
    typename: str, field_names: str | Iterable[str], *, rename: bool = False, defaults: Iterable[object] | None = None
) -> type:
    # `namedtuple` builds code from the names, and a subclass of `str` could lie to its checks.
    names = field_names.replace(",", " ").split() if isinstance(field_names, str) else field_names
    typename, *names = (str.encode(str(name)).decode() for name in (typename, *names))
    return collections.namedtuple(typename, names, rename=rename, defaults=defaults, module=AUTHORS_MODULE)


def _on_rows_generator(name: str) -> Callable[..., object]:
    """Each row runs in a context of its own, so its `seed()` reaches no other row."""

    def draw(*args: Any, **kwargs: Any) -> object:
        if _generator.get(None) is None:
            _generator.set(random.Random())
        return getattr(_generator.get(), name)(*args, **kwargs)

    return draw


def _view(name: str, chosen: str | None) -> ModuleView:
    real = vars(importlib.import_module(name))
    names = chosen.split() if chosen else [each for each in real if not each.startswith("_")]
    members = {each: real[each] for each in names if each in real}
    if name == "collections":
        members["namedtuple"] = _namedtuple
    if name == "random":
        members |= {each: _on_rows_generator(each) for each in members if each != "Random"}
    return ModuleView(name, members)


VIEWS = {name: _view(name, chosen) for name, chosen in _MEMBERS.items()}
