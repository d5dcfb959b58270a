"""What was fixed, and yet needs a look from someone who knows the application."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from reslint.engine.result import Reported
from reslint.fix.result import Repair
from reslint.model.claims import Storage
from reslint.model.quantity import parse_quantity
from reslint.model.workload import Workload
from reslint.rule import Edit
from reslint.wording import listed

#: For each rule whose fix moves pods, the volumes that cannot follow them.
_STRANDED_BY = {
    "zone-spread": (Storage.ZONE, Storage.NODE),
    "zone-toleration": (Storage.ZONE, Storage.NODE),
    "host-anti-affinity": (Storage.NODE,),
}
_STEEP = 4


def cautions(repairs: Sequence[Repair]) -> Iterator[str]:
    """Each is said once, however many workloads it is about."""
    resized = [pair for repair in repairs for pair in _scaled_up(repair)]
    fixed = [finding for repair in repairs for finding in repair.fixed]

    def where(holds: Callable[[Reported], bool]) -> str:
        return _names(finding.workload for finding in fixed if holds(finding))

    if scaled := _names(one for was, one in resized if was <= 1 < one.floor):
        yield (
            f"A second pod is added to {scaled}. If one keeps state of its own, or does"
            " work that must happen once, declare it a singleton instead."
        )
    if grown := _names(one for was, one in resized if was > 1 and _gains_a_member(one)):
        yield (
            f"A pod with an empty volume is added to {grown}. If the pods vote, or share"
            " out data by their number, add it by the application's own procedure instead."
        )
    if apart := where(_ties_autoscaler):
        yield (
            f"Each pod of {apart} now needs a node of its own, so autoscaling stops at the"
            " number of nodes that it may use."
        )
    if bound := where(_may_strand):
        yield (
            f"Existing volumes of {bound} stay where they are. The counts above hold for a"
            " new install: where it already runs, spread the volumes first, or a pod that may no"
            " longer stand beside its volume stays Pending and the rollout hangs."
        )
    if capped := where(_caps_memory):
        yield (
            f"The memory request becomes the limit in {capped}. A container that uses more"
            " is OOM-killed: compare with its real peak, and raise both if need be."
        )
    if raised := where(_multiplies_request):
        yield (
            f"A memory request rises over {_STEEP}-fold, to its limit, in {raised}."
            " Each pod reserves that on its node: if it needs less, lower both."
        )


def _names(workloads: Iterable[Workload | None]) -> str:
    return listed(dict.fromkeys(map(str, workloads)))


def _scaled_up(repair: Repair) -> Iterator[tuple[int, Workload]]:
    """Each with the floor that it had."""
    floors = {one.key: one.workload.floor for one in repair.before.report.services}
    for one in repair.after.report.services:
        if floors.get(one.key, one.workload.floor) < one.workload.floor:
            yield floors[one.key], one.workload


def _gains_a_member(workload: Workload) -> bool:
    keeps_data = any(claim.keeps_own_data for claim in workload.claims)
    return keeps_data and not (workload.quorum or workload.is_operated_database)


def _ties_autoscaler(finding: Reported) -> bool:
    workload = finding.workload
    may_grow = workload is not None and workload.autoscaler and workload.ceiling != workload.floor
    return finding.rule == "host-anti-affinity" and bool(may_grow)


def _may_strand(finding: Reported) -> bool:
    claims = finding.workload.claims if finding.workload and finding.workload.floor > 1 else ()
    kept = (claim.storage for claim in claims if claim.keeps_own_data)
    return any(storage in _STRANDED_BY.get(finding.rule, ()) for storage in kept)


def _multiplies_request(finding: Reported) -> bool:
    for edit in (step for step in finding.fix if isinstance(step, Edit)):
        if edit.at.path[-2:] == ("requests", "memory"):
            old, new = parse_quantity(edit.at.as_written), parse_quantity(str(edit.value))
            return bool(old and new and new > _STEEP * old)
    return False


def _caps_memory(finding: Reported) -> bool:
    edits = (step for step in finding.fix if isinstance(step, Edit))
    return any(edit.at.path[-2:] == ("limits", "memory") for edit in edits)
