"""How many of a workload's pods the ResourceQuota admission plugin lets be created."""

from collections import Counter, defaultdict
from functools import cache, cached_property
from typing import NamedTuple

from reslint.model.cluster.eligible import daemon_pods, eligible_nodes
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.classes import priority_class_of
from reslint.model.kube.constraints import HOSTNAME
from reslint.model.kube.int_or_percent import read_count
from reslint.model.kube.inventory import Inventory
from reslint.model.kube.pod import Pod
from reslint.model.kube.quantity import UNIT, parse_quantity
from reslint.model.kube.resources import read_amounts, totals
from reslint.model.kube.selector import Requirement
from reslint.model.release import Release
from reslint.model.workloads.pvcs import claims_to_create
from reslint.model.workloads.workload import Workload, WorkloadType
from reslint.read.document import Document, Field
from reslint.simulate.inputs.constraints import read_constraints
from reslint.simulate.scheduling.problem import UNLIMITED

#: Under a quota on one of these, every container must state it: as a limit, or as a request.
_MANDATORY = {
    f"{prefix}{name}": (prefix == "limits.", name)
    for prefix in ("", "requests.", "limits.")
    for name in ("cpu", "memory")
}
#: By kind, the objects of which its controller makes one for each revision.
_REVISION_RESOURCES = {
    "Deployment": "count/replicasets.apps",
    "Rollout": "count/replicasets.apps",
    "StatefulSet": "count/controllerrevisions.apps",
    "DaemonSet": "count/controllerrevisions.apps",
}
_DEFAULT_HISTORY = 10


class QuotaLimit(NamedTuple):
    """One entry of a ResourceQuota's `hard`, as it bears on one workload's pods, in thousandths."""

    at: Field
    resource: str
    hard: int
    #: None where the pod is refused for not stating it.
    per_pod: int | None
    #: What the rest of the release is charged.
    others: int
    #: Where pool sizes are not known, the nodes on which that takes a DaemonSet to run.
    assumed_nodes: int = 0

    @property
    def pods_alone(self) -> int:
        """The pods that it admits if they are created first."""
        return self.hard // self.per_pod if self.per_pod else 0

    @property
    def pods_beside_others(self) -> int:
        return max(self.hard - self.others, 0) // self.per_pod if self.per_pod else 0

    @property
    def is_on_claims(self) -> bool:
        return self.resource.endswith(("requests.storage", "persistentvolumeclaims"))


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


class QuotaAllowance(NamedTuple):
    """The pods of one workload that are admitted, over every order of creating the release."""

    min_pods: int
    max_pods: int
    #: The pods that can be created beyond the minimum replicas.
    spare: int = UNLIMITED
    #: The same while a dead node's pods are Terminating, which only `count/pods` still charges.
    spare_pod_objects: int = UNLIMITED
    #: A second revision is refused; or one is, once the old ones have piled up.
    refuses_first_update: bool = False
    refuses_some_update: bool = False
    assumed_nodes: int = 0


class _Usage(NamedTuple):
    """What one ResourceQuota is charged, and for which workloads' pods."""

    used: Counter[str]
    #: What old revisions add in time.
    history: Counter[str]
    workloads: set[Workload]
    assumed_nodes: int


