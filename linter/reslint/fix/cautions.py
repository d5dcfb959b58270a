"""What was fixed, and yet needs a look from someone who knows the application."""

from collections.abc import Iterator, Sequence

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
    if scaled := dict.fromkeys(name for repair in repairs for name in _no_longer_alone(repair)):
        yield (
            f"A second pod is added to {listed(scaled)}. If one keeps state of its own, or does"
            " work that must happen once, declare it a singleton instead."
        )
    if grown := dict.fromkeys(name for repair in repairs for name in _with_new_members(repair)):
        yield (
            f"A pod with an empty volume is added to {listed(grown)}. If the pods vote, or share"
            " out data by their number, add it by the application's own procedure instead."
        )
    fixed = [finding for repair in repairs for finding in repair.fixed]
    if apart := dict.fromkeys(str(f.workload) for f in fixed if _ties_autoscaler(f)):
        yield (
            f"Each pod of {listed(apart)} now needs a node of its own, so autoscaling stops at the"
            " number of nodes that it may use."
        )
    if bound := dict.fromkeys(str(f.workload) for f in fixed if _may_strand(f)):
        yield (
            f"Existing volumes of {listed(bound)} stay where they are. The counts above hold for a"
            " new install: where it already runs, spread the volumes first, or a pod that may no"
            " longer stand beside its volume stays Pending and the rollout hangs."
        )
    if capped := dict.fromkeys(str(f.workload) for f in fixed if _caps_memory(f)):
        yield (
            f"The memory request becomes the limit in {listed(capped)}. A container that uses more"
            " is OOM-killed: compare with its real peak, and raise both if need be."
        )
    if raised := dict.fromkeys(str(f.workload) for f in fixed if _multiplies_request(f)):
        yield (
            f"A memory request rises over {_STEEP}-fold, to its limit, in {listed(raised)}."
            " Each pod reserves that on its node: if it needs less, lower both."
        )


def _scaled_up(repair: Repair) -> Iterator[tuple[int, Workload]]:
    """Each with the floor that it had."""
    floors = {one.key: one.workload.floor for one in repair.before.report.services}
    for one in repair.after.report.services:
        if floors.get(one.key, one.workload.floor) < one.workload.floor:
            yield floors[one.key], one.workload


def _no_longer_alone(repair: Repair) -> Iterator[str]:
    return (str(one) for was, one in _scaled_up(repair) if was <= 1 < one.floor)


def _with_new_members(repair: Repair) -> Iterator[str]:
    for was, one in _scaled_up(repair):
        keeps_data = any(claim.per_pod and not claim.is_ephemeral for claim in one.claims)
        if was > 1 and keeps_data and not (one.quorum or one.is_operated_database):
            yield str(one)


def _ties_autoscaler(finding: Reported) -> bool:
    workload = finding.workload
    may_grow = workload is not None and workload.autoscaler and workload.ceiling != workload.floor
    return finding.rule == "host-anti-affinity" and bool(may_grow)


def _may_strand(finding: Reported) -> bool:
    claims = finding.workload.claims if finding.workload and finding.workload.floor > 1 else ()
    kept = (claim.storage for claim in claims if claim.per_pod and not claim.is_ephemeral)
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
