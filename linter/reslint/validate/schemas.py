"""The definitions of one Kubernetes version, as kubernetes-validate ships them."""

import json
from functools import cache
from typing import Any

from reslint.config.versions import definitions_file

Node = dict[str, Any]

OBJECT_META = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"
POD_SPEC = "io.k8s.api.core.v1.PodSpec"
KINDS_KEY = "x-kubernetes-group-version-kind"


class Schemas:
    def __init__(self, version: str) -> None:
        with open(definitions_file(version), "rb") as file:
            self.definitions: dict[str, Node] = json.load(file)["$defs"]
        self.version = version
        self.minor = int(version.partition(".")[2])
        #: The definition's name for each (apiVersion, kind).
        self.kinds = {
            (f"{kind['group']}/{kind['version']}".lstrip("/"), kind["kind"]): name
            for name, definition in self.definitions.items()
            if len(definition.get(KINDS_KEY, ())) == 1
            for kind in definition[KINDS_KEY]
        }

    def properties(self, name: str) -> dict[str, Node]:
        found: dict[str, Node] = self.definitions.get(name, {}).get("properties", {})
        return found


@cache
def schemas_of(version: str) -> Schemas:
    return Schemas(version)


def reference(node: Node) -> str:
    """The name of the definition that this node stands for, or "" if it is written in place."""
    return str(node.get("$ref", "")).rpartition("/")[2]
