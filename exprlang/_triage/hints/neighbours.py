"""Finds neighbouring tokens that no Python allows, and words the error for a token that is out of place."""

import keyword
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import pairwise

from exprlang._core.errors import InvalidFormula
from exprlang._core.errors.quoting import closest, shorten
from exprlang._core.tree import Between
from exprlang._library.python import FUNCTIONS
from exprlang._syntax.hints import other_tools
from exprlang._syntax.hints.other_syntax import SHEET_HINT
from exprlang._syntax.hints.wording import PYTHON
from exprlang._syntax.tokens import Token
from exprlang._triage.layout import CLOSER_OF, CLOSERS, HEADERS
from exprlang._triage.text import BROKEN_LINE_HINT, Text

_WORDS = frozenset({"NAME", "NUMBER", "IMAGINARY", "None", "True", "False"})
_TEXT_STARTS = frozenset({"STRING", "BYTES", "FSTRING_START"})
_TEXT_ENDS = frozenset({"STRING", "BYTES", "FSTRING_END"})
_VALUE_STARTS = _WORDS | _TEXT_STARTS | {"{"}
_VALUE_ENDS = _WORDS | _TEXT_ENDS | CLOSERS
_INFIX = frozenset("// % & | ^ << >> < > <= >= == != = and or in is += -= *= /= :=".split())
_NEED_A_VALUE = _INFIX | {"+", "-", "**", "~", "not", "@"}
_ENDINGS = CLOSERS | {"NEWLINE", ",", ";", ":", "else", "if", "for", "ECHO", "CONVERSION", "SPEC"}
_LINE_STARTS = frozenset({"NEWLINE", "_INDENT", "_DEDENT"})
_CONTINUATIONS = _INFIX | {"+", "-", "*", "/", "**", "."}
_NOUNS = frozenset(
    "as break class continue def del except from global import lambda pass raise return with yield".split()
)

_FOREIGN_OPERATORS = {
    "&&": "write `and`",
    "||": "write `or`, or `+` to join text",
    "/*": "a comment starts with `#`, and runs to the end of the line",
    "<>": "write `!=`",
    "===": "write `==`",
    "!==": "write `!=`",
    "=>": "write `>=` to compare, `[x * 2 for x in items]` to go through a list, or `lambda x: ...` for a function",
    "=<": "write `<=`",
    "++": "write `+ 1`, or `+= 1` to change a variable",
    "--": "write `- 1`, or `-= 1` to change a variable",
    "%%": "for a remainder, write one `%`",
}
_NEARBY = 8
_EDGE = Token("NEWLINE", "", 0, 0)


def check_neighbours(text: Text, tokens: list[Token]) -> None:
    """Most typos show in two tokens, which spares building the grammar of all Python."""
    for index, (before, token) in enumerate(pairwise([_EDGE, *tokens])):
        if _cannot_follow(before.kind, token.kind):
            raise explain(text, tokens, index)


def _cannot_follow(before: str, kind: str) -> bool:
    if before in _VALUE_ENDS:
        return kind in _VALUE_STARTS and not (before in _TEXT_ENDS and kind in _TEXT_STARTS) and before != "}"
    if kind in _INFIX and (before, kind) != ("not", "in"):
        return before in _NEED_A_VALUE or before in _LINE_STARTS or before in CLOSER_OF or before in ("*", "/")
    if before in ("*", "/"):
        return kind in ("*", "/") or (before == "/" and kind == "NEWLINE")
    return before in _NEED_A_VALUE and (kind in _ENDINGS or kind in ("/", "**"))


def explain(text: Text, tokens: list[Token], index: int) -> InvalidFormula:
    """The error for the token at `index`, which is the first that cannot stand where it does."""
    hints = _Hints(text, tokens, index)
    readings: list[Callable[[], InvalidFormula | None]] = [
        hints.foreign_operator,
        hints.later_python,
        hints.percentage,
        hints.reserved_word,
        hints.line_break,
        hints.foreign_phrase,
        hints.foreign_word,
        hints.two_values,
        hints.single_equals,
        hints.missing_value,
        hints.unfinished_clause,
    ]
    return next(filter(None, (reading() for reading in readings)), None) or hints.out_of_place()


