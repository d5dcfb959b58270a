"""What keeps the replacement of an evicted pod from being created, or from starting anywhere."""

from collections import Counter
from collections.abc import Collection, Iterator

from reslint.live.drain.sizes import ReplacementSizes
from reslint.live.placement import Placement
from reslint.live.snapshot import LivePod, Snapshot
from reslint.model.kube.classes import BUILT_IN_PRIORITIES
from reslint.model.kube.pod import Pod
from reslint.model.kube.quantity import parse_quantity
from reslint.model.kube.references import required_objects
from reslint.model.workloads.limit_ranges import limit_range_refusal
from reslint.model.workloads.pod_security import pod_security_refusal
from reslint.model.workloads.workload import Unsupported
from reslint.read.document import Document, Field
from reslint.record import replace
from reslint.simulate.cluster.quotas import QuotaLimit, Quotas

#: By kind, an object that always exists, and so tells whether that kind was fetched.
_ALWAYS_THERE = {
    "PriorityClass": next(iter(BUILT_IN_PRIORITIES)),
    "ServiceAccount": "default",
    "ConfigMap": "kube-root-ca.crt",
}
#: The kinds whose absence is looked for.
_SOUGHT = (*_ALWAYS_THERE, "RuntimeClass")


class PodCreation:
    """Admission of a replacement (ResourceQuota, PodSecurity, LimitRanger), and what it names."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._inventory = snapshot.inventory
        # Each has a status of its own, which may show it to be the one that is used up.
        self._quotas = Quotas(snapshot.release, snapshot.cluster, keeps_looser=True)
        self._sizes = ReplacementSizes(snapshot)
        self._growth: dict[LivePod, Counter[Field]] = {}

    def obstacles(self, pod: LivePod, placement: Placement) -> Iterator[str]:
        for limit in self._exceeded(pod, placement, [pod]):
            yield f"ResourceQuota {limit.at.document.name} refuses it, for {limit.resource}"
        if refusal := self._refusal(pod):
            yield refusal.message
        for kind, name in required_objects(pod.document["spec"]):
            if name and kind in _SOUGHT and self._is_deleted(kind, name, pod):
                yield f"{kind} {name} is gone"

    def _refusal(self, pod: LivePod) -> Unsupported | None:
        """By Pod Security or a LimitRange, neither of which touches a pod that already runs."""
        snapshot = self._snapshot
        spec = snapshot.spec_of(pod)
        if refusal := pod_security_refusal(spec, snapshot.namespace_labels(pod.namespace)):
            return refusal
        ranges = self._inventory.limit_ranges(pod.namespace)
        if not ranges:
            return None
        return limit_range_refusal(self._sizes.with_defaults(pod, ranges.defaults), (), ranges)

    def quota_limits(self, pod: LivePod, placement: Placement) -> list[QuotaLimit]:
        return self._limits(self._sizes.largest(pod), placement)

    def contested_quotas(self, pod: LivePod, placement: Placement) -> Iterator[QuotaLimit]:
        """The limits that all the replacements from a pod's node would exceed together."""
        here = self._snapshot.pods_on[pod.node_name]
        evicted = [p for p in here if p.namespace == pod.namespace and not p.stays_on_its_node]
        return self._exceeded(pod, placement, evicted)

    def _exceeded(
        self, pod: LivePod, placement: Placement, replaced: Collection[LivePod]
    ) -> Iterator[QuotaLimit]:
        """An evicted pod makes room for its replacement, unless that grew or the quota shrank."""
        for limit in self.quota_limits(pod, placement):
            used = parse_quantity(limit.at.document["status"]["used"][limit.resource].value)
            if used is None:
                used = limit.others  # From the templates, which have today's defaults.
            else:
                used += sum(self._growth_of(other, placement)[limit.at] for other in replaced)
            if limit.per_pod and used > limit.hard:
                yield limit

    def _growth_of(self, pod: LivePod, placement: Placement) -> Counter[Field]:
        """By quota entry, how much more a replacement is charged than its pod."""
        if pod not in self._growth:
            before, after = (
                Counter({limit.at: limit.per_pod or 0 for limit in self._limits(spec, placement)})
                for spec in (self._snapshot.spec_of(pod), self._sizes.largest(pod))
            )
            self._growth[pod] = after - before
        return self._growth[pod]

    def _limits(self, spec: Pod, placement: Placement) -> list[QuotaLimit]:
        """`placement` is any workload of the namespace."""
        workload = replace(placement.workload, pod=spec)
        return [limit for limit in self._quotas.limits(workload) if not limit.is_on_claims]

    def _is_deleted(self, kind: str, name: str, pod: LivePod) -> bool:
        """Whether the snapshot lacks an object of a kind that was surely fetched."""
        inventory, usual = self._inventory, _ALWAYS_THERE.get(kind)
        namespace = None if kind.endswith("Class") else pod.namespace
        is_fetched = inventory.find(kind, namespace, usual) if usual else inventory.of_kind(kind)
        return bool(is_fetched) and not inventory.find(kind, namespace, name)


def ordinal(pod: LivePod) -> int:
    """The ordinal of a StatefulSet's pod; 0 for any other."""
    suffix = pod.name.rpartition("-")[2]
    is_numbered = suffix.isascii() and suffix.isdigit() and len(suffix) < 10
    return int(suffix) if is_numbered and pod.owner and pod.owner.kind == "StatefulSet" else 0


def earlier_pod_that_is_down(
    pod: LivePod, placement: Placement, unreplaced: Collection[LivePod], snapshot: Snapshot
) -> LivePod | None:
    """Under OrderedReady, a pod is created only once all those before it are ready."""
    owner = _stateful_set_of(pod, snapshot)
    if owner is None or owner["spec"]["podManagementPolicy"].text == "Parallel":
        return None
    siblings = (other for other in placement.pods if other.owner == pod.owner)
    earlier = (other for other in siblings if ordinal(other) < ordinal(pod))
    return next((other for other in earlier if not other.is_ready or other in unreplaced), None)


def gets_a_newer_template(pod: LivePod, snapshot: Snapshot) -> bool:
    if (owner := _stateful_set_of(pod, snapshot)) is None:
        return False
    wanted = owner["status"]["updateRevision"].text
    is_outdated = bool(wanted) and pod.labels.get("controller-revision-hash", wanted) != wanted
    partition = owner["spec"]["updateStrategy"]["rollingUpdate"]["partition"].integer or 0
    return is_outdated and ordinal(pod) >= partition


def _stateful_set_of(pod: LivePod, snapshot: Snapshot) -> Document | None:
    """Not its workload's document, which may be the custom resource that owns the StatefulSet."""
    if pod.owner is None or pod.owner.kind != "StatefulSet":
        return None
    return snapshot.inventory.find("StatefulSet", pod.namespace, pod.owner.name)
