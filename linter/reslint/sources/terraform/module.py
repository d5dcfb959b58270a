"""The files of one module, parsed."""

import os
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec import Struct, field

from reslint.errors import InputError, Location
from reslint.read.encoding import as_text
from reslint.read.paths import beside, is_within
from reslint.read.root import RootFolder
from reslint.sources.terraform.language.json_syntax import parse_json_file, parse_json_variables
from reslint.sources.terraform.language.nodes import Block, Item, Literal
from reslint.sources.terraform.language.syntax import parse_file
from reslint.sources.terraform.language.values import Value
from reslint.sources.terraform.resource import is_deploying_module, may_run_pods

_SIGN = re.compile(rb'helm|kube|k8s|kustomiz|argocd|rancher|\bmodule[\s"]')
_BACKEND = re.compile(rb'^\s*(backend\s+"|cloud\s*\{)', re.MULTILINE)
_SOURCE_FILE = re.compile(r"([^.#].*)\.(tf|tofu)(\.json)?")
_OVERRIDE = re.compile(r"(.*_)?override\..*")


class Module(Struct):
    """The blocks of a folder's files, with its override files laid over them."""

    folder: str
    #: By type and labels, as in ("resource", "helm_release", "web").
    blocks: dict[tuple[str, ...], Block] = field(default_factory=dict)
    locals: dict[str, Item] = field(default_factory=dict)

    def named(self, block_type: str) -> dict[str, Block]:
        return {key[-1]: block for key, block in self.blocks.items() if key[0] == block_type}


class ModuleOutline(NamedTuple):
    """What a search must know of a module, which it does not evaluate."""

    #: The folders of the local modules that it calls.
    calls: list[str]
    #: Its files that deploy to Kubernetes, or may: they are broken, or lead out of the repository.
    deploying_files: list[str]
    has_backend: bool


def outline_of(root: RootFolder, folder: str) -> ModuleOutline:
    calls: list[str] = []
    deploying, has_backend = [], False
    top = root.work_tree_top(folder)
    for path in source_files(root, folder):
        if not is_within(root.realpath(path), top):
            deploying.append(path)
            continue
        content = root.content_of(path)
        has_backend |= bool(_BACKEND.search(content))
        try:
            blocks = parse(content, path).blocks if _SIGN.search(content) else []
        except InputError:
            deploying.append(path)
            continue
        sources = [written_text(block, "source") for block in blocks if block.type == "module"]
        local = [beside(folder, source) for source in sources if is_local_source(source)]
        inside = [called for called in local if is_within(root.realpath(called), top)]
        calls += inside
        types = (name for block in blocks if block.type == "resource" for name in block.labels[:1])
        remote = (source for source in sources if not is_local_source(source))
        if (
            inside != local
            or any(map(may_run_pods, types))
            or any(map(is_deploying_module, remote))
        ):
            deploying.append(path)
    return ModuleOutline(calls, deploying, has_backend)


def called_modules(
    root: RootFolder, folder: str, outline: Callable[[str], ModuleOutline] | None = None
) -> list[str]:
    """The folder, and the local modules that it calls at any depth."""
    found, seen = [folder], {root.realpath(folder)}
    for own in found:  # It grows meanwhile.
        for called in (outline(own) if outline else outline_of(root, own)).calls:
            found += [] if root.realpath(called) in seen else [called]
            seen.add(root.realpath(called))
    return found


def source_files(root: RootFolder, folder: str) -> list[str]:
    """`main.tofu` takes the place of `main.tf`. Override files come last."""
    try:
        matches = list(filter(None, map(_SOURCE_FILE.fullmatch, sorted(root.listdir(folder)))))
    except OSError:
        return []
    names = {match[0] for match in matches}
    kept = (m[0] for m in matches if m[2] == "tofu" or f"{m[1]}.tofu{m[3] or ''}" not in names)
    ordered = sorted(kept, key=lambda name: bool(_OVERRIDE.fullmatch(name)))
    return list(filter(root.isfile, (beside(folder, name) for name in ordered)))


def automatic_var_files(root: RootFolder, folder: str) -> list[str]:
    """Those that Terraform reads unasked, the weakest first."""
    listed = root.listdir(folder) if root.isdir(folder) else []
    automatic = (name for name in listed if name.removesuffix(".json").endswith(".auto.tfvars"))
    names = ["terraform.tfvars", "terraform.tfvars.json", *sorted(automatic)]
    return list(filter(root.isfile, (beside(folder, name) for name in names)))


def read_module(folder: str, contents: Iterable[tuple[str, bytes]]) -> Module:
    module = Module(folder)
    for path, content in contents:
        for block in parse(content, path).blocks:
            if block.type == "locals":
                module.locals |= block.arguments
            elif len(block.labels) == (2 if block.type in ("resource", "data") else 1):
                _add(module, block, is_override=bool(_OVERRIDE.fullmatch(os.path.basename(path))))
    return module


def parse(content: bytes, path: str, *, are_variables: bool = False) -> Block:
    try:
        if not path.endswith(".json"):
            return parse_file(as_text(content), path)
        return (parse_json_variables if are_variables else parse_json_file)(content, path)
    except RecursionError:
        raise InputError("it is nested too deeply", Location(path)) from None


def written_text(block: Block, name: str) -> str:
    """An argument that is a literal, as Terraform converts it to a string; else empty."""
    item = block.arguments.get(name)
    literal = item.value.value if item and isinstance(item.value, Literal) else None
    return "" if literal is None else Value(literal).text


def is_local_source(source: str) -> bool:
    return source.startswith(("./", "../")) or source in (".", "..")


def _add(module: Module, block: Block, *, is_override: bool) -> None:
    original = module.blocks.setdefault((block.type, *block.labels), block)
    if original is block or block.type == "provider":
        return
    if not is_override:
        raise InputError(f"{block.type} {'.'.join(block.labels)} is declared twice", block.at)
    original.arguments |= block.arguments
    replaced = set(map(nested_type, block.blocks))
    original.blocks = [b for b in original.blocks if nested_type(b) not in replaced] + block.blocks


def nested_type(block: Block) -> str:
    return block.labels[0] if block.type == "dynamic" and block.labels else block.type
