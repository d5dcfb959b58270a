"""A failure, and what it leaves of one workload. Every figure is the simulator's own."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from heapq import nlargest
from typing import TYPE_CHECKING, NamedTuple

from reslint.engine.result import WorkloadResult
from reslint.errors import InputError
from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.simulate.events.recovery import Recovery
from reslint.simulate.events.shortage import Shortage
from reslint.simulate.events.standstill import Standstill
from reslint.simulate.inputs.lost_nodes import LabelledNodes, LostNodes
from reslint.simulate.outcome import LOST_PERCENT, Outcome, PlacedNode
from reslint.simulate.scheduling.results import Range
from reslint.simulate.verdict import FailureKind, Survival, Verdict
from reslint.wording import count, listed

if TYPE_CHECKING:
    from reslint.simulate.application.answer import Answer

PlacedNodes = tuple[PlacedNode, ...]
_PERCENT = r"(?P<percent>[1-9][0-9]?|100)%"
_LABEL = r"(?P<label>[^=:]+)(?:=(?P<value>[^=:]*))?"
_BY_LABEL = rf"(?:{_LABEL})?:(?:{_PERCENT}|(?P<nodes>[1-9][0-9]{{0,8}}))"


class Failure(NamedTuple):
    """What `--lose` names: a zone, a node, a share of the nodes, or several at once."""

    kind: FailureKind
    #: None for the node, or the nodes, that each workload can least spare.
    name: str | None = None
    #: For a share of the nodes.
    percent: int | None = None
    #: For several: each zone, each named node and each choice of nodes.
    parts: tuple[Failure | LabelledNodes, ...] = ()

    @classmethod
    def parse(cls, *written: str) -> Failure:
        """One value for each `--lose`. To name a zone or a node twice is to name it once."""
        parts: list[Failure | LabelledNodes] = []
        for part in map(cls._parse_part, written):
            if not (isinstance(part, Failure) and part.name and part in parts):
                parts.append(part)
        if len(parts) == 1 and isinstance(parts[0], Failure):
            return parts[0]
        return cls("several", parts=tuple(map(_as_part, parts)))

    @classmethod
    def _parse_part(cls, written: str) -> Failure | LabelledNodes:
        if found := re.fullmatch(_BY_LABEL, written):
            label, value, percent, nodes = found.groups()
            if label == "zone" and value is None:
                raise InputError(f"name each zone to lose, as in --lose zone=NAME; not {written}")
            label = None if label == "node" and value is None else label
            return LabelledNodes(label, value, int(nodes or 0) or None, int(percent or 0) or None)
        kind, _, name = written.partition("=")
        if kind == "zone" and name:
            return cls("zone", name)
        if written == "node" or (kind == "node" and name):
            return cls("node", name or None)
        if re.fullmatch(_PERCENT, written):
            return cls("share", percent=int(written[:-1]))
        raise InputError(
            "--lose takes zone=NAME, node=NAME, node, a whole 1% to 100%, or LABEL[=VALUE] with"
            f" :COUNT or :PERCENT, as in pool=web:2 or pool=web:30%; not {written}"
        )

    @property
    def zone(self) -> str | None:
        return self.name if self.kind == "zone" else None

    def share_of(self, number: int) -> int:
        return math.ceil(number * (self.percent or 0) / 100)

    @property
    def every_part(self) -> Sequence[Failure | LabelledNodes]:
        return self.parts or [_as_part(self)]

    def nodes_of(self, cluster: Cluster) -> LostNodes:
        named = [part for part in self.every_part if isinstance(part, Failure)]
        return LostNodes(
            cluster,
            zones=[part.name for part in named if part.name and part.kind == "zone"],
            names=[part.name for part in named if part.name and part.kind == "node"],
            selections=[part for part in self.every_part if isinstance(part, LabelledNodes)],
        )

    def __str__(self) -> str:
        if self.parts:
            return listed(map(_in_words, self.parts), most=len(self.parts))
        if self.kind == "share":
            return f"the worst {self.percent}% of nodes"
        return self.name or "the worst node"


WORST_NODE = Failure("node")
WORST_SHARE = Failure("share", percent=LOST_PERCENT)


def _as_part(part: Failure | LabelledNodes) -> Failure | LabelledNodes:
    """The worst node, or the worst share, is a choice among all nodes."""
    if isinstance(part, LabelledNodes) or part.name:
        return part
    return LabelledNodes(nodes=None if part.percent else 1, percent=part.percent)


def _in_words(part: Failure | LabelledNodes) -> str:
    if isinstance(part, Failure):
        return str(part)
    nodes = count(part.nodes, "node") if part.nodes else f"{part.percent}% of nodes"
    return f"{nodes} with {part.selector}" if part.label else f"any {nodes}"


class Loss(NamedTuple):
    """What one failure leaves of one workload."""

    failure: Failure
    left: Range
    #: That of its own pods.
    own_verdict: Verdict
    #: None where no pod is lost, or where the simulator does not say.
    recovery: Recovery | None
    #: Of the placements that the simulator gave, the one that suffers most.
    placement: PlacedNodes
    #: The nodes of that placement that fail.
    lost: frozenset[PlacedNode]
    #: Why no controller may act on the loss at all; None if they do.
    standstill: Standstill | None = None
    #: None where no pod is lost, or where the simulator does not say.
    shortage: Shortage | None = None
    #: For several failures: False where `left` may be wider than need be.
    is_exact: bool = True
    #: None unless what it needs makes its verdict graver.
    answer: Answer | None = None

    @property
    def verdict(self) -> Verdict:
        return self.answer.verdict if self.answer else self.own_verdict

    @property
    def is_drawn_at_worst(self) -> bool:
        """Whether `placement` leaves no more than is guaranteed."""
        return _left_in(self.placement, self.lost) == self.left.min


def worst_failure(result: WorkloadResult) -> Failure:
    """The failure that a workload's verdict is about."""
    zone = result.answer.zone if result.answer else result.survival.worst_zone
    return WORST_NODE if zone is None else Failure("zone", zone)


