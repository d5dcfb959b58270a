"""The literals of a Terraform block. Whatever needs evaluating reads as UNKNOWN.

Written by hand, as it must go on past any expression that it does not know.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from textwrap import dedent
from typing import Any, NamedTuple

from reslint.sources.declaration import UNKNOWN

_TOKEN = re.compile(r"<<(-?)([\w-]+)[ \t]*\n|[\w.-]+|[=!<>]=|=>|\n|\S")
_IN_TEMPLATE = re.compile(r'\$\$\{|%%\{|[$%]\{|\\.|"')
_LITERAL = re.compile(r"true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?")


class Call(NamedTuple):
    function: str
    arguments: list[Any]


class _Text(NamedTuple):
    value: str


class _Group(NamedTuple):
    """What a pair of brackets holds."""

    opening: str
    tokens: list[Any]


def read_body(text: str) -> dict[str, Any]:
    """`text` is in braces, and has no comments. Nested blocks of one type make a list."""
    body = _value(_tokens(text, 0)[0])
    return body if type(body) is dict else {}


def read_template(text: str) -> str:
    """A heredoc, or the file of a `templatefile`. A directive makes all of it unknown."""
    return _template(text, 0, is_quoted=False)[0]


def _tokens(text: str, position: int) -> tuple[list[Any], int]:
    """Up to the bracket that closes them, and the position after it."""
    tokens: list[Any] = []
    while match := _TOKEN.search(text, position):
        word, position = match[0], match.end()
        if word in (")", "]", "}"):
            return tokens, position
        if word in ("(", "[", "{"):
            inner, position = _tokens(text, position)
            tokens.append(_Group(word, inner))
        elif word == '"':
            value, position = _template(text, position, is_quoted=True)
            tokens.append(_Text(value))
        elif match[2]:
            end = re.compile(rf"^[ \t]*{match[2]}[ \t]*$|\Z", re.MULTILINE).search(text, position)
            assert end
            lines, position = text[position : end.start()], end.end()
            tokens.append(_Text(read_template(dedent(lines) if match[1] else lines)))
        else:
            tokens.append(word)
    return tokens, len(text)


def _template(text: str, position: int, *, is_quoted: bool) -> tuple[str, int]:
    parts, has_directive = [], False
    while match := _IN_TEMPLATE.search(text, position):
        parts.append(text[position : match.start()])
        sign, position = match[0], match.end()
        if sign in ("${", "%{"):
            inner, position = _tokens(text, position)
            parts.append("." if inner == ["path.module"] else UNKNOWN)
            has_directive |= sign == "%{"
        elif sign in ("$${", "%%{"):
            parts.append(sign[1:])
        elif is_quoted and sign == '"':
            break
        else:
            parts.append(_unescaped(sign) if is_quoted else sign)
    else:
        parts.append(text[position:])
        position = len(text)
    return UNKNOWN if has_directive else "".join(parts), position


def _unescaped(escape: str) -> str:
    with suppress(ValueError):
        return str(json.loads(f'"{escape}"'))
    return escape


def _value(tokens: list[Any]) -> Any:
    match [token for token in tokens if token != "\n"]:
        case [_Text(text)]:
            return text
        case [str(word)] if _LITERAL.fullmatch(word):
            return json.loads(word)
        case [_Group(_, inner)] if next((t for t in inner if t != "\n"), None) == "for":
            return UNKNOWN
        case [_Group("(", inner)]:
            return _value(inner)
        case [_Group("[", inner)]:
            return list(map(_value, _split(inner, ",")))
        case [_Group("{", inner)]:
            return _mapping(inner)
        case [str(function), _Group("(", inner)]:
            return Call(function, list(map(_value, _split(inner, ","))))
    return UNKNOWN


def _mapping(tokens: list[Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for entry in _split(tokens, ",", "\n"):
        match entry:
            case [str(key) | _Text(key), "=" | ":", *value]:
                found[key] = _value(value)
            case [str(key), _Group("{", inner)] if type(found.setdefault(key, [])) is list:
                found[key].append(_mapping(inner))
            case ["dynamic", _Text(key), _] if type(found.setdefault(key, [])) is list:
                found[key].append(UNKNOWN)
            case _:
                found[UNKNOWN] = UNKNOWN
    return found


def _split(tokens: list[Any], *separators: str) -> Iterator[list[Any]]:
    part: list[Any] = []
    for token in (*tokens, separators[0]):
        if token not in separators:
            part.append(token)
            continue
        if any(found != "\n" for found in part):
            yield part
        part = []
