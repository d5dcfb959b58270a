"""The attributes of a resource or a data source that follow from its arguments alone."""

import os
from collections.abc import Callable
from functools import partial

from reslint.record import replace
from reslint.sources.terraform.language.expressions import NameScope
from reslint.sources.terraform.language.values import Deferred, Value, first_unknown
from reslint.sources.terraform.language.yaml_text import yaml_documents


def with_derived(resource_type: str, body: Value, scope: NameScope, address: str) -> Value:
    """Return what a reference to the resource gives."""
    derived: dict[str, Callable[[], Value]] = {}
    match resource_type:
        case "kubernetes_namespace" | "kubernetes_namespace_v1":
            derived["id"] = lambda: (body.get("metadata").parts or [body])[0].get("name")
        case "kubernetes_manifest":
            derived["object"] = partial(body.get, "manifest")
        case "helm_release":
            derived["id"] = partial(body.get, "name")
        case "terraform_data":
            derived["output"] = partial(body.get, "input")
        case "template_file":
            derived["rendered"] = lambda: scope.call(
                "templatestring", body.get("template"), body.get("vars")
            )
        case "local_file" if "content" not in body.data:
            derived["content"] = lambda: scope.call("file", body.get("filename"))
        case "kubectl_file_documents" | "kubectl_path_documents":
            derived["documents"] = partial(_documents, body, scope)
            derived["manifests"] = lambda: _by_position(_documents(body, scope))

    def read(name: str) -> Value:
        return derived[name]() if name in derived else body.get(name)

    return replace(body, data=Deferred([*body.data, *derived], read, address), at=None)


def _documents(body: Value, scope: NameScope) -> Value:
    if "content" in body.data:
        return yaml_documents(body.get("content"))
    if (pattern := body.get("pattern")).is_unknown:
        return pattern
    folder, name = os.path.split(pattern.text)
    names = scope.call("fileset", Value(folder or "."), Value(name))
    paths = [Value(os.path.join(folder, found.text)) for found in names.parts]
    if body.get("disable_template").data:
        texts = [scope.call("file", path) for path in paths]
    else:
        texts = [scope.call("templatefile", path, body.get("vars")) for path in paths]
    each = list(map(yaml_documents, texts))
    return first_unknown([names, *each]) or Value([part for own in each for part in own.parts])


def _by_position(documents: Value) -> Value:
    """The provider's keys are the objects' addresses, which only name the instances."""
    numbered = {str(position): part for position, part in enumerate(documents.parts)}
    return documents if documents.is_unknown else Value(numbered)
