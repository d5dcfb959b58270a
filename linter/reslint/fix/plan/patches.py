"""Kustomize patches that make the desired changes."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from reslint.fix.files.dump import block
from reslint.fix.plan.changes import PDB_KIND, DesiredChange, FieldChange, data_with
from reslint.read.data import ABSENT, differences
from reslint.read.document import Document, FieldPath

RENDERED = "rendered.yaml"


def patch_entries(fields: Iterable[FieldChange], affixes: tuple[str, str] = ("", "")) -> list[Any]:
    """Items for `patches`. `affixes` are what the kustomization adds to names after patching."""
    return [
        {
            "target": {"kind": document.kind, "name": without(affixes, document.name)},
            "patch": block(list(_operations(document, data))),
        }
        for document, data in data_with(fields).items()
    ]


def post_render_patch(changes: Sequence[DesiredChange]) -> str:
    """A kustomization over a chart's output, followed by each file that it adds."""
    if not changes:
        return ""
    files = {f"{file_stem(d)}.yaml": d for change in changes for d, _ in change.additions}
    patches = patch_entries(field for change in changes for field in change.fields)
    kustomization = {"resources": [RENDERED, *files], **({"patches": patches} if patches else {})}
    named = {"kustomization.yaml": kustomization, **files}
    return "---\n".join(f"# {name}\n{block(data)}" for name, data in named.items())


def file_stem(data: Mapping[str, Any]) -> str:
    """For the file of a new object."""
    kind = "pdb" if data["kind"] == PDB_KIND else data["kind"].lower()
    return re.sub(r"[^\w.-]", "-", f"{data['metadata']['name']}-{kind}")


def without(affixes: tuple[str, str], name: str) -> str:
    return name.removeprefix(affixes[0]).removesuffix(affixes[1])


def _operations(document: Document, wanted: Any) -> Iterator[dict[str, Any]]:
    """A JSON patch, since a strategic merge cannot add to a list or reach into a custom kind."""
    tested = set()
    for path, old, new in differences(document.data, wanted):
        for item in (path[: depth + 1] for depth, step in enumerate(path) if type(step) is int):
            # Should the containers ever be reordered, the build fails rather than patch another.
            if (name := document.root.follow(item)["name"].text) and item not in tested:
                tested.add(item)
                yield {"op": "test", "path": _pointer((*item, "name")), "value": name}
        if new is ABSENT:
            yield {"op": "remove", "path": _pointer(path)}
        elif old and type(old) is list and type(new) is list and new[: len(old)] == old:
            for added in new[len(old) :]:
                yield {"op": "add", "path": _pointer((*path, "-")), "value": added}
        else:
            verb = "replace" if type(path[-1]) is int else "add"
            yield {"op": verb, "path": _pointer(path), "value": new}


def _pointer(path: FieldPath) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)
