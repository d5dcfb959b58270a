"""How many of a workload's pods the ResourceQuotas of its namespace let be created."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from reslint.model.cluster.eligible import daemon_pods, eligible_nodes
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.classes import priority_class_of
from reslint.model.kube.constraints import HOSTNAME
from reslint.model.kube.inventory import Inventory
from reslint.model.kube.pod import Pod
from reslint.model.kube.quantity import UNIT, parse_quantity
from reslint.model.kube.resources import read_amounts, totals
from reslint.model.kube.selector import Requirement
from reslint.model.release import Release
from reslint.model.workloads.pvcs import claims_to_create
from reslint.model.workloads.workload import Workload, WorkloadType
from reslint.read.document import Document, Field
from reslint.simulate.cluster.object_quotas import (
    ObjectLimit,
    Objects,
    object_charges,
    revision_resource,
)
from reslint.simulate.inputs.constraints import read_constraints
from reslint.simulate.scheduling.problem import UNLIMITED

#: Under a quota on one of these, every container must state it.
_MANDATORY = {
    f"{prefix}{name}": (prefix == "limits.", name)
    for prefix in ("", "requests.", "limits.")
    for name in ("cpu", "memory")
}


class QuotaLimit(NamedTuple):
    """One line of a quota, as it bears on one workload. Amounts are in thousandths."""

    at: Field
    resource: str
    hard: int
    #: What one pod is charged; None where the pod is refused for not stating it.
    per_pod: int | None
    #: What the rest of the release is charged.
    others: int
    #: Where pool sizes are not known, the nodes on which that takes a DaemonSet to run.
    assumed_nodes: int = 0

    @property
    def pods_alone(self) -> int:
        """The pods that it holds if they come first."""
        return self.hard // self.per_pod if self.per_pod else 0

    @property
    def pods_beside_others(self) -> int:
        return max(self.hard - self.others, 0) // self.per_pod if self.per_pod else 0

    @property
    def is_on_claims(self) -> bool:
        return self.resource.endswith(("requests.storage", "persistentvolumeclaims"))


class QuotaAllowance(NamedTuple):
    fewest: int
    most: int
    #: The pods that can be created beyond the floor.
    spare: int = UNLIMITED
    #: The same while the pods of a dead node linger, which only `count/pods` goes on charging.
    spare_objects: int = UNLIMITED
    #: There is no room for a second revision; or none once the old ones have piled up.
    refuses_first_update: bool = False
    refuses_some_update: bool = False
    assumed_nodes: int = 0


def admission(limits: list[QuotaLimit], objects: list[ObjectLimit], pods: int) -> QuotaAllowance:
    admitted = _of_pods(limits, pods)
    if not objects:
        return admitted
    return admitted._replace(
        fewest=0 if any(one.used > one.hard for one in objects) else admitted.fewest,
        most=0 if any(one.own > one.hard for one in objects) else admitted.most,
        refuses_first_update=any(one.refuses_first_update for one in objects),
        refuses_some_update=any(one.refuses_some_update for one in objects),
    )


def _of_pods(limits: list[QuotaLimit], pods: int) -> QuotaAllowance:
    if not limits:
        return QuotaAllowance(pods, pods)
    held = min(limit.pods_beside_others for limit in limits)
    objects = min(
        (one.pods_beside_others for one in limits if one.resource == "count/pods"), default=0
    )
    return QuotaAllowance(
        min(pods, held),
        min(pods, *(limit.pods_alone for limit in limits)),
        min(max(held - pods, 0), pods),
        min(max(objects - pods, 0), pods) if objects else UNLIMITED,
        assumed_nodes=max(limit.assumed_nodes for limit in limits),
    )


class Quotas:
    def __init__(self, release: Release, cluster: Cluster) -> None:
        self._inventory, self._cluster = release.inventory, cluster
        self._workloads = release.all_workloads
        self._objects: dict[Document, Objects] = {}
        self._exist = bool(self._inventory.of_kind("ResourceQuota"))
        self._assumed: dict[Document, int] = {}
        self._usage: dict[Document, tuple[Counter[str], set[Workload]]] = {}

    def limits(self, workload: Workload) -> list[QuotaLimit]:
        return list(self._limits(workload)) if self._exist else []

    def object_limits(self, workload: Workload) -> list[ObjectLimit]:
        return list(self._object_limits(workload)) if self._exist else []

    def _object_limits(self, workload: Workload) -> Iterator[ObjectLimit]:
        inventory, document = self._inventory, workload.document
        charges = Counter[str]() if inventory.is_given(document) else object_charges(document)
        for claim in {
            one.name: one for one in claims_to_create(workload.claims, inventory)
        }.values():
            if claim.spec.document.kind == "PersistentVolumeClaim":
                charges.update(_claim_charges(claim.spec, claim.spec["storageClassName"].text))
        for quota in inventory.in_namespace("ResourceQuota", workload.namespace):
            if _wanted_scopes(quota):
                continue  # Only pods are in a scope.
            for name, (hard, at) in read_amounts(quota["spec"]["hard"]).items():
                if hard is not None and charges[name]:
                    objects = self._objects_under(quota)
                    used = objects.used[name] + self._used(quota)[0][name]
                    history = objects.history[name] if name == revision_resource(document) else None
                    yield ObjectLimit(at, name, hard, charges[name], used, history)

    def _objects_under(self, quota: Document) -> Objects:
        if quota not in self._objects:
            self._objects[quota] = Objects(self._under(quota))
        return self._objects[quota]

    def _under(self, quota: Document) -> list[Workload]:
        return self._by_namespace[self._inventory.namespace_of(quota)]

    def _limits(self, workload: Workload) -> Iterator[QuotaLimit]:
        inventory = self._inventory
        for quota in inventory.in_namespace("ResourceQuota", workload.namespace):
            if not _in_scope(quota, workload.pod, inventory):
                continue
            charges, (used, users) = _charges(workload), self._used(quota)
            pods = workload.floor if workload in users else 0
            for name, (hard, at) in read_amounts(quota["spec"]["hard"]).items():
                if hard is not None and _omits(workload.pod, name):
                    yield QuotaLimit(at, name, hard, None, used[name])
                elif hard is not None and charges[name]:
                    others = used[name] - pods * charges[name]
                    yield QuotaLimit(
                        at, name, max(hard, 0), charges[name], others, self._assumed.get(quota, 0)
                    )

    def _used(self, quota: Document) -> tuple[Counter[str], set[Workload]]:
        if quota not in self._usage:
            inventory, namespace = self._inventory, self._inventory.namespace_of(quota)
            users = {
                one
                for one in self._under(quota)
                if one.keeps_running
                and _in_scope(quota, one.pod, inventory)
                and not any(_omits(one.pod, name) for name, _ in quota["spec"]["hard"].entries())
            }
            used: Counter[str] = Counter()
            for user in users:
                pods = self._pods(user)
                if user.type is WorkloadType.DAEMON_SET and self._cluster.nodes is None:
                    self._assumed[quota] = max(self._assumed.get(quota, 0), pods)
                used.update({name: pods * amount for name, amount in _charges(user).items()})
            for claim in inventory.in_namespace("PersistentVolumeClaim", namespace):
                used.update(_claim_charges(claim["spec"], claim["spec"]["storageClassName"].text))
            self._usage[quota] = used, users
        return self._usage[quota]

    def _pods(self, workload: Workload) -> int:
        if workload.type is not WorkloadType.DAEMON_SET:
            return workload.floor
        allowed = set(eligible_nodes(workload.pod, self._cluster).allowed)
        needed = [pods for groups, pods in self._nodes_needed.items() if allowed.issuperset(groups)]
        return max([daemon_pods(workload.pod, self._cluster), *needed])

    @cached_property
    def _nodes_needed(self) -> dict[tuple[NodeGroup, ...], int]:
        """Of pools of unknown size, by the workloads that have a node for each pod."""
        needed: dict[tuple[NodeGroup, ...], int] = {}
        for one in self._workloads:
            groups = eligible_nodes(one.pod, self._cluster).allowed
            is_open = one.type is WorkloadType.SCALABLE and any(
                group.size is None for group in groups
            )
            if is_open and any(
                t.topology_key == HOSTNAME and t.groups
                for t in read_constraints(one, self._cluster).anti_affinity
            ):
                needed[groups] = max(needed.get(groups, 0), one.floor)
        return needed

    @cached_property
    def _by_namespace(self) -> dict[str, list[Workload]]:
        by_namespace = defaultdict(list)
        for workload in self._workloads:
            by_namespace[workload.namespace].append(workload)
        return by_namespace


def _charges(workload: Workload) -> Counter[str]:
    charges = Counter({"pods": UNIT, "count/pods": UNIT})
    for name, amount in workload.pod.requests.items():
        charges[name] = charges[f"requests.{name}"] = amount
    charges.update({f"limits.{name}": amount for name, amount in workload.pod.limits.items()})
    for claim in workload.claims:
        if claim.per_pod:
            charges.update(_claim_charges(claim.spec, claim.class_name))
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
    return any(name not in (one.limits if is_limit else one.requests) for one in pod.containers)


def _in_scope(quota: Document, pod: Pod, inventory: Inventory) -> bool:
    return all(one.matches(_scopes(pod, inventory)) for one in _wanted_scopes(quota))


def _wanted_scopes(quota: Document) -> list[Requirement]:
    spec = quota["spec"]
    return [Requirement(scope, "Exists") for scope in spec["scopes"].texts] + [
        Requirement(item["scopeName"].text, item["operator"].text, item["values"].texts)
        for item in spec["scopeSelector"]["matchExpressions"]
    ]


def _scopes(pod: Pod, inventory: Inventory) -> dict[str, str]:
    """The quota scopes that a pod is in, as labels."""
    # Overhead has no part in the QoS class.
    stated = [
        *pod.resources,
        *(part for one in pod.containers for part in (one.requests, one.limits)),
    ]
    asks = any(name in ("cpu", "memory") for amounts in stated for name in totals(amounts))
    scopes = {
        "NotBestEffort" if asks else "BestEffort": "",
        "Terminating" if pod.fields.spec["activeDeadlineSeconds"] else "NotTerminating": "",
    }
    if priority_class := priority_class_of(pod, inventory):
        scopes["PriorityClass"] = priority_class
    terms = (*pod.affinity, *pod.anti_affinity)
    if any(term.namespace_selector is not None or _names_namespaces(term.at) for term in terms):
        scopes["CrossNamespacePodAffinity"] = ""
    return scopes


def _names_namespaces(term: Field) -> bool:
    return bool(term["namespaces"].value)
