"""The Terraform and OpenTofu resources that deploy to Kubernetes. Nothing is evaluated."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import reslint_schemas
from reslint.errors import InputError, Location
from reslint.read.encoding import as_text
from reslint.read.mapping import read_mapping
from reslint.read.paths import beside
from reslint.read.root import RootFolder
from reslint.sources.declaration import NOT_RENDERED, OVERRIDDEN, UNKNOWN, Declaration, ValuesLayer
from reslint.sources.helm.set_values import as_set
from reslint.sources.source import SourceKind
from reslint.sources.terraform.hcl import (
    FunctionCall,
    HclBlock,
    hcl_blocks,
    json_blocks,
    read_template,
)

_SIGN = re.compile(r"helm|kube|k8s|kustomiz|argocd|rancher", re.IGNORECASE)
_KIND = re.compile(r'\bkind\\?"?[ \t]*[:=][ \t]*\\?["\']?(\w*)')
_FILE = re.compile(r'(?:\$\{)?(?:yamldecode\()?file\("([^"]+)"\)\)?\}?')


class TerraformSource(SourceKind):
    def declared_in(self, root: RootFolder, path: str) -> Iterator[Declaration]:
        text = as_text(root.content_of(path))
        if not _SIGN.search(text):
            return
        try:
            blocks = json_blocks(text) if path.endswith(".json") else hcl_blocks(text)
            enabled = (block for block in blocks if block.arguments.get("count") != "0")
            found = [_declaration(root, block, path) for block in enabled]
        except (ValueError, RecursionError):
            found = [Declaration("Terraform file", path, Location(path), obstacle=NOT_RENDERED)]
        module = os.path.dirname(root.realpath(path))
        yield from (replace(declared, settings_folder=module) for declared in found if declared)


def _declaration(root: RootFolder, block: HclBlock, path: str) -> Declaration | None:
    known, arguments = reslint_schemas.load("deployers")["terraform"], block.arguments
    bare = Declaration(block.type, block.name, Location(path, block.line), obstacle=NOT_RENDERED)
    if block.type == "helm_release":
        return _helm_release(root, bare, block.body)
    if block.type == "module":  # A local one is read in its own folder.
        source = arguments.get("source", "")
        is_helm = not source.startswith(".") and re.search(r"\bhelm\b", source)
        return replace(bare, kind="Terraform module") if is_helm else None
    if block.type in known["manifests"]:
        read = _FILE.fullmatch(arguments.get("yaml_body") or arguments.get("manifest", ""))
        if read and (file := _local(root, read[1], path)):
            return replace(bare, path=file, obstacle=None)
        kinds = set(_KIND.findall(block.text))
        return None if kinds and kinds <= set(known["kinds_without_services"]) else bare
    return bare if re.sub(r"_v\d(beta\d)?$", "", block.type) in known["workloads"] else None


def _helm_release(root: RootFolder, bare: Declaration, body: dict[str, Any]) -> Declaration:
    def literal(key: str) -> str:
        value = body.get(key)
        return value if type(value) is str and UNKNOWN not in value else ""

    chart = "repository" not in body and _local(root, literal("chart"), bare.location.path)
    folder = os.path.dirname(bare.location.path)
    layers = [_layer(root, item, folder) for item in _items(body.get("values"))]
    assigned = {}
    for key in ("set", "set_list", "set_sensitive", "set_wo"):  # in the provider's order
        for entry in _items(body.get(key)):
            name = entry.get("name") if type(entry) is dict else None
            if type(name) is str and UNKNOWN not in name:
                assigned[name] = _set_value(entry.get("value"), entry.get("type") == "string")
            else:
                layers.append(None)
    return replace(
        bare,
        obstacle=OVERRIDDEN if body.get("postrender") else None,
        path=chart if chart and root.isfile(beside(chart, "Chart.yaml")) else None,
        release=literal("name"),
        namespace=literal("namespace"),
        chart="" if literal("chart").endswith(".tgz") else os.path.basename(literal("chart")),
        version=literal("version"),
        layers=tuple(layers),
        set=assigned,
    )


def _local(root: RootFolder, written: str, module_file: str) -> str | None:
    path = beside(os.path.dirname(module_file), written.removeprefix("${path.module}/"))
    return path if written and root.exists(path) else None


def _items(value: Any) -> list[Any]:
    return value if type(value) is list else [] if value is None else [value]


def _set_value(value: Any, is_text: bool) -> Any:
    if type(value) is list:
        return [_set_value(item, is_text) for item in value]
    if type(value) in (FunctionCall, dict):
        return UNKNOWN
    text = value if type(value) is str else str(value).lower() if value is not None else "null"
    return text if is_text else as_set(text)


def _layer(root: RootFolder, item: Any, folder: str) -> ValuesLayer:
    match item:
        case FunctionCall("yamlencode" | "jsonencode", [values]):
            return _mapping(values)
        case FunctionCall("file", [str(name)]) if root.isfile(beside(folder, name)):
            return beside(folder, name)
        case FunctionCall("templatefile", [str(name), _]) if root.isfile(beside(folder, name)):
            template = as_text(root.content_of(beside(folder, name)))
            return _layer(root, read_template(template), folder)
        case str(text):
            with suppress(InputError):
                return _mapping(read_mapping(text.encode(errors="replace"), folder).data)
    return None


def _mapping(values: Any) -> dict[str, Any] | None:
    plain = _plain(values)
    return plain if type(plain) is dict else None


def _plain(value: Any) -> Any:
    """A call is unknown, and so is a mapping with a key that is."""
    if type(value) is list:
        return list(map(_plain, value))
    if type(value) is dict and not any(UNKNOWN in key for key in value):
        return {key: _plain(item) for key, item in value.items()}
    return UNKNOWN if type(value) in (dict, FunctionCall) else value


SOURCE = TerraformSource()
