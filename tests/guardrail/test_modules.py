"""The views of modules: what they give, whose clock they read, and what they refuse."""

import gc
import sys
import time
import types
import weakref
from decimal import Decimal

import pytest

import exprlang
from exprlang._library.python.modules import MODULES, offered_members
from restricted.guardrail import imports
from restricted.guardrail.modules import VIEWS
from restricted.guardrail.program import Program
from tests.guardrail.module_programs import PROGRAMS, cpythons_value
from tests.guardrail.running import NOW, failure, run


@pytest.mark.parametrize("source", PROGRAMS)
def test_program_gives_what_cpython_gives(source):
    assert repr(run(source)) == repr(cpythons_value(source))


def test_a_view_has_every_member_but_those_of_a_later_python():
    lacking = {f"{name}.{each}" for name in MODULES for each in offered_members(name) if each not in vars(VIEWS[name])}
    assert lacking <= {"random.binomialvariate", "re.PatternError"}


def test_no_view_holds_a_real_module():
    assert not [it for view in VIEWS.values() for it in vars(view).values() if isinstance(it, types.ModuleType)]
    assert failure("math.integer").code == "not-allowed"


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("time.time(), time.time_ns()", (NOW.timestamp(), int(NOW.timestamp()) * 10**9)),
        ("time.strftime('%d %H:%M %z %Z')", "01 00:30 +0100 CET"),
        ("time.strftime('%s %%s')", f"{NOW.timestamp():.0f} %s"),
        ("time.gmtime()[:5], time.localtime()[:5]", ((2021, 2, 28, 23, 30), (2021, 3, 1, 0, 30))),
        ("time.ctime(), time.asctime()", ("Mon Mar  1 00:30:00 2021",) * 2),
        ("time.localtime(1625097600)[3:], time.gmtime(-0.5).tm_year", ((2, 0, 0, 3, 182, 1), 1969)),
        ("time.mktime(time.localtime())", NOW.timestamp()),
        ("time.mktime((2020, 19, 1, 2, 0, 0, 0, 0, -1))", 1625097600),
        ("time.mktime((2021, 7, 1, 1, 0, 0, 0, 0, 0))", 1625097600),
        ("[time.mktime(time.localtime(each)) for each in (1635640200, 1635643800)]", [1635640200, 1635643800]),
    ],
)
def test_time_has_the_environments_clock_and_zone(expression, value):
    assert run(f"import time\n{expression}") == value


def test_strftime_is_the_real_modules_at_the_call(monkeypatch):
    monkeypatch.setattr(time, "strftime", lambda layout, parts: "patched")
    assert run("from time import strftime\nstrftime('%Y')") == "patched"


def test_time_without_its_import_says_so():
    assert failure("time.time()").hint == "add a first line: import time"


@pytest.mark.parametrize(
    "source",
    [
        *(
            f"import {member.rpartition('.')[0]}\n{member}"
            for member in """
            base64.encode calendar.setfirstweekday calendar.prmonth calendar.LocaleTextCalendar csv.register_dialect
            csv.field_size_limit difflib.HtmlDiff functools.singledispatch functools.WRAPPER_ASSIGNMENTS
            hashlib.file_digest operator.attrgetter operator.methodcaller string.Formatter time.sleep time.monotonic
            typing.get_type_hints typing.ForwardRef urllib.request urllib.parse.clear_cache uuid.uuid1 uuid.getnode
            """.split()
        ),
        "import urllib.request\n1",
        "import functools\ndef f(): pass\nfunctools.update_wrapper(f, upper, ['__doc__'])",
        "import functools\nfunctools.wraps(upper, assigned=['__doc__'])",
        "import functools\ndef f(): pass\nfunctools.wraps(f)(upper)",
        "import functools, csv\nclass A: pass\nfunctools.wraps(A)(csv.excel)",
        "import functools, uuid\nfunctools.total_ordering(uuid.UUID)",
        "import calendar\ncalendar.Calendar.setfirstweekday(upper, 1)",
        "import csv\ncsv.DictReader.fieldnames.fset(upper, 1)",
        "import csv\ncsv.excel.delimiter = ';'\n1",
        "import uuid\nuuid.NAMESPACE_DNS.__init__(int=1)",
        "import calendar\ncalendar.month_name.__init__('%Y')",
        "math.__init__('math', {'note': 1})",
        "from typing import List\nList.__init__('x')",
        "from typing import List\nisinstance([], List[int])",
        "from typing import Optional\nOptional[int] == int | None",
        "from typing import List\nlist(List)",
    ],
)
def test_refused(source):
    error = failure(source)
    assert (error.code, bool(error.hint)) == ("not-allowed", True)


@pytest.mark.parametrize(
    "source",
    [
        "from typing import NamedTuple\nclass P(NamedTuple):\n  x: int = 1\n  y: int\n1",
        "from typing import NamedTuple\nclass P(NamedTuple):\n  x: int\nP()",
        "from typing import TypedDict\nclass A(TypedDict):\n  x: int\nisinstance({}, A)",
    ],
)
def test_a_record_fails_where_cpythons_does(source):
    with pytest.raises(TypeError):
        cpythons_value(source)
    assert failure(source).code == "type-mismatch"


@pytest.mark.parametrize("use", ["urllib.parse.urlparse(Text('a'))", "typing.List[Text]", "typing.Literal[Text()]"])
def test_no_cache_keeps_what_a_row_made(use):
    kind = weakref.ref(run(f"import typing, urllib.parse\nclass Text(str): pass\n{use}\nText"))
    gc.collect()
    assert kind() is None


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("import operator\noperator.truediv(1, 3) == 1 / 3, operator.floordiv(-7.5, 2)", (True, Decimal(-4))),
        ("import difflib\ndifflib.get_close_matches('abcde', ['abcxy'], cutoff=0.6)", ["abcxy"]),
        ("import time\ntime.gmtime(time.time() + 0.5).tm_min, time.time()", (30, Decimal("1614555000.0"))),
    ],
)
def test_under_decimal(source, value):
    assert repr(Program(source, now=NOW, decimal=True).run({})) == repr(value)


def test_a_t_string_is_a_syntax_error_on_both_sides():
    assert failure("t'{1}'.strings").code == "syntax"
    with pytest.raises(exprlang.InvalidFormula) as caught:
        exprlang.compile("t'{1}'.strings")
    assert caught.value.code == "syntax"


def test_an_import_in_a_row_is_refused_though_the_file_can_be_read(monkeypatch, tmp_path):
    (tmp_path / "late_module.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    imports.preload()
    error = failure("[each() for each in calls]", calls=[lambda: __import__("late_module")])
    assert error.code == "not-allowed"
    assert error.message == "this needs the module `late_module`, which is not available in a formula"
    assert __import__("late_module")
    del sys.modules["late_module"]
