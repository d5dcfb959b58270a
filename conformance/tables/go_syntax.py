"""Parses the little of Go that test tables and their helpers are written in.

A tree is a tuple that starts with its kind. Declarations are parsed one statement at a time, so
that Go which is not understood costs only the rows that need it.
"""

import json
import re
from typing import Any

Tree = tuple[Any, ...]

_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?\*/|\n|"(?:\\.|[^"\\])*"|`[^`]*`|'(?:\\.|[^'\\])*'|\w+"""
    r"|\.\.\.|:=|[=!<>+]=|&&|\|\||\+\+|\S",
    re.DOTALL,
)
_ENDS_A_STATEMENT = re.compile(r"""[\w"`')\]}]|\+\+""")
_PRECEDENCE = {"||": 1, "&&": 2, "==": 3, "!=": 3, "<": 3, ">": 3, "+": 4, "-": 4, "*": 5}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class UnsupportedGoError(Exception):
    """Go that is not parsed, or not evaluated."""


def tokens_of(source: str) -> list[str]:
    """With the semicolons that Go inserts at the ends of lines."""
    tokens = [";"]
    for token in _TOKEN.findall(source):
        if token == "\n":
            if _ENDS_A_STATEMENT.match(tokens[-1]):
                tokens.append(";")
        elif not token.startswith(("//", "/*")):
            tokens.append(token)
    return tokens


def split(tokens: list[str], separator: str = ";") -> list[list[str]]:
    """Split at the separators that are in no brackets."""
    parts: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token in _CLOSERS) - (token in _CLOSERS.values())
        if token == separator and not depth:
            parts.append([])
        else:
            parts[-1].append(token)
    return [part for part in parts if part]


class Parser:
    """Reads expressions and statements from a list of tokens."""

    def __init__(self, tokens: list[str]) -> None:
        self._tokens, self._at = tokens, 0

    @property
    def next(self) -> str:
        return self._tokens[self._at] if self._at < len(self._tokens) else ""

    def take(self) -> str:
        if not (token := self.next):
            raise UnsupportedGoError("the text ends early")
        self._at += 1
        return token

    def accept(self, token: str) -> bool:
        return self.next == token and bool(self.take())

    def bracketed(self) -> list[str]:
        """Return what is between the next bracket and its match."""
        start, depth = self._at, 0
        while depth or self._at == start:
            token = self.take()
            depth += (token in _CLOSERS) - (token in _CLOSERS.values())
        return self._tokens[start + 1 : self._at - 1]

    def until(self, *stops: str) -> list[str]:
        start = self._at
        while self.next and self.next not in stops:
            _ = self.bracketed() if self.next in _CLOSERS else self.take()
        return self._tokens[start : self._at]

    def type(self) -> Tree:
        if self.accept("*"):
            return self.type()
        if self.next == "[":
            self.bracketed()
            return "slice", self.type()
        name = self.take()
        if name in ("map", "struct", "interface"):
            self.bracketed()
            return ("map", self.type()) if name == "map" else ("struct",)
        return "name", f"{name}.{self.take()}" if self.accept(".") else name

    def expression(self, above: int = 0) -> Tree:
        left = self._unary()
        while _PRECEDENCE.get(self.next, 0) > above:
            operator = self.take()
            left = "binary", operator, left, self.expression(_PRECEDENCE[operator])
        return left

    def _unary(self) -> Tree:
        if self.accept("&") or self.accept("*"):
            return self._unary()  # Every struct is held by reference.
        if self.next in ("!", "-"):
            return "unary", self.take(), self._unary()
        tree = self._operand()
        while self.next in (".", "(", "[", "{"):
            if self.accept("."):
                tree = "field", tree, self.take()
            elif self.next == "(":
                tree = "call", tree, split(self.bracketed(), ",")
            elif self.next == "[":
                tree = "index", tree, expression(self.bracketed())
            else:
                tree = "literal", tree, split(self.bracketed(), ",")
        return tree

    def _operand(self) -> Tree:
        if self.next in ("[", "map", "struct"):
            return self.type()
        if self.next == "(":
            return expression(self.bracketed())
        token = self.take()
        if token == "func":
            raise UnsupportedGoError("a function literal")
        if token[0] in '"`':
            return "value", json.loads(token) if token[0] == '"' else token[1:-1]
        return ("value", int(token)) if token.isdigit() else ("name", token)


def expression(tokens: list[str]) -> Tree:
    parser = Parser(tokens)
    tree = parser.expression()
    if parser.next:
        raise UnsupportedGoError(f"{parser.next} after an expression")
    return tree
