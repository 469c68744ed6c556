"""The modules that a submission may import, and the members of each that a guest offers."""

import importlib
from collections.abc import Iterable
from functools import cache
from types import ModuleType

# None stands for every public name. Left out is whatever reads attributes by name, sleeps, does I/O, or holds state
# that one row could leave for the next.
_CHOSEN = {
    "base64": """
        a85decode a85encode b16decode b16encode b32decode b32encode b32hexdecode b32hexencode b64decode b64encode
        b85decode b85encode decodebytes encodebytes standard_b64decode standard_b64encode urlsafe_b64decode
        urlsafe_b64encode
    """,
    "bisect": "bisect bisect_left bisect_right insort insort_left insort_right",
    "calendar": """
        Calendar FRIDAY IllegalMonthError IllegalWeekdayError MONDAY SATURDAY SUNDAY THURSDAY TUESDAY WEDNESDAY
        day_abbr day_name isleap leapdays month_abbr month_name monthcalendar monthrange timegm weekday
    """,
    "collections": "ChainMap Counter OrderedDict defaultdict deque namedtuple",
    "csv": """
        Dialect DictReader DictWriter Error QUOTE_ALL QUOTE_MINIMAL QUOTE_NONE QUOTE_NONNUMERIC Sniffer excel
        excel_tab reader unix_dialect writer
    """,
    "datetime": "MAXYEAR MINYEAR UTC date datetime time timedelta timezone tzinfo",
    "decimal": """
        Clamped Context ConversionSyntax Decimal DecimalException DecimalTuple DivisionByZero DivisionImpossible
        DivisionUndefined FloatOperation Inexact InvalidOperation MAX_EMAX MAX_PREC MIN_EMIN Overflow ROUND_05UP
        ROUND_CEILING ROUND_DOWN ROUND_FLOOR ROUND_HALF_DOWN ROUND_HALF_EVEN ROUND_HALF_UP ROUND_UP Rounded Subnormal
        Underflow getcontext localcontext setcontext
    """,
    "difflib": """
        Differ IS_CHARACTER_JUNK IS_LINE_JUNK Match SequenceMatcher context_diff get_close_matches ndiff restore
        unified_diff
    """,
    "fractions": "Fraction",
    "functools": "cache cached_property cmp_to_key lru_cache partial reduce total_ordering update_wrapper wraps",
    "hashlib": """
        algorithms_available algorithms_guaranteed blake2b blake2s md5 new sha1 sha224 sha256 sha384 sha3_224 sha3_256
        sha3_384 sha3_512 sha512 shake_128 shake_256
    """,
    "heapq": "heapify heappop heappush heappushpop heapreplace merge nlargest nsmallest",
    "html": "escape unescape",
    "itertools": None,
    "json": "JSONDecodeError JSONDecoder JSONEncoder dumps loads",
    "math": None,
    "operator": """
        abs add and_ call concat contains countOf delitem eq floordiv ge getitem gt iadd iand iconcat ifloordiv ilshift
        imatmul imod imul index indexOf inv invert ior ipow irshift is_ is_not isub itemgetter itruediv ixor le
        length_hint lshift lt matmul mod mul ne neg not_ or_ pos pow rshift setitem sub truediv truth xor
    """,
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
    "string": """
        Template ascii_letters ascii_lowercase ascii_uppercase capwords digits hexdigits octdigits printable
        punctuation whitespace
    """,
    "textwrap": "dedent fill indent shorten wrap",
    "time": "asctime ctime gmtime localtime mktime strftime strptime struct_time time time_ns",
    "typing": """
        AbstractSet Annotated Any AnyStr Callable ChainMap ClassVar Collection Concatenate Container Counter
        DefaultDict Deque Dict Final FrozenSet Generator Generic Hashable ItemsView Iterable Iterator KeysView List
        Literal LiteralString Mapping Match MutableMapping MutableSequence MutableSet NamedTuple Never NewType NoReturn
        NotRequired Optional OrderedDict ParamSpec Pattern Protocol Required Reversible Self Sequence Set Sized
        SupportsAbs SupportsFloat SupportsIndex SupportsInt SupportsRound TYPE_CHECKING Text Tuple Type TypeAlias
        TypeGuard TypeVar TypedDict Union Unpack ValuesView cast final overload
    """,
    "unicodedata": """
        bidirectional category combining decimal decomposition digit east_asian_width is_normalized lookup mirrored
        name normalize numeric unidata_version
    """,
    "urllib": "parse",
    "urllib.parse": """
        DefragResult ParseResult SplitResult parse_qs parse_qsl quote quote_from_bytes quote_plus unquote unquote_plus
        unquote_to_bytes urldefrag urlencode urljoin urlparse urlsplit urlunparse urlunsplit
    """,
    "uuid": "NAMESPACE_DNS NAMESPACE_OID NAMESPACE_URL NAMESPACE_X500 RFC_4122 UUID uuid3 uuid4 uuid5",
    "zoneinfo": "ZoneInfo ZoneInfoNotFoundError",
}

MODULES = frozenset(_CHOSEN)
PACKAGES = MODULES & {name.rpartition(".")[0] for name in MODULES}
"""These hold only other modules."""
PRELOADED_MODULES = frozenset({"json", "math", "re", "statistics"})
"""These need no import."""


@cache
def offered_members(module: str) -> tuple[str, ...]:
    """What a guest offers of one of `MODULES`, less any name that its version of Python lacks."""
    if chosen := _CHOSEN[module]:
        return tuple(chosen.split())
    return tuple(sorted(name for name in module_members(module) if not name.startswith("_")))


@cache
def module_members(module: str) -> frozenset[str]:
    """Those of the real module, which is one of `MODULES`, but for other modules. A guest offers no others."""
    real = importlib.import_module(module)
    names = getattr(real, "__all__", None) or dir(real)
    parts = (each.removeprefix(f"{module}.") for each in MODULES if each.startswith(f"{module}."))
    return frozenset(name for name in names if not isinstance(vars(real).get(name), ModuleType)) | {"__name__", *parts}


def modules_hint(installed: Iterable[str] = ()) -> str:
    return f"the modules are {', '.join(sorted({*MODULES, *installed} - PACKAGES))}"
