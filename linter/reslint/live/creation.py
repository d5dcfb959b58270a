"""What keeps the replacement of an evicted pod from being created, or from starting anywhere."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace

from reslint.live.placement import Placement
from reslint.live.snapshot import LivePod, Snapshot
from reslint.model.classes import BUILT_IN_PRIORITIES
from reslint.model.quantity import parse_quantity
from reslint.model.webhooks import refuses_new_pods
from reslint.simulate.quotas import Limit, Quotas

#: Every namespace has it, so it tells that ConfigMaps were fetched.
_ROOT_CA = "kube-root-ca.crt"


class Creation:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._inventory = snapshot.release.inventory
        self._quotas = Quotas(snapshot.release, snapshot.cluster)

    def obstacles(
        self, pod: LivePod, placement: Placement, stranded: Collection[LivePod]
    ) -> Iterator[str]:
        """`stranded` are the evicted pods that got no replacement."""
        for limit in self._limits(pod, placement):
            status = limit.at.document["status"]
            used = parse_quantity(status["used"][limit.resource].value)
            # The evicted pod makes room for its own replacement, unless the quota was lowered.
            if limit.each and (limit.others if used is None else used) > limit.hard:
                yield f"ResourceQuota {limit.at.document.name} refuses it, for {limit.resource}"
        yield from (f"{name} is gone" for name in self._deleted(pod))
        if blocker := _earlier_pod_that_is_down(pod, placement, stranded):
            yield f"its StatefulSet waits for {blocker.name} first"
        if any(other.is_ready and other.node is not pod.node for other in placement.pods):
            return
        for webhook in placement.workload.webhooks:
            if refuses_new_pods(webhook, pod.namespace, [pod.labels], self._inventory):
                yield f"its own webhook {webhook.name} refuses new pods while it is down"

    def unstated_resources(self, pod: LivePod, placement: Placement) -> list[Limit]:
        """The lines of a quota, younger than the pod, that only a LimitRange could satisfy."""
        return [limit for limit in self._limits(pod, placement) if limit.each is None]

    def _limits(self, pod: LivePod, placement: Placement) -> list[Limit]:
        if not self._inventory.of_kind("ResourceQuota"):
            return []
        # The pod has the defaults and the sidecars that its template lacks.
        workload = replace(placement.workload, pod=self._snapshot.spec_of(pod))
        return [limit for limit in self._quotas.limits(workload) if not limit.is_on_claims]

    def _deleted(self, pod: LivePod) -> Iterator[str]:
        """What it names and the snapshot lacks, of the kinds that were surely fetched."""

        def lacks(kind: str, namespace: str | None, name: str, usual: str) -> bool:
            shown, named = (
                self._inventory.find(kind, namespace, key, pod.document) for key in (usual, name)
            )
            return bool(name and shown and not named)

        spec = pod.document["spec"]
        name = spec["priorityClassName"].text
        if lacks("PriorityClass", None, name, next(iter(BUILT_IN_PRIORITIES))):
            yield f"PriorityClass {name}"
        containers = (*spec["initContainers"], *spec["containers"])
        for reference in (
            *(volume["configMap"] for volume in spec["volumes"]),
            *(source["configMapRef"] for c in containers for source in c["envFrom"]),
            *(entry["valueFrom"]["configMapKeyRef"] for c in containers for entry in c["env"]),
        ):
            name = "" if reference["optional"].value is True else reference["name"].text
            if lacks("ConfigMap", pod.namespace, name, _ROOT_CA):
                yield f"ConfigMap {name}"


def ordinal(pod: LivePod) -> int:
    """Of a StatefulSet's pod; 0 for any other."""
    suffix = pod.name.rpartition("-")[2]
    is_numbered = suffix.isascii() and suffix.isdigit() and len(suffix) < 10
    return int(suffix) if is_numbered and pod.owner and pod.owner.kind == "StatefulSet" else 0


def _earlier_pod_that_is_down(
    pod: LivePod, placement: Placement, stranded: Collection[LivePod]
) -> LivePod | None:
    """Under OrderedReady, a pod is created only once all those before it are ready."""
    owner = placement.workload.document
    if owner.kind != "StatefulSet" or owner["spec"]["podManagementPolicy"].text == "Parallel":
        return None
    earlier = (other for other in placement.pods if ordinal(other) < ordinal(pod))
    return next((other for other in earlier if not other.is_ready or other in stranded), None)
