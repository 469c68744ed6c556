"""Writes the tables of each grammar beside it: `make grammars`."""

import json
from pathlib import Path

from lark import Lark
from lark.grammar import Rule
from lark.lexer import TerminalDef

from exprlang._syntax.tokens import OPTIONS

PACKAGE = Path(__file__).parents[2] / "exprlang"
FOLDERS = sorted(path.parent.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("grammar.lark"))


def build_parser(folder, change=str):
    return Lark(change((PACKAGE / folder / "grammar.lark").read_text("utf-8")), **OPTIONS)


def tables_of(parser):
    """Lark's own serial form, with lists where it has numbers for keys. The loader supplies the options."""
    data, memo = parser.memo_serialize([TerminalDef, Rule])
    table = data["parser"]["parser"]
    table["tokens"] = [table["tokens"][number] for number in range(len(table["tokens"]))]
    table["states"] = [[state, list(actions.items())] for state, actions in table["states"].items()]
    data["options"] = data["parser"]["lexer_conf"]["lexer_type"] = None
    return json.dumps({"data": data, "memo": list(memo.items())}, separators=(",", ":"))


if __name__ == "__main__":
    for folder in FOLDERS:
        (PACKAGE / folder / "tables.json").write_text(tables_of(build_parser(folder)) + "\n")
