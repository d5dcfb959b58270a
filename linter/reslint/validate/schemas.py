"""The definitions of one Kubernetes version, as kubernetes-validate ships them."""

import json
import re
from collections.abc import Iterator, Mapping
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


class Definitions(Mapping[str, SchemaNode]):
    """Decodes each definition when it is first used: a run needs few of the 700."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._starts = {match[1]: match.end() for match in _DEFINITION.finditer(text)}
        self._decoded: dict[str, SchemaNode] = {}
        if OBJECT_META not in self._starts:  # another layout
            self._decoded = json.loads(text)["$defs"]
            self._starts = dict.fromkeys(self._decoded, 0)

    def __getitem__(self, name: str) -> SchemaNode:
        if name not in self._decoded:
            self._decoded[name] = _decode(self._text, self._starts[name])[0]
        return self._decoded[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._starts)

    def __len__(self) -> int:
        return len(self._starts)

    def kinds(self) -> Iterator[tuple[str, list[dict[str, str]]]]:
        """Each definition's name, with the groups, versions and kinds that it describes."""
        ends = [*self._starts.values(), len(self._text)][1:]
        for (name, start), end in zip(self._starts.items(), ends, strict=True):
            if name in self._decoded:
                yield name, self._decoded[name].get(KINDS_KEY, [])
            elif (found := self._text.rfind(_KINDS, start, end)) >= 0:
                yield name, _decode(self._text, found + len(_KINDS))[0]


class Schemas:
    """The OpenAPI definitions of one Kubernetes version."""

    def __init__(self, version: str) -> None:
        with open(definitions_file(version), "rb") as file:
            self.definitions = Definitions(file.read().decode())
        self.version = version
        self.minor = int(version.partition(".")[2])
        #: The definition's name for each (apiVersion, kind).
        self.kinds = {
            (f"{kind['group']}/{kind['version']}".lstrip("/"), kind["kind"]): name
            for name, kinds in self.definitions.kinds()
            if len(kinds) == 1
            for kind in kinds
        }

    def properties(self, name: str) -> dict[str, SchemaNode]:
        found: dict[str, SchemaNode] = self.definitions.get(name, {}).get("properties", {})
        return found


@cache
def schemas_of(version: str) -> Schemas:
    return Schemas(version)


def reference(node: SchemaNode) -> str:
    """The name of the definition that this node stands for, or "" if it is written in place."""
    return str(node.get("$ref", "")).rpartition("/")[2]
