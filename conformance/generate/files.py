"""Writes the input files of a random case."""

from pathlib import Path

import yaml

from conformance.api import Obj
from conformance.case import MANIFESTS, NODES
from conformance.generate.machines import Machine


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def case_files(title: str, machines: list[Machine], objects: list[Obj]) -> dict[str, str]:
    """The text of each input file, by name."""
    nodes = {"apiVersion": "v1", "kind": "List", "items": [m.node() for m in machines]}
    return {NODES: _dump([nodes]), MANIFESTS: f"# {title}.\n{_dump(objects)}"}


def write_new(folder: Path, files: dict[str, str]) -> Path:
    """A case that is there already is left alone, so that its recording stays valid."""
    if not (folder / MANIFESTS).exists():
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_text(text)
    return folder


def _dump(objects: list[Obj]) -> str:
    return yaml.dump_all(objects, Dumper=_Dumper, sort_keys=False)
