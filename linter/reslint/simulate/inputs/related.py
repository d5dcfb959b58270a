"""The other workloads whose pods bear on where a workload's pods may go."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from itertools import islice

from reslint.model.cluster.nodes import Cluster
from reslint.model.kube.constraints import ANY_NODE, HOSTNAME, AffinityTerm
from reslint.model.kube.inventory import NAMESPACE_NAME
from reslint.model.release import Release
from reslint.model.workloads.workload import Workload, WorkloadType
from reslint.record import Record
from reslint.simulate.inputs.constraints import (
    CLUSTER_WIDE,
    HostPort,
    hard_spreads,
    has_node_name,
    host_ports,
    required_terms,
)
from reslint.simulate.inputs.daemon_sets import DaemonSetPlacement

#: The most workloads that one search places together. Past it, only their pods' number is used.
MAX_JOINT_WORKLOADS = 5

#: The workloads that a selector or a host port picks out.
Selected = tuple[Workload, ...]


class MatchedPods(Record):
    """The pods of other workloads that one selector matches."""

    #: All but DaemonSets. The list stops at MAX_JOINT_WORKLOADS; `pods` does not.
    workloads: Selected = ()
    pods: int = 0
    daemon_sets: Selected = ()


NO_PODS = MatchedPods()


class RelatedPods(Record):
    """The other pods that the filters look at when they judge a node for one workload."""

    #: One for each of its hard spread constraints.
    counted_by_spread: tuple[MatchedPods, ...] = ()
    #: By topology key, those that it cannot share a domain with, whichever of the two asks.
    anti_affinity: tuple[tuple[str, MatchedPods], ...] = ()
    #: Those that match all its affinity terms.
    affinity: MatchedPods = NO_PODS
    #: One for each block volume that its pods mount.
    sharing_a_pvc: tuple[MatchedPods, ...] = ()

    @property
    def conflicting(self) -> Selected:
        """Some of the workloads that anti-affinity or a host port keeps away from it."""
        matches = (matched for key, matched in self.anti_affinity if key != CLUSTER_WIDE)
        return tuple(dict.fromkeys(other for matched in matches for other in matched.workloads))

    @property
    def matches(self) -> list[MatchedPods]:
        avoided = (matched for _, matched in self.anti_affinity)
        return [*self.counted_by_spread, *avoided, self.affinity, *self.sharing_a_pvc]


class PodMatcher:
    """Finds each workload's related pods, looking each distinct selector up only once."""

    def __init__(self, release: Release, cluster: Cluster, evictable: frozenset[Workload]) -> None:
        """The pods of `evictable` workloads give up a node to any other pod that wants it."""
        self._release, self._cluster, self._evictable = release, cluster, evictable
        self._running = [workload for workload in release.all_workloads if workload.takes_room]
        self.unevictable = [workload for workload in self._running if workload not in evictable]
        self._by_scope: dict[Hashable, Selected] = {}
        # Long lists are keyed by id. Each entry holds its list, so that the id is not used again.
        self._filtered: dict[int, tuple[Selected, Selected]] = {}
        self._totals: dict[int, tuple[Selected, MatchedPods]] = {}

    @cached_property
    def daemon_sets(self) -> DaemonSetPlacement:
        return DaemonSetPlacement(self.unevictable, self._release.inventory, self._cluster)

    def related(self, workload: Workload) -> RelatedPods:
        pod, select = workload.pod, self._release.pods.select
        if pod.scheduler:
            return RelatedPods()
        if has_node_name(pod):
            # No scheduler sees it, but the kubelet refuses a pod whose host port is taken.
            users = (self._unevictable(found) for _, found in self._port_conflicts(workload))
            taken = (self.others(workload, found) for found in users)
            return RelatedPods(
                anti_affinity=tuple((HOSTNAME, matched) for matched in taken if matched != NO_PODS)
            )
        counted = [
            self.others(workload, select(workload.namespace, spread.counted))
            for spread in hard_spreads(pod, self._cluster)
        ]
        avoided = [
            (key, self.others(workload, self._unevictable(found) if key == HOSTNAME else found))
            for key, found in self._conflicts(workload)
            if key != HOSTNAME or workload not in self._evictable
        ]
        sharing = []
        for claim in workload.claims:
            if claim.is_block and not claim.per_pod:
                sharing.append(_first_few(self._release.pods.mounting(claim, workload)))
                if claim.is_single_pod:
                    avoided.append((CLUSTER_WIDE, sharing[-1]))
        avoided = [(key, matched) for key, matched in avoided if matched != NO_PODS]
        return RelatedPods(tuple(counted), tuple(avoided), self.affinity(workload), tuple(sharing))

    def node_conflicts(self, workload: Workload) -> Iterator[Selected]:
        """Yield all the workloads that it cannot share a node with. It may be among them."""
        conflicts = self._conflicts(workload)
        return (self._unevictable(found) for key, found in conflicts if key == HOSTNAME)

    def affinity(self, workload: Workload) -> MatchedPods:
        """As in InterPodAffinity, only a pod that matches every term counts for any of them."""
        terms = required_terms(workload.pod.affinity, self._cluster)
        if not terms:
            return NO_PODS
        scopes = tuple(map(term_scope, terms))
        if scopes not in self._by_scope:
            first, *rest = map(self._matching, terms)
            common = set(first).intersection(*rest)
            self._by_scope[scopes] = tuple(other for other in first if other in common)
        return self.others(workload, self._by_scope[scopes])

    def others(self, owner: Workload, found: Selected) -> MatchedPods:
        """Return the pods of `found`, without those of `owner`."""
        if not found or found == (owner,):
            return NO_PODS
        if id(found) not in self._totals:
            scheduled = (w for w in found if w.type is not WorkloadType.DAEMON_SET)
            workloads = tuple(w for w in scheduled if w.takes_room and w.floor)
            daemon_sets = tuple(w for w in found if w.type is WorkloadType.DAEMON_SET)
            pods = sum(workload.floor for workload in workloads)
            self._totals[id(found)] = found, MatchedPods(workloads, pods, daemon_sets)
        total, beside = self._totals[id(found)][1], self._release.pods.beside
        few = _first_few(beside(owner, total.workloads))
        pods = total.pods if len(few.workloads) == MAX_JOINT_WORKLOADS else few.pods
        return MatchedPods(few.workloads, pods, tuple(beside(owner, total.daemon_sets)))

    @cached_property
    def unseen_namespaces(self) -> dict[Workload, tuple[AffinityTerm, str]]:
        """By workload, a term whose effect rests on the labels of a Namespace that is not shown."""
        unseen: dict[Workload, tuple[AffinityTerm, str]] = {}
        by_scope: dict[Hashable, list[Workload]] = {}
        for owner in self._running:
            pod = owner.pod
            for term in (t for t in pod.affinity + pod.anti_affinity if t.namespace_selector):
                is_anti = term in self._anti_affinity_terms(owner)
                if not (term.required and (is_anti or term.selects_self or term in pod.affinity)):
                    continue
                key = term_scope(term), is_anti
                if key not in by_scope:
                    by_scope[key] = list(self._perhaps_matching(term))
                    unseen.update({w: (term, w.namespace) for w in by_scope[key] if is_anti})
                if by_scope[key]:
                    unseen[owner] = term, by_scope[key][0].namespace
        return unseen

    def _perhaps_matching(self, term: AffinityTerm) -> Iterator[Workload]:
        wanted = term.namespace_selector.requirements if term.namespace_selector else ()
        on_name = [requirement for requirement in wanted if requirement.key == NAMESPACE_NAME]
        for name in self._namespaces if len(on_name) < len(wanted) else ():
            may_match = all(requirement.matches({NAMESPACE_NAME: name}) for requirement in on_name)
            is_open = may_match and name not in term.namespaces
            if is_open and not self._release.inventory.find("Namespace", None, name):
                found = self._release.pods.select(name, term.matched)
                yield from (workload for workload in found if workload.takes_room)

    def _unevictable(self, found: Selected) -> Selected:
        if self._evictable and id(found) not in self._filtered:
            self._filtered[id(found)] = found, tuple(w for w in found if w not in self._evictable)
        return self._filtered[id(found)][1] if self._evictable else found

    def _conflicts(self, workload: Workload) -> Iterator[tuple[str, Selected]]:
        """Yield, by topology key, those that InterPodAffinity or NodePorts keeps away from it."""
        for term in self._anti_affinity_terms(workload):
            yield term.topology_key, self._matching(term)
        yield from self._existing_anti_affinity.get(workload, ())
        yield from self._port_conflicts(workload)

    def _port_conflicts(self, workload: Workload) -> Iterator[tuple[str, Selected]]:
        for port in host_ports(workload.pod) if self._nodes_matter else ():
            bound = self._port_users[port.port].items()
            yield from ((HOSTNAME, users) for other, users in bound if port.conflicts_with(other))

    def _anti_affinity_terms(self, workload: Workload) -> list[AffinityTerm]:
        terms = required_terms(workload.pod.anti_affinity, self._cluster)
        return [term for term in terms if self._nodes_matter or term.topology_key != HOSTNAME]

    @cached_property
    def _nodes_matter(self) -> bool:
        """With nodes to spare, a pod that needs a node to itself hinders no other."""
        return any(group.size is not None for group in self._cluster.groups) or any(
            workload.type is WorkloadType.DAEMON_SET
            or workload.pod.affinity
            or workload.claims
            or workload.pod.node_selection != ANY_NODE
            for workload in self._running
        )

    @cached_property
    def _existing_anti_affinity(self) -> dict[Workload, list[tuple[str, Selected]]]:
        """By workload, those whose terms match it: anti-affinity binds both sides."""
        alike = defaultdict(list)
        for workload in self._running:
            for term in self._anti_affinity_terms(workload):
                alike[term.topology_key, term_scope(term)].append((workload, term))
        matched_by = defaultdict(list)
        for (key, _), pairs in alike.items():
            owners = tuple(owner for owner, _ in pairs)
            for workload in self._matching(pairs[0][1]):
                if owners != (workload,):
                    matched_by[workload].append((key, owners))
        return matched_by

    @cached_property
    def _port_users(self) -> dict[int, dict[HostPort, Selected]]:
        users: dict[int, dict[HostPort, list[Workload]]] = defaultdict(dict)
        for workload in self._running:
            for port in dict.fromkeys(host_ports(workload.pod)):
                users[port.port].setdefault(port, []).append(workload)
        return {n: {port: tuple(found) for port, found in by.items()} for n, by in users.items()}

    def _matching(self, term: AffinityTerm) -> Selected:
        select = self._release.pods.select
        if term.namespace_selector is None and len(term.namespaces) == 1:
            return select(term.namespaces[0], term.matched)
        scope = term_scope(term)
        if scope not in self._by_scope:
            labels_of = self._release.inventory.namespace_labels
            self._by_scope[scope] = tuple(
                workload
                for namespace in self._namespaces
                if term.covers(namespace, labels_of(namespace))
                for workload in select(namespace, term.matched)
            )
        return self._by_scope[scope]

    @cached_property
    def _namespaces(self) -> list[str]:
        return list(dict.fromkeys(workload.namespace for workload in self._running))


def term_scope(term: AffinityTerm) -> Hashable:
    """Return a value that is equal for terms which match the same pods."""
    return term.matched, term.namespaces, term.namespace_selector


def _first_few(found: Iterable[Workload]) -> MatchedPods:
    workloads = tuple(islice((w for w in found if w.floor), MAX_JOINT_WORKLOADS))
    return MatchedPods(workloads, sum(workload.floor for workload in workloads))
