"""The slots that a workload is sure of in each zone, wherever the other pods stand."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, cached_property, partial
from operator import le
from typing import NamedTuple

from reslint.model.cluster.nodes import UNLIMITED
from reslint.model.kube.constraints import HOSTNAME
from reslint.model.workloads.workload import Workload
from reslint.record import replace
from reslint.simulate.cluster.resources import Competitors, NodeResources, competitors_on
from reslint.simulate.inputs.constraints import CLUSTER_WIDE, SUBJECT
from reslint.simulate.inputs.node_classes import EquivalenceClass
from reslint.simulate.inputs.related import MAX_JOINT_WORKLOADS
from reslint.simulate.scheduling.bounds import bounds
from reslint.simulate.scheduling.problem import (
    Contention,
    ResourceVector,
    SchedulingProblem,
    ZoneSlots,
)
from reslint.simulate.scheduling.shared_nodes import OtherPods, SharedNodes
from reslint.simulate.scheduling.slots import Footprint, slots_beside_pods, slots_beside_requests

#: Past this many distinct footprints, the pods are weighed together and not one by one.
_MAX_FOOTPRINTS = 64
#: Fine-grained pods come in this many sizes, and an average node holds this many typical ones.
_MANY_SIZES, _PODS_PER_NODE = 8, 2
#: Pairs of a number of nodes, and their class.
_Classes = tuple[tuple[int, EquivalenceClass], ...]


class _Reach(NamedTuple):
    """How many of a workload's pods can be on the nodes of some zones."""

    zones: int
    #: Another zone is lost, so that spreads which overlook it bring more pods here.
    is_after_loss: bool


class _Competition(NamedTuple):
    """The pods that can be on the nodes of some zones together."""

    footprints: Counter[Footprint]
    pods: OtherPods
    requested: ResourceVector


class _Zones:
    """The nodes that a workload may use in some zones, with the pods that compete for them."""

    def __init__(self, classes: _Classes, reach: _Reach, counter: "SlotCounter") -> None:
        self._reach, self._resources = reach, counter.resources
        found = [(count, self._resources.on(each.node_groups[0])) for count, each in classes]
        self._nodes = [(count, node.free) for count, node in found]
        self._competition = counter.competition(competitors_on(node for _, node in found), reach)
        self._shared = SharedNodes(self._nodes, self._competition.pods)
        self._roughly = cache(self._shared.slots)
        self._total = sum(count for count, _ in classes)

    def is_fine_grained(self, workload: Workload) -> bool:
        """Whether the other pods' sizes add up to about any amount that keeps this one's out."""
        if not self._are_pods_small:
            return False
        if self._sizes >= _MANY_SIZES:
            return True
        # Pods that are no larger than the workload's own close any gap that it could use.
        own = _within(self._reach, workload, self._resources)
        others = (self._competition.footprints - Counter([own])).items()
        closing = (n * f.in_zone for f, n in others if all(map(le, f.requests, own.requests)))
        return sum(closing) >= _PODS_PER_NODE * self._total

    @cached_property
    def _sizes(self) -> int:
        return len({footprint.requests for footprint in self._competition.footprints})

    @cached_property
    def _are_pods_small(self) -> bool:
        """Pods are weighed by their size, so that many tiny ones do not hide a few large ones."""
        footprints, _, requested = self._competition
        for i, total in enumerate(requested):
            squares = sum(n * f.in_zone * f.requests[i] ** 2 for f, n in footprints.items())
            free = sum(count * free[i] for count, free in self._nodes)
            if _PODS_PER_NODE * squares * self._total > free * total:
                return False
        return footprints.total() > MAX_JOINT_WORKLOADS

    def slots(
        self, workload: Workload, per_node: int, enough: int, is_new: bool
    ) -> tuple[int, int]:
        """Return the slots, at up to `per_node` on a node, and the same without any one node.

        No more are counted than `enough`. For `is_new` pods, the old ones are among the others.
        """
        requests, most = self._resources.requests(workload), min(enough, self._total * per_node)
        # Larger pods find no more slots, and few sizes are powers of two.
        sure = self._roughly(tuple([r and 1 << (r - 1).bit_length() for r in requests]))
        if per_node == 1 and sure.nodes >= most:
            return most, 1 if most > 1 else 0
        if sure.pods_after_node_loss >= per_node == most:
            return most, most
        own = _within(self._reach, workload, self._resources)
        own_pods = 0 if is_new else own.in_zone
        sure = self._shared.slots(requests, own_pods)
        slots = max(sure.nodes, min(sure.pods, per_node))
        footprints, _, requested = self._competition
        if slots < most:
            others = tuple(a - own_pods * r for a, r in zip(requested, requests, strict=True))
            slots = max(slots, slots_beside_requests(self._nodes, requests, per_node, others))
        if slots < most and any(requests) and len(footprints) <= _MAX_FOOTPRINTS:
            footprints = footprints if is_new else footprints - Counter([own])
            slots = max(slots, slots_beside_pods(self._nodes, requests, per_node, footprints))
        slots = min(slots, most)
        return slots, min(sure.pods_after_node_loss, per_node)


