"""Finds a node for the replacement of an evicted pod, among the pods that run now."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from reslint.live.snapshot import LivePod, Node, Snapshot
from reslint.model.claims import Storage, read_claims
from reslint.model.constraints import (
    REQUIRED,
    AffinityTerm,
    Spread,
    read_affinity_terms,
    read_node_selection,
)
from reslint.model.pod import Pod
from reslint.model.quantity import UNIT
from reslint.model.taints import Taint, untolerated

#: What keeps a pod off a node, in words, and the test that a node must pass.
Filter = tuple[str, Callable[[Node], bool]]

_CORDON = Taint("node.kubernetes.io/unschedulable", "", "NoSchedule")


class Rescheduler:
    """The cluster while one node is drained. A replacement is its pod, on another node."""

    def __init__(self, snapshot: Snapshot, drained: Node) -> None:
        self._snapshot = snapshot
        self._drained = drained
        self._others = [n for n in snapshot.nodes.values() if n.is_ready and n is not drained]
        self._moved: dict[LivePod, Node | None] = {}
        self._used: dict[str, Counter[str]] = {}

    def evict(self, pod: LivePod) -> None:
        self._moved[pod] = None

    def replace(self, pod: LivePod) -> str | None:
        """Place its replacement, or say what stands in the way."""
        spec = self._snapshot.spec_of(pod)
        fields = spec.fields
        spec.node_selection = read_node_selection(fields.node_selector, fields.node_affinity, "")
        nodes = self._others
        if not nodes:
            return "no other node is Ready"
        for reason, admits in self._filters(pod, spec):
            nodes = list(filter(admits, nodes))
            if not nodes:
                return f"{reason} leaves it no node"
        needs = _needs(spec)
        chosen = next((node for node in nodes if self._has_room(node, needs)), None)
        if chosen is None:
            return "no node that it may use has room for its requests"
        self._moved[pod] = chosen
        self._use_of(chosen).update(needs)
        return None

    def _filters(self, pod: LivePod, spec: Pod) -> Iterator[Filter]:
        yield "its node selection", lambda node: spec.node_selection.matches(node.group.labels)
        yield "a taint or cordon", lambda node: not untolerated(node.group.taints, spec.tolerations)
        yield from self._volume_filters(spec)
        for term in spec.anti_affinity:
            if term.required:
                yield "its anti-affinity", _outside(term.topology_key, self._domains_matching(term))
        for term, holders in self._repelling:
            is_near = term.covers(pod.namespace, self._snapshot.namespace_labels(pod.namespace))
            if is_near and term.matched is not None and term.matched.matches(pod.labels):
                taken = self._domains(holders, term.topology_key)
                yield "another pod's anti-affinity", _outside(term.topology_key, taken)
        for term in spec.affinity:
            if term.required and ((taken := self._domains_matching(term)) or not term.selects_self):
                yield "its pod affinity", _inside(term.topology_key, taken)
        for spread in spec.spreads:
            if spread.hard:
                domains = self._within_skew(spread, pod, spec)
                yield "its spread constraint", _inside(spread.topology_key, domains)

    def _volume_filters(self, spec: Pod) -> Iterator[Filter]:
        """A claim that the snapshot does not describe is taken for a disk of the pod's zone."""
        release, at = self._snapshot.release, spec.fields.spec
        claims = read_claims(at, at["none"], release.inventory, release.settings.cluster)
        kept = [claim for claim in claims if not claim.is_ephemeral]
        reaches = {claim.storage for claim in kept}
        if Storage.NODE in reaches:
            yield "its local volume", lambda node: False
        if reaches & {Storage.ZONE, Storage.UNKNOWN}:
            yield "its volume's zone", lambda node: node.zone == self._drained.zone
        if kept:
            yield "its volume", lambda node: all(c.nodes.matches(node.group.labels) for c in kept)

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

    def _nodes_of(self, pods: Iterable[LivePod]) -> Iterator[Node]:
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

    def _is_eligible(self, node: Node, spread: Spread, spec: Pod) -> bool:
        labels = node.group.labels
        taints = (*node.group.taints, _CORDON) if node is self._drained else node.group.taints
        return (
            all(one.topology_key in labels for one in spec.spreads if one.hard)
            and (not spread.honors_affinity or spec.node_selection.matches(labels))
            and not (spread.honors_taints and untolerated(taints, spec.tolerations))
        )

    def _has_room(self, node: Node, needs: dict[str, int]) -> bool:
        room = node.group.allocatable
        if room is None:
            return True
        used = self._use_of(node)
        limited = (name for name in needs if name in room or name != "pods")
        return all(used[name] + needs[name] <= room.get(name, 0) for name in limited)

    def _use_of(self, node: Node) -> Counter[str]:
        if node.name not in self._used:
            used = self._used[node.name] = Counter()
            for pod in self._snapshot.pods_on.get(node.name, ()):
                used.update(_needs(self._snapshot.spec_of(pod)))
        return self._used[node.name]


def _needs(spec: Pod) -> dict[str, int]:
    return {name: amount for name, amount in spec.requests.items() if amount} | {"pods": UNIT}


def _inside(key: str, domains: set[str]) -> Callable[[Node], bool]:
    return lambda node: node.group.labels.get(key) in domains


def _outside(key: str, domains: set[str]) -> Callable[[Node], bool]:
    return lambda node: node.group.labels.get(key) not in domains
