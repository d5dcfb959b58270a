"""Schedules the replacements of evicted pods on real nodes, among the pods that run now."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from reslint.live.contention import Replacement, may_lose_its_nodes
from reslint.live.snapshot import LiveNode, LivePod, Snapshot
from reslint.live.unknowns import WATCH, Unknown, fetch
from reslint.live.volumes import PodVolumes
from reslint.model.kube.constraints import AffinityTerm, Spread
from reslint.model.kube.inventory import NAMESPACE_NAME
from reslint.model.kube.pod import Pod
from reslint.model.kube.quantity import UNIT
from reslint.model.kube.taints import CORDON, untolerated
from reslint.simulate.inputs.constraints import HostPort, host_ports
from reslint.simulate.scheduling.filters import DomainOf, Filter
from reslint.simulate.scheduling.filters.inter_pod_affinity import pod_affinity, pod_anti_affinity
from reslint.simulate.scheduling.filters.node_ports import node_ports
from reslint.simulate.scheduling.filters.node_resources_fit import pods_that_fit
from reslint.simulate.scheduling.filters.pod_topology_spread import is_eligible, pod_topology_spread
from reslint.simulate.scheduling.problem import UNLIMITED


class Rescheduler:
    """The scheduler while one node is drained. A replacement is its pod, on another node."""

    def __init__(self, snapshot: Snapshot, drained: LiveNode) -> None:
        self._snapshot, self._drained = snapshot, drained
        self._others = [n for n in snapshot.nodes.values() if n.is_ready and n is not drained]
        #: The node of each evicted pod's replacement, once it has one.
        self._moved: dict[LivePod, LiveNode | None] = {}
        self._replacements: dict[LivePod, Replacement] = {}
        #: By node, the requests of the pods that run there now, and of the replacements.
        self._requested: dict[str, Counter[str]] = {}
        self._added: dict[str, Counter[str]] = defaultdict(Counter)
        #: The pods whose replacements fit no node, and may preempt other pods.
        self.preempting: list[LivePod] = []

    def evict(self, pod: LivePod) -> None:
        self._moved[pod] = None

    def would_fit(self, pod: LivePod) -> bool:
        """Whether a pod's replacement would find a node if that pod were the first to go."""
        self.evict(pod)
        nodes = self._feasible_nodes(pod)[0]
        del self._moved[pod]
        return any(self._with_room(nodes, self._requests(pod)))

    def replace(self, pod: LivePod) -> str | None:
        """Place a pod's replacement, or say which filter refuses the last node."""
        nodes, obstacle = self._feasible_nodes(pod)
        requests = self._requests(pod)
        chosen = next(self._with_room(nodes, requests), None)
        if chosen is None:
            if self._may_preempt(pod, nodes):
                self.preempting.append(pod)
            return obstacle or "no node that it may use has room for its resources.requests"
        free = ((node.name, self._free(node, requests)) for node in nodes)
        fitting = (pair for pair in free if pods_that_fit(pair[1].values(), requests.values()))
        # No more competitors can come than the node has pods, and each fills one node at most.
        enough = dict(islice(fitting, len(self._snapshot.pods_on[self._drained.name])))
        self._replacements[pod] = Replacement(pod, requests, {n.name for n in nodes}, enough)
        self._moved[pod] = chosen
        self._added[chosen.name].update(requests)
        return None

    def unknowns(self, pod: LivePod) -> Iterator[Unknown]:
        """Why a replacement that was placed here may fare otherwise in the cluster."""
        snapshot, replacement = self._snapshot, self._replacements[pod]
        spec = snapshot.spec_of(pod)
        if self._is_tolerated(self._drained, spec):
            cause = "it tolerates the cordon, and may return to this node"
            yield Unknown("cordon", cause, "Tolerate only the taints that the pods need.")
        if spec.requests and not any(snapshot.nodes[n].group.allocatable for n in replacement.free):
            cause = "the nodes have no status.allocatable"
            yield Unknown("room", cause, "Keep the nodes' status in the snapshot.")
        others = (
            t for t, _ in snapshot.anti_affinity if t.matched and t.matched.matches(pod.labels)
        )
        if not snapshot.inventory.of_kind("Namespace") and any(
            requirement.key != NAMESPACE_NAME
            for term in (*spec.affinity, *spec.anti_affinity, *others)
            if term.required and term.namespace_selector
            for requirement in term.namespace_selector.requirements
        ):
            cause = "a namespaceSelector tests the labels of Namespaces, which the snapshot lacks"
            yield Unknown("namespaces", cause, fetch("ns"))
        for claim, _ in PodVolumes(pod, snapshot).shared_block_volumes():
            cause = f"it may not land beside the other pod that mounts {claim}"
            yield Unknown("shared volume", cause, WATCH)
        if may_lose_its_nodes(replacement, self._replacements.values(), snapshot):
            cause = "other evicted pods may take the last node that fits it"
            yield Unknown("rivals", cause, "Add a node, or evict this pod first.")

    def _feasible_nodes(self, pod: LivePod) -> tuple[list[LiveNode], str]:
        """The nodes that pass every filter but NodeResourcesFit; with none, why."""
        nodes = self._others
        if not nodes:
            return [], "no other node is Ready"
        for reason, passes in self._filters(pod, self._snapshot.spec_of(pod)):
            if not (nodes := list(filter(passes, nodes))):
                return [], f"{reason} leaves it no node"
        return nodes, ""

    def _filters(self, pod: LivePod, spec: Pod) -> Iterator[tuple[str, Filter[LiveNode]]]:
        snapshot, volumes = self._snapshot, PodVolumes(pod, self._snapshot)
        selection = spec.node_selection
        yield "its nodeSelector or nodeAffinity", lambda node: selection.matches(node.group.labels)
        yield "a taint or cordon", lambda node: self._is_tolerated(node, spec)
        yield from volumes.filters()
        for claim, mounting in volumes.shared_block_volumes():
            if self._drained in self._nodes_of(mounting):
                yield f"the other pod that keeps {claim} attached", lambda _: False
        if wanted := host_ports(spec):
            used = ((node, port) for p, port in self._host_ports for node in self._nodes_of([p]))
            yield "its hostPort", node_ports(wanted, used)
        for term in spec.anti_affinity:
            if term.required:
                matching = self._nodes_of(snapshot.matching(term))
                yield "its podAntiAffinity", pod_anti_affinity(_domain_of(term), matching)
        for term, carriers in snapshot.anti_affinity:
            if snapshot.matches(term, pod):
                refuses = pod_anti_affinity(_domain_of(term), self._nodes_of(carriers))
                yield "another pod's podAntiAffinity", refuses
        if terms := [term for term in spec.affinity if term.required]:
            yield "its podAffinity", self._affinity(terms, pod)
        hard = [spread for spread in spec.spreads if spread.hard]
        for spread in hard:
            reason = f"its topologySpreadConstraints entry for {spread.topology_key}"
            yield reason, self._spread(spread, pod, {each.topology_key for each in hard})

    def _affinity(self, terms: list[AffinityTerm], pod: LivePod) -> Filter[LiveNode]:
        def matches_all(other: LivePod) -> bool:
            return all(self._snapshot.matches(term, other) for term in terms)

        matching = self._nodes_of(filter(matches_all, self._snapshot.matching(terms[0])))
        return pod_affinity(list(map(_domain_of, terms)), matching, self_match=matches_all(pod))

    def _spread(self, spread: Spread, pod: LivePod, keys: set[str]) -> Filter[LiveNode]:
        spec = self._snapshot.spec_of(pod)
        selected = self._snapshot.select(pod.namespace, spread.counted)
        on_node = Counter(
            n.name for n in self._nodes_of(p for p in selected if not p.is_terminating)
        )
        matching = (
            (node, on_node[node.name])
            for node in self._snapshot.nodes.values()
            if is_eligible(
                spread,
                has_keys=keys <= node.group.labels.keys(),
                is_selected=spec.node_selection.matches(node.group.labels),
                is_tolerated=self._is_tolerated(node, spec),
            )
        )
        return pod_topology_spread(spread, _domain_of(spread), matching, self_match=pod in selected)

    def _is_tolerated(self, node: LiveNode, spec: Pod) -> bool:
        taints = (*node.group.taints, CORDON) if node is self._drained else node.group.taints
        return not untolerated(taints, spec.tolerations)

    def _with_room(self, nodes: list[LiveNode], requests: dict[str, int]) -> Iterator[LiveNode]:
        for node in nodes:
            added = self._added[node.name]
            left = (free - added[name] for name, free in self._free(node, requests).items())
            if pods_that_fit(left, requests.values()):
                yield node

    def _free(self, node: LiveNode, resources: Iterable[str]) -> dict[str, int]:
        """What a node has left before any replacement comes."""
        if node.group.allocatable is None:
            return dict.fromkeys(resources, UNLIMITED)
        if node.name not in self._requested:
            self._requested[node.name] = Counter()
            for pod in self._snapshot.pods_on.get(node.name, ()):
                self._requested[node.name].update(self._requests(pod))
        allocatable, requested = {"pods": UNLIMITED, **node.group.allocatable}, self._requested
        return {name: allocatable.get(name, 0) - requested[node.name][name] for name in resources}

    def _requests(self, pod: LivePod) -> dict[str, int]:
        return self._snapshot.spec_of(pod).requests | {"pods": UNIT}

    def _may_preempt(self, pod: LivePod, nodes: Iterable[LiveNode]) -> bool:
        """Pods of a negative priority are placeholders, which exist to be preempted."""
        if pod.document["spec"]["preemptionPolicy"].text == "Never":
            return False
        others = (other for node in nodes for other in self._snapshot.pods_on.get(node.name, ()))
        return any(0 <= _priority(other) < _priority(pod) for other in others)

    def _nodes_of(self, pods: Iterable[LivePod]) -> list[LiveNode]:
        return list(filter(None, (self._moved.get(pod, pod.node) for pod in pods)))

    @cached_property
    def _host_ports(self) -> list[tuple[LivePod, HostPort]]:
        snapshot = self._snapshot
        return [(pod, port) for pod in snapshot.pods for port in host_ports(snapshot.spec_of(pod))]


def _domain_of(constraint: AffinityTerm | Spread) -> DomainOf[LiveNode]:
    return lambda node: node.group.labels.get(constraint.topology_key)


def _priority(pod: LivePod) -> int:
    return pod.document["spec"]["priority"].integer or 0
