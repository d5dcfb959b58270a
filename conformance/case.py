"""A case folder: nodes.yaml, manifests.yaml and, once recorded, observed.json."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

import yaml

from conformance.api import Obj
from conformance.errors import ConformanceError
from conformance.objects import NEIGHBOUR_KINDS, WORKLOAD_KINDS, release_of
from reslint.record import Record

NODES, MANIFESTS, OBSERVED = "nodes.yaml", "manifests.yaml", "observed.json"
PEAK = "oracle.example/peak"


class Case(Record):
    nodes: list[Obj]
    objects: list[Obj]
    digest: str

    @classmethod
    def load(cls, folder: Path) -> "Case":
        lists = _read_objects(folder / NODES)
        nodes = [node for listing in lists for node in listing.get("items") or []]
        case = cls(nodes, _read_objects(folder / MANIFESTS), inputs_digest(folder))
        if not nodes:
            raise ConformanceError(f"{folder / NODES} is not a List of Nodes")
        if not case.workloads:
            raise ConformanceError(f"{folder / MANIFESTS} has no Deployment or StatefulSet")
        for obj in case.objects:
            metadata = obj.setdefault("metadata", {})
            if obj["kind"] not in (
                "Namespace",
                "PersistentVolume",
                "PriorityClass",
                "StorageClass",
            ):
                metadata.setdefault("namespace", "default")
        return case

    @property
    def workloads(self) -> list[Obj]:
        return self.of_kind(*WORKLOAD_KINDS)

    @property
    def surroundings(self) -> list[Obj]:
        """What is created before the workloads. Namespaces are made on demand and never deleted."""
        others = (*WORKLOAD_KINDS, *NEIGHBOUR_KINDS, "Namespace")
        return [o for o in self.objects if o["kind"] not in others]

    @property
    def releases(self) -> dict[str, list[Obj]]:
        """The objects of each release. Those that name none are under ""."""
        releases: dict[str, list[Obj]] = {}
        for obj in self.objects:
            releases.setdefault(release_of(obj), []).append(obj)
        return releases

    @property
    def is_scaled(self) -> bool:
        """Whether it was recorded after an autoscaler's target had been taken to its maximum."""
        autoscalers = self.of_kind("HorizontalPodAutoscaler")
        return any(PEAK in (o["metadata"].get("annotations") or {}) for o in autoscalers)

    def of_kind(self, *kinds: str) -> list[Obj]:
        return [o for o in self.objects if o["kind"] in kinds]

    def has(self, kind: str) -> bool:
        return bool(self.of_kind(kind))


def _read_objects(path: Path) -> list[Obj]:
    try:
        documents = [doc for doc in yaml.safe_load_all(path.read_bytes()) if doc]
    except (OSError, yaml.YAMLError) as error:
        raise ConformanceError(f"{path}: {error}") from error
    if not all(isinstance(doc, dict) and "kind" in doc for doc in documents):
        raise ConformanceError(f"{path}: a document is not a Kubernetes object")
    return documents


def case_folders(paths: Iterable[Path]) -> list[Path]:
    """Each path is a case, or a folder of cases."""
    folders = []
    for path in paths:
        inside = sorted(manifests.parent for manifests in path.glob(f"*/{MANIFESTS}"))
        found = [path] if (path / MANIFESTS).is_file() else inside
        if not found:
            raise ConformanceError(f"{path} holds no {MANIFESTS}, nor do its folders")
        folders += found
    return folders


def inputs_digest(folder: Path) -> str:
    inputs = (folder / NODES).read_bytes() + (folder / MANIFESTS).read_bytes()
    return hashlib.sha256(inputs).hexdigest()


def read_recording(folder: Path) -> Obj:
    """The content of observed.json, provided that it is about the present inputs."""
    if not (folder / OBSERVED).is_file():
        raise ConformanceError("not recorded")
    try:
        observed: Obj = json.loads((folder / OBSERVED).read_bytes())
        digest = inputs_digest(folder)
    except (OSError, ValueError) as error:
        raise ConformanceError(f"unreadable: {error}") from error
    if not isinstance(observed, dict) or observed.get("inputs_sha256") != digest:
        raise ConformanceError("the inputs have changed since they were recorded")
    return observed


def is_recorded(folder: Path) -> bool:
    try:
        read_recording(folder)
    except ConformanceError:
        return False
    return True


def write_recording(folder: Path, observed: Obj) -> None:
    """All or nothing: a comparison may be reading, and a recording may be interrupted."""
    draft = folder / f"{OBSERVED}.part"
    draft.write_text(json.dumps(observed, indent=2) + "\n")
    draft.replace(folder / OBSERVED)
