"""Finds a node for the replacement of an evicted pod, among the pods that run now."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice, product

from reslint.live.contention import Mover, may_be_crowded_out
from reslint.live.snapshot import LiveNode, LivePod, Snapshot
from reslint.live.unknowns import WATCH, Unknown, fetch
from reslint.live.volumes import Filter, PodVolumes, mounts
from reslint.model.kube.constraints import (
    HOSTNAME,
    NODE_NAME,
    REQUIRED,
    AffinityTerm,
    Spread,
    read_affinity_terms,
)
from reslint.model.kube.inventory import NAMESPACE_NAME
from reslint.model.kube.pod import Pod
from reslint.model.kube.quantity import UNIT
from reslint.model.kube.taints import Taint, untolerated
from reslint.model.workloads.pvcs import Claim
from reslint.simulate.inputs.constraints import host_ports

_CORDON = Taint("node.kubernetes.io/unschedulable", "", "NoSchedule")
_NO_ROOM = "no node that it may use has room for its requests"


class Rescheduler:
    """The cluster while one node is drained. A replacement is its pod, on another node."""

    def __init__(self, snapshot: Snapshot, drained: LiveNode) -> None:
        self._snapshot = snapshot
        self._drained = drained
        self._others = [n for n in snapshot.nodes.values() if n.is_ready and n is not drained]
        self._moved: dict[LivePod, LiveNode | None] = {}
        self._used: dict[str, Counter[str]] = {}
        self._added: dict[str, Counter[str]] = defaultdict(Counter)
        self._movers: dict[LivePod, Mover] = {}
        #: The replacements that have no room, and may make some by evicting other pods.
        self.preempting: list[LivePod] = []

    def evict(self, pod: LivePod) -> None:
        self._moved[pod] = None

    def would_fit(self, pod: LivePod) -> bool:
        """Whether its replacement would find a node if it were the first to go."""
        self.evict(pod)
        nodes, needs = self._feasible(pod)[0], _needs(self._snapshot.spec_of(pod))
        del self._moved[pod]
        return any(self._has_room(node, needs) for node in nodes)

    def replace(self, pod: LivePod) -> str | None:
        """Place its replacement, or say what stands in the way."""
        nodes, obstacle = self._feasible(pod)
        if not nodes:
            return obstacle
        needs = _needs(self._snapshot.spec_of(pod))
        chosen = next((node for node in nodes if self._has_room(node, needs)), None)
        if chosen is None:
            if self._may_preempt(pod, nodes):
                self.preempting.append(pod)
            return _NO_ROOM
        # No more rivals can come than the node has pods, and each fills one node at most.
        enough = len(self._snapshot.pods_on[self._drained.name])
        spares = ((node.name, self._spare(node, needs)) for node in nodes)
        fitting = ((name, left) for name, left in spares if min(left.values(), default=0) >= 0)
        names = frozenset(node.name for node in nodes)
        self._movers[pod] = Mover(pod, needs, names, dict(islice(fitting, enough)))
        self._moved[pod] = chosen
        self._added[chosen.name].update(needs)
        return None

    def unknowns(self, pod: LivePod) -> Iterator[Unknown]:
        """Why a replacement that was placed here may fare otherwise in the cluster."""
        if pod not in self._movers:
            return
        mover, spec = self._movers[pod], self._snapshot.spec_of(pod)
        if not untolerated((*self._drained.group.taints, _CORDON), spec.tolerations):
            cause = "it tolerates the cordon, and may return to this node"
            yield Unknown("cordon", cause, "Tolerate only the taints that the pods need.")
        if spec.requests and not any(mover.spare.values()):
            cause = "the nodes do not say what is allocatable"
            yield Unknown("room", cause, "Keep the nodes' status in the snapshot.")
        terms = (*spec.affinity, *spec.anti_affinity, *self._terms_against(pod))
        if not self._snapshot.release.inventory.of_kind("Namespace") and any(
            requirement.key != NAMESPACE_NAME
            for term in terms
            if term.required and term.namespace_selector
            for requirement in term.namespace_selector.requirements
        ):
            cause = "a namespaceSelector tests the labels of Namespaces, which the snapshot lacks"
            yield Unknown("namespaces", cause, fetch("ns"))
        for claim in PodVolumes(pod, self._snapshot).claims:
            if self._sharers(pod, claim):
                cause = f"it may not land beside the other pod that mounts {claim.name}"
                yield Unknown("shared volume", cause, WATCH)
        rivals = [
            rival
            for rival in self._movers.values()
            if rival is not mover and not rival.nodes.isdisjoint(mover.spare)
        ]
        if may_be_crowded_out(mover, rivals) or self._may_be_shut_out(mover):
            cause = "other evicted pods may take the last place that fits it"
            yield Unknown("rivals", cause, "Add a node, or evict this pod first.")

    def _may_be_shut_out(self, mover: Mover) -> bool:
        """Each pod of another owner that it cannot stand beside closes one domain."""
        nodes = [self._snapshot.nodes[name] for name in mover.spare]
        keys: list[str] = []
        for rival in (pod for pod in self._movers if pod.owner != mover.pod.owner):
            apart, selection = (
                self._keys_apart(mover.pod, rival),
                self._snapshot.spec_of(rival).node_selection,
            )
            if apart != {HOSTNAME} or any(selection.matches(node.group.labels) for node in nodes):
                keys += apart
        return any(len({node.group.labels.get(key) for node in nodes}) <= len(keys) for key in keys)

    def _keys_apart(self, first: LivePod, second: LivePod) -> set[str]:
        keys = {HOSTNAME} if self._share_a_port(first, second) else set()
        for carrier, other in ((first, second), (second, first)):
            terms = self._snapshot.spec_of(carrier).anti_affinity
            keys |= {t.topology_key for t in terms if t.required and self._repels(t, other)}
        return keys

    def _share_a_port(self, first: LivePod, second: LivePod) -> bool:
        ports = (host_ports(self._snapshot.spec_of(pod)) for pod in (first, second))
        return any(own.conflicts_with(other) for own, other in product(*ports))

    def _feasible(self, pod: LivePod) -> tuple[list[LiveNode], str]:
        """The nodes that pass all but the test for room; with none, why."""
        nodes = self._others
        if not nodes:
            return [], "no other node is Ready"
        for reason, admits in self._filters(pod, self._snapshot.spec_of(pod)):
            nodes = list(filter(admits, nodes))
            if not nodes:
                return [], f"{reason} leaves it no node"
        return nodes, ""

    def _may_preempt(self, pod: LivePod, nodes: Iterable[LiveNode]) -> bool:
        """Pods of a negative priority are placeholders, which exist to give way."""
        if pod.document["spec"]["preemptionPolicy"].text == "Never":
            return False
        others = (other for node in nodes for other in self._snapshot.pods_on.get(node.name, ()))
        return any(0 <= _priority(other) < _priority(pod) for other in others)

    def _filters(self, pod: LivePod, spec: Pod) -> Iterator[Filter]:
        yield "its node selection", lambda node: spec.node_selection.matches(node.group.labels)
        yield "a taint or cordon", lambda node: not untolerated(node.group.taints, spec.tolerations)
        volumes = PodVolumes(pod, self._snapshot)
        yield from volumes.filters()
        for claim in volumes.claims:
            if self._drained in self._nodes_of(self._sharers(pod, claim)):
                yield f"the other pod that keeps {claim.name} attached", lambda _: False
        if host_ports(spec):
            holders = [other for other in self._with_ports if self._share_a_port(pod, other)]
            yield "its host port", _outside(NODE_NAME, self._domains(holders, NODE_NAME))
        for term in spec.anti_affinity:
            if term.required:
                yield "its anti-affinity", _outside(term.topology_key, self._domains_matching(term))
        for term, holders in self._repelling:
            if self._repels(term, pod):
                taken = self._domains(holders, term.topology_key)
                yield "another pod's anti-affinity", _outside(term.topology_key, taken)
        for term in spec.affinity:
            if term.required and ((taken := self._domains_matching(term)) or not term.selects_self):
                yield "its pod affinity", _inside(term.topology_key, taken)
        for spread in spec.spreads:
            if spread.hard:
                domains = self._within_skew(spread, pod, spec)
                yield "its spread constraint", _inside(spread.topology_key, domains)

    def _repels(self, term: AffinityTerm, pod: LivePod) -> bool:
        is_near = term.covers(pod.namespace, self._snapshot.namespace_labels(pod.namespace))
        return is_near and term.matched is not None and term.matched.matches(pod.labels)

    def _terms_against(self, pod: LivePod) -> Iterator[AffinityTerm]:
        """Other pods' anti-affinity that matches its labels, in whichever namespace."""
        return (t for t, _ in self._repelling if t.matched and t.matched.matches(pod.labels))

    def _sharers(self, pod: LivePod, claim: Claim) -> list[LivePod]:
        """The other pods that mount a volume which attaches to one node at a time."""
        if not claim.is_block or claim.per_pod:
            return []
        beside = self._snapshot.pods_on[self._drained.name]
        others = (p for p in beside if p is not pod and p.namespace == pod.namespace)
        return [other for other in others if not other.is_terminating and mounts(other, claim)]

    @cached_property
    def _with_ports(self) -> list[LivePod]:
        return [pod for pod in self._snapshot.pods if host_ports(self._snapshot.spec_of(pod))]

    @cached_property
    def _repelling(self) -> list[tuple[AffinityTerm, list[LivePod]]]:
        """Each distinct required anti-affinity term, with the pods that carry it."""
        terms: dict[object, tuple[AffinityTerm, list[LivePod]]] = {}
        for pod in self._snapshot.pods:
            written = pod.document["spec"]["affinity"]["podAntiAffinity"]
            if written[REQUIRED].value:
                for term in read_affinity_terms(written, self._snapshot.identity(pod)):
                    if term.required:
                        terms.setdefault(term[1:], (term, []))[1].append(pod)
        return list(terms.values())

    def _domains_matching(self, term: AffinityTerm) -> set[str]:
        snapshot = self._snapshot
        names = term.namespaces if term.namespace_selector is None else snapshot.by_namespace
        covered = (name for name in names if term.covers(name, snapshot.namespace_labels(name)))
        pods = (pod for name in covered for pod in snapshot.select(name, term.matched))
        return self._domains(pods, term.topology_key)

    def _domains(self, pods: Iterable[LivePod], key: str) -> set[str]:
        return {node.group.labels[key] for node in self._nodes_of(pods) if key in node.group.labels}

    def _nodes_of(self, pods: Iterable[LivePod]) -> Iterator[LiveNode]:
        return filter(None, (self._moved.get(pod, pod.node) for pod in pods))

    def _within_skew(self, spread: Spread, pod: LivePod, spec: Pod) -> set[str]:
        eligible = {
            node.name: node.group.labels[spread.topology_key]
            for node in self._snapshot.nodes.values()
            if self._is_eligible(node, spread, spec)
        }
        counts: dict[str, int] = defaultdict(int, dict.fromkeys(eligible.values(), 0))
        counted = self._snapshot.select(pod.namespace, spread.counted)
        for node in self._nodes_of(one for one in counted if not one.is_terminating):
            if node.name in eligible:
                counts[eligible[node.name]] += 1
        fewest = min(counts.values()) if len(counts) >= spread.min_domains else 0
        own = spread.counted is not None and spread.counted.matches(pod.labels)
        return {name for name, held in counts.items() if held + own - fewest <= spread.max_skew}

    def _is_eligible(self, node: LiveNode, spread: Spread, spec: Pod) -> bool:
        labels = node.group.labels
        taints = (*node.group.taints, _CORDON) if node is self._drained else node.group.taints
        return (
            all(one.topology_key in labels for one in spec.spreads if one.hard)
            and (not spread.honors_affinity or spec.node_selection.matches(labels))
            and not (spread.honors_taints and untolerated(taints, spec.tolerations))
        )

    def _has_room(self, node: LiveNode, needs: dict[str, int]) -> bool:
        added = self._added[node.name]
        return all(added[name] <= left for name, left in self._spare(node, needs).items())

    def _spare(self, node: LiveNode, needs: dict[str, int]) -> dict[str, int]:
        """What it has left with this one pod more; nothing is known without `allocatable`."""
        room = node.group.allocatable
        if room is None:
            return {}
        used = self._use_of(node)
        limited = (name for name in needs if name in room or name != "pods")
        return {name: room.get(name, 0) - used[name] - needs[name] for name in limited}

    def _use_of(self, node: LiveNode) -> Counter[str]:
        if node.name not in self._used:
            used = self._used[node.name] = Counter()
            for pod in self._snapshot.pods_on.get(node.name, ()):
                used.update(_needs(self._snapshot.spec_of(pod)))
        return self._used[node.name]


def _needs(spec: Pod) -> dict[str, int]:
    return {name: amount for name, amount in spec.requests.items() if amount} | {"pods": UNIT}


def _priority(pod: LivePod) -> int:
    return pod.document["spec"]["priority"].integer or 0


def _inside(key: str, domains: set[str]) -> Callable[[LiveNode], bool]:
    return lambda node: node.group.labels.get(key) in domains


def _outside(key: str, domains: set[str]) -> Callable[[LiveNode], bool]:
    return lambda node: node.group.labels.get(key) not in domains
