"""The verdict: whether enough of a workload is left in the state that the cluster settles in.

Every command and every format takes it from `Survival.after`, which is about a workload's own pods.
`application/` then makes a caller no better off than what it needs.
"""

import math
from collections.abc import Callable, Collection
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from reslint.model.workloads.workload import Quorum, Workload, WorkloadFact
from reslint.read.document import Document
from reslint.record import Record, replace
from reslint.simulate.outcome import Outcome, QuorumOutcome
from reslint.simulate.scheduling.results import Range

if TYPE_CHECKING:
    from reslint.simulate.events.peak import Peak
    from reslint.simulate.split_quorum import SplitQuorum

Verdict = Literal["down", "at-risk", "unknown", "survives"]
#: The gravest first.
VERDICTS: tuple[Verdict, ...] = ("down", "at-risk", "unknown", "survives")
FailureKind = Literal["zone", "node", "share", "several"]


def is_graver(verdict: Verdict, other: Verdict) -> bool:
    return VERDICTS.index(verdict) < VERDICTS.index(other)


class Crowding(Record):
    """A loss that leaves too few pods only because other workloads take their room."""

    #: None for the loss of a node.
    zone: str | None
    #: The neighbours that do so at their maximum. Without any, it is the lost pods' replacements.
    scaled_up: tuple[Workload, ...] = ()


