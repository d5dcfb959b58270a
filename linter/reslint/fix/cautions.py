"""What was fixed, and yet needs a look from someone who knows the application."""

from collections.abc import Iterator, Sequence

from reslint.engine.result import Reported
from reslint.fix.result import Repair
from reslint.model.claims import Storage
from reslint.model.quantity import parse_quantity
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
    fixed = [finding for repair in repairs for finding in repair.fixed]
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


def _no_longer_alone(repair: Repair) -> Iterator[str]:
    alone = {one.key for one in repair.before.report.services if one.workload.floor <= 1}
    for key, workload in ((one.key, one.workload) for one in repair.after.report.services):
        if key in alone and workload.floor > 1:
            yield str(workload)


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
    sets_a_limit = any(edit.at.path[-2:] == ("limits", "memory") for edit in edits)
    return finding.rule == "memory-request-limit" and sets_a_limit
