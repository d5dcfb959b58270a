"""The fixes that only the user's word can make safe: those left for want of it, and those made."""

from collections.abc import Callable, Collection

from reslint.fix.plan.draft import Draft
from reslint.fix.plan.regressions import unsafe_unless
from reslint.fix.plan.result import Repair, UnconfirmedRisk
from reslint.fix.safety.risk import workload_key
from reslint.fix.safety.risks import risks
from reslint.fix.state import Consent, Linter


def list_unsafe(
    repair: Repair, lint: Linter, closed: Collection[str], plan: Callable[[Linter], Draft]
) -> None:
    """Work out what `--unsafe` would add, and give each fix that is left its real reason."""
    if lint.consent.to_all or not repair.declined.keys() - closed:
        return
    today, target = repair.before, repair.after.release.target
    draft = plan(lint.consenting(Consent(to_all=True)))
    repair.declined |= draft.declined
    places, findings = draft.places, {a.finding.fingerprint: a.finding for a in draft.applied}
    by_workload: dict[object, list[str]] = {}
    for key, finding in findings.items():
        if finding.workload:
            by_workload.setdefault(workload_key(finding.workload), []).append(key)
    premises: dict[str, dict[str, None]] = {}
    for risk in risks(today, draft.state):
        if not risk.is_covered_by(lint.consent, target):
            own = by_workload.get(workload_key(risk.workload), [])
            keys = risk.brought_by(place for place in places if place[0] in own) or own
            rules = tuple(dict.fromkeys(findings[key].rule for key in keys))
            repair.unconfirmed.append(UnconfirmedRisk(risk, rules))
            for key in keys:
                premises.setdefault(key, {})[risk.premise] = None
    for unconfirmed in repair.unconfirmed:
        # What rests on no premise of its own can only be made together with what does.
        for key in by_workload.get(workload_key(unconfirmed.risk.workload), ()):
            premises.setdefault(key, {unconfirmed.risk.premise: None})
    repair.premises = {key: ", and ".join(texts) for key, texts in premises.items()}
    repair.declined |= {key: unsafe_unless(text) for key, text in repair.premises.items()}
