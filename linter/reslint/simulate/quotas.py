"""How many of a workload's pods the ResourceQuotas of its namespace let be created."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from reslint.model.cluster import Cluster
from reslint.model.pod import Pod
from reslint.model.quantity import UNIT, parse_quantity
from reslint.model.reach import reach_of
from reslint.model.release import Release
from reslint.model.resources import read_amounts
from reslint.model.selector import Requirement
from reslint.model.workload import Role, Workload
from reslint.read.document import Document, Field
from reslint.simulate.scene import PLENTY

#: Under a quota on one of these, every container must state it.
_MANDATORY = {
    f"{prefix}{name}": (prefix == "limits.", name)
    for prefix in ("", "requests.", "limits.")
    for name in ("cpu", "memory")
}


class Limit(NamedTuple):
    """One line of a quota, as it bears on one workload. Amounts are in thousandths."""

    at: Field
    resource: str
    hard: int
    #: What one pod is charged; None where the pod is refused for not stating it.
    each: int | None
    #: What the rest of the release is charged.
    others: int

    @property
    def alone(self) -> int:
        """The pods that it holds if they come first."""
        return self.hard // self.each if self.each else 0

    @property
    def beside_others(self) -> int:
        return max(self.hard - self.others, 0) // self.each if self.each else 0

    @property
    def is_on_claims(self) -> bool:
        return self.resource.endswith(("requests.storage", "persistentvolumeclaims"))


class Admission(NamedTuple):
    fewest: int
    most: int
    #: The pods that can be created beyond the floor.
    spare: int = PLENTY
    #: The same while the pods of a dead node linger, which only `count/pods` goes on charging.
    spare_objects: int = PLENTY


def admission(limits: list[Limit], pods: int) -> Admission:
    if not limits:
        return Admission(pods, pods)
    held = min(limit.beside_others for limit in limits)
    objects = min((one.beside_others for one in limits if one.resource == "count/pods"), default=0)
    return Admission(
        min(pods, held),
        min(pods, *(limit.alone for limit in limits)),
        min(max(held - pods, 0), pods),
        min(max(objects - pods, 0), pods) if objects else PLENTY,
    )


class Quotas:
    def __init__(self, release: Release, cluster: Cluster, running: list[Workload]) -> None:
        self._inventory, self._cluster, self._running = release.inventory, cluster, running
        self._exist = bool(self._inventory.of_kind("ResourceQuota"))
        self._usage: dict[Document, tuple[Counter[str], set[Workload]]] = {}

    def limits(self, workload: Workload) -> list[Limit]:
        return list(self._limits(workload)) if self._exist else []

    def _limits(self, workload: Workload) -> Iterator[Limit]:
        inventory = self._inventory
        for quota in inventory.in_namespace("ResourceQuota", workload.namespace, workload.document):
            if not _in_scope(quota, workload.pod):
                continue
            charges, (used, users) = _charges(workload), self._used(quota)
            pods = workload.floor if workload in users else 0
            for name, (hard, at) in read_amounts(quota["spec"]["hard"]).items():
                if hard is not None and _omits(workload.pod, name):
                    yield Limit(at, name, hard, None, used[name])
                elif hard is not None and charges[name]:
                    others = used[name] - pods * charges[name]
                    yield Limit(at, name, max(hard, 0), charges[name], others)

    def _used(self, quota: Document) -> tuple[Counter[str], set[Workload]]:
        if quota not in self._usage:
            inventory, namespace = self._inventory, self._inventory.namespace_of(quota)
            users = {
                one
                for one in self._by_namespace[namespace]
                if inventory.belong(quota, one.document)
                and _in_scope(quota, one.pod)
                and not any(_omits(one.pod, name) for name, _ in quota["spec"]["hard"].entries())
            }
            used: Counter[str] = Counter()
            for user in users:
                pods = self._pods(user)
                used.update({name: pods * amount for name, amount in _charges(user).items()})
            for claim in inventory.in_namespace("PersistentVolumeClaim", namespace, quota):
                used.update(_claim_charges(claim["spec"], claim["spec"]["storageClassName"].text))
            self._usage[quota] = used, users
        return self._usage[quota]

    def _pods(self, workload: Workload) -> int:
        if workload.role is not Role.DAEMON:
            return workload.floor
        groups = reach_of(workload.pod, self._cluster).allowed
        return sum(1 if group.size is None else group.size for group in groups)

    @cached_property
    def _by_namespace(self) -> dict[str, list[Workload]]:
        by_namespace = defaultdict(list)
        for workload in self._running:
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


def _in_scope(quota: Document, pod: Pod) -> bool:
    spec = quota["spec"]
    wanted = [Requirement(scope, "Exists") for scope in spec["scopes"].texts] + [
        Requirement(item["scopeName"].text, item["operator"].text, item["values"].texts)
        for item in spec["scopeSelector"]["matchExpressions"]
    ]
    return not wanted or all(one.matches(_scopes(pod)) for one in wanted)


def _scopes(pod: Pod) -> dict[str, str]:
    """The quota scopes that a pod is in, as labels."""
    asks = {"cpu", "memory"}.intersection({**pod.requests, **pod.limits})
    scopes = {
        "NotBestEffort" if asks else "BestEffort": "",
        "Terminating" if pod.fields.spec["activeDeadlineSeconds"] else "NotTerminating": "",
    }
    if pod.priority_class:
        scopes["PriorityClass"] = pod.priority_class
    terms = (*pod.affinity, *pod.anti_affinity)
    if any(term.namespace_selector is not None or _names_namespaces(term.at) for term in terms):
        scopes["CrossNamespacePodAffinity"] = ""
    return scopes


def _names_namespaces(term: Field) -> bool:
    return bool(term["namespaces"].value)
