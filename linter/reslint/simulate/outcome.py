"""What the simulator says about one workload, as plain values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Drain = Literal["completes", "blocked", "depends", "unknown"]
Rollout = Literal["completes", "stuck", "depends", "unknown"]
#: What becomes of the pods that a failure takes.
Aftermath = Literal["replaced", "pending", "held-by-volume", "never-replaced", "unknown"]


class Range(NamedTuple):
    """Covers every placement that the hard constraints allow."""

    min: int
    max: int

    def __str__(self) -> str:
        return str(self.min) if self.min == self.max else f"{self.min}–{self.max}"


class PlacedNode(NamedTuple):
    #: Real, or made up (`par1-2`) where the cluster names no nodes.
    name: str
    zone: str | None
    pods: int


class NodesNeeded(NamedTuple):
    to_run: int
    #: None where no number of nodes lets a rollout finish.
    to_roll_out: int | None


class QuorumOutcome(NamedTuple):
    voters: int
    majority: int
    survives_zone_loss: bool
    survives_node_loss: bool


@dataclass(frozen=True)
class Outcome:
    """It names no workload, so that workloads of the same shape can share one."""

    replicas: int
    #: The pods that start at all.
    ready: Range
    #: By zone, the pods still ready at the moment of its loss. Empty where there are no zones.
    zone_loss: Mapping[str, Range]
    #: The same for the node that has most of the pods.
    node_loss: Range
    #: The same for the 30% of nodes that have most of them.
    share_loss: Range
    #: The fewest that survive a zone loss once rollouts and scale-downs have moved pods about.
    after_drift: int
    drain: Drain
    rollout: Rollout
    #: Why, in a few words, where the verdict is not "completes".
    drain_reason: str = ""
    rollout_reason: str = ""
    #: Why some pods do not start, if some do not.
    pending_reason: str = ""
    after_zone_loss: Mapping[str, Aftermath] = field(default_factory=dict)
    after_node_loss: Aftermath = "unknown"
    #: By zone, a placement that leaves the fewest pods when it fails. Occupied nodes only.
    worst_for_zone: Mapping[str, tuple[PlacedNode, ...]] = field(default_factory=dict)
    worst_for_node: tuple[PlacedNode, ...] = ()
    #: By zone; the key is "" where there are no zones.
    nodes_needed: Mapping[str, NodesNeeded] = field(default_factory=dict)
    quorum: QuorumOutcome | None = None
    #: False where a range is wider than it need be.
    exact: bool = True
    assumptions: tuple[str, ...] = ()

    @property
    def worst_zone(self) -> str | None:
        """The zone whose loss leaves fewest pods; None where there is no second zone."""
        if len(self.zone_loss) < 2:
            return None
        return min(self.zone_loss, key=self.zone_loss.__getitem__)

    @property
    def survivors(self) -> int:
        """The pods guaranteed after the failure that matters: a zone's, else a node's."""
        zone = self.worst_zone
        return self.node_loss.min if zone is None else self.zone_loss[zone].min