def usual_failures(outcome: Outcome) -> list[Failure]:
    return [*(Failure("zone", zone) for zone in outcome.zone_loss), WORST_NODE, WORST_SHARE]


def loss_of(result: WorkloadResult, failure: Failure, nodes: Mapping[str, NodeGroup]) -> Loss:
    """`nodes` has the known nodes of the workload's cluster, by name."""
    outcome = result.outcome
    left = left_after(outcome, failure, nodes)
    placement, lost = _worst_placement(outcome, failure, nodes)
    is_spared = left == outcome.ready and not lost
    recovery, standstill = (None, None) if is_spared else _recovery(outcome, failure, nodes)
    verdict = verdict_after(result.survival, failure, nodes)
    return Loss(failure, left, verdict, recovery, placement, lost, standstill)


def verdict_after(survival: Survival, failure: Failure, nodes: Mapping[str, NodeGroup]) -> Verdict:
    """The verdict on a zone, a node or a share of the nodes."""

    def left_of(member: Survival) -> Range:
        outcome, left = member.outcome, left_after(member.outcome, failure, nodes)
        fewest = 0 if member.crowding_after(None) else left.min
        # The share that hurts one member most is not the one that hurts another.
        return Range(fewest, left.max if failure.name else outcome.ready.max)

    left = left_after(survival.outcome, failure, nodes)
    # The worst node's drift says nothing of a node that no pod can move to. A share has none.
    kind = "share" if _is_out_of_reach(survival, failure, nodes) else failure.kind
    return survival.after(kind, failure.zone, left, None if failure == WORST_NODE else left_of)


def _is_out_of_reach(survival: Survival, failure: Failure, nodes: Mapping[str, NodeGroup]) -> bool:
    """Whether the failure is of a node that takes none of the pods, and sets off no preemption."""
    outcome = survival.outcome
    if failure.kind != "node" or failure.name is None or None in outcome.key.preemption_risks:
        return False
    allowed = eligible_nodes(survival.workload.pod, outcome.states.cluster).allowed
    return nodes.get(failure.name) not in allowed


def votes_among(result: WorkloadResult, left: Range) -> Range:
    """Where only some pods vote, the lost ones may all be voters."""
    quorum = result.workload.quorum
    voters = quorum.voters if quorum else 0
    others = max(result.outcome.replicas - voters, 0)
    return Range(max(left.min - others, 0), min(left.max, voters))


def left_after(outcome: Outcome, failure: Failure, nodes: Mapping[str, NodeGroup]) -> Range:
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


def _recovery(
    outcome: Outcome, failure: Failure, nodes: Mapping[str, NodeGroup]
) -> tuple[Recovery | None, Standstill | None]:
    if failure.kind not in ("zone", "node"):
        return None, None
    if failure.kind == "zone" and failure.name not in outcome.zone_loss:
        return "unknown", None
    node = nodes.get(failure.name or "") if failure.kind == "node" else None
    standstill = outcome.standstill(failure.zone, node)
    return outcome.recovery(failure.zone, standstill, node), standstill


def _worst_placement(
    outcome: Outcome, failure: Failure, nodes: Mapping[str, NodeGroup]
) -> tuple[PlacedNodes, frozenset[PlacedNode]]:
    if failure.kind == "share":
        placement, total = outcome.worst_for_node, outcome.states.cluster.nodes
        # In a large enough cluster, the lost nodes have all the pods.
        lost = len(placement) if total is None else failure.share_of(total)
        return placement, frozenset(nlargest(lost, placement, key=lambda node: node.pods))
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
