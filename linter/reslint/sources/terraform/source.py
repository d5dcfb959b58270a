"""The Terraform and OpenTofu resources that deploy to Kubernetes. Nothing is evaluated."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import reslint_schemas
from reslint.errors import Location
from reslint.read.paths import beside
from reslint.read.root import RootFolder
from reslint.sources.declaration import NOT_RENDERED, OVERRIDDEN, UNKNOWN, Declaration
from reslint.sources.source import SourceKind
from reslint.sources.terraform.hcl import HclBlock, hcl_blocks, json_blocks
from reslint.sources.terraform.values import values_of

_SIGN = re.compile(r"helm|kube|k8s|kustomiz|argocd|rancher", re.IGNORECASE)
_KIND = re.compile(r'\bkind\\?"?[ \t]*[:=][ \t]*\\?["\']?(\w*)')
_FILE = re.compile(r'(?:\$\{)?(?:yamldecode\()?file\("([^"]+)"\)\)?\}?')


class TerraformSource(SourceKind):
    def declared_in(self, root: RootFolder, path: str) -> Iterator[Declaration]:
        module = os.path.dirname(root.realpath(path))
        return (replace(found, settings_folder=module) for found in _declarations(root, path))


def _declarations(root: RootFolder, path: str) -> Iterator[Declaration]:
    text = root.content_of(path).decode("utf-8-sig", "replace").replace("\r\n", "\n")
    if not _SIGN.search(text):
        return
    try:
        blocks = json_blocks(text) if path.endswith(".json") else hcl_blocks(text)
        enabled = (block for block in blocks if block.arguments.get("count") != "0")
        found = [_declaration(root, block, path) for block in enabled]
    except (ValueError, RecursionError):
        found = [Declaration("Terraform file", path, Location(path), obstacle=NOT_RENDERED)]
    yield from filter(None, found)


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
    layers, assigned = values_of(root, body, os.path.dirname(bare.location.path))
    return replace(
        bare,
        obstacle=OVERRIDDEN if body.get("postrender") else None,
        path=chart if chart and root.isfile(beside(chart, "Chart.yaml")) else None,
        release=literal("name"),
        namespace=literal("namespace"),
        chart="" if literal("chart").endswith(".tgz") else os.path.basename(literal("chart")),
        version=literal("version"),
        layers=layers,
        set=assigned,
    )


def _local(root: RootFolder, written: str, module_file: str) -> str | None:
    path = beside(os.path.dirname(module_file), written.removeprefix("${path.module}/"))
    return path if written and root.exists(path) else None


SOURCE = TerraformSource()
