"""The voters whose replacements start without their log."""

from typing import NamedTuple

from reslint.live.placement import Placement
from reslint.live.snapshot import LivePod
from reslint.live.votes import Membership, Votes
from reslint.model.kube.inventory import Inventory
from reslint.model.programs.stateful import Program
from reslint.model.quorum.systems import examine


class LostLog(NamedTuple):
    """Where a workload's voters keep a log that does not move with them."""

    #: In words; empty for no volume at all.
    place: str
    #: It outlives the pod, so a replacement that waits for this node finds it again.
    stays_on_node: bool = False


class LostVoters(NamedTuple):
    """The voters that a drain costs a quorum for good, as it refuses them without their log."""

    votes: Votes
    pods: list[LivePod]
    log: LostLog

    @property
    def left(self) -> Membership:
        votes = self.votes
        gathered = max(votes.gathered - len(self.pods), 0)
        return Membership(expected=votes.expected, gathered=gathered, threshold=votes.threshold)

    @property
    def stops_the_drain(self) -> bool:
        """Whether the quorum then tolerates no failure."""
        return not self.left.tolerates


def lost_log(part: Placement, inventory: Inventory) -> LostLog | None:
    for fault in part.workload.store_faults:
        if fault.kind in ("scratch", "ephemeral"):
            return LostLog(fault.detail and f"volume {fault.detail}, which dies with the pod")
    program = Program(part.workload, inventory)
    if (path := program.written_host_path()) and not program.saves_its_data():
        return LostLog(f"hostPath {path}, which stays on the node", stays_on_node=True)
    return None


def log_needed_to_rejoin(part: Placement, inventory: Inventory) -> LostLog | None:
    """None too where a voter that comes back empty copies the log from the others."""
    if part.workload.quorum is None or (log := lost_log(part, inventory)) is None:
        return None
    member = examine(part.workload, inventory)
    return log if member and not member.process.shows(member.store.rejoins_empty) else None