class Survival(Struct, frozen=True, eq=False, dict=True):
    """All that is known of whether one workload survives."""

    workload: Workload
    outcome: Outcome
    #: No pod starts as it stands; `outcome` holds once that is mended.
    is_stopped: bool = False
    #: Something that bears on it was not judged.
    is_in_doubt: bool = False
    #: The ranges were widened for something not modelled, so their lower ends prove no outage.
    are_ranges_open: bool = False
    #: The cluster with every autoscaler at its maximum; None where its size is not known.
    peak: "Peak | None" = None
    #: The members of its `zone_group`, or the parts of its quorum, each judged by itself. The
    #: verdict is on them together.
    members: tuple["Survival", ...] = ()
    #: Set where `members` are the parts of a quorum.
    split: "SplitQuorum | None" = None
    #: The question is about one particular pod, for which no other can stand in.
    is_about_one_pod: bool = False
    #: Its count or its constraints were made up, in the place of values that are not known.
    rests_on_stand_ins: bool = False

    def after(
        self,
        kind: FailureKind,
        zone: str | None = None,
        left: Range | None = None,
        left_of: "Callable[[Survival], Range] | None" = None,
    ) -> Verdict:
        """The verdict on one failure. A percentage of nodes, or a named node, comes with `left`.

        `left_of` tells the same of each of `members`.
        """
        if self.rests_on_stand_ins and not self.is_stopped:
            return "unknown"
        if self.members and not self.is_stopped and not self.split:
            return self._together_after(kind, zone, left_of)
        left = left or self.outcome.left_after(zone)
        if self.split and self.workload.quorum and not self.is_stopped:
            verdict = self._parts_after(self.workload.quorum, kind, zone, left_of)
        else:
            verdict = self._alone_after(kind, zone, left)
        if self.is_about_one_pod and verdict != "down" and left.min < self.workload.floor:
            return "at-risk"
        return verdict

    def of_one_pod(self) -> "Survival":
        return replace(self, members=self.members if self.split else (), is_about_one_pod=True)

    def within(self, workloads: Collection[Workload]) -> "Survival":
        """The same for a client that reaches only these of its `members`."""
        members = tuple(member for member in self.members if member.workload in workloads)
        if members == self.members or self.split:
            return self
        return replace(self, members=members if len(members) > 1 else ())

    def stopping(self, documents: Collection[Document | None]) -> "Survival":
        """The same, given that no pod of these objects starts."""
        members = tuple(member.stopping(documents) for member in self.members)
        if self.workload.document in documents:
            return replace(self, is_stopped=True, members=members)
        return self if members == self.members else replace(self, members=members)

    def _alone_after(self, kind: FailureKind, zone: str | None, left: Range) -> Verdict:
        outcome, needed = self.outcome, self.needed
        if self.is_stopped:
            return "down"
        if (quorum := self.workload.quorum) and quorum.parts:
            return "unknown" if self._could_survive(kind) else "at-risk"
        # Drift and preemption are worked out for a zone and for a node, not for a share of nodes.
        is_tracked = zone in outcome.zone_loss if kind == "zone" else kind == "node"
        # A named node that may hold none of the pods sets off nothing for certain.
        is_followed = is_tracked and left == outcome.left_after(zone)
        most = outcome.left_after_preemption(zone).max if is_followed else left.max
        if most < max(
            self.workload.pods_needed or 1, (quorum.fewest or quorum.majority) if quorum else 0
        ):
            return "down"
        if quorum and kind in ("share", "several"):
            needed = max(needed, quorum.needed_across_zones)
        if left.min < needed:
            is_open = self.are_ranges_open and self._could_survive(kind)
            if is_open and (is_tracked or kind == "share"):
                is_open = not outcome.is_shown_to_fall_below(needed, zone if is_tracked else None)
            return "unknown" if is_open else "at-risk"
        if is_tracked and (self.crowding_after(zone) or outcome.left_after_drift(zone) < needed):
            return "at-risk"
        if kind == "share" and self.crowding_after(None):
            return "at-risk"  # Any share holds a node.
        return "unknown" if self.is_in_doubt else "survives"

    def _parts_after(
        self,
        quorum: Quorum,
        kind: FailureKind,
        zone: str | None,
        left_of: "Callable[[Survival], Range] | None",
    ) -> Verdict:
        is_zone = kind == "zone" and zone in self.outcome.zone_loss
        is_one_place = is_zone or kind == "node"

        def left(part: Survival) -> Range:
            if part.is_stopped:
                return Range(0, 0)
            if left_of and not is_zone:
                return left_of(part)
            if is_one_place:
                # The worst node for one part may hold no pod of another.
                most = part.settled_after(zone).max if is_zone else part.outcome.ready.max
                return Range(0, most)
            return part.outcome.ready if kind == "zone" else Range(0, part.outcome.ready.max)

        each = [left(part) for part in self.members]
        fewest = sum(pods.min for pods in each)
        if is_one_place:
            fewest = self.left_together(zone) if is_zone else max(fewest, self.left_together(None))
        pods = sum(part.workload.floor for part in self.members)
        needed = quorum.majority + max(pods - quorum.voters, 0)
        if not is_one_place:
            needed = max(needed, quorum.needed_across_zones)
        if copies := self.workload.data_copies:
            needed = max(needed, copies.needed_of(pods))
        if sum(pods.max for pods in each) < (quorum.fewest or quorum.majority):
            return "down"
        if fewest < needed:
            is_open = any(part.are_ranges_open or part.rests_on_stand_ins for part in self.members)
            return "unknown" if is_open and self._could_survive(kind) else "at-risk"
        own = self.settled_after(zone) if is_zone or not left_of else left_of(self)
        if own.min < self._needed_besides_votes:
            return "at-risk"
        return "unknown" if any(part.is_in_doubt for part in self.members) else "survives"

    def left_together(self, zone: str | None) -> int:
        """The fewest pods of all the parts after the loss of this zone, or else of a node."""
        assert self.split is not None
        running = [part for part in self.members if not part.is_stopped]
        lost = dict.fromkeys((part.workload for part in self.members), 0)
        for part in running:
            in_no_zone = part.outcome.most_in_no_zone if zone else 0
            left = max(part.settled_after(zone).min - in_no_zone, 0)
            lost[part.workload] = part.outcome.ready.min - left
        # Pods that others push out are lost wherever they stand.
        if any(part.may_be_pushed_out(zone) for part in running):
            most = sum(lost.values())
        else:
            most = self.split.most_in_a_zone(lost) if zone else self.split.most_on_a_node(lost)
        return sum(part.outcome.ready.min for part in running) - most

    @property
    def quorum(self) -> QuorumOutcome | None:
        """That of `outcome`, with the votes of all the parts."""
        votes = self.outcome.quorum
        if not (votes and self.split):
            return votes
        zones = [self.after("zone", zone) for zone in self.outcome.zone_loss]
        return replace(
            votes,
            survives_zone_loss=set(zones) == {"survives"},
            survives_node_loss=self.after("node") == "survives",
        )

    def _together_after(
        self, kind: FailureKind, zone: str | None, left_of: "Callable[[Survival], Range] | None"
    ) -> Verdict:
        group = self.workload.zone_group
        assert group is not None
        zones = dict(zip(group.members, group.zones, strict=True))
        members_needed = min(group.members_needed, len(self.members))

        def is_enough(pods: list[int]) -> bool:
            return sum(pods) >= group.pods_needed and sum(map(bool, pods)) >= members_needed

        def verdict_on(left: Callable[[Survival], Range]) -> Verdict:
            each = [(m, Range(0, 0) if m.is_stopped else left(m)) for m in self.members]
            if not is_enough([pods.max for _, pods in each]):
                return "down"
            if is_enough([0 if m.is_in_doubt else pods.min for m, pods in each]):
                return "survives"
            is_open = is_enough([pods.max if m.are_ranges_open else pods.min for m, pods in each])
            return "unknown" if is_open else "at-risk"

        def after_node_in(lost: str) -> Verdict:
            """A member in another zone is left no worse off than by the loss of that zone."""

            def left(member: Survival) -> Range:
                is_hit = zones[member.workload] == lost or member.outcome.preempts_after(None)
                return member.settled_after(None if is_hit else lost)

            return verdict_on(left)

        if kind == "zone" and zone in self.outcome.zone_loss:
            return verdict_on(lambda member: member.settled_after(zone))
        if left_of:
            return verdict_on(left_of)
        if kind == "node":
            return min(map(after_node_in, set(group.zones)), key=VERDICTS.index)
        if kind == "zone":  # It is another cluster's.
            return verdict_on(lambda member: member.outcome.ready)
        return verdict_on(lambda member: Range(0, member.outcome.ready.max))

    def settled_after(self, zone: str | None) -> Range:
        """Its own pods after the loss of this zone, or else of a node, once others have moved."""
        outcome, left = self.outcome, self.outcome.left_after_preemption(zone)
        at_once = outcome.left_after(zone).min
        at_peak = self.peak.left_after(self.workload, zone, at_once) if self.peak else at_once
        return Range(min(left.min, at_peak, outcome.left_after_drift(zone)), left.max)

    @property
    def verdict(self) -> Verdict:
        """The verdict on the worst zone; without zones, on the worst node."""
        return self._worst[0]

    @property
    def worst_zone(self) -> str | None:
        """The zone that `verdict` is about; None if it is about a node."""
        return self._worst[1]

    @property
    def never_starts(self) -> bool:
        """Whether no pod starts, though nothing has failed."""
        return self.is_stopped or self.outcome.ready.max == 0 < self.outcome.replicas

    @property
    def survivors(self) -> int:
        """The pods guaranteed at the moment of the failure that `verdict` is about."""
        return self.outcome.left_after(self.worst_zone).min

    @cached_property
    def needed(self) -> int:
        """The pods that must be left. Where only some vote, the lost ones may all be voters."""
        workload, quorum = self.workload, self.workload.quorum
        for_votes = quorum.majority + max(workload.floor - quorum.voters, 0) if quorum else 1
        for_copies = workload.data_copies.needed_of(workload.floor) if workload.data_copies else 0
        return max(self._needed_besides_votes, for_votes, for_copies)

    @property
    def _needed_besides_votes(self) -> int:
        workload = self.workload
        for_data = workload.floor if WorkloadFact.NEEDS_EVERY_POD in workload.facts else 0
        return max(workload.pods_needed or 0, for_data)

    @cached_property
    def crowding(self) -> Crowding | None:
        """How other workloads take the room of pods that would be enough after the worst loss."""
        if self.verdict not in ("down", "at-risk") or self.survivors < self.needed:
            return None
        zones = [self.worst_zone, *self.outcome.zone_loss] if self.worst_zone else [None]
        return next(filter(None, map(self.crowding_after, zones)), None)

    def crowding_after(self, zone: str | None) -> Crowding | None:
        """The same for the loss of this zone, or else of a node."""
        left = self.outcome.left_after(zone).min
        if self.outcome.left_after_preemption(zone).min < min(left, self.needed):
            return Crowding(zone)
        if self.peak and self.peak.left_after(self.workload, zone, left) < min(left, self.needed):
            return Crowding(zone, tuple(self.peak.neighbours(self.workload)))
        return None

    def may_be_pushed_out(self, zone: str | None) -> bool:
        """Whether other workloads may take the room of pods that this loss leaves."""
        return self.outcome.preempts_after(zone) or bool(self.crowding_after(zone))

    @property
    def only_drifts(self) -> bool:
        """Whether enough pods are left of a fresh deployment, and too few after drift."""
        drifted = self.outcome.left_after_drift(self.worst_zone)
        drifts = self.verdict == "at-risk" and drifted < self.needed <= self.survivors
        return drifts and not self.crowding

    @cached_property
    def _worst(self) -> tuple[Verdict, str | None]:
        losses = self.outcome.zone_loss
        if len(losses) < 2:
            return self.after("node"), None
        verdicts = {zone: self.after("zone", zone) for zone in losses}
        zone = min(losses, key=lambda zone: (VERDICTS.index(verdicts[zone]), losses[zone]))
        # Only a node in no zone can take more pods than any zone does.
        is_node_worse = not self.members and self.outcome.node_loss.min < self.needed
        if verdicts[zone] == "survives" and is_node_worse:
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
