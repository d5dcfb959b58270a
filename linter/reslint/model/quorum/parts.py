"""Quorums whose voters stand in several workloads."""

from __future__ import annotations

from collections.abc import Sequence

from reslint.model.workloads.workload import Quorum, Unsupported, Workload, WorkloadFact
from reslint.wording import listed

_HINT = "Waive this finding once you have checked that no failure, and no drain, takes more than"


def make_part(workload: Workload, quorum: Quorum, parts: Sequence[Workload]) -> None:
    """`quorum` is what the workload tells by itself; it is given the whole one."""
    whole = quorum.run_by(sum(part.floor for part in parts))._replace(parts=tuple(parts))
    workload.quorum = whole
    workload.facts |= {WorkloadFact.QUORUM_PART}
    if whole.tolerates and workload is parts[0]:
        message = (
            f"the {whole.voters} voters of {workload.votes_in or quorum.system} are split over "
            f"{listed(part.name for part in parts)}, so no part is shown to keep the majority"
        )
        workload.unsupported += (
            Unsupported(workload.floor_at, message, f"{_HINT} {whole.tolerates}."),
        )


def unmake_part(workload: Workload) -> None:
    workload.unsupported = tuple(
        one for one in workload.unsupported if not one.hint.startswith(_HINT)
    )
    workload.facts -= {WorkloadFact.QUORUM_PART}
