"""What the evidence in one container comes to."""

from __future__ import annotations

from typing import NamedTuple

from reslint.model.quorum.process import Process
from reslint.model.workload import Doubt
from reslint.read.document import Field
from reslint.wording import count

DECLARE = 'Say whether the pods vote with the annotation reslint/quorum: "true" or "false".'


class Verdict(NamedTuple):
    #: Why the pods vote; empty where that could not be told.
    evidence: str = ""
    doubts: tuple[Doubt, ...] = ()
    #: The pods that take part without a vote.
    non_voters: int = 0


def undecided(process: Process, reason: str, at: Field | None = None) -> Verdict | None:
    """One pod has no majority to lose, so only several are worth a doubt."""
    if process.workload.floor < 2:
        return None
    message = f"cannot tell whether the pods form a quorum: {reason}"
    return Verdict(doubts=(Doubt(at or process.at, message, DECLARE),))


def by_members(process: Process, source: str, members: int, non_voters: int = 0) -> Verdict:
    """A list of members sets the majority, however many pods there are."""
    workload, evidence = process.workload, f"{source} names {count(members, 'member')}"
    if members == workload.floor:
        return Verdict(evidence, non_voters=non_voters)
    if members - non_voters == workload.floor:
        return Verdict(evidence)
    message = (
        f"{evidence} but this runs {count(workload.floor, 'pod')}, so the real majority may "
        "differ from the one counted here"
    )
    hint = "Make the list and the count agree. Members in other workloads are judged apart."
    return Verdict(evidence, (Doubt(workload.floor_at, message, hint),))
