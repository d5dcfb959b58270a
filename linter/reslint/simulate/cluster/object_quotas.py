"""Quotas on what a workload needs beside its pods: itself, its revisions and its named claims."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from reslint.model.kube.int_or_percent import read_count
from reslint.model.kube.quantity import UNIT
from reslint.model.workloads.workload import Workload
from reslint.read.document import Document, Field

#: By kind, the objects of which its controller makes one for each revision.
REVISION_RESOURCES = {
    "Deployment": "count/replicasets.apps",
    "Rollout": "count/replicasets.apps",
    "StatefulSet": "count/controllerrevisions.apps",
    "DaemonSet": "count/controllerrevisions.apps",
}
_DEFAULT_HISTORY = 10


class ObjectLimit(NamedTuple):
    """One entry of a ResourceQuota's `hard`, as it bears on a workload's objects."""

    at: Field
    resource: str
    hard: int
    #: In thousandths: what the workload is charged before any pod starts, and the whole namespace.
    own: int
    used: int
    #: What old revisions add in time; None where an update of the workload is not charged.
    history: int | None

    @property
    def refuses_first_update(self) -> bool:
        return self.history is not None and self.used + UNIT > self.hard

    @property
    def refuses_some_update(self) -> bool:
        return self.history is not None and self.used + self.history + UNIT > self.hard


def object_charges(document: Document) -> Counter[str]:
    """Return the charges for the object itself, and for its first revision."""
    plural = document.kind.lower() + ("es" if document.kind.endswith("s") else "s")
    names = [f"count/{plural}.{document.group}" if document.group else f"count/{plural}"]
    if document.kind == "Pod":
        return Counter()  # It is charged as a pod.
    if document.kind == "ReplicationController":
        names.append(plural)
    if revisions := REVISION_RESOURCES.get(document.kind):
        names.append(revisions)
    return Counter(dict.fromkeys(names, UNIT))


def object_usage(workloads: Iterable[Workload]) -> tuple[Counter[str], Counter[str]]:
    """Return what the workloads are charged as objects, and what old revisions add in time."""
    used: Counter[str] = Counter()
    history: Counter[str] = Counter()
    for document in {workload.document for workload in workloads}:
        used.update(object_charges(document))
        if revisions := REVISION_RESOURCES.get(document.kind):
            kept = read_count(document["spec"]["revisionHistoryLimit"], _DEFAULT_HISTORY)
            history[revisions] += kept * UNIT
    return used, history
