"""What the simulator says about one workload, as plain values."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

from reslint.simulate.events.nodes_needed import NodesNeeded
from reslint.simulate.events.recovery import Recovery
from reslint.simulate.events.rollout import Obstacle
from reslint.simulate.quorum.voters import QuorumOutcome
from reslint.simulate.scheduling.results import DrainStatus, Range, RolloutStatus

LOST_PERCENT = 30


class PlacedNode(NamedTuple):
    #: Real, or made up (`par1-2`) where the cluster names no nodes.
    name: str
    zone: str | None
    pods: int


class Outcome(ABC):
    """It names no workload, so that workloads of the same shape can share one.

    Each property is worked out when it is first read.
    """

    replicas: int
    #: The pods that start at all.
    ready: Range
    #: By zone, the pods still ready at the moment of its loss. Empty where there are no zones.
    zone_loss: Mapping[str, Range]
    #: The same for the node that has most of the pods.
    node_loss: Range
    #: False where one of those ranges is wider than it need be.
    exact: bool
    #: False where something is not modelled, so that the ranges start at 0 for want of knowledge.
    is_understood: bool
    quorum: QuorumOutcome | None
    #: How long its own toleration keeps a pod on a dead node; None for the usual five minutes.
    tolerated_seconds: int | None

    @property
    @abstractmethod
    def share_loss(self) -> Range:
        """The pods left by the loss of the 30% of nodes that have most of them."""

    @abstractmethod
    def left_after_drift(self, zone: str | None) -> int:
        """The fewest left without this zone, else a node, after rollouts and scale-downs."""

    @abstractmethod
    def preempts_after(self, zone: str | None) -> bool:
        """Whether other pods may evict more of these after the loss of this zone, else a node."""

    @property
    @abstractmethod
    def most_in_no_zone(self) -> int:
        """The most pods on nodes that are in no zone."""

    @property
    @abstractmethod
    def drain(self) -> DrainStatus:
        """Whether the pods can be evicted from each node that has some."""

    @property
    @abstractmethod
    def drain_reason(self) -> str:
        """Why, in a few words, where the verdict is not "completes"."""

    @property
    @abstractmethod
    def rollout(self) -> RolloutStatus:
        """Whether an update finishes."""

    @property
    @abstractmethod
    def rollout_reason(self) -> str:
        """Why, in a few words, where the verdict is not "completes"."""

    @property
    @abstractmethod
    def rollout_obstacle(self) -> Obstacle | None:
        """The same for a program."""

    @property
    @abstractmethod
    def is_rollout_in_doubt(self) -> bool:
        """Whether the search gave up, and it may hang even where the nodes are evenly filled."""

    @property
    @abstractmethod
    def pending_reason(self) -> str:
        """Why some pods do not start, if some do not."""

    @property
    @abstractmethod
    def after_zone_loss(self) -> Mapping[str, Recovery]:
        """By zone, the worst that can become of the pods that its loss takes."""

    @property
    @abstractmethod
    def after_node_loss(self) -> Recovery:
        """The same for the worst node."""

    @property
    @abstractmethod
    def worst_for_zone(self) -> Mapping[str, tuple[PlacedNode, ...]]:
        """By zone, a placement that leaves the fewest pods when it fails. Occupied nodes only."""

    @property
    @abstractmethod
    def worst_for_node(self) -> tuple[PlacedNode, ...]:
        """The same for the loss of a node."""

    @property
    @abstractmethod
    def nodes_needed(self) -> Mapping[str, NodesNeeded]:
        """By zone; the key is "" where there are no zones."""

    @property
    @abstractmethod
    def assumptions(self) -> tuple[str, ...]:
        """What the figures rest on, beyond the manifests and the nodes."""

    @property
    def worst_zone(self) -> str | None:
        """The zone whose loss leaves fewest pods; None where there is no second zone."""
        if len(self.zone_loss) < 2:
            return None
        return min(self.zone_loss, key=self.zone_loss.__getitem__)

    @property
    def after_drift(self) -> int:
        """`survivors`, once rollouts and scale-downs have moved pods."""
        return min(map(self.left_after_drift, self.zone_loss if self.worst_zone else [None]))

    @property
    def survivors(self) -> int:
        """The pods guaranteed after the failure that matters: a zone's, else a node's."""
        zone = self.worst_zone
        return self.node_loss.min if zone is None else self.zone_loss[zone].min
