"""Finds the pods that a Service selects, also by labels that they get only as they run."""

from collections.abc import Iterable

from reslint.model.kube.constraints import PER_POD_LABELS
from reslint.model.kube.inventory import Inventory
from reslint.model.services.service import ServicePods
from reslint.model.workloads.ordinals import POD_INDEX, POD_NAME, has_ordinals, has_pod
from reslint.model.workloads.pod_index import PodIndex
from reslint.model.workloads.workload import Workload
from reslint.read.document import Document
from reslint.record import replace
from reslint.selector import Selector

#: In the key of a label that a program or an operator gives to some of its pods.
_ROLE_WORDS = (
    *("leader", "master", "primary", "active", "standby", "sealed", "initialized"),
    *("ready", "serving", "state", "status", "revision-hash", "template-hash"),
)
#: A label called `role` mostly names a tier. With these values it changes hands.
_ELECTED_ROLES = (
    *("master", "primary", "leader", "active", "replica", "secondary", "slave", "standby"),
    "follower",
)


class PodSelection:
    """Answers the selectors of a cluster's Services."""

    def __init__(self, workloads: Iterable[Workload], pods: PodIndex, inventory: Inventory) -> None:
        self._pods, self._inventory = pods, inventory
        self._stateful_sets = {(w.namespace, w.name): w for w in workloads if has_ordinals(w)}

    def select(self, service: Document, selector: dict[str, str]) -> ServicePods:
        """`service` is the Service, or the custom resource that it is made for."""
        found = self._matching(self._inventory.namespace_of(service), selector)
        serving = [w for w in found.workloads if self._inventory.may_serve(w.document, service)]
        is_whole = len(serving) == len(found.workloads)
        is_whole |= not serving and self._inventory.is_shared(service)
        return found if is_whole else replace(found, workloads=tuple(serving))

    def _matching(self, namespace: str, selector: dict[str, str]) -> ServicePods:
        if not selector:
            return ServicePods()
        if found := self._pods.select(namespace, Selector.of(selector)):
            return ServicePods(found)
        if not PER_POD_LABELS.isdisjoint(selector):
            return self._by_pod_name(namespace, selector)
        return self._by_role(namespace, selector)

    def _by_pod_name(self, namespace: str, selector: dict[str, str]) -> ServicePods:
        rest = Selector.of({k: v for k, v in selector.items() if k not in PER_POD_LABELS})
        owner, _, ordinal = selector.get(POD_NAME, selector.get(POD_INDEX, "")).rpartition("-")
        if named := self._stateful_sets.get((namespace, owner)):
            found = [named] if rest.matches(named.pod.labels) and has_pod(named, ordinal) else []
        else:
            # An operator names its pods in its own way.
            found = [
                workload
                for workload in (self._pods.select(namespace, rest) if rest.requirements else ())
                if workload.controller == "StatefulSet"
                and (not has_ordinals(workload) or (not owner and has_pod(workload, ordinal)))
            ]
        if not found:
            return ServicePods()
        return ServicePods(tuple(found), f"{owner or found[0].name}-{ordinal}")

    def _by_role(self, namespace: str, selector: dict[str, str]) -> ServicePods:
        roles = {key: value for key, value in selector.items() if _names_a_role(key, value)}
        rest = {key: value for key, value in selector.items() if key not in roles}
        if not roles or not rest:
            return ServicePods()
        found = tuple(
            workload
            for workload in self._pods.select(namespace, Selector.of(rest))
            if all(_may_get(workload, key, value) for key, value in roles.items())
        )
        return ServicePods(found, role_labels=tuple(roles))


def _names_a_role(key: str, value: str) -> bool:
    name = key.rpartition("/")[2].lower()
    if "role" in name:
        return any(role in value.lower() for role in _ELECTED_ROLES)
    return any(word in name for word in _ROLE_WORDS)


def _may_get(workload: Workload, key: str, value: str) -> bool:
    pod = workload.pod
    if key in pod.varying_labels:
        return value in pod.varying_labels[key]
    return pod.written_labels.get(key, value) == value
