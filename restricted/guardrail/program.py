"""Compiles a submission behind the guardrail, and runs it on one row at a time."""

import ast
import builtins
import contextlib
import contextvars
import datetime as dt
import io
import sys
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from decimal import Decimal
from functools import partial
from types import CodeType, FunctionType

from exprlang import EvaluationError, FormulaError, InvalidFormula, Limits
from exprlang._bridge import calling
from exprlang._bridge.errors import from_exception
from exprlang._bridge.guest import BUILTINS, ONLY_CALLED, PRELOADED_MODULES, guest_functions, offered_members
from exprlang._bridge.quoting import PYTHON, shorten
from exprlang._bridge.values import NO_FIELDS
from restricted.guardrail import dataframes, decimals, guards, imports, modules, names, policy
from restricted.guardrail.constants import EXTEND, TOUCH, Constants, watched
from restricted.guardrail.dots import Chains, as_result, read_dot
from restricted.guardrail.names import Role
from restricted.guardrail.packages import view_of
from restricted.guardrail.refusal import Refusal
from restricted.guardrail.scopes import Scopes
from restricted.guardrail.source import FILENAME, Source
from restricted.guardrail.stand_ins import clock

_DEFAULT_LIMITS = Limits()
_REHEARSALS = 10  # Until CPython has specialised the compiler's code, which every worker would otherwise do again.
_COMPILE_RECURSION_LIMIT = 12_000
_ZONE_HINT = 'give an area and a place, as in "Europe/Paris"'
# Library functions that are named for the type that they make. Where one is not called, it stands for the type.
_TYPES = {each.__name__.lower(): each for each in (dt.date, dt.datetime, Decimal, dt.time, dt.timedelta)}


def preload() -> None:
    """Import all that a submission may need. Call it before the process loses its access to files."""
    calling.preload()
    imports.preload()
    for _ in range(_REHEARSALS):
        Program("é = text.strip()\né", now=dt.datetime.now(dt.UTC)).run({"text": ""})


class Program:
    """A compiled submission. Raises `InvalidFormula` if it is a mistake or the guardrail refuses it."""

    def __init__(
        self,
        source: str,
        *,
        now: dt.datetime,
        missing_is_none: bool = False,
        decimal: bool = False,
        dots: bool = False,
        optional: Collection[str] = (),
        joined: bool = False,
        limits: Limits = _DEFAULT_LIMITS,
        packages: Collection[str] = (),
        constants: Callable[[], dict[str, object]] | None = None,
        formulas: Mapping[str, Callable[..., object]] = NO_FIELDS,
    ) -> None:
        """`constants` gives a new copy of them each time. `formulas` are the named ones, which shadow the library."""
        self._source, self._dots = Source(source, joined=joined), dots
        self._missing_is_none, self._decimal = missing_is_none, decimal
        self._row: dict[str, object] = {}
        functions = {name: getattr(builtins, name) for name in BUILTINS} | guest_functions(now)
        functions |= {"field": self._field, "print": _print, "type": guards.type_of}
        self._constants = constants and Constants(constants)
        is_watched = bool(self._constants and self._constants.are_changeable)
        rewriting = decimals.Rewriting(self._source, limits) if decimal else None
        chains = partial(Chains, optional=frozenset(optional), lenient=missing_is_none) if dots else None
        self._code, self._fields = _compile(
            self._source, frozenset({*functions, *formulas}), rewriting, chains, packages, is_watched=is_watched
        )
        views = modules.views_with({"time": clock.members(now), **(decimals.MEMBERS if decimal else {})})
        self._builtins = _builtins(functions | decimals.FUNCTIONS if decimal else functions, views, now)
        for name, function in formulas.items():
            self._builtins[Role.FUNCTION.key(name)] = function
            self._builtins.setdefault(name, function)
        if self._constants:
            self._builtins |= {TOUCH: self._constants.touch, EXTEND: self._constants.extend}
        self._builtins[policy.METHOD] = partial(guards.uncalled_method, lambda: self._row)
        self._builtins[policy.PACKAGE] = partial(view_of, packages)
        # A package imports parts of itself on first use, which the usual context forbids.
        self._context = contextvars.Context if packages else imports.row_context
        self._has_packages = bool(packages)
        self._reseed = dataframes.reseeding() if packages else lambda: None
        if rewriting:
            self._builtins |= rewriting.names | {Role.TYPE.key("float"): decimals.FLOAT_TYPES}
        if missing_is_none:
            self._builtins = dict.fromkeys(self._fields) | self._builtins

    def run(self, row: dict[str, object]) -> object:
        """The submission's value for `row`, whose containers it may change. Raises a `FormulaError` with a span."""
        if self._decimal:
            row = {name: decimals.without_floats(value) for name, value in row.items()}
        if self._constants:
            row = row | self._constants.for_row()
        namespace = {key: row[name] for key, name in self._fields.items() if name in row}
        namespace["__builtins__"] = self._builtins
        self._row = row
        try:
            if self._has_packages:
                self._reseed()
            value = self._context().run(FunctionType(self._code, namespace))
            if self._has_packages:
                value = dataframes.as_result(value)
            return as_result(value) if self._dots else value
        except (Exception, GeneratorExit, Refusal) as error:
            if isinstance(error, MemoryError):
                namespace.clear()  # Make room for the report.
            failure = self._source.at_failure(self._explain(error), error.__traceback__)
        raise failure  # Out here, so that the failure does not keep the row's frames alive.

    def _explain(self, error: BaseException) -> FormulaError:
        if isinstance(error, Refusal):
            return error._as_error()
        if isinstance(error, FormulaError):
            return error
        if type(error) is NameError and type(error.name) is str and error.name in self._fields:
            return PYTHON.missing_field(self._fields[error.name], self._row)
        if isinstance(error, _MissingField):
            return PYTHON.missing_field(str(error), self._row)
        if type(error) is AttributeError and error.obj is dt.time and error.name in offered_members("time"):
            message = "the module `time` is not imported, and the row has no such field"
            return EvaluationError(message, code="type-mismatch", hint="add a first line: import time")
        if isinstance(error, ImportError):
            return _not_loaded(error)
        if isinstance(error, OSError) and self._has_packages:
            hint = "a formula computes a value from its row; it cannot reach files, threads or the network"
            return InvalidFormula(
                f"this is not available in a formula ({error.strerror or type(error).__name__})",
                code="not-allowed",
                hint=hint,
            )
        if isinstance(error, OSError) and error.filename:
            # Only the name of a zone leads to a file, and the message would show its path.
            return EvaluationError("there is no time zone of this name", code="bad-value", hint=_ZONE_HINT)
        try:
            return decimals.explain(from_exception(error)) if self._decimal else from_exception(error)
        except (Exception, Refusal):  # The author's own `__str__` failed.
            return EvaluationError("the formula raised an error that cannot be shown")

    def _field(self, name: str, /) -> object:
        if not isinstance(name, str):
            raise TypeError("`field` needs the name of a field, as text")
        if name not in self._row and not self._missing_is_none:
            raise _MissingField(name)
        return self._row.get(name)


