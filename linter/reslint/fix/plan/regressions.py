"""What a change makes worse."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from reslint.engine.identity import object_id
from reslint.engine.result import Report, ReportedFinding, WorkloadResult
from reslint.fix.safety.risk import ChangedField, object_key
from reslint.fix.safety.risks import risks
from reslint.fix.state import Consent, FixSubject, ReleaseState, subject_of
from reslint.rule import Severity
from reslint.simulate.compare import Measure, compare, guarantees
from reslint.wording import listed

WITH_UNSAFE = "; --unsafe makes it"
_MEASURE_NAMES: dict[Measure, str] = {
    "verdict": "the verdict",
    "tolerated_failures": "the failures that its quorum tolerates",
    "starts": "whether its pods start",
    "ready": "the pods that start",
    "most_ready": "the pods that may start",
    "survivors": "the pods that survive",
    "node_survivors": "the pods that survive the loss of a node",
    "ceiling": "the most pods that it may have",
    "evictable": "the pods that a drain may evict at once",
    "drain": "a drain",
    "rollout": "a rollout",
    "spread_over": "what its pods are spread over",
}


class Regression(NamedTuple):
    """One reason not to keep a set of fixes."""

    #: In words for the user.
    reason: str
    #: The object that it harms, which is most often the one whose fixes are at fault.
    owner: FixSubject | None = None
    #: The one fix that is known to be at fault.
    culprit: str | None = None
    #: It may be harmless beside other fixes, as a spread is beside a second pod.
    is_conditional: bool = False


def regressions(
    today: ReleaseState,
    before: ReleaseState,
    after: ReleaseState,
    consent: Consent,
    places: Iterable[ChangedField] = (),
) -> list[Regression]:
    """Why a step from `before` to `after` may not be made, for what runs as `today` has it.

    `places` are the fields that the step's fixes change, by which a risk finds its culprits.
    """
    target, by_object = after.release.target, defaultdict(list)
    for place in places:
        by_object[object_key(place[1])].append(place)
    found = []
    for risk in (risk for risk in risks(today, after) if not risk.is_covered_by(consent, target)):
        workload = risk.workload
        owner = FixSubject(object_id(workload, after.release), workload.document.path)
        reason = risk.text if risk.is_harmful else unsafe_unless(risk.premise)
        objects = {object_key(at.document) for at in risk.at}
        if culprits := risk.brought_by(place for key in objects for place in by_object[key]):
            found += [Regression(reason, owner, key, is_conditional=True) for key in culprits]
        else:
            found.append(Regression(f"for {workload}, {reason}", owner))
    own = [*_report_regressions(before.report, after.report), *found]
    return own or list(islice(_neighbour_regressions(before, after), 1))


def _neighbour_regressions(before: ReleaseState, after: ReleaseState) -> Iterator[Regression]:
    """Added pods may take the room of another target's, or preempt them."""
    earlier = before.neighbours() if after.documents != before.documents else {}
    for key, now in after.neighbours().items() if earlier else ():
        if key in earlier:
            old, new = (WorkloadResult(None, s.survival(w), None) for w, s in (earlier[key], now))
            if loss := _loss(old, new):
                yield Regression(f"for {new.object}, of another target, {loss}")


def unsafe_unless(premise: str) -> str:
    return f"it is safe only if {premise}{WITH_UNSAFE}"


def unknown_effect(reader: str) -> str:
    """The reason to leave a file alone. `reader` says what reads it, and cannot be judged."""
    return f"the effect is not known: {reader}"


def _report_regressions(before: Report, after: Report) -> Iterator[Regression]:
    for error in after.errors[len(before.errors) :]:
        yield Regression(f"the result could not be checked: {error.message}")
    known = {finding.fingerprint: finding.only_in for finding in _errors(before)}
    for finding in _errors(after):
        # These only come to light as the plainer causes go.
        if finding.is_last_resort or finding.follows_from:
            continue
        then, now = known.get(finding.fingerprint), finding.only_in
        if then is None or (then and (not now or now - then)):
            reason = f"it would bring {finding.rule} on {finding.object} ({finding.message})"
            yield Regression(reason, subject_of(finding))
    earlier = {result.key: result for result in before.results}
    for result in after.results:
        if result.key in earlier and (loss := _loss(earlier[result.key], result)):
            owner = FixSubject(result.object, result.workload.document.path)
            yield Regression(f"for {result.object}, {loss}", owner)


def _errors(report: Report) -> list[ReportedFinding]:
    """A waiver accepts what was there, and no error that a fix brings."""
    return [f for f in (*report.findings, *report.waived) if f.severity is Severity.ERROR]


def _loss(before: WorkloadResult, after: WorkloadResult) -> str | None:
    # Only the reported pair knows what the API server would refuse.
    for _, old, new in [(None, before.survival, after.survival), *after.since(before)]:
        losses = compare(guarantees(old), guarantees(new))
        # Of a workload that did not survive before either, a figure says more than the verdict.
        if old.verdict != "survives":
            losses.sort(key=lambda loss: loss.measure == "verdict")
        for measure, *figures in losses:
            was, now = ((listed(f) or "none") if isinstance(f, tuple) else f for f in figures)
            text = f"{_MEASURE_NAMES[measure]} would go from {was} to {now}"
            causes = {"drain": new.outcome.drain_reason, "rollout": new.outcome.rollout_reason}
            return f"{text} ({cause})" if (cause := causes.get(measure)) else text
    return None