class Quotas:
    """The ResourceQuotas of a release, with what each is charged."""

    def __init__(self, release: Release, cluster: Cluster) -> None:
        self._inventory, self._cluster = release.inventory, cluster
        self._workloads = release.all_workloads
        self._usage = cache(self._read_usage)

    def allowance(self, workload: Workload, pods: int) -> QuotaAllowance:
        if workload.refusal is not None:
            return QuotaAllowance(0, 0, 0)
        allowed, objects = _pod_allowance(self.limits(workload), pods), self.object_limits(workload)
        if not objects:
            return allowed
        return allowed._replace(
            min_pods=0 if any(limit.used > limit.hard for limit in objects) else allowed.min_pods,
            max_pods=0 if any(limit.own > limit.hard for limit in objects) else allowed.max_pods,
            refuses_first_update=any(limit.refuses_first_update for limit in objects),
            refuses_some_update=any(limit.refuses_some_update for limit in objects),
        )

    def limits(self, workload: Workload) -> list[QuotaLimit]:
        inventory, limits = self._inventory, []
        for quota in inventory.in_namespace("ResourceQuota", workload.namespace):
            if not _in_scope(quota, workload.pod, inventory):
                continue
            charges, (used, _, charged, nodes) = _pod_charges(workload), self._usage(quota)
            pods = workload.floor if workload in charged else 0
            for name, (hard, at) in read_amounts(quota["spec"]["hard"]).items():
                if hard is not None and _omits(workload.pod, name):
                    limits.append(QuotaLimit(at, name, hard, None, used[name]))
                elif hard is not None and charges[name]:
                    others = used[name] - pods * charges[name]
                    limits.append(QuotaLimit(at, name, max(hard, 0), charges[name], others, nodes))
        return limits

    def object_limits(self, workload: Workload) -> list[ObjectLimit]:
        inventory, document, limits = self._inventory, workload.document, []
        for quota in inventory.in_namespace("ResourceQuota", workload.namespace):
            if _wanted_scopes(quota):
                continue  # Only pods are in a scope.
            charges, usage = _charges_before_pods(workload, inventory), self._usage(quota)
            for name, (hard, at) in read_amounts(quota["spec"]["hard"]).items():
                if hard is not None and (own := charges[name]):
                    is_revision = name == _REVISION_RESOURCES.get(document.kind)
                    history = usage.history[name] if is_revision else None
                    limits.append(ObjectLimit(at, name, hard, own, usage.used[name], history))
        return limits

    def _read_usage(self, quota: Document) -> _Usage:
        inventory, assumed_nodes = self._inventory, 0
        namespace = inventory.namespace_of(quota)
        charged = {
            workload
            for workload in self._by_namespace[namespace]
            if workload.takes_room
            and _in_scope(quota, workload.pod, inventory)
            and not any(_omits(workload.pod, name) for name, _ in quota["spec"]["hard"].entries())
        }
        used, history = Counter[str](), Counter[str]()
        for workload in charged:
            pods = workload.floor
            if workload.type is WorkloadType.DAEMON_SET:
                pods = self._daemon_pods(workload.pod)
                assumed_nodes = max(assumed_nodes, pods) if self._cluster.nodes is None else 0
            used.update({name: pods * amount for name, amount in _pod_charges(workload).items()})
        for claim in inventory.in_namespace("PersistentVolumeClaim", namespace):
            used.update(_claim_charges(claim["spec"], claim["spec"]["storageClassName"].text))
        for document in {workload.document for workload in self._by_namespace[namespace]}:
            used.update(_object_charges(document))
            if revisions := _REVISION_RESOURCES.get(document.kind):
                kept = read_count(document["spec"]["revisionHistoryLimit"], _DEFAULT_HISTORY)
                history[revisions] += kept * UNIT
        return _Usage(used, history, charged, assumed_nodes)

    def _daemon_pods(self, pod: Pod) -> int:
        allowed = set(eligible_nodes(pod, self._cluster).allowed)
        needed = [nodes for groups, nodes in self._min_nodes.items() if allowed.issuperset(groups)]
        return max([daemon_pods(pod, self._cluster), *needed])

    @cached_property
    def _min_nodes(self) -> dict[tuple[NodeGroup, ...], int]:
        """What pools of unknown size must have, for the workloads that run one pod on a node."""
        needed: dict[tuple[NodeGroup, ...], int] = {}
        for workload in self._workloads:
            groups = eligible_nodes(workload.pod, self._cluster).allowed
            if workload.type is WorkloadType.SCALABLE and any(g.size is None for g in groups):
                terms = read_constraints(workload, self._cluster).anti_affinity
                if any(term.topology_key == HOSTNAME and term.groups for term in terms):
                    needed[groups] = max(needed.get(groups, 0), workload.floor)
        return needed

    @cached_property
    def _by_namespace(self) -> dict[str, list[Workload]]:
        by_namespace = defaultdict(list)
        for workload in self._workloads:
            by_namespace[workload.namespace].append(workload)
        return by_namespace


