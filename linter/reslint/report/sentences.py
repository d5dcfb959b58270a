"""The sentences about survival that every format for people shares."""

from collections.abc import Iterable

from reslint.engine.result import Judged, Report
from reslint.rule import Severity
from reslint.wording import count


def worst_case(judged: Judged) -> str:
    """`0 of 3 pods are left if fr-par-1 fails`"""
    workload, outcome = judged.workload, judged.outcome
    left, total = outcome.survivors, outcome.replicas
    if total == 0:
        return "it may be scaled down to no pod at all"
    if not outcome.is_understood:
        return f"what is left of {count(total, 'pod')} after a failure is unknown"
    if outcome.ready.max == 0:
        return f"0 of {count(total, 'pod')} can start"
    failure = outcome.worst_zone or "the worst node"
    verb = "is" if 1 in (left, total) else "are"
    sentence = f"{left} of {count(total, 'pod')} {verb} left if {failure} fails"
    remarks = []
    if outcome.ready.max < total:
        remarks.append(f"only {outcome.ready} can start")
    elif outcome.ready.min < total:
        remarks.append("some may not start")
    if outcome.worst_zone and outcome.after_drift < left:
        remarks.append(f"{outcome.after_drift} after rollouts or scale-downs")
    if workload.budgets and outcome.drain == "blocked":
        remarks.append("drains are blocked")
    if workload.pods_needed:
        remarks.append(f"{workload.pods_needed} needed")
    if workload.quorum:
        remarks.append(f"a majority takes {workload.quorum.majority}")
    if workload.singleton:
        remarks.append(f"a singleton: {workload.singleton}")
    if judged.is_refused:
        sentence = f"no pod starts as it stands; once accepted, {sentence}"
    return f"{sentence} ({'; '.join(remarks)})" if remarks else sentence


def quorum_evidence(judged: Judged) -> str | None:
    quorum = judged.workload.quorum
    if quorum is None:
        return None
    return f"{quorum.system} quorum of {count(quorum.voters, 'voter')}: {quorum.evidence}"


def verdict(report: Report) -> str:
    """The line that closes a report."""
    return " ".join(filter(None, (survival(report), tally(report))))


def loss_in_words(worst_zones: Iterable[str | None]) -> str:
    """`a zone loss`. A workload with no worst zone is judged by the loss of a node."""
    failures = {"zone" if zone else "node" for zone in worst_zones}
    return f"a {' or '.join(sorted(failures, reverse=True))} loss"


def survival(report: Report) -> str | None:
    """`1 of 4 workloads would not survive a zone loss.`"""
    services = report.services
    if not services:
        return None
    loss = loss_in_words(judged.outcome.worst_zone for judged in services)
    unknown = sum(not judged.outcome.is_understood for judged in services)
    lost = sum(not judged.survives and judged.outcome.is_understood for judged in services)
    of_all = f"of {count(len(services), 'workload')}"
    if lost:
        rest = f", and {unknown} could not be judged" if unknown else ""
        return f"{lost} {of_all} would not survive {loss}{rest}."
    if unknown:
        return f"{unknown} {of_all} could not be judged."
    caveat = ", as far as is understood" if any(one.workload.doubts for one in services) else ""
    if len(services) == 1:
        return f"1 workload survives {loss}{caveat}."
    return f"{len(services)} workloads survive {loss}{caveat}."


def tally(report: Report) -> str:
    """`3 errors, 1 warning.`"""
    new = "" if report.known is None else "new "
    counts = [(report.count(one), new + one.value) for one in (Severity.ERROR, Severity.WARNING)]
    found = ", ".join(count(number, noun) for number, noun in counts if number)
    if not report.errors:
        return f"{found or f'No {new}findings'}."
    unchecked = f"Not all was checked: {count(len(report.errors), 'input error')}."
    return f"{found}. {unchecked}" if found else unchecked


def coverage(report: Report) -> str:
    """What was read, and what was left out."""
    parts = [f"{count(report.objects, 'object')} read"]
    if report.skipped:
        parts.append(f"{report.skipped} skipped (jobs, hooks, bare pods, switched off)")
    if report.passed_over:
        parts.append(f"{count(report.passed_over, 'file')} passed over as not Kubernetes")
    if report.waived:
        parts.append(f"{count(len(report.waived), 'finding')} waived")
    if report.known:
        parts.append(f"{count(report.known, 'known finding')} not shown")
    if report.base and report.base.fixed:
        parts.append(f"{len(report.base.fixed)} fixed since {report.base.ref}")
    return f"{'; '.join(parts)}."
