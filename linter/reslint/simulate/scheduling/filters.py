"""The scheduler's filters, on states in which identical nodes are not told apart."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

from reslint.model.kube.constraints import HOSTNAME
from reslint.simulate.inputs.constraints import TopologySpread
from reslint.simulate.scheduling.problem import UNLIMITED, SchedulingProblem

#: The pods of each kind on one node.
Node = tuple[int, ...]
#: For each site, its occupied nodes, sorted. A pooled site has all its pods on one.
State = tuple[tuple[Node, ...], ...]
#: A node: its site, and what it holds.
FeasibleNode = tuple[int, Node]
Filter = Callable[[int, Node], bool]
T = TypeVar("T", bound=Hashable)

#: The nodes that one search may look at. Counting work, not time, keeps answers repeatable.
WORK = 250_000


class TooCostlyError(Exception):
    """The search has used up its work."""


class WorkLimit:
    def __init__(self) -> None:
        self.left = WORK

    def charge(self, work: int) -> None:
        self.left -= work
        if self.left < 0:
            raise TooCostlyError


class Scheduler:
    def __init__(
        self, scene: SchedulingProblem, pooled: tuple[bool, ...], meter: WorkLimit
    ) -> None:
        self.scene, self._pooled, self._meter = scene, pooled, meter
        self._empty: Node = (0,) * len(scene.groups)
        self._domains = {
            key: [s.domains[i] for s in scene.node_sets]
            for i, key in enumerate(scene.topology_keys)
        }
        self._conflicts: list[dict[str, set[int]]] = [defaultdict(set) for _ in scene.groups]
        for index, kind in enumerate(scene.groups):
            for term in kind.anti_affinity:
                for other in term.groups:
                    self._conflicts[index][term.topology_key].add(other)
                    self._conflicts[other][term.topology_key].add(index)

    def spots(self, state: State, kind: int) -> list[FeasibleNode]:
        """Where the next pod of this kind may go."""
        self._meter.charge(len(state) + sum(map(len, state)))
        spots = [spot for spot in self._candidates(state, kind) if self._has_room(*spot, kind)]
        for passes in self._filters(state, kind):
            if not spots:
                break
            spots = [spot for spot in spots if passes(*spot)]
        self._meter.charge(len(spots))
        return spots

    def changed(self, state: State, spot: FeasibleNode, kind: int, by: int = 1) -> State:
        site, node = spot
        if self._pooled[site] and state[site]:
            node = state[site][0]
        nodes = list(state[site])
        if node != self._empty:
            nodes.remove(node)
        node = with_pods(node, kind, by)
        if node != self._empty:
            nodes.append(node)
            nodes.sort()
        return (*state[:site], tuple(nodes), *state[site + 1 :])

    def _candidates(self, state: State, kind: int) -> Iterator[FeasibleNode]:
        for index, site in enumerate(self.scene.node_sets):
            if site.allows[kind]:
                if self._has_empty_node(state, index):
                    yield index, self._empty
                if not self._pooled[index]:
                    yield from ((index, node) for node in dict.fromkeys(state[index]))

    def _has_empty_node(self, state: State, site: int) -> bool:
        return self._pooled[site] or len(state[site]) < self.scene.node_sets[site].nodes

    def _has_room(self, site: int, node: Node, kind: int) -> bool:
        kinds = self.scene.groups
        for index, room in enumerate(self.scene.node_sets[site].free):
            if need := kinds[kind].requests[index]:
                for pods, one in zip(node, kinds, strict=True):
                    room -= pods * one.requests[index]
                if need > room:
                    return False
        return True

    def _filters(self, state: State, index: int) -> Iterator[Filter]:
        kind = self.scene.groups[index]
        for key, kinds in self._conflicts[index].items():
            yield self._apart(state, key, kinds)
        for position, skew in enumerate(kind.spreads):
            eligible = [
                number
                for number, site in enumerate(self.scene.node_sets)
                if site.eligible[index][position] and site.nodes
            ]
            spread = self._spread_on_nodes if skew.topology_key == HOSTNAME else self._spread
            yield spread(state, skew, eligible, skew.max_skew - (index in skew.groups))
        if kind.affinity and not self._is_first_of_its_sort(state, index):
            yield from (
                self._beside(state, term.topology_key, term.groups) for term in kind.affinity
            )
        if kind.shared_volume and any(_count(nodes, kind.shared_volume.groups) for nodes in state):
            yield self._beside(state, kind.shared_volume.topology_key, kind.shared_volume.groups)

    def _is_first_of_its_sort(self, state: State, index: int) -> bool:
        """A pod that seeks its own like may go anywhere while there is none."""
        terms = self.scene.groups[index].affinity
        return index in terms[0].groups and not any(
            term.topology_key == HOSTNAME or self._domains[term.topology_key][site] is not None
            for site, nodes in enumerate(state)
            if _count(nodes, terms[0].groups)
            for term in terms
        )

    def _apart(self, state: State, key: str, kinds: Iterable[int]) -> Filter:
        if key == HOSTNAME:
            return lambda _, node: not any(node[kind] for kind in kinds)
        domains, taken = self._domains[key], self._occupied(state, key, kinds) - {None}
        return lambda site, _: domains[site] not in taken

    def _beside(self, state: State, key: str, kinds: Iterable[int]) -> Filter:
        if key == HOSTNAME:
            return lambda _, node: any(node[kind] for kind in kinds)
        domains, taken = self._domains[key], self._occupied(state, key, kinds)
        return lambda site, _: domains[site] in taken

    def _occupied(self, state: State, key: str, kinds: Iterable[int]) -> set[str | None]:
        domains = self._domains[key]
        return {domains[site] for site, nodes in enumerate(state) if _count(nodes, kinds)}

    def _spread(self, state: State, skew: TopologySpread, eligible: list[int], lead: int) -> Filter:
        domains = self._domains[skew.topology_key]
        counts: Counter[str | None] = Counter()
        for site in eligible:
            counts[domains[site]] += _count(state[site], skew.groups)
        most = lead + (min(counts.values()) if len(counts) >= skew.min_domains else 0)
        return lambda site, _: counts[domains[site]] <= most

    def _spread_on_nodes(
        self, state: State, skew: TopologySpread, eligible: list[int], lead: int
    ) -> Filter:
        most = lead
        has_domains = sum(self.scene.node_sets[site].nodes for site in eligible) >= skew.min_domains
        if has_domains and not any(self._has_empty_node(state, site) for site in eligible):
            most += min(_count((node,), skew.groups) for site in eligible for node in state[site])
        return lambda _, node: _count((node,), skew.groups) <= most


def poolable(scene: SchedulingProblem) -> tuple[bool, ...]:
    """The sites that never run out of suitable nodes, where only the number of pods matters."""
    kinds = scene.groups
    seeks_nodes = scene.is_volume_contested or any(
        kind.volume_topology_key == HOSTNAME
        or any(term.topology_key == HOSTNAME for term in kind.affinity)
        for kind in kinds
    )
    shuns_nodes = any(
        one.topology_key == HOSTNAME for kind in kinds for one in kind.spreads_and_anti_affinity
    )
    asked = [
        sum(kind.pods * kind.requests[index] for kind in (kinds[0], *kinds))
        for index in range(len(kinds[0].requests))
    ]
    return tuple(
        not seeks_nodes
        and (site.nodes >= UNLIMITED or not (shuns_nodes or any(map(int.__lt__, site.free, asked))))
        for site in scene.node_sets
    )


def with_pods(node: Node, kind: int, by: int) -> Node:
    return (*node[:kind], node[kind] + by, *node[kind + 1 :])


def totals(state: State, kinds: int) -> list[int]:
    """The placed pods of each kind."""
    nodes = [node for site in state for node in site]
    return [sum(column) for column in zip(*nodes, strict=True)] if nodes else [0] * kinds


def explore(starts: Iterable[T], step: Callable[[T], tuple[list[T], bool]]) -> Iterator[T]:
    """The states where things may rest. `step` gives the next states, and whether this is one."""
    seen = dict.fromkeys(starts)
    waiting = list(seen)
    while waiting:
        state = waiting.pop()
        following, may_rest = step(state)
        if may_rest:
            yield state
        for one in following:
            if one not in seen:
                seen[one] = None
                waiting.append(one)


def _count(nodes: Iterable[Node], kinds: Iterable[int]) -> int:
    return sum([node[kind] for node in nodes for kind in kinds])
