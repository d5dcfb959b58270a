"""Schedules the replacements of evicted pods on real nodes, among the pods that run now."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache, cached_property, partial
from itertools import islice

from reslint.live.drain.budgets import budgets_on
from reslint.live.drain.contention import Replacement, may_lose_its_nodes
from reslint.live.drain.preemption import (
    NodeWithVictims,
    Preemption,
    never_preempts,
    priority_of,
    select_victims,
)
from reslint.live.drain.sizes import ReplacementSizes
from reslint.live.drain.unknowns import WATCH, Unknown, fetch
from reslint.live.drain.volumes import PodVolumes
from reslint.live.placement import Placement
from reslint.live.snapshot import LiveNode, LivePod, Snapshot
from reslint.model.cluster.nodes import UNLIMITED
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

#: The pods that the filters may look at, in all, while victims are chosen.
_MOST_WORK = 5_000_000
_AFFINITY = "its podAffinity"


class Rescheduler:
    """The scheduler while one node is drained. A replacement is its pod, on another node."""

    def __init__(
        self, snapshot: Snapshot, drained: LiveNode, placements: Mapping[LivePod, Placement]
    ) -> None:
        self.budgets_on = cache(lambda node: list(budgets_on(node, snapshot, placements)))
        self._snapshot, self.drained = snapshot, drained
        self._priority = cache(partial(priority_of, snapshot=snapshot))
        sizes = ReplacementSizes(snapshot)
        #: What a pod takes of its node now, and what its replacement asks for.
        self._held = cache(lambda pod: snapshot.spec_of(pod).requests | {"pods": UNIT})
        self._requests = cache(lambda pod: sizes.largest(pod).requests | {"pods": UNIT})
        self._others = [n for n in snapshot.nodes.values() if n.is_ready and n is not drained]
        #: The node of each evicted pod's replacement, once it has one.
        self._moved: dict[LivePod, LiveNode | None] = {}
        self._replacements: dict[LivePod, Replacement] = {}
        #: By node, the requests of the pods that run there now, and of the replacements.
        self._requested: dict[str, Counter[str]] = {}
        self._added: dict[str, Counter[str]] = defaultdict(Counter)
        #: The replacements that fit no node, and preempt other pods.
        self.preemptions: list[Preemption] = []
        #: The replacements of their victims, which compete for the nodes too.
        self._displaced: list[Replacement] = []
        #: The replacements whose podAffinity is met only by others, which may land out of reach.
        self._may_be_stranded: set[LivePod] = set()
        self._work = 0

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
        if not self._is_sure_to_follow(pod):
            self._may_be_stranded.add(pod)
        nodes, obstacle = self._feasible_nodes(pod)
        requests = self._requests(pod)
        chosen = next(self._with_room(nodes, requests), None)
        if chosen is None:
            no_room = "no node that it may use has room for its resources.requests"
            return None if self._preempt(pod, nodes) else obstacle or no_room
        fitting = (node for node in nodes if self._fits_first(node, requests))
        # No more competitors can come than the node has pods, and each fills one node at most.
        enough = islice(fitting, len(self._snapshot.pods_on[self.drained.name]))
        free = {node.name: self._free(node, requests) for node in enough}
        self._replacements[pod] = Replacement(pod, requests, {n.name for n in nodes}, free)
        self._moved[pod] = chosen
        self._added[chosen.name].update(requests)
        return None

    def unknowns(self, pod: LivePod) -> Iterator[Unknown]:
        """Why a replacement that was placed here may fare otherwise in the cluster."""
        snapshot, replacement = self._snapshot, self._replacements[pod]
        spec = snapshot.spec_of(pod)
        if self._is_tolerated(self.drained, spec):
            cause = "it tolerates the cordon, and may return to this node"
            yield Unknown("cordon", cause, "Tolerate only the taints that the pods need.")
        has_requests = replacement.requests.keys() != {"pods"}
        if has_requests and not any(snapshot.nodes[n].allocatable for n in replacement.free):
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
        if pod in self._may_be_stranded:
            cause = "the pods that its podAffinity asks for may land where it cannot follow"
            yield Unknown("affinity", cause, "Move those pods first, to a node that can take both.")
        rivals = [*self._replacements.values(), *self._displaced]
        if any(preemption.pod is pod for preemption in self.preemptions):
            rivals = [r for r in rivals if self._priority(r.pod) >= self._priority(pod)]
        if may_lose_its_nodes(replacement, rivals, snapshot):
            cause = "other evicted pods may take the last node that fits it"
            yield Unknown("rivals", cause, "Add a node, or evict this pod first.")

    def preempts_alone(self, preemption: Preemption) -> bool:
        """Whether no other replacement can land on the nodes where this one may preempt."""
        nodes = {candidate.node for candidate in preemption.candidates}
        others = (r for r in self._replacements.values() if r.pod is not preemption.pod)
        return all(nodes.isdisjoint(other.nodes) for other in others)

    def _is_sure_to_follow(self, pod: LivePod) -> bool:
        """Whether its podAffinity leaves it a node, wherever the earlier replacements land."""
        spec = self._snapshot.spec_of(pod)
        terms = [term for term in spec.affinity if term.required]
        wanted = self._matching_all(terms) if terms else []
        replaced = [self._replacements[other] for other in wanted if self._moved.get(other)]
        if not replaced:
            return True
        together = Counter(self._requests(pod))
        for replacement in replaced:
            together.update(replacement.requests)
        filters = [passes for reason, passes in self._filters(pod, spec) if reason != _AFFINITY]
        usable = [
            node
            for node in self._others
            if all(passes(node) for passes in filters) and self._fits_first(node, together)
        ]
        staying = self._nodes_of(other for other in wanted if other not in self._moved)
        domains = list(map(_domain_of, terms))
        if any(map(pod_affinity(domains, staying, self_match=False), usable)):
            return True
        is_within_reach = pod_affinity(domains, usable, self_match=False)
        return any(
            all(
                is_within_reach(node)
                for node in self._others
                if node.name in replacement.nodes and self._fits_first(node, replacement.requests)
            )
            for replacement in replaced
        )

    def _preempt(self, pod: LivePod, feasible: list[LiveNode]) -> bool:
        """Place a replacement as DefaultPreemption would. Its victims are taken to stay Pending."""
        if never_preempts(pod, self._snapshot):
            return False
        candidates = sorted(self._candidates(pod, feasible), key=lambda found: found.cost)
        if self._work > _MOST_WORK:
            self.preemptions.append(Preemption(pod, ()))
            return False
        if not candidates:
            return False
        self.preemptions.append(Preemption(pod, candidates))
        nodes, requests = self._snapshot.nodes, self._requests(pod)
        free = {c.node: self._free_without(nodes[c.node], requests, c.lower) for c in candidates}
        self._replacements[pod] = Replacement(pod, requests, set(free), free)
        chosen = candidates[0]
        for victim in chosen.victims:
            self._moved[victim] = None
            self._added[chosen.node].subtract(self._held(victim))
            if self._priority(victim) >= 0:
                self._displaced.append(Replacement(victim, self._requests(victim), set(nodes), {}))
        self._moved[pod] = nodes[chosen.node]
        self._added[chosen.node].update(requests)
        return True

    def _candidates(self, pod: LivePod, feasible: list[LiveNode]) -> Iterator[NodeWithVictims]:
        spec, own = self._snapshot.spec_of(pod), self._priority(pod)
        # Taking pods off a node can only break affinity to them; the other filters still pass.
        passing = set() if spec.affinity else {node.name for node in feasible}
        for node in self._others:
            if spec.node_selection.matches(node.labels) and self._is_tolerated(node, spec):
                staying = (
                    p for p in self._snapshot.pods_on.get(node.name, ()) if p not in self._moved
                )
                lower = {p: priority for p in staying if (priority := self._priority(p)) < own}
                fits = partial(self._fits_without, pod, node, node.name in passing)
                if lower and fits(lower):
                    yield select_victims(node.name, lower, self.budgets_on(node.name), fits)

    def _fits_without(
        self, pod: LivePod, node: LiveNode, passes_filters: bool, gone: Collection[LivePod]
    ) -> bool:
        requests, added = self._requests(pod), self._added[node.name]
        free = self._free_without(node, requests, gone)
        if not pods_that_fit((free[name] - added[name] for name in requests), requests.values()):
            return False
        if passes_filters:
            return True
        self._work += len(self._snapshot.pods)
        if self._work > _MOST_WORK:
            return False
        self._moved |= dict.fromkeys(gone)
        passes = all(passes(node) for _, passes in self._filters(pod, self._snapshot.spec_of(pod)))
        for other in gone:
            del self._moved[other]
        return passes

    def _free_without(
        self, node: LiveNode, resources: Iterable[str], gone: Collection[LivePod]
    ) -> dict[str, int]:
        free = self._free(node, resources).items()
        return {name: left + sum(self._held(p).get(name, 0) for p in gone) for name, left in free}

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
        yield "its nodeSelector or nodeAffinity", lambda node: selection.matches(node.labels)
        yield "a taint or cordon", lambda node: self._is_tolerated(node, spec)
        yield from volumes.filters()
        for claim, mounting in volumes.shared_block_volumes():
            if self.drained in self._nodes_of(mounting):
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
            yield _AFFINITY, self._affinity(terms, pod)
        hard = [spread for spread in spec.spreads if spread.hard]
        for spread in hard:
            reason = f"its topologySpreadConstraints entry for {spread.topology_key}"
            yield reason, self._spread(spread, pod, {each.topology_key for each in hard})

    def _affinity(self, terms: list[AffinityTerm], pod: LivePod) -> Filter[LiveNode]:
        matching, domains = self._matching_all(terms), list(map(_domain_of, terms))
        return pod_affinity(domains, self._nodes_of(matching), self_match=pod in matching)

    def _matching_all(self, terms: list[AffinityTerm]) -> list[LivePod]:
        pods = self._snapshot.matching(terms[0])
        return [pod for pod in pods if all(self._snapshot.matches(term, pod) for term in terms)]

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
                has_keys=keys <= node.labels.keys(),
                is_selected=spec.node_selection.matches(node.labels),
                is_tolerated=self._is_tolerated(node, spec),
            )
        )
        return pod_topology_spread(spread, _domain_of(spread), matching, self_match=pod in selected)

    def _is_tolerated(self, node: LiveNode, spec: Pod) -> bool:
        taints = (*node.taints, CORDON) if node is self.drained else node.taints
        return not untolerated(taints, spec.tolerations)

    def _with_room(self, nodes: list[LiveNode], requests: dict[str, int]) -> Iterator[LiveNode]:
        for node in nodes:
            added = self._added[node.name]
            left = (free - added[name] for name, free in self._free(node, requests).items())
            if pods_that_fit(left, requests.values()):
                yield node

    def _fits_first(self, node: LiveNode, requests: Mapping[str, int]) -> bool:
        """Whether a node has this much room before any replacement comes."""
        return pods_that_fit(self._free(node, requests).values(), requests.values()) > 0

    def _free(self, node: LiveNode, resources: Iterable[str]) -> dict[str, int]:
        """What a node has left before any replacement comes."""
        if node.allocatable is None:
            return dict.fromkeys(resources, UNLIMITED)
        if node.name not in self._requested:
            self._requested[node.name] = Counter()
            for pod in self._snapshot.pods_on.get(node.name, ()):
                self._requested[node.name].update(self._held(pod))
        allocatable, requested = {"pods": UNLIMITED, **node.allocatable}, self._requested
        return {name: allocatable.get(name, 0) - requested[node.name][name] for name in resources}

    def _nodes_of(self, pods: Iterable[LivePod]) -> list[LiveNode]:
        return list(filter(None, (self._moved.get(pod, pod.node) for pod in pods)))

    @cached_property
    def _host_ports(self) -> list[tuple[LivePod, HostPort]]:
        snapshot = self._snapshot
        return [(pod, port) for pod in snapshot.pods for port in host_ports(snapshot.spec_of(pod))]


def _domain_of(constraint: AffinityTerm | Spread) -> DomainOf[LiveNode]:
    return lambda node: node.labels.get(constraint.topology_key)
