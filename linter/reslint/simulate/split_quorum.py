"""How many voters can run on one node or in one zone, where several workloads hold them."""

from collections import Counter
from collections.abc import Iterator, Sequence

from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.workloads.workload import Workload
from reslint.simulate.quorum.voters import voter_groups
from reslint.simulate.simulator import Simulator


def most_on_a_node(parts: Sequence[Workload], simulator: Simulator) -> int:
    """Return 0 where the parts may keep away from each other, so that they do not add up."""
    cluster = simulator.cluster
    if _is_selection_unknown(parts, cluster) or any(_keys_between(parts)):
        return 0
    held: Counter[NodeGroup] = Counter()
    for part in parts:
        outcome = simulator.outcome(part)
        for group in voter_groups(part, cluster):
            held[group] += outcome.ready.min - outcome.node_loss.min
    return max(held.values(), default=0)


def most_in_zones(parts: Sequence[Workload], simulator: Simulator) -> Counter[str]:
    """Return nothing where the parts may keep out of each other's zones."""
    cluster = simulator.cluster
    held: Counter[str] = Counter()
    if _is_selection_unknown(parts, cluster) or any(map(cluster.is_zone_key, _keys_between(parts))):
        return held
    for outcome in map(simulator.outcome, parts):
        for zone, left in outcome.zone_loss.items():
            held[zone] += outcome.ready.min - left.min
    return held


def _is_selection_unknown(parts: Sequence[Workload], cluster: Cluster) -> bool:
    found = (eligible_nodes(part.pod, cluster) for part in parts)
    return any(e.assumed or e.unknown_zone or e.named_nodes is not None for e in found)


def _keys_between(parts: Sequence[Workload]) -> Iterator[str]:
    """Yield the topology keys of the hard constraints by which one part counts another's pods."""
    for part in parts:
        others = [other.pod.labels for other in parts if other is not part]
        terms = [(t.topology_key, t.matched) for t in part.pod.anti_affinity if t.required]
        spreads = [(s.topology_key, s.counted) for s in part.pod.spreads if s.hard]
        for key, selector in (*terms, *spreads):
            if selector and any(map(selector.matches, others)):
                yield key
