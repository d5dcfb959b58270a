"""A placement, zone by zone, folded so that 500 pods take no more room than a dozen."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from reslint.project.simulation.failure import Failure, Loss
from reslint.simulate.outcome import PlacedNode

#: A node with more pods shows their number.
MOST_MARKS = 4
#: In a zone with more nodes, the like ones are drawn once.
_MOST_NODES = 6


class NodeRun(NamedTuple):
    """Nodes that are drawn as one."""

    nodes: int
    #: On each of them.
    pods: int
    is_lost: bool


class DrawnZone(NamedTuple):
    """A zone with those of its nodes that hold a pod."""

    #: Empty for nodes that are in no zone.
    name: str
    runs: tuple[NodeRun, ...]
    is_lost: bool


def zones_of(loss: Loss, all_zones: Iterable[str]) -> tuple[DrawnZone, ...]:
    """An empty zone is drawn too: it is often the point."""
    by_zone: dict[str, list[PlacedNode]] = {zone: [] for zone in all_zones}
    for node in loss.placement:
        by_zone.setdefault(node.zone or "", []).append(node)
    return tuple(
        DrawnZone(zone, (*_runs(nodes, loss),), Failure("zone", zone) in loss.failure.every_part)
        for zone, nodes in by_zone.items()
    )


def _runs(nodes: list[PlacedNode], loss: Loss) -> list[NodeRun]:
    if len(nodes) <= _MOST_NODES:
        return [NodeRun(1, node.pods, node in loss.lost) for node in nodes]
    alike = Counter((node.pods, node in loss.lost) for node in nodes)
    return [NodeRun(number, *key) for key, number in sorted(alike.items(), reverse=True)]
