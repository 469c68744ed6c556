"""JSON and JSON Lines: a row for each object, and a column for each key."""

import json
from collections import Counter, deque
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from itertools import islice, repeat
from typing import Any

from escalate._tables.errors import TableError, quoted
from escalate._tables.options import Format, ReadOptions
from escalate._tables.reading.decoding import Text
from escalate._tables.reading.source import BATCH_BYTES, SAMPLE_ROWS, Batch, Chunk, RowSource, gathered
from exprlang import FormulaError, Limits
from exprlang._bridge.json import codec

_DOCUMENT_CHARACTERS = 256 * 1024 * 1024
_LINE_CHARACTERS = 16 * 1024 * 1024
_COLUMNS = 16_384
_SHAPE_HINT = 'write a list of objects, as in [{"price": 2.5}, {"price": 4}], or one object on each line'
_LIMITS = Limits()


class Records(RowSource):
    has_exact_text = True

    def __init__(self, name: str, text: Text, options: ReadOptions, format: Format | None) -> None:
        super().__init__(name)
        self._text, self._skipped = text, options.skip_footer or 0
        self._has_tags = False
        self._extra = "the rows that --skip-footer leaves out" if self._skipped else None
        self._mean_size = 0
        self._is_exact = options.decimal
        parse_float = _decimal if options.decimal else float
        # Python writes NaN for a missing number. The infinities stay text, to be reported as stray cells.
        constants = {"NaN": None, "Infinity": "Infinity", "-Infinity": "-Infinity"}.get
        self._decoder = json.JSONDecoder(parse_float=parse_float, parse_constant=constants, object_pairs_hook=_unique)
        self._document = None if self._is_lines(format) else self._read_document()

        self.format = Format.JSONL if self._document is None else Format.JSON
        keys: dict[str, object] = {}
        for number, record, _ in self._records():
            if type(record) is not dict:
                raise self.error(number, f"{quoted(str(record))} is not an object", _SHAPE_HINT)
            keys.update(record)
            if len(keys) > _COLUMNS:
                raise self.error(number, f"the objects have more than {_COLUMNS:,} different keys", _SHAPE_HINT)
        if not keys:
            raise TableError(f"{name} is empty", _SHAPE_HINT)
        self.header = list(keys)
        self._decoder = json.JSONDecoder(parse_float=parse_float, parse_constant=constants)  # Checked, so be quick.

    def sample(self) -> Batch:
        return next(self.batches(SAMPLE_ROWS))

    def batches(self, size: int) -> Iterator[Batch]:
        return map(self._batch, gathered(self._records(), min(size, self.batch_rows), BATCH_BYTES))

    def extra(self) -> str | None:
        found = [self._extra] if self._extra else []

        def number(text: str) -> None:
            if not self._is_exact and not _fits_a_float(text):
                found.append(f"digits of the number {quoted(text)}")
            elif self._is_exact and type(_decimal(text)) is str:
                found.append(f"the number {quoted(text)}")

        def members(pairs: list[tuple[str, Any]]) -> None:
            if len(pairs) == 1 and pairs[0][0].startswith("$"):
                found.append(f"the tag {quoted(pairs[0][0])}")

        decoder = json.JSONDecoder(
            parse_float=number, parse_constant=lambda text: found.append(quoted(text)), object_pairs_hook=members
        )
        for content in (line for _, line in self._lines()) if self._document is None else [self._content()]:
            if found:
                break
            decoder.decode(content)
        return found[0] if found else None

    def _batch(self, chunk: Chunk) -> Batch:
        numbers, rows = chunk.numbers, [list(map(record.get, self.header)) for record in chunk.rows]
        if self._has_tags:
            rows = [[_untagged(cell) if type(cell) in (dict, list) else cell for cell in row] for row in rows]
        return numbers, rows

    def _records(self) -> Iterator[tuple[int, Any, int]]:
        if self._document is not None:
            numbers = range(1, len(self._document) + 1 - self._skipped)
            return zip(numbers, self._document, repeat(self._mean_size), strict=False)
        lines = _but_last(self._lines(), self._skipped) if self._skipped else self._lines()
        return ((number, self._parse(line, number), len(line)) for number, line in lines)

    def _lines(self) -> Iterator[tuple[int, str]]:
        with self._text.opened() as file:
            for number, line in enumerate(iter(lambda: file.readline(_LINE_CHARACTERS), ""), 1):
                if len(line) == _LINE_CHARACTERS:
                    raise self.error(number, f"the line has {_LINE_CHARACTERS:,} characters or more", _SHAPE_HINT)
                if line := line.strip():
                    yield number, line

    def _is_lines(self, format: Format | None) -> bool:
        """Go by the content, for each of the two formats is often saved under the other's suffix."""
        try:
            lines = [line for _, line in islice(self._lines(), 2)]
            if not lines or not lines[0].startswith("{"):
                return not lines
            self._parse(lines[0], 1)
        except TableError:
            return format is Format.JSONL
        return len(lines) > 1 or format is Format.JSONL

    def _content(self) -> str:
        with self._text.opened() as file:
            content = file.read(_DOCUMENT_CHARACTERS + 1)
        if len(content) > _DOCUMENT_CHARACTERS:
            problem = f"{self.name} has more than {_DOCUMENT_CHARACTERS:,} characters of JSON"
            raise TableError(problem, "save it as JSON Lines, which is read a batch at a time")
        return content

    def _read_document(self) -> list[Any]:
        content = self._content()
        rows = self._rows_of(document := self._parse(content, 1))
        if rows is not document:
            self._extra = "the JSON around its rows"
        self._mean_size = len(content) // max(1, len(rows))
        return rows

    def _rows_of(self, document: Any) -> list[Any]:
        if isinstance(document, dict):
            return self._unwrapped(document)
        if not isinstance(document, list):
            raise TableError(f"{self.name} holds one value, not a table", _SHAPE_HINT)
        if document and all(type(row) is list for row in document):
            return self._named(document[0], document[1:])
        return document

    def _unwrapped(self, document: dict[str, Any]) -> list[Any]:
        parts = list(document.values())
        tables = [key for key, part in document.items() if type(part) is list and part and type(part[0]) is dict]
        if len(tables) > 1:
            problem = f"{self.name} holds several lists of objects: {quoted(', '.join(tables))}"
            raise TableError(problem, "save the one that you want as a file of its own")
        if tables:
            if len(document) > 1:
                self.notes["wrapped"] = f"the rows are read from {quoted(tables[0])}, and the other keys are left out"
            return list(document[tables[0]])
        if all(type(document.get(key)) is list for key in ("columns", "data")):
            return self._named(document["columns"], document["data"])
        if parts and all(type(part) is list and len(part) == len(parts[0]) for part in parts):
            return self._named(list(document), [list(row) for row in zip(*parts, strict=True)])
        if parts and all(type(part) is dict for part in parts):
            if all(part.keys() == parts[0].keys() for part in parts) and all(map(str.isdigit, parts[0])):
                return [{name: part[at] for name, part in document.items()} for at in parts[0]]  # As pandas writes.
            raise TableError(f"{self.name} holds an object of objects, not a list of rows", _SHAPE_HINT)
        return [document]

    def _named(self, names: list[Any], rows: list[Any]) -> list[Any]:
        if not all(type(name) is str for name in names) or len(set(names)) < len(names):
            raise TableError(f"{self.name} does not give each column a name of its own", _SHAPE_HINT)
        for number, row in enumerate(rows, 1):
            if type(row) is not list or len(row) != len(names):
                raise self.error(number, f"this is not a list of {len(names)} cells", _SHAPE_HINT)
        return [dict(zip(names, row, strict=True)) for row in rows]

    def _parse(self, content: str, line: int) -> Any:
        if '"$' in content:
            self._has_tags = True
        try:
            return self._decoder.decode(content)
        except json.JSONDecodeError as error:
            where = f"{self.name}, line {line + error.lineno - 1}, column {error.colno}"
            hint = "correct it there; if the file is not JSON, give its --format"
            raise TableError(f"{where}: this is not valid JSON ({error.msg.removesuffix(' at')})", hint) from None
        except _RepeatedKey as error:
            problem, hint = f"an object has the key {quoted(str(error))} twice", "give each its own name"
        except (ValueError, ArithmeticError):
            problem, hint = "a number is too large", "write it as text"
        except RecursionError:
            problem, hint = "the JSON nests too deeply", _SHAPE_HINT
        raise TableError(f"{self.name}{'' if chr(10) in content else f', line {line}'}: {problem}", hint)


class _RepeatedKey(Exception):
    pass


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        raise _RepeatedKey(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return record


def _decimal(text: str) -> Decimal | str:
    number = Decimal(text)
    return number if abs(number.adjusted()) < 1000 else text


def _fits_a_float(text: str) -> bool:
    try:
        return Decimal(repr(float(text))) == Decimal(text)
    except InvalidOperation:  # Its exponent is beyond a `Decimal`'s too.
        return False


def _untagged(cell: Any) -> object:
    """Read back the tags with which dates and decimals are written. Any other `$` key is just data."""
    try:
        return codec.untag(cell, _LIMITS)
    except (codec.Malformed, FormulaError, RecursionError):
        return cell


def _but_last(lines: Iterator[tuple[int, str]], count: int) -> Iterator[tuple[int, str]]:
    held = deque(islice(lines, count))
    for line in lines:
        held.append(line)
        yield held.popleft()
