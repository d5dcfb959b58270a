"""The nodes that several failures take together, and the worst choice among them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from reslint.model.cluster.control_plane import nodes_in
from reslint.model.cluster.nodes import UNLIMITED, Cluster, NodeGroup
from reslint.model.kube.constraints import HOSTNAME

#: The selections that match a node, by index. `SURELY_LOST` for a node that always fails.
Exposure = frozenset[int]
_SURE = -1
SURELY_LOST: Exposure = frozenset([_SURE])
Place = TypeVar("Place", bound=Hashable)


class LabelledNodes(NamedTuple):
    """A number or a share of the nodes that have a label, as in `--lose LABEL=VALUE:2`."""

    #: None for every node.
    label: str | None = None
    #: None for any value.
    value: str | None = None
    nodes: int | None = None
    percent: int | None = None

    @property
    def selector(self) -> str:
        return "=".join(part for part in (self.label, self.value) if part is not None)

    def matches(self, group: NodeGroup, cluster: Cluster) -> bool:
        if self.label is None or (self.label == HOSTNAME and self.value is None):
            return True
        found = self.value_of(group, cluster)
        return found is not None and self.value in (None, found)

    def value_of(self, group: NodeGroup, cluster: Cluster) -> str | None:
        is_short_for_zone = self.label == "zone" and self.label not in cluster.label_keys
        return group.zone if is_short_for_zone else group.labels.get(self.label or "")

    def matching(self, cluster: Cluster) -> int:
        """Return how many nodes it can choose from; UNLIMITED or more where that is not known."""
        return nodes_in([group for group in cluster.groups if self.matches(group, cluster)])

    def out_of(self, matching: int) -> int:
        """Return how many of so many nodes fail. A share is rounded up."""
        share = (matching * (self.percent or 0) + 99) // 100
        return min(self.nodes or share, matching)


class LostNodes:
    """Whole zones, named nodes and selections of one cluster, which all fail together.

    Each selection takes nodes that nothing else takes, for as long as it has any.
    """

    def __init__(
        self,
        cluster: Cluster,
        zones: Sequence[str],
        names: Sequence[str],
        selections: Sequence[LabelledNodes],
    ) -> None:
        self.cluster = cluster
        most: Counter[frozenset[NodeGroup]] = Counter()
        fewest: Counter[frozenset[NodeGroup]] = Counter()
        for selection in selections:
            groups = frozenset(g for g in cluster.groups if selection.matches(g, cluster))
            most[groups] += selection.out_of(nodes_in(groups))
            fewest[groups] += selection.out_of(sum(1 if g.size is None else g.size for g in groups))
        named = {group: len(set(names).intersection(group.node_names)) for group in cluster.groups}
        whole = {group for group in cluster.groups if group.zone in zones}
        for groups, nodes in most.items():
            if nodes >= sum(group.size_or_unlimited - named[group] for group in groups):
                whole |= groups
        #: The nodes that each selection takes. The two differ for a share of an unknown number.
        self.most, self.fewest = list(most.values()), list(fewest.values())
        self._exposures: dict[NodeGroup, Counter[Exposure]] = {}
        for group in cluster.groups:
            size = group.size_or_unlimited
            sure = size if group in whole else named[group]
            exposure = frozenset(index for index, groups in enumerate(most) if group in groups)
            self._exposures[group] = +Counter({SURELY_LOST: sure, exposure: size - sure})
        #: The zones of which no node is left.
        self.zones = [
            zone
            for zone in cluster.zones
            if self.exposures(g for g in cluster.groups if g.zone == zone).keys() <= {SURELY_LOST}
        ]

    def exposures(self, groups: Iterable[NodeGroup]) -> Counter[Exposure]:
        """Count the nodes of these groups by what can take them."""
        total: Counter[Exposure] = Counter()
        for group in groups:
            total.update(self._exposures[group])
        return total

    def most_among(self, groups: Iterable[NodeGroup]) -> int:
        """Return the most nodes of these groups that can fail."""
        flow, lost = _Flow({None: self.exposures(groups)}, self.most), 0
        while more := flow.push(None, UNLIMITED**2):
            lost += more
        return lost


def worst_choice(
    pods: Mapping[Place, Sequence[int]],
    nodes: Mapping[Place, Mapping[Exposure, int]],
    quotas: Sequence[int],
) -> dict[Place, int]:
    """Return how many nodes of each place fail, the fullest first, so that most pods are lost.

    `pods` has the counts on a place's occupied nodes, which may be any of its `nodes`. The sets of
    nodes that can fail together are a transversal matroid, so the greedy choice is the worst.
    """
    flow, lost = _Flow(nodes, quotas), dict.fromkeys(pods, 0)
    alike = Counter((count, place) for place, counts in pods.items() for count in counts)
    for (_, place), wanted in sorted(alike.items(), key=lambda entry: -entry[0][0]):
        while wanted and (more := flow.push(place, wanted)):
            lost[place] += more
            wanted -= more
    return lost


class _Flow:
    """Assigns failed nodes to selections, as a maximum flow from places through their nodes."""

    _SINK = object()

    def __init__(
        self, nodes: Mapping[Place, Mapping[Exposure, int]], quotas: Sequence[int]
    ) -> None:
        self._spare: dict[Hashable, Counter[Hashable]] = defaultdict(Counter)
        for index, quota in (*enumerate(quotas), (_SURE, UNLIMITED**2)):
            self._spare["selection", index][self._SINK] = quota
        for place, exposures in nodes.items():
            for exposure, count in exposures.items():
                self._spare["place", place][place, exposure] = count
                for index in exposure:
                    self._spare[place, exposure]["selection", index] = count

    def push(self, place: Hashable, most: int) -> int:
        """Fail up to `most` more nodes of a place, along one shortest path; return how many."""
        start: Hashable = ("place", place)
        before, reached = {start: start}, [start]
        for vertex in reached:
            for following, spare in self._spare[vertex].items():
                if spare and following not in before:
                    before[following] = vertex
                    reached.append(following)
            if self._SINK in before:
                break
        else:
            return 0
        path: list[tuple[Hashable, Hashable]] = [(before[self._SINK], self._SINK)]
        while (vertex := path[-1][0]) != start:
            path.append((before[vertex], vertex))
        pushed = min(most, *(self._spare[tail][head] for tail, head in path))
        for tail, head in path:
            self._spare[tail][head] -= pushed
            self._spare[head][tail] += pushed
        return pushed