class _Hints:
    """Each public method is one reading of the mistake, and gives None where it does not fit."""

    def __init__(self, text: Text, tokens: list[Token], index: int) -> None:
        self._text, self._tokens, self._index = text, tokens, index
        self._before, self._token, self._after = self._near(-1), self._near(0), self._near(1)
        self._opener, self._clause = self._enclosure()

    def _near(self, offset: int) -> Token:
        index = self._index + offset
        return self._tokens[index] if 0 <= index < len(self._tokens) else _EDGE

    def _enclosure(self) -> tuple[str, list[Token]]:
        """The bracket around the token, if any, and what precedes it there or on its line, less inner brackets."""
        depth = 0
        clause: list[Token] = []
        for token in reversed(self._tokens[: self._index]):
            if token.kind in _LINE_STARTS:
                break
            depth += (token.kind in CLOSERS) - (token.kind in CLOSER_OF)
            if depth < 0:
                return token.kind, clause[::-1]
            if not depth:
                clause.append(token)
        return "", clause[::-1]

    def foreign_operator(self) -> InvalidFormula | None:
        for first, second in ((self._before, self._token), (self._token, self._after), (self._near(-2), self._before)):
            if first.end == second.start and (hint := _FOREIGN_OPERATORS.get(written := first.kind + second.kind)):
                return self._text.mistake(Between(first.start, second.end), f"`{written}` is not an operator", hint)
        if self._token.kind == "//" and self._before.kind in _LINE_STARTS:
            return self._text.mistake(self._token, "`//` needs a value before it", "a comment starts with `#`")
        return None

    def later_python(self) -> InvalidFormula | None:
        """What Python 3.14 and 3.15 added is a mistake on every host, so that a formula runs on each."""
        before, token, first = self._before, self._token, self._clause[0] if self._clause else _EDGE
        word = before.value if before.kind == "NAME" else ""
        if word.lower() in ("t", "rt", "tr") and token.kind == "STRING" and before.end == token.start:
            place, what, hint = before, "a t-string", "use an f-string"
        elif word == "lazy" and token.kind in ("import", "from") and first is before and not self._opener:
            place, what, hint = before, "`lazy`", "leave it out"
        elif first.kind == "except" and token.kind == "," and all(each.kind != ":" for each in self._clause):
            place, what, hint = token, "a list of errors without brackets", "write except (ValueError, TypeError):"
        elif first.kind in ("*", "**") and token.kind == "for" and self._opener:
            place, what, hint = first, "unpacking in a comprehension", "add a loop: [x for xs in lists for x in xs]"
        else:
            return None
        return self._text.mistake(place, f"{what} is not available in a formula", hint)

    def percentage(self) -> InvalidFormula | None:
        number = self._near(-2)
        if self._before.kind != "%" or number.kind != "NUMBER" or not number.value.replace(".", "").isdigit():
            return None
        hint = f"write {shorten(format(Decimal(number.value + 'e-2'), 'f'))}"
        return self._text.mistake(Between(number.start, self._before.end), "`%` means remainder, not percent", hint)

    def reserved_word(self) -> InvalidFormula | None:
        word = self._token
        if self._before.kind == "." and keyword.iskeyword(word.kind):
            hint = f'to read a key, write ["{word.kind}"]'
        else:
            if word.kind not in _NOUNS or self._before.kind in _VALUE_ENDS:
                word = self._before
                if word.kind not in _NOUNS or self._token.kind not in _CONTINUATIONS | _ENDINGS | {"["}:
                    return None
            elif self._after.kind not in _CONTINUATIONS | _ENDINGS | {"["}:
                return None
            hint = f'if it is a field, write field("{word.kind}")'
        return self._text.mistake(word, f"`{word.kind}` is a reserved word, and cannot be used like this", hint)

    def line_break(self) -> InvalidFormula | None:
        before, token = self._before, self._token
        if token.kind == "_INDENT":
            broken = self._after.kind in _CONTINUATIONS | {"if", "else"}
            hint = BROKEN_LINE_HINT if broken else "line it up with the line above"
            return self._text.mistake(token, "this line is indented, but no block starts above it", hint)
        if token.kind == "NEWLINE" and before.kind in _CONTINUATIONS and self._after.kind not in ("NEWLINE", "_DEDENT"):
            return self._text.mistake(before, f"the line ends after `{before.kind}`", BROKEN_LINE_HINT)
        if token.kind in _CONTINUATIONS and before.kind in _LINE_STARTS and self._index:
            return self._text.mistake(token, f"a line cannot start with `{token.kind}`", BROKEN_LINE_HINT)
        return None

    def foreign_phrase(self) -> InvalidFormula | None:
        if self._opener == "{" or not (found := other_tools.phrase(self._tokens, self._index, FUNCTIONS, PYTHON)):
            return None
        return self._text.mistake(found, found.message, found.hint)

    def foreign_word(self) -> InvalidFormula | None:
        if self._before.kind not in _VALUE_ENDS or self._token.kind not in _VALUE_STARTS or self._opener == "{":
            return None
        for word in (self._token, self._before):
            lower = word.value.lower()
            if word.kind == "NAME" and keyword.iskeyword(lower):
                hint = f"write it in lower case: `{lower}`"
                return self._text.mistake(word, f"`{word.value}` is not a word of Python", hint)
        first = self._before
        if first.kind == "NAME" and self._near(-2).kind in _LINE_STARTS:
            if first.value in ("let", "var", "const"):
                return self._text.mistake(first, f"`{first.value}` is not a word of Python", "leave it out")
            if first.value == "print":
                return self._text.mistake(first, "`print` needs brackets", "write print(...)")
            if meant := closest(first.value, ("elif", "import", "return", "while")):
                hint = f'did you mean `{meant}`? For a name with spaces, write field("...")'
                return self._text.mistake(first, f"`{shorten(first.value)}` is not a word of Python", hint)
        return None

    def two_values(self) -> InvalidFormula | None:
        before, token, text = self._before, self._token, self._text
        if before.kind not in _VALUE_ENDS or token.kind not in _VALUE_STARTS:
            return None
        pair = Between(before.start, token.end)
        if before.kind == "NUMBER" and token.kind == "NAME" and before.end == token.start:
            product = f"{text.brief(before)} * {text.brief(token)}"
            hint = f'to multiply, write {product}; for a field, write field("{text.brief(pair)}")'
            return text.mistake(pair, f"`{text.brief(pair)}` is neither a number nor a name", hint)
        if before.kind == "NAME" and token.kind in _WORDS and "\n" not in text.of(pair):
            name = Between(before.start, max(word.end for word in self._words_ahead()))
            hint = f'for a field with spaces in its name, write field("{text.brief(name)}")'
            if self._opener == "{" and self._near(-2).kind == "{" and text.source.startswith("}", name.end):
                braced = Between(self._near(-2).start, name.end + 1)
                hint = f'{SHEET_HINT}; otherwise write field("{text.brief(name)}")'
                return text.mistake(braced, f"`{text.brief(braced)}` is how a spreadsheet formula names a field", hint)
            if self._opener:
                hint = f"put a comma or an operator between them; {hint}"
            return text.mistake(name, f"nothing joins the words of `{text.brief(name)}`", hint)
        joint = "a comma or an operator" if self._opener else "an operator"
        if before.kind in _TEXT_ENDS and before.end == token.start and token.kind in _WORDS:
            hint = "to keep a quote inside text, put the other kind around it: 'say \"hi\"'"
            return text.mistake(token, f"the text ends before `{text.brief(token)}`", hint)
        return text.mistake(token, f"{joint} is missing before `{text.brief(token)}`", "add one, such as `*` or `+`")

    def _words_ahead(self) -> Iterator[Token]:
        offset = 0
        while (word := self._near(offset)).kind in _WORDS:
            yield word
            offset += 1

    def single_equals(self) -> InvalidFormula | None:
        if self._token.kind == "=" and self._before.kind in _VALUE_ENDS:
            return self._text.mistake(self._token, "`=` cannot be used here", "to compare, write `==`")
        if self._token.kind == "=" and self._before.kind in ("=", "<", ">"):
            message = f"`{self._before.kind}=` cannot hold a space"
            return self._text.mistake(Between(self._before.start, self._token.end), message, "remove the space")
        if self._token.kind == "=" and not self._index:
            hint = "a spreadsheet formula has `=` as its very first character"
            return self._text.mistake(self._token, "`=` needs a name before it", hint)
        return None

    def missing_value(self) -> InvalidFormula | None:
        before, token = self._before, self._token
        if before.kind == ".":
            return self._text.mistake(before, "a name is missing after this `.`", 'for an item, write [0] or ["key"]')
        if token.kind not in _ENDINGS | _INFIX | {"*", "/", "**"}:
            return None
        wants_value = before.kind in _NEED_A_VALUE | {"*", "/", "if", "elif", "while", *CLOSER_OF} - {"("}
        in_expression = len(self._clause) > 1 or bool(self._opener)
        if wants_value or (before.kind in ("else", ":") and in_expression and token.kind != "if"):
            hint = f"add a field or a value after `{before.kind}`"
            if before.kind == "*" and self._near(-2).kind == "(" and token.kind == ")":
                hint = "name a field instead of `*`; len(items) counts a list"
            elif self._text.source[before.end : before.end + _NEARBY].lstrip().startswith("#"):
                hint = "`#` starts a comment; a date is written date(2026, 1, 31)"
            elif before.kind in ("and", "or") and token.kind in ("<", ">", "<=", ">=", "==", "!="):
                hint = f"name the field on both sides: x > 1 {before.kind} x < 5"
            return self._text.mistake(before, f"a value is missing after `{before.kind}`", hint)
        if token.kind in _INFIX | {"*", "/", "**", ","} and before.kind in {*_LINE_STARTS, *CLOSER_OF, ","}:
            return self._text.mistake(
                token, f"a value is missing before `{token.kind}`", f"add one, or remove the `{token.kind}`"
            )
        return None

    def unfinished_clause(self) -> InvalidFormula | None:
        token, clause, mistake = self._token, self._clause, self._text.mistake
        kinds = [each.kind for each in clause]
        if token.kind == "if" and kinds == ["else"]:
            return mistake(Between(clause[0].start, token.end), "`else if` is not Python", "write `elif`")
        if token.kind == "if" and self._after.kind == "(" and self._before.kind not in _VALUE_ENDS:
            return mistake(token, "`if` is not a function", "write `a if condition else b`")
        if not self._opener and kinds and kinds[0] in HEADERS and ":" not in kinds and token.kind == "NEWLINE":
            if kinds[:2] == ["if", "("] and self._after.kind != "_INDENT":
                hint = f"write `a if condition else b`, or end the line with `:`; {SHEET_HINT}"
                return mistake(clause[0], "`if` is not a function", hint)
            return mistake(self._before, f"a line that starts with `{kinds[0]}` must end with `:`")
        choices = [each for each in clause[1:] if each.kind in ("if", "else")]
        if choices and choices[-1].kind == "if" and "for" not in kinds and token.kind in _ENDINGS:
            hint = "a filter goes after the `for`" if token.kind == "for" else "write `a if condition else b`"
            return mistake(choices[-1], "this `if` has no `else`", hint)
        if token.kind == "else" and "for" in kinds and self._opener:
            return mistake(token, "a filter cannot have an `else`", "write `a if condition else b` before the `for`")
        if token.kind == "for" and not self._opener and kinds:
            return mistake(token, "a `for` after a value needs brackets around both", "write [value for item in items]")
        if self._before.kind == "not" and self._near(-2).kind in _VALUE_ENDS:
            return mistake(self._before, "`not` cannot join two values", "write `!=`, `not in` or `and not`")
        if token.kind == ";" and self._opener:
            return mistake(token, "`;` cannot separate values", "write `,`")
        if not kinds and token.kind in ("else", "elif", "except", "finally") and not self._opener:
            return mistake(token, f"this `{token.kind}` belongs to no block above it")
        return None

    def out_of_place(self) -> InvalidFormula:
        if self._token.kind not in _LINE_STARTS:
            hint = "remove it; or, if it belongs to a text, put it inside the quotes"
            return self._text.mistake(self._token, f"`{self._text.brief(self._token)}` cannot be used here", hint)
        if self._tokens[0].kind == "@" and "\n" not in self._text.source.strip():
            return self._text.mistake(self._tokens[0], "`@` has no meaning here", "write a field's name without it")
        last = next(token for token in reversed(self._tokens[: self._index]) if token.kind not in _LINE_STARTS)
        return self._text.mistake(last, f"something is missing after `{self._text.brief(last)}`")
