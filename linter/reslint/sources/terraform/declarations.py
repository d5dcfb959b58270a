"""The Terraform and OpenTofu resources that deploy to Kubernetes. Nothing is evaluated.

The blocks are found by hand: that takes only comments, strings and braces, and must not stop at
syntax that a parser does not know.
"""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import reslint_schemas
from reslint.errors import Location
from reslint.read.paths import beside, content_of
from reslint.sources.declaration import NOT_RENDERED, OVERRIDDEN, UNKNOWN, Declaration
from reslint.sources.terraform.hcl import read_body
from reslint.sources.terraform.values import values_of

_SIGN = re.compile(r"helm|kube|k8s|kustomiz|argocd|rancher", re.IGNORECASE)
_IN_CODE = re.compile(r'(?:#|//)[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|<<-?([\w-]+)[ \t]*\n|["{}]')
_IN_STRING = re.compile(r'\\.|\$\$\{|%%\{|[$%]\{|["\n]')
_HEADER = re.compile(r'\s*(?:resource\s*"?([\w-]+)"?|module)\s*"?([\w-]+)"?\s*')
_ARGUMENT = re.compile(r'^[ \t]*(?:dynamic[ \t]*")?(\w+)"?[ \t]*(?:=[ \t]*)?(.*)', re.MULTILINE)
_KIND = re.compile(r'\bkind\\?"?[ \t]*[:=][ \t]*\\?["\']?(\w*)')
_FILE = re.compile(r'(?:\$\{)?(?:yamldecode\()?file\("([^"]+)"\)\)?\}?')


class _Block(NamedTuple):
    #: A resource's type, or `module`.
    type: str
    name: str
    line: int
    #: The first line of each argument and nested block, without the quotes of a string.
    arguments: dict[str, str]
    #: In its braces, and without comments.
    text: str


def terraform_declarations(path: str) -> Iterator[Declaration]:
    text = content_of(path).decode("utf-8-sig", "replace").replace("\r\n", "\n")
    if not _SIGN.search(text):
        return
    try:
        blocks = _json_blocks(text) if path.endswith(".json") else _hcl_blocks(text)
        found = [_declaration(b, path) for b in blocks if b.arguments.get("count") != "0"]
    except (ValueError, RecursionError):
        found = [Declaration("Terraform file", path, Location(path), obstacle=NOT_RENDERED)]
    yield from filter(None, found)


def _declaration(block: _Block, path: str) -> Declaration | None:
    known, arguments = reslint_schemas.load("deployers")["terraform"], block.arguments
    bare = Declaration(block.type, block.name, Location(path, block.line), obstacle=NOT_RENDERED)
    if block.type == "helm_release":
        return _helm_release(bare, read_body(block.text))
    if block.type == "module":  # A local one is read in its own folder.
        source = arguments.get("source", "")
        is_helm = not source.startswith(".") and re.search(r"\bhelm\b", source)
        return replace(bare, kind="Terraform module") if is_helm else None
    if block.type in known["manifests"]:
        read = _FILE.fullmatch(arguments.get("yaml_body") or arguments.get("manifest", ""))
        if read and (file := _local(read[1], path)):
            return replace(bare, path=file, obstacle=None)
        kinds = set(_KIND.findall(block.text))
        return None if kinds and kinds <= set(known["kinds_without_services"]) else bare
    return bare if re.sub(r"_v\d(beta\d)?$", "", block.type) in known["workloads"] else None


def _helm_release(bare: Declaration, body: dict[str, Any]) -> Declaration:
    def literal(key: str) -> str:
        value = body.get(key)
        return value if type(value) is str and UNKNOWN not in value else ""

    chart = "repository" not in body and _local(literal("chart"), bare.location.path)
    layers, assigned = values_of(body, os.path.dirname(bare.location.path))
    return replace(
        bare,
        obstacle=OVERRIDDEN if body.get("postrender") else None,
        path=chart if chart and os.path.isfile(beside(chart, "Chart.yaml")) else None,
        release=literal("name"),
        namespace=literal("namespace"),
        chart="" if literal("chart").endswith(".tgz") else os.path.basename(literal("chart")),
        version=literal("version"),
        layers=layers,
        set=assigned,
    )


def _local(written: str, module_file: str) -> str | None:
    path = beside(os.path.dirname(module_file), written.removeprefix("${path.module}/"))
    return path if written and os.path.exists(path) else None


def _hcl_blocks(text: str) -> Iterator[_Block]:
    header, line = None, 1
    own: list[str] = []
    whole: list[str] = []
    before = ""
    for piece, depth in _pieces(text):
        if piece == "{" and depth == 0:
            header, own, whole = _HEADER.fullmatch(before), [], []
            first_line, before = line, ""
        elif piece == "}" and depth == 0:
            if header:
                found = _ARGUMENT.findall("".join(own))
                arguments = {key: _unquoted(value.strip()) for key, value in found}
                body = "".join(["{", *whole, "}"])
                yield _Block(header[1] or "module", header[2], first_line, arguments, body)
        elif depth == 0:
            before = (before + piece).rpartition("\n")[2][-1000:]
        else:
            whole.append(piece)
            own += [piece] if depth == 1 else []
        line += piece.count("\n")


def _pieces(text: str) -> Iterator[tuple[str, int]]:
    """The text without its comments. A block's braces are pieces of the depth around them."""
    position, depth = 0, 0
    #: The strings and interpolations that are open, and the braces inside those.
    nesting: list[str] = []
    while match := (_IN_STRING if nesting[-1:] == ['"'] else _IN_CODE).search(text, position):
        yield text[position : match.start()], depth
        token, position = match[0], match.end()
        if nesting[-1:] == ['"']:
            if token in ('"', "\n"):
                nesting.pop()
            elif token in ("${", "%{"):
                nesting.append("{")
        elif token.startswith("<<"):
            end = re.compile(rf"^[ \t]*{match[1]}[ \t]*$", re.MULTILINE).search(text, position)
            position = end.end() if end else len(text)
            yield text[match.start() : position], depth + 1
            continue
        elif token[0] in "#/":
            token = "\n" * token.count("\n")
        elif token == '"' or (nesting and token == "{"):
            nesting.append(token)
        elif nesting:
            nesting.pop()
        elif token == "{":
            yield token, depth
            depth += 1
            continue
        else:
            depth = max(depth - 1, 0)
        yield token, depth
    if depth:
        raise ValueError("a block is not closed")


def _unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] == '"' else value


def _json_blocks(text: str) -> Iterator[_Block]:
    for section, content in _entries(json.loads(text)):
        types = {"resource": _entries(content), "module": [("module", content)]}.get(section, ())
        for block_type, blocks in types:
            for name, body in _entries(blocks):
                arguments = {key: str(value) for key, value in _entries(body)}
                yield _Block(block_type, name, 1, arguments, json.dumps(body, ensure_ascii=False))


def _entries(value: Any) -> list[tuple[str, Any]]:
    """Terraform takes a list of objects wherever it takes an object. `//` is a comment."""
    objects = (item for item in (value if type(value) is list else [value]) if type(item) is dict)
    return [(key, item) for found in objects for key, item in found.items() if key != "//"]
