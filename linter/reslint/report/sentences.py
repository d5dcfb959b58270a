"""The names, and the sentences about survival, that the formats share."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from reslint.engine.fingerprint import ObjectId
from reslint.engine.result import Report, ReportedFinding, WorkloadResult
from reslint.model.workloads.workload import Quorum, Workload, WorkloadFact
from reslint.simulate.verdict import Verdict
from reslint.wording import a_loss, count, listed

SCALED_TO_ZERO = "it may be scaled down to no pod at all"
ONCE_MENDED = "no pod starts as it stands; once that is mended, "


def subject(about: ObjectId | Workload, target: str | None, component: str | None = None) -> str:
    """`Deployment shop/web (proxy) [prod]`"""
    name = f"{about} ({component})" if component else str(about)
    return f"{name} [{target}]" if target else name


def subject_of(about: ReportedFinding | WorkloadResult) -> str:
    component = about.workload.component if about.workload else None
    return subject(about.object, about.target, component)


def opening(report: Report, *, in_full: bool = False) -> Sequence[tuple[str, Verdict | None]]:
    """The sentences on the entry points, each with the verdict that colours it."""
    dependants = [r.answer for r in report.results if r.answer and r.survival.verdict == "survives"]
    if not (report.entry_points or dependants):
        return ()
    from reslint.report.application import words

    return words.opening(report.entry_points, dependants, in_full=in_full)


def worst_case(result: WorkloadResult) -> str:
    """`0 of 3 pods are left if fr-par-1 fails`"""
    if not result.answer:
        return _own_worst_case(result)
    from reslint.simulate.application.reasons import needs_in_words

    needs, zone = needs_in_words(result.answer, result.workload.namespace), result.answer.zone
    if zone != result.survival.worst_zone:
        needs += f" when {zone or 'the worst node'} fails"
    return f"{needs}; {_own_worst_case(result)}"


def _own_worst_case(result: WorkloadResult) -> str:
    workload, outcome, zone = result.workload, result.outcome, result.survival.worst_zone
    left, total = result.survival.survivors, outcome.replicas
    if total == 0:
        return SCALED_TO_ZERO
    if not outcome.is_understood and not result.survival.is_stopped:
        pods = "its pods" if workload.floor_at.is_stand_in else count(total, "pod")
        return f"what is left of {pods} after a failure is unknown"
    if outcome.ready.max == 0:
        return f"0 of {count(total, 'pod')} can start"
    failure = zone or "the worst node"
    verb = "is" if 1 in (left, total) else "are"
    sentence = f"{left} of {count(total, 'pod')} {verb} left if {failure} fails"
    remarks = []
    if outcome.ready.max < total:
        remarks.append(f"only {outcome.ready} can start")
    elif outcome.ready.min < total:
        remarks.append("some may not start")
    if (drifted := outcome.left_after_drift(zone)) < left:
        remarks.append(f"{drifted} after rollouts or scale-downs")
    if outcome.preempts_after(zone):
        settled = outcome.left_after_preemption(zone)
        remarks.append(f"{settled} once pods of higher priority have preempted")
    if (crowding := result.survival.crowding) and crowding.scaled_up:
        remarks.append("too few with other workloads at their maximum")
    if result.survival.verdict == "unknown":
        remarks.append("not all was judged")
    if workload.budgets and outcome.drain == "blocked":
        remarks.append("drains are blocked")
    remarks += declarations(workload)
    if workload.quorum:
        remarks.append(workload.quorum.requirement)
    if WorkloadFact.NEEDS_EVERY_POD in workload.facts:
        remarks.append("its data needs every pod")
    elif (copies := workload.data_copies) and not (workload.quorum or workload.zone_group):
        remarks.append(f"its data needs {copies.needed_of(workload.floor)}")
    if result.survival.is_stopped:
        sentence = ONCE_MENDED + sentence
    return f"{sentence} ({'; '.join(remarks)})" if remarks else sentence


def declarations(workload: Workload) -> Iterator[str]:
    """What the user has said of a workload."""
    if workload.quorum and len(workload.quorum.parts) > 1:
        others = listed(p.component or p.name for p in workload.quorum.parts if p is not workload)
        yield f"one quorum with {others}"
    if group := workload.zone_group:
        others = listed(m.component or m.name for m in group.members if m is not workload)
        behind = f", behind Service {group.service}" if group.service else ""
        yield f"judged together with {others}{behind}"
    if workload.pods_needed:
        yield f"{workload.pods_needed} needed"
    if workload.singleton:
        yield f"a singleton: {workload.singleton}"


def quorum_evidence(quorum: Quorum) -> str:
    return f"{quorum.system} quorum of {count(quorum.voters, 'voter')}: {quorum.evidence}"


def closing_line(report: Report) -> str:
    return " ".join(filter(None, (conclusion(report), tally(report))))


def conclusion(report: Report) -> str | None:
    """The verdicts of a check, each on its workload's worst failure."""
    if not report.results:
        return None
    kinds = ("zone" if result.survival.worst_zone else "node" for result in report.results)
    return verdicts_in_words(report, [result.verdict for result in report.results], a_loss(kinds))


def verdicts_in_words(report: Report, verdicts: Sequence[Verdict], event: str) -> str:
    """`1 of 4 workloads would not survive a zone loss, and 2 more may not.`"""
    total, counts = count(len(verdicts), "workload"), Counter(verdicts)
    down, at_risk, unknown = counts["down"], counts["at-risk"], counts["unknown"]
    if not (down or at_risk or unknown):
        caveat = ", but not all could be judged" if report.has_unjudged_objects else ""
        return f"{total} {'survives' if len(verdicts) == 1 else 'survive'} {event}{caveat}."
    if not (down or at_risk):
        return f"{unknown} of {total} could not be judged."
    parts = [f"{down or at_risk} of {total} {'would' if down else 'may'} not survive {event}"]
    if down and at_risk:
        parts.append(f"{at_risk} more may not")
    if unknown:
        parts.append(f"{unknown} could not be judged")
    *first, last = parts
    return f"{', '.join([*first, f'and {last}']) if first else last}."


def counted(severities: Iterable[str], new: str = "") -> str:
    """`3 new errors, 1 new warning`"""
    return ", ".join(count(n, new + level) for level, n in sorted(Counter(severities).items()))


def tally(report: Report) -> str:
    """`3 errors, 1 warning.`"""
    new = "" if report.known is None else "new "
    found = counted((finding.severity.value for finding in report.findings), new)
    if not report.errors:
        return f"{found or f'No {new}findings'}."
    unchecked = f"Not all was checked: {count(len(report.errors), 'input error')}."
    return f"{found}. {unchecked}" if found else unchecked


def account(report: Report) -> str | None:
    """`5 declared releases: 3 judged, 2 not judged (as a chart could not be fetched).`"""
    if not report.account:
        return None
    statuses = Counter[str](release.status for release in report.account)
    order = ("judged", "switched off", "unlisted", "not judged")
    parts = [f"{statuses[status]} {status}" for status in order if statuses[status]]
    reasons = Counter(release.reason for release in report.account if release.reason).most_common()
    causes = (f"{n} as {reason}" if reasons[1:] else f"as {reason}" for reason, n in reasons)
    why = f" ({'; '.join(causes)})" if reasons else ""
    return f"{count(len(report.account), 'declared release')}: {', '.join(parts)}{why}."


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
