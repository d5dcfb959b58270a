"""What was fixed, and yet needs a look from someone who knows the application."""

from collections.abc import Iterator, Sequence

from reslint.engine.result import Reported
from reslint.fix.result import Repair
from reslint.rule import Edit
from reslint.wording import listed


def cautions(repairs: Sequence[Repair]) -> Iterator[str]:
    """Each is said once, however many workloads it is about."""
    if scaled := dict.fromkeys(name for repair in repairs for name in _no_longer_alone(repair)):
        yield (
            f"A second pod is added to {listed(scaled)}. If one keeps state of its own, or does"
            " work that must happen once, declare it a singleton instead."
        )
    fixed = (finding for repair in repairs for finding in repair.fixed)
    if capped := dict.fromkeys(str(f.workload) for f in fixed if _caps_memory(f)):
        yield (
            f"The memory request becomes the limit in {listed(capped)}. A container that uses more"
            " is OOM-killed: compare with its real peak, and raise both if need be."
        )


def _no_longer_alone(repair: Repair) -> Iterator[str]:
    alone = {one.key for one in repair.before.report.services if one.workload.floor <= 1}
    for key, workload in ((one.key, one.workload) for one in repair.after.report.services):
        if key in alone and workload.floor > 1:
            yield str(workload)


def _caps_memory(finding: Reported) -> bool:
    edits = (step for step in finding.fix if isinstance(step, Edit))
    sets_a_limit = any(edit.at.path[-2:] == ("limits", "memory") for edit in edits)
    return finding.rule == "memory-request-limit" and sets_a_limit
