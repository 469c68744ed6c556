"""Shows the columns of lookups as fields, so that the analysis of a table's columns serves for them too."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from escalate._tables.definitions import BadFormula, Source
from escalate._tables.errors import quoted
from exprlang import Formula, InvalidFormula
from exprlang._bridge.quoting import did_you_mean, shorten
from exprlang._bridge.tree import (
    Call,
    Chain,
    Constant,
    Field,
    Generator,
    HostCall,
    Inlined,
    Let,
    Named,
    Node,
    Variable,
    make_dict,
    rewrite,
    slots_of,
    walk,
)

_KEYED = ("python.subscript", "python.dot")
_GETTERS = ("python.get", "python.get_method")
_BY_POSITION = ("sheet.VLOOKUP", "sheet.HLOOKUP", "sheet.LOOKUP", "sheet.MATCH", "sheet.XMATCH", "sheet.XLOOKUP")
_UNREAD_SLOT = -(1 << 62)


class Outline:
    """A formula in which `{Customers.id}`, and `c["id"]` for a row `c` of that lookup, are the field `Customers.id`.

    `tables` has the columns of each lookup. It is only for analysis, and cannot be run.
    """

    def __init__(self, source: Source, formula: Formula, tables: Mapping[str, Collection[str]]) -> None:
        self._source, self._tables = source, tables
        self.tier, self._syntax = formula.tier, formula._syntax
        self.columns: dict[tuple[str, str], Node] = {}
        """By lookup and column, with where it is read. Those in braces are here even if the lookup lacks them."""
        self._searches: list[BadFormula] = []
        self._rows: dict[int, str] = {}
        for node in walk(formula._tree):
            self._bind(node)
        self._written = formula._tree
        self._tree = self._rewritten(formula._tree)
        self._reads = formula._reads.union(f"{table}.{column}" for table, column in self.columns)
        self.whole = {node.name for node in walk(self._tree) if isinstance(node, Named) and node.name in tables}
        """The lookups of which it may read any column."""
        if submission := getattr(formula, "_submission", None):  # Its tree leaves out much that it may do.
            self.whole |= tables.keys() & submission.constants

    def calls(self, names: Collection[str]) -> list[str]:
        """The text of its calls of these named formulas. Only in the sandbox are they not written out."""
        found = (self._source.text[node.start : node.end] for node in walk(self._written) if isinstance(node, HostCall))
        return [text for text in dict.fromkeys(found) if "(" in text and text.partition("(")[0].strip() in names]

    def mistakes(self, names: Mapping[str, Collection[str]]) -> Iterator[BadFormula]:
        """`names` has all that stand for a column, in each lookup."""
        yield from self._searches
        for (table, column), node in self.columns.items():
            if column not in names[table]:
                hint = did_you_mean(column, names[table]) or f"it has {shorten(', '.join(names[table]))}"
                yield self._mistake(node, f"the lookup {quoted(table)} has no column {quoted(column)}", hint)

    def _bind(self, node: Node) -> None:
        pairs = [(loop.target, loop.iterable) for loop in node.loops] if isinstance(node, Generator) else []
        for target, value in node.bindings if isinstance(node, Let) else pairs:
            if table := self._table_in(value):
                self._rows |= dict.fromkeys(slots_of(target), table)

    def _table_in(self, root: Node) -> str | None:
        """The lookup whose rows a value may hold."""
        for node in walk(root):
            if isinstance(node, Named) and node.name in self._tables:
                return node.name
            if isinstance(node, Variable) and node.slot in self._rows:
                return self._rows[node.slot]
        return None

    def _rewritten(self, node: Node) -> Node:
        node = rewrite(node, self._rewritten)
        if isinstance(node, Call) and node.function.id in _BY_POSITION:
            self._check_search(node)
        if isinstance(node, Call) and node.function.id == "python.dict":
            return _with_keys_shown(node)
        if isinstance(node, Call) and node.function.id == "sheet.follow":
            return self._path(node)
        if isinstance(node, Call) and node.function.id in _GETTERS and len(node.arguments) > 1:
            return self._keyed(node, node.arguments[0], node.arguments[1]) or node
        for at, link in enumerate(node.links) if isinstance(node, Chain) else ():
            assert isinstance(node, Chain)
            if link.function.id not in _KEYED:
                break
            if isinstance(link.operand, Constant) and isinstance(link.operand.value, str):
                holder, rest = replace(node, links=node.links[:at]) if at else node.first, node.links[at + 1 :]
                if cell := self._keyed(node, holder, link.operand):
                    return replace(node, first=cell, links=rest) if rest else cell
                break
        return node

    def _path(self, node: Call) -> Node:
        holder, step = node.arguments
        assert isinstance(step, Constant)
        if not isinstance(holder, Named) or holder.name not in self._tables:
            return self._keyed(node, holder, replace(step, value=step.value.rest)) or node
        known, key, rest = self._tables[holder.name], step.value.key, step.value.rest
        if key.isdigit() and key not in known and rest not in known:  # A row's position, as in `{Rates.0.rate}`.
            return node
        return self._field(node, holder.name, key if key in known and rest not in known else rest)

    def _keyed(self, node: Node, holder: Node, key: Node) -> Node | None:
        table = self._table_in(holder)
        if not (table and isinstance(key, Constant) and type(key.value) is str and key.value in self._tables[table]):
            return None
        kept = Variable(node.start, node.end, "", _UNREAD_SLOT), holder  # It may compare other columns.
        return Let(node.start, node.end, (kept,), self._field(node, table, key.value))

    def _field(self, node: Node, table: str, column: str) -> Field:
        self.columns.setdefault((table, column), node)
        return Field(node.start, node.end, f"{table}.{column}")

    def _check_search(self, call: Call) -> None:
        """A search in whole rows would find nothing, and IFNA would hide that."""
        for given in call.arguments[1:2]:
            while isinstance(given, Call) and given.function.implicit:
                given = given.arguments[0]
            if isinstance(given, Named) and given.name in self._tables:
                columns = [f"{{{given.name}.{each}}}" for each in self._tables[given.name]]
                problem = f"the columns of the lookup {quoted(given.name)} are found by name, not by position"
                hint = f"name them, as in XLOOKUP(key, {shorten(columns[0])}, {shorten(columns[-1])})"
                self._searches.append(self._mistake(given, problem, hint, "type-mismatch"))

    def _mistake(self, node: Node, problem: str, hint: str, code: str = "unknown-key") -> BadFormula:
        text = self._source.text
        if node.end > len(text):  # What a named formula holds lies past the end of its caller's text.
            calls = (each for each in walk(self._written) if isinstance(each, Inlined))
            node = next(call for call in calls if any(part.start == node.start for part in walk(call.body)))
            problem = f"in {quoted(node.name)}: {problem}"
        error = InvalidFormula(problem, code=code, hint=hint)
        return BadFormula(self._source.place, error._at(text, node.start, node.end))


def _with_keys_shown(call: Call) -> Call:
    """A dict comprehension as a display, whose keys the analysis compares with those that are looked up."""
    match call.arguments:
        case [Generator(element=Call(arguments=[key, _]) as pair) as items] if pair.function.id == "python.make_tuple":
            return Call(call.start, call.end, make_dict, (key, items))
    return call
