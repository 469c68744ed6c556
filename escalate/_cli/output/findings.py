"""What `exprlang check` found, as lines that an editor can jump to, or as JSON."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from escalate._json.documents import Document, analysis_document, diagnostic_document
from escalate._json.tagged import to_json
from escalate._tables.definitions import Key
from escalate._tables.errors import TableError
from escalate._tables.formulas.checking import Entry
from escalate._tables.formulas.places import Places
from escalate._tables.formulas.toml import NAME_LISTS
from escalate._tables.rules.checking import TableFinding
from exprlang import Diagnostic, Span
from exprlang._bridge.quoting import printable, render


@dataclass(frozen=True, slots=True)
class Checked:
    """One argument: a file, or without `path` a formula."""

    path: Path | None
    entries: Mapping[Key, Entry]
    places: Places | None = None
    failure: TableError | None = None
    of_tables: Sequence[TableFinding] = ()
    table_rows: int = 0

    def severities(self) -> Counter[str]:
        found = [each for entry in self.entries.values() for each in entry.analysis.diagnostics]
        return Counter(each.severity for each in (*found, *(each.diagnostic for each in self.of_tables)))

    def passes(self, *, strict: bool) -> bool:
        counts = self.severities()
        return not (self.failure or counts["error"] or (strict and counts["warning"]))

    def located(self) -> list[tuple[Span, Entry, Diagnostic]]:
        """From the top of the file down."""
        found = [
            (self.places.span(key, each.span.start, each.span.end) if self.places else each.span, entry, each)
            for key, entry in self.entries.items()
            for each in entry.analysis.diagnostics
        ]
        return sorted(found, key=lambda finding: finding[0].start) if self.places else found

    def position(self, finding: TableFinding) -> tuple[Path | None, int, int]:
        """Its file, line and column. In a table's own file those are a spreadsheet's row and column."""
        table, row, column = finding.table.definition, finding.row, finding.column
        if sheet := finding.table.sheet:
            return sheet.path, sheet.header_row if row is None else table.numbers[row], sheet.columns[column or 0]
        assert self.places
        keys: list[Key] = [("outputs", 0)]
        if row is not None:
            keys[:0] = [("rows", row, at) for at in (column or 0, *range(len(table.rows[row])))]
        elif column is not None and column < len(table.inputs):
            keys.insert(0, ("inputs", column))
        span = self.places.span(next(filter(self.places.has_text, ((*finding.key, *key) for key in keys))), 0, 0)
        return self.path, span.line, span.column


def findings_lines(results: Sequence[Checked]) -> Iterator[str]:
    for number, result in enumerate(results, 1):
        name = str(result.path or ("<formula>" if len(results) == 1 else f"<formula {number}>"))
        for span, entry, found in result.located():
            headline = f"{name}:{span.line}:{span.column}: {found.severity}[{found.code}]: {found.message}"
            text = result.places.text if result.places else entry.source.text
            first, _, *rest = render(headline, text, span, found.hint).split("\n")
            yield from (first, *rest)  # The headline has the position already.
        for finding in result.of_tables:
            found, cell = finding.diagnostic, _cell_of(finding)
            headline = (
                f"{':'.join(map(str, result.position(finding)))}: {found.severity}[{found.code}]: {cell}{found.message}"
            )
            first, *rest = render(headline, found._source, found.span if found._source else None, found.hint).split(
                "\n"
            )
            yield from (first, *rest[bool(found._source) :])
        if not result.failure:
            yield printable(f"{name}: {_summary(result)}" if result.path or len(results) > 1 else _summary(result))


def _cell_of(finding: TableFinding) -> str:
    """The findings about whole rows name them themselves."""
    return "" if finding.column is None else f"{finding.table.definition.place(finding.row, finding.column)}: "


def _summary(result: Checked) -> str:
    counts = result.severities()
    found = " and ".join(_counted(counts[each], each) for each in ("error", "warning") if counts[each])
    if result.path:
        formulas = sum(key[0] not in NAME_LISTS for key in result.entries)
        parts = [_counted(formulas, "formula")] * bool(formulas or not result.table_rows)
        parts += [_counted(result.table_rows, "table row")] * bool(result.table_rows)
        return f"{found or 'no mistakes'} in {' and '.join(parts)}"
    analysis = result.entries[()].analysis
    return (
        f"ok: gives {analysis.type}, in the {analysis.tier} tier" + f", with {found}" * bool(found)
        if analysis.ok
        else found
    )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def findings_document(results: Sequence[Checked], *, strict: bool) -> Document:
    """A lone formula has the service's shape."""
    passes = all(result.passes(strict=strict) for result in results)
    if len(results) == 1 and results[0].path is None:
        return analysis_document(results[0].entries[()].analysis) | {"ok": passes}
    formulas, diagnostics, unreadable = [], [], []
    for result in results:
        file = result.path and str(result.path)
        if result.failure:
            unreadable.append({"file": file, "message": str(result.failure), "hint": result.failure.hint})
        for key, entry in result.entries.items():
            analysis = analysis_document(entry.analysis)
            del analysis["diagnostics"]
            formulas.append({"file": file, "key": list(key), "formula": entry.source.text, **analysis})
        for span, entry, found in result.located():
            place = {"file": file, "line": span.line, "column": span.column, "in": entry.source.label}
            diagnostics.append(place | diagnostic_document(found))
        for finding in result.of_tables:
            (path, line, column), table = result.position(finding), finding.table.definition
            place = {"file": str(path), "line": line, "column": column, "in": table.place(finding.row, finding.column)}
            if (example := getattr(finding.diagnostic, "example", None)) is not None:
                place["example"] = json.loads(to_json(example))
            diagnostics.append(place | diagnostic_document(finding.diagnostic))
    return {"ok": passes, "diagnostics": diagnostics, "formulas": formulas, "unreadable": unreadable}
