"""The other workloads whose pods bear on where a workload's pods may go."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from reslint.model.cluster.nodes import Cluster
from reslint.model.kube.constraints import ANY_NODE, HOSTNAME, AffinityTerm
from reslint.model.kube.inventory import NAMESPACE_NAME
from reslint.model.release import Release
from reslint.model.workloads.workload import Workload, WorkloadType
from reslint.simulate.inputs.constraints import (
    CLUSTER_WIDE,
    HostPort,
    hard_spreads,
    has_node_name,
    host_ports,
    required_terms,
)

#: The most workloads whose pods are placed together. Past it, only their number is used.
MOST_TOGETHER = 5

Found = tuple[Workload, ...]


class MatchedPods(NamedTuple):
    #: Bare Pods too. No more than MOST_TOGETHER of them.
    services: Found = ()
    #: The pods of all of them.
    pods: int = 0
    daemons: Found = ()


NO_PODS = MatchedPods()


class RelatedPods(NamedTuple):
    #: For each hard spread, those whom it counts.
    counted: tuple[MatchedPods, ...] = ()
    #: By topology key, those with whom it cannot share a domain, whichever of the two asks.
    shunned: tuple[tuple[str, MatchedPods], ...] = ()
    #: Those who match all its affinity terms.
    sought: MatchedPods = NO_PODS
    #: Those who mount one of its block volumes.
    sharers: tuple[MatchedPods, ...] = ()

    @property
    def rivals(self) -> Found:
        """Some of those whom anti-affinity or a host port keeps apart from it."""
        companies = (company for key, company in self.shunned if key != CLUSTER_WIDE)
        return tuple(dict.fromkeys(one for company in companies for one in company.services))

    @property
    def companies(self) -> list[MatchedPods]:
        return [*self.counted, *(one for _, one in self.shunned), self.sought, *self.sharers]


class Neighbours:
    """Each distinct selector is looked up once, however many workloads carry it."""

    def __init__(self, release: Release, cluster: Cluster, displaced: frozenset[Workload]) -> None:
        """The `displaced` give up a node to any other pod that wants it."""
        self._release, self._cluster, self._displaced = release, cluster, displaced
        self.running = [one for one in release.all_workloads if one.keeps_running]
        self.standing = [one for one in self.running if one not in displaced]
        self._holders: dict[int, tuple[Found, Found]] = {}
        self._matches: dict[Hashable, Found] = {}
        self._totals: dict[int, tuple[Found, MatchedPods]] = {}

    def ties(self, workload: Workload) -> RelatedPods:
        pod, select = workload.pod, self._release.pods.select
        if pod.scheduler or has_node_name(pod):
            return RelatedPods()
        counted = [
            self.company(workload, select(workload.namespace, spread.counted))
            for spread in hard_spreads(pod, self._cluster)
        ]
        shunned = [
            (key, self.company(workload, self._holding(found) if key == HOSTNAME else found))
            for key, found in self._shunned(workload)
            if key != HOSTNAME or workload not in self._displaced
        ]
        sharers = []
        for claim in workload.claims:
            if claim.is_block and not claim.per_pod:
                sharers.append(self._listed(self._release.pods.mounting(claim, workload)))
                shunned += [(CLUSTER_WIDE, sharers[-1])] * claim.is_single_pod
        return RelatedPods(
            tuple(counted),
            tuple([pair for pair in shunned if pair[1] != NO_PODS]),
            self.sought(workload),
            tuple(sharers),
        )

    def blockers(self, workload: Workload) -> Iterator[Found]:
        """All of those with whom it cannot share a node. It may be among them."""
        return (self._holding(found) for key, found in self._shunned(workload) if key == HOSTNAME)

    def sought(self, workload: Workload) -> MatchedPods:
        terms = required_terms(workload.pod.affinity, self._cluster)
        if not terms:
            return NO_PODS
        key = tuple(map(_scope, terms))
        if key not in self._matches:
            first, *others = (self._matching(term) for term in terms)
            common = set(first).intersection(*others)
            self._matches[key] = tuple(one for one in first if one in common)
        return self.company(workload, self._matches[key])

    def company(self, owner: Workload, found: Found) -> MatchedPods:
        if not found or found == (owner,):
            return NO_PODS
        if id(found) not in self._totals:
            services = tuple(
                w
                for w in found
                if w.type in (WorkloadType.SCALABLE, WorkloadType.BARE_POD) and w.floor
            )
            daemons = tuple(w for w in found if w.type is WorkloadType.DAEMON_SET)
            # Holding on to `found` keeps its id from being used again.
            self._totals[id(found)] = found, MatchedPods(services, _pods(services), daemons)
        everybody, beside = self._totals[id(found)][1], self._release.pods.neighbours
        services = tuple(islice(beside(owner, everybody.services), MOST_TOGETHER))
        pods = everybody.pods if len(services) == MOST_TOGETHER else _pods(services)
        return MatchedPods(services, pods, tuple(beside(owner, everybody.daemons)))

    @cached_property
    def unseen_namespaces(self) -> dict[Workload, tuple[AffinityTerm, str]]:
        """Those on whom a term may bear or not, by the labels of a Namespace that is not shown."""
        unsure: dict[Workload, tuple[AffinityTerm, str]] = {}
        by_scope: dict[Hashable, list[Workload]] = {}
        for owner in self.running:
            pod = owner.pod
            for term in (t for t in pod.affinity + pod.anti_affinity if t.namespace_selector):
                repels = term in self._repelling(owner)
                if not (term.required and (repels or term.selects_self or term in pod.affinity)):
                    continue
                key = _scope(term), repels
                if key not in by_scope:
                    by_scope[key] = list(self._perhaps_matching(term))
                    unsure.update({one: (term, one.namespace) for one in by_scope[key] if repels})
                if by_scope[key]:
                    unsure[owner] = term, by_scope[key][0].namespace
        return unsure

    def _perhaps_matching(self, term: AffinityTerm) -> Iterator[Workload]:
        wanted = term.namespace_selector.requirements if term.namespace_selector else ()
        by_name = [one for one in wanted if one.key == NAMESPACE_NAME]
        for name in self._namespaces if len(by_name) < len(wanted) else ():
            is_open = name not in term.namespaces and all(
                one.matches({NAMESPACE_NAME: name}) for one in by_name
            )
            if is_open and not self._release.inventory.find("Namespace", None, name):
                found = self._release.pods.select(name, term.matched)
                yield from (one for one in found if one.keeps_running)

    def _holding(self, found: Found) -> Found:
        if self._displaced and id(found) not in self._holders:
            self._holders[id(found)] = found, tuple(w for w in found if w not in self._displaced)
        return self._holders[id(found)][1] if self._displaced else found

    def _listed(self, others: Iterable[Workload]) -> MatchedPods:
        services = tuple(islice((one for one in others if one.floor), MOST_TOGETHER))
        return MatchedPods(services, _pods(services))

    def _shunned(self, workload: Workload) -> Iterator[tuple[str, Found]]:
        for term in self._repelling(workload):
            yield term.topology_key, self._matching(term)
        yield from self._repelled_by.get(workload, ())
        if self._nodes_matter:
            for port in host_ports(workload.pod):
                for other, users in self._port_users[port.port].items():
                    if port.conflicts_with(other):
                        yield HOSTNAME, users

    def _repelling(self, workload: Workload) -> list[AffinityTerm]:
        terms = required_terms(workload.pod.anti_affinity, self._cluster)
        return [term for term in terms if self._nodes_matter or term.topology_key != HOSTNAME]

    @cached_property
    def _nodes_matter(self) -> bool:
        """With nodes to spare, a pod that needs one to itself hinders nobody."""
        return any(group.size is not None for group in self._cluster.groups) or any(
            one.type is WorkloadType.DAEMON_SET
            or one.pod.affinity
            or one.claims
            or one.pod.node_selection != ANY_NODE
            for one in self.running
        )

    @cached_property
    def _repelled_by(self) -> dict[Workload, list[tuple[str, Found]]]:
        """Anti-affinity binds both sides."""
        owners = defaultdict(list)
        for workload in self.running:
            for term in self._repelling(workload):
                owners[term.topology_key, _scope(term)].append((workload, term))
        repelled = defaultdict(list)
        for (key, _), pairs in owners.items():
            repellers = tuple(owner for owner, _ in pairs)
            for workload in self._matching(pairs[0][1]):
                if repellers != (workload,):
                    repelled[workload].append((key, repellers))
        return repelled

    @cached_property
    def _port_users(self) -> dict[int, dict[HostPort, Found]]:
        users: dict[int, dict[HostPort, list[Workload]]] = defaultdict(dict)
        for workload in self.running:
            for port in dict.fromkeys(host_ports(workload.pod)):
                users[port.port].setdefault(port, []).append(workload)
        return {port: {a: tuple(found) for a, found in by.items()} for port, by in users.items()}

    def _matching(self, term: AffinityTerm) -> Found:
        select = self._release.pods.select
        if term.namespace_selector is None and len(term.namespaces) == 1:
            return select(term.namespaces[0], term.matched)
        scope = _scope(term)
        if scope not in self._matches:
            labels_of = self._release.inventory.namespace_labels
            self._matches[scope] = tuple(
                workload
                for namespace in self._namespaces
                if term.covers(namespace, labels_of(namespace))
                for workload in select(namespace, term.matched)
            )
        return self._matches[scope]

    @cached_property
    def _namespaces(self) -> list[str]:
        return list(dict.fromkeys(workload.namespace for workload in self.running))


def _scope(term: AffinityTerm) -> Hashable:
    return term.matched, term.namespaces, term.namespace_selector


def _pods(services: Found) -> int:
    return sum(one.floor for one in services)
