"""The blocks of a Terraform file, and their literals. Whatever needs evaluating reads as UNKNOWN.

Written by hand, as it must go on past any expression that it does not know.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from textwrap import dedent
from typing import Any, NamedTuple

from reslint.sources.declaration import UNKNOWN

_TOKEN = re.compile(
    r"(?P<comment>(?:#|//)[^\n]*|/\*(?s:.*?)(?:\*/|\Z))"
    r"|<<(?P<indented>-?)(?P<heredoc>[\w-]+)[ \t]*\n|[\w.-]+|[=!<>]=|=>|\n|\S"
)
_IN_TEMPLATE = re.compile(r'\$\$\{|%%\{|[$%]\{|\\.|["\n]')
_LITERAL = re.compile(r"true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?")
_CLOSING = {"(": ")", "[": "]", "{": "}"}


class HclBlock(NamedTuple):
    """A `resource` or a `module`."""

    #: A resource's type, or `module`.
    type: str
    name: str
    line: int
    #: The values of its arguments. Nested blocks of one type make a list.
    body: dict[str, Any]
    #: Its arguments as they are written, without the quotes of a string.
    arguments: dict[str, str]
    #: All that is written in it, without comments.
    text: str


class FunctionCall(NamedTuple):
    """A call in an expression, such as `file("values.yaml")`."""

    function: str
    arguments: list[Any]


class _String(NamedTuple):
    value: str
    #: With its quotes, or the marks of its heredoc.
    written: str


class _Brackets(NamedTuple):
    opening: str
    tokens: list[Any]
    offset: int


def hcl_blocks(text: str) -> Iterator[HclBlock]:
    """ValueError if the brackets do not match."""
    line, counted = 1, 0
    for entry in _split(_tokens(text, 0)[0], "\n"):
        match [token.value if isinstance(token, _String) else token for token in entry]:
            case ["resource", str(block_type), str(name), _Brackets("{", inner, offset)]:
                pass
            case ["module", str(name), _Brackets("{", inner, offset)]:
                block_type = "module"
            case _:
                continue
        line, counted = line + text.count("\n", counted, offset), offset
        arguments = {
            _written(tokens[:1]): _written(tokens[2:]).removeprefix('"').removesuffix('"')
            for tokens in _split(inner, "\n")
        }
        yield HclBlock(block_type, name, line, _mapping(inner), arguments, _written(inner))


def json_blocks(text: str) -> Iterator[HclBlock]:
    """Those of a `.tf.json` file. ValueError if it is not JSON."""
    for section, content in _entries(json.loads(text)):
        types = {"resource": _entries(content), "module": [("module", content)]}.get(section, ())
        for block_type, blocks in types:
            for name, block in _entries(blocks):
                body = {key: _json_value(value) for key, value in _entries(block)}
                arguments = {key: str(value) for key, value in _entries(block)}
                yield HclBlock(block_type, name, 1, body, arguments, json.dumps(block))


def read_template(text: str) -> str:
    """A heredoc, or the file of a `templatefile`. A directive makes all of it unknown."""
    with suppress(ValueError):
        return _template(text, 0, is_quoted=False)[0]
    return UNKNOWN


def _entries(value: Any) -> list[tuple[str, Any]]:
    """Terraform takes a list of objects wherever it takes an object. `//` is a comment."""
    objects = (item for item in (value if type(value) is list else [value]) if type(item) is dict)
    return [(key, item) for found in objects for key, item in found.items() if key != "//"]


def _json_value(value: Any) -> Any:
    """In JSON, each string is a template."""
    if type(value) is list:
        return list(map(_json_value, value))
    if type(value) is dict:
        return {read_template(key): _json_value(item) for key, item in value.items()}
    return read_template(value) if type(value) is str else value


def _tokens(text: str, position: int, closing: str | None = None) -> tuple[list[Any], int]:
    """Up to the `closing` bracket, or the end; and the position after that."""
    tokens: list[Any] = []
    while match := _TOKEN.search(text, position):
        word, position = match[0], match.end()
        if word == closing:
            return tokens, position
        if word in _CLOSING.values():
            raise ValueError("a bracket closes nothing")
        if word in _CLOSING:
            inner, position = _tokens(text, position, _CLOSING[word])
            tokens.append(_Brackets(word, inner, match.start()))
        elif word == '"':
            value, position = _template(text, position, is_quoted=True)
            tokens.append(_String(value, text[match.start() : position]))
        elif mark := match["heredoc"]:
            end = re.compile(rf"^[ \t]*{mark}[ \t]*$", re.MULTILINE).search(text, position)
            if not end:
                raise ValueError("a heredoc is not closed")
            lines, position = text[position : end.start()], end.end()
            value = read_template(dedent(lines) if match["indented"] else lines)
            tokens.append(_String(value, text[match.start() : position]))
        elif not match["comment"]:
            tokens.append(word)
    if closing:
        raise ValueError("a bracket is not closed")
    return tokens, len(text)


def _written(tokens: list[Any]) -> str:
    """The tokens as text again, without blanks between them."""
    parts = []
    for token in tokens:
        if isinstance(token, _Brackets):
            parts += [token.opening, _written(token.tokens), _CLOSING[token.opening]]
        else:
            parts.append(token.written if isinstance(token, _String) else token)
    return "".join(parts)


def _template(text: str, position: int, *, is_quoted: bool) -> tuple[str, int]:
    parts, has_directive = [], False
    while match := _IN_TEMPLATE.search(text, position):
        parts.append(text[position : match.start()])
        sign, position = match[0], match.end()
        if sign in ("${", "%{"):
            inner, position = _tokens(text, position, "}")
            parts.append("." if inner == ["path.module"] else UNKNOWN)
            has_directive |= sign == "%{"
        elif sign in ("$${", "%%{"):
            parts.append(sign[1:])
        elif is_quoted and sign == "\n":
            raise ValueError("a string is not closed")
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
        case [_String(text)]:
            return text
        case [str(word)] if _LITERAL.fullmatch(word):
            return json.loads(word)
        case [_Brackets(_, inner)] if next((t for t in inner if t != "\n"), None) == "for":
            return UNKNOWN
        case [_Brackets("(", inner)]:
            return _value(inner)
        case [_Brackets("[", inner)]:
            return list(map(_value, _split(inner, ",")))
        case [_Brackets("{", inner)]:
            return _mapping(inner)
        case [str(function), _Brackets("(", inner)]:
            return FunctionCall(function, list(map(_value, _split(inner, ","))))
    return UNKNOWN


def _mapping(tokens: list[Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for entry in _split(tokens, ",", "\n"):
        match entry:
            case [str(key) | _String(key), "=" | ":", *value]:
                found[key] = _value(value)
            case [str(key), _Brackets("{", inner)] if type(found.setdefault(key, [])) is list:
                found[key].append(_mapping(inner))
            case ["dynamic", _String(key), _] if type(found.setdefault(key, [])) is list:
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
