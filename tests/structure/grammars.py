"""Has lark make the tables of each grammar, and writes them beside it: `make grammars`."""

import json
from pathlib import Path

import lark
from lark.lexer import Lexer

PACKAGE = Path(__file__).parents[2] / "exprlang"
FOLDERS = sorted(path.parent.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("grammar.lark"))


class Feed(Lexer):
    """Hands lark the tokens of our own lexers."""

    def __init__(self, conf):
        self._terminals = {terminal.pattern.value: terminal.name for terminal in conf.terminals}

    def lex(self, tokens):
        return (lark.Token(self._terminals.get(kind, kind), value, start) for kind, value, start, _ in tokens)


def build_parser(folder):
    grammar = (PACKAGE / folder / "grammar.lark").read_text("utf-8")
    return lark.Lark(grammar, parser="lalr", lexer=Feed, keep_all_tokens=True, maybe_placeholders=False)


def tables_of(parser):
    """An action is a state to go to, or `~` of a rule to reduce by. Both are numbered in the order first reached."""
    table = parser.parser.parser._parse_table
    order, rules, actions = [table.start_states["start"]], [], []
    for state in order:
        actions.append({})
        for symbol, (_, target) in sorted(table.states[state].items()):
            known = order if type(target) is int else rules
            known += [target] * (target not in known)
            actions[-1][symbol] = known.index(target) if known is order else ~known.index(target)
    return {
        "terminals": dict(sorted((each.pattern.value, each.name) for each in parser.terminals)),
        "accepting": order.index(table.end_states["start"]),
        "rules": list(map(_shaping, rules)),
        "actions": actions,
    }


def _shaping(rule):
    """Its name, its node's name, which of its parts give their children, and whether a lone child stands for it."""
    inlined = [not each.is_term and each.name.startswith("_") for each in rule.expansion]
    return [rule.origin.name, rule.alias or rule.origin.name, inlined, rule.options.expand1 and not rule.alias]


if __name__ == "__main__":
    for folder in FOLDERS:
        text = json.dumps(tables_of(build_parser(folder)), separators=(",", ":"))
        (PACKAGE / folder / "tables.json").write_text(text + "\n")
