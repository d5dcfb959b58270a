"""Turns workloads and a cluster into scheduling problems."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from itertools import combinations, combinations_with_replacement, islice
from operator import mul
from typing import TYPE_CHECKING

from reslint.model.cluster.eligible import EligibleNodes, nodes_matching
from reslint.model.cluster.nodes import UNLIMITED
from reslint.model.kube.constraints import HOSTNAME
from reslint.model.kube.taints import CORDON, untolerated
from reslint.model.workloads.workload import Workload
from reslint.record import Record, replace
from reslint.simulate.cluster.resources import NodeResources
from reslint.simulate.cluster.workloads import WorkloadInput, WorkloadInputs
from reslint.simulate.inputs.constraints import SUBJECT, PodAffinityTerm, SchedulingConstraints
from reslint.simulate.inputs.node_classes import EquivalenceClass, NodeMatch, equivalence_classes
from reslint.simulate.inputs.related import MatchedPods
from reslint.simulate.scheduling.filters.node_resources_fit import pods_that_fit
from reslint.simulate.scheduling.filters.pod_topology_spread import is_eligible
from reslint.simulate.scheduling.problem import NodeSet, PodGroup, ResourceVector, SchedulingProblem

if TYPE_CHECKING:
    from reslint.simulate.cluster.whole_pods import WholePods
    from reslint.simulate.cluster.zone_slots import SlotCounter

_MAX_ASSUMPTIONS = 64


class Assumption(Record):
    """One way in which what the manifests leave open may turn out. Ranges cover them all."""

    #: The zone of the pool that the pods select.
    pinned_zone: str | None = None
    #: The zone in which their volumes were provisioned.
    volume_zone: str | None = None
    #: The class of each node that they name.
    named_nodes: tuple[EquivalenceClass, ...] | None = None
    #: The only zones in which Karpenter has launched nodes for them.
    zones_with_nodes: tuple[str, ...] | None = None


class ProblemBuilder:
    """Builds the problem of one workload alone, or of several that bear on each other."""

    def __init__(self, inputs: WorkloadInputs) -> None:
        self.inputs, self.cluster = inputs, inputs.cluster
        self.resources = NodeResources(inputs.matcher, self.cluster, inputs.volumes)
        self._classes = cache(partial(equivalence_classes, self.cluster, self.resources.on))
        self._sets_alone: dict[Hashable, tuple[NodeSet, ...]] = {}

    @cached_property
    def whole_pods(self) -> "WholePods":
        # Only runs on crowded nodes get this far.
        from reslint.simulate.cluster.whole_pods import WholePods

        return WholePods(self.resources, self.inputs.matcher)

    @cached_property
    def slots(self) -> "SlotCounter":
        # Only nodes of a known size get this far.
        from reslint.simulate.cluster.zone_slots import SlotCounter

        return SlotCounter(self.resources)

    def assumptions(self, constraints: SchedulingConstraints) -> list[Assumption] | None:
        """Return None where there are too many to try."""
        eligible, found = constraints.nodes.eligible(self.cluster), []
        if eligible.named_nodes:
            found = list(islice(self._named_nodes(constraints, eligible), _MAX_ASSUMPTIONS + 1))
        elif eligible.unknown_zone:
            found = [Assumption(zone) for zone in eligible.allowed_zones]
        found = found or [Assumption()]
        is_unpinned = found == [Assumption()]
        if constraints.immediate_binding:
            zones = self._near_volumes(constraints, self.cluster.zones)
            found += [replace(free, volume_zone=zone) for free in found for zone in zones]
        if constraints.fewest_zones and is_unpinned:
            zones = self._near_volumes(constraints, eligible.allowed_zones)
            if constraints.fewest_zones < len(zones):
                choices = islice(combinations(zones, constraints.fewest_zones), _MAX_ASSUMPTIONS)
                found += (Assumption(zones_with_nodes=choice) for choice in choices)
        return found if len(found) <= _MAX_ASSUMPTIONS else None

    def _near_volumes(self, constraints: SchedulingConstraints, zones: Sequence[str]) -> list[str]:
        near = (nodes_matching(v, (), self.cluster) for v in constraints.nodes.volumes)
        return sorted(set(zones).intersection(*(nodes.selected_zones for nodes in near)))

    def alone(
        self, workload: Workload, own: WorkloadInput, assumption: Assumption
    ) -> SchedulingProblem:
        """Resources are counted in pods, so that workloads of different sizes share a problem."""
        group, requests = _pod_group(own, SUBJECT, {}, (1,)), self.resources.requests(workload)
        keys = self._topology_keys([own.constraints])
        enough = 2 * group.pods + 1  # No more is ever asked: two revisions, and one pod more.
        key = own.constraints, assumption, self.resources.sizes.fit_key(requests, enough)
        if key not in self._sets_alone:
            node_sets = [
                replace(node_set, free=(min(pods_that_fit(node_set.free, requests), enough),))
                for node_set in self._node_sets([own.constraints], [requests], keys, assumption)
            ]
            self._sets_alone[key] = _merged(node_sets)
        return SchedulingProblem(keys, self._sets_alone[key], (group,), self.cluster.zone_key)

    def joint(
        self, inputs: Mapping[Workload, WorkloadInput], assumption: Assumption
    ) -> SchedulingProblem:
        """The first workload is the subject. Resources that cannot run short are left out."""
        indexes = {workload: index for index, workload in enumerate(inputs)}
        constraints = [own.constraints for own in inputs.values()]
        requests = [self.resources.requests(workload) for workload in inputs]
        more_keys = {key for own in inputs.values() for key, _ in own.related.anti_affinity}
        keys = self._topology_keys(constraints, more_keys)
        sets = list(self._node_sets(constraints, requests, keys, assumption))
        pods = [own.quota.max_pods for own in inputs.values()]
        pods[SUBJECT] *= 2  # Both revisions, in a rollout.
        total = [sum(map(mul, pods, column)) for column in zip(*requests, strict=True)]
        scarce = [i for i, amount in enumerate(total) if any(s.free[i] < amount for s in sets)]
        groups = tuple(
            _pod_group(own, index, indexes, tuple(requests[index][i] for i in scarce))
            for index, own in enumerate(inputs.values())
        )
        node_sets = [replace(s, free=tuple(min(s.free[i], total[i]) for i in scarce)) for s in sets]
        return SchedulingProblem(keys, _merged(node_sets), groups, self.cluster.zone_key)

    def _topology_keys(
        self, constraints: Sequence[SchedulingConstraints], more: Collection[str] = ()
    ) -> tuple[str, ...]:
        keys = {self.cluster.zone_key, *more}
        for own in constraints:
            keys.update(own.required_keys, (term.topology_key for term in own.anti_affinity))
            keys.add(own.shared_volume_key or self.cluster.zone_key)
        return tuple(sorted(keys - {HOSTNAME}))

    def _named_nodes(
        self, constraints: SchedulingConstraints, eligible: EligibleNodes
    ) -> Iterator[Assumption]:
        """Yield each choice of classes for the named nodes that the cluster does not describe."""
        classes = self._classes((constraints.nodes,), self._topology_keys([constraints]))
        usable = [c for c in classes if c.matches[0].is_selected and c.matches[0].is_tolerated]
        count = min(eligible.named_nodes or 0, sum(c.nodes or UNLIMITED for c in usable))
        for named in combinations_with_replacement(usable, count):
            exist = all(named.count(c) <= (c.nodes or UNLIMITED) for c in set(named))
            if exist and not (eligible.unknown_zone and len({c.zone for c in named}) > 1):
                yield Assumption(named_nodes=named)

    def _node_sets(
        self,
        constraints: Sequence[SchedulingConstraints],
        requests: Sequence[ResourceVector],
        keys: tuple[str, ...],
        assumption: Assumption,
    ) -> Iterator[NodeSet]:
        pinned_zone, volume_zone = assumption.pinned_zone, assumption.volume_zone
        pinned = [pinned_zone and c.nodes.eligible(self.cluster).unknown_zone for c in constraints]
        required = [own.required_keys for own in constraints]
        for node_class in self._classes(tuple(own.nodes for own in constraints), keys):
            zone, domains = node_class.zone, node_class.domains
            free = self.resources.on(node_class.node_groups[0]).free
            labels = {HOSTNAME, *(k for k, v in zip(keys, domains, strict=True) if v is not None)}
            matches = [
                match._replace(is_selected=False) if is_pinned and zone != pinned_zone else match
                for match, is_pinned in zip(node_class.matches, pinned, strict=True)
            ]
            if volume_zone and zone != volume_zone:
                matches[SUBJECT] = matches[SUBJECT]._replace(is_usable=False)
            for nodes, subject_match in _named_and_other(node_class, matches[SUBJECT], assumption):
                matches[SUBJECT] = subject_match
                allows = tuple(
                    all(match) and labels.issuperset(needed) and pods_that_fit(free, asked) > 0
                    for match, needed, asked in zip(matches, required, requests, strict=True)
                )
                eligible = tuple(map(partial(_eligible, labels), matches, constraints))
                if assumption.zones_with_nodes and zone not in assumption.zones_with_nodes:
                    allows = (False, *allows[1:])
                    eligible = ((False,) * len(eligible[SUBJECT]), *eligible[1:])
                yield NodeSet(zone, nodes, domains, free, allows, eligible, (node_class,))


def _named_and_other(
    node_class: EquivalenceClass, match: NodeMatch, assumption: Assumption
) -> list[tuple[int, NodeMatch]]:
    nodes = node_class.nodes or UNLIMITED
    if assumption.named_nodes is None:
        return [(nodes, match)]
    named = assumption.named_nodes.count(node_class)
    rest = nodes - named if node_class.nodes else UNLIMITED
    return [part for part in [(named, match), (rest, match._replace(is_selected=False))] if part[0]]


def _eligible(labels: set[str], match: NodeMatch, own: SchedulingConstraints) -> tuple[bool, ...]:
    has_keys = all(spread.topology_key in labels for spread in own.spreads)
    is_selected, is_tolerated, _ = match
    return tuple(
        is_eligible(spread, has_keys=has_keys, is_selected=is_selected, is_tolerated=is_tolerated)
        for spread in own.spreads
    )


def _merged(node_sets: list[NodeSet]) -> tuple[NodeSet, ...]:
    alike = defaultdict(list)
    for node_set in node_sets:
        free = node_set.free if any(node_set.allows) else (0,) * len(node_set.free)
        alike[replace(node_set, nodes=0, free=free, classes=())].append(node_set)
    return tuple(
        replace(
            common,
            nodes=min(sum(node_set.nodes for node_set in same), UNLIMITED),
            classes=tuple(node_class for node_set in same for node_class in node_set.classes),
        )
        for common, same in alike.items()
    )


def _pod_group(
    own: WorkloadInput, index: int, indexes: Mapping[Workload, int], requests: ResourceVector
) -> PodGroup:
    """`index` is this workload's group, and `indexes` gives those of the others in the problem."""
    constraints, related = own.constraints, own.related

    def groups(matches_self: bool, *matches: MatchedPods) -> tuple[int, ...]:
        others = {indexes[w] for matched in matches for w in matched.workloads if w in indexes}
        return tuple(sorted(others | {index} if matches_self else others))

    counted = zip(constraints.spreads, related.counted_by_spread, strict=True)
    avoided = [replace(t, groups=groups(SUBJECT in t.groups)) for t in constraints.anti_affinity]
    avoided += [PodAffinityTerm(k, groups(False, pods), False) for k, pods in related.anti_affinity]
    # Only a pod that matches every affinity term counts for any of them.
    terms, volume_key = constraints.affinity, constraints.shared_volume_key
    required = groups(all(SUBJECT in term.groups for term in terms), related.affinity)
    other_revision = all(term.other_revision for term in terms)
    mounting = groups(True, *related.sharing_a_pvc)
    may_be_absent = own.is_task and index != SUBJECT
    return PodGroup(
        pods=own.quota.max_pods,
        min_pods=0 if own.unsupported or may_be_absent else own.quota.min_pods,
        requests=requests,
        spreads=tuple(replace(s, groups=groups(SUBJECT in s.groups, pods)) for s, pods in counted),
        anti_affinity=tuple(dict.fromkeys(t for t in avoided if t.groups or t.other_revision)),
        affinity=tuple(PodAffinityTerm(t.topology_key, required, other_revision) for t in terms),
        volume_topology_key=constraints.volume_topology_key,
        shared_volume=PodAffinityTerm(volume_key, mounting, True) if volume_key else None,
        tolerates_cordon=not untolerated([CORDON], constraints.nodes.tolerations),
        may_be_absent=may_be_absent,
        volumes_per_zone=own.volumes.per_zone if own.volumes else (),
    )