_ByZone = dict[str | None, _Zones]


class _Scopes(NamedTuple):
    """The zones that a workload's slots are counted in, as `Contention` lists them."""

    at_start: _ByZone
    outside_zone: _ByZone
    after_zone_loss: dict[str, _ByZone]


class SlotCounter:
    """Counts slots for every workload of a cluster, and sums the other pods only once."""

    def __init__(self, resources: NodeResources) -> None:
        self.resources = resources
        self.competition = cache(self._competition)
        self._zones = cache(partial(_Zones, counter=self))
        self._scopes = cache(self._read_scopes)

    def with_zone_slots(
        self, workload: Workload, problem: SchedulingProblem, contention: Contention
    ) -> Contention:
        subject, (at_start, outside, after_loss) = problem.subject, self._scopes(problem)
        is_spread_over_nodes = any(spread.topology_key == HOSTNAME for spread in subject.spreads)
        is_limited = problem.is_one_per(HOSTNAME) or is_spread_over_nodes
        # No more is ever asked than slots for both revisions, beside a lost node and the conflicts.
        enough = 2 * subject.pods + 2 + contention.conflicts

        def counted(scopes: _ByZone, is_new: bool = False) -> Iterator[ZoneSlots]:
            for zone, nodes in scopes.items():
                slots, after_node_loss = nodes.slots(workload, 1, enough, is_new)
                yield ZoneSlots(zone, slots, 1, after_node_loss)
                if slots < enough and not is_limited:
                    per_node = subject.pods + 1
                    most = per_node * (1 + contention.conflicts)
                    slots, after_node_loss = nodes.slots(workload, per_node, most, is_new)
                    yield ZoneSlots(zone, slots, per_node, after_node_loss)

        counts_old_pods = any(term.other_revision for term in subject.spreads_and_anti_affinity)
        return replace(
            contention,
            zone_slots=tuple(counted(at_start)),
            zone_slots_in_rollout=() if counts_old_pods else tuple(counted(at_start, is_new=True)),
            slots_outside_zone=tuple(counted(outside)),
            slots_after_zone_loss=tuple((z, tuple(counted(s))) for z, s in after_loss.items()),
            is_fine_grained=all(nodes.is_fine_grained(workload) for nodes in at_start.values()),
        )

    def _read_scopes(self, problem: SchedulingProblem) -> _Scopes:
        by_zone = defaultdict(list)
        for node_set in problem.node_sets:
            for each in node_set.classes if node_set.allows[SUBJECT] else ():
                by_zone[node_set.zone].append((min(each.nodes or UNLIMITED, node_set.nodes), each))
        is_unspread = all(spread.topology_key == HOSTNAME for spread in problem.subject.spreads)

        def together(zones: list[str | None], is_after_loss: bool = False) -> _Zones:
            classes = tuple(entry for zone in zones for entry in by_zone[zone])
            return self._zones(classes, _Reach(len(zones), is_after_loss))

        def each_zone(zones: list[str | None], is_after_loss: bool) -> _ByZone:
            scopes = {zone: together([zone], is_after_loss) for zone in zones}
            if len(zones) > 1 and is_unspread:
                scopes[CLUSTER_WIDE] = together(zones, is_after_loss)
            return scopes

        others = {zone: [other for other in by_zone if other != zone] for zone in by_zone}
        return _Scopes(
            each_zone(list(by_zone), False),
            {zone: together(rest) for zone, rest in others.items() if len(rest) > 1},
            {
                z: each_zone(rest, True)
                for z, rest in others.items()
                if z and _fits_without(problem, z)
            },
        )

    def _competition(self, competitors: Competitors, reach: _Reach) -> _Competition:
        resources = self.resources
        workloads = (workload for index in competitors for workload in resources.peers[index])
        footprints = Counter(_within(reach, workload, resources) for workload in workloads)
        pods: Counter[ResourceVector] = Counter()
        for footprint, count in footprints.items():
            pods[footprint.requests] += count * footprint.in_zone
        indexes = range(len(resources.names))
        requested = tuple(sum(n * requests[i] for requests, n in pods.items()) for i in indexes)
        return _Competition(footprints, OtherPods(pods), requested)


def _fits_without(problem: SchedulingProblem, zone: str) -> bool:
    """Whether all the pods would fit on the other zones, if those were empty."""
    after = problem.without_zone(zone)
    return bounds(after, Contention.none(after)).ready.max == problem.subject.pods


def _within(reach: _Reach, workload: Workload, resources: NodeResources) -> Footprint:
    """Return a workload's footprint, with the zones taken as one."""
    footprint = resources.footprint(workload)
    if reach == (1, False):
        return footprint
    in_zones = resources.max_in_zones(workload, reach.zones, int(reach.is_after_loss))
    return replace(footprint, in_zone=min(in_zones, footprint.in_all))
