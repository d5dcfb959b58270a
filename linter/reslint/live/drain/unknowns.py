"""What a snapshot leaves open about a drain."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reslint.live import KUBECTL
from reslint.live.drain.creation import PodCreation, gets_a_newer_template
from reslint.live.drain.volumes import PodVolumes
from reslint.live.placement import Placement
from reslint.live.snapshot import LiveNode, LivePod, Snapshot
from reslint.model.cluster.nodes import Cluster
from reslint.model.workloads.annotations import PODS_NEEDED
from reslint.model.workloads.workload import Workload
from reslint.read.document import Document, Field
from reslint.wording import count

WATCH = "Give kubectl drain a --timeout, and watch the replacement."
_BUILT_IN_OWNERS = ("Deployment", "StatefulSet", "ReplicaSet", "ReplicationController")


class Unknown(NamedTuple):
    """Something that bears on a drain, and that the snapshot does not tell."""

    #: Tells apart the findings of one workload.
    topic: str
    cause: str
    #: What to fetch, or else how to go on.
    hint: str


class OpenQuestion(NamedTuple):
    """An `Unknown`, with the object that it is about."""

    about: Workload | Document | Cluster
    at: Field
    unknown: Unknown
    #: The answer depends on it. Otherwise a replacement may stay Pending, and holds nothing up.
    is_decisive: bool = True

    @property
    def namespace(self) -> str | None:
        return None if isinstance(self.about, Cluster) else self.about.namespace


def fetch(kinds: str) -> str:
    return f"Add {kinds} to kubectl get."


def replacement_unknowns(
    pod: LivePod, placement: Placement | None, snapshot: Snapshot, creation: PodCreation
) -> Iterator[Unknown]:
    """Why the replacement of a pod may get no node, or never be created."""
    for name in PodVolumes(pod, snapshot).unseen():
        cause = f"the snapshot lacks {name}, which may be a disk of this node"
        yield Unknown("volume", cause, fetch("pvc,pv,storageclasses"))
    if scheduler := snapshot.spec_of(pod).scheduler:
        yield Unknown("scheduler", f"the scheduler {scheduler} is not modelled", WATCH)
    if pod.document["spec"]["resourceClaims"].value:
        cause = "nothing tells which nodes have the devices of its resourceClaims"
        yield Unknown("devices", cause, WATCH)
    if placement is None:
        return
    workload, owner = placement.workload, placement.workload.document
    if not snapshot.shows(owner):
        cause = f"the snapshot lacks {owner.kind} {owner.name}, which may not replace it"
        yield Unknown("owner", cause, fetch(_resource(workload)))
    if workload.pod.fields.spec["schedulingGates"].value:
        yield Unknown("gates", "it waits until something removes its schedulingGates", WATCH)
    if gets_a_newer_template(pod, snapshot):
        cause = "its StatefulSet has a newer template, which may not fit or start"
        yield Unknown("revision", cause, "Finish the update first.")
    # A quota that is younger than the pod may ask for what only a LimitRange could give it.
    for limit in (q for q in creation.quota_limits(pod, placement) if q.per_pod is None):
        cause = f"ResourceQuota {limit.at.document.name} refuses pods without {limit.resource}"
        yield Unknown("quota", cause, f"Set {limit.resource}, unless a LimitRange gives it.")
    for limit in creation.contested_quotas(pod, placement):
        name = limit.at.document.name
        cause = f"replacements with larger LimitRange defaults may use up ResourceQuota {name}"
        yield Unknown("quota", cause, f"Raise its {limit.resource}.")


def snapshot_gaps(
    node: LiveNode, snapshot: Snapshot, placements: Sequence[Placement]
) -> Iterator[OpenQuestion]:
    """Signs that pods, budgets or requirements are missing from a snapshot."""
    everything = f"Take the snapshot with: {KUBECTL}"
    # Only a real kubelet lists images, and no real cluster runs in one namespace.
    at = node.at
    if at is not None and at["status"]["images"].value and len(snapshot.by_namespace) < 2:
        unknown = Unknown("pods", "the snapshot has the pods of one namespace only", everything)
        yield OpenQuestion(snapshot.cluster, at["metadata"]["name"], unknown)
    shown = Counter(part.workload.document for part in placements for _ in part.pods)
    for placement in placements:
        workload, owner = placement.workload, placement.workload.document
        ready = owner["status"]["readyReplicas"].integer or 0
        if ready > shown[owner]:
            lacking = f"{ready - shown[owner]} of its {count(ready, 'ready pod')}"
            cause = f"the snapshot lacks {lacking}, which may be on this node"
            yield OpenQuestion(workload, placement.at, Unknown("pods", cause, everything))
        if not any(pod.node is node and not pod.is_terminating for pod in placement.pods):
            continue
        if owner.kind in _BUILT_IN_OWNERS and not snapshot.shows(owner):
            cause = f"the snapshot lacks this {owner.kind}, and may lack its PodDisruptionBudget"
            hint = fetch(f"{_resource(workload)},pdb")
            yield OpenQuestion(workload, placement.at, Unknown("owner", cause, hint))
        for unread in workload.unsupported:
            if unread.at.path[-1:] == (PODS_NEEDED,):
                unknown = Unknown("pods-needed", unread.message, unread.hint)
                yield OpenQuestion(workload, unread.at, unknown)


def _resource(workload: Workload) -> str:
    """The resource to fetch. kubectl knows a kind by its singular too."""
    document = workload.document
    return ".".join(filter(None, (document.kind.lower(), document.group)))
