"""How many pods one zone or node can hold of a quorum that several workloads share."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import product

from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.cluster.nodes import Cluster
from reslint.model.kube.constraints import HOSTNAME
from reslint.model.workloads.pod_index import PodIndex
from reslint.model.workloads.workload import Workload
from reslint.selector import Selector
from reslint.simulate.inputs.constraints import fewest_zones

_IsKey = Callable[[str], bool]


class SplitQuorum:
    """The parts are simulated one by one, so their worst cases may not be able to meet."""

    def __init__(self, parts: Sequence[Workload], cluster: Cluster, pods: PodIndex) -> None:
        self._parts, self._cluster, self._pods = parts, cluster, pods
        self._eligible = {part: eligible_nodes(part.pod, cluster) for part in parts}

    def most_in_a_zone(self, held: Mapping[Workload, int]) -> int:
        """`held` has the most pods that each part can have there by itself."""
        return self._most(held, self._cluster.is_zone_key)

    def most_on_a_node(self, held: Mapping[Workload, int]) -> int:
        selected = {part: set(eligible.selected) for part, eligible in self._eligible.items()}
        sharers = {
            tuple(part for part in self._parts if group in selected[part])
            for group in self._cluster.groups
        }
        # Pods that differ in any label of their nodes are on different nodes.
        each = (self._most({part: held[part] for part in parts}, bool) for parts in sharers)
        return max(each, default=0)

    def _most(self, held: Mapping[Workload, int], is_key: _IsKey) -> int:
        """Of parts that all keep away from each other, only one can be there."""
        rivals: list[list[Workload]] = []
        for part in sorted(held, key=held.__getitem__, reverse=True):
            fitting = (each for each in rivals if all(self._apart(part, o, is_key) for o in each))
            if joined := next(fitting, None):
                joined.append(part)
            else:
                rivals.append([part])
        return min(sum(held[group[0]] for group in rivals), self._most_by_spread())

    def _apart(self, part: Workload, other: Workload, is_key: _IsKey) -> bool:
        shuns = any(
            term.required
            and self._is_on_every_node(term.topology_key)
            and is_key(term.topology_key)
            and to in self._pods.matched_by(term, by)
            for by, to in ((part, other), (other, part))
            for term in by.pod.anti_affinity
        )
        terms = product(part.pod.node_selection.terms, other.pod.node_selection.terms)
        return shuns or all(_exclude_each_other(*pair, is_key) for pair in terms)

    def _is_on_every_node(self, key: str) -> bool:
        """Anti-affinity does not keep pods apart on nodes that lack its label."""
        if self._cluster.is_zone_key(key):
            return self._cluster.has_zones and not self._cluster.groups_in_no_zone
        return key == HOSTNAME

    def _most_by_spread(self) -> int:
        """Under maxSkew 1 a pod goes to an emptiest zone, which then has an even share at most."""
        pods = sum(part.floor for part in self._parts)
        # The scheduler does not count a zone that has no node yet.
        zones = {
            frozenset(group.zone for group in eligible.allowed if group.zone and group.size != 0)
            for eligible in self._eligible.values()
        }
        is_plain = not any(e.assumed or e.unknown_zone for e in self._eligible.values())
        if len(zones) > 1 or not is_plain or not all(map(self._counts_the_parts, self._parts)):
            return pods
        on_demand = filter(None, (fewest_zones(part.pod, self._cluster) for part in self._parts))
        return math.ceil(pods / min([max(len(zones.pop()), 1), *on_demand]))

    def _counts_the_parts(self, part: Workload) -> bool:
        """Pods that surge, scale or belong to others would be counted too, and then go."""
        if part.controller != "StatefulSet" or part.ceiling != part.floor:
            return False
        return any(
            spread.hard
            and spread.max_skew == 1
            and not spread.per_revision
            and self._cluster.is_zone_key(spread.topology_key)
            and spread.counts_self
            and {part, *self._pods.counted_by(spread, part)} == set(self._parts)
            for spread in part.pod.spreads
        )


def _exclude_each_other(term: Selector, other: Selector, is_key: _IsKey) -> bool:
    return any(
        mine.key == theirs.key
        and mine.operator == theirs.operator == "In"
        and is_key(mine.key)
        and set(mine.values).isdisjoint(theirs.values)
        for mine, theirs in product(term.requirements, other.requirements)
    )
