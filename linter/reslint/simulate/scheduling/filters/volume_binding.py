"""VolumeBinding, for static volumes that a whole zone can mount: a node passes if

    pods in its zone < PersistentVolumes for them in that zone

Local volumes are a resource of their node, which NodeResourcesFit counts.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping

from reslint.simulate.scheduling.filters import DomainOf, Filter, NodeT


def volume_binding(
    zone_of: DomainOf[NodeT], volumes: Mapping[Hashable, int], placed: Iterable[tuple[NodeT, int]]
) -> Filter[NodeT]:
    """`placed` has each node that holds some of the pods, with their number."""
    taken: Counter[Hashable] = Counter()
    for node, pods in placed:
        taken[zone_of(node)] += pods
    return lambda node: taken[zone_of(node)] < volumes.get(zone_of(node), 0)
