"""The verdict: whether enough of a workload is left in the state that the cluster settles in.

Every command and every format takes it from `Survival.after`.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from reslint.model.workloads.workload import Workload
from reslint.simulate.outcome import Outcome
from reslint.simulate.scheduling.results import Range

Verdict = Literal["down", "at-risk", "unknown", "survives"]
#: The gravest first.
VERDICTS: tuple[Verdict, ...] = ("down", "at-risk", "unknown", "survives")
FailureKind = Literal["zone", "node", "share", "several"]


@dataclass(frozen=True, eq=False)
class Survival:
    """All that is known of whether one workload survives."""

    workload: Workload
    outcome: Outcome
    #: No pod starts as it stands; `outcome` holds once that is mended.
    is_stopped: bool = False
    #: Something that bears on it was not judged.
    is_in_doubt: bool = False
    #: The ranges were widened for something not modelled, so their lower ends prove no outage.
    are_ranges_open: bool = False

    def after(
        self, kind: FailureKind, zone: str | None = None, left: Range | None = None
    ) -> Verdict:
        """The verdict on one failure. A percentage of nodes, or a named node, comes with `left`."""
        outcome, needed = self.outcome, self.needed
        left = left or outcome.left_after(zone)
        if self.is_stopped:
            return "down"
        if (quorum := self.workload.quorum) and quorum.parts:
            return "unknown" if self._could_survive(kind) else "at-risk"
        if left.max < max(self.workload.pods_needed or 1, quorum.majority if quorum else 0):
            return "down"
        if left.min < needed:
            return "unknown" if self.are_ranges_open and self._could_survive(kind) else "at-risk"
        # Drift and preemption are worked out for a zone and for a node, not for a share of nodes.
        is_tracked = zone in outcome.zone_loss if kind == "zone" else kind == "node"
        if is_tracked and (outcome.preempts_after(zone) or outcome.left_after_drift(zone) < needed):
            return "at-risk"
        return "unknown" if self.is_in_doubt else "survives"

    @property
    def verdict(self) -> Verdict:
        """The verdict on the worst zone; without zones, on the worst node."""
        return self._worst[0]

    @property
    def worst_zone(self) -> str | None:
        """The zone that `verdict` is about; None if it is about a node."""
        return self._worst[1]

    @property
    def survivors(self) -> int:
        """The pods guaranteed at the moment of the failure that `verdict` is about."""
        return self.outcome.left_after(self.worst_zone).min

    @cached_property
    def needed(self) -> int:
        """The pods that must be left. Where only some vote, the lost ones may all be voters."""
        workload, quorum = self.workload, self.workload.quorum
        for_votes = quorum.majority + max(workload.floor - quorum.voters, 0) if quorum else 1
        return max(workload.pods_needed or 1, for_votes)

    @property
    def only_drifts(self) -> bool:
        """Whether enough pods are left of a fresh deployment, and too few after drift."""
        drifted = self.outcome.left_after_drift(self.worst_zone)
        return self.verdict == "at-risk" and drifted < self.needed <= self.survivors

    @cached_property
    def _worst(self) -> tuple[Verdict, str | None]:
        losses = self.outcome.zone_loss
        if len(losses) < 2:
            return self.after("node"), None
        verdicts = {zone: self.after("zone", zone) for zone in losses}
        zone = min(losses, key=lambda zone: (VERDICTS.index(verdicts[zone]), losses[zone]))
        # Only a node in no zone can take more pods than any zone does.
        if verdicts[zone] == "survives" and self.outcome.node_loss.min < self.needed:
            return self.after("node"), None
        return verdicts[zone], zone

    def _could_survive(self, kind: FailureKind) -> bool:
        """Whether even the best placement leaves enough."""
        quorum, zones = self.workload.quorum, len(self.outcome.zone_loss)
        pods, needed = self.workload.floor, self.needed
        if quorum and quorum.parts:
            pods, needed = quorum.running, quorum.majority
        lost = math.ceil(pods / zones) if kind == "zone" and zones > 1 else 1
        return pods - lost >= needed