def _not_loaded(error: ImportError) -> FormulaError:
    needed = f"the module `{shorten(error.name)}`" if type(error.name) is str else "a module"
    message = f"this needs {needed}, which is not available in a formula"
    return InvalidFormula(message, code="not-allowed", hint="compute it another way")


def _print(*values: object, sep: str | None = None, end: str | None = None, flush: bool = False) -> None:
    """Fails where CPython's would, and shows nothing."""
    print(*values, sep=sep, end=end, file=io.StringIO())


class _MissingField(NameError):
    """`field("x")` fails as the bare name would."""


def _builtins(
    functions: dict[str, Callable[..., object]], views: dict[str, modules.ModuleView], now: dt.datetime
) -> dict[str, object]:
    """All that lies behind the row's fields. A submission has no way to reach or change this dict."""
    attributes = guards.Attributes(now)
    values = {name: function for name, function in functions.items() if name not in ONLY_CALLED}
    values |= {name: kind for name, kind in _TYPES.items() if name in functions}
    return {
        **values,
        **{name: views[name] for name in PRELOADED_MODULES},
        **{Role.FUNCTION.key(name): function for name, function in functions.items()},
        **{Role.TYPE.key(name): value for name, value in values.items()},
        **{Role.MODULE.key(name): view for name, view in views.items()},
        policy.READ: attributes.read,
        policy.DOT: partial(read_dot, attributes),
        policy.SLOT: partial(guards.Slot, attributes),
        policy.MODULE: views.__getitem__,
        policy.FOLD: policy.fold,
        "__build_class__": builtins.__build_class__,
        "__import__": _import_for_cpython,
        "__name__": guards.AUTHORS_MODULE,
    }


def _import_for_cpython(name: str, *_: object) -> None:
    """C code such as `strftime` imports through its caller's builtins, then looks in `sys.modules`."""
    if name not in sys.modules:
        __import__(name)


def _compile(
    source: Source,
    functions: frozenset[str],
    rewriting: ast.NodeTransformer | None,
    find_chains: Callable[[Scopes], Chains] | None,
    packages: Collection[str],
    *,
    is_watched: bool,
) -> tuple[CodeType, dict[str, str]]:
    """The code of a function that gives the submission's value, and the field behind each of its globals."""
    try:
        with _room_to_compile():
            body = source.parse()
            if body and isinstance(last := body[-1], ast.Expr):
                body[-1] = ast.copy_location(ast.Return(last.value), last)
            scopes = Scopes(body)
            policy.check_scopes(scopes)
            chains = find_chains and find_chains(scopes)
            fields = names.resolve(scopes, functions, chains.roles if chains else {})
            body = watched(body) if is_watched else body
            module = policy.Policy(chains.dots if chains else {}, packages).node_contents_visit(ast.Module(body, []))
            code = _as_function((rewriting.visit(module) if rewriting else module).body, scopes)
    except Refusal as refusal:
        raise source.at_node(refusal._as_error(), refusal._node) from None
    except SyntaxError as error:
        raise source.syntax_error(error, in_bytes=True) from None
    except (RecursionError, MemoryError) as error:
        raise source.at_node(from_exception(error), None) from None
    if not any(isinstance(node, ast.Return) and scope is scopes.top for node, scope in scopes.nodes):
        hint = "end with an expression, or use `return`"
        failure = InvalidFormula("the formula gives no value", code="no-result", hint=hint)
        raise source.at_node(failure, body[-1] if body else None)
    return code, fields


def _as_function(body: list[ast.stmt], scopes: Scopes) -> CodeType:
    """In a function, `return` works. Its variables are declared global, so they are scoped as in a module."""
    module = ast.parse("def formula(): pass")
    function = module.body[0]
    assert isinstance(function, ast.FunctionDef)
    function.body += [ast.Global(list(scopes.top.bound)), *body] if scopes.top.bound else body
    code = compile(ast.fix_missing_locations(module), FILENAME, "exec", dont_inherit=True, optimize=0)
    return next(constant for constant in code.co_consts if isinstance(constant, CodeType))


@contextlib.contextmanager
def _room_to_compile() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _COMPILE_RECURSION_LIMIT))
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        sys.setrecursionlimit(limit)