def _pod_allowance(limits: list[QuotaLimit], pods: int) -> QuotaAllowance:
    if not limits:
        return QuotaAllowance(pods, pods)
    admitted = min(limit.pods_beside_others for limit in limits)
    counts = (limit.pods_beside_others for limit in limits if limit.resource == "count/pods")
    objects = min(counts, default=0)
    return QuotaAllowance(
        min_pods=min(pods, admitted),
        max_pods=min(pods, *(limit.pods_alone for limit in limits)),
        spare=min(max(admitted - pods, 0), pods),
        spare_pod_objects=min(max(objects - pods, 0), pods) if objects else UNLIMITED,
        assumed_nodes=max(limit.assumed_nodes for limit in limits),
    )


def _pod_charges(workload: Workload) -> Counter[str]:
    charges = Counter({"pods": UNIT, "count/pods": UNIT})
    for name, amount in workload.pod.requests.items():
        charges[name] = charges[f"requests.{name}"] = amount
    charges.update({f"limits.{name}": amount for name, amount in workload.pod.limits.items()})
    for claim in workload.claims:
        if claim.per_pod:
            charges.update(_claim_charges(claim.spec, claim.class_name))
    return charges


def _object_charges(document: Document) -> Counter[str]:
    """Return the charges for the object itself, and for its first revision."""
    plural = document.kind.lower() + ("es" if document.kind.endswith("s") else "s")
    names = [f"count/{plural}.{document.group}" if document.group else f"count/{plural}"]
    if document.kind == "Pod":
        return Counter()  # It is charged as a pod.
    if document.kind == "ReplicationController":
        names.append(plural)
    if revisions := _REVISION_RESOURCES.get(document.kind):
        names.append(revisions)
    return Counter(dict.fromkeys(names, UNIT))


def _charges_before_pods(workload: Workload, inventory: Inventory) -> Counter[str]:
    """Return the charges for what has yet to be created of the object and its named claims."""
    document = workload.document
    charges = Counter[str]() if inventory.is_given(document) else _object_charges(document)
    for spec in {c.name: c.spec for c in claims_to_create(workload.claims, inventory)}.values():
        if spec.document.kind == "PersistentVolumeClaim":
            charges.update(_claim_charges(spec, spec["storageClassName"].text))
    return charges


def _claim_charges(spec: Field, class_name: str) -> dict[str, int]:
    size = max(parse_quantity(spec["resources"]["requests"]["storage"].value) or 0, 0)
    plain = {"persistentvolumeclaims": UNIT, "requests.storage": size}
    of_class = {f"{class_name}.storageclass.storage.k8s.io/{k}": v for k, v in plain.items()}
    return plain | of_class | {"count/persistentvolumeclaims": UNIT}


def _omits(pod: Pod, resource: str) -> bool:
    if resource not in _MANDATORY or pod.resources.requests:
        return False
    is_limit, name = _MANDATORY[resource]
    return any(name not in (c.limits if is_limit else c.requests) for c in pod.containers)


def _in_scope(quota: Document, pod: Pod, inventory: Inventory) -> bool:
    return all(scope.matches(_scopes(pod, inventory)) for scope in _wanted_scopes(quota))


def _wanted_scopes(quota: Document) -> list[Requirement]:
    spec = quota["spec"]
    return [Requirement(scope, "Exists") for scope in spec["scopes"].texts] + [
        Requirement(item["scopeName"].text, item["operator"].text, item["values"].texts)
        for item in spec["scopeSelector"]["matchExpressions"]
    ]


def _scopes(pod: Pod, inventory: Inventory) -> dict[str, str]:
    """Return the quota scopes that a pod is in, as labels."""
    # Overhead has no part in the QoS class.
    stated = [*pod.resources, *(part for c in pod.containers for part in (c.requests, c.limits))]
    asks = any(name in ("cpu", "memory") for amounts in stated for name in totals(amounts))
    scopes = {
        "NotBestEffort" if asks else "BestEffort": "",
        "Terminating" if pod.fields.spec["activeDeadlineSeconds"] else "NotTerminating": "",
    }
    if priority_class := priority_class_of(pod, inventory):
        scopes["PriorityClass"] = priority_class
    terms = (*pod.affinity, *pod.anti_affinity)
    if any(term.namespace_selector is not None or term.at["namespaces"].value for term in terms):
        scopes["CrossNamespacePodAffinity"] = ""
    return scopes
