"""What people write with the modules. The last line of each is an expression, whose value a row can hold."""

_RECORD = "from typing import NamedTuple, Optional\nclass P(NamedTuple):\n"

PROGRAMS = [
    "import base64\nbase64.b64encode('żó'.encode()).decode(), base64.urlsafe_b64decode('YT8_').decode()",
    "import base64 as b\n[f(b'abcd').decode() for f in (b.b16encode, b.b32encode, b.a85encode, b.b85encode)], "
    "b.b85decode('VPa!s').hex(), b.a85decode('@:E_W').hex(), b.b32decode('MFRGG===').hex()",
    "import bisect\nxs = [1, 5]\nbisect.insort(xs, 3)\nxs, bisect.bisect(xs, 3), bisect.bisect_left(xs, 3, key=abs)",
    "import calendar as c\nc.monthrange(2024, 2)[1], c.isleap(1900), c.month_name[3], c.day_abbr[1:3], "
    "int(c.weekday(2024, 1, 5)), c.monthcalendar(2021, 2)[0], c.timegm((1970, 1, 2, 0, 0, 0))",
    "from calendar import Calendar, SUNDAY\nc = Calendar(SUNDAY)\nfirst = c.monthdatescalendar(2024, 1)[0][0]\n"
    "c.setfirstweekday(2)\nfirst, list(c.iterweekdays())",
    "import csv\nlist(csv.reader('a,\"b,c\"\\n1,2'.splitlines())), list(csv.DictReader(['a;b', '1;2'], delimiter=';'))",
    "import csv\ntext = 'a;b\\n1;2\\n3;4'\nlist(csv.reader(text.splitlines(), csv.Sniffer().sniff(text))), "
    "list(csv.reader(['a\\tb'], 'excel-tab'))",
    "import csv\nclass Out(list):\n  def write(s, line): s.append(line)\nout = Out()\n"
    "csv.writer(out).writerow([1, 'a,b'])\ncsv.DictWriter(out, ['x']).writeheader()\nlist(out)",
    "import difflib as d\nd.get_close_matches('appel', ['apple', 'ape']), d.SequenceMatcher(None, 'ab', 'ac').ratio(), "
    "list(d.unified_diff(['a'], ['b'])), list(d.ndiff(['one'], ['ore'])), list(d.context_diff(['a'], ['b']))",
    """
import functools
def counted(f):
    @functools.wraps(f)
    def wrapper(*args):
        wrapper.calls += 1
        return f(*args)
    wrapper.calls = 0
    return wrapper
@counted
@functools.lru_cache(maxsize=None)
def fib(n):
    "Doc."
    return n if n < 2 else fib(n - 1) + fib(n - 2)
fib(30), fib.calls, fib.__name__, fib.__doc__, counted(len)('ab'), counted(len).__name__""",
    "from functools import cache\n@cache\ndef f(n): return n\nf(1), f(1), f.cache_info().hits",
    "from functools import cmp_to_key, partial, reduce\nimport operator\nreduce(operator.mul, [2, 3], 4), "
    "reduce(max, [1, 2]), partial(int, base=2)('11'), sorted([1, 3, 2], key=cmp_to_key(lambda a, b: b - a))",
    """
import functools
@functools.total_ordering
class V:
    def __init__(self, n): self.n = n
    def __eq__(self, other): return self.n == other.n
    def __lt__(self, other): return self.n < other.n
    @functools.cached_property
    def twice(self): return self.n * 2
V(1) >= V(2), V(1) <= V(1), V(2).twice""",
    "import hashlib\n[hashlib.new(name, b'a').hexdigest() for name in sorted(hashlib.algorithms_guaranteed) "
    "if 'shake' not in name], hashlib.sha256(b'a').hexdigest(), hashlib.shake_128(b'').hexdigest(4), "
    "hashlib.new('SHA1').name, hashlib.md5(bytes(5000)).digest().hex()",
    "import heapq\nh = [3, 1]\nheapq.heapify(h)\nheapq.heappush(h, 2)\n"
    "heapq.heappop(h), heapq.nlargest(1, ['a', 'bb'], key=len), list(heapq.merge([1, 3], [2]))",
    "import html\nhtml.escape('<a href=\"x\">'), html.unescape('&eacute;&#65;')",
    "from operator import itemgetter, truediv\nsorted([(2, 'a'), (1, 'b')], key=itemgetter(0)), truediv(1, 4)",
    "import string\nt = string.Template('$a ${b}c')\n"
    "t.substitute(a=1, b=2), t.safe_substitute({'a': 1}), string.capwords('a b'), string.digits",
    "import string\nclass T(string.Template): delimiter = '%'\nT('%a').substitute(a=1)",
    "import time\nt = time.gmtime(86400.5)\n"
    "tuple(t), t.tm_yday, time.strftime('%Y-%m-%d %z', t), time.asctime(t), time.strptime('3 Feb', '%H %b').tm_mon",
    "from typing import Any, Dict, List, Optional, Union, cast, TYPE_CHECKING\nRow = Dict[str, Optional[Any]] | None\n"
    "def f(x: List[Row]) -> Union[int, 'Later']: return cast(List[int], x)\nf([1]), TYPE_CHECKING",
    "import typing as t\n[isinstance(x, k) for x in ([], {}, None, len) "
    "for k in (t.List, t.Mapping, t.Iterable, t.Callable, t.Optional[list], t.Union[dict, None])]",
    "from typing import Generic, List, NewType, Protocol, TypeVar\nT = TypeVar('T', bound=int)\n"
    "class Has(Protocol[T]):\n  def get(s) -> T: ...\n"
    "class Box(List[T], Generic[T]):\n  def get(s) -> T: return s[0]\nBox[int]([4]).get(), NewType('Id', int)(3)",
    _RECORD + "  'Doc.'\n  x: int\n  y: Optional[int] = 2\n  unit = 'm'\n"
    "  def total(s):\n    z: int = 1\n    return s.x + s.y + z\n"
    "repr(P(1)), P(1).total(), P._fields, P(y=1, x=0)._replace(x=5)._asdict(), P.unit, P(1) == (1, 2), P.__doc__",
    "from typing import NamedTuple\nrepr(NamedTuple('P', [('x', int), ('y', 'str')])(1, 2))",
    "from typing import TypedDict\nclass A(TypedDict, total=False):\n  x: int\nclass B(A):\n  y: int\n"
    "B(x=1, y=2), type(A()) is dict, TypedDict('C', {'a b': int})({'a b': 1})",
    "import urllib.parse\nu = urllib.parse.urlparse('https://me@a.example:8/p?q=1&q=2#f')\n"
    "u.hostname, u.port, urllib.parse.parse_qs(u.query), u._replace(query='').geturl()",
    "from urllib.parse import urlparse, urljoin\nurlparse('//[2001:db8::1]/').hostname, "
    "urlparse('//é.example').netloc, urljoin('https://a.example/b/c', '../d')",
    "from urllib import parse\nparse.quote('é /'), parse.unquote('%C3%A9'), parse.urlencode({'a': [1, 2]}, doseq=True)",
    "import urllib.parse as up, math\nup.quote_plus('a b'), math.floor(1.5)",
    "def f():\n  import urllib.parse\n  return urllib.parse.unquote_plus('a+b')\nf()",
    "import uuid\nstr(uuid.uuid5(uuid.NAMESPACE_DNS, 'a.example')), uuid.uuid3(uuid.NAMESPACE_URL, 'a').hex, "
    "uuid.uuid4().version, uuid.uuid4() != uuid.uuid4(), uuid.UUID(int=5).int",
    # These import something on first use in some version of Python.
    "import math\nmath.factorial(3000) // math.factorial(1500) % 1000003, len(str(7**4000)), int('1' * 4000) % 7",
    "import statistics as s\ns.NormalDist().inv_cdf(0.5), s.mean([1, 2]), s.stdev([1, 3]), s.quantiles([1, 2, 3]), "
    "s.correlation([1, 2], [2, 4]), s.harmonic_mean([1, 1]), s.geometric_mean([1, 1]), "
    "len(s.NormalDist().samples(1, seed=1))",
    "import collections as c, random\nrandom.seed('a')\nc.Counter('aab').most_common(1), random.random(), "
    "dict(c.ChainMap({1: 2}).copy()), list(c.OrderedDict(a=1).items())",
    "import fractions, re, textwrap\nformat(float(fractions.Fraction('1/4')), 'n'), textwrap.dedent(' a'), "
    "textwrap.shorten('a b c d', 6), re.findall(r'\\N{DIGIT ONE}', '1'), re.sub('(a)', r'\\1\\1', 'a')",
]


def cpythons_value(source):
    statements, _, result = source.rpartition("\n")
    namespace = {"__name__": "plain"}
    exec(statements, namespace)
    return eval(result, namespace)
