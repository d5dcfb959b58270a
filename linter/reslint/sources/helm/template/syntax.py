"""Go's template syntax. Helm has accepted the text, so mistakes are passed over."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct, field

from reslint.record import Record
from reslint.sources.helm.template.value import Value

QUOTED = r'"(?:\\.|[^"\\\n])*"|`[^`]*`'
ACTION = re.compile(rf'\{{\{{(-\s+)?(/\*.*?\*/\s?|(?:{QUOTED}|[^"`])*?)(\s-)?\}}\}}', re.DOTALL)
_TOKEN = re.compile(rf'{QUOTED}|\)[\w.]*|:=|[(|=,]|[^\s()|=,:"`]+')
_KEYWORD = re.compile(r"(if|with|range|define|block|else|end)\b\s*")
_DEFINITION = r'\{\{-?\s*(?:define|block)\s+"([^"]+)"'
_CONSTANTS = {"true": True, "false": False, "nil": None}


class Access(Record):
    """`.a.b`, `$name.a` or `(pipeline).a`. The dot is a variable called "."."""

    start: str | Pipeline
    fields: tuple[str, ...]


#: A Value is a literal, and a bare string is the name of a function.
Term = Value | Access | str


class Pipeline(Record):
    commands: tuple[tuple[Term, ...], ...]
    variables: tuple[str, ...] = ()
    declares: bool = False


class Action(Record):
    """What stands between double braces."""

    #: if, with, range, define, else, end, comment, assignment or print. A `block` is a define.
    keyword: str
    source: str
    #: Its first line, counted from 0.
    line: int

    @property
    def opens(self) -> bool:
        return self.keyword in ("if", "with", "range", "define")

    @property
    def argument(self) -> str:
        """The source after its keyword."""
        found = _KEYWORD.match(self.source)
        return self.source[found.end() :] if found else self.source

    @property
    def variables(self) -> tuple[str, ...]:
        """Those that it declares or assigns."""
        argument = (_action(self.argument, self.line) if self.keyword == "else" else self).argument
        return parse_pipeline(argument).variables if argument.startswith("$") else ()


class Statement(Struct):
    """Text, or an action with all that it encloses. `keyword` is text, or that of an `Action`."""

    keyword: str
    source: str
    line: int
    body: list[Statement] = field(default_factory=list)
    otherwise: list[Statement] = field(default_factory=list)


def actions_in(text: str) -> Iterator[tuple[Action, re.Match[str]]]:
    """Yield each action with its match of ACTION, whose groups 1 and 3 are the trim markers."""
    position = line = 0
    for match in ACTION.finditer(text):
        line += text.count("\n", position, match.start())
        position = match.start()
        yield _action(match[2], line), match


def definitions_in(text: str) -> Iterator[tuple[str, str]]:
    """Yield the name of each named template, and the text up to the next. Quicker than `parse`."""
    parts = re.split(_DEFINITION, text)
    return zip(parts[1::2], parts[2::2], strict=True)


@lru_cache(maxsize=512)
def parse(text: str) -> list[Statement]:
    top: list[Statement] = []
    # Each open block, and the list that is being filled.
    blocks = [(Statement("define", "", 1), top)]
    for statement in _statements(text):
        block, filling = blocks[-1]
        if statement.keyword == "end":
            del blocks[max(1, len(blocks) - 1) :]
        elif statement.keyword == "else":
            blocks[-1] = (block, block.otherwise)
            if statement.source:  # `else if` shares the `end` of its `if`
                chained = _statement(_action(statement.source, statement.line - 1))
                block.otherwise.append(chained)
                blocks[-1] = (chained, chained.body)
        else:
            filling.append(statement)
            if statement.keyword not in ("text", "assignment", "print"):
                blocks.append((statement, statement.body))
    return top


@lru_cache(maxsize=8192)
def parse_pipeline(source: str) -> Pipeline:
    tokens = _TOKEN.findall(source)
    for sign in (":=", "="):
        if sign in tokens[1:4] and tokens[0].startswith("$"):
            at = tokens.index(sign)
            commands = _pipeline(iter(tokens[at + 1 :]))[0].commands
            return Pipeline(commands, tuple(tokens[:at:2]), sign == ":=")
    return _pipeline(iter(tokens))[0]


def _statements(text: str) -> Iterator[Statement]:
    position, line, trims = 0, 1, False
    for action, match in (*actions_in(text), (None, None)):
        between = text[position : match.start() if match else None]
        kept = between.lstrip() if trims else between
        first_line = line + between.count("\n", 0, len(between) - len(kept))
        if kept := kept.rstrip() if match and match[1] else kept:
            yield Statement("text", kept, first_line)
        if action and match:
            if action.keyword != "comment":
                yield _statement(action)
            line = action.line + 1 + match[0].count("\n")
            position, trims = match.end(), bool(match[3])


def _statement(action: Action) -> Statement:
    return Statement(action.keyword, action.argument, action.line + 1)


def _action(written: str, line: int) -> Action:
    source = written.strip()
    if found := _KEYWORD.match(source):
        return Action(found[1].replace("block", "define"), source, line)
    if source.startswith("/*"):
        return Action("comment", source, line)
    is_assignment = source.startswith("$") and "=" in source and parse_pipeline(source).variables
    return Action("assignment" if is_assignment else "print", source, line)


def _pipeline(tokens: Iterator[str]) -> tuple[Pipeline, tuple[str, ...]]:
    """Up to the closing bracket, and the fields that follow it."""
    commands: list[list[Term]] = [[]]
    fields: tuple[str, ...] = ()
    for token in tokens:
        if token.startswith(")"):
            fields = tuple(token.split(".")[1:])
            break
        if token == "|":
            commands.append([])
        else:
            commands[-1].append(Access(*_pipeline(tokens)) if token == "(" else _term(token))
    return Pipeline(tuple(tuple(command) for command in commands if command)), fields


def _term(token: str) -> Term:
    if token[0] == "`":
        return Value(token[1:-1])
    if token[0] == '"':
        return Value(token[1:-1].replace("\\n", "\n").replace('\\"', '"'))
    if token[0] in ".$":
        start, *fields = token.split(".")
        return Access(start or ".", tuple(filter(None, fields)))
    if re.fullmatch(r"-?[0-9]{1,18}", token):
        return Value(int(token))
    return Value(_CONSTANTS[token]) if token in _CONSTANTS else token
