"""Gives each pod to its workload."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct, field

from reslint.live.snapshot import LivePod, OwnerReference, Snapshot, owner_of
from reslint.model.kube.int_or_percent import read_count
from reslint.model.quorum.recognise import recognise_quorums
from reslint.model.workloads.annotations import apply_workload_settings
from reslint.model.workloads.workload import Workload, WorkloadType
from reslint.read.document import Document, Field
from reslint.record import replace

#: The label by which a ReplicaSet's name differs from its owner's.
_HASHES = {
    "pod-template-hash": ("apps/v1", "Deployment"),
    "rollouts-pod-template-hash": ("argoproj.io/v1alpha1", "Rollout"),
}
_SHARD = "operator.prometheus.io/shard"
_LONGEST_CHAIN = 6


class Placement(Struct, eq=False, dict=True):
    """A workload, and where its pods stand now."""

    workload: Workload
    #: What it is asked to run now, whatever its autoscaler's minimum.
    replicas: int
    pods: list[LivePod] = field(default_factory=list)
    #: The pods share an owner of a kind that we do not know, so they need not be replicas.
    has_unknown_owner: bool = False

    @cached_property
    def ready(self) -> list[LivePod]:
        return [pod for pod in self.pods if pod.is_ready]

    @cached_property
    def by_node(self) -> Counter[str]:
        return Counter(pod.node_name for pod in self.ready)

    @cached_property
    def by_zone(self) -> Counter[str]:
        """A pod on a node without a zone is in none."""
        return Counter(pod.node.zone for pod in self.ready if pod.node and pod.node.zone)

    @property
    def is_replicated(self) -> bool:
        return self.replicas > 1

    @property
    def at(self) -> Field:
        """Where its findings point."""
        return self.workload.document["metadata"]["name"]

    @property
    def pods_needed(self) -> int:
        return self.workload.pods_needed or 1


def find_placements(snapshot: Snapshot) -> list[Placement]:
    """The placement of every scalable workload, those that are scaled to zero included."""
    owners = _Owners(snapshot)
    placements = {
        w: Placement(w, _replicas(w)) for w in owners.workloads if w.type is WorkloadType.SCALABLE
    }
    unmatched: dict[tuple[str, OwnerReference], list[LivePod]] = defaultdict(list)
    for pod in snapshot.pods:
        if pod.stays_on_its_node:
            continue
        chain = list(owners.chain(pod))
        if workload := owners.workload_of(pod, chain):
            if workload in placements:
                placements[workload].pods.append(pod)
        elif chain and not pod.runs_to_completion:
            built_in = (owner for owner in chain if owner.kind in ("Deployment", "StatefulSet"))
            unmatched[pod.namespace, next(built_in, chain[-1])].append(pod)
    implied = (_implied(owner, pods, snapshot) for (_, owner), pods in unmatched.items())
    return [shard for whole in (*placements.values(), *implied) for shard in _by_shard(whole)]


class _Owners:
    def __init__(self, snapshot: Snapshot) -> None:
        self._inventory = snapshot.inventory
        self.workloads = [w for w in snapshot.release.all_workloads if w.kind != "Pod"]
        self._by_name: dict[tuple[str, str, str], list[Workload]] = defaultdict(list)
        #: An operator's pods, which may descend from objects that the snapshot lacks.
        self._by_labels: dict[LivePod, Workload] = {}
        for workload in self.workloads:
            self._by_name[workload.namespace, workload.kind, workload.name].append(workload)
            if _is_operated(workload):
                pods = snapshot.select(workload.namespace, workload.selector)
                self._by_labels |= {pod: workload for pod in pods if not pod.runs_to_completion}

    def chain(self, pod: LivePod) -> Iterator[OwnerReference]:
        """A pod's owner, that object's owner, and so on."""
        owner = pod.owner
        for _ in range(_LONGEST_CHAIN):
            if owner is None:
                return
            yield owner
            document = self._inventory.find(owner.kind, pod.namespace, owner.name)
            owner = owner_of(document) if document else self._behind_replica_set(owner, pod)

    def workload_of(self, pod: LivePod, chain: list[OwnerReference]) -> Workload | None:
        for owner in chain:
            for workload in self._by_name.get((pod.namespace, owner.kind, owner.name), ()):
                selector = workload.selector if _is_operated(workload) else None
                if selector is None or selector.matches(pod.labels):
                    return workload
        return self._by_labels.get(pod)

    def _behind_replica_set(self, owner: OwnerReference, pod: LivePod) -> OwnerReference | None:
        """The owner of a ReplicaSet that the snapshot lacks, told by its name."""
        if owner.kind != "ReplicaSet":
            return None
        name, _, suffix = owner.name.rpartition("-")
        for label, (api_version, kind) in _HASHES.items():
            if pod.labels.get(label) == suffix or (pod.namespace, kind, name) in self._by_name:
                return OwnerReference(api_version, kind, name)
        return None


def _is_operated(workload: Workload) -> bool:
    return "." in workload.document.group


def _replicas(workload: Workload) -> int:
    if workload.autoscaler is None:
        return workload.floor
    return read_count(workload.replicas_at, workload.floor)


def _implied(owner: OwnerReference, pods: list[LivePod], snapshot: Snapshot) -> Placement:
    """A workload that is known only from the ownerReferences of its pods."""
    release, first = snapshot.release, pods[0]
    metadata = {"name": owner.name, "namespace": first.namespace}
    document = release.inventory.find(owner.kind, first.namespace, owner.name) or Document(
        {"apiVersion": owner.api_version, "kind": owner.kind, "metadata": metadata},
        first.document.path,
        lambda _: first.document.locate(("metadata", "ownerReferences")),
    )
    at = document["spec"]["replicas"]
    # A pod that is stuck terminating on a dead node may have no replacement yet.
    wanted = sum(not (pod.is_terminating and pod.node and pod.node.is_ready) for pod in pods)
    replicas = read_count(at, wanted)
    workload = Workload(
        document=document,
        namespace=first.namespace,
        name=owner.name,
        type=WorkloadType.SCALABLE,
        controller="StatefulSet" if owner.kind == "StatefulSet" else "Deployment",
        pod=snapshot.spec_of(first),
        selector=None,
        strategy=None,
        replicas_at=at,
        floor=replicas,
        floor_at=at,
        ceiling=replicas,
    )
    declared = apply_workload_settings(workload, release.settings, None)
    recognise_quorums({workload: declared}, release.inventory, lambda _: release.settings)
    is_unknown = release.kinds.describe(document) is None
    return Placement(workload, replicas, pods, has_unknown_owner=is_unknown)


def _by_shard(placement: Placement) -> list[Placement]:
    """The shards of a Prometheus hold different data, so none stands in for another."""
    shards: dict[str, list[LivePod]] = defaultdict(list)
    for pod in placement.pods:
        shards[pod.labels.get(_SHARD, "")].append(pod)
    if len(shards) < 2:
        return [placement]
    return [
        Placement(replace(placement.workload, component=f"shard {name}"), placement.replicas, pods)
        for name, pods in shards.items()
    ]
