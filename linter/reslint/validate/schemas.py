"""The definitions of one Kubernetes version, as kubernetes-validate ships them."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from reslint.config.versions import definitions_file

SchemaNode = dict[str, Any]

OBJECT_META = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"
POD_SPEC = "io.k8s.api.core.v1.PodSpec"
KINDS_KEY = "x-kubernetes-group-version-kind"

# How the files are laid out: one definition starts at each line with this indentation.
_DEFINITION = re.compile(r'\n    "(io\.k8s\.[^"]+)": (?=\{)')
_KINDS = f'\n      "{KINDS_KEY}": '
_decode = json.JSONDecoder().raw_decode


class Schemas:
    """The OpenAPI definitions of one Kubernetes version.

    Each is decoded when it is first used: a run needs few of the 700.
    """

    def __init__(self, version: str, text: str) -> None:
        self.version = version
        self.minor = int(version.partition(".")[2])
        self._text = text
        self._starts = {match[1]: match.end() for match in _DEFINITION.finditer(text)}
        self._decoded: dict[str, SchemaNode] = {}
        if OBJECT_META not in self._starts:  # another layout
            self._starts, self._decoded = {}, json.loads(text)["$defs"]
        #: The definition's name for each (apiVersion, kind).
        self.kinds = {
            (f"{kind['group']}/{kind['version']}".lstrip("/"), kind["kind"]): name
            for name, kinds in self._described_kinds()
            if len(kinds) == 1
            for kind in kinds
        }

    def definition(self, name: str) -> SchemaNode:
        """Empty where this version has none of that name."""
        if name not in self._decoded and name in self._starts:
            self._decoded[name] = _decode(self._text, self._starts[name])[0]
        return self._decoded.get(name, {})

    def properties(self, name: str) -> dict[str, SchemaNode]:
        found: dict[str, SchemaNode] = self.definition(name).get("properties", {})
        return found

    def _described_kinds(self) -> Iterator[tuple[str, list[dict[str, str]]]]:
        """Each definition's name, with the groups, versions and kinds that it describes."""
        for name, definition in self._decoded.items():
            yield name, definition.get(KINDS_KEY, [])
        ends = [*self._starts.values(), len(self._text)][1:]
        for (name, start), end in zip(self._starts.items(), ends, strict=True):
            if (found := self._text.rfind(_KINDS, start, end)) >= 0:
                yield name, _decode(self._text, found + len(_KINDS))[0]


@cache
def schemas_of(version: str) -> Schemas:
    with open(definitions_file(version), "rb") as file:
        return Schemas(version, file.read().decode())


def reference(node: SchemaNode) -> str:
    """The name of the definition that this node stands for, or "" if it is written in place."""
    return str(node.get("$ref", "")).rpartition("/")[2]
