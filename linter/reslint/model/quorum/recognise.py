"""Gives workloads their quorum, also where several hold its voters between them."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from reslint.model.kube.inventory import Inventory
from reslint.model.quorum.clues import has_clue
from reslint.model.workloads.workload import (
    Quorum,
    Workload,
    WorkloadFact,
    WorkloadType,
)
from reslint.wording import listed

_SPLIT_HINT = "Waive this finding once you have checked that no failure or drain takes more than"


def recognise_quorum(workload: Workload, declared: bool | None, inventory: Inventory) -> None:
    """Set `workload.quorum`. `declared` is the user's word, which overrides any evidence."""
    if declared is False or not _may_vote(workload):
        if workload.quorum and workload.quorum.parts:
            _leave_split_quorum(workload)
        workload.quorum = None
        return
    if workload.quorum is None and any(map(has_clue, workload.pod.containers)):
        _apply_evidence(workload, bool(declared), inventory)
    if declared and workload.quorum is None:
        workload.quorum = Quorum("declared", workload.floor, "reslint/quorum", workload.floor_at)


def join_split_quorums(workloads: Iterable[Workload], inventory: Inventory) -> None:
    """Where several objects each hold some of the voters, none of them is a quorum by itself."""
    groups: dict[Hashable, dict[Workload, Quorum]] = defaultdict(dict)
    for workload in workloads:
        if workload.votes_in and workload.quorum:
            groups[workload.kind, workload.namespace, workload.votes_in][workload] = workload.quorum
        elif not workload.quorum and (quorum := _short_of_members(workload, inventory)):
            groups[quorum.system, workload.namespace, quorum.members][workload] = quorum
    for group in (group for group in groups.values() if len(group) > 1):
        for workload, quorum in group.items():
            _join_split_quorum(workload, quorum, list(group))


def _may_vote(workload: Workload) -> bool:
    return workload.type is WorkloadType.SCALABLE and not workload.is_switched_off


def _apply_evidence(workload: Workload, declared: bool, inventory: Inventory) -> None:
    from reslint.model.quorum.systems import examine

    system, found = examine(workload, inventory)
    if system and workload.floor:
        quorum = found.quorum(system, workload)
        workload.quorum = quorum._replace(absent=0, parts=(workload,)) if found.is_part else quorum
    if system or not declared:
        workload.unsupported += found.unsupported
    if found.is_part:
        workload.facts |= {WorkloadFact.QUORUM_PART}
    elif found.unsupported:
        workload.facts |= {WorkloadFact.POSSIBLE_QUORUM}


def _short_of_members(workload: Workload, inventory: Inventory) -> Quorum | None:
    """Its quorum, if that lists more voters than it has pods: other workloads may hold the rest."""
    if not _may_vote(workload) or not any(map(has_clue, workload.pod.containers)):
        return None
    from reslint.model.quorum.systems import examine

    system, found = examine(workload, inventory)
    return found.quorum(system, workload) if len(found.members) > workload.floor else None


def _join_split_quorum(workload: Workload, quorum: Quorum, parts: Sequence[Workload]) -> None:
    """`quorum` is what the workload tells by itself; it is given the whole one."""
    whole = quorum.run_by(sum(part.floor for part in parts))._replace(parts=tuple(parts))
    workload.quorum = whole
    workload.facts |= {WorkloadFact.QUORUM_PART}
    if whole.tolerates and workload is parts[0]:
        message = (
            f"the majority is not shown to survive: the {whole.voters} voters of"
            f" {workload.votes_in or quorum.system} are split over"
            f" {listed(part.name for part in parts)}"
        )
        hint = f"{_SPLIT_HINT} {whole.tolerates}."
        workload.add_unsupported(workload.floor_at, message, hint)


def _leave_split_quorum(workload: Workload) -> None:
    kept = (entry for entry in workload.unsupported if not entry.hint.startswith(_SPLIT_HINT))
    workload.unsupported = tuple(kept)
    workload.facts -= {WorkloadFact.QUORUM_PART}
