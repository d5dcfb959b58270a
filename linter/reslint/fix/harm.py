"""What a change makes worse."""

from collections.abc import Iterator
from typing import NamedTuple

from reslint.engine.result import Report, Reported
from reslint.fix.state import Owner, owner_of
from reslint.rule import Severity
from reslint.simulate.outcome import Outcome

_RANKS = {"completes": 0, "depends": 1, "unknown": 1, "blocked": 2, "stuck": 2}


class Harm(NamedTuple):
    #: Why the change is not kept, in words for the user.
    reason: str
    #: Whom it is done to, which is most often whose fixes did it.
    owner: Owner | None = None
    #: The one fix that is known to be at fault.
    culprit: str | None = None


def harms(before: Report, after: Report) -> Iterator[Harm]:
    for error in after.errors[len(before.errors) :]:
        yield Harm(f"the result could not be checked: {error.message}")
    known = {finding.fingerprint for finding in _errors(before)}
    for finding in _errors(after):
        if finding.fingerprint not in known:
            reason = f"it would bring {finding.rule} on {finding.object} ({finding.message})"
            yield Harm(reason, owner_of(finding))
    earlier = {judged.key: judged.outcome for judged in before.services}
    for judged in after.services:
        if judged.key in earlier and (loss := _loss(earlier[judged.key], judged.outcome)):
            owner = Owner(judged.object, judged.workload.document.path)
            yield Harm(f"for {judged.object}, {loss}", owner)


def _errors(report: Report) -> list[Reported]:
    """A waiver accepts what was there, and no error that a fix brings."""
    return [f for f in (*report.findings, *report.waived) if f.severity is Severity.ERROR]


def _loss(old: Outcome, new: Outcome) -> str | None:
    counts = {
        "start": (old.ready.min, new.ready.min),
        "survive": (old.survivors, new.survivors),
        "survive the loss of a node": (old.node_loss.min, new.node_loss.min),
    }
    for verb, (was, now) in counts.items():
        if now < was:
            return f"the pods that {verb} would go from {was} to {now}"
    verdicts = {
        "drain": (old.drain, new.drain, new.drain_reason),
        "rollout": (old.rollout, new.rollout, new.rollout_reason),
    }
    for event, (earlier, later, reason) in verdicts.items():
        if _RANKS[later] > _RANKS[earlier]:
            return f"a {event} would go from {earlier} to {later}" + (reason and f" ({reason})")
    return None
