"""What the evidence in one container comes to."""

from __future__ import annotations

import re
from collections.abc import Collection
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
    #: The pods are only some of the voters; other workloads hold the rest.
    is_part: bool = False
    #: The votes that it is configured to wait for, if that is known.
    threshold: int = 0


def undecided(process: Process, reason: str, at: Field | None = None) -> Verdict | None:
    """One pod has no majority to lose, so only several are worth a doubt."""
    if process.workload.floor < 2:
        return None
    message = f"cannot tell whether the pods form a quorum: {reason}"
    return Verdict(doubts=(Doubt(at or process.at, message, DECLARE),))


def by_members(
    process: Process, source: str, members: Collection[str], non_voters: int = 0
) -> Verdict:
    """A list of members sets the majority, however many pods there are."""
    workload, evidence = process.workload, f"{source} names {count(len(members), 'member')}"
    voters = len(members) - non_voters
    if len(members) == workload.floor:
        return Verdict(evidence, non_voters=non_voters)
    if voters == workload.floor:
        return Verdict(evidence)
    if voters > workload.floor and _names_other_workloads(process, members):
        message = f"{evidence}, split over several workloads, so their quorum is not judged"
        hint = f"Check that the total is odd, and that no zone holds over {(voters - 1) // 2}."
        return Verdict(doubts=(Doubt(workload.floor_at, message, hint),), is_part=True)
    message = (
        f"{evidence} but this runs {count(workload.floor, 'pod')}, so the real majority may "
        "differ from the one counted here"
    )
    return Verdict(evidence, (Doubt(workload.floor_at, message, "Make the two agree."),))


def _names_other_workloads(process: Process, members: Collection[str]) -> bool:
    workload = process.workload
    hosts = set(re.findall(r"[a-z0-9-]+", " ".join(members)))
    # A StatefulSet's pod is its name and an ordinal.
    names = (hosts | {host.rpartition("-")[0] for host in hosts}) - {workload.name}
    return any(
        process.inventory.find(workload.kind, workload.namespace, name, workload.document)
        for name in names
    )
