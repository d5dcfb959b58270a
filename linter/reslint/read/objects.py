"""Finds the Kubernetes objects in a parsed document, or says why there is none."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from reslint.errors import InputError, Location
from reslint.read.document import Document, DuplicateKey, FieldPath
from reslint.read.parse import crd
from reslint.read.parse.helm_output import UNRENDERED
from reslint.read.positions import ParsedDocument

# These files borrow apiVersion and kind, but no API server ever sees them.
TOOL_GROUPS = re.compile(
    r"(?:[a-z.]+\.)?config\.k8s\.io/|(?:kubeadm|audit|apiserver)\.k8s\.io/|kind\.x-k8s\.io/"
    r"|skaffold/|k3d\.io/|eksctl\.io/|(?:[a-z.]+\.)?backstage\.io/|cli\.kyverno\.io/|builtin\b"
)


class NotAManifestError(InputError):
    """A document that was never meant as a manifest. In a folder, that is no fault."""


class ToolConfigError(NotAManifestError):
    """Another tool's document, which may fairly share a file with manifests."""


def objects_in(parsed: ParsedDocument) -> Iterator[Document | InputError]:
    data, locate = parsed.value, parsed.locate
    if data is None:
        return
    if not _is_list(data):
        yield _object(data, parsed, (), parsed.duplicates())
        return
    items = data.get("items")
    if items is not None and type(items) is not list:
        yield InputError("the `items` of a List must be a list", locate(("items",)))
        return
    duplicates = defaultdict(list)
    for path, first_line in parsed.duplicates():
        if path == ("items",):
            message = f"`items` is written twice, and the objects at line {first_line} are lost"
            yield InputError(message, locate(path))
        duplicates[path[:2]].append(DuplicateKey(path[2:], first_line))
    for index, item in enumerate(items or ()):
        _inherit_type(item, data)
        prefix = ("items", index)
        found = _object(item, parsed, prefix, duplicates.get(prefix, []))
        if isinstance(found, NotAManifestError) and "apiVersion" in data:
            found = InputError(found.message, found.location)  # a List's items are meant as objects
        yield found


def _is_list(data: Any) -> bool:
    """To kubectl it is `items` that makes a list; a custom resource may be called AllowList."""
    kind = data.get("kind") if type(data) is dict else None
    if type(kind) is not str:
        return False
    if kind.endswith("List"):
        return "items" in data or (kind == "List" and "apiVersion" in data)
    return _holds_objects(data.get("items"))


def _holds_objects(items: Any) -> bool:
    return type(items) is list and any(
        type(item) is dict and "apiVersion" in item and "kind" in item for item in items
    )


def _inherit_type(item: Any, typed_list: dict[str, Any]) -> None:
    kind = typed_list["kind"].removesuffix("List")
    if kind and type(item) is dict:
        item["kind"] = item.get("kind") or kind
        item["apiVersion"] = item.get("apiVersion") or typed_list.get("apiVersion")


def _object(
    data: Any, parsed: ParsedDocument, prefix: FieldPath, duplicates: list[DuplicateKey]
) -> Document | InputError:
    """`prefix` leads to the data within the document."""
    locate = (lambda path: parsed.locate((*prefix, *path))) if prefix else parsed.locate
    if type(data) is not dict:
        return _not_a_mapping(data, locate(()))
    document = Document(data, parsed.path, locate, parsed.template)
    if error := _why_not_an_object(document):
        return error
    if document.kind == crd.KIND:
        crd.drop_schemas(data)
    if duplicates:
        document.duplicate_keys = tuple(
            key for key in duplicates if type(document.root.follow(key.path[:-1]).value) is dict
        )
    return document


def _not_a_mapping(data: Any, location: Location) -> InputError:
    if _holds_objects(data):
        message = "kubectl refuses a bare list of objects; make it the `items` of a `kind: List`"
        return InputError(message, location)
    what = "a list" if type(data) is list else "text"
    return NotAManifestError(f"not a Kubernetes object: expected a mapping, found {what}", location)


def _why_not_an_object(document: Document) -> InputError | None:
    kind, api_version = document.kind, document.api_version
    if kind in ("Kustomization", "Component") and (
        api_version.startswith("kustomize.config.") or not api_version
    ):
        message = "a kustomization, not a manifest; run `reslint check` on its folder"
        return NotAManifestError(message, document.locate(()))
    if TOOL_GROUPS.match(api_version) or (api_version, kind) == ("v1", "Config"):
        message = "a tool's configuration, not a Kubernetes object"
        return ToolConfigError(message, document.locate(()))
    if not kind or not (api_version or document.name):
        return _untyped(document)
    if _is_list(document.data):
        return InputError("kubectl refuses a List inside a List", document.locate(()))
    for key, text in (("name", document.name), ("namespace", document.namespace)):
        if "{{" in text:
            return InputError(UNRENDERED, document.locate(("metadata", key)))
    return None


def _untyped(document: Document) -> InputError:
    data, location = document.data, document.locate(())
    if "kind" not in data and document.api_version in ("v1", "v2") and "version" in data:
        message = "a Chart.yaml, not a manifest; run `reslint check` on its folder"
        return NotAManifestError(message, location)
    spellings = {key.lower(): key for key in data}
    missing = [key for key in ("apiVersion", "kind") if not document[key].text]
    message = f"not a Kubernetes object: it has no {' and no '.join(missing)}"
    for key in missing:
        if (written := spellings.get(key.lower(), key)) != key:
            message += f" (`{written}` must be spelt `{key}`)"
    signs = sum(key in spellings for key in ("apiversion", "kind", "metadata"))
    meant = signs > 1 and ("metadata" in data or "spec" in data)
    return (InputError if meant else NotAManifestError)(message, location)
