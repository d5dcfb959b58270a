"""A failure, and what it leaves of one workload. Every figure is the simulator's own."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from heapq import nlargest
from typing import NamedTuple

from reslint.engine.result import WorkloadResult
from reslint.errors import InputError
from reslint.model.cluster.nodes import NodeGroup
from reslint.simulate.events.recovery import Recovery
from reslint.simulate.outcome import LOST_PERCENT, Outcome, PlacedNode
from reslint.simulate.scheduling.results import Range
from reslint.simulate.verdict import FailureKind, Verdict

PlacedNodes = tuple[PlacedNode, ...]


class Failure(NamedTuple):
    """The loss of a zone, a node or a share of the nodes, as `--lose` names it."""

    kind: FailureKind
    #: None for the node, or the nodes, that each workload can least spare.
    name: str | None = None
    #: For a share of the nodes.
    percent: int | None = None

    @classmethod
    def parse(cls, written: str) -> Failure:
        kind, _, name = written.partition("=")
        if kind == "zone" and name:
            return cls("zone", name)
        if written == "node" or (kind == "node" and name):
            return cls("node", name or None)
        if re.fullmatch(r"([1-9][0-9]?|100)%", written):
            return cls("share", percent=int(written[:-1]))
        raise InputError(
            f"--lose takes zone=NAME, node=NAME, node, or a whole 1% to 100%; not {written}"
        )

    @property
    def zone(self) -> str | None:
        return self.name if self.kind == "zone" else None

    def share_of(self, number: int) -> int:
        return math.ceil(number * (self.percent or 0) / 100)

    def __str__(self) -> str:
        if self.kind == "share":
            return f"the worst {self.percent}% of nodes"
        return self.name or "the worst node"


WORST_NODE = Failure("node")
WORST_SHARE = Failure("share", percent=LOST_PERCENT)


class Loss(NamedTuple):
    """What one failure leaves of one workload."""

    failure: Failure
    left: Range
    verdict: Verdict
    #: None where no pod is lost, or where the simulator does not say.
    recovery: Recovery | None
    #: Of the placements that the simulator gave, the one that suffers most.
    placement: PlacedNodes
    #: The nodes of that placement that fail.
    lost: frozenset[PlacedNode]

    @property
    def is_drawn_at_worst(self) -> bool:
        """Whether `placement` leaves no more than is guaranteed."""
        return _left_in(self.placement, self.lost) == self.left.min


def worst_failure(result: WorkloadResult) -> Failure:
    """The failure that a workload's verdict is about."""
    zone = result.survival.worst_zone
    return WORST_NODE if zone is None else Failure("zone", zone)


def usual_failures(outcome: Outcome) -> list[Failure]:
    return [*(Failure("zone", zone) for zone in outcome.zone_loss), WORST_NODE, WORST_SHARE]


def loss_of(result: WorkloadResult, failure: Failure, nodes: Mapping[str, NodeGroup]) -> Loss:
    """`nodes` has the known nodes of the workload's cluster, by name."""
    outcome = result.outcome
    left = _left_after(outcome, failure, nodes)
    placement, lost = _worst_placement(outcome, failure, nodes)
    is_spared = left == outcome.ready and not lost
    recovery = None if is_spared else _recovery(outcome, failure)
    verdict = result.survival.after(failure.kind, failure.zone, left)
    return Loss(failure, left, verdict, recovery, placement, lost)


def votes_among(result: WorkloadResult, left: Range) -> Range:
    """Where only some pods vote, the lost ones may all be voters."""
    quorum = result.workload.quorum
    voters = quorum.voters if quorum else 0
    others = max(result.outcome.replicas - voters, 0)
    return Range(max(left.min - others, 0), min(left.max, voters))


def _left_after(outcome: Outcome, failure: Failure, nodes: Mapping[str, NodeGroup]) -> Range:
    """A zone or a node that is not known belongs to another target's cluster, and takes no pod."""
    if failure == WORST_NODE:
        return outcome.node_loss
    if failure == WORST_SHARE:
        return outcome.share_loss
    if failure.name is None:
        return outcome.without_share(failure.share_of)
    if failure.kind == "zone":
        return outcome.zone_loss.get(failure.name, outcome.ready)
    return outcome.without_node(nodes[failure.name]) if failure.name in nodes else outcome.ready


def _recovery(outcome: Outcome, failure: Failure) -> Recovery | None:
    if failure.kind == "zone":
        return outcome.after_zone_loss.get(failure.name or "", "unknown")
    return outcome.after_node_loss if failure.kind == "node" else None


def _worst_placement(
    outcome: Outcome, failure: Failure, nodes: Mapping[str, NodeGroup]
) -> tuple[PlacedNodes, frozenset[PlacedNode]]:
    if failure.kind == "share":
        return outcome.worst_for_node, frozenset()
    if failure.kind == "zone":
        placement = outcome.worst_for_zone.get(failure.name or "", outcome.worst_for_node)
        return placement, frozenset(node for node in placement if node.zone == failure.name)
    # In a drawing, any node that could swap its pods with the named one may stand for it.
    named = nodes.get(failure.name or "")
    like = outcome.groups_like(named) if named else frozenset()
    candidates = []
    for placement in (outcome.worst_for_node, *outcome.worst_for_zone.values()):
        alike = (node for node in placement if failure.name is None or nodes.get(node.name) in like)
        candidates.append((placement, frozenset(nlargest(1, alike, key=lambda node: node.pods))))
    return min(candidates, key=lambda candidate: _left_in(*candidate))


def _left_in(placement: PlacedNodes, lost: frozenset[PlacedNode]) -> int:
    return sum(node.pods for node in placement if node not in lost)
